//! A stored value knows its fields, and a build whose type has others refuses it by name.

use memory_core::{Error, Held, Memory, Value, codec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

trait Saved: Serialize + DeserializeOwned + Clone + PartialEq + 'static {}
impl<T: Serialize + DeserializeOwned + Clone + PartialEq + 'static> Saved for T {}

/// Saves `old` and loads it over `new`, as two builds would whose types have one name.
fn load<T: Saved>(old: impl Saved, new: T) -> Result<T, Error> {
    let bytes = Value::with_kind("Save", old).hold()?.to_bytes()?;
    let mut value = Value::with_kind("Save", new.clone());
    let result = value.take(&Held::from_bytes(&bytes)?);
    assert!(result.is_ok() || *value == new);
    result.map(|()| value.into_inner())
}

#[track_caller]
fn assert_refused(old: impl Saved, new: impl Saved, names: [&str; 2]) {
    let message = load(old, new).err().expect("it loaded").to_string();
    assert!(names.iter().all(|name| message.contains(name)), "{message}");
}

types! {
    struct Purse { health: u32, gold: u32 }
    struct Swapped { gold: u32, health: u32 }
    enum Gait { Walk, Run }
}

const PURSE: Purse = Purse {
    health: 100,
    gold: 5,
};
const SWAPPED: Swapped = Swapped { gold: 0, health: 0 };

#[test]
fn swapped_fields_are_refused_at_any_depth() {
    let names = ["`health, gold`", "`gold, health`"];
    assert_refused(PURSE, SWAPPED, names);
    assert_refused(vec![None, Some(PURSE)], vec![Some(SWAPPED)], names);
}

#[test]
fn a_field_that_was_added_or_removed_is_named() {
    types!(
        struct Armed {
            health: u32,
            gold: u32,
            ammo: u8,
        }
    );
    let (health, gold, ammo) = (1, 2, 3);
    let (armed, names) = (Armed { health, gold, ammo }, ["gold`", "gold, ammo`"]);
    assert_refused(PURSE, armed.clone(), names);
    assert_refused(armed, PURSE, names);
}

#[test]
fn another_type_of_the_same_size_is_refused() {
    assert_refused(7u32, 0f32, ["`u32`", "`f32`"]);
    assert_refused((7u32, 1f32, 7u32), (0u32, 0f32, 0f32), ["other", "types"]);
}

#[test]
fn swapped_variants_are_refused() {
    types!(
        enum Other {
            Run,
            Walk,
        }
    );
    assert_refused(Gait::Run, Other::Run, ["`Walk, Run`", "`Run, Walk`"]);

    types!(
        enum Inserted {
            Walk,
            Crawl,
            Run,
        }
    );
    assert_refused(Gait::Run, Inserted::Run, ["Walk, Run`", "Crawl"]);

    // Serde lists an alias among the variants, so a variant's number is not its place there.
    types! {
        enum Old { #[serde(alias = "Stand")] Idle, Walk, Run }
        enum New { #[serde(alias = "Stand")] Idle, Run, Walk }
    }
    assert_refused(Old::Walk, New::Idle, ["Walk, Run`", "Run, Walk`"]);
}

#[test]
fn changes_that_read_the_same_bytes_the_same_way_load() {
    types! {
        enum Longer { Walk, Run, Swim }
        struct Gold(u32);
        struct Renamed { #[serde(rename = "health")] life: u32, #[serde(skip)] cache: u8, gold: Gold }
    }
    types!(
        struct Aliased {
            #[serde(alias = "health")]
            life: u32,
            #[serde(alias = "coins")]
            gold: u32,
        }
    );
    let aliased = |life, gold| Aliased { life, gold };
    assert_eq!(load(PURSE, aliased(0, 0)), Ok(aliased(100, 5)));
    assert_eq!(load(Gait::Run, Longer::Swim), Ok(Longer::Run));
    let renamed = |life, gold| Renamed {
        life,
        cache: 0,
        gold: Gold(gold),
    };
    assert_eq!(load(PURSE, renamed(0, 0)), Ok(renamed(100, 5)));
}

#[test]
fn a_game_s_own_migration_loads() {
    types! {
        enum First { V1(Purse) }
        enum Versions { V1(Purse), V2(u64) }
        #[serde(from = "Versions", into = "Versions")] struct Wealth(u64);
    }
    impl From<Versions> for Wealth {
        fn from(stored: Versions) -> Self {
            match stored {
                Versions::V1(purse) => Self(purse.gold.into()),
                Versions::V2(gold) => Self(gold),
            }
        }
    }
    impl From<Wealth> for Versions {
        fn from(wealth: Wealth) -> Self {
            Self::V2(wealth.0)
        }
    }
    assert_eq!(load(First::V1(PURSE), Wealth(0)), Ok(Wealth(5)));
}

#[test]
fn a_delta_and_a_tick_that_is_written_again_know_their_fields() {
    let base = Value::with_kind("Save", PURSE).hold().unwrap();
    let delta = Held::from_delta(&base, &base.delta_from(&base).unwrap()).unwrap();
    let again = Held::from_bytes(&delta.to_bytes().unwrap()).unwrap();
    for held in [delta, again] {
        assert!(Value::with_kind("Save", SWAPPED).take(&held).is_err());
        assert!(Value::with_kind("Save", PURSE).take(&held).is_ok());
    }
}

#[test]
fn a_tick_without_a_layout_opens_and_has_the_same_digest() {
    let stored = Held::new("value<Purse>", &codec::encode(&PURSE).unwrap());
    let stored = Held::from_bytes(&stored.to_bytes().unwrap()).unwrap();
    let mut purse = Value::new(Purse { health: 0, gold: 0 });
    purse.take(&stored).unwrap();
    assert_eq!(purse.hold().unwrap().digest(), stored.digest());
}

#[test]
fn the_layout_is_stored_as_the_format_says() {
    let value = (PURSE, Some(Gait::Run), "é".to_owned(), vec![true], 'x');
    let bytes = Value::new(value).hold().unwrap().to_bytes().unwrap();
    let order = [0u64, 1, 1, 2, 3, 4, 5, 6].iter();
    let order = order.fold(0xcbf2_9ce4_8422_2325u64, |hash, place| {
        (hash ^ place).wrapping_mul(0x100_0000_01b3)
    });
    let lines = b"health, gold\nu32\nOption\nWalk, Run\nstr\nbool\nchar";
    let held = Held::from_bytes(&bytes).unwrap();
    let expected = [&order.to_le_bytes()[..], lines].concat();
    assert_eq!(held.received().unwrap().bytes(), expected);
}
