//! Where one body was in its last frames.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;

/// A body that has no span for a frame stood still in it, so a sleeper needs no track.
#[derive(Clone)]
pub struct Track {
    /// Where it was before the spans, if there are any.
    base: Transform,
    /// In ascending order.
    spans: VecDeque<Span>,
    pub seen: Option<Seen>,
    /// That, with a glide and the corrections that are still hidden.
    pub drawn: Transform,
    pub glide: Option<Glide>,
}

#[derive(Clone, Copy)]
struct Span {
    frame: Frame,
    from: Transform,
    to: Transform,
}

/// What the track said when it was last drawn.
#[derive(Clone, Copy)]
pub struct Seen {
    pub pose: Transform,
    pub is_past: bool,
}

/// What is left of the way between a guest's two times, for a body that has crossed.
#[derive(Clone, Copy)]
pub struct Glide {
    pub shift: Vec3,
    pub turn: Quat,
    pub frames: f32,
}

impl Track {
    pub fn new(seen: Option<Seen>) -> Self {
        Self {
            base: default(),
            spans: default(),
            seen,
            drawn: default(),
            glide: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.glide.is_none()
    }

    /// It has moved from `old` in this frame, perhaps not for the first time. A jump is not drawn on
    /// its way.
    pub fn push(&mut self, frame: Frame, old: Transform, to: Transform, is_jump: bool) {
        if self.spans.is_empty() {
            self.base = old;
        }
        let begun = self.spans.pop_back_if(|span| span.frame == frame);
        let mut from = begun.map_or(old, |span| span.from);
        if is_jump {
            from.translation = to.translation;
        }
        self.spans.push_back(Span { frame, from, to });
    }

    pub fn go_back_to(&mut self, frame: Frame) {
        while self.spans.pop_back_if(|span| span.frame > frame).is_some() {}
    }

    pub fn forget_up_to(&mut self, frame: Frame) {
        while let Some(span) = self.spans.pop_front_if(|span| span.frame <= frame) {
            self.base = span.to;
        }
    }

    /// Makes it as if the body had always been as far off as `new` is from `old`, and so turned.
    pub fn rewrite(&mut self, old: &Transform, new: &Transform) {
        let spans = self
            .spans
            .iter_mut()
            .flat_map(|span| [&mut span.from, &mut span.to]);
        let seen = self.seen.as_mut().map(|seen| &mut seen.pose);
        for pose in spans.chain([&mut self.base]).chain(seen) {
            pose.translation += new.translation - old.translation;
            if new.rotation != old.rotation {
                pose.rotation = new.rotation;
            }
        }
    }

    /// None if it has not moved since any time that is still drawn.
    pub fn at(&self, time: f64) -> Option<Transform> {
        let mut spans = self.spans.iter().rev();
        let Some(span) = spans.find(|span| f64::from(span.frame - 1) < time) else {
            return self.spans.front().map(|_| self.base);
        };
        let part = (time - f64::from(span.frame - 1)) as f32;
        if part >= 1.0 {
            return Some(span.to);
        }
        let (from, to) = (span.from, span.to);
        Some(Transform {
            translation: from.translation + (to.translation - from.translation) * part,
            rotation: match from.rotation == to.rotation {
                true => to.rotation,
                false => from.rotation.lerp(to.rotation, part),
            },
            scale: to.scale,
        })
    }
}

impl Glide {
    /// From `before`, which `old` has already shifted, to `after`.
    pub fn new(old: Option<Self>, before: Transform, after: Transform, frames: f32) -> Self {
        let before = old.map_or(before, |old| old.shifted(before));
        Self {
            shift: before.translation - after.translation,
            turn: before.rotation * after.rotation.inverse(),
            frames,
        }
    }

    pub fn after(self, frames: f32) -> Option<Self> {
        let left = 1.0 - frames / self.frames;
        (left > 0.0).then(|| Self {
            shift: self.shift * left,
            turn: Quat::IDENTITY.slerp(self.turn, left),
            frames: self.frames - frames,
        })
    }

    pub fn shifted(self, mut pose: Transform) -> Transform {
        pose.translation += self.shift;
        pose.rotation = (self.turn * pose.rotation).normalize();
        pose
    }
}
