//! Writes a world's sets, in the order of `PhysicsWorld`'s own fields.

use std::marker::PhantomData;

use crate::adapter::pager::{Draft, Filter};
use memory_core::Error;

use super::plans::{Colliders, Plain, Without};
use crate::adapter::internals::lists::List;
use crate::adapter::sets::SetRefs;

/// It leaves out the broad phase's pairs, and the islands' places of joints unless `sorts_joints`.
/// Contact pairs are encoded through the filter `F`.
pub fn write<F: Filter + Default>(
    mut draft: Draft<'_>,
    refs: SetRefs<'_>,
    sorts_joints: bool,
) -> Result<(), Error> {
    let plain = &Plain::<()>(PhantomData);
    draft.write(&(refs.gravity, refs.integration_parameters), plain)?;
    draft.write(
        refs.islands,
        &Without((!sorts_joints).then_some(List::JointPlaces)),
    )?;
    draft.write(refs.broad_phase, &Without(Some(List::Pairs)))?;
    draft.write(refs.narrow_phase, &Plain::<F>(PhantomData))?;
    draft.write(refs.bodies, plain)?;
    draft.write(refs.colliders, &Colliders(refs.colliders))?;
    draft.write(refs.impulse_joints, plain)?;
    draft.write(refs.multibody_joints, plain)?;
    draft.write(refs.soft_bodies, plain)
}
