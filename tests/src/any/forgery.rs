//! Ticks that anyone can write who has no key to get past: the envelope and the digest are right,
//! and the rest is anything. The fuzz target for Rapier's ticks uses these too.

use std::sync::Arc;

use memory_core::adapter::{Content, Engine, Live, Page, Section, Shared};
use memory_core::codec;

use super::adapter::rapier::prelude::*;
use super::adapter::{self, Cache, Error, Held, Memory, Sets, View, World};
use super::game::image;
use super::scenes::{block, dynamic, ground, hull, mesh};
use super::{at, heightfield, hinge};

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

/// A small world with some of everything in its lists, and edits of every kind pending.
pub fn sample() -> World {
    let mut world = World::from(ground());
    world.insert_collider(mesh(2).translation(at(-4.0, 0.3, 0.0)), None);
    world.insert_collider(heightfield().translation(at(-20.0, 0.0, 0.0)), None);
    world.insert_collider(block(1.0, 1.0, 1.0).sensor(true), None);
    let part = (Pose::IDENTITY, SharedShape::ball(0.5));
    let mut add = |x, collider| world.insert(dynamic(at(x, 0.5, 0.0)), collider).0;
    add(-4.0, ColliderBuilder::new(hull()));
    add(0.0, ColliderBuilder::compound(vec![part.clone(), part]));
    let [a, b, c, d, e, f, g] =
        [2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0].map(|x| add(x, block(0.5, 0.5, 0.5)));
    // Enough sleepers for a hold to follow what moves.
    for index in 0..20 {
        world.insert_body(dynamic(at(index as Real, 9.0, 0.0)).sleeping(true));
    }
    let arm = || hinge().local_anchor1(at(2.0, 0.0, 0.0));
    let first = world.insert_impulse_joint(a, b, arm());
    let second = world.insert_impulse_joint(b, c, arm());
    world.insert_multibody_joint(c, d, arm());
    (0..3).for_each(|_| world.step());

    world.remove_impulse_joint(first);
    world.impulse_joint_mut(second, true);
    world.insert_impulse_joint(b, a, arm());
    world.insert_multibody_joint(e, f, arm());
    world.remove_body(g);
    world.body_mut(a);
    world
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

    /// Every run of bytes in it.
    pub fn parts(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        let sections = self.sections.iter_mut().map(|(_, bytes)| bytes);
        sections.chain(&mut self.shapes).chain([&mut self.pending])
    }

    /// The tick, as its receiver reads it. A section that has kept its length keeps its pages, so
    /// that a receiver with the honest tick decodes only the forged ones.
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
        let held = Held::from_sections(adapter::KIND, sections, Some(Arc::new(self.clone())));
        let bytes = held.to_bytes().expect("any bytes can be written");
        Held::from_bytes(&bytes).expect("the envelope is sound")
    }
}

/// Does all that is done to a tick before a step. Each call may refuse it, but none may panic,
/// hang or run out of memory, and a refusal must change nothing. Returns what `take` did.
pub fn try_everything(forged: &Held, honest: &Held) -> Result<(), Error> {
    let _ = (
        adapter::diff(honest, forged),
        adapter::motion_digest(forged),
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
    let _ = (world.motion_digest(), held.delta_from(forged));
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
