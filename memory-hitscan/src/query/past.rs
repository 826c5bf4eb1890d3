use std::fmt;

use parry3d::query::Unsupported;
use parry3d::shape::Shape;

use super::span::Span;
use crate::check::{self, argument};
use crate::geometry::{Bounds, Region, grown, rigid, slack};
use crate::narrow::{self, Impact, Line, Shot, Sight};
use crate::record::{HitscanState, RecordedTarget};
use crate::{Error, Hit, Options, Part, Pose, Struck, Target, Time, Vector};

/// The world at one time, from [`Hitscan::at`](crate::Hitscan::at).
///
/// Queries take `&self`, can run on any number of threads, and move nothing. Distances are in world
/// units. Of hits at one distance, scenery comes first, then the lower id, then the part that was
/// listed first.
///
/// # Between two ticks
///
/// A whole tick gives exactly what was recorded. Between two recorded ticks, only poses are
/// interpolated: positions move in a straight line, and rotations take the shorter way round. The
/// targets, parts, shapes and groups are those of the earlier tick.
///
/// | In the later tick | Between the two ticks |
/// |---|---|
/// | A part has another shape, as in a crouch. | It has the earlier shape, at the interpolated pose. |
/// | A part or a target is new. | It is not there. |
/// | A part or a target is gone. | It stays where it was. |
/// | The target is marked [`teleported`](field@Target::teleported). | It stays where it was. |
/// | The target has another [`life`](field@Target::life). | It stays where it was, and shots pass through it. |
///
/// # Seams and precision
///
/// No ray, sweep or line of sight slips through an edge or a corner that triangles of a mesh or a
/// height field share, or between voxels that touch, in any pose.
///
/// Separate shapes that are meant to touch, such as the pieces of a compound or tiles of scenery,
/// have cracks between them from the rounding of their poses. So a shot that misses a triangle, a
/// cuboid or a convex hull by less than that rounding counts as a hit. The allowance is about 5 ×
/// 10⁻⁷ of the coordinates involved, and never more than 0.00025 units. Beyond about 4,000 units
/// from the origin, rounding can be wider than that, so let separate shapes overlap there.
///
/// Shots are worked out in `f64`. Far from the origin, their precision is therefore limited only by
/// the `f32` coordinates that you give, which are 0.008 apart at 100,000.
/// [`overlap`](Self::overlap) and custom shapes use parry's `f32` tests.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    state: &'a HitscanState,
    span: Span<'a>,
    time: Time,
    clamped: bool,
}

/// Where a [`Struck`] is stored: its place in the scenery, or that of its target and its own among
/// the parts. The order is that of ties.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StruckPlace {
    Scenery(usize),
    Part(usize, usize),
}

/// Checks the arguments of a ray or a swept sphere.
fn shot(
    origin: Vector,
    direction: Vector,
    radius: f32,
    options: &Options<'_>,
) -> Result<Shot<'static>, Error> {
    argument("origin", check::point(origin))?;
    argument("radius", check::size(radius))?;
    argument("direction", check::direction(direction))?;
    Ok(Shot {
        line: Line::new(origin.as_dvec3(), direction.as_dvec3()),
        radius,
        limit: options.checked_range()?,
        sight: None,
    })
}

impl<'a> Past<'a> {
    pub(crate) fn new(state: &'a HitscanState, span: Span<'a>, time: Time, clamped: bool) -> Self {
        Self {
            state,
            span,
            time,
            clamped,
        }
    }

    /// The time that is used, after any clamping.
    pub fn time(&self) -> Time {
        self.time
    }

    /// Whether the time that was asked for was out of reach.
    pub fn is_clamped(&self) -> bool {
        self.clamped
    }

    /// The nearest hit of a ray, on a part or on scenery.
    ///
    /// `direction` may have any length but zero. A ray that starts inside a solid part or piece of
    /// scenery hits it at distance 0, so [skip](Options::skip) the shooter. Triangle meshes and
    /// height fields are two-sided surfaces with no inside, whatever their flags.
    pub fn ray(
        &self,
        origin: impl Into<Vector>,
        direction: impl Into<Vector>,
        options: &Options<'_>,
    ) -> Result<Option<Hit>, Error> {
        self.sweep(origin, direction, 0.0, options)
    }

    /// One hit for each part that a ray enters, nearest first. The first hit on scenery ends the
    /// list, unless [`Options::through_scenery`] is set.
    pub fn ray_all(
        &self,
        origin: impl Into<Vector>,
        direction: impl Into<Vector>,
        options: &Options<'_>,
    ) -> Result<Vec<Hit>, Error> {
        self.sweep_all(origin, direction, 0.0, options)
    }

    /// As [`ray`](Self::ray), for a sphere of `radius` whose centre follows the ray.
    pub fn sweep(
        &self,
        origin: impl Into<Vector>,
        direction: impl Into<Vector>,
        radius: f32,
        options: &Options<'_>,
    ) -> Result<Option<Hit>, Error> {
        let shot = shot(origin.into(), direction.into(), radius, options)?;
        let nearest = self.nearest(&shot, options)?;
        Ok(nearest.map(|(impact, place)| self.hit(&shot, impact, place)))
    }

    /// As [`ray_all`](Self::ray_all), for a sphere of `radius` whose centre follows the ray.
    pub fn sweep_all(
        &self,
        origin: impl Into<Vector>,
        direction: impl Into<Vector>,
        radius: f32,
        options: &Options<'_>,
    ) -> Result<Vec<Hit>, Error> {
        let shot = shot(origin.into(), direction.into(), radius, options)?;
        let blocks = |place| matches!(place, StruckPlace::Scenery(_)) && !options.through_scenery;
        let mut found = Vec::new();
        self.cast(&shot, options, |impact, place| {
            found.push((impact, place));
            blocks(place)
        })?;
        found.sort_by(|a, b| (a.0.rounded().total_cmp(&b.0.rounded())).then(a.1.cmp(&b.1)));
        if let Some(last) = found.iter().position(|(_, place)| blocks(*place)) {
            found.truncate(last + 1);
        }
        let hits = found.into_iter();
        Ok(hits
            .map(|(impact, at)| self.hit(&shot, impact, at))
            .collect())
    }

    /// The scenery and parts that `shape` touches at `pose`. Scenery comes first, and then the
    /// targets, each in ascending order of id.
    ///
    /// Nothing shields a part from it: ask [`sees`](Self::sees) whether a wall stood between a
    /// blast and its victim. [`Options::range`] has no effect.
    pub fn overlap(
        &self,
        shape: &dyn Shape,
        pose: impl Into<Pose>,
        options: &Options<'_>,
    ) -> Result<Vec<Struck>, Error> {
        let pose = pose.into();
        argument("pose", check::pose(&pose))?;
        argument("shape", Bounds::of(shape))?;
        options.checked_range()?;
        let pose = rigid(&pose);
        let by = options.margin + slack(pose.translation);
        let region = grown(shape.compute_aabb(&pose), by);
        let mut found = Vec::new();
        self.search(&region, options, |place, other, at, margin| {
            let touches = narrow::touches(other, shape, &rigid(at).inv_mul(&pose), margin)?;
            found.extend(touches.then_some(place));
            Ok(())
        })?;
        found.sort_unstable();
        Ok(found.into_iter().map(|place| self.struck(place)).collect())
    }

    /// Whether the two points are within range, with no scenery or part between them. Skip the
    /// targets that the points belong to.
    ///
    /// A surface that one of the points lies on does not block the line of sight. A point counts as
    /// lying on a surface if it is within 0.001 units of it, plus the rounding of its coordinates
    /// in the direction of the surface's normal. At x = 100,000, that makes 0.007 for a wall that
    /// faces along x, and still 0.001 for a level floor. The allowance is smaller for a line that
    /// meets the surface at less than 1°.
    pub fn sees(
        &self,
        from: impl Into<Vector>,
        to: impl Into<Vector>,
        options: &Options<'_>,
    ) -> Result<bool, Error> {
        let (from, to) = (from.into(), to.into());
        argument("point", check::point(from).and(check::point(to)))?;
        if from.distance(to) > options.checked_range()? {
            return Ok(false);
        }
        let Some(sight) = Sight::between(from, to) else {
            return Ok(true);
        };
        let shot = Shot {
            line: sight.line,
            radius: 0.0,
            limit: sight.length as f32,
            sight: Some(&sight),
        };
        Ok(self.nearest(&shot, options)?.is_none())
    }

    /// A target with the shapes and poses that its parts had, if it was there, as for debug
    /// drawing. It is returned even if it has respawned since.
    pub fn target(&self, id: u64) -> Option<Target> {
        let target = self.span.from.targets.find(id);
        target.map(|target| self.posed(target))
    }

    /// As [`target`](Self::target), for all of them in ascending order of id.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = Target> + use<'a> {
        let (view, targets) = (*self, self.span.from.targets.all.iter());
        targets.map(move |target| view.posed(target))
    }

    fn posed(&self, target: &'a RecordedTarget) -> Target {
        let parts = target.parts.iter().zip(self.span.poses(target));
        let parts = parts.map(|(part, pose)| Part::new(part.name.clone(), &part.shape.parry, pose));
        Target {
            id: target.id,
            life: target.life,
            teleported: target.teleported,
            groups: target.groups,
            parts: parts.collect(),
        }
    }

    fn nearest(
        &self,
        shot: &Shot<'_>,
        options: &Options<'_>,
    ) -> Result<Option<(Impact, StruckPlace)>, Error> {
        let mut best: Option<(Impact, StruckPlace)> = None;
        self.cast(shot, options, |impact, place| {
            if best.is_none_or(|(old, first)| (impact.rounded(), place) < (old.rounded(), first)) {
                best = Some((impact, place));
            }
            true
        })?;
        Ok(best)
    }

    /// Hands `found` the hits of `shot` in no order. It answers whether nothing behind matters.
    fn cast(
        &self,
        shot: &Shot<'_>,
        options: &Options<'_>,
        mut found: impl FnMut(Impact, StruckPlace) -> bool,
    ) -> Result<(), Error> {
        let beam = shot.line.beam(shot.radius + options.margin, shot.limit);
        self.search(&beam, options, |place, shape, pose, margin| {
            let shot = Shot {
                radius: shot.radius + margin,
                limit: beam.limit.get(),
                ..*shot
            };
            if let Some(impact) = shot.cast(shape, pose)?
                && found(impact, place)
            {
                beam.limit.set(impact.rounded());
            }
            Ok(())
        })
    }

    /// Hands `test` the shape, pose and margin of all that `options` admits and `region` may reach.
    fn search(
        &self,
        region: &impl Region,
        options: &Options<'_>,
        mut test: impl FnMut(StruckPlace, &dyn Shape, &Pose, f32) -> Result<(), Unsupported>,
    ) -> Result<(), Error> {
        let mut failed = None;
        let mut test = |place, shape: &dyn Shape, pose: &Pose, margin| {
            if test(place, shape, pose, margin).is_err() {
                failed.get_or_insert(place);
            }
        };
        let scenery = &self.state.scenery;
        scenery.tree.search(region, |at| {
            let own = &scenery.all[at];
            if options.admits_groups(own.groups) {
                test(StruckPlace::Scenery(at), &*own.shape.parry, &own.pose, 0.0);
            }
        });
        let admits = |target: &RecordedTarget| {
            options.admits_groups(target.groups) && !options.skip.contains(&target.id)
        };
        self.span.search(region, admits, |at, number, motion| {
            let target = &self.span.from.targets.all[at];
            let part = &target.parts[number];
            if (options.past_lives || !self.has_respawned(target))
                && options.admits_part(target.id, &part.name)
            {
                let place = StruckPlace::Part(at, number);
                let pose = motion.pose(self.span.fraction);
                test(place, &*part.shape.parry, &pose, options.margin);
            }
        });
        failed.map_or(Ok(()), |at| Err(Error::Unsupported(self.struck(at))))
    }

    /// Whether the target was in another life when it was last recorded.
    fn has_respawned(&self, target: &RecordedTarget) -> bool {
        let last = self.state.last_life(target, &self.span.from.targets);
        last.is_some_and(|life| life != target.life)
    }

    fn struck(&self, place: StruckPlace) -> Struck {
        match place {
            StruckPlace::Scenery(at) => Struck::Scenery(self.state.scenery.all[at].id),
            StruckPlace::Part(at, number) => self.span.from.targets.all[at].struck(number),
        }
    }

    fn hit(&self, shot: &Shot<'_>, impact: Impact, place: StruckPlace) -> Hit {
        let Impact { distance, normal } = impact;
        let depth = if distance > 0.0 { shot.radius } else { 0.0 };
        Hit {
            struck: self.struck(place),
            distance: impact.rounded(),
            point: (shot.line.at(distance) - normal * f64::from(depth)).as_vec3(),
            normal: normal.as_vec3(),
            time: self.time,
        }
    }
}

impl fmt::Debug for Past<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Past")
            .field("time", &self.time)
            .field("clamped", &self.clamped)
            .finish_non_exhaustive()
    }
}
