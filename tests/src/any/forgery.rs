//! Ticks that anyone can write who has no key to get past: the envelope and the digest are right,
//! and the rest is anything. The fuzz target for Rapier's ticks uses these too.

#[path = "forgery/play.rs"]
mod play;
#[path = "forgery/samples.rs"]
mod samples;
#[path = "forgery/survey.rs"]
mod survey;

use std::collections::BTreeMap;
use std::sync::Arc;

use memory_core::adapter::{Content, Engine, Live, Page, Section, Shared};
use memory_core::codec;

pub use self::play::play;
pub use self::samples::{lively, sample, steady, voxels};
pub use self::survey::{Field, Kind};
use super::adapter::rapier::prelude::*;
use super::adapter::{self, Cache, Error, Held, Memory, Sets, View, World};
use super::game::image;

/// A tick, taken apart.
#[derive(Clone, Debug)]
pub struct Forgery {
    /// The name and the bytes of each section.
    pub sections: Vec<(String, Vec<u8>)>,
    /// The bytes of each collider's shape.
    pub shapes: Vec<Vec<u8>>,
    /// The pending joint edits.
    pub pending: Vec<u8>,
    engine: Option<Engine>,
    /// For each page of each section, how many bytes and shapes it had.
    cuts: Vec<Vec<[usize; 2]>>,
}

struct Bytes(Vec<u8>);

impl Content for Bytes {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        Ok(self.0.clone())
    }
}

impl Live for Forgery {
    fn engine(&self) -> Option<Engine> {
        self.engine.clone()
    }

    fn pack(&self) -> Result<Vec<u8>, Error> {
        Ok(self.pending.clone())
    }
}

impl Forgery {
    /// The tick of `world`, so far unchanged.
    pub fn of(world: &World) -> Result<Self, Error> {
        let held = Held::from_bytes(&world.hold()?.to_bytes()?)?;
        let section = |section: &Section| {
            let bytes = section.pages().iter().flat_map(Page::bytes).copied();
            (section.name().to_owned(), bytes.collect())
        };
        let shapes = world.colliders.iter().map(|(_, one)| one.shared_shape());
        let cut = |page: &Page| [page.bytes().len(), page.shared().count()];
        let cuts = |section: &Section| section.pages().iter().map(cut).collect();
        Ok(Self {
            cuts: held.sections().iter().map(cuts).collect(),
            sections: held.sections().iter().map(section).collect(),
            shapes: shapes.map(codec::encode).collect::<Result<_, _>>()?,
            pending: held.received().map_or(&[][..], |it| it.bytes()).to_vec(),
            engine: held.engine(),
        })
    }

    /// The bytes of the section of that name.
    pub fn section(&mut self, name: &str) -> &mut Vec<u8> {
        let section = self.sections.iter_mut().find(|(own, _)| own == name);
        &mut section.unwrap_or_else(|| panic!("no section `{name}`")).1
    }

    /// Makes one page of that section shorter by `bytes`, and its last page longer.
    pub fn shift_pages(&mut self, name: &str, page: usize, bytes: usize) {
        let at = self.sections.iter().position(|(own, _)| own == name);
        let cuts = &mut self.cuts[at.unwrap_or_else(|| panic!("no section `{name}`"))];
        cuts[page][0] -= bytes;
        cuts.last_mut().expect("it has that page")[0] += bytes;
    }

    /// Every run of bytes in it.
    pub fn parts(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        let sections = self.sections.iter_mut().map(|(_, bytes)| bytes);
        sections.chain(&mut self.shapes).chain([&mut self.pending])
    }

    /// The section or shape that has `field`, and where the field starts in it.
    fn find(&mut self, field: &Field) -> Option<(&mut Vec<u8>, usize)> {
        let mut at = field.bytes.start;
        if field.run > 0 {
            return Some((self.shapes.get_mut(field.run - 1)?, at));
        }
        for (_, bytes) in &mut self.sections {
            if at < bytes.len() {
                return Some((bytes, at));
            }
            at -= bytes.len();
        }
        None
    }

    /// The bytes of `field`. This and the next four go by the honest tick, so an edit that changes
    /// a length must come after those that lie behind it.
    pub fn bytes(&mut self, field: &Field) -> Option<&mut [u8]> {
        let (bytes, at) = self.find(field)?;
        bytes.get_mut(at..at + field.bytes.len())
    }

    /// The number in `field`.
    pub fn get(&mut self, field: &Field) -> u64 {
        let bytes = self.bytes(field).unwrap_or_default().iter().take(8).rev();
        bytes.fold(0, |all, byte| all << 8 | u64::from(*byte))
    }

    /// Writes as much of `number` as `field` has room for.
    pub fn set(&mut self, field: &Field, number: u64) {
        let bytes = self.bytes(field).unwrap_or_default().iter_mut();
        (bytes.zip(number.to_le_bytes())).for_each(|(old, new)| *old = new);
    }

    /// Puts `new` in the place of `field`.
    pub fn replace(&mut self, field: &Field, new: &[u8]) -> Option<()> {
        self.bytes(field)?;
        let (bytes, at) = self.find(field)?;
        bytes.splice(at..at + field.bytes.len(), new.iter().copied());
        Some(())
    }

    /// Makes the list of an `item` have it that many times.
    pub fn repeat(&mut self, item: &Field, times: usize) -> Option<()> {
        let Kind::Item(back) = item.kind else {
            return None;
        };
        let new = self.bytes(item)?.repeat(times);
        let (bytes, at) = self.find(item)?;
        let len = bytes[at.checked_sub(back)?..].first_chunk_mut()?;
        let count = u64::from_le_bytes(*len).wrapping_add(times as u64);
        *len = count.wrapping_sub(1).to_le_bytes();
        self.replace(item, &new)
    }

    /// The tick, as its receiver reads it. A section that has kept its length keeps its pages.
    pub fn received(&self) -> Held {
        let mut shapes = self
            .shapes
            .iter()
            .map(|bytes| Shared::new(Bytes(bytes.clone())));
        let section = |((name, bytes), cuts): (&(String, Vec<u8>), &Vec<[usize; 2]>)| {
            let [len, shape_count] = [0, 1].map(|part| cuts.iter().map(|cut| cut[part]).sum());
            let (mut rest, whole) = (&bytes[..], vec![[bytes.len(), shape_count]]);
            let pages =
                if len == bytes.len() { cuts } else { &whole }
                    .iter()
                    .map(|[len, count]| {
                        let bytes = rest.split_off(..*len).expect("the cuts add up");
                        Page::with_shared(bytes.to_vec(), shapes.by_ref().take(*count))
                    });
            Section::new(&**name, pages.collect())
        };
        let sections = self.sections.iter().zip(&self.cuts).map(section).collect();
        let held = Held::from_sections(
            <adapter::World as memory_core::Row>::kind(),
            sections,
            Some(Arc::new(self.clone())),
        );
        let bytes = held.to_bytes().expect("any bytes can be written");
        Held::from_bytes(&bytes).expect("the envelope is sound")
    }
}

/// An honest tick, and where its fields are.
pub struct Original {
    /// As it was held.
    pub held: Held,
    /// Taken apart, and so far unchanged.
    pub forgery: Forgery,
    /// The fields, with those of one path together.
    pub fields: Vec<Vec<Field>>,
}

impl Original {
    /// The tick of `world`.
    pub fn of(world: &World) -> Self {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for field in survey::survey(&**world) {
            let key = (field.path.clone(), field.kind == Kind::Float);
            by_path.entry(key).or_default().push(field);
        }
        Self {
            held: world.hold().expect("a sample can be held"),
            forgery: Forgery::of(world).expect("a sample is portable"),
            fields: by_path.into_values().collect(),
        }
    }

    /// The fields whose path ends with `end`, which must be one path.
    #[track_caller]
    pub fn named(&self, end: &str) -> &[Field] {
        let mut found = self.fields.iter().filter(|all| all[0].path.ends_with(end));
        match (found.next(), found.next()) {
            (Some(all), None) => all,
            (None, _) => panic!("no path ends with `{end}`"),
            (Some(a), Some(b)) => panic!("`{}` and `{}` end alike", a[0].path, b[0].path),
        }
    }

    /// A forgery that still decodes, as a rule. Each six bytes of `edits` choose a path, one of its
    /// fields, what to do to it, and a value. So a rare field is forged as often as a common one.
    pub fn edited(&self, edits: &[u8]) -> Forgery {
        const FLOATS: [f32; 8] = [f32::NAN, f32::INFINITY, 0.0, -1.0, 1e-30, 0.6, 9.0, 1e30];
        let mut forgery = self.forgery.clone();
        let mut lists = Vec::new();
        for &[low, high, which, which_high, action, value] in edits.as_chunks().0 {
            // Floats have most of the paths, and seldom decide an index.
            let wants_float = action >= 224;
            let first = usize::from(u16::from_le_bytes([low, high])) % self.fields.len();
            let mut paths = self.fields.iter().cycle().skip(first);
            let all = paths.find(|all| (all[0].kind == Kind::Float) == wants_float);
            let all = all.expect("a world has both");
            let which = usize::from(u16::from_le_bytes([which, which_high]));
            let field = &all[which % all.len()];
            let (old, value) = (forgery.get(field), u64::from(value));
            let new = match (field.kind, action % 8) {
                (Kind::Item(_), _) => {
                    lists.push((field, usize::from(action % 2) * 2));
                    continue;
                }
                (Kind::Float, _) => FLOATS[value as usize % 8].to_bits().into(),
                (_, 0) => value % 32,
                (_, 1) => old.wrapping_add(1 + value % 2),
                (_, 2) => old.wrapping_sub(1 + value % 2),
                (_, 3) => u64::MAX - value % 4,
                (_, 4) => old ^ 1 << (value % (8 * field.bytes.len().min(8) as u64)),
                (_, 5) => 0,
                _ => forgery.get(&all[value as usize % all.len()]),
            };
            forgery.set(field, new);
        }
        lists.sort_by_key(|(item, _)| std::cmp::Reverse(item.bytes.start));
        for (item, times) in lists {
            forgery.repeat(item, times);
        }
        forgery
    }
}

/// Does all that is done to a tick before a step. Each call may refuse it, but none may panic,
/// hang or run out of memory, and a refusal must change nothing. Returns what `take` did.
pub fn try_everything(forged: &Held, honest: &Held) -> Result<(), Error> {
    let _ = (
        adapter::World::new().diff(honest, forged),
        adapter::World::new().motion_of(forged),
    );
    let mut world = World::new();
    world.take(honest).expect("the honest tick is sound");
    let before = image(&world);
    if let Err(error) = world.take(forged) {
        assert!(image(&world) == before, "a refusal changed the world");
        return Err(error);
    }
    // The second hold skips records, and the take after it leaves some in place.
    let [held, _] = [(); 2].map(|()| world.hold().expect("what was taken can be held"));
    let _ = (world.motion_of(&held), held.delta_from(forged));
    world.take(&held).expect("what was held can be taken");
    assert!(
        world
            .hold()
            .is_ok_and(|again| again.image().ok() == held.image().ok())
    );

    let (mut apart, mut cache) = (PhysicsWorld::new(), Cache::default());
    View::new(Sets::from(&mut apart), &mut cache).take(forged)?;
    View::new(Sets::from(&mut apart), &mut cache)
        .hold()
        .map(drop)
}
