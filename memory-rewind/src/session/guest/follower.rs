//! A guest's timeline, as it follows the records of the host's stream. It puts each frame into the
//! timeline, and compares the final ticks with the host's checksums.

use std::collections::VecDeque;
use std::ops::Range;

use serde::de::DeserializeOwned;

use super::mistakes::Mistakes;
use crate::connection::stream::Inbox;
use crate::connection::wire::{self, Complaint, Greeting};
use crate::parting::Limit;
use crate::parting::Parting;
use crate::portable::{Header, ReadOptions};
use crate::session::frame::{Context, Frame, Line};
use crate::session::options::SessionOptions;
use crate::session::report::Repair;
use crate::timeline::Encoded;
use crate::{
    Checksum, Desync, Error, Event, Held, Input, MessageId, Tick, Timeline, TimelineRules,
};

/// What a greeting means for the game.
pub struct Greeted {
    pub repair: Option<Repair>,
    pub missed: Option<Range<Tick>>,
}

pub struct Follower<R: TimelineRules<I>, I: Input = ()> {
    pub timeline: Timeline<R, I>,
    mistakes: Mistakes,
    /// What `heard` was at the last run.
    followed: Tick,
    level: Held,
    /// The tick of the greeting, and its game.
    start: Tick,
    pub game: u64,
    /// The host has edited its world at `last_final`, so a new greeting is due.
    pub is_outdated: bool,
    /// Each tick from the first greeting up to this one has run here for good, or been missed.
    accounted: Option<Tick>,
    /// The host's clock in the last frame that was read.
    pub heard: Tick,
    /// No line comes for a tick before this one.
    pub last_final: Tick,
    /// The timeline's horizon: `last_final`, as far as the guest has got.
    horizon: Tick,
    /// The host's checksums of the ticks that the guest has yet to run through.
    checks: VecDeque<(Tick, [u8; 4])>,
    /// The last tick whose checksum was the host's.
    pub agreed: Option<(Tick, Held)>,
    /// Where the guest found itself wrong, with its state there if a checksum told it so.
    wrong: Option<(Tick, Option<Held>)>,
    /// The least that it has been behind the host since the greeting, and whether it has since lost
    /// so much that it asks for the world anew.
    least_behind: u64,
    gives_up: bool,
    /// Of the next frame, with how many of its lines have been read while it waits for a parcel.
    context: Context,
    lines_read: usize,
    /// The number of the next parcel to arrive.
    parcel: u64,
    /// The clock and size of each frame whose lines the timeline may still keep, and their sum.
    frames: VecDeque<(Tick, usize)>,
    frame_bytes: usize,
}

impl<R: TimelineRules<I, Message: DeserializeOwned, Change: DeserializeOwned>, I: Input>
    Follower<R, I>
{
    pub fn new(timeline: Timeline<R, I>, level: Held) -> Self {
        Self {
            timeline,
            mistakes: Mistakes::default(),
            followed: 0,
            level,
            start: 0,
            game: 0,
            is_outdated: false,
            accounted: None,
            heard: 0,
            last_final: 0,
            horizon: 0,
            checks: VecDeque::new(),
            agreed: None,
            wrong: None,
            least_behind: u64::MAX,
            gives_up: false,
            context: Context::default(),
            lines_read: 0,
            parcel: 0,
            frames: VecDeque::new(),
            frame_bytes: 0,
        }
    }

    pub fn complaint(&self) -> Option<Complaint> {
        let base = self.agreed.as_ref().map(|(_, held)| held.digest());
        let tick = self.wrong.as_ref().map(|(tick, _)| *tick);
        (tick.is_some() || self.gives_up).then_some(Complaint { tick, base })
    }

    /// Once it has fallen back by more than `slip` ticks, a new greeting is the shorter way.
    pub fn note_behind(&mut self, behind: u64, slip: u64) {
        self.least_behind = self.least_behind.min(behind);
        self.gives_up |= behind - self.least_behind > slip && !self.awaits_greeting();
    }

    /// Whether it has no use for any frame until the next greeting.
    pub fn awaits_greeting(&self) -> bool {
        self.is_outdated || self.gives_up || self.wrong.is_some()
    }

    /// Starts over from the greeting of a host that keeps `keep` final ticks.
    pub fn greet(
        &mut self,
        record: &[u8],
        keep: u64,
        options: &SessionOptions,
    ) -> Result<Greeted, Parting> {
        let Greeting {
            tick,
            game,
            context,
            parcel,
            inputs,
            world,
        } = wire::read("a greeting", record)?;
        let inputs = inputs
            .into_iter()
            .map(|(player, bytes)| Ok((player, decode_input(bytes)?)));
        let inputs = inputs.collect::<Result<_, Parting>>()?;
        // A host can start a guest at any final tick that it keeps.
        if tick.saturating_add(keep) < self.horizon {
            return Err(Parting::bad_welcome(format_args!(
                "it is of tick {tick}, and this guest has played up to {}: \
                 a new game needs a new guest",
                self.horizon
            )));
        }
        let held = self.open(world, options).map_err(Parting::bad_welcome)?;
        // Up to a tick whose checksum differs, the guest ran on the whole journal.
        let unsure = match self.wrong {
            Some((differs, Some(_))) => differs,
            _ => self.horizon,
        };
        let joined = self.timeline.start_over(tick, &held, unsure.min(tick));
        joined.map_err(Parting::bad_welcome)?;
        self.timeline.start_inputs(inputs);
        (self.context, self.lines_read, self.parcel) = (context, 0, parcel);
        (self.least_behind, self.gives_up) = (u64::MAX, false);
        if std::mem::replace(&mut self.game, game) != game {
            self.timeline.drop_waiting(|_| true);
        }
        self.timeline.cancel_effects(unsure..tick);
        let missed = self.accounted.map_or(tick, |before| before.max(unsure))..tick;
        (self.accounted, self.is_outdated) = (Some(missed.start.max(tick)), false);
        self.timeline.set_horizon(tick);
        (self.start, self.heard, self.last_final, self.horizon) = (tick, tick, tick, tick);
        (self.checks, self.frames, self.frame_bytes) = Default::default();

        let agreed = self.agreed.replace((tick, held.clone()));
        let repair = self.wrong.take().map(|(at, ours)| {
            let agreed = agreed.iter().map(|(tick, held)| (*tick, held));
            let ours = agreed.clone().chain(ours.as_ref().map(|ours| (at, ours)));
            let theirs = agreed.chain([(tick, &held)]);
            let report = Desync::find(self.timeline.world(), Checksum::Bytes, ours, theirs);
            let report = report.ok().flatten();
            Repair { tick: at, report }
        });
        let missed = Some(missed).filter(|missed| !missed.is_empty());
        Ok(Greeted { repair, missed })
    }

    fn open(&self, world: &[u8], options: &SessionOptions) -> Result<Held, memory_core::Error> {
        let limits = ReadOptions::default().max_bytes(options.max_welcome);
        let limits = limits.max_decompressed(options.max_welcome.saturating_mul(16));
        let agreed = self.agreed.as_ref().map(|(_, held)| held);
        match Header::read(world)?.base {
            Some(digest) => {
                let base = agreed.filter(|held| held.digest() == digest);
                Held::from_delta_with(base.unwrap_or(&self.level), world, &limits)
            }
            None => Held::from_bytes_with(world, &limits),
        }
    }

    /// Puts the lines of a frame into the timeline, and names each message that is `answered`. It
    /// returns false if one of the `parcels` has yet to arrive, and goes on from there next time.
    pub fn read(
        &mut self,
        (record, parcels): (&[u8], &mut Inbox),
        options: &SessionOptions,
        mut answered: impl FnMut(MessageId),
    ) -> Result<bool, Parting> {
        // The host's own backlog is within the limit, but grows while the guest works it off.
        let limit = (Limit::Backlog, options.max_backlog);
        if (self.frame_bytes + record.len()) / 2 > limit.1 {
            return Err(Parting::limit(limit.0, limit.1));
        }
        let mut context = self.context.clone();
        let Frame { clock, lines } = context.read(record)?;
        for (tick, line) in lines.into_iter().skip(self.lines_read) {
            if let Line::Message(id, _) = line {
                answered(id);
            }
            if let Line::Parcel(number) = line {
                while self.parcel < number && parcels.peek(limit.1, limit)?.is_some() {
                    parcels.pop();
                    self.parcel += 1;
                }
                let Some(content) = parcels.peek(limit.1, limit)? else {
                    return Ok(false);
                };
                self.follow(tick, Line::Change(content))?;
                parcels.pop();
                self.parcel += 1;
            } else {
                self.follow(tick, line)?;
            }
            self.lines_read += 1;
            if self.is_outdated {
                break;
            }
        }
        // One more, since a frame may be empty.
        self.frames.push_back((clock, record.len() + 1));
        self.frame_bytes += record.len() + 1;
        (self.heard, self.context, self.lines_read) = (clock, context, 0);
        Ok(true)
    }

    fn follow(&mut self, tick: Tick, line: Line<'_>) -> Result<(), Parting> {
        let event = match line {
            Line::Final(checksum) if tick > self.last_final => {
                self.last_final = tick;
                self.checks.push_back((tick, checksum));
                return Ok(());
            }
            Line::Final(_) | Line::Parcel(_) => return Ok(()),
            _ if tick < self.start => return Ok(()),
            _ if tick < self.last_final => {
                return Err(Parting::bad_packet("a frame changes a tick that is final"));
            }
            Line::Edited => {
                (self.last_final, self.is_outdated) = (tick, true);
                return Ok(());
            }
            Line::Input(player, input) => {
                let input = input.map(decode_input).transpose()?;
                self.timeline.follow_input(player, tick, input);
                return Ok(());
            }
            Line::Message(id, content) => Event::Message(id, wire::read_content(content)?),
            Line::Change(content) => Event::Change(wire::read_content(content)?),
        };
        self.timeline.follow(tick, event);
        Ok(())
    }

    /// Replays what the frames have changed, and runs up to `steps` new ticks, but none from
    /// `end` on. It stops early if the guest is wrong, or `depth` ticks past its horizon.
    pub fn run(&mut self, steps: u64, end: Tick, depth: u64) -> Result<(), Error> {
        // The host will never answer these on the ticks that were predicted for them.
        let last_final = self.last_final;
        self.timeline
            .drop_waiting(|message| message.tick < last_final);
        self.timeline.drop_inputs(last_final);
        let present = self.timeline.furthest();
        let end = end.min(present + steps).max(present);
        let exact_end = self.plan(end);
        if self.timeline.is_adrift() {
            self.check();
            return Ok(());
        }
        let timeline = &self.timeline;
        if !timeline.is_predicting() || timeline.is_mistaken() || timeline.exact_tick() < exact_end
        {
            self.timeline.run_exact(exact_end.min(present))?;
        }
        // What was on screen is reached again, whatever else is wrong.
        let reach = |this: &Self| match this.wrong {
            None => end.min(this.horizon + depth).max(present),
            Some(_) => present,
        };
        self.check();
        while self.timeline.exact_tick() < exact_end.min(reach(self)) {
            self.timeline.run_exact(self.timeline.exact_tick() + 1)?;
            self.check();
        }
        self.timeline.predict_to(reach(self))
    }

    /// The tick before which a run up to `end` holds its ticks. It predicts the others.
    fn plan(&mut self, end: Tick) -> Tick {
        let timeline = &self.timeline;
        let (is_predicting, is_mistaken) = (timeline.is_predicting(), timeline.is_mistaken());
        if std::mem::replace(&mut self.followed, self.heard) != self.heard || is_mistaken {
            self.mistakes.note(is_mistaken);
        }
        let is_busy = self.mistakes.favour_predicting(is_predicting, is_mistaken);
        if !timeline.has_focus() && !is_busy {
            return end;
        }
        // A whole prediction that is still right can go on, until a tick must be final.
        let can_wait = !timeline.has_focus() && !is_mistaken && !self.is_outdated;
        match can_wait && self.last_final < timeline.exact_tick() {
            true => timeline.exact_tick(),
            false => self.heard.max(self.last_final).min(end),
        }
    }

    /// Compares the final ticks that have run, and lets go of those that agree.
    fn check(&mut self) {
        let present = self.timeline.exact_tick();
        if self.timeline.is_adrift() {
            self.wrong = Some((present, None));
            return;
        }
        while let Some((tick, checksum)) = self.checks.pop_front_if(|(tick, _)| *tick < present) {
            let Some(held) = self.timeline.held(tick).map(Held::without_locals) else {
                continue;
            };
            if wire::checksum(held.digest()) != checksum {
                self.wrong = Some((tick, Some(held)));
                return;
            }
            self.agreed = Some((tick, held));
        }
        self.horizon = self.last_final.min(present);
        self.timeline.set_horizon(self.horizon);
        while let Some((_, len)) = self.frames.pop_front_if(|(clock, _)| *clock < self.horizon) {
            self.frame_bytes -= len;
        }
    }
}

fn decode_input<I: Input>(bytes: &[u8]) -> Result<Encoded<I>, Parting> {
    let (input, bytes) = (wire::read_content(bytes)?, bytes.into());
    Ok(Encoded { input, bytes })
}
