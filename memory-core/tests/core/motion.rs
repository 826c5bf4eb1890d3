use memory_core::{Error, Held, Memory, Row, Rows, Value};

/// A position, and a count of visits that is mere bookkeeping.
#[derive(Default)]
pub struct Walker(pub u8, pub u8);

impl Memory for Walker {
    fn hold(&self) -> Result<Held, Error> {
        Held::encode(Self::kind(), &(self.0, self.1))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        Self::build(held).map(|new| *self = new)
    }

    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        Ok(Self::build(held)?.0.into())
    }
}

impl Row for Walker {
    fn kind() -> String {
        "walker".into()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        held.decode("walker").map(|(at, visits)| Self(at, visits))
    }
}

fn game(id: &str, walker: Walker, score: u8) -> Rows {
    let (mut rows, mut inner) = (Rows::new(), Rows::new());
    inner.insert(id, walker);
    rows.insert("inner", inner);
    rows.insert("score", Value::new(score));
    rows
}

#[test]
fn the_motion_of_a_table_leaves_out_bookkeeping_and_nothing_else() {
    let motion = |rows: Rows| rows.motion_of(&rows.hold().unwrap()).unwrap();
    let mut rows = game("a", Walker(1, 2), 3);
    let held = rows.hold().unwrap();
    let noted = rows.motion_of(&held.with_note("map", &1).unwrap()).unwrap();
    let first = Memory::motion_of(&Box::new(&mut rows), &held).unwrap();
    assert_eq!(first, motion(game("a", Walker(1, 9), 3)));
    assert_ne!(first, motion(game("a", Walker(9, 2), 3)));
    assert_ne!(first, motion(game("a", Walker(1, 2), 9)));
    assert_ne!(first, motion(game("b", Walker(1, 2), 3)));
    assert_ne!(first, noted);
}

#[test]
fn rows_that_a_table_lacks_count_by_their_digests() {
    let held = game("a", Walker(1, 2), 3).hold().unwrap();
    assert_eq!(Rows::new().motion_of(&held), Ok(held.digest()));
    let other = game("b", Walker(1, 2), 3);
    assert_eq!(other.motion_of(&held), Ok(held.digest()));
    let error = other.motion_of(&Held::new("other", &[]));
    assert!(matches!(error, Err(Error::WrongKind { .. })));
}
