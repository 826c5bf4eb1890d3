//! Whether a guest with no focus should hold the ticks that it guesses.
//!
//! A guess that is held and proves right never runs again, so a quiet frame costs one step. Where
//! nearly every guess is wrong, the holds are wasted, and a prediction without them is cheaper.

/// A bit for each of the last eight frames that brought news, the latest lowest: whether it proved
/// a guess wrong.
#[derive(Debug, Default)]
pub struct Mistakes(u8);

impl Mistakes {
    pub fn note(&mut self, is_mistaken: bool) {
        self.0 = self.0 << 1 | u8::from(is_mistaken);
    }

    /// A change of mind costs a replay. So it waits for a frame that has one anyway, or until the
    /// exact world is eight frames behind.
    pub fn favour_predicting(&self, is_predicting: bool, is_mistaken: bool) -> bool {
        match is_mistaken {
            true => self.0.count_ones() >= 6,
            false => is_predicting && self.0 != 0,
        }
    }
}
