use std::any::Any;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Serialize, de::DeserializeOwned};

use crate::codec::PLAIN_PAGE;
use crate::store::{
    Engine, Hash, Hasher, Live, Page, Paged, Received, RowList, Section, Sections, Shared, pool,
};
use crate::{Error, codec};

/// The kind of a held table, whose image is made of its rows' images.
pub(crate) const TABLE_KIND: &str = "rows";

pub(crate) const PLAIN_SECTION: &str = "image";

/// A snapshot of a [`Memory`](crate::Memory) at one tick. It never changes, and a clone costs a
/// reference count.
///
/// It has a [kind](Self::kind), an [image](Self::image) (the engine's own serialized bytes) and
/// small [notes](Self::with_note). That of a [`Rows`](crate::Rows) table or a derived struct has
/// one `Held` for each row.
///
/// The image is stored in immutable pages, and ticks share the pages that did not change. So a
/// history of a mostly sleeping world is little larger than one copy of it. Takes, digests and
/// deltas skip the shared pages too.
#[derive(Clone)]
#[doc(alias = "snapshot")]
pub struct Held(pub(crate) Arc<HeldData>);

#[derive(Clone, Default)]
pub(crate) struct HeldData {
    pub kind: Cow<'static, str>,
    /// JSON texts, by name.
    pub notes: BTreeMap<String, String>,
    pub sections: Sections,
    pub rows: RowList<Held>,
    /// A table's local rows, as a table of their own. `None` in a tick from elsewhere.
    pub locals: Option<Held>,
    pub beside: Beside,
    /// A table keeps it among its local rows, however the row was declared.
    pub is_local: bool,
    /// It is being loaded as a saved game.
    pub is_loaded: bool,
    pub hash: OnceLock<Hash>,
}

/// What the image lacks.
#[derive(Clone, Default)]
pub(crate) enum Beside {
    #[default]
    Nothing,
    Live(Arc<dyn Live>),
    Received(Arc<Received>),
}

impl Held {
    /// A tick of the given kind, with these bytes as its image.
    ///
    /// It shares each page of 4,096 bytes that another tick of this thread has too.
    pub fn new(kind: impl Into<Cow<'static, str>>, image: &[u8]) -> Self {
        Self::from_sections(kind, plain_sections(image), None)
    }

    /// A tick whose image is `value` in bincode's format.
    ///
    /// It refuses Rapier's sets, a hash map outside a [`NeverIterated`](crate::NeverIterated), and
    /// a field that `skip_serializing_if` left out with other bytes after it. Whether the value
    /// comes back otherwise depends on the type that reads it; to check that too, give
    /// [`codec::encode_exact`] to [`new`](Self::new).
    pub fn encode<T: Serialize + ?Sized>(
        kind: impl Into<Cow<'static, str>>,
        value: &T,
    ) -> Result<Self, Error> {
        Ok(Self::new(kind, &codec::encode_without_gaps(value)?))
    }

    /// A tick whose image is `sections`, joined, with `live` beside it. See
    /// [`adapter`](crate::adapter).
    pub fn from_sections(
        kind: impl Into<Cow<'static, str>>,
        sections: Vec<Section>,
        live: Option<Arc<dyn Live>>,
    ) -> Self {
        Self(Arc::new(HeldData {
            kind: kind.into(),
            sections: Sections::Plain(sections),
            beside: live.map_or(Beside::Nothing, Beside::Live),
            ..HeldData::default()
        }))
    }

    /// The same for the sections that a pager made.
    #[doc(hidden)]
    pub fn from_paged(kind: &'static str, paged: Paged, live: Arc<dyn Live>) -> Self {
        Self(Arc::new(HeldData {
            kind: kind.into(),
            sections: Sections::Paged(paged),
            beside: Beside::Live(live),
            ..HeldData::default()
        }))
    }

    /// Those sections, if it was made from such.
    #[doc(hidden)]
    pub fn paged(&self) -> Option<&Paged> {
        match &self.0.sections {
            Sections::Paged(paged) => Some(paged),
            Sections::Plain(_) => None,
        }
    }

    /// The image read as a `T`, once the kind is checked: the inverse of [`encode`](Self::encode).
    pub fn decode<T: DeserializeOwned>(&self, kind: &str) -> Result<T, Error> {
        self.expect_kind(kind)?;
        self.expect_joinable()?;
        codec::decode_within(&Section::image_of(self.sections())?, self.max_nesting())
    }

    /// A few received bytes can use one large shared part a million times, which costs nothing
    /// until the image is joined.
    fn expect_joinable(&self) -> Result<(), Error> {
        let Some(limit) = self.received().map(|received| received.max_decompressed) else {
            return Ok(());
        };
        let mut len = 0usize;
        self.for_each_shared(&mut |shared| {
            if !shared.is_left_out() {
                len = len.saturating_add(shared.size());
            }
        });
        if len > limit {
            let name = "max_decompressed";
            return Err(Error::Limit { name, limit });
        }
        Ok(())
    }

    /// How deep its values may nest. What this process held came from a value, and is trusted.
    pub(crate) fn max_nesting(&self) -> usize {
        self.received()
            .map_or(usize::MAX, |received| received.max_nesting)
    }

    /// The sort of memory that was held, such as `rapier3d`, `rapier2d` or `value<u32>`. A memory
    /// takes only ticks of its own kind.
    pub fn kind(&self) -> &str {
        &self.0.kind
    }

    /// Fails with [`Error::WrongKind`] unless this is of the kind `receiver`.
    pub fn expect_kind(&self, receiver: &str) -> Result<(), Error> {
        if self.kind() == receiver {
            return Ok(());
        }
        Err(Error::WrongKind {
            held: self.kind().to_owned(),
            receiver: receiver.to_owned(),
        })
    }

    /// The engine's own bytes, joined. For Rapier they equal `bincode::serialize` of the world;
    /// for a table, that of a `Vec<(String, Vec<u8>)>` of ids and images.
    ///
    /// It fails for a custom shape, and for a shape that the writer of portable bytes left out.
    /// The image repeats a shape at each use; for a tick from portable bytes, those copies must
    /// fit in [`max_decompressed`](crate::portable::ReadOptions::max_decompressed).
    pub fn image(&self) -> Result<Vec<u8>, Error> {
        self.expect_joinable()?;
        if self.kind() == TABLE_KIND {
            let mut image = (self.0.rows.len() as u64).to_le_bytes().to_vec();
            for (id, row) in self.rows() {
                let row = row.image().map_err(|error| error.in_row(id))?;
                for part in [id.as_bytes(), &row] {
                    image.extend((part.len() as u64).to_le_bytes());
                    image.extend(part);
                }
            }
            return Ok(image);
        }
        Section::image_of(self.sections())
    }

    /// A 128-bit checksum of the kind, the image, the notes and the rows that are not local. Peers
    /// compare it to notice a desync.
    ///
    /// Equal bytes give equal digests on every platform. But an engine's bytes can record its
    /// history: two Rapier worlds that move alike have different digests if they were given
    /// different calls. [`Memory::motion_of`](crate::Memory::motion_of) compares the motion alone.
    ///
    /// Only what is not shared with an already digested tick is hashed. It is not cryptographic.
    pub fn digest(&self) -> u128 {
        self.hash().value
    }

    pub(crate) fn hash(&self) -> Hash {
        *self.0.hash.get_or_init(|| {
            let mut hasher = self.hash_up_to_rows();
            self.0.rows.hash_into(&mut hasher, Self::hash);
            hasher.finish()
        })
    }

    pub(crate) fn hash_up_to_rows(&self) -> Hasher {
        let mut hasher = Hasher::default();
        hasher.text(self.kind());
        hasher.number(self.0.notes.len());
        for (name, json) in &self.0.notes {
            hasher.text(name);
            hasher.text(json);
        }
        self.0.sections.hash(&mut hasher);
        hasher
    }

    /// The same tick as if it came from another process: it has no local rows at any depth, and
    /// a take leaves the receiver's alone. The digest is the same.
    pub fn without_locals(&self) -> Self {
        if self.0.locals.is_none() && self.0.rows.is_empty() {
            return self.clone();
        }
        let mut parts = HeldData::clone(&self.0);
        parts.locals = None;
        parts.rows = parts.rows.map(|_, row| row.without_locals());
        Self(Arc::new(parts))
    }

    /// The same tick, marked as one that is never compared or sent. A memory whose `hold` returns
    /// such ticks is a [local row](crate::Rows::insert_local) of any table or derived struct that
    /// contains it.
    pub fn into_local(mut self) -> Self {
        Arc::make_mut(&mut self.0).is_local = true;
        self
    }

    /// Whether its memory marked it with [`into_local`](Self::into_local).
    #[inline]
    pub fn is_local(&self) -> bool {
        self.0.is_local
    }

    /// Whether it is taken by [`load_game`](crate::load_game), and not by a rollback. No replay
    /// follows such a take, so a memory that remembers its recent ticks should forget them.
    pub fn is_loaded(&self) -> bool {
        self.0.is_loaded
    }

    /// The [`seconds_stepped`](Live::seconds_stepped) of each engine in it, at any depth.
    pub fn seconds_stepped(&self) -> Vec<f64> {
        let own = match &self.0.beside {
            Beside::Live(live) => live.seconds_stepped(),
            _ => None,
        };
        let in_rows = self.rows().flat_map(|(_, row)| row.seconds_stepped());
        own.into_iter().chain(in_rows).collect()
    }

    /// Whether it has a local row at any depth. A tick of this process that has none still
    /// differs from [`without_locals`](Self::without_locals): taking it removes a table's.
    pub fn has_locals(&self) -> bool {
        self.locals().next().is_some() || self.rows().any(|(_, row)| row.has_locals())
    }

    #[inline]
    pub(crate) fn locals(&self) -> impl Iterator<Item = (&str, &Held)> {
        let mut rows = self.0.locals.as_ref().map(Held::rows);
        std::iter::from_fn(move || rows.as_mut()?.next())
    }

    pub(crate) fn local(&self, id: &str) -> Option<&Held> {
        self.0.locals.as_ref()?.row(id)
    }

    /// Whether a take of this table leaves the receiver's local rows alone.
    pub(crate) fn is_from_elsewhere(&self) -> bool {
        self.0.locals.is_none()
    }

    /// The same tick with one more note: a small piece of JSON, such as the name of the map.
    ///
    /// Notes count in the digest and travel in portable bytes. `take` ignores them; state that
    /// should roll back belongs in a [`Value`](crate::Value) row.
    ///
    /// Equal notes give equal digests, whatever features serde_json is built with: keys and the
    /// items of a `HashSet` are sorted, and a fraction is kept as an `f64`.
    pub fn with_note<T>(&self, name: &str, note: &T) -> Result<Self, Error>
    where
        T: Serialize + DeserializeOwned,
    {
        let refuse = |error| Error::Encode(format!("JSON cannot carry note `{name}`: {error}"));
        let json = crate::note::text_of(note).map_err(refuse)?;
        let mut parts = HeldData::clone(&self.0);
        parts.notes.insert(name.to_owned(), json);
        parts.hash = OnceLock::new();
        Ok(Self(Arc::new(parts)))
    }

    /// The note of that name, if there is one.
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        let json = self.0.notes.get(name);
        json.map(|json| serde_json::from_str(json))
            .transpose()
            .map_err(|error| Error::Decode(format!("note `{name}`: {error}")))
    }

    /// The name and JSON text of each note.
    pub fn notes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.notes.iter().map(|(name, json)| (&**name, &**json))
    }

    /// The rows of a held table, in order of id, without the local ones. Other kinds have none.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (&str, &Held)> {
        self.0.rows.iter()
    }

    /// One row of a held table.
    pub fn row(&self, id: &str) -> Option<&Held> {
        self.0.rows.get(id)
    }

    /// The image as it is stored. A clone of one of its pages may keep all of this tick's bytes alive.
    pub fn sections(&self) -> &[Section] {
        &self.0.sections
    }

    /// The build of the engine that this tick comes from, for kinds that have one.
    pub fn engine(&self) -> Option<Engine> {
        match &self.0.beside {
            Beside::Nothing => None,
            Beside::Live(live) => live.engine(),
            Beside::Received(received) => received.engine.clone(),
        }
    }

    /// What the adapter put beside the image, if it is a `T` and was held in this process.
    pub fn live<T: Live>(&self) -> Option<&T> {
        match &self.0.beside {
            Beside::Live(live) => (&**live as &dyn Any).downcast_ref(),
            _ => None,
        }
    }

    /// What came beside the image, if this tick was read from portable bytes.
    pub fn received(&self) -> Option<&Received> {
        match &self.0.beside {
            Beside::Received(received) => Some(received),
            _ => None,
        }
    }

    /// Whether both are the same tick in memory.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// About how many bytes it keeps alive that `other` does not, without its shared parts.
    pub(crate) fn bytes_beside(&self, other: Option<&Self>) -> usize {
        if other.is_some_and(|other| self.is(other)) {
            return 0;
        }
        let none = Sections::default();
        let own = (self.0.sections).bytes_beside(other.map_or(&none, |other| &other.0.sections));
        let row = |(id, row): (_, &Self)| row.bytes_beside(other.and_then(|other| other.row(id)));
        size_of::<HeldData>() + own + self.rows().map(row).sum::<usize>()
    }

    /// Calls `visit` for each use of a shared part, in rows too.
    pub(crate) fn for_each_shared(&self, visit: &mut impl FnMut(&Shared)) {
        let pages = self.sections().iter().flat_map(Section::each_page);
        pages.flat_map(Page::shared).for_each(&mut *visit);
        for (_, row) in self.rows() {
            row.for_each_shared(visit);
        }
    }
}

fn plain_sections(image: &[u8]) -> Vec<Section> {
    let pages = image.chunks(PLAIN_PAGE).map(pool::page);
    vec![Section::new(PLAIN_SECTION, pages.collect())]
}

impl fmt::Debug for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Held")
            .field("kind", &self.kind())
            .field("digest", &format_args!("{:032x}", self.digest()))
            .finish_non_exhaustive()
    }
}
