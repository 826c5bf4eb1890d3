use ggrs::{Config, Frame, GameStateCell, GgrsRequest, InputStatus};

use crate::{Checksum, Held, Memory, MemoryError};

/// One input a player, as GGRS hands them out.
type GgrsInputs<C> = Vec<(<C as Config>::Input, InputStatus)>;

/// Answers one request of a GGRS session whose `State` is [`Held`].
///
/// It holds `world`, with its digest as the checksum, or takes it back. If the request is to
/// advance, it returns the inputs, and the game steps. A [`GgrsBridge`](crate::GgrsBridge) does more.
///
/// GGRS assumes that every request is met, so after an error, or a caught panic here or in the
/// game's step, the session is out of step with `world`, and must be ended.
#[doc(alias("snapshot", "save", "restore", "load"))]
pub fn answer_ggrs<C, M>(
    request: GgrsRequest<C>,
    world: &mut M,
) -> Result<Option<GgrsInputs<C>>, MemoryError>
where
    C: Config<State = Held>,
    M: Memory + ?Sized,
{
    match request {
        GgrsRequest::SaveGameState { cell, frame } => save(&cell, frame, world, Checksum::Bytes)?,
        GgrsRequest::LoadGameState { cell, frame } => load(&cell, frame, world)?,
        GgrsRequest::AdvanceFrame { inputs } => return Ok(Some(inputs)),
    };
    Ok(None)
}

pub(crate) fn save<M: Memory + ?Sized>(
    cell: &GameStateCell<Held>,
    frame: Frame,
    world: &M,
    checksum: Checksum,
) -> Result<Held, MemoryError> {
    // In a replay the cell has this frame as it was mispredicted, and GGRS would load that if the
    // hold failed or panicked.
    cell.save(frame, None, None);
    let held = world.hold()?;
    cell.save(frame, Some(held.clone()), Some(checksum.of(world, &held)?));
    Ok(held)
}

pub(crate) fn load<M: Memory + ?Sized>(
    cell: &GameStateCell<Held>,
    frame: Frame,
    world: &mut M,
) -> Result<Held, MemoryError> {
    let tick = frame.unsigned_abs().into();
    let held = cell.load().ok_or(MemoryError::TickNotKept { tick })?;
    world.take(&held)?;
    Ok(held)
}
