//! The fields of a struct as the rows of a table. Each list of them is in ascending order of id.

use super::way::{Name, Way};
use crate::held::TABLE_KIND;
use crate::table::{self, Half};
use crate::{Diff, Error, Held, Staged};

/// A borrowed field, with its type erased.
pub trait Field {
    fn name(&self) -> Name;
    fn hold(&self) -> Result<Held, Error>;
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
}

pub fn hold(fields: &[&dyn Field]) -> Result<Held, Error> {
    let (mut shared, mut locals) = (Half::default(), Half::default());
    shared.rows.reserve_exact(fields.len());
    for field in fields {
        let Name { id, is_local } = field.name();
        let row = field.hold().map_err(|error| error.in_row(id))?;
        let half = match is_local || row.is_local() {
            true => &mut locals,
            false => &mut shared,
        };
        half.rows.push((id.to_owned(), row));
    }
    Ok(table::tick(shared, locals))
}

pub fn stage<'a>(
    held: &'a Held,
    fields: &mut [&mut dyn FieldMut<'a>],
) -> Result<Staged<'a>, Error> {
    held.expect_kind(TABLE_KIND)?;
    let rows = fields.iter().map(|field| row_of(&**field, held));
    let rows = rows.collect::<Result<Vec<_>, _>>()?;
    for (id, _) in held.rows().chain(held.locals()) {
        let place = fields.binary_search_by(|field| field.name().id.cmp(id));
        place.map_err(|_| refuse(id, "the struct has no field for this row"))?;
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

/// The row that a field takes, or `None` if the tick leaves the field alone.
fn row_of<'a>(field: &dyn FieldMut<'_>, held: &'a Held) -> Result<Option<&'a Held>, Error> {
    let Name { id, is_local } = field.name();
    let (shared, local) = (held.row(id), held.local(id));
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
