//! Judges a client's request for a call.

use super::veil::Veil;
use crate::schema::Call;
use crate::{Error, Participant, Scene};

/// The call that `client` asks for with these arguments, if it may have it.
pub(super) fn judge(
    scene: &Scene,
    client: Participant,
    id: usize,
    arguments: &[u8],
) -> Result<Call, Error> {
    let function = scene.layout.functions.get(id);
    let function = function.ok_or(Error::UnknownFunction(id))?;
    if !function.requestable {
        return Err(Error::NoRight(format!(
            "call a function that is not marked `requestable`, such as `{}`",
            function.name
        )));
    }
    let arguments = function.signed(client, arguments);
    scene.layout.options.fit_value(arguments.len())?;
    for key in function.entities_in(&arguments)? {
        // If this were let through, a refusal would tell the client that a hidden entity is there.
        if !scene.nodes.contains_key(&key) {
            return Err(Error::unknown(key));
        }
        if Veil::in_scene(scene, key, client).entity {
            let (entity, field) = (key.entity(), None);
            return Err(Error::Hidden { entity, field });
        }
    }
    function.allow(scene, client, &arguments)?;
    Ok((id, arguments))
}
