//! Holding and taking a scene, at a cost that follows what changed.
//!
//! The first section has two pages: the schema, and the stamp. Each later one has the entities of
//! one block of [`BLOCK`] keys. Its first page has a record for each: the key, the number of its
//! own pages, then its structs and attributes. Those pages follow: the long values and the lists,
//! which a hold shares and does not copy.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, PoisonError};

use memory_core::adapter::{Live, Page, Section};
use memory_core::{Held, Staged, codec};

use crate::attribute::Attributes;
use crate::cell::Cell;
use crate::ids::EntityKey;
use crate::layout::Layout;
use crate::list::{PagedList, same_page};
use crate::lives::LifePosition;
use crate::scene::{EntityNode, Instance, Stamp};
use crate::wire::{WireReader, put_blob, put_number};
use crate::{Attribute, Error, MemoryError, Scene};

const BLOCK: usize = 32;

/// The longest value that is written in its entity's record.
const INLINE: usize = 128;

/// The first byte of an image.
const FORMAT: u8 = 1;

/// What starts a cell. A value in the record has its length instead.
mod tag {
    pub const PAGE: usize = super::INLINE + 1;
    pub const LIST: usize = super::INLINE + 2;
    pub const UNFETCHED: usize = super::INLINE + 3;
}

pub(crate) fn kind(on_server: bool) -> &'static str {
    if on_server {
        "sync-server"
    } else {
        "sync-client"
    }
}

/// What a held tick has beside its image, and loses in portable bytes.
pub(crate) struct SceneOrigin {
    /// Of the scene that was held, and of no other. A row that is built gets its settings.
    pub layout: Arc<Layout>,
    lives: LifePosition,
}

impl Live for SceneOrigin {}

/// What a take has done.
pub(crate) struct TakeOutcome {
    pub stamp: Stamp,
    /// Whether the lives went back too. If not, they are as before the take.
    pub with_lives: bool,
}

/// The pages of the last hold or take, and the entities that have changed since.
pub(crate) struct BlockCache {
    schema: Page,
    name: Arc<str>,
    blocks: BTreeMap<u64, EntityBlock>,
    stale: BTreeSet<EntityKey>,
}

struct EntityBlock {
    section: Section,
    /// Where each key's record and pages start, and where the last key's end.
    starts: [[u32; 2]; BLOCK + 1],
}

/// Records, and the pages that they own.
type RecordSpan<'a> = (&'a [u8], &'a [Page]);

impl EntityBlock {
    /// The entities at these places of a block.
    fn span(block: Option<&Self>, places: Range<usize>) -> RecordSpan<'_> {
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
    fn read(section: &Section) -> Result<(u64, Self), Error> {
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
struct BlockWriter<'a> {
    old: Option<&'a EntityBlock>,
    /// How many places are done.
    done: usize,
    head: Vec<u8>,
    pages: Vec<Page>,
    starts: [[u32; 2]; BLOCK + 1],
}

impl<'a> BlockWriter<'a> {
    fn new(old: Option<&'a EntityBlock>) -> Self {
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
    fn replace(&mut self, key: EntityKey, node: Option<&EntityNode>, body: &mut Vec<u8>) {
        self.keep_until(place_of(key));
        if let Some(node) = node {
            let before = self.pages.len();
            body.clear();
            write_node(node, body, &mut self.pages);
            put_number(&mut self.head, key.0);
            put_number(&mut self.head, (self.pages.len() - before) as u64);
            put_blob(&mut self.head, body);
        }
        self.done += 1;
        self.starts[self.done] = [self.head.len() as u32, self.pages.len() as u32];
    }

    fn finish(mut self, name: &Arc<str>) -> Option<EntityBlock> {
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

const DISORDER: Error = Error::Malformed("its entities or structs are out of order");

fn block_of(key: EntityKey) -> u64 {
    key.0 / BLOCK as u64
}

fn place_of(key: EntityKey) -> usize {
    (key.0 % BLOCK as u64) as usize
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
    fn new(scene: &Scene) -> Self {
        let schema = codec::encode(&(FORMAT, schema_of(&scene.layout)));
        Self {
            schema: Page::new(schema.expect("numbers and texts always encode")),
            name: "entities".into(),
            blocks: BTreeMap::new(),
            stale: scene.nodes.keys().copied().collect(),
        }
    }

    /// Marks an entity as changed, and counts those that are.
    pub fn touch(&mut self, key: EntityKey) -> usize {
        self.stale.insert(key);
        self.stale.len()
    }

    fn refresh(&mut self, scene: &Scene) {
        let mut stale = std::mem::take(&mut self.stale).into_iter().peekable();
        let mut body = Vec::new();
        while let Some(index) = stale.peek().copied().map(block_of) {
            let mut writer = BlockWriter::new(self.blocks.get(&index));
            while let Some(key) = stale.next_if(|key| block_of(*key) == index) {
                writer.replace(key, scene.nodes.get(&key), &mut body);
            }
            let block = writer.finish(&self.name);
            self.set(index, block);
        }
    }

    fn set(&mut self, index: u64, block: Option<EntityBlock>) {
        match block {
            Some(block) => self.blocks.insert(index, block),
            None => self.blocks.remove(&index),
        };
    }

    fn expect_schema(&self, layout: &Layout, page: &Page) -> Result<(), MemoryError> {
        if same_page(&self.schema, page) {
            return Ok(());
        }
        if let Some(format) = page.bytes().first().filter(|format| **format != FORMAT) {
            let problem = format!("the scene is in format {format}; this release reads {FORMAT}");
            return Err(MemoryError::Decode(problem));
        }
        let (_, held): (u8, BTreeSet<(String, Option<u64>)>) = codec::decode(page.bytes())?;
        let own = schema_of(layout).into_iter().collect();
        let first = held.symmetric_difference(&own).next();
        let name = crate::error::printable(first.map_or("its order", |(name, _)| name));
        Err(MemoryError::Decode(format!(
            "the scene was held with a schema that differs at `{name}`"
        )))
    }
}

fn write_node(node: &EntityNode, body: &mut Vec<u8>, pages: &mut Vec<Page>) {
    let number = |body: &mut Vec<u8>, number: usize| put_number(body, number as u64);
    number(body, node.instances.len());
    for instance in &node.instances {
        number(body, instance.owner);
        for cell in &instance.cells {
            match cell {
                Cell::Large(page) if page.bytes().len() > INLINE => {
                    number(body, tag::PAGE);
                    pages.push(page.clone());
                }
                Cell::Small(..) | Cell::Large(_) => {
                    put_blob(body, cell.bytes().unwrap_or_default())
                }
                Cell::List(list) => {
                    number(body, tag::LIST);
                    number(body, list.page_count());
                    pages.extend(list.pages(0).cloned());
                }
                Cell::Unfetched => number(body, tag::UNFETCHED),
            }
        }
    }
    for (name, value) in &node.attributes {
        put_blob(body, name.as_bytes());
        put_blob(body, &value.encode());
    }
}

/// An entity as it was held, validated.
struct HeldNode {
    instances: Vec<(usize, Vec<Cell>)>,
    attributes: Attributes,
}

/// Cells that `own` has too need no second look.
fn read_node(
    layout: &Layout,
    (record, mut pages): RecordSpan<'_>,
    own: Option<&EntityNode>,
) -> Result<HeldNode, Error> {
    let mut input = WireReader(record);
    input.key().and(input.size())?;
    let mut input = WireReader(input.blob()?);
    let mut instances: Vec<(usize, Vec<Cell>)> = Vec::new();
    for _ in 0..input.size()? {
        let owner = input.size()?;
        let ascends = instances.last().is_none_or(|last| last.0 < owner);
        let described = layout
            .structs
            .get(owner)
            .filter(|_| ascends)
            .ok_or(DISORDER)?;
        let own = own.and_then(|own| own.get(owner));
        let mut cells = Vec::with_capacity(described.fields.len());
        for (slot, id) in described.fields.iter().enumerate() {
            let own = own.map(|own| &own.cells[slot]);
            let cell = read_cell(&mut input, &mut pages, own)?;
            if own != Some(&cell) {
                let keep = own.map_or(0, |own| own.common(&cell));
                layout.fields[*id].validate(&cell, keep, &layout.settings)?;
            }
            cells.push(cell);
        }
        instances.push((owner, cells));
    }
    let mut attributes = Attributes::new();
    while !input.0.is_empty() {
        let (name, value) = (input.text()?, input.blob()?);
        layout.settings.fit_value(name.len() + value.len())?;
        attributes.insert(name.to_owned(), Attribute::decode(name, value)?);
    }
    match pages {
        [] => Ok(HeldNode {
            instances,
            attributes,
        }),
        _ => Err(Error::Malformed("pages are left over")),
    }
}

fn read_cell(
    input: &mut WireReader<'_>,
    pages: &mut &[Page],
    own: Option<&Cell>,
) -> Result<Cell, Error> {
    let cell = match input.size()? {
        len @ ..=INLINE => Some(Cell::value(input.raw(len)?)),
        tag::PAGE => {
            let page = pages
                .split_off_first()
                .filter(|page| page.bytes().len() > INLINE);
            page.cloned().map(Cell::Large)
        }
        tag::LIST => {
            let (pages, own) = (
                pages.split_off(..input.size()?),
                own.and_then(Cell::as_list),
            );
            pages
                .and_then(|pages| PagedList::from_pages(pages, own))
                .map(Cell::List)
        }
        tag::UNFETCHED => Some(Cell::Unfetched),
        _ => None,
    };
    cell.ok_or(Error::Malformed("a value is cut into pages wrongly"))
}

/// A take that has been validated.
#[derive(Default)]
struct ValidTake {
    stamp: Stamp,
    blocks: Vec<(u64, Option<EntityBlock>)>,
    nodes: Vec<(EntityKey, Option<HeldNode>)>,
}

impl ValidTake {
    fn add(
        &mut self,
        scene: &Scene,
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
                _ => Some(read_node(&scene.layout, held, scene.nodes.get(&key))?),
            };
            self.nodes.push((key, node));
        }
        self.blocks.push((index, held));
        Ok(())
    }

    fn add_all(
        &mut self,
        scene: &Scene,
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
                        self.add(scene, *gone, Some(own), None)?;
                    }
                    let own = own.next_if(|(at, _)| **at == index);
                    self.add(scene, index, own.map(|(_, own)| own), Some(block))?;
                    index
                }
            };
            if last.replace(index) >= Some(index) {
                return Err(DISORDER);
            }
        }
        own.try_for_each(|(gone, own)| self.add(scene, *gone, Some(own), None))
    }
}

impl Scene {
    fn with_cache<T>(&self, read: impl FnOnce(&BlockCache) -> T) -> T {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let cache = cache.get_or_insert_with(|| BlockCache::new(self));
        cache.refresh(self);
        read(cache)
    }

    pub(crate) fn hold(&self) -> Result<Held, MemoryError> {
        let stamp = Page::new(codec::encode(&(self.stamp.tick, self.stamp.made))?[..].into());
        let sections = self.with_cache(|cache| {
            let head = Section::new("schema and tick", vec![cache.schema.clone(), stamp]);
            let blocks = cache.blocks.values().map(|block| block.section.clone());
            [head].into_iter().chain(blocks).collect()
        });
        Ok(Held::from_sections(
            kind(self.layout.on_server),
            sections,
            Some(Arc::new(SceneOrigin {
                layout: self.layout.clone(),
                lives: self.lives.position(),
            })),
        ))
    }

    /// Stages a take, and tells `taken` once it is committed.
    pub(crate) fn stage<'a>(
        &'a mut self,
        held: &Held,
        taken: impl FnOnce(TakeOutcome) + 'a,
    ) -> Result<Staged<'a>, MemoryError> {
        let take = self.validate_take(held)?;
        let own = held
            .live::<SceneOrigin>()
            .filter(|origin| Arc::ptr_eq(&origin.layout, &self.layout));
        let lives = own.map(|origin| origin.lives);
        Ok(Staged::new(move || {
            self.commit(take);
            let keys = lives.and_then(|position| self.lives.go_to(position));
            self.changed.extend(keys.iter().flatten());
            taken(TakeOutcome {
                stamp: self.stamp,
                with_lives: keys.is_some(),
            });
        }))
    }

    fn validate_take(&self, held: &Held) -> Result<ValidTake, MemoryError> {
        held.expect_kind(kind(self.layout.on_server))?;
        let damaged = |error: Error| MemoryError::Decode(format!("the held scene: {error}"));
        let split = held.sections().split_first();
        let Some(([schema, stamp], sections)) = split.map(|(head, rest)| (head.pages(), rest))
        else {
            return Err(damaged(Error::Truncated));
        };
        self.with_cache(|cache| {
            cache.expect_schema(&self.layout, schema)?;
            let (tick, made) = codec::decode(stamp.bytes())?;
            let mut take = ValidTake {
                stamp: Stamp { tick, made },
                ..ValidTake::default()
            };
            take.add_all(self, cache, sections).map_err(damaged)?;
            Ok(take)
        })
    }

    fn commit(&mut self, take: ValidTake) {
        self.stamp = take.stamp;
        for (key, held) in take.nodes {
            self.changed.insert(key);
            let Some(held) = held else {
                self.nodes.remove(&key);
                continue;
            };
            let node = self.nodes.or_default(key);
            node.attributes = held.attributes;
            node.instances
                .retain(|own| held.instances.iter().any(|(owner, _)| *owner == own.owner));
            for (at, (owner, cells)) in held.instances.into_iter().enumerate() {
                if node.get(owner).is_none() {
                    node.insert(Instance::new(&self.layout, owner));
                }
                for (id, cell) in self.layout.structs[owner].fields.iter().zip(&cells) {
                    node.instances[at].put_valid(&self.layout, *id, cell);
                }
            }
        }
        if let Some(cache) = self.cache.get_mut().unwrap_or_else(PoisonError::into_inner) {
            for (index, block) in take.blocks {
                cache.set(index, block);
            }
        }
    }

    /// A scene with this one's layout, in the state `held`.
    pub(crate) fn open(&self, held: &Held) -> Result<Self, MemoryError> {
        let mut scene = Self::new(self.layout.clone());
        scene.commit(scene.validate_take(held)?);
        Ok(scene)
    }
}
