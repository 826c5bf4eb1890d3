use std::borrow::Cow;

use crate::check::Flaw;
use crate::{Error, Pose, SharedShape, Struck};

/// Something that can be shot and is rewound, as it stands at one tick.
///
/// Build the targets anew each tick, or keep them and change their fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target<P = Part> {
    /// The same from tick to tick, and unique within one.
    pub id: u64,
    /// Which life the target is in. It starts at 0. Change it at each respawn, and whenever the id
    /// goes to someone else.
    ///
    /// Two lives are never interpolated. Once a new life is recorded, shots pass through the old
    /// one at every time, so a late shot cannot hurt the new one.
    /// [`Options::past_lives`](crate::Options::past_lives) turns that off. A target that has merely
    /// left can still be hit in the past, and it is up to the game whether that counts.
    pub life: u32,
    /// The target jumped to where it is now, so it is not interpolated from the tick recorded
    /// before. Set it for that one recording only.
    pub teleported: bool,
    /// One bit for each group that it is in, for [`Options::groups`](crate::Options::groups). It
    /// starts in all of them.
    pub groups: u32,
    /// Its parts, each with its own name. Of two that are hit at one distance, the first wins.
    pub parts: Vec<P>,
}

impl<P> Target<P> {
    /// A target with no parts yet.
    pub fn new(id: u64) -> Self {
        Self {
            id,
            life: 0,
            teleported: false,
            groups: u32::MAX,
            parts: Vec::new(),
        }
    }

    /// Sets [`life`](#structfield.life).
    #[must_use]
    pub fn life(self, life: u32) -> Self {
        Self { life, ..self }
    }

    /// Sets [`teleported`](#structfield.teleported).
    #[must_use]
    pub fn teleported(self, teleported: bool) -> Self {
        Self { teleported, ..self }
    }

    /// Sets [`groups`](#structfield.groups).
    #[must_use]
    pub fn groups(self, groups: u32) -> Self {
        Self { groups, ..self }
    }

    pub(crate) fn struck(&self, part: &str) -> Struck {
        Struck::Part {
            target: self.id,
            life: self.life,
            name: part.to_owned().into(),
        }
    }

    pub(crate) fn blame(&self, part: &str, name: &'static str, flaw: Flaw) -> Error {
        let of = self.struck(part);
        Error::Unusable { of, name, flaw }
    }
}

impl Target {
    /// Adds a part, at `pose` in the world.
    #[must_use]
    pub fn part(
        mut self,
        name: impl Into<Cow<'static, str>>,
        shape: &SharedShape,
        pose: impl Into<Pose>,
    ) -> Self {
        self.parts.push(Part::new(name, shape, pose));
        self
    }
}

/// One rigid piece of a [`Target`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// What a hit reports, and what pairs the part with itself in the next tick.
    pub name: Cow<'static, str>,
    /// Shared with the ticks that have it, never copied.
    pub shape: SharedShape,
    /// Where it is in the world.
    pub pose: Pose,
}

impl Part {
    /// A part at `pose` in the world.
    pub fn new(
        name: impl Into<Cow<'static, str>>,
        shape: &SharedShape,
        pose: impl Into<Pose>,
    ) -> Self {
        Self {
            name: name.into(),
            shape: shape.clone(),
            pose: pose.into(),
        }
    }
}
