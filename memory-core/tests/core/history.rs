use std::collections::BTreeMap;

use fastrand::Rng;
use memory_core::{Error, History, Tick, Value};

use crate::rows::Fragile;

#[test]
fn a_history_behaves_as_a_map_of_its_latest_ticks() {
    for seed in crate::seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let capacity = rng.usize(..6);
        let (mut history, mut model) = (History::new(capacity), BTreeMap::new());
        let mut tick: Tick = 0;
        for state in 0..60u32 {
            tick = tick.saturating_add_signed(rng.i64(-3..5));
            history.hold(tick, &Value::new(state)).unwrap();
            model.retain(|kept, _| *kept < tick);
            model.insert(tick, state);
            if model.len() > capacity {
                model.pop_first();
            }
            let ticks = || model.keys().copied();
            assert!(history.iter().map(|(tick, _)| tick).eq(ticks()));
            assert_eq!(history.earliest(), ticks().next());
            assert_eq!(history.latest(), ticks().next_back());
            assert_eq!(history.len(), model.len());
            for tick in 0..tick + 8 {
                let mut value = Value::new(u32::MAX);
                let taken = history.take(tick, &mut value).map(|()| *value);
                let kept = model.get(&tick).copied();
                assert_eq!(taken, kept.ok_or(Error::TickNotKept { tick }));
            }
        }
    }
}

#[test]
fn a_tick_that_left_is_not_answered_by_the_one_in_its_slot() {
    let mut history = History::new(4);
    for tick in 0..5 {
        history.hold(tick, &Value::new(tick)).unwrap();
    }
    assert!(history.get(0).is_none() && history.get(4).is_some());
    history.clear();
    assert!(history.is_empty() && history.capacity() == 4);
}

#[test]
fn a_failed_hold_drops_nothing() {
    let mut history = History::new(4);
    history.hold(Tick::MAX, &Fragile::at(1)).unwrap();
    assert!(history.hold(0, &Fragile::at(Fragile::UNHOLDABLE)).is_err());
    assert_eq!(history.latest(), Some(Tick::MAX));
}
