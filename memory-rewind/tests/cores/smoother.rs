use std::time::Duration;

use memory_rewind::{Settings, Smoother};

/// How far from the simulated place a thing is drawn, after these jumps and frames.
fn offset(jumps: &[f32], frames_in_ms: &[u64]) -> f32 {
    let mut smoother = Smoother::new(Settings::default()).unwrap();
    for jump in jumps {
        smoother.correct("ball", [*jump], [0.0]);
    }
    for frame in frames_in_ms {
        smoother.fade(Duration::from_millis(*frame));
    }
    assert_eq!(smoother.drawn(&"other", [3.0]), [3.0]);
    smoother.drawn(&"ball", [0.0])[0]
}

#[test]
fn only_jumps_between_epsilon_and_snap_are_hidden() {
    assert_eq!(offset(&[0.01], &[]), 0.0);
    assert_eq!(offset(&[0.011], &[]), 0.011);
    assert_eq!(offset(&[-2.0], &[]), -2.0);
    assert_eq!(offset(&[-2.01], &[]), 0.0);
    assert_eq!(offset(&[1.0, f32::NAN], &[]), 0.0);
}

#[test]
fn jumps_add_up_but_never_beyond_snap() {
    assert_eq!(offset(&[1.0, 0.5, 0.001], &[]), 1.5);
    assert_eq!(offset(&[1.5, 1.0], &[]), 0.0);
    assert_eq!(offset(&[-1.5, 3.0], &[]), 0.0);
}

#[test]
fn a_jump_halves_each_halflife_at_any_frame_rate_and_ends_under_below() {
    assert!((offset(&[1.0], &[200]) - 0.25).abs() < 1e-5);
    assert!((offset(&[1.0], &[8; 25]) - 0.25).abs() < 1e-5);
    assert!(offset(&[1.0], &[990]) > 0.001);
    assert_eq!(offset(&[1.0], &[1000]), 0.0);
}
