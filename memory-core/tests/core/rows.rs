use memory_core::{Error, Held, Memory, Row, Rows, Value};

/// A row with the default `stage`, and with states that it cannot hold or take.
pub struct Fragile {
    state: u8,
    /// No part of the state: it tells a row that was reused from one that was built.
    is_original: bool,
}

impl Fragile {
    pub const UNHOLDABLE: u8 = 255;
    pub const UNTAKEABLE: u8 = 254;

    pub fn at(state: u8) -> Self {
        let is_original = true;
        Self { state, is_original }
    }
}

impl Memory for Fragile {
    fn hold(&self) -> Result<Held, Error> {
        match self.state {
            Self::UNHOLDABLE => Err(Error::Other("unholdable".into())),
            state => Held::encode(Self::kind(), &state),
        }
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        Self::build(held).map(|new| self.state = new.state)
    }
}

impl Row for Fragile {
    fn kind() -> String {
        "fragile".into()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        let is_original = false;
        match held.decode(&Self::kind())? {
            Self::UNTAKEABLE => Err(Error::Other("untakeable".into())),
            state => Ok(Self { state, is_original }),
        }
    }
}

macro_rules! rows {
    ($($id:literal: $row:expr),* $(,)?) => {{
        let mut rows = Rows::new();
        $(rows.insert($id, $row);)*
        rows
    }};
}

fn fragile(rows: &Rows, id: &str) -> (u8, bool) {
    let row = rows.get::<Fragile>(id).unwrap();
    (row.state, row.is_original)
}

fn image(rows: &Rows) -> Vec<u8> {
    rows.hold().unwrap().image().unwrap()
}

#[test]
fn rows_are_reused_built_removed_and_changed_in_kind_at_any_depth() {
    let wanted = || rows!("kept": Fragile::at(1), "new": Fragile::at(2), "turned": Value::new(3u8));
    let present = || rows!("kept": Fragile::at(7), "old": Fragile::at(8), "turned": Fragile::at(9));
    let (mut source, mut rows) = (wanted(), present());
    source.insert("inner", wanted());
    rows.insert("inner", present());
    rows.take(&source.hold().unwrap()).unwrap();
    for table in [&rows, rows.get("inner").unwrap()] {
        assert_eq!(fragile(table, "kept"), (1, true));
        assert_eq!(fragile(table, "new"), (2, false));
        assert_eq!(table.value::<u8>("turned"), Some(&3));
        assert!(!table.contains("old"));
    }
    assert_eq!(image(&rows), image(&source));
}

#[test]
fn if_one_row_fails_none_changes() {
    // The row that fails is last, and is either taken in place or built.
    for last in ["in place", "to build"] {
        let mut inner = rows!("a": Fragile::at(3), "born": Value::new(0u8));
        inner.insert(last, Fragile::at(Fragile::UNTAKEABLE));
        let source =
            rows!("a": Fragile::at(1), "b": Value::new(2u8), "c": Fragile::at(0), "z": inner);
        let inner = rows!("a": Fragile::at(6), "in place": Fragile::at(7));
        let mut rows =
            rows!("a": Fragile::at(4), "b": Value::new(5u8), "gone": Fragile::at(0), "z": inner);
        let before = image(&rows);
        let error = rows.take(&source.hold().unwrap()).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("row `z`: row `{last}`: untakeable")
        );
        assert_eq!(image(&rows), before);
        assert_eq!(fragile(&rows, "gone"), (0, true));
    }
}

#[test]
fn a_staged_take_counts_only_once_committed() {
    let source = rows!("a": Fragile::at(1), "b": Value::new(2u8));
    let mut rows = rows!("a": Fragile::at(3), "c": Value::new(4u16));
    let (before, held) = (image(&rows), source.hold().unwrap());
    drop(rows.stage(&held).unwrap());
    assert_eq!(image(&rows), before);
    rows.stage(&held).unwrap().commit();
    assert_eq!(image(&rows), image(&source));
}

#[test]
fn a_failed_hold_names_its_row() {
    let error = rows!("a": Fragile::at(Fragile::UNHOLDABLE))
        .hold()
        .unwrap_err();
    assert_eq!(error.to_string(), "row `a`: unholdable");
}

#[test]
fn a_kind_from_bytes_must_be_registered_once_on_the_outer_table() {
    let held = rows!("inner": rows!("a": Fragile::at(1))).hold().unwrap();
    let received = Held::from_bytes(&held.to_bytes().unwrap()).unwrap();
    Rows::new().take(&held).unwrap();

    let mut rows = Rows::new();
    let mut error = rows.take(&received).unwrap_err();
    while let Error::Row { cause, .. } = error {
        error = *cause;
    }
    let kind = Fragile::kind();
    assert_eq!(error, Error::UnknownKind { kind });
    assert!(rows.is_empty());

    rows.register::<Fragile>().take(&received).unwrap();
    assert_eq!(fragile(rows.get("inner").unwrap(), "a"), (1, false));
}

#[test]
fn a_table_builds_a_kind_that_it_once_had() {
    let mut rows = rows!("a": Fragile::at(1));
    let received = Held::from_bytes(&rows.hold().unwrap().to_bytes().unwrap()).unwrap();
    assert!(rows.remove("a") && !rows.remove("a"));
    rows.take(&received).unwrap();
    assert_eq!(fragile(&rows, "a"), (1, false));
}

#[test]
fn the_image_is_bincode_of_ids_and_images_in_order() {
    let rows = rows!("b": Value::new(2u16), "a": Value::new(1u8));
    assert!(rows.ids().eq(["a", "b"]));
    let plain = vec![("a", vec![1u8]), ("b", vec![2, 0])];
    assert_eq!(image(&rows), bincode::serialize(&plain).unwrap());
}

#[test]
fn a_row_is_lent_only_as_its_own_type_and_only_once() {
    let mut rows = rows!("a": Fragile::at(1), "b": Value::new(2u8));
    assert!(rows.get::<Fragile>("b").is_none() && rows.value::<u16>("b").is_none());
    assert!(rows.get_pair_mut::<Fragile, Fragile>("a", "a").is_none());
    let (b, a) = rows.get_pair_mut::<Value<u8>, Fragile>("b", "a").unwrap();
    assert_eq!((a.state, **b), (1, 2));
}

/// A table, and the same one inside it, with a row that stays, one that goes and one that turns.
fn crowded() -> Rows {
    let table = || rows!("kept": Fragile::at(1), "gone": Fragile::at(2), "turned": Fragile::at(3));
    let mut rows = table();
    rows.insert("inner", table());
    rows.insert("gone table", table());
    rows
}

fn sparse() -> Rows {
    let table = || rows!("kept": Fragile::at(4), "new": Fragile::at(5), "turned": Value::new(6u8));
    let mut rows = table();
    rows.insert("inner", table());
    rows
}

fn assert_untouched(rows: &Rows) {
    assert_eq!(image(rows), image(&crowded()));
    assert!(rows.ids().eq(crowded().ids()) && rows.len() == 5);
    for table in [
        rows,
        rows.get("inner").unwrap(),
        rows.get("gone table").unwrap(),
    ] {
        let all = ["kept", "gone", "turned"].map(|id| fragile(table, id));
        assert_eq!(all, [(1, true), (2, true), (3, true)]);
        assert!(!table.contains("new"));
    }
}

#[test]
fn a_dropped_stage_leaves_the_very_same_rows() {
    let (mut rows, held) = (crowded(), sparse().hold().unwrap());
    drop(rows.stage(&held).unwrap());
    assert_untouched(&rows);
    drop(Memory::stage(&mut Box::new(&mut rows), &held).unwrap());
    assert_untouched(&rows);
}

#[test]
fn a_failed_take_leaves_the_very_same_rows() {
    let (mut rows, mut source) = (crowded(), sparse());
    source.insert("turned", Fragile::at(Fragile::UNTAKEABLE));
    assert!(rows.take(&source.hold().unwrap()).is_err());
    assert_untouched(&rows);
}

#[test]
fn a_dropped_stage_keeps_what_a_value_does_not_hold() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Cached(u8, #[serde(skip)] u8);
    let mut rows = rows!("a": Value::new(Cached(1, 2)));
    let held = rows.hold().unwrap();
    drop(rows.stage(&held).unwrap());
    assert_eq!(rows.value::<Cached>("a").unwrap().1, 2);
}

#[test]
fn a_table_has_the_rows_that_a_plain_map_would() {
    for seed in crate::seeds(100) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut rows, mut map) = (Rows::new(), std::collections::BTreeMap::new());
        let mut past = vec![(rows.hold().unwrap(), map.clone())];
        for step in 0..40u8 {
            let (id, (held, then)) = (
                rng.char('a'..='d').to_string(),
                &past[rng.usize(..past.len())],
            );
            match rng.u8(..5) {
                0 => assert_eq!(rows.remove(&id), map.remove(&id).is_some()),
                1 => drop(rows.stage(held).unwrap()),
                2 => {
                    rows.take(held).unwrap();
                    map = then.clone();
                }
                _ => {
                    rows.insert(&id, Value::new(step));
                    map.insert(id, step);
                }
            }
            let values = rows.ids().map(|id| (id, rows.value::<u8>(id).unwrap()));
            assert!(values.eq(map.iter().map(|(id, value)| (&**id, value))));
            assert_eq!((rows.len(), rows.is_empty()), (map.len(), map.is_empty()));
            past.push((rows.hold().unwrap(), map.clone()));
        }
    }
}
