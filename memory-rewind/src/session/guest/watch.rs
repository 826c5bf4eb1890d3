//! Whether a guest that hears its host is getting anywhere.

use crate::parting::{Awaited, Parting};
use crate::session::options::SessionOptions;
use crate::session::report::Figures;

/// A guest that is held back in more than one frame of five is not on time.
const WEIGHT: u64 = 4;

#[derive(Debug)]
struct Spell {
    stream: u64,
    wait: Awaited,
    /// How far there was to go at the last look.
    distance: u64,
    /// The frames since the last look that found it nearer.
    frames: u64,
}

#[derive(Debug, Default)]
pub struct Watch {
    spell: Option<Spell>,
    /// Rises by `WEIGHT` in each frame in which `depth` holds the guest back, and falls by 1 in
    /// the others.
    held_back: u64,
    /// How many messages had been sent, and how many of them late, when that was last 0.
    before: (u64, u64),
    /// The depth that would have been enough since then.
    needed: u64,
}

impl Watch {
    /// Comes once a frame, with what the guest waits for and how far it has to go.
    ///
    /// It takes two looks in vain to end the session. One may span an outage, and the host, which
    /// gives up after `timeout`, knows better reasons.
    pub fn expect_nearer(
        &mut self,
        stream: u64,
        wait: Option<(Awaited, u64)>,
        options: &SessionOptions,
    ) -> Result<(), Parting> {
        let Some((wait, distance)) = wait else {
            self.spell = None;
            return Ok(());
        };
        self.spell
            .take_if(|spell| (spell.stream, spell.wait) != (stream, wait));
        let spell = self.spell.get_or_insert(Spell {
            stream,
            wait,
            distance,
            frames: 0,
        });
        spell.frames += 1;
        // A healthy wait may take `cutoff` and a round trip, which `depth` covers.
        let patience = u64::from(options.timeout.max(options.depth));
        if spell.frames.is_multiple_of(patience)
            && distance < std::mem::replace(&mut spell.distance, distance)
        {
            spell.frames = 0;
        }
        if spell.frames < 2 * patience {
            return Ok(());
        }
        let (awaited, ticks) = (wait, spell.frames);
        Err(Parting::Stalled { awaited, ticks })
    }

    /// For a wait that is known to be getting on, although its distance does not show it.
    pub fn note_progress(&mut self) {
        self.spell = None;
    }

    /// Comes in each frame of play, with the depth that it would take to be on time.
    pub fn note_depth(&mut self, needed: u64, depth: u64) {
        self.needed = self.needed.max(needed);
        self.held_back = match needed > depth {
            true => self.held_back + WEIGHT,
            false => self.held_back.saturating_sub(1),
        };
    }

    /// A guest that is held back may stay for as long as nine of its messages in ten are on time.
    pub fn expect_depth(
        &mut self,
        figures: &Figures,
        options: &SessionOptions,
    ) -> Result<(), Parting> {
        if self.held_back >= WEIGHT * u64::from(options.timeout) {
            let sent = figures.messages - self.before.0;
            if figures.late.saturating_sub(self.before.1) > sent / 10 {
                let (depth, needed) = (options.depth, self.needed);
                return Err(Parting::Depth { depth, needed });
            }
            self.held_back = 0;
        }
        if self.held_back == 0 {
            (self.before, self.needed) = ((figures.messages, figures.late), 0);
        }
        Ok(())
    }
}
