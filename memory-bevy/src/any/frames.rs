//! The frames that bevy_ggrs has saved.
//!
//! Its own `GgrsSnapshots` drops a frame once that is confirmed, long before a desync is noticed,
//! and panics at one that it lacks.

use std::collections::VecDeque;

use bevy_ggrs::ggrs::Frame;
use memory_rewind::Held;

use super::events::Events;
use super::roster::Mark;

#[derive(Clone)]
pub struct Saved {
    pub frame: Frame,
    pub held: Held,
    pub roster: Mark,
    pub events: Events,
}

#[derive(Default)]
pub struct Frames {
    /// In ascending order.
    kept: VecDeque<Saved>,
    /// Those that the last load dropped: the run before the latest.
    replaced: VecDeque<Saved>,
}

impl Frames {
    pub fn get(&self, frame: Frame) -> Option<&Saved> {
        let at = self.kept.binary_search_by_key(&frame, |saved| saved.frame);
        self.kept.get(at.ok()?)
    }

    pub fn earliest(&self) -> Option<&Saved> {
        self.kept.front()
    }

    /// The last one up to `frame`, which a session that saves sparsely would go back to.
    pub fn last_up_to(&self, frame: Frame) -> Option<Frame> {
        let at = self.place_of(frame.saturating_add(1)).checked_sub(1)?;
        Some(self.kept[at].frame)
    }

    pub fn latest_run(&self) -> impl Iterator<Item = &Saved> {
        self.kept.iter()
    }

    /// The frame that was last loaded, and what followed it before that.
    pub fn run_before(&self) -> impl Iterator<Item = &Saved> {
        self.replaced.iter()
    }

    pub fn save(&mut self, saved: Saved) {
        // Where the runs agree, one copy will do, and the next hold gets memory that is still warm.
        let is_same =
            |old: &&mut Saved| old.frame == saved.frame && old.held.digest() == saved.held.digest();
        if let Some(old) = self.replaced.iter_mut().find(is_same) {
            old.held = saved.held.clone();
        }
        self.kept.truncate(self.place_of(saved.frame));
        self.kept.push_back(saved);
    }

    /// Sets aside the frames after `saved`, which a replay will save anew.
    pub fn go_back_to(&mut self, saved: &Saved) {
        self.replaced = self.kept.split_off(self.place_of(saved.frame));
        self.kept.push_back(saved.clone());
    }

    /// Keeps only `count` of the frames up to `confirmed`. With sparse saving the last of them may
    /// still be loaded, so that one always stays.
    pub fn trim(&mut self, count: usize, confirmed: Frame) {
        let past = self.place_of(confirmed.saturating_add(1));
        self.kept.drain(..past.saturating_sub(count.max(1)));
    }

    fn place_of(&self, frame: Frame) -> usize {
        self.kept.partition_point(|saved| saved.frame < frame)
    }
}
