use ggrs::{Config, GgrsRequest, InputStatus};

use crate::{Held, Memory, MemoryError};

/// One input a player, as GGRS hands them out.
type GgrsInputs<C> = Vec<(<C as Config>::Input, InputStatus)>;

/// Answers one request of a GGRS session whose `State` is [`Held`].
///
/// It holds `world`, with its digest as the checksum, or takes it back. If the request is to
/// advance, it returns the inputs, and the game steps.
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
        GgrsRequest::SaveGameState { cell, frame } => {
            // In a replay the cell has this frame as it was mispredicted, and GGRS would load
            // that if the hold failed or panicked.
            cell.save(frame, None, None);
            let held = world.hold()?;
            let digest = held.digest();
            cell.save(frame, Some(held), Some(digest));
        }
        GgrsRequest::LoadGameState { cell, frame } => {
            let tick = frame.unsigned_abs().into();
            world.take(&cell.load().ok_or(MemoryError::TickNotKept { tick })?)?;
        }
        GgrsRequest::AdvanceFrame { inputs } => return Ok(Some(inputs)),
    }
    Ok(None)
}
