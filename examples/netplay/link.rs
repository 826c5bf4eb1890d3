//! A seeded bad connection.

use std::collections::VecDeque;

use fastrand::Rng;

/// After how many frames a reliable packet that was lost is sent again.
const RESEND: u64 = 18;

/// How bad a [`Link`] is. Times are in frames.
#[derive(Clone, Copy, Debug)]
pub struct Weather {
    /// The least delay.
    pub lag: u64,
    /// The most that is added to it, which reorders packets.
    pub jitter: u64,
    /// The share of packets that are lost.
    pub loss: f64,
    /// The share that are sent twice.
    pub duplicates: f64,
}

/// Packets on their way.
#[derive(Debug)]
pub struct Link<T> {
    /// It can be changed at any time.
    pub weather: Weather,
    rng: Rng,
    /// Each with the frames that it has left to travel.
    packets: Vec<(u64, T)>,
    /// The same for those that are sent reliably. One at 0 waits for those before it.
    reliable: VecDeque<(u64, T)>,
}

impl<T: Clone> Link<T> {
    /// An empty link.
    pub fn new(weather: Weather, seed: u64) -> Self {
        Self {
            weather,
            rng: Rng::with_seed(seed),
            packets: Vec::new(),
            reliable: VecDeque::new(),
        }
    }

    /// Sends a packet off.
    pub fn send(&mut self, packet: T) {
        let Self { weather, rng, .. } = self;
        for _ in 0..=u8::from(rng.f64() < weather.duplicates) {
            if rng.f64() >= weather.loss {
                let delay = weather.lag + rng.u64(..=weather.jitter);
                self.packets.push((delay, packet.clone()));
            }
        }
    }

    /// Sends a packet until it gets through. It arrives once, after those sent this way before.
    pub fn send_reliably(&mut self, packet: T) {
        let delay = self.weather.lag + self.rng.u64(..=self.weather.jitter);
        self.reliable.push_back((delay.max(1), packet));
    }

    /// Lets a frame pass, and hands out what arrives in it.
    pub fn frame(&mut self) -> Vec<T> {
        for (left, _) in &mut self.reliable {
            let is_lost = *left == 1 && self.rng.f64() < self.weather.loss;
            *left = if is_lost {
                RESEND
            } else {
                left.saturating_sub(1)
            };
        }
        let reliable = std::iter::from_fn(|| self.reliable.pop_front_if(|(left, _)| *left == 0));
        let others = self.packets.extract_if(.., |(left, _)| {
            *left = left.saturating_sub(1);
            *left == 0
        });
        reliable.chain(others).map(|(_, packet)| packet).collect()
    }
}
