//! A frame of the host's stream, which has what one tick added to the journal.
//!
//! Every guest gets every frame several times, so a frame leaves out what the frames before it
//! imply. It is a row of *codes*, which ends with its record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::connection::wire::{self, small};
use crate::parting::Parting;
use crate::{MessageId, Participant, Tick};

#[derive(Debug, PartialEq)]
pub struct Frame<'a> {
    pub clock: Tick,
    /// None is of a tick after the clock.
    pub lines: Vec<(Tick, Line<'a>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Line<'a> {
    Change(&'a [u8]),
    /// A change that was sent ahead, by its number.
    Parcel(u64),
    Message(MessageId, &'a [u8]),
    /// With none, the player has left.
    Input(Participant, Option<&'a [u8]>),
    /// The ticks before the line's are final, and the guest must wait for a new greeting.
    Edited,
    /// The beginning of the tick has become final, and has this checksum.
    Final([u8; 4]),
}

#[derive(Serialize, Deserialize)]
enum Code<'a> {
    /// Without it, the clock is one more than in the last frame.
    Clock(#[serde(deserialize_with = "small")] Tick),
    /// How far the tick of what follows is before the clock. At first that is 1.
    Back(u64),
    Change(&'a [u8]),
    Parcel,
    NextParcel(#[serde(deserialize_with = "small")] u64),
    Message(MessageId, &'a [u8]),
    Enter(Participant),
    Exit(Participant),
    /// A bit for each of the players, and then the inputs of those that have one, all equally long.
    Inputs(&'a [u8]),
    Edited,
    Final([u8; 4]),
    NextFinal(#[serde(deserialize_with = "small")] Tick),
}

/// What the frames so far imply.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Context {
    #[serde(deserialize_with = "small")]
    pub clock: Tick,
    #[serde(deserialize_with = "small")]
    next_final: Tick,
    #[serde(deserialize_with = "small")]
    next_parcel: u64,
    /// Those who have inputs, in ascending order.
    players: Vec<Participant>,
}

impl Context {
    pub fn write(&mut self, Frame { clock, lines }: &Frame<'_>) -> Vec<u8> {
        let (mut out, mut back) = (Vec::new(), 1);
        let mut put = |code: Code<'_>| wire::append(&mut out, &code);
        if std::mem::replace(&mut self.clock, *clock) + 1 != *clock {
            put(Code::Clock(*clock));
        }
        let is_input = |line: &Line<'_>| matches!(line, Line::Input(..));
        for run in lines.chunk_by(|a, b| a.0 == b.0 && is_input(&a.1) && is_input(&b.1)) {
            let (tick, line) = run[0];
            if !matches!(line, Line::Final(_)) && std::mem::replace(&mut back, clock - tick) != back
            {
                put(Code::Back(back));
            }
            match line {
                Line::Change(content) => put(Code::Change(content)),
                Line::Parcel(number) => {
                    if std::mem::replace(&mut self.next_parcel, number + 1) != number {
                        put(Code::NextParcel(number));
                    }
                    put(Code::Parcel);
                }
                Line::Message(id, content) => put(Code::Message(id, content)),
                Line::Input(..) => self.write_inputs(run, &mut put),
                Line::Edited => put(Code::Edited),
                Line::Final(checksum) => {
                    if std::mem::replace(&mut self.next_final, tick + 1) != tick {
                        put(Code::NextFinal(tick));
                    }
                    put(Code::Final(checksum));
                }
            }
        }
        out
    }

    /// For the inputs of one tick, in ascending order of player.
    fn write_inputs(&mut self, run: &[(Tick, Line<'_>)], mut put: impl FnMut(Code<'_>)) {
        let inputs = run.iter().filter_map(|(_, line)| match *line {
            Line::Input(player, input) => Some((player, input)),
            _ => None,
        });
        for (player, input) in inputs.clone() {
            match (self.seat(player, input.is_some()), input) {
                (true, Some(_)) => put(Code::Enter(player)),
                (true, None) => put(Code::Exit(player)),
                (false, _) => {}
            }
        }
        let mut by_length = BTreeMap::new();
        for (player, input) in inputs {
            if let (Ok(place), Some(input)) = (self.players.binary_search(&player), input) {
                let bits = || vec![0u8; self.players.len().div_ceil(8)];
                let bytes = by_length.entry(input.len()).or_insert_with(bits);
                bytes[place / 8] |= 1 << (place % 8);
                bytes.extend(input);
            }
        }
        by_length
            .values()
            .for_each(|bytes| put(Code::Inputs(bytes)));
    }

    pub fn read<'a>(&mut self, mut bytes: &'a [u8]) -> Result<Frame<'a>, Parting> {
        let (mut lines, mut back) = (Vec::new(), 1);
        self.clock += 1;
        while !bytes.is_empty() {
            let tick = self.clock.checked_sub(back);
            let tick =
                || tick.ok_or_else(|| Parting::bad_packet("a frame has a tick before the first"));
            match wire::read_next("a frame", &mut bytes)? {
                Code::Clock(clock) => self.clock = clock,
                Code::Back(ticks) => back = ticks,
                Code::Change(content) => lines.push((tick()?, Line::Change(content))),
                Code::Parcel => {
                    lines.push((tick()?, Line::Parcel(self.next_parcel)));
                    self.next_parcel += 1;
                }
                Code::NextParcel(number) => self.next_parcel = number,
                Code::Message(id, content) => lines.push((tick()?, Line::Message(id, content))),
                Code::Enter(player) => _ = self.seat(player, true),
                Code::Exit(player) => {
                    self.seat(player, false);
                    lines.push((tick()?, Line::Input(player, None)));
                }
                Code::Inputs(bytes) => {
                    let (tick, inputs) = (tick()?, self.read_inputs(bytes));
                    let inputs = inputs.ok_or_else(|| {
                        Parting::bad_packet("a frame's inputs do not fit its players")
                    })?;
                    lines.extend(inputs.map(|line| (tick, line)));
                }
                Code::Edited => lines.push((tick()?, Line::Edited)),
                Code::Final(checksum) => {
                    lines.push((self.next_final, Line::Final(checksum)));
                    self.next_final += 1;
                }
                Code::NextFinal(tick) => self.next_final = tick,
            }
        }
        let clock = self.clock;
        if lines.iter().any(|(tick, _)| *tick > clock) {
            return Err(Parting::bad_packet("a frame has a tick after its clock"));
        }
        Ok(Frame { clock, lines })
    }

    fn read_inputs<'a>(&self, bytes: &'a [u8]) -> Option<impl Iterator<Item = Line<'a>>> {
        let (bits, inputs) = bytes.split_at_checked(self.players.len().div_ceil(8))?;
        let has_one = |(place, _): &(usize, _)| bits[place / 8] >> (place % 8) & 1 == 1;
        let players = self.players.iter().enumerate().filter(has_one);
        let count = players.clone().count();
        let length = inputs.len().checked_div(count)?;
        let lines = players.enumerate().map(move |(nth, (_, player))| {
            Line::Input(*player, Some(&inputs[nth * length..][..length]))
        });
        (length * count == inputs.len()).then_some(lines)
    }

    /// Adds or removes a player, and says whether that is news.
    fn seat(&mut self, player: Participant, is_in: bool) -> bool {
        match (self.players.binary_search(&player), is_in) {
            (Err(place), true) => self.players.insert(place, player),
            (Ok(place), false) => _ = self.players.remove(place),
            _ => return false,
        }
        true
    }
}
