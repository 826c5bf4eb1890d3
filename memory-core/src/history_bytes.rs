//! A history as portable bytes: a tick whose pages are its first tick and a chain of deltas.

use crate::portable::wire::In;
use crate::portable::{self, Budget, ReadOptions, WriteOptions};
use crate::store::{Page, Section};
use crate::{Error, Held, History};

impl History {
    /// The kind in the [header](crate::portable::Header) of a stored history.
    const KIND: &str = "rewind-memory/history";

    /// The kept ticks as bytes, for the other side of a [`Desync`](crate::Desync) or for
    /// `memory-inspect`. Each tick after the first is a delta.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.to_bytes_with(&WriteOptions::default())
    }

    /// As [`to_bytes`](Self::to_bytes), with a key or without the shapes of a level.
    pub fn to_bytes_with(&self, options: &WriteOptions) -> Result<Vec<u8>, Error> {
        let mut inner = options.clone();
        inner.key = None;
        let mut base = None;
        let pages = self.iter().map(|(tick, held)| {
            let bytes = portable::write(held, base.replace(held), &inner)?;
            Ok(Page::new([&tick.to_le_bytes()[..], &bytes].concat()))
        });
        let section = Section::new("ticks", pages.collect::<Result<_, Error>>()?);
        Held::from_sections(Self::KIND, vec![section], None).to_bytes_with(options)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Its capacity is the number of its ticks.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, &ReadOptions::default())
    }

    /// As [`from_bytes`](Self::from_bytes), with a key or other limits. The ticks must fit in
    /// [`max_decompressed`](ReadOptions::max_decompressed) together.
    pub fn from_bytes_with(bytes: &[u8], options: &ReadOptions) -> Result<Self, Error> {
        let packed = Held::from_bytes_with(bytes, options)?;
        packed.expect_kind(Self::KIND)?;
        let pages = || packed.sections().iter().flat_map(Section::each_page);
        let mut history = Self::new(pages().count());
        let mut budget = Budget::of(options);
        let inner = options.without_key().max_bytes(usize::MAX);
        for page in pages() {
            let mut input = In(page.bytes());
            let tick = u64::from_le_bytes(input.array()?);
            let last = history.iter().next_back();
            if last.is_some_and(|(last, _)| last >= tick) {
                return Err(Error::Corrupt("the ticks are not in order".into()));
            }
            let base = last.map(|(_, held)| held);
            let held = portable::read_within(input.0, base, &inner, &mut budget)?;
            history.insert(tick, held);
        }
        Ok(history)
    }
}
