use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::held::{Beside, HeldData, TABLE_KIND};
use crate::store::Live;
use crate::{Diff, Error, Held, Memory, Row, Staged, Value, table};

trait AnyRow: Memory + Any + Send + Sync {}

impl<M: Row> AnyRow for M {}

struct TypedRow {
    kind: String,
    of: Type,
    memory: Box<dyn AnyRow>,
}

#[derive(Clone, Copy)]
struct Type {
    id: TypeId,
    build: fn(&Held) -> Result<Box<dyn AnyRow>, Error>,
}

impl Type {
    fn of<M: Row>() -> Self {
        Self {
            id: TypeId::of::<M>(),
            build: |held| Ok(Box::new(M::build(held)?)),
        }
    }
}

/// The type of each row of a held table, so that within one process any table can take it.
struct Types(Vec<Type>);

impl Live for Types {}

/// The types that a table has met, by kind: `None` where two of them have the same.
#[derive(Default)]
struct Kinds(BTreeMap<String, Option<Type>>);

impl Kinds {
    fn learn(&mut self, kind: String, of: Type) {
        let known = self.0.entry(kind).or_insert(Some(of));
        known.take_if(|known| known.id != of.id);
    }
}

/// A table of memories by id, and a [`Memory`] itself: one call holds everything.
///
/// On `take`, a row with the same id and kind is reused in place, a missing row is built, and a
/// row that the [`Held`] lacks is removed. If any row fails, or a
/// [`stage`](Memory::stage) is dropped, the table keeps the very same rows.
///
/// A table builds the kinds that it has ever contained. To take portable bytes with other
/// kinds in them, [`register`](Self::register) those first.
#[derive(Default)]
pub struct Rows {
    /// A staged take borrows the rows, so it cannot add or remove keys. It fills and empties slots
    /// instead, and the next one sweeps the empty slots away.
    slots: BTreeMap<String, Option<TypedRow>>,
    /// How many slots are full.
    len: usize,
    kinds: Kinds,
}

impl Rows {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets this table, and the tables nested in it, build rows of type `M`.
    pub fn register<M: Row>(&mut self) -> &mut Self {
        self.kinds.learn(M::kind(), Type::of::<M>());
        self
    }

    /// Adds a row, in place of any with the same id.
    pub fn insert<M: Row>(&mut self, id: impl Into<String>, memory: M) {
        let entry = TypedRow {
            kind: M::kind(),
            of: Type::of::<M>(),
            memory: Box::new(memory),
        };
        let old = self.register::<M>().slots.insert(id.into(), Some(entry));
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
            if id == a {
                first = memory.downcast_mut();
            } else if id == b {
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

    /// The rows of `held` that this table lacks, or has with another type.
    fn build_missing<'a>(
        &self,
        held: &'a Held,
        outer: &[&Kinds],
    ) -> Result<BTreeMap<&'a str, TypedRow>, Error> {
        let known = [outer, &[&self.kinds]].concat();
        let types = held.live::<Types>().map_or(&[][..], |types| &types.0);
        let mut built = BTreeMap::new();
        for (at, (id, row)) in held.rows().enumerate() {
            let of = types.get(at).copied();
            let fits =
                |own: &TypedRow| own.kind == row.kind() && of.is_none_or(|of| of.id == own.of.id);
            if !self.entry(id).is_some_and(fits) {
                let new = TypedRow::build(row, of, &known).map_err(|error| error.in_row(id))?;
                built.insert(id, new);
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
        let Self { slots, len, kinds } = self;
        slots.retain(|_, slot| slot.is_some());
        for id in built.keys() {
            slots.entry((*id).to_owned()).or_default();
        }
        let known = [outer, &[kinds]].concat();
        let (mut staged, mut replaced) = (Vec::new(), Vec::new());
        for (id, slot) in slots {
            match (built.remove(&**id), held.row(id), slot) {
                (None, Some(row), Some(own)) => {
                    staged.push(own.stage(row, &known).map_err(|error| error.in_row(id))?);
                }
                (new, _, slot) => replaced.push((slot, new)),
            }
        }
        Ok(Staged::new(move || {
            staged.into_iter().for_each(Staged::commit);
            for (slot, new) in replaced {
                if let Some(new) = &new {
                    kinds.learn(new.kind.clone(), new.of);
                }
                *len = *len + usize::from(new.is_some()) - usize::from(slot.is_some());
                *slot = new;
            }
        }))
    }

    /// The memory at a path of ids, if it is of that kind.
    fn find(&self, path: &[&str], kind: &str) -> Option<&dyn AnyRow> {
        match path {
            [] => None,
            [id] => self
                .entry(id)
                .filter(|own| own.kind == kind)
                .map(|own| &*own.memory),
            [id, rest @ ..] => self.get::<Rows>(id)?.find(rest, kind),
        }
    }
}

impl TypedRow {
    fn table(&mut self) -> Option<&mut Rows> {
        (&mut *self.memory as &mut dyn Any).downcast_mut()
    }

    fn stage<'a>(&'a mut self, held: &'a Held, known: &[&Kinds]) -> Result<Staged<'a>, Error> {
        if self.table().is_none() {
            return self.memory.stage(held);
        }
        let table = self.table().expect("checked above");
        table.stage_within(held, known)
    }

    /// `of` is the type that was held, if that was in this process.
    fn build(held: &Held, of: Option<Type>, known: &[&Kinds]) -> Result<Self, Error> {
        let kind = held.kind().to_owned();
        if kind == TABLE_KIND {
            let mut table = Rows::new();
            table.stage_within(held, known)?.commit();
            return Ok(Self {
                kind,
                of: Type::of::<Rows>(),
                memory: Box::new(table),
            });
        }
        let of = match (of, known.iter().rev().find_map(|kinds| kinds.0.get(&kind))) {
            (Some(of), _) | (None, Some(&Some(of))) => of,
            (None, None) => return Err(Error::UnknownKind { kind }),
            (None, Some(None)) => {
                return Err(Error::Decode(format!(
                    "two types have the kind `{kind}`; insert the row before the take, or rename one"
                )));
            }
        };
        Ok(Self {
            kind,
            of,
            memory: (of.build)(held)?,
        })
    }
}

impl Memory for Rows {
    fn hold(&self) -> Result<Held, Error> {
        let rows = self.entries().map(|(id, own)| {
            let row = own.memory.hold().map_err(|error| error.in_row(id))?;
            Ok((id.to_owned(), row))
        });
        Ok(Held(Arc::new(HeldData {
            kind: TABLE_KIND.into(),
            rows: rows.collect::<Result<_, Error>>()?,
            beside: Beside::Live(Arc::new(Types(
                self.entries().map(|(_, own)| own.of).collect(),
            ))),
            ..HeldData::default()
        })))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        self.stage_within(held, &[])
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        Diff::of(left, right, &|path, left, right| {
            let own = self.find(path, left.kind());
            own.map(|own| own.diff(left, right)).transpose()
        })
    }

    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        table::motion_of(held, |id, row| {
            let own = self.find(&[id], row.kind());
            own.map(|own| own.motion_of(row)).transpose()
        })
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
        let kinds = self.entries().map(|(id, own)| (id, &own.kind));
        f.debug_map().entries(kinds).finish()
    }
}
