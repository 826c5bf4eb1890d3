//! A scene's image, kept up to date block by block.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use memory_core::adapter::{Page, Section};
use memory_core::codec;

use super::block::{BlockWriter, EntityBlock, block_of};
use crate::data::{EntityTable, Stamp, same_page};
use crate::error::printable;
use crate::ids::EntityKey;
use crate::node::EntityNode;
use crate::schema::Layout;

/// The first byte of an image.
const FORMAT: u8 = 1;

/// The pages of the last hold or take, and the entities that have changed since.
pub(crate) struct BlockCache {
    schema: Page,
    name: Arc<str>,
    pub(super) blocks: BTreeMap<u64, EntityBlock>,
    stale: BTreeSet<EntityKey>,
}

/// Each struct and field that is held, with the shape of its type.
fn schema_of(layout: &Layout) -> Vec<(String, Option<u64>)> {
    let structs = layout
        .structs
        .iter()
        .map(|each| (each.name.to_owned(), None));
    let mut fields: Vec<_> = layout.fields.iter().collect();
    fields.sort_by_key(|field| (field.owner, field.slot));
    structs
        .chain(fields.iter().map(|field| (field.path.clone(), field.shape)))
        .collect()
}

impl BlockCache {
    pub fn new(layout: &Layout, nodes: &EntityTable<EntityNode>) -> Self {
        let schema = codec::encode(&(FORMAT, schema_of(layout)));
        Self {
            schema: Page::new(schema.expect("numbers and texts always encode")),
            name: "entities".into(),
            blocks: BTreeMap::new(),
            stale: nodes.keys().copied().collect(),
        }
    }

    /// Marks an entity as changed, and counts those that are.
    pub fn touch(&mut self, key: EntityKey) -> usize {
        self.stale.insert(key);
        self.stale.len()
    }

    /// Writes the records of the entities that have changed.
    pub fn refresh(&mut self, nodes: &EntityTable<EntityNode>) {
        let mut stale = std::mem::take(&mut self.stale).into_iter().peekable();
        let mut body = Vec::new();
        while let Some(index) = stale.peek().copied().map(block_of) {
            let mut writer = BlockWriter::new(self.blocks.get(&index));
            while let Some(key) = stale.next_if(|key| block_of(*key) == index) {
                writer.replace(key, nodes.get(&key), &mut body);
            }
            let block = writer.finish(&self.name);
            self.set(index, block);
        }
    }

    /// The image, as of the last [`refresh`](Self::refresh).
    pub fn sections(&self, stamp: Stamp) -> Result<Vec<Section>, memory_core::Error> {
        let stamp = Page::new(codec::encode(&(stamp.tick, stamp.made))?[..].into());
        let head = Section::new("schema and tick", vec![self.schema.clone(), stamp]);
        let blocks = self.blocks.values().map(|block| block.section.clone());
        Ok([head].into_iter().chain(blocks).collect())
    }

    pub(super) fn set(&mut self, index: u64, block: Option<EntityBlock>) {
        match block {
            Some(block) => self.blocks.insert(index, block),
            None => self.blocks.remove(&index),
        };
    }

    pub(super) fn expect_schema(
        &self,
        layout: &Layout,
        page: &Page,
    ) -> Result<(), memory_core::Error> {
        if same_page(&self.schema, page) {
            return Ok(());
        }
        if let Some(format) = page.bytes().first().filter(|format| **format != FORMAT) {
            let problem = format!("the scene is in format {format}; this release reads {FORMAT}");
            return Err(memory_core::Error::Decode(problem));
        }
        let (_, held): (u8, BTreeSet<(String, Option<u64>)>) = codec::decode(page.bytes())?;
        let own = schema_of(layout).into_iter().collect();
        let first = held.symmetric_difference(&own).next();
        let name = printable(first.map_or("its order", |(name, _)| name));
        Err(memory_core::Error::Decode(format!(
            "the scene was held with a schema that differs at `{name}`"
        )))
    }
}
