//! The crates of the family agree with each other.

/// A module for each crate, which compiles only if the crate re-exports all of these.
macro_rules! re_exports_the_core {
    ($($name:ident),*) => {$(
        mod $name {
            #[allow(unused_imports, reason = "that they can be imported is the test")]
            use ::$name::{
                Checksum, Desync, Difference, Row, Staged, conformance::check, portable::ReadOptions,
                replay::Replay,
            };
            use ::$name::{Diff, Held, History, Memory, MemoryError, Rows, Tick, Value, memory_core};

            #[test]
            fn a_table_rolls_back_with_this_crate_alone() -> Result<(), MemoryError> {
                let (mut game, mut history, tick) = (Rows::new(), History::new(1), Tick::MIN);
                let held: Held = history.hold(tick, &game)?;
                game.insert("score", Value::new(1));
                history.take(tick, &mut game)?;
                let diff: Diff = memory_core::Memory::diff(&game, &held, &game.hold()?)?;
                assert!(diff.is_empty());
                Ok(())
            }

            #[test]
            fn the_derive_comes_with_the_trait() -> Result<(), MemoryError> {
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

#[test]
fn a_derived_struct_refuses_a_physics_world_behind_an_alias() {
    use memory_core::Memory;
    #[derive(Default, Memory)]
    struct Game<P: serde::Serialize + serde::de::DeserializeOwned + 'static> {
        physics: P,
    }
    let flat = Game::<::memory_rapier2d::rapier::prelude::PhysicsWorld>::default().hold();
    let deep = Game::<::memory_rapier3d::rapier::prelude::PhysicsWorld>::default().hold();
    for error in [flat, deep].map(|held| held.unwrap_err().to_string()) {
        assert!(error.ends_with("make the field a `World`"), "{error}");
    }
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
