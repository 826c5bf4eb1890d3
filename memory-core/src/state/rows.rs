use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::last::Last;
use super::row::Row;
use super::typed::{AnyRow, Type, TypedRow, types_in};
use super::value::Value;
use super::{kind, table};
use crate::held::TABLE_KIND;
use crate::store::order;
use crate::{Diff, Error, Focus, Held, Memory, Staged, Tick};

/// The types that a table has met: `None` where two of them cannot be told apart.
#[derive(Default)]
struct Kinds {
    by_kind: BTreeMap<String, Option<Type>>,
    /// Derived structs, by the ids of their rows.
    structs: BTreeMap<&'static [&'static str], Option<Type>>,
}

impl Kinds {
    fn learn(&mut self, kind: String, of: Type) {
        let known = match (of.0.ids)() {
            Some(ids) => self.structs.entry(ids).or_insert(Some(of)),
            None => self.by_kind.entry(kind).or_insert(Some(of)),
        };
        known.take_if(|known| *known != of);
    }

    fn find(&self, held: &Held) -> Option<Option<Type>> {
        if held.kind() != TABLE_KIND {
            return self.by_kind.get(held.kind()).copied();
        }
        let fits = |ids: &[&str]| held.rows().map(|(id, _)| id).eq(ids.iter().copied());
        let exact = (self.structs.iter()).find_map(|(ids, of)| fits(ids).then_some(*of));
        // The derive cannot know which fields are local by their type, and so not in the tick.
        exact.or_else(|| {
            let has_each = |ids: &[&str]| held.rows().all(|(id, _)| ids.contains(&id));
            let mut larger = self.structs.iter().filter(|(ids, _)| has_each(ids));
            let of = larger.find_map(|(_, of)| of.filter(|of| (of.0.build)(held).is_ok()));
            of.map(Some)
        })
    }

    /// The type of a row whose tick does not say it. `known` has the innermost table last.
    fn type_of(held: &Held, known: &[&Self]) -> Result<Type, Error> {
        let kind = held.kind().to_owned();
        match known.iter().rev().find_map(|kinds| kinds.find(held)) {
            Some(Some(of)) => Ok(of),
            None if kind == TABLE_KIND => Ok(Type::of::<Rows>()),
            None => Err(Error::UnknownKind { kind }),
            Some(None) if kind == TABLE_KIND => Err(Error::Decode(
                "two structs have these fields; insert the row before the take, or rename a field"
                    .into(),
            )),
            Some(None) => Err(Error::Decode(format!(
                "two types have the kind `{kind}`; insert the row before the take, or rename one"
            ))),
        }
    }
}

/// A table of memories by id, and a [`Memory`] itself: one call holds everything.
///
/// On `take`, a row with the same id and kind is reused in place, a missing row is built, and a
/// row that the [`Held`] lacks is removed. If any row fails, or a
/// [`stage`](Memory::stage) is dropped, the table keeps the very same rows.
///
/// A table can build each kind of row that it has ever contained. Before it takes portable bytes
/// with any other kind, [`register`](Self::register) that row's type.
///
/// # Cost
///
/// A table keeps its last tick. A hold compares each row with that, and shares the rows that are
/// still the same. A row that implements `Memory` by hand, or has a value of 4,096 bytes or more,
/// has its `hold` called every time.
///
/// A row that changes costs far more than an item of a list that changes. So keep things that all
/// change in every tick, such as bullets, in one `Vec`. A [delta](Held::delta_from) names every
/// row, which costs about 5 bytes for each one that did not change.
#[derive(Default)]
pub struct Rows {
    /// A staged take borrows the rows, so it cannot add or remove keys. It fills and empties slots
    /// instead, and the next one sweeps the empty slots away.
    slots: BTreeMap<Arc<str>, Option<TypedRow>>,
    /// How many slots are full.
    len: usize,
    kinds: Kinds,
    last: Mutex<Last>,
}

impl Rows {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets this table, and the tables nested in it, build rows of type `M`.
    ///
    /// For example, call `table.register::<Value<Unit>>()`. Derived structs are told apart by the
    /// ids of their rows. The registration does not reach a `Rows` that is a field of a derived
    /// struct: call `register` on that field.
    pub fn register<M: Row>(&mut self) -> &mut Self {
        self.kinds.learn(<M as Row>::kind(), Type::of::<M>());
        self
    }

    /// As [`register`](Self::register), for the rows that [`Value::with_kind`] makes of `name` and
    /// a `T`.
    pub fn register_value<T>(&mut self, name: &str) -> &mut Self
    where
        Value<T>: Row,
    {
        let of = Type::of::<Value<T>>();
        self.kinds.learn(kind::named(name), of);
        self
    }

    /// Adds a row, in place of any with the same id.
    pub fn insert<M: Row>(&mut self, id: impl Into<String>, memory: M) {
        self.put(id.into(), memory, false);
    }

    /// Adds a local row, in place of any with the same id: a camera, say, or what only the server
    /// may know.
    ///
    /// It rolls back with the rest: a take adds or removes it, and this table lends and lists it,
    /// like any other row. But it is not in a tick's digest, image, [`rows`](Held::rows), diff or
    /// portable bytes. Only [`save_game`](crate::save_game) stores it. Some memories, such as those
    /// of `memory-sync`, are [local by their type](Held::into_local) however they are inserted.
    ///
    /// A tick that was read from bytes, or made by [`Held::without_locals`], leaves local rows
    /// alone at any depth. It is refused if it has a row with the id of a local one. If it removes
    /// a nested table, that table's local rows go too.
    ///
    /// A step that lets a local row affect a shared one desyncs the peers.
    /// [`check_portable`](crate::conformance::check_portable) can find that.
    pub fn insert_local<M: Row>(&mut self, id: impl Into<String>, memory: M) {
        self.put(id.into(), memory, true);
    }

    fn put<M: Row>(&mut self, id: String, memory: M, is_local: bool) {
        let entry = TypedRow {
            of: Type::of::<M>(),
            is_local,
            memory: Box::new(memory),
        };
        self.kinds.learn(entry.memory.kind(), entry.of);
        let old = self.slots.insert(id.into(), Some(entry));
        self.len += usize::from(old.flatten().is_none());
    }

    /// Drops a row, and says whether there was one.
    pub fn remove(&mut self, id: &str) -> bool {
        let old = self.slots.remove(id).flatten();
        self.len -= usize::from(old.is_some());
        old.is_some()
    }

    /// The row of that id, if it is an `M`.
    pub fn get<M: Row>(&self, id: &str) -> Option<&M> {
        (&*self.entry(id)?.memory as &dyn Any).downcast_ref()
    }

    /// The row of that id, if it is an `M`.
    pub fn get_mut<M: Row>(&mut self, id: &str) -> Option<&mut M> {
        (&mut *self.slots.get_mut(id)?.as_mut()?.memory as &mut dyn Any).downcast_mut()
    }

    /// Two different rows at once, such as a vehicle controller and the world that it drives in.
    pub fn get_pair_mut<A: Row, B: Row>(&mut self, a: &str, b: &str) -> Option<(&mut A, &mut B)> {
        let (mut first, mut second) = (None, None);
        for (id, slot) in &mut self.slots {
            let Some(entry) = slot else { continue };
            let memory = &mut *entry.memory as &mut dyn Any;
            if **id == *a {
                first = memory.downcast_mut();
            } else if **id == *b {
                second = memory.downcast_mut();
            }
        }
        first.zip(second)
    }

    /// The content of the row of that id, if it is a [`Value<T>`].
    pub fn value<T>(&self, id: &str) -> Option<&T>
    where
        Value<T>: Row,
    {
        self.get::<Value<T>>(id).map(|value| &**value)
    }

    /// The content of the row of that id, if it is a [`Value<T>`].
    pub fn value_mut<T>(&mut self, id: &str) -> Option<&mut T>
    where
        Value<T>: Row,
    {
        self.get_mut::<Value<T>>(id).map(|value| &mut **value)
    }

    /// Whether there is a row of that id.
    pub fn contains(&self, id: &str) -> bool {
        self.entry(id).is_some()
    }

    /// The ids, in ascending order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> {
        let mut entries = self.entries();
        (0..self.len).map(move |_| entries.next().expect("`len` counts the rows").0)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn entry(&self, id: &str) -> Option<&TypedRow> {
        self.slots.get(id)?.as_ref()
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &TypedRow)> {
        (self.slots.iter()).filter_map(|(id, slot)| Some((&**id, slot.as_ref()?)))
    }

    fn last(&self) -> MutexGuard<'_, Last> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The rows of `held` that this table lacks, or has with another type.
    fn build_missing<'a>(
        &self,
        held: &'a Held,
        outer: &[&Kinds],
    ) -> Result<BTreeMap<&'a str, TypedRow>, Error> {
        let known = [outer, &[&self.kinds]].concat();
        let mut built = BTreeMap::new();
        for (half, is_local) in table::halves(Some(held)).into_iter().zip([false, true]) {
            let mut entries = self.entries().peekable();
            let types = types_in(half);
            for (at, (id, row)) in half.into_iter().flat_map(Held::rows).enumerate() {
                while entries.next_if(|(own, _)| order(own, id).is_lt()).is_some() {}
                let own = entries.next_if(|(own, _)| order(own, id).is_eq());
                let (own, of) = (own.map(|(_, own)| own), types.get(at).copied());
                if held.is_from_elsewhere() && own.is_some_and(|own| own.is_local) {
                    return Err(table::clash(id));
                }
                let fits = |own: &TypedRow| {
                    own.memory.has_kind_of(row) && of.is_none_or(|of| of == own.of)
                };
                if !own.is_some_and(fits) {
                    let new = TypedRow::build(row, of, is_local && !row.is_local(), &known);
                    built.insert(id, new.map_err(|error| error.in_row(id))?);
                }
            }
        }
        Ok(built)
    }

    /// `outer` is what the tables around this one know, innermost last.
    fn stage_within<'a>(
        &'a mut self,
        held: &'a Held,
        outer: &[&Kinds],
    ) -> Result<Staged<'a>, Error> {
        held.expect_kind(TABLE_KIND)?;
        let mut built = self.build_missing(held, outer)?;
        let Self {
            slots,
            len,
            kinds,
            last,
        } = self;
        slots.retain(|_, slot| slot.is_some());
        for id in built.keys() {
            slots.entry((*id).into()).or_default();
        }
        let known = [outer, &[kinds]].concat();
        let (mut staged, mut replaced) = (Vec::with_capacity(*len), Vec::new());
        let [mut rows, mut locals] = table::cursors(Some(held));
        let mut before = last
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .finder();
        for (id, slot) in slots {
            let local = locals.seek(id).map(|(_, row)| row);
            let row = rows.seek(id).map(|(_, row)| row);
            match (built.remove(&**id), row.or(local), slot) {
                (None, Some(row), Some(own)) => {
                    let same = before.find(id, own.of).filter(|before| before.held.is(row));
                    let take = match same.and_then(|same| same.flat) {
                        Some(mut flat) => (*own.memory).__stage_flat(&mut flat),
                        None => stage_row(&mut *own.memory, row, &known),
                    };
                    let take = take.map_err(|error| error.in_row(id))?;
                    staged.push((take, &mut own.is_local, local.is_some() && !row.is_local()));
                }
                (None, None, Some(own)) if held.is_from_elsewhere() && own.stays_here() => {}
                (new, _, slot) => replaced.push((slot, new)),
            }
        }
        Ok(Staged::new(move || {
            for (take, is_local, was_local) in staged {
                take.commit();
                *is_local = was_local;
            }
            for (slot, new) in replaced {
                if let Some(new) = &new {
                    kinds.learn(new.memory.kind(), new.of);
                }
                *len = *len + usize::from(new.is_some()) - usize::from(slot.is_some());
                *slot = new;
            }
        }))
    }

    /// The memory of that id, if it is of that kind.
    fn find(&self, id: &str, kind: &str) -> Option<&dyn AnyRow> {
        let own = self.entry(id).map(|own| &*own.memory);
        own.filter(|own| own.kind() == kind)
    }
}

fn stage_row<'a>(
    memory: &'a mut dyn AnyRow,
    held: &'a Held,
    known: &[&Kinds],
) -> Result<Staged<'a>, Error> {
    if !(&*memory as &dyn Any).is::<Rows>() {
        return memory.stage(held);
    }
    let table = (memory as &mut dyn Any).downcast_mut::<Rows>();
    table.expect("checked above").stage_within(held, known)
}

impl TypedRow {
    fn stays_here(&self) -> bool {
        self.is_local || table::is_local_by_type(self.memory.hold())
    }

    /// `of` is the type that was held, if a `Rows` of this process held it.
    fn build(
        held: &Held,
        of: Option<Type>,
        is_local: bool,
        known: &[&Kinds],
    ) -> Result<Self, Error> {
        let of = of.map_or_else(|| Kinds::type_of(held, known), Ok)?;
        let memory: Box<dyn AnyRow> = if of == Type::of::<Rows>() {
            let mut table = Rows::new();
            table.stage_within(held, known)?.commit();
            Box::new(table)
        } else {
            (of.0.build)(held)?
        };
        Ok(Self {
            of,
            is_local,
            memory,
        })
    }
}

impl Memory for Rows {
    fn hold(&self) -> Result<Held, Error> {
        // No lock is held while a row's code runs. A hold on another thread meanwhile starts afresh.
        let mut last = std::mem::take(&mut *self.last());
        let rows = (self.slots.iter()).filter_map(|(id, slot)| Some((id, slot.as_ref()?)));
        let held = last.hold(rows, self.len);
        std::mem::swap(&mut last, &mut self.last());
        held
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        self.stage_within(held, &[])
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        Diff::of_tables(left, right, |id, left, right| {
            let own = self.find(id, left.kind());
            own.map(|own| own.diff(left, right)).transpose()
        })
    }

    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        table::motion_of(held, |id, row| {
            let own = self.find(id, row.kind());
            own.map(|own| own.motion_of(row)).transpose()
        })
    }

    fn narrow(&mut self, focus: &Focus, ticks: Range<Tick>) {
        for row in self.slots.values_mut().flatten() {
            row.memory.narrow(focus, ticks.clone());
        }
    }
}

impl Row for Rows {
    fn kind() -> String {
        TABLE_KIND.to_owned()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        let mut rows = Self::new();
        rows.take(held)?;
        Ok(rows)
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = self.entries().map(|(id, own)| (id, own.memory.kind()));
        f.debug_map().entries(kinds).finish()
    }
}
