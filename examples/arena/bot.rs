//! Who plays: it runs about, and shoots at the others where they are drawn.

use fastrand::Rng;
use memory_rapier3d::rapier::prelude::*;

use crate::Result;
use crate::rules::{Guest, Pad, Shot, Throw};

pub struct Bot {
    rng: Rng,
    stick: [i8; 2],
}

impl Bot {
    pub fn new(seed: u64) -> Self {
        let (rng, stick) = (Rng::with_seed(seed), [0; 2]);
        Self { rng, stick }
    }

    /// At 144 frames a second, it moves the stick about 20 times a second, and shoots twice.
    pub fn play(&mut self, guest: &mut Guest) -> Result<()> {
        let rng = &mut self.rng;
        if rng.u8(..7) == 0 {
            self.stick = self.stick.map(|axis| axis.saturating_add(rng.i8(-40..=40)));
        }
        let mut pad = Pad {
            stick: self.stick,
            ..Pad::default()
        };
        let seen = guest.moment().past().into();
        match (rng.u16(..576), self.aim(guest)) {
            (0, Some([x, _, z])) => guest.send(Throw([x, 15_000, z]))?,
            (1..3, _) => pad.jumps = true,
            (3..11, Some(aim)) => pad.shot = Some(Shot { aim, seen }),
            _ => {}
        }
        Ok(guest.set_input(pad)?)
    }

    /// From its own player, who is drawn in the present, to one of the others, drawn in the past.
    fn aim(&mut self, guest: &Guest) -> Option<[i16; 3]> {
        let (me, timeline) = (guest.participant()?, guest.timeline());
        let (players, poses) = (&timeline.world().players, &timeline.rules().poses);
        let others = players.iter().filter(|(other, _)| **other != me);
        let (_, enemy) = self.rng.choice(Vec::from_iter(others))?;
        let (from, _) = poses.pose(&players.get(&me)?.body)?;
        let (to, _) = poses.past_pose(&enemy.body)?;
        let aim = (Vector::from(to) - Vector::from(from)).normalize_or_zero() * 30_000.0;
        Some(aim.to_array().map(|axis| axis as i16))
    }
}
