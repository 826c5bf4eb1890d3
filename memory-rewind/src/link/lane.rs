//! One direction of a simulated connection.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use fastrand::Rng;

/// For how long a narrow link queues packets, before it drops them.
const QUEUE: Duration = Duration::from_millis(500);
/// After how long a reliable packet that was lost is sent again.
const RESEND: Duration = Duration::from_millis(500);

/// How bad a link is, each way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weather {
    /// The least delay.
    pub lag: Duration,
    /// The most that is added to it, which reorders packets.
    pub jitter: Duration,
    /// The share of packets that are lost, from 0 to 1.
    pub loss: f64,
    /// The share that are sent twice.
    pub duplicates: f64,
    /// The kilobits that it carries in a second, or none for no limit. It queues packets for half
    /// a second, and then drops them.
    pub kbps: Option<u32>,
}

impl Weather {
    /// Everything arrives at once.
    pub const CLEAR: Self = Self {
        lag: Duration::ZERO,
        jitter: Duration::ZERO,
        loss: 0.0,
        duplicates: 0.0,
        kbps: None,
    };
}

/// Packets of any type on their way, in one direction.
#[derive(Clone, Debug)]
pub struct Link<T> {
    /// It can be changed at any time.
    pub weather: Weather,
    rng: Rng,
    now: Duration,
    /// When a narrow link is free again.
    busy: Duration,
    bytes: u64,
    /// By the time of their arrival, and then in the order of their sending.
    flying: BTreeMap<Duration, Vec<T>>,
    reliable: VecDeque<Reliable<T>>,
}

#[derive(Clone, Debug)]
struct Reliable<T> {
    packet: T,
    bytes: usize,
    /// When it arrives, or else when it is sent again.
    fate: Result<Duration, Duration>,
}

impl<T: Clone> Link<T> {
    /// An empty link. The same seed and the same calls give the same arrivals.
    pub fn new(weather: Weather, seed: u64) -> Self {
        Self {
            weather,
            rng: Rng::with_seed(seed),
            now: Duration::ZERO,
            busy: Duration::ZERO,
            bytes: 0,
            flying: BTreeMap::new(),
            reliable: VecDeque::new(),
        }
    }

    /// Sends a packet that takes up so many `bytes` of the link.
    pub fn send(&mut self, packet: T, bytes: usize) {
        let Some(start) = self.enqueue(bytes) else {
            return;
        };
        for _ in 0..=u8::from(self.rng.f64() < self.weather.duplicates) {
            if let Some(arrival) = self.fly(start) {
                self.flying.entry(arrival).or_default().push(packet.clone());
            }
        }
    }

    /// Sends a packet every half second until it gets through. It arrives once, after those that
    /// were sent this way before.
    pub fn send_reliably(&mut self, packet: T, bytes: usize) {
        let fate = self.attempt(bytes);
        self.reliable.push_back(Reliable {
            packet,
            bytes,
            fate,
        });
    }

    /// Lets time pass, and hands out what has arrived by then.
    pub fn pass(&mut self, elapsed: Duration) -> Vec<T> {
        let now = self.now.saturating_add(elapsed);
        self.now = now;
        for nth in 0..self.reliable.len() {
            if self.reliable[nth].fate.is_err_and(|again| again <= now) {
                self.reliable[nth].fate = self.attempt(self.reliable[nth].bytes);
            }
        }
        let has_arrived = |first: &mut Reliable<T>| first.fate.is_ok_and(|at| at <= now);
        let reliable = std::iter::from_fn(|| self.reliable.pop_front_if(has_arrived));
        let mut arrived = Vec::from_iter(reliable.map(|first| first.packet));
        while let Some(first) = self.flying.first_entry().filter(|it| *it.key() <= now) {
            arrived.extend(first.remove());
        }
        arrived
    }

    /// The bytes of all that was sent, with what was lost or sent again.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    fn attempt(&mut self, bytes: usize) -> Result<Duration, Duration> {
        let arrival = self.enqueue(bytes).and_then(|start| self.fly(start));
        arrival.ok_or(self.now.saturating_add(RESEND))
    }

    /// When a packet has left the queue, unless that is full.
    fn enqueue(&mut self, bytes: usize) -> Option<Duration> {
        self.bytes = self.bytes.saturating_add(bytes as u64);
        let Some(kbps) = self.weather.kbps else {
            return Some(self.now);
        };
        let takes = Duration::from_millis(bytes as u64).saturating_mul(8);
        let takes = takes.checked_div(kbps)?;
        (self.busy.saturating_sub(self.now) < QUEUE).then(|| {
            self.busy = self.busy.max(self.now).saturating_add(takes);
            self.busy
        })
    }

    fn fly(&mut self, start: Duration) -> Option<Duration> {
        let Weather { lag, jitter, .. } = self.weather;
        let delay = lag.saturating_add(jitter.mul_f64(self.rng.f64()));
        (self.rng.f64() >= self.weather.loss).then(|| start.saturating_add(delay))
    }
}
