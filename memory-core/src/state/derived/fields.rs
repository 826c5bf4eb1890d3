//! The fields of a struct as the rows of a table. Each list of them is in ascending order of id.

use super::way::{Name, Way};
use crate::held::TABLE_KIND;
use crate::state::table::{self, Half};
use crate::{Diff, Error, Held, Staged};

/// A borrowed field, with its type erased.
pub trait Field {
    fn name(&self) -> Name;
    fn hold(&self) -> Result<Held, Error>;
    fn is_flat_as(&self, flat: &mut &[u8]) -> bool;
    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error>;
    fn motion_of(&self, held: &Held) -> Result<u128, Error>;
}

impl<T> Field for (&Way<T>, &T) {
    fn name(&self) -> Name {
        self.0.name
    }

    fn hold(&self) -> Result<Held, Error> {
        (self.0.hold)(self.1, self.0.kind)
    }

    fn is_flat_as(&self, flat: &mut &[u8]) -> bool {
        (self.0.is_flat_as)(self.1, self.0.kind, flat)
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        (self.0.diff)(self.1, self.0.kind, left, right)
    }

    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        (self.0.motion_of)(self.1, held)
    }
}

/// A field that is borrowed for one take.
pub trait FieldMut<'a> {
    fn name(&self) -> Name;
    fn is_local_by_type(&self) -> bool;
    fn stage(&mut self, held: &'a Held) -> Result<Staged<'a>, Error>;
    fn stage_flat(&mut self, flat: &mut &[u8]) -> Result<Staged<'a>, Error>;
}

impl<'a, T> FieldMut<'a> for (&Way<T>, Option<&'a mut T>) {
    fn name(&self) -> Name {
        self.0.name
    }

    fn is_local_by_type(&self) -> bool {
        let field = self.1.as_deref();
        field.is_some_and(|field| table::is_local_by_type((self.0.hold)(field, self.0.kind)))
    }

    fn stage(&mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        let field = self.1.take().expect("a take stages each field once");
        (self.0.stage)(field, self.0.kind, held)
    }

    fn stage_flat(&mut self, flat: &mut &[u8]) -> Result<Staged<'a>, Error> {
        let field = self.1.take().expect("a take stages each field once");
        (self.0.stage_flat)(field, self.0.kind, flat)
    }
}

pub fn hold(fields: &[&dyn Field]) -> Result<Held, Error> {
    let mut halves = [Vec::with_capacity(fields.len()), Vec::new()];
    for field in fields {
        let Name { id, is_local } = field.name();
        let row = field.hold().map_err(|error| error.in_row(id))?;
        halves[usize::from(is_local || row.is_local())].push((id.into(), row));
    }
    let half = |rows: Vec<_>| Half {
        rows: rows.into(),
        ..Half::default()
    };
    let [shared, locals] = halves;
    Ok(table::tick(half(shared), half(locals)))
}

pub fn stage<'a>(
    held: &'a Held,
    fields: &mut [&mut dyn FieldMut<'a>],
) -> Result<Staged<'a>, Error> {
    held.expect_kind(TABLE_KIND)?;
    let mut cursors = table::cursors(Some(held));
    let mut rows = Vec::with_capacity(fields.len());
    for field in fields.iter() {
        let id = field.name().id;
        let found = cursors.each_mut().map(|half| Some(half.seek(id)?.1));
        rows.push(row_of(&**field, held, found)?);
    }
    if rows.iter().flatten().count() != held.0.rows.len() + held.locals().count() {
        for (id, _) in held.rows().chain(held.locals()) {
            let place = fields.binary_search_by(|field| field.name().id.cmp(id));
            place.map_err(|_| refuse(id, "the struct has no field for this row"))?;
        }
    }
    let mut staged = Vec::with_capacity(fields.len());
    for (field, row) in fields.iter_mut().zip(rows) {
        if let Some(row) = row {
            let take = field.stage(row);
            staged.push(take.map_err(|error| error.in_row(field.name().id))?);
        }
    }
    Ok(Staged::new(|| staged.into_iter().for_each(Staged::commit)))
}

#[inline]
pub fn is_flat_as(fields: &[&dyn Field], flat: &mut &[u8]) -> bool {
    fields.iter().all(|field| field.is_flat_as(flat))
}

pub fn stage_flat<'a>(
    flat: &mut &[u8],
    fields: &mut [&mut dyn FieldMut<'a>],
) -> Result<Staged<'a>, Error> {
    let mut staged = Vec::with_capacity(fields.len());
    for field in fields {
        let take = field.stage_flat(flat);
        staged.push(take.map_err(|error| error.in_row(field.name().id))?);
    }
    Ok(Staged::new(|| staged.into_iter().for_each(Staged::commit)))
}

/// The row that a field takes, or `None` if the tick leaves the field alone.
fn row_of<'a>(
    field: &dyn FieldMut<'_>,
    held: &Held,
    [shared, local]: [Option<&'a Held>; 2],
) -> Result<Option<&'a Held>, Error> {
    let Name { id, is_local } = field.name();
    // Release 0.1 stored a row that is local by its type among the others, and those ticks open.
    let is_local = is_local
        || local.is_some_and(Held::is_local)
        || shared.is_none() && field.is_local_by_type();
    match (is_local, shared, local) {
        (false, Some(row), _) | (true, None, Some(row)) => Ok(Some(row)),
        (true, None, None) if held.is_from_elsewhere() => Ok(None),
        (true, Some(_), _) => Err(table::clash(id)),
        (false, None, Some(_)) => Err(refuse(id, "the row is local in the tick, but not here")),
        (true, None, None) => Err(refuse(
            id,
            "the tick has no row for this field, which is local: take it `without_locals`",
        )),
        (false, None, None) => Err(refuse(id, "the tick has no row for this field")),
    }
}

fn refuse(id: &str, cause: &str) -> Error {
    Error::Decode(cause.into()).in_row(id)
}

pub fn diff(fields: &[&dyn Field], left: &Held, right: &Held) -> Result<Diff, Error> {
    Diff::of_tables(left, right, |id, left, right| {
        ask(fields, id, |field| field.diff(left, right))
    })
}

pub fn motion_of(fields: &[&dyn Field], held: &Held) -> Result<u128, Error> {
    table::motion_of(held, |id, row| {
        ask(fields, id, |field| field.motion_of(row))
    })
}

/// The answer of the field of that id. As in a `Rows`, there is none for a row of another kind.
fn ask<T>(
    fields: &[&dyn Field],
    id: &str,
    question: impl FnOnce(&dyn Field) -> Result<T, Error>,
) -> Result<Option<T>, Error> {
    let place = fields.binary_search_by(|field| field.name().id.cmp(id));
    match place.ok().map(|at| question(fields[at])) {
        Some(Err(Error::WrongKind { .. })) => Ok(None),
        answer => answer.transpose(),
    }
}
