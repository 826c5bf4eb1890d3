//! Rows that are local by their type, and the saved games that keep them.

use memory_core::{Error, Held, Memory, Row, Rows, Value, load_game, save_game};

use crate::game::{game, held, sent, table};

/// Only its own side may know it.
#[derive(Debug, Default, PartialEq)]
struct Deck {
    top: u64,
    /// Not held.
    was_loaded: bool,
}

impl Memory for Deck {
    fn hold(&self) -> Result<Held, Error> {
        Held::encode("deck", &self.top).map(Held::into_local)
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        Self::build(held).map(|deck| *self = deck)
    }
}

impl Row for Deck {
    fn kind() -> String {
        "deck".into()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        let (top, was_loaded) = (held.decode("deck")?, held.is_loaded());
        Ok(Self { top, was_loaded })
    }
}

#[derive(Debug, Default, Memory)]
struct Poker {
    deck: Deck,
    pot: u8,
}

fn poker(top: u64, pot: u8) -> Poker {
    let was_loaded = false;
    let deck = Deck { top, was_loaded };
    Poker { deck, pot }
}

fn poker_table(top: u64, pot: u8) -> Rows {
    let mut rows = Rows::new();
    rows.insert("deck", poker(top, pot).deck);
    rows.insert("pot", Value::new(pot));
    rows
}

fn state_of(rows: &Rows) -> (u64, u8) {
    let deck = rows.get::<Deck>("deck").unwrap();
    (deck.top, *rows.value("pot").unwrap())
}

fn through_a_file(game: &impl Memory) -> Held {
    Held::from_bytes(&save_game(game).unwrap().to_bytes().unwrap()).unwrap()
}

#[test]
fn a_secret_rolls_back_and_does_not_travel() {
    let (mut fields, mut rows) = (poker(1, 1), poker_table(1, 1));
    for tick in [sent(&poker(2, 2)), sent(&poker_table(2, 2))] {
        assert_eq!(tick.to_bytes(), held(&poker(3, 2)).to_bytes());
        fields.take(&tick).unwrap();
        rows.take(&tick).unwrap();
        assert_eq!(
            [(fields.deck.top, fields.pot), state_of(&rows)],
            [(1, 2); 2]
        );
    }
    fields.take(&held(&poker_table(4, 4))).unwrap();
    rows.take(&held(&poker(4, 4))).unwrap();
    assert_eq!(
        [(fields.deck.top, fields.pot), state_of(&rows)],
        [(4, 4); 2]
    );
}

#[test]
fn a_tick_that_was_stored_with_the_secret_as_a_shared_row_opens() {
    struct Open(u64);
    impl Memory for Open {
        fn hold(&self) -> Result<Held, Error> {
            Held::encode("deck", &self.0)
        }
        fn take(&mut self, _: &Held) -> Result<(), Error> {
            unreachable!("it is only held")
        }
    }
    #[derive(Memory)]
    struct Stored {
        deck: Open,
        pot: u8,
    }
    let (deck, pot) = (Open(9), 9);
    let stored = sent(&Stored { deck, pot });
    let (mut fields, mut rows) = (poker(1, 1), poker_table(1, 1));
    rows.take(&held(&rows)).unwrap();
    fields.take(&stored).unwrap();
    rows.take(&stored).unwrap();
    assert_eq!(
        [(fields.deck.top, fields.pot), state_of(&rows)],
        [(9, 9); 2]
    );
    assert!(held(&rows).row("deck").is_none());
}

#[test]
fn a_table_builds_a_struct_whose_secret_did_not_travel() {
    let mut casino = Rows::new();
    casino.insert("room", poker(2, 2));
    let mut guest = Rows::new();
    guest.register::<Poker>().take(&sent(&casino)).unwrap();
    let room = guest.get::<Poker>("room").unwrap();
    assert_eq!((room.deck.top, room.pot), (0, 2));
}

#[test]
fn a_saved_game_has_its_local_rows_at_any_depth() {
    for saved in [through_a_file(&game(7)), through_a_file(&table(7))] {
        let (mut fields, mut rows) = (game(1), table(1));
        load_game(&mut fields, &saved).unwrap();
        load_game(&mut rows, &saved).unwrap();
        fields.frames = 7;
        assert_eq!(fields, game(7));
        assert_eq!(rows.value("camera"), Some(&7u8));
        assert_eq!(rows.get::<Rows>("team").unwrap().value("plan"), Some(&7u8));
        assert_eq!(held(&rows).digest(), held(&game(7)).digest());
    }
}

#[test]
fn a_row_can_tell_a_load_from_a_rollback() {
    let mut fields = poker(1, 1);
    load_game(&mut fields, &through_a_file(&poker(2, 2))).unwrap();
    assert_eq!((fields.deck.top, fields.deck.was_loaded), (2, true));
    fields.take(&held(&fields)).unwrap();
    assert!(!fields.deck.was_loaded);
}

#[test]
fn a_saved_game_and_a_tick_that_travels_are_not_mistaken_for_each_other() {
    let mut fields = poker(1, 1);
    let error = load_game(&mut fields, &sent(&poker(2, 2))).unwrap_err();
    assert!(error.to_string().contains("`save_game`"), "{error}");
    let error = fields.take(&through_a_file(&poker(2, 2))).unwrap_err();
    assert!(matches!(error, Error::WrongKind { .. }), "{error}");
    assert_eq!((fields.deck.top, fields.pot), (1, 1));

    let mut score = Value::new(1u8);
    load_game(&mut score, &sent(&Value::new(2u8))).unwrap();
    assert_eq!(*score, 2);
}
