use std::f32::consts::{PI, TAU};
use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use memory_rewind::{AngleOrQuaternion, Error, Settings, Smoother, Tick};

/// Shows a new tick twice, with these two poses.
fn jump_at<K: Copy + Eq + Hash, const N: usize, R: AngleOrQuaternion>(
    smoother: &mut Smoother<K, N>,
    key: K,
    poses: [([f32; N], R); 2],
) {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let tick = NEXT.fetch_add(1, Ordering::Relaxed);
    for (position, rotation) in poses {
        smoother.observe(tick, [(key, position, rotation)]);
    }
}

fn turn<const N: usize, R: AngleOrQuaternion>(smoother: &mut Smoother<u8, N>, before: R, after: R) {
    jump_at(smoother, 0, [([0.0; N], before), ([0.0; N], after)]);
}

/// How far from the simulated place a thing is drawn, after these jumps and frames.
fn offset(jumps: &[f32], frames_in_ms: &[u64]) -> f32 {
    let mut smoother = Smoother::new(Settings::default()).unwrap();
    for jump in jumps {
        jump_at(&mut smoother, "ball", [([*jump], 0.0), ([0.0], 0.0)]);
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

fn smoother() -> Smoother<u8, 1> {
    Smoother::new(Settings::default()).unwrap()
}

fn assert_near(found: f32, wanted: f32) {
    assert!((found - wanted).abs() < 1e-4, "{found} is not {wanted}");
}

const HALFLIFE: Duration = Duration::from_millis(100);

#[test]
fn an_angle_fades_the_short_way_round() {
    for turns in [0.0, 1.0, -3.0] {
        let mut smoother = smoother();
        turn(&mut smoother, 3.0 + turns * TAU, -3.0);
        assert_near(smoother.drawn_rotation(&0, -3.0), 3.0 - TAU);
        smoother.fade(HALFLIFE);
        assert_near(smoother.drawn_rotation(&0, -3.0), -PI);
        assert_eq!(smoother.drawn(&0, [1.0]), [1.0]);
    }
}

#[test]
fn a_quaternion_and_its_negative_are_no_jump() {
    let (mut smoother, q) = (smoother(), [0.5, -0.5, 0.5, 0.5]);
    let negative = q.map(|part: f32| -part);
    turn(&mut smoother, q, negative);
    smoother.fade(HALFLIFE);
    assert_eq!(smoother.drawn_rotation(&0, negative), negative);
}

/// The angle between two rotations, which must be unit quaternions.
fn between(left: [f32; 4], right: [f32; 4]) -> f32 {
    let length =
        |sign: f32| f32::sqrt((0..4).map(|at| (left[at] + sign * right[at]).powi(2)).sum());
    assert_near(left.iter().map(|part| part * part).sum(), 1.0);
    4.0 * (length(1.0).min(length(-1.0)) / 2.0).asin()
}

#[test]
fn no_run_of_rotations_moves_what_is_drawn_and_each_fades_along_the_shortest_arc() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = || {
        let parts = [(); 4].map(|()| rng.f32() - 0.5);
        parts.map(|part| part / parts.iter().map(|part| part * part).sum::<f32>().sqrt())
    };
    let settings = Settings::default().epsilon(0.0).snap(4.0);
    let (mut smoother, mut simulated) = (Smoother::<u8, 3>::new(settings).unwrap(), random());
    for _ in 0..1000 {
        let (shown, corrected) = (smoother.drawn_rotation(&0, simulated), random());
        turn(&mut smoother, simulated, corrected);
        simulated = corrected;
        assert_near(between(smoother.drawn_rotation(&0, simulated), shown), 0.0);
        smoother.fade(HALFLIFE);
        let halfway = smoother.drawn_rotation(&0, simulated);
        for end in [shown, simulated] {
            assert_near(between(halfway, end), between(shown, simulated) / 2.0);
        }
    }
}

#[test]
fn what_is_no_rotation_ends_the_fade_and_one_of_any_length_is_a_rotation() {
    let (upright, tilted) = ([0.0, 0.0, 0.0, 1.0], [0.6, 0.0, 0.0, 0.8]);
    for bad in [0.0, f32::NAN, f32::INFINITY] {
        for (before, after) in [([bad; 4], upright), (tilted, [0.0, 0.0, 0.0, bad])] {
            let mut smoother = smoother();
            turn(&mut smoother, tilted, upright);
            turn(&mut smoother, before, after);
            assert_eq!(smoother.drawn_rotation(&0, upright), upright);
        }
    }
    for bad in [f32::NAN, f32::INFINITY] {
        let mut smoother = smoother();
        turn(&mut smoother, 1.0, 0.0);
        turn(&mut smoother, bad, 0.0);
        assert_eq!(smoother.drawn_rotation(&0, 0.0), 0.0);
    }
    for length in [1e-30, 3.0, 1e30] {
        let (mut smoother, scaled) = (smoother(), |q: [f32; 4]| q.map(|part| part * length));
        turn(&mut smoother, scaled(tilted), scaled(upright));
        assert_near(between(smoother.drawn_rotation(&0, upright), tilted), 0.0);
    }
}

#[test]
fn an_angle_counts_as_its_arc_at_the_radius() {
    let pixels = Settings::default().epsilon(1.0).snap(100.0).below(0.5);
    let left = |jump: f32, halflives| {
        let smoother = Smoother::<u8, 2>::new(pixels).unwrap();
        let mut smoother = smoother.radius(50.0).unwrap();
        turn(&mut smoother, jump, 0.0);
        smoother.fade(HALFLIFE * halflives);
        smoother.drawn_rotation(&0, 0.0)
    };
    assert_eq!([left(0.019, 0), left(2.01, 0), left(1.0, 7)], [0.0; 3]);
    assert_near(left(0.021, 0), 0.021);
    assert_near(left(1.99, 0), 1.99);
    assert_near(left(1.0, 6), 1.0 / 64.0);
    for bad in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        let refused = smoother().radius(bad);
        assert!(matches!(
            refused,
            Err(Error::Invalid { name: "radius", .. })
        ));
    }
}

/// Each thing is at a place, and turned by a tenth of that.
fn observe(smoother: &mut Smoother<u8, 1>, tick: Tick, things: &[(u8, f32)]) {
    smoother.observe(tick, things.iter().map(|&(key, at)| (key, [at], at / 10.0)));
}

fn offset_of(smoother: &Smoother<u8, 1>, key: u8) -> f32 {
    let [shift] = smoother.drawn(&key, [0.0]);
    assert_near(smoother.drawn_rotation(&key, 0.0), shift / 10.0);
    shift
}

#[test]
fn things_are_compared_by_key_and_only_at_the_same_tick() {
    let mut smoother = smoother();
    observe(&mut smoother, 4, &[(0, 0.0), (1, 0.0), (2, 0.0)]);
    observe(&mut smoother, 5, &[(0, 1.0), (1, 2.0), (2, 3.0)]);
    let unread = std::iter::from_fn(|| -> Option<(u8, [f32; 1], f32)> { panic!() });
    smoother.observe(4, unread);
    observe(&mut smoother, 5, &[(0, 0.5), (3, 1.0), (2, 2.0), (1, 3.5)]);
    observe(&mut smoother, 6, &[(0, 1.0), (1, 4.0), (2, 3.0), (3, 2.0)]);
    let offsets = [0, 1, 2, 3].map(|key| offset_of(&smoother, key));
    assert_eq!(offsets, [0.5, -1.5, 1.0, 0.0]);
}

#[test]
fn a_thing_that_has_gone_leaves_no_fade_to_the_next_with_its_key() {
    for gone_at in [5, 6] {
        let mut smoother = smoother();
        observe(&mut smoother, 5, &[(0, 1.0), (1, 1.0)]);
        observe(&mut smoother, 5, &[(0, 0.0), (1, 0.0)]);
        observe(&mut smoother, gone_at, &[(1, 0.0)]);
        observe(&mut smoother, 7, &[(0, 0.0), (1, 0.0)]);
        assert_eq!([0, 1].map(|key| offset_of(&smoother, key)), [0.0, 1.0]);
    }
}

#[test]
fn a_position_that_is_shown_at_once_takes_its_rotation_along() {
    for far in [3.0, f32::NAN] {
        let mut smoother = smoother();
        for at in [1.0, 0.0, far] {
            observe(&mut smoother, 5, &[(0, at)]);
        }
        assert_eq!(offset_of(&smoother, 0), 0.0);
    }
}

#[test]
fn a_replay_that_was_drawn_on_its_way_makes_no_jump_where_it_arrives() {
    let mut smoother = smoother();
    observe(&mut smoother, 5, &[(0, 1.0)]);
    observe(&mut smoother, 4, &[(0, 0.0)]);
    smoother.fade(Duration::ZERO);
    observe(&mut smoother, 5, &[(0, 0.0)]);
    assert_eq!(offset_of(&smoother, 0), 0.0);
    observe(&mut smoother, 5, &[(0, 0.5)]);
    assert_eq!(offset_of(&smoother, 0), -0.5);
}
