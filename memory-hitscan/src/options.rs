use std::fmt;
use std::sync::Arc;

use crate::Error;
use crate::check::{self, argument, require};

type PartFilter<'a> = dyn Fn(u64, &str) -> bool + Send + Sync + 'a;

/// What a query can hit, and how far it goes. The default is everything, at any range.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    pub(crate) skip: Vec<u64>,
    groups: Option<u32>,
    filter: Option<Arc<PartFilter<'a>>>,
    range: Option<f32>,
    pub(crate) margin: f32,
    pub(crate) past_lives: bool,
    pub(crate) through_scenery: bool,
}

impl<'a> Options<'a> {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out one more target, such as the shooter.
    #[must_use]
    pub fn skip(mut self, target: u64) -> Self {
        self.skip.push(target);
        self
    }

    /// Tests only the targets and scenery that are in one of these groups, given as a bit mask.
    #[must_use]
    pub fn groups(mut self, groups: u32) -> Self {
        self.groups = Some(groups);
        self
    }

    /// Tests only the parts for which `filter(target, part)` is true. It does not affect scenery.
    #[must_use]
    pub fn filter(mut self, filter: impl Fn(u64, &str) -> bool + Send + Sync + 'a) -> Self {
        self.filter = Some(Arc::new(filter));
        self
    }

    /// Goes no further than `range` world units. A hit at exactly that distance counts.
    #[must_use]
    pub fn range(mut self, range: f32) -> Self {
        self.range = Some(range);
        self
    }

    /// Grows every part by `margin` world units in all directions. Scenery does not grow.
    #[must_use]
    pub fn margin(mut self, margin: f32) -> Self {
        self.margin = margin;
        self
    }

    /// Also tests targets that have respawned since, as you may want when you show a replay. The
    /// game must then compare the life in each [`Struck`](crate::Struck) itself.
    #[must_use]
    pub fn past_lives(mut self) -> Self {
        self.past_lives = true;
        self
    }

    /// Lets [`Past::ray_all`](crate::Past::ray_all) and
    /// [`Past::sweep_all`](crate::Past::sweep_all) list scenery and go on, for shots that pierce
    /// walls.
    #[must_use]
    pub fn through_scenery(mut self) -> Self {
        self.through_scenery = true;
        self
    }

    /// Checks the numbers, and gives a finite range that spans any allowed world.
    pub(crate) fn checked_range(&self) -> Result<f32, Error> {
        argument("margin", check::size(self.margin))?;
        let range = self.range.unwrap_or(f32::INFINITY);
        argument("range", require(range >= 0.0, "is negative or NaN"))?;
        Ok(range.min(10.0 * check::LIMIT))
    }

    pub(crate) fn admits_groups(&self, groups: u32) -> bool {
        self.groups.is_none_or(|wanted| wanted & groups != 0)
    }

    pub(crate) fn admits_part(&self, target: u64, part: &str) -> bool {
        (self.filter.as_ref()).is_none_or(|filter| filter(target, part))
    }
}

impl fmt::Debug for Options<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("skip", &self.skip)
            .field("groups", &self.groups)
            .field("filtered", &self.filter.is_some())
            .field("range", &self.range)
            .field("margin", &self.margin)
            .field("past_lives", &self.past_lives)
            .field("through_scenery", &self.through_scenery)
            .finish()
    }
}
