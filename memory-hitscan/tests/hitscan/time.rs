use std::time::Duration;

use memory_hitscan::*;

use crate::scene::*;

/// Ticks 10 to 20, with the target at x = tick.
fn kept() -> Hitscan {
    let mut hitscan = Hitscan::new(11);
    for tick in 0..=20 {
        hitscan.record(tick, [ball(1, tick as f32, 10.0)]).unwrap();
    }
    hitscan
}

#[test]
fn a_time_out_of_reach_is_refused_with_the_nearest_that_is_not() {
    let (hitscan, reach) = (kept(), Reach::refuse());
    let (asked, earliest) = (Time::new(9, 0.9), 10.into());
    let refusal = hitscan.at(asked, reach).unwrap_err();
    assert_eq!(refusal, Error::TooOld { asked, earliest });
    let (asked, latest) = (Time::new(20, 0.1), 20.into());
    let refusal = hitscan.at(asked, reach).unwrap_err();
    assert_eq!(refusal, Error::TooNew { asked, latest });
    for edge in [10.into(), Time::new(9, 1.0), Time::new(19, 1.0), 20.into()] {
        assert!(!hitscan.at(edge, reach).unwrap().is_clamped());
    }
}

#[test]
fn a_clamped_result_says_which_time_was_used() {
    let hitscan = kept();
    for (asked, used) in [(Time::new(3, 0.5), 10), (Time::new(Tick::MAX, 1.0), 20)] {
        let view = hitscan.at(asked, Reach::clamp()).unwrap();
        assert_eq!((view.time(), view.is_clamped()), (used.into(), true));
        assert_eq!(shoot(view, used as f32).unwrap().time, used.into());
    }
}

#[test]
fn the_reach_of_a_client_can_be_capped() {
    let (hitscan, asked) = (kept(), Time::new(15, 0.5));
    assert!(hitscan.at(asked, Reach::refuse().at_most(5)).is_ok());
    assert!(hitscan.at(asked, Reach::refuse().at_most(4)).is_err());
    let view = hitscan.at(asked, Reach::clamp().at_most(4)).unwrap();
    assert_eq!(view.time(), 16.into());
}

#[test]
fn an_empty_history_has_nothing_to_clamp_to() {
    let refusal = Hitscan::new(4).at(0, Reach::clamp()).unwrap_err();
    assert_eq!(refusal, Error::Empty);
}

#[test]
fn latency_and_delay_become_a_time() {
    let seen = |now: Time, rate, round_trip, delay| {
        let [round_trip, delay] = [round_trip, delay].map(Duration::from_millis);
        Time::seen_by_client(now, rate, round_trip, delay)
    };
    assert_eq!(seen(100.into(), 60.0, 50, 50), Ok(94.into()));
    assert_eq!(seen(100.into(), 50.0, 25, 40), Ok(Time::new(96, 0.75)));
    assert_eq!(seen(Time::new(9, 0.5), 50.0, 5, 0), Ok(Time::new(9, 0.25)));
    assert_eq!(seen(2.into(), 60.0, 500, 0), Ok(0.into()));
    let late = Tick::MAX - 1;
    assert_eq!(seen(late.into(), 50.0, 10, 0), Ok(Time::new(late - 1, 0.5)));
    for rate in [0.0, -60.0, f64::NAN, f64::INFINITY] {
        assert!(seen(100.into(), rate, 50, 50).is_err());
    }
    let forever = Time::seen_by_client(100, f64::MAX, Duration::MAX, Duration::MAX);
    assert_eq!(forever, Ok(0.into()));
}
