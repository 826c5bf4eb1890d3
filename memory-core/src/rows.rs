use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::adapter::Live;
use crate::held::{Beside, Parts};
use crate::{Diff, Error, Held, Memory, Staged, Value};

pub(crate) const KIND: &str = "rows";

/// A [`Memory`] that can sit in [`Rows`], which must be able to build one that is missing.
pub trait Row: Memory + Send + Sync + Sized + 'static {
    /// The [`Held::kind`] of what this type holds.
    fn kind() -> String;

    /// A new memory in the state `held`.
    fn build(held: &Held) -> Result<Self, Error>;
}

trait AnyRow: Memory + Any + Send + Sync {}

impl<M: Row> AnyRow for M {}

struct Entry {
    kind: String,
    memory: Box<dyn AnyRow>,
}

type Build = fn(&Held) -> Result<Box<dyn AnyRow>, Error>;

/// The types that a table has met, by kind. A held table carries them, so that within one
/// process any table can take it.
#[derive(Clone, Default)]
struct Kinds(BTreeMap<String, Build>);

impl Live for Kinds {}

/// A table of memories by id, and a [`Memory`] itself: one call holds everything.
///
/// On `take`, a row with the same id and kind is reused in place, a missing row is built, and a
/// row that the [`Held`] lacks is removed. If any row fails, none changes.
///
/// A table builds the kinds that it has ever contained. To take portable bytes with other
/// kinds in them, [`register`](Self::register) those first.
#[derive(Default)]
pub struct Rows {
    rows: BTreeMap<String, Entry>,
    kinds: Arc<Kinds>,
}

impl Rows {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets this table, and the tables nested in it, build rows of type `M`.
    pub fn register<M: Row>(&mut self) -> &mut Self {
        let kinds = Arc::make_mut(&mut self.kinds);
        kinds.0.insert(M::kind(), build::<M>);
        self
    }

    /// Adds a row, in place of any with the same id.
    pub fn insert<M: Row>(&mut self, id: impl Into<String>, memory: M) {
        let entry = Entry {
            kind: M::kind(),
            memory: Box::new(memory),
        };
        self.register::<M>().rows.insert(id.into(), entry);
    }

    /// Drops a row, and says whether there was one.
    pub fn remove(&mut self, id: &str) -> bool {
        self.rows.remove(id).is_some()
    }

    /// The row of that id, if it is an `M`.
    pub fn get<M: Row>(&self, id: &str) -> Option<&M> {
        (&*self.rows.get(id)?.memory as &dyn Any).downcast_ref()
    }

    /// The row of that id, if it is an `M`.
    pub fn get_mut<M: Row>(&mut self, id: &str) -> Option<&mut M> {
        (&mut *self.rows.get_mut(id)?.memory as &mut dyn Any).downcast_mut()
    }

    /// Two different rows at once, such as a vehicle controller and the world that it drives in.
    pub fn get_pair_mut<A: Row, B: Row>(&mut self, a: &str, b: &str) -> Option<(&mut A, &mut B)> {
        let (mut first, mut second) = (None, None);
        for (id, entry) in &mut self.rows {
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
        self.rows.contains_key(id)
    }

    /// The ids, in ascending order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> {
        self.rows.keys().map(String::as_str)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// `outer` is what the tables around this one know, innermost last.
    ///
    /// Rows that stay are staged while the map is borrowed, so the map itself can only change
    /// after them. What is left to do is returned, for [`Self::apply`].
    fn stage_within<'a>(
        &'a mut self,
        held: &'a Held,
        outer: &[&Kinds],
        staged: &mut Vec<Staged<'a>>,
    ) -> Result<Changes, Error> {
        held.expect_kind(KIND)?;
        let mut known = [outer, &[&*self.kinds]].concat();
        known.extend(held.live::<Kinds>());
        let mut changes = Changes::default();
        for (id, row) in held.rows() {
            if self.rows.get(id).is_none_or(|own| own.kind != row.kind()) {
                let new = Entry::build(row, &known).map_err(|error| error.in_row(id))?;
                changes.built.push((id.to_owned(), new));
            }
        }
        for (id, own) in &mut self.rows {
            let Some(row) = held.row(id).filter(|row| row.kind() == own.kind) else {
                changes.removed.push(id.clone());
                continue;
            };
            let result = if own.table().is_some() {
                let table = own.table().expect("checked above");
                let nested = table.stage_within(row, &known, staged);
                nested.map(|nested| changes.nested.push((id.clone(), nested)))
            } else {
                own.memory.stage(row).map(|take| staged.push(take))
            };
            result.map_err(|error| error.in_row(id))?;
        }
        Ok(changes)
    }

    fn take_within(&mut self, held: &Held, outer: &[&Kinds]) -> Result<(), Error> {
        let mut staged = Vec::new();
        let changes = self.stage_within(held, outer, &mut staged)?;
        staged.into_iter().for_each(Staged::commit);
        self.apply(changes);
        Ok(())
    }

    fn apply(&mut self, changes: Changes) {
        for id in changes.removed {
            self.rows.remove(&id);
        }
        for (id, (entry, build)) in changes.built {
            let kinds = Arc::make_mut(&mut self.kinds);
            kinds.0.insert(entry.kind.clone(), build);
            self.rows.insert(id, entry);
        }
        for (id, nested) in changes.nested {
            if let Some(table) = self.get_mut::<Rows>(&id) {
                table.apply(nested);
            }
        }
    }

    /// The memory at a path of ids, if it is of that kind.
    fn find(&self, path: &[&str], kind: &str) -> Option<&dyn AnyRow> {
        match path {
            [] => None,
            [id] => self
                .rows
                .get(*id)
                .filter(|own| own.kind == kind)
                .map(|own| &*own.memory),
            [id, rest @ ..] => self.get::<Rows>(id)?.find(rest, kind),
        }
    }
}

/// The rows that come and go in one take.
#[derive(Default)]
struct Changes {
    removed: Vec<String>,
    built: Vec<(String, (Entry, Build))>,
    nested: Vec<(String, Changes)>,
}

fn build<M: Row>(held: &Held) -> Result<Box<dyn AnyRow>, Error> {
    Ok(Box::new(M::build(held)?))
}

impl Entry {
    fn table(&mut self) -> Option<&mut Rows> {
        (&mut *self.memory as &mut dyn Any).downcast_mut()
    }

    fn build(held: &Held, known: &[&Kinds]) -> Result<(Self, Build), Error> {
        let kind = held.kind().to_owned();
        let (memory, how): (Box<dyn AnyRow>, Build) = if kind == KIND {
            let mut table = Rows::new();
            table.take_within(held, known)?;
            (Box::new(table), build::<Rows>)
        } else {
            let Some(how) = known.iter().rev().find_map(|kinds| kinds.0.get(&kind)) else {
                return Err(Error::UnknownKind { kind });
            };
            (how(held)?, *how)
        };
        Ok((Self { kind, memory }, how))
    }
}

impl Memory for Rows {
    fn hold(&self) -> Result<Held, Error> {
        let rows = self.rows.iter().map(|(id, own)| {
            let row = own.memory.hold().map_err(|error| error.in_row(id))?;
            Ok((id.clone(), row))
        });
        Ok(Held(Arc::new(Parts {
            kind: KIND.into(),
            rows: rows.collect::<Result<_, Error>>()?,
            beside: Beside::Live(self.kinds.clone()),
            ..Parts::default()
        })))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.take_within(held, &[])
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        Diff::of(left, right, &|path, left, right| {
            let own = self.find(path, left.kind());
            own.map(|own| own.diff(left, right)).transpose()
        })
    }
}

impl Row for Rows {
    fn kind() -> String {
        KIND.to_owned()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        let mut rows = Self::new();
        rows.take(held)?;
        Ok(rows)
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = self.rows.iter().map(|(id, own)| (id, &own.kind));
        f.debug_map().entries(kinds).finish()
    }
}
