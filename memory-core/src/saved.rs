//! A whole game as one tick, with its local rows.

use std::sync::{Arc, OnceLock};

use crate::held::{Beside, HeldData, TABLE_KIND};
use crate::store::RowList;
use crate::{Error, Held, Memory};

const KIND: &str = "rewind-memory/saved-game";
const GAME: &str = "game";

/// The note in which a timeline saves its scheduled changes, each with how long it has yet to wait.
const SCHEDULED: &str = "memory-rewind/scheduled";

/// What the ids of a saved table's rows start with. In this order, they keep the rows sorted.
const LOCAL: &str = "local/";
const SHARED: &str = "shared/";

/// Holds all of `game`, its local rows included, for [`load_game`].
///
/// Write the result to a file with [`Held::to_bytes`]. Do not send it to other players, since its
/// local rows may have what only this machine should know. It is a tick of its own kind, which no
/// `take` accepts.
pub fn save_game(game: &(impl Memory + ?Sized)) -> Result<Held, Error> {
    Ok(Held(Arc::new(HeldData {
        kind: KIND.into(),
        rows: RowList::from_iter([(GAME, with_locals_as_rows(&game.hold()?))]),
        ..HeldData::default()
    })))
}

/// Puts `game` into the state that [`save_game`] saved, all or nothing.
///
/// Unlike a take, it tells each row that this is [another game](Held::is_loaded) and no rollback.
/// It also accepts an ordinary tick, unless that tick would leave local rows of `game` as the old
/// game had them.
///
/// A later build can load the game as long as its values have the same fields.
/// [`Value`](crate::Value) lists the changes that are allowed.
pub fn load_game(game: &mut (impl Memory + ?Sized), saved: &Held) -> Result<(), Error> {
    if saved
        .notes()
        .any(|(name, json)| name == SCHEDULED && json != "[]")
    {
        let cause = "the saved game has a timeline's scheduled changes; use `Timeline::load`";
        return Err(Error::Decode(cause.into()));
    }
    let tick = match saved.kind() {
        KIND => {
            let missing = || Error::Decode("the saved game has no row `game`".into());
            with_locals_restored(saved.row(GAME).ok_or_else(missing)?)?
        }
        // A game that cannot be held may still be put right by a load.
        _ if saved.is_from_elsewhere()
            && game.hold().is_ok_and(|now| lacks_locals(saved, &now)) =>
        {
            let cause = "the game has local rows, and this tick has none to load into them; \
                         save with `save_game`, or call `take` to keep the present local rows";
            return Err(Error::Decode(cause.into()));
        }
        _ => saved.clone(),
    };
    game.take(&as_loaded(&tick))
}

/// Release 0.1 stored a row that is local by its type among the shared ones, and that counts.
fn lacks_locals(saved: &Held, game: &Held) -> bool {
    let in_row = |(id, row)| saved.row(id).is_some_and(|saved| lacks_locals(saved, row));
    game.locals().any(|(id, _)| saved.row(id).is_none()) || game.rows().any(in_row)
}

fn with_locals_as_rows(held: &Held) -> Held {
    if held.kind() != TABLE_KIND {
        return held.clone();
    }
    let locals = held.locals().map(|(id, row)| (LOCAL, id, row));
    let rows = locals.chain(held.rows().map(|(id, row)| (SHARED, id, row)));
    let rows = rows.map(|(half, id, row)| (format!("{half}{id}"), with_locals_as_rows(row)));
    table_like(held, rows.collect(), None)
}

fn with_locals_restored(held: &Held) -> Result<Held, Error> {
    if held.kind() != TABLE_KIND {
        return Ok(held.clone());
    }
    let (mut shared, mut locals) = (Vec::new(), Vec::new());
    for (id, row) in held.rows() {
        let (half, own_id) = match (id.strip_prefix(LOCAL), id.strip_prefix(SHARED)) {
            (Some(own_id), _) if held.row(&format!("{SHARED}{own_id}")).is_none() => {
                (&mut locals, own_id)
            }
            (_, Some(own_id)) => (&mut shared, own_id),
            _ => {
                let cause = "a row of a saved game must be either local or shared";
                return Err(Error::Decode(cause.into()).in_row(id));
            }
        };
        let row = with_locals_restored(row).map_err(|error| error.in_row(own_id))?;
        half.push((own_id.into(), row));
    }
    let locals = Held(Arc::new(HeldData {
        kind: TABLE_KIND.into(),
        rows: locals.into(),
        ..HeldData::default()
    }));
    Ok(table_like(held, shared.into(), Some(locals)))
}

/// A table with the notes of `table`, and these rows.
fn table_like(table: &Held, rows: RowList<Held>, locals: Option<Held>) -> Held {
    Held(Arc::new(HeldData {
        rows,
        locals,
        // It lists the types of the rows by their places, which have changed.
        beside: Beside::Nothing,
        hash: OnceLock::new(),
        ..HeldData::clone(&table.0)
    }))
}

fn as_loaded(held: &Held) -> Held {
    let mut parts = HeldData::clone(&held.0);
    parts.is_loaded = true;
    parts.rows = parts.rows.map(|_, row| as_loaded(row));
    parts.locals = parts.locals.as_ref().map(as_loaded);
    Held(Arc::new(parts))
}
