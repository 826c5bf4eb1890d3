//! Stored bytes: good ones keep opening, and damage that gets past the checksum does no harm.

use fastrand::Rng;
use memory_core::adapter::{Content, Page, Section, Shared};
use memory_hitscan::*;

use crate::scene::*;

struct Raw(Vec<u8>);

impl Content for Raw {
    fn encode(&self) -> Result<Vec<u8>, memory_core::Error> {
        Ok(self.0.clone())
    }
}

/// For each page of each section: its own bytes, then those of its shared parts.
type Opened = Vec<Vec<Vec<Vec<u8>>>>;

fn open(held: &Held) -> Opened {
    let bytes = |shared: &Shared| {
        let page = Page::with_shared(Vec::new(), [shared.clone()]);
        let alone = Held::from_sections("part", vec![Section::new("", vec![page])], None);
        alone.image().unwrap()
    };
    let page = |page: &Page| {
        let own = [page.bytes().to_vec()].into_iter();
        own.chain(page.shared().map(bytes)).collect()
    };
    let section = |section: &Section| section.pages().iter().map(page).collect();
    held.sections().iter().map(section).collect()
}

/// With a true checksum, as a faulty writer would send it.
fn seal(opened: &Opened) -> Held {
    let page = |parts: &Vec<Vec<u8>>| {
        let shared = parts[1..].iter().map(|part| Shared::new(Raw(part.clone())));
        Page::with_shared(parts[0].clone(), shared)
    };
    let section = |pages: &Vec<_>| Section::new("", pages.iter().map(page).collect());
    let held = Held::from_sections("hitscan", opened.iter().map(section).collect(), None);
    Held::from_bytes(&held.to_bytes().unwrap()).unwrap()
}

fn damage(rng: &mut Rng, opened: &mut Opened) {
    let pages = &mut opened[[0, 1, 1, 2, 2, 2, 2, 2][rng.usize(..8)]];
    let (a, b) = (rng.usize(..pages.len()), rng.usize(..pages.len()));
    let parts = &mut pages[a];
    let which = rng.usize(..parts.len());
    let bytes = &mut parts[which];
    // Lengths and sizes come first, so the start is damaged more often.
    let end = [bytes.len().min(40), bytes.len()][rng.usize(..2)];
    let at = rng.usize(..end.max(1));
    let floats = [f32::NAN, f32::INFINITY, -1.0, 0.0, 1e-40, 1e-6, 1e8, 1e30];
    let word = match rng.u8(..20) {
        0 => return bytes.truncate(at),
        1 => return pages.swap(a, b),
        2 if which > 0 => return drop(parts.remove(which)),
        3..10 => floats[rng.usize(..floats.len())].to_bits(),
        10..16 => rng.u32(..16),
        _ => rng.u32(..),
    };
    let rest = bytes[at / 4 * 4..].iter_mut();
    rest.zip(word.to_le_bytes())
        .for_each(|(old, new)| *old = new);
}

#[test]
fn damaged_content_is_refused_or_is_safe_to_query() {
    let rng = &mut Rng::with_seed(8);
    let (mut taken, mut refused) = (0, 0);
    for kind in 0..SHAPES {
        let shape = shape(rng, kind);
        let mut targets =
            || [1, 2].map(|id| ball(id, 0.0, 0.0).part("part", &shape, pose(rng, 2.0)));
        let mut hitscan = history([&targets(), &targets()]);
        let piece = Scenery::new(1, &shape, Pose::IDENTITY);
        hitscan.set_scenery([piece]).unwrap();
        let held = hitscan.hold().unwrap();
        let opened = open(&held);
        for _ in 0..400 {
            let mut damaged = opened.clone();
            (0..rng.u8(1..3)).for_each(|_| damage(rng, &mut damaged));
            let mut receiver = hitscan.clone();
            if receiver.take(&seal(&damaged)).is_ok() {
                taken += 1;
                assert!(!answers(&receiver, 4).contains("NaN,"));
                receiver.diff(&held, &receiver.hold().unwrap()).unwrap();
            } else {
                refused += 1;
                assert_eq!(receiver.hold().unwrap().digest(), held.digest());
            }
        }
    }
    assert!(taken > 1000 && refused > 1000, "{taken}, {refused}");
}

#[test]
fn content_that_recording_could_not_have_made_is_refused() {
    let targets =
        [1, 2].map(|id| ball(id, 0.0, 0.0).part("bodz", &SharedShape::ball(1.0), Pose::IDENTITY));
    let opened = open(&history([&targets, &targets]).hold().unwrap());
    let refusal = |damage: &dyn Fn(&mut Opened)| {
        let mut damaged = opened.clone();
        damage(&mut damaged);
        Hitscan::build(&seal(&damaged)).unwrap_err().to_string()
    };
    let rename = |all: &mut Opened| {
        let targets = &mut all[2][0][1];
        *targets.iter_mut().find(|byte| **byte == b'z').unwrap() = b'y';
    };
    let drop_pose = |all: &mut Opened| {
        let poses = &mut all[2][1][1];
        poses[4] -= 1;
        poses.truncate(poses.len() - 28);
    };
    assert!(refusal(&|all| all[0][0][0][0] = 2).contains("in version 2"));
    assert!(refusal(&|all| all[0][0][0][4] = 1).contains("header and its ticks disagree"));
    assert!(refusal(&|all| all[2].swap(1, 3)).contains("ticks are out of order"));
    assert!(refusal(&|all| all[2][0][1][12] = 2).contains("targets are repeated"));
    assert!(refusal(&|all| all[2][1][1][12..16].fill(255)).contains("a pose has"));
    assert!(refusal(&|all| all[2][1][1][3] = b'R').contains("another type"));
    assert!(refusal(&rename).contains("have one name"));
    assert!(refusal(&drop_pose).contains("differ in number"));
}

/// `version-1.held` is `played(1, 3)` with one more tick that has every shape. Never rewrite it.
#[test]
fn bytes_of_version_1_keep_opening() {
    let held = Held::from_bytes(include_bytes!("version-1.held")).unwrap();
    let hitscan = Hitscan::build(&held).unwrap();
    assert!(hitscan.ticks().eq(0..4));
    let mut again = Hitscan::new(hitscan.capacity());
    again.set_scenery(hitscan.scenery()).unwrap();
    for tick in hitscan.ticks() {
        again
            .record(tick, view(&hitscan, tick, 0.0).targets())
            .unwrap();
    }
    assert_eq!(again.hold().unwrap().digest(), held.digest());
    assert_eq!(view(&hitscan, 3, 0.0).targets().len(), SHAPES);
}

#[test]
fn a_few_bytes_cannot_repeat_a_large_tick_without_end() {
    let name = "x".repeat(1 << 20);
    let target = Target::new(1).part(name, &SharedShape::ball(1.0), Pose::IDENTITY);
    let mut hitscan = Hitscan::new(2000);
    (0..1100).for_each(|tick| hitscan.record(tick, [&target]).unwrap());
    let bytes = hitscan.hold().unwrap().to_bytes().unwrap();
    assert!(bytes.len() < 50_000);
    let build = |options| Hitscan::build(&Held::from_bytes_with(&bytes, &options).unwrap());
    let refusal = build(portable::ReadOptions::default()).unwrap_err();
    assert!(
        matches!(refusal, memory_core::Error::Limit { .. }),
        "{refusal}"
    );
    let raised = portable::ReadOptions::default().max_decompressed(1200 << 20);
    assert_eq!(build(raised).unwrap().ticks().len(), 1100);
}

#[test]
fn a_hull_whose_faces_claim_the_same_corners_is_refused() {
    let [.., hull] = boxes(Vector::ZERO, Vector::ONE);
    let mut opened = open(&level([(Pose::IDENTITY, hull)]).hold().unwrap());
    // The tag and the variant, then 8 points, 8 vertices and the faces, each list with its length.
    let first_face = 8 + (8 + 8 * 12) + (8 + 8 * 8) + 8;
    let corners = &mut opened[1][0][1][first_face + 4];
    assert_eq!(*corners, 4);
    *corners = 24;
    let refusal = Hitscan::build(&seal(&opened)).unwrap_err().to_string();
    assert!(refusal.contains("more corners"), "{refusal}");
}

/// The digest is that of x86-64. A change to the arithmetic of a query changes it.
#[test]
#[cfg(feature = "enhanced-determinism")]
fn answers_have_the_same_bits_on_every_platform() {
    let held = Held::from_bytes(include_bytes!("version-1.held")).unwrap();
    let (hitscan, options) = (Hitscan::build(&held).unwrap(), Options::new());
    let mut answers = String::new();
    for view in [(1, 0.3), (3, 0.0)].map(|(tick, fraction)| view(&hitscan, tick, fraction)) {
        for Part { shape, pose, .. } in view.targets().flat_map(|target| target.parts) {
            let aim = pose * shape.compute_local_aabb().center();
            for way in [[3.0, -1.0, 0.7], [-0.2, -2.0, 5.0]].map(Vector::from) {
                let shots =
                    [0.0, 0.2].map(|radius| view.sweep_all(aim - way, way, radius, &options));
                answers += &format!("{shots:?} {:?}", view.sees(aim - way, aim, &options));
            }
        }
    }
    assert!(answers.matches("Hit").count() > 200);
    let digest = Shared::new(Raw(answers.into_bytes())).id();
    assert_eq!(format!("{digest:032x}"), "e14778b89bde01efcf87a2dbd099b997");
}
