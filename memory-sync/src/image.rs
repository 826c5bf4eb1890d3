//! Holding and taking a scene, at a cost that follows what changed.
//!
//! The first section has two pages: the schema, and the stamp. Each later one has the entities of
//! one block of [`BLOCK`] keys. An entity is a run of pages: one with its key, the number of pages
//! that follow, its structs and its attributes; then one for each large value, and those of each
//! list.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, PoisonError};

use memory_core::adapter::{Page, Section};
use memory_core::{Held, Staged, codec};

use crate::attribute::Attributes;
use crate::cell::{Cell, List, SMALL, same_page};
use crate::ids::Key;
use crate::layout::Layout;
use crate::scene::{Instance, Node, Stamp};
use crate::wire::{Reader, put_blob, put_number};
use crate::{Attribute, Error, MemoryError, Scene};

const BLOCK: usize = 16;

/// The first byte of an image.
const FORMAT: u8 = 1;

/// What starts a cell. A small value has its length instead.
mod tag {
    pub const LARGE: usize = super::SMALL + 1;
    pub const LIST: usize = super::SMALL + 2;
    pub const UNFETCHED: usize = super::SMALL + 3;
}

pub(crate) fn kind(on_server: bool) -> &'static str {
    if on_server {
        "sync-server"
    } else {
        "sync-client"
    }
}

/// The pages of the last hold or take, and the entities that have changed since.
pub(crate) struct Cache {
    schema: Page,
    name: Arc<str>,
    blocks: BTreeMap<u64, Block>,
    stale: BTreeSet<Key>,
}

#[derive(Clone)]
struct Block {
    section: Section,
    /// How many pages each key has; 0 if it has no entity.
    lens: [u32; BLOCK],
}

impl Block {
    fn runs(block: Option<&Self>) -> [&[Page]; BLOCK] {
        let mut rest = block.map_or(&[][..], |block| block.section.pages());
        let lens = block.map_or([0; BLOCK], |block| block.lens);
        lens.map(|len| rest.split_off(..len as usize).unwrap_or_default())
    }

    /// Finds the runs of a section, and the index of its block.
    fn read(section: &Section) -> Result<(u64, Self), Error> {
        let (mut rest, mut lens, mut last) = (section.pages(), [0; BLOCK], None::<Key>);
        while let Some(head) = rest.first() {
            let mut input = Reader(head.bytes());
            let (key, more) = (input.key()?, input.size()?);
            if last.is_some_and(|last| last >= key || block_of(last) != block_of(key)) {
                return Err(DISORDER);
            }
            let run = rest
                .split_off(..more.saturating_add(1))
                .ok_or(Error::Truncated)?;
            lens[key.0 as usize % BLOCK] = run.len() as u32;
            last = Some(key);
        }
        let section = section.clone();
        Ok((
            block_of(last.ok_or(Error::Truncated)?),
            Self { section, lens },
        ))
    }
}

const DISORDER: Error = Error::Malformed("its entities or structs are out of order");

fn block_of(key: Key) -> u64 {
    key.0 / BLOCK as u64
}

fn keys_of(block: u64) -> impl Iterator<Item = Key> {
    (block * BLOCK as u64..).map(Key).take(BLOCK)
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

impl Cache {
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
    pub fn touch(&mut self, key: Key) -> usize {
        self.stale.insert(key);
        self.stale.len()
    }

    fn refresh(&mut self, scene: &Scene) {
        let mut stale = std::mem::take(&mut self.stale).into_iter().peekable();
        while let Some(index) = stale.peek().copied().map(block_of) {
            let (mut pages, mut lens) = (Vec::with_capacity(BLOCK), [0; BLOCK]);
            let old = Block::runs(self.blocks.get(&index));
            for ((key, old), len) in keys_of(index).zip(old).zip(&mut lens) {
                let start = pages.len();
                match stale.next_if_eq(&key).map(|key| scene.nodes.get(&key)) {
                    None => pages.extend_from_slice(old),
                    Some(Some(node)) => write_node(key, node, &mut pages),
                    Some(None) => {}
                }
                *len = (pages.len() - start) as u32;
            }
            if pages.is_empty() {
                self.blocks.remove(&index);
            } else {
                let section = Section::new(self.name.clone(), pages);
                self.blocks.insert(index, Block { section, lens });
            }
        }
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

fn write_node(key: Key, node: &Node, pages: &mut Vec<Page>) {
    let cells = || node.instances.iter().flat_map(|instance| &instance.cells);
    let mut head = Vec::with_capacity(32);
    let number = |head: &mut Vec<u8>, number: usize| put_number(head, number as u64);
    put_number(&mut head, key.0);
    number(&mut head, cells().map(|cell| pages_of(cell).len()).sum());
    number(&mut head, node.instances.len());
    for instance in &node.instances {
        number(&mut head, instance.owner);
        for cell in &instance.cells {
            match cell {
                Cell::Small(..) => put_blob(&mut head, cell.bytes().unwrap_or_default()),
                Cell::Large(_) => number(&mut head, tag::LARGE),
                Cell::List(list) => {
                    number(&mut head, tag::LIST);
                    number(&mut head, list.pages().len());
                }
                Cell::Unfetched => number(&mut head, tag::UNFETCHED),
            }
        }
    }
    for (name, value) in &node.attributes {
        put_blob(&mut head, name.as_bytes());
        put_blob(&mut head, &value.encode());
    }
    pages.push(Page::new(head));
    cells().for_each(|cell| pages.extend_from_slice(pages_of(cell)));
}

fn pages_of(cell: &Cell) -> &[Page] {
    match cell {
        Cell::Large(page) => std::slice::from_ref(page),
        Cell::List(list) => list.pages(),
        _ => &[],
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
    head: &Page,
    mut pages: &[Page],
    own: Option<&Node>,
) -> Result<HeldNode, Error> {
    let mut input = Reader(head.bytes());
    input.key().and(input.size())?;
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
            let cell = read_cell(&mut input, &mut pages)?;
            let own = own.map(|own| &own.cells[slot]);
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

fn read_cell(input: &mut Reader<'_>, pages: &mut &[Page]) -> Result<Cell, Error> {
    let cell = match input.size()? {
        len @ ..=SMALL => Some(Cell::value(input.raw(len)?)),
        tag::LARGE => {
            let page = pages
                .split_off_first()
                .filter(|page| page.bytes().len() > SMALL);
            page.cloned().map(Cell::Large)
        }
        tag::LIST => {
            let list = pages.split_off(..input.size()?).and_then(List::from_pages);
            list.map(|list| Cell::List(Arc::new(list)))
        }
        tag::UNFETCHED => Some(Cell::Unfetched),
        _ => None,
    };
    cell.ok_or(Error::Malformed("a value is cut into pages wrongly"))
}

/// A take that has been validated.
#[derive(Default)]
struct Plan {
    stamp: Stamp,
    blocks: Vec<(u64, Option<Block>)>,
    nodes: Vec<(Key, Option<HeldNode>)>,
}

impl Plan {
    fn add(
        &mut self,
        scene: &Scene,
        index: u64,
        own: Option<&Block>,
        held: Option<Block>,
    ) -> Result<(), Error> {
        let runs = Block::runs(own).into_iter().zip(Block::runs(held.as_ref()));
        for (key, (own, held)) in keys_of(index).zip(runs) {
            if own.len() == held.len() && own.iter().zip(held).all(|(a, b)| same_page(a, b)) {
                continue;
            }
            let node = match held.split_first() {
                Some((head, pages)) => Some(read_node(
                    &scene.layout,
                    head,
                    pages,
                    scene.nodes.get(&key),
                )?),
                None if key == Key::GLOBAL => return Err(Error::Truncated),
                None => None,
            };
            self.nodes.push((key, node));
        }
        self.blocks.push((index, held));
        Ok(())
    }

    fn add_all(&mut self, scene: &Scene, cache: &Cache, sections: &[Section]) -> Result<(), Error> {
        let mut own = cache.blocks.iter().peekable();
        let mut last = None;
        for section in sections {
            let index = match own.next_if(|(_, own)| own.section.is(section)) {
                Some((index, _)) => *index,
                None => {
                    let (index, block) = Block::read(section)?;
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
    fn with_cache<T>(&self, read: impl FnOnce(&Cache) -> T) -> T {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let cache = cache.get_or_insert_with(|| Cache::new(self));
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
            Some(self.layout.clone()),
        ))
    }

    /// Stages a take, and tells `taken` the stamp once it is committed.
    pub(crate) fn stage<'a>(
        &'a mut self,
        held: &Held,
        taken: impl FnOnce(Stamp) + 'a,
    ) -> Result<Staged<'a>, MemoryError> {
        let plan = self.plan(held)?;
        Ok(Staged::new(move || {
            self.commit(plan);
            taken(self.stamp);
        }))
    }

    fn plan(&self, held: &Held) -> Result<Plan, MemoryError> {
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
            let mut plan = Plan {
                stamp: Stamp { tick, made },
                ..Plan::default()
            };
            plan.add_all(self, cache, sections).map_err(damaged)?;
            Ok(plan)
        })
    }

    fn commit(&mut self, plan: Plan) {
        self.stamp = plan.stamp;
        for (key, held) in plan.nodes {
            self.changed.insert(key);
            let Some(held) = held else {
                self.nodes.remove(&key);
                continue;
            };
            let node = self.nodes.entry(key).or_default();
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
            for (index, block) in plan.blocks {
                match block {
                    Some(block) => cache.blocks.insert(index, block),
                    None => cache.blocks.remove(&index),
                };
            }
        }
    }

    /// A scene with this one's layout, in the state `held`.
    pub(crate) fn open(&self, held: &Held) -> Result<Self, MemoryError> {
        let mut scene = Self::new(self.layout.clone());
        scene.commit(scene.plan(held)?);
        Ok(scene)
    }
}
