//! How far a guest runs its world in a frame.

use serde::{Serialize, de::DeserializeOwned};

use super::Guest;
use super::delay::Delay;
use crate::clock::{At, NEAR, Steer};
use crate::session::report::Status;
use crate::{Error, Input, Tick, TimelineRules};

/// By how many ticks the journal may trail the host's beats, and still count as current.
const STALE: u64 = 60;
/// The most seconds that one frame runs. After a longer one, the guest catches up.
const LONGEST: u64 = 2;

impl<R, I: Input> Guest<R, I>
where
    R: TimelineRules<
            I,
            Message: Serialize + DeserializeOwned,
            Change: Serialize + DeserializeOwned,
        >,
{
    /// The next tick that the player can act on.
    pub(super) fn stamp(&self) -> Tick {
        self.follower.timeline.furthest() + self.delay.ticks
    }

    /// Runs a frame in which so many ticks are `due`.
    pub(super) fn run(&mut self, due: u64) -> Result<(), Error> {
        let Some(ticket) = self.ticket.as_ref().filter(|ticket| ticket.is_greeted) else {
            return Ok(());
        };
        let (clock, stamp, is_spectator) = (ticket.clock, self.stamp(), self.options.spectator);
        let (heard, last_final) = (self.follower.heard, self.follower.last_final);
        let (depth, budget) = (
            u64::from(self.options.depth),
            u64::from(self.options.budget),
        );
        let is_live = self.pulse.silence() <= NEAR && heard + STALE >= clock;
        if is_live {
            let slip = u64::from(self.options.timeout) + depth;
            self.follower.note_behind(clock.saturating_sub(stamp), slip);
        }

        let (journal, limit) = match is_spectator {
            true => (last_final, last_final),
            false => (heard, last_final + depth),
        };
        self.pace
            .note_journal(journal, due, is_live && heard + NEAR >= clock);
        // Behind even the clock that it has heard, a player would be late for seconds.
        let has_room = clock + self.pulse.round_trip as u64 <= limit;
        let has_slipped = self.is_playing() && is_live && has_room && stamp + due < clock;
        if has_slipped {
            self.pace.measure_anew();
        }
        let aim = self.aim(clock);
        let whole = |aim: At| aim.plus(-self.pace.fraction).plus(1f64.next_down()).tick;
        let target = aim.map(whole);
        // Where the round trip is too long for `depth`, as far as that allows is far enough.
        let live_goal = target.filter(|_| is_live).map(|target| target.min(limit));
        if let Some(target) = target.filter(|_| is_live && self.status == Status::Playing) {
            self.watch
                .note_depth(target.saturating_sub(last_final), depth);
        }
        let goal = live_goal.or(target).unwrap_or(clock);
        let most = LONGEST * u64::from(self.options.tick_rate);
        let was_there =
            self.is_there() && goal <= stamp + due + NEAR && due <= most && !has_slipped;

        let steps = due.min(most) + budget - 1;
        let needed =
            |this: &Self, stamp: Tick| Delay::needed(stamp.saturating_sub(heard), &this.options);
        if self.follower.complaint().is_some() {
            // It waits for the world.
        } else if self.follower.is_outdated {
            self.follower.run(steps, last_final, depth)?;
        } else if was_there {
            let waits = live_goal.is_some() && goal + NEAR < stamp + due;
            // In an outage the stamps wait with the world.
            let end = (stamp + due * u64::from(!waits)).min(limit);
            self.act(stamp..end);
            self.delay.follow(needed(self, end), budget);
            self.follower
                .run(steps, end.saturating_sub(self.delay.ticks), depth)?;
        } else {
            let end = live_goal.unwrap_or(journal);
            self.delay.ticks = needed(self, end);
            self.follower
                .run(steps, end.saturating_sub(self.delay.ticks), depth)?;
        }

        match aim.filter(|_| is_live && was_there) {
            Some(aim) => {
                let stands = At::from(self.stamp()).plus(self.pace.fraction);
                let aim = aim.min(At::from(limit).plus(self.pace.fraction));
                self.pace.steer.follow(aim.since(stands), due);
            }
            None => self.pace.steer = Steer::default(),
        }
        let behind = goal.saturating_sub(self.stamp());
        self.status = if self.follower.awaits_greeting() {
            Status::Loading {
                received: 0,
                total: 0,
            }
        } else if !was_there && (behind > 0 || live_goal.is_none()) {
            Status::CatchingUp { behind }
        } else if is_spectator {
            Status::Watching
        } else {
            Status::Playing
        };
        Ok(())
    }

    /// Where the stamps should stand. What has just arrived tells of a guest that has hung, before
    /// any echo does.
    fn aim(&self, clock: Tick) -> Option<At> {
        let (aim, least) = match self.options.spectator {
            true => (
                self.pace.trail()?.plus(0.5),
                self.follower.last_final.saturating_sub(NEAR),
            ),
            false => (self.pace.lead()?, clock),
        };
        Some(aim.max(least.into()))
    }

    /// Moves the times that are drawn, after so many `ticks` of the game's, of which `due` ran.
    pub(super) fn move_screen(&mut self, (ticks, speed): (f64, f64), due: u64, was_there: bool) {
        let (ticks, screen) = (self.pace.of_host(ticks), &mut self.screen);
        let world = (self.follower.timeline.furthest(), self.pace.fraction);
        screen.follow(ticks * speed, world, was_there);
        if self.options.spectator {
            screen.past = screen.now;
            return;
        }
        screen.trail(ticks, self.follower.heard);
        if due > 0 {
            let last = At::from(self.follower.heard).plus(-2.0);
            screen.aim_past(self.pace.trail().unwrap_or(last), due, was_there);
        }
    }
}
