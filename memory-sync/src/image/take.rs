//! Takes an image in two steps: it checks the entities that differ, and only then changes them.

use std::collections::BTreeSet;

use memory_core::adapter::Section;
use memory_core::codec;

use super::block::{BLOCK, EntityBlock};
use super::cache::BlockCache;
use super::record::{DISORDER, HeldNode, read_node};
use crate::Error;
use crate::data::{EntityTable, Stamp, same_page};
use crate::ids::EntityKey;
use crate::node::{EntityNode, Instance};
use crate::schema::Layout;

/// A take that has been validated.
pub(crate) struct ValidTake {
    pub stamp: Stamp,
    blocks: Vec<(u64, Option<EntityBlock>)>,
    nodes: Vec<(EntityKey, Option<HeldNode>)>,
}

impl ValidTake {
    /// Checks the `sections` of an image against the `nodes` of a scene, whose pages `cache` has.
    pub fn new(
        layout: &Layout,
        nodes: &EntityTable<EntityNode>,
        cache: &BlockCache,
        sections: &[Section],
    ) -> Result<Self, memory_core::Error> {
        let damaged = |error: Error| memory_core::Error::Decode(format!("the held scene: {error}"));
        let split = sections.split_first();
        let Some(([schema, stamp], sections)) = split.map(|(head, rest)| (head.pages(), rest))
        else {
            return Err(damaged(Error::Truncated));
        };
        cache.expect_schema(layout, schema)?;
        let (tick, made) = codec::decode(stamp.bytes())?;
        let mut take = Self {
            stamp: Stamp { tick, made },
            blocks: Vec::new(),
            nodes: Vec::new(),
        };
        take.add_all(layout, nodes, cache, sections)
            .map_err(damaged)?;
        Ok(take)
    }

    /// Puts the held entities in `nodes` and their pages in `cache`, and adds the keys of those
    /// that differed to `changed`.
    pub fn commit(
        self,
        layout: &Layout,
        nodes: &mut EntityTable<EntityNode>,
        cache: Option<&mut BlockCache>,
        changed: &mut BTreeSet<EntityKey>,
    ) {
        for (key, held) in self.nodes {
            changed.insert(key);
            let Some(held) = held else {
                nodes.remove(&key);
                continue;
            };
            let node = nodes.or_default(key);
            node.attributes = held.attributes;
            node.instances
                .retain(|own| held.instances.iter().any(|(owner, _)| *owner == own.owner));
            for (at, (owner, cells)) in held.instances.into_iter().enumerate() {
                if node.get(owner).is_none() {
                    node.insert(Instance::new(layout, owner));
                }
                for (id, cell) in layout.structs[owner].fields.iter().zip(&cells) {
                    node.instances[at].put_valid(layout, *id, cell);
                }
            }
        }
        if let Some(cache) = cache {
            for (index, block) in self.blocks {
                cache.set(index, block);
            }
        }
    }

    fn add(
        &mut self,
        layout: &Layout,
        nodes: &EntityTable<EntityNode>,
        index: u64,
        own: Option<&EntityBlock>,
        held: Option<EntityBlock>,
    ) -> Result<(), Error> {
        for place in 0..BLOCK {
            let key = EntityKey(index * BLOCK as u64 + place as u64);
            let [own, held] =
                [own, held.as_ref()].map(|block| EntityBlock::span(block, place..place + 1));
            // A record has the number of its pages.
            if own.0 == held.0 && own.1.iter().zip(held.1).all(|(a, b)| same_page(a, b)) {
                continue;
            }
            let node = match held.0 {
                [] if key == EntityKey::GLOBAL => return Err(Error::Truncated),
                [] => None,
                _ => Some(read_node(layout, held, nodes.get(&key))?),
            };
            self.nodes.push((key, node));
        }
        self.blocks.push((index, held));
        Ok(())
    }

    fn add_all(
        &mut self,
        layout: &Layout,
        nodes: &EntityTable<EntityNode>,
        cache: &BlockCache,
        sections: &[Section],
    ) -> Result<(), Error> {
        let mut own = cache.blocks.iter().peekable();
        let mut last = None;
        for section in sections {
            let index = match own.next_if(|(_, own)| own.section.is(section)) {
                Some((index, _)) => *index,
                None => {
                    let (index, block) = EntityBlock::read(section)?;
                    while let Some((gone, own)) = own.next_if(|(at, _)| **at < index) {
                        self.add(layout, nodes, *gone, Some(own), None)?;
                    }
                    let own = own.next_if(|(at, _)| **at == index);
                    self.add(layout, nodes, index, own.map(|(_, own)| own), Some(block))?;
                    index
                }
            };
            if last.replace(index) >= Some(index) {
                return Err(DISORDER);
            }
        }
        own.try_for_each(|(gone, own)| self.add(layout, nodes, *gone, Some(own), None))
    }
}
