//! What a `Rows` last held, so that its next tick shares the rows that are still the same.

use std::borrow::Cow;
use std::sync::Arc;

use super::flat::FlatRows;
use super::table::{self, Half};
use super::twin::are_twins;
use super::typed::{Type, TypedRow, Types, types_in};
use crate::held::Beside;
use crate::store::{Cursor, RowList};
use crate::{Error, Held};

#[derive(Default)]
pub(super) struct Last {
    held: Option<Held>,
    /// For its shared rows, and its local ones.
    flat: [FlatRows; 2],
    /// Room for those of the next tick.
    spare: [FlatRows; 2],
}

/// A row of the last tick.
#[derive(Clone, Copy)]
pub(super) struct Before<'a> {
    pub held: &'a Held,
    pub flat: Option<&'a [u8]>,
    is_local: bool,
}

/// Goes through the last tick once.
pub(super) struct Finder<'a> {
    cursors: [Cursor<'a, Held>; 2],
    types: [&'a [Type]; 2],
    flat: &'a [FlatRows; 2],
}

impl<'a> Finder<'a> {
    /// The row of that id, if it was of that type. The calls must be in order of id.
    #[inline(always)]
    pub fn find(&mut self, id: &str, of: Type) -> Option<Before<'a>> {
        let (is_local, (place, held)) = match self.cursors[0].seek(id) {
            Some(found) => (false, found),
            None => (true, self.cursors[1].seek(id)?),
        };
        let half = usize::from(is_local);
        let flat = self.flat[half].get(place);
        (self.types[half][place] == of).then_some(Before {
            held,
            flat,
            is_local,
        })
    }
}

impl Last {
    pub fn finder(&self) -> Finder<'_> {
        Finder {
            cursors: table::cursors(self.held.as_ref()),
            types: table::halves(self.held.as_ref()).map(types_in),
            flat: &self.flat,
        }
    }

    /// Holds `rows`, which are `len` and in order of id.
    pub fn hold<'a>(
        &mut self,
        rows: impl Iterator<Item = (&'a Arc<str>, &'a TypedRow)>,
        len: usize,
    ) -> Result<Held, Error> {
        let mut flat = std::mem::take(&mut self.spare);
        flat.iter_mut().for_each(FlatRows::clear);
        // Nearly all rows are shared.
        let mut next = [len, 0].map(|len| NextHalf {
            rows: Vec::with_capacity(len),
            types: Vec::with_capacity(len),
        });
        let (mut finder, mut is_same) = (self.finder(), true);
        for (id, own) in rows {
            let memory = &*own.memory;
            let fits = |mut flat: &[u8]| memory.__is_flat_as(&mut flat) && flat.is_empty();
            let before = finder.find(id, own.of);
            if let Some(Before {
                held,
                flat: Some(old),
                is_local,
            }) = before
                && is_local == own.is_local
                && fits(old)
            {
                flat[usize::from(is_local)].push(old);
                next[usize::from(is_local)].push(id, Cow::Borrowed(held), own.of);
                continue;
            }
            let new = memory.hold().map_err(|error| error.in_row(id))?;
            let is_local = own.is_local || new.is_local();
            flat[usize::from(is_local)].push_tick(&new, fits);
            let twin = before.filter(|old| old.is_local == is_local && are_twins(&new, old.held));
            is_same &= twin.is_some();
            let row = twin.map_or(Cow::Owned(new), |old| Cow::Borrowed(old.held));
            next[usize::from(is_local)].push(id, row, own.of);
        }
        let held = self.followed_by(next, is_same);
        self.spare = std::mem::replace(&mut self.flat, flat);
        Ok(self.held.insert(held).clone())
    }

    /// `is_same` says that each row is one of this tick, and in the same half.
    fn followed_by(&self, [shared, locals]: [NextHalf<'_>; 2], is_same: bool) -> Held {
        let old = table::halves(self.held.as_ref());
        let lens = old.map(|half| half.map_or(0, |half| half.0.rows.len()));
        match &self.held {
            Some(held) if is_same && lens == [shared.rows.len(), locals.rows.len()] => held.clone(),
            _ => table::tick(shared.after(old[0]), locals.after(old[1])),
        }
    }
}

/// Rows of which most are those of the last tick.
struct NextHalf<'a> {
    rows: Vec<(&'a Arc<str>, Cow<'a, Held>)>,
    types: Vec<Type>,
}

impl<'a> NextHalf<'a> {
    #[inline(always)]
    fn push(&mut self, id: &'a Arc<str>, row: Cow<'a, Held>, of: Type) {
        self.rows.push((id, row));
        self.types.push(of);
    }

    fn after(self, last: Option<&Held>) -> Half {
        let none = RowList::default();
        let rows = last.map_or(&none, |last| &last.0.rows);
        let rows = rows.followed_by(&self.rows, |new, old| new.is(old), |new| Held::clone(new));
        let has_types = |last: &&Held| last.live::<Types>().is_some_and(|old| old.0 == self.types);
        let beside = match last.filter(has_types) {
            Some(last) => last.0.beside.clone(),
            None => Beside::Live(Arc::new(Types(self.types))),
        };
        Half { rows, beside }
    }
}
