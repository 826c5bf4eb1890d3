//! What a host spends on each guest, in time and in memory, beside the size of its journal.
//!
//! The world is one number, so all that is measured is the session's own. The baseline is a bare
//! timeline that is posted the same messages.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use memory_rewind::session::{Guest, Host, SessionOptions};
use memory_rewind::*;

const ROUNDS: usize = 15;
const FRAMES: u64 = 120;
/// Each way, in frames.
const LAG: usize = 5;

struct Sum;

impl TimelineRules for Sum {
    type World = Value<u64>;
    type Message = u64;
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Value<u64>, _: &(), _: &mut Step<()>) {}

    fn answer(&mut self, sum: &mut Value<u64>, _: Participant, message: &u64, _: &mut Step<()>) {
        **sum += message;
    }

    fn step(&mut self, _: &mut Value<u64>, _: &mut Step<()>) {}
}

/// The packets of each of the last frames, with their guests.
type Link = VecDeque<Vec<(Participant, Vec<u8>)>>;

struct Table {
    host: Host<Sum>,
    baseline: Timeline<Sum>,
    guests: Vec<Guest<Sum>>,
    /// How many of them send a message in every third frame.
    talkers: u64,
    up: Link,
    down: Link,
}

impl Table {
    fn new(guests: u64, talkers: u64) -> Result<Self, Error> {
        let (options, link) = (SessionOptions::new("sum"), Link::from(vec![vec![]; LAG]));
        let guests = (0..guests).map(|_| Guest::new(Value::new(0), Sum, options.clone()));
        let bare = TimelineOptions::server(Settings::default());
        Ok(Self {
            guests: guests.collect::<Result<_, _>>()?,
            host: Host::new(Value::new(0), Sum, options)?,
            baseline: Timeline::new(Value::new(0), Sum, bare)?,
            talkers,
            up: link.clone(),
            down: link,
        })
    }

    /// Returns the times of the host and of the baseline.
    fn frame(&mut self) -> Result<[Duration; 2], Error> {
        let (tick, talkers) = (self.baseline.tick(), self.talkers);
        let talks = |sender: &u64| *sender < talkers && (tick + sender).is_multiple_of(3);

        let (arrived, start) = (self.up.pop_front().unwrap_or_default(), Instant::now());
        for (from, packet) in &arrived {
            self.host.receive(*from, packet);
        }
        self.host.advance()?;
        let packets = self.host.packets().map(|(to, packet)| (to, packet.bytes));
        self.down.push_back(packets.collect());
        self.host.events().for_each(drop);
        let (host, start) = (start.elapsed(), Instant::now());

        for sender in (0..talkers).filter(talks) {
            // With no gaps, as a host numbers them.
            let number = (tick + sender) / 3;
            let (id, message) = (MessageId { sender, number }, tick);
            self.baseline.post(Stamped { id, tick, message })?;
        }
        self.baseline.advance()?;
        let baseline = start.elapsed();

        for (to, packet) in self.down.pop_front().unwrap_or_default() {
            self.guests[to as usize].receive(&packet);
        }
        let mut sent = Vec::new();
        for (from, guest) in (0..).zip(&mut self.guests) {
            if guest.is_playing() && talks(&from) {
                guest.send(tick)?;
            }
            guest.advance()?;
            sent.extend(guest.packets().map(|packet| (from, packet.bytes)));
        }
        self.up.push_back(sent);
        Ok([host, baseline])
    }

    /// The median of the rounds, in microseconds a frame.
    fn times(&mut self) -> Result<[f64; 2], Error> {
        let mut rounds = [[Duration::ZERO; 2]; ROUNDS];
        for round in &mut rounds {
            for _ in 0..FRAMES {
                let [host, baseline] = self.frame()?;
                *round = [round[0] + host, round[1] + baseline];
            }
        }
        Ok([0, 1].map(|side| {
            rounds.sort_by_key(|round| round[side]);
            rounds[ROUNDS / 2][side].as_secs_f64() * 1e6 / FRAMES as f64
        }))
    }

    fn counts(&self) -> [u64; 2] {
        let sent = self.host.guests().map(|(_, figures)| figures.bytes_sent);
        let messages = self.host.guests().map(|(_, figures)| figures.messages);
        [messages.sum(), sent.sum()]
    }
}

fn kilobytes_of<T>(value: T) -> f64 {
    -allocation_counter::measure(|| drop(value)).bytes_current as f64 / 1000.0
}

fn main() -> Result<(), Error> {
    println!(
        "| Guests | Who talk | Messages a tick | Host | Baseline | Added time a guest \
         | Added memory a guest | Bytes a guest and tick |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (guests, talkers) in [(4, 4), (16, 4), (64, 4), (16, 16), (64, 64)] {
        let mut table = Table::new(guests, talkers)?;
        table.times()?;
        let before = table.counts();
        let [host, baseline] = table.times()?;
        let [messages, bytes] = [0, 1].map(|count| {
            (table.counts()[count] - before[count]) as f64 / (ROUNDS as u64 * FRAMES) as f64
        });
        let is_well = |guest: &Guest<Sum>| guest.is_playing() && guest.figures().repairs == 0;
        assert!(table.guests.iter().all(is_well));
        let memory = kilobytes_of(table.host) - kilobytes_of(table.baseline);
        let [time, memory, bytes] = [host - baseline, memory, bytes].map(|all| all / guests as f64);
        println!(
            "| {guests} | {talkers} | {messages:.1} | {host:.1} µs | {baseline:.1} µs \
             | {time:.2} µs | {memory:.1} kB | {bytes:.0} |"
        );
    }
    Ok(())
}
