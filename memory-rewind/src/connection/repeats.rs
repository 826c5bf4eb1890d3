//! In how many of the host's beats each byte of the journal is sent.

/// Over how many beats the loss is counted at a time, and the weight of each such count.
const BEATS: u64 = 32;
const WEIGHT: f32 = 1.0 / 8.0;
/// The loss above which one more beat has each byte. Up to 18%, about one frame in 2,000 or fewer
/// then has to be sent again.
const STEPS: [f32; 2] = [0.08, 0.15];
/// An outage counts for no more than this.
const WORST: f32 = 0.3;

#[derive(Debug)]
pub struct Repeats {
    pub sent: u64,
    /// How many had been sent and heard at the last count.
    counted: Option<(u64, u64)>,
    loss: f32,
}

impl Repeats {
    pub fn new() -> Self {
        Self {
            sent: 0,
            counted: None,
            loss: 0.05,
        }
    }

    /// Notes how many beats the guest says that it has heard.
    pub fn note(&mut self, heard: u64) {
        let (sent_then, heard_then) = *self.counted.get_or_insert((self.sent, heard));
        if self.sent - sent_then >= BEATS {
            let share = heard.saturating_sub(heard_then) as f32 / (self.sent - sent_then) as f32;
            self.loss += ((1.0 - share).clamp(-WORST, WORST) - self.loss) * WEIGHT;
            self.counted = Some((self.sent, heard));
        }
    }

    pub fn count(&self) -> usize {
        3 + STEPS.iter().filter(|step| self.loss > **step).count()
    }
}
