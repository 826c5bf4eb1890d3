//! The section that has the entities of [`BLOCK`] consecutive keys.

use std::ops::Range;
use std::sync::Arc;

use memory_core::adapter::{Page, Section};
use memory_core::codec::write_number;

use super::record::{DISORDER, RecordSpan, write_node};
use crate::Error;
use crate::ids::EntityKey;
use crate::node::EntityNode;
use crate::wire::{WireReader, write_blob};

/// How many consecutive keys share a section. It is part of the format.
pub(super) const BLOCK: usize = 32;

pub(super) struct EntityBlock {
    pub section: Section,
    /// Where each key's record and pages start, and where the last key's end.
    starts: [[u32; 2]; BLOCK + 1],
}

impl EntityBlock {
    /// The entities at these places of a block.
    pub fn span(block: Option<&Self>, places: Range<usize>) -> RecordSpan<'_> {
        let Some(block) = block else {
            return (&[], &[]);
        };
        let [from, to] =
            [places.start, places.end].map(|at| block.starts[at].map(|at| at as usize));
        let pages = block.section.pages();
        (
            &pages[0].bytes()[from[0]..to[0]],
            &pages[1..][from[1]..to[1]],
        )
    }

    /// Finds the records of a section, and the index of its block.
    pub fn read(section: &Section) -> Result<(u64, Self), Error> {
        let (head, pages) = section.pages().split_first().ok_or(Error::Truncated)?;
        let (mut input, mut last) = (WireReader(head.bytes()), None::<EntityKey>);
        let (mut starts, mut owned) = ([[0; 2]; BLOCK + 1], 0usize);
        while !input.0.is_empty() {
            let key = input.key()?;
            if last.is_some_and(|last| last >= key || block_of(last) != block_of(key)) {
                return Err(DISORDER);
            }
            owned = owned.saturating_add(input.size()?);
            input.blob()?;
            let end = [head.bytes().len() - input.0.len(), owned];
            starts[place_of(key) + 1..].fill(end.map(|end| end as u32));
            last = Some(key);
        }
        let last = last
            .filter(|_| owned == pages.len())
            .ok_or(Error::Truncated)?;
        let section = section.clone();
        Ok((block_of(last), Self { section, starts }))
    }
}

/// A block in the making: the records of `old`, with some written anew.
pub(super) struct BlockWriter<'a> {
    old: Option<&'a EntityBlock>,
    /// How many places are done.
    done: usize,
    head: Vec<u8>,
    pages: Vec<Page>,
    starts: [[u32; 2]; BLOCK + 1],
}

impl<'a> BlockWriter<'a> {
    pub fn new(old: Option<&'a EntityBlock>) -> Self {
        Self {
            old,
            done: 0,
            head: Vec::with_capacity(old.map_or(0, |old| old.starts[BLOCK][0] as usize)),
            pages: Vec::new(),
            starts: [[0; 2]; BLOCK + 1],
        }
    }

    fn keep_until(&mut self, place: usize) {
        let (records, pages) = EntityBlock::span(self.old, self.done..place);
        self.head.extend_from_slice(records);
        self.pages.extend_from_slice(pages);
        let old = self.old.map_or(&[[0; 2]; BLOCK + 1], |old| &old.starts);
        let (new_base, old_base) = (self.starts[self.done], old[self.done]);
        for (new, old) in self.starts[self.done..=place]
            .iter_mut()
            .zip(&old[self.done..])
        {
            *new = [0, 1].map(|part| new_base[part] + (old[part] - old_base[part]));
        }
        self.done = place;
    }

    /// `body` is only lent for its storage.
    pub fn replace(&mut self, key: EntityKey, node: Option<&EntityNode>, body: &mut Vec<u8>) {
        self.keep_until(place_of(key));
        if let Some(node) = node {
            let before = self.pages.len();
            body.clear();
            write_node(node, body, &mut self.pages);
            write_number(&mut self.head, key.0);
            write_number(&mut self.head, (self.pages.len() - before) as u64);
            write_blob(&mut self.head, body);
        }
        self.done += 1;
        self.starts[self.done] = [self.head.len() as u32, self.pages.len() as u32];
    }

    pub fn finish(mut self, name: &Arc<str>) -> Option<EntityBlock> {
        self.keep_until(BLOCK);
        (!self.head.is_empty()).then(|| {
            let pages = [Page::new(self.head)].into_iter().chain(self.pages);
            EntityBlock {
                section: Section::new(name.clone(), pages.collect()),
                starts: self.starts,
            }
        })
    }
}

pub(super) fn block_of(key: EntityKey) -> u64 {
    key.0 / BLOCK as u64
}

fn place_of(key: EntityKey) -> usize {
    (key.0 % BLOCK as u64) as usize
}
