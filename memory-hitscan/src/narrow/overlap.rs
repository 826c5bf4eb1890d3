//! Whether two shapes touch.

use parry3d::bounding_volume::BoundingVolume;
use parry3d::query::{DefaultQueryDispatcher, QueryDispatcher, Unsupported};
use parry3d::shape::Shape;

use super::pieces::{self, PiecePose};
use crate::Pose;
use crate::geometry::{grown, rigid, slack};

/// Whether `b`, at `pose` in the frame of `a`, comes within `margin` of `a`.
pub(crate) fn touches(
    a: &dyn Shape,
    b: &dyn Shape,
    pose: &Pose,
    margin: f32,
) -> Result<bool, Unsupported> {
    if pieces::is_pieced(a) {
        let region = b.compute_aabb(pose);
        let region = grown(region.loosened(margin), slack(pose.translation));
        let mut found = Ok(false);
        pieces::inside(a, &region, &mut |_, piece_pose, piece| {
            if matches!(found, Ok(true)) {
                return;
            }
            let pose = match piece_pose {
                PiecePose::Same => *pose,
                PiecePose::Posed(own) => rigid(own).inv_mul(pose),
                PiecePose::Centered(center) => pose.append_translation(-center.as_vec3()),
            };
            // A touch outranks a failure, in whichever order they come.
            match touches(piece, b, &pose, margin) {
                Ok(false) => {}
                other => found = other,
            }
        });
        return found;
    }
    if pieces::is_pieced(b) {
        return touches(b, a, &pose.inverse(), margin);
    }
    let parry = DefaultQueryDispatcher;
    Ok(parry.intersection_test(pose, a, b)?.intersecting
        || (margin > 0.0 && parry.distance(pose, a, b)?.distance <= margin))
}
