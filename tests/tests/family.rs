//! The crates of the family agree with each other.

/// A module for each crate, which compiles only if the crate re-exports all of these.
macro_rules! re_exports_the_core {
    ($($name:ident),*) => {$(
        mod $name {
            #[allow(unused_imports, reason = "that they can be imported is the test")]
            use ::$name::{
                Checksum, Desync, Difference, Focus, NeverIterated, Participant, Row, Staged, load_game, save_game,
                conformance::check, portable::ReadOptions,
                replay::Replay,
            };
            use ::$name::{Diff, Held, History, Memory, Rows, Tick, Value, memory_core};

            #[test]
            fn a_table_rolls_back_with_this_crate_alone() -> Result<(), memory_core::Error> {
                let (mut game, mut history, tick) = (Rows::new(), History::new(1), Tick::MIN);
                let held: Held = history.hold(tick, &game)?;
                game.insert("score", Value::new(1));
                history.take(tick, &mut game)?;
                let diff: Diff = memory_core::Memory::diff(&game, &held, &game.hold()?)?;
                assert!(diff.is_empty());
                Ok(())
            }

            #[test]
            fn the_derive_comes_with_the_trait() -> Result<(), memory_core::Error> {
                #[derive(Memory)]
                #[memory(crate = ::$name::memory_core)]
                struct Game {
                    score: u8,
                }
                assert!(Game { score: 1 }.hold()?.row("score").is_some());
                Ok(())
            }
        }
    )*};
}
re_exports_the_core!(
    memory_hitscan,
    memory_rapier2d,
    memory_rapier3d,
    memory_rewind,
    memory_sync
);

/// Each of Rapier's sets is refused by name, however serde reaches it.
macro_rules! refuses_rapier_in_serde_state {
    ($($test:ident: $adapter:ident),*) => {$(
        #[test]
        fn $test() {
            use ::$adapter::rapier::prelude::*;
            assert_refused::<PhysicsWorld>("IslandManager");
            assert_refused::<BroadPhaseBvh>("BroadPhaseBvh");
            assert_refused::<ColliderSet>("ColliderSet");
            assert_refused::<ImpulseJointSet>("ImpulseJointSet");
            assert_refused::<MultibodyJointSet>("MultibodyJointSet");
            assert_refused::<NarrowPhase>("NarrowPhase");
            assert_refused::<RigidBodySet>("RigidBodySet");
            assert_refused::<SoftBodySet>("SoftBodySet");
        }
    )*};
}
refuses_rapier_in_serde_state!(
    flat_sets_are_no_serde_state: memory_rapier2d,
    deep_sets_are_no_serde_state: memory_rapier3d
);

fn assert_refused<P>(name: &str)
where
    P: Default + serde::Serialize + serde::de::DeserializeOwned + 'static,
{
    use memory_core::{Held, Memory, NeverIterated};
    #[derive(Memory)]
    struct Game<P: serde::Serialize + serde::de::DeserializeOwned + 'static> {
        rooms: Vec<NeverIterated<Box<P>>>,
    }
    let rooms = vec![NeverIterated(Box::<P>::default())];
    for held in [Held::encode("rooms", &rooms), Game { rooms }.hold()] {
        let error = held.unwrap_err().to_string();
        assert!(error.contains(&format!("Rapier's `{name}`")), "{error}");
        assert!(error.contains("`World`"), "{error}");
    }
}

#[test]
fn a_namesake_of_one_of_rapier_s_sets_is_held() {
    use memory_core::{Memory, Value};
    #[derive(Default, serde::Serialize, serde::Deserialize)]
    struct ColliderSet {
        colliders: Vec<::memory_rapier3d::rapier::prelude::ColliderHandle>,
    }
    assert!(Value::new(ColliderSet::default()).hold().is_ok());
}

#[test]
fn the_source_of_a_row_s_error_is_its_cause() {
    let cause = Box::new(memory_core::Error::Other("jammed".into()));
    let error = memory_core::Error::Row {
        id: "door".into(),
        cause,
    };
    let source = std::error::Error::source(&error).and_then(|source| source.downcast_ref());
    assert_eq!(source, Some(&memory_core::Error::Other("jammed".into())));
}
