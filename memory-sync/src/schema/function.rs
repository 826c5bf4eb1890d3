//! Functions that run on every side, and the queue in which their calls wait.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use memory_core::codec;
use serde::{Serialize, de::DeserializeOwned};

use super::mentions::entities_in;
use super::shape::shape_of;
use crate::ids::EntityKey;
use crate::{Error, Participant, Sender};

/// The most requests of one client that the server has not answered.
pub(crate) const MAX_OPEN_REQUESTS: usize = 16;

/// It is lent the scene. The outer result is serde's verdict, and the inner one the game's.
type RequestCheck = Box<
    dyn Fn(&dyn Any, Participant, &[u8]) -> Result<Result<(), String>, memory_core::Error>
        + Send
        + Sync,
>;

/// Without a context, it only decodes the arguments.
type ErasedFunction =
    Box<dyn Fn(Option<&mut dyn Any>, &[u8]) -> Result<(), memory_core::Error> + Send + Sync>;

#[doc(hidden)]
pub struct Function {
    pub(crate) name: &'static str,
    pub(crate) type_text: &'static str,
    pub(crate) shape: Option<u64>,
    pub(crate) requestable: bool,
    /// Its first argument is a [`Sender`], which a request leaves out.
    has_sender: bool,
    check: Option<RequestCheck>,
    entities: fn(&[u8]) -> Result<Vec<EntityKey>, memory_core::Error>,
    context: TypeId,
    run: ErasedFunction,
}

#[doc(hidden)]
impl Function {
    pub fn new<C: Any, A: Serialize + DeserializeOwned + 'static>(
        name: &'static str,
        type_text: &'static str,
        run: fn(&mut C, A),
    ) -> Self {
        Self {
            name,
            type_text,
            shape: shape_of::<A>(),
            requestable: false,
            has_sender: false,
            check: None,
            entities: |bytes| entities_in(&codec::decode::<A>(bytes)?),
            context: TypeId::of::<C>(),
            run: Box::new(move |context, bytes| {
                let arguments = codec::decode(bytes)?;
                if let Some(context) = context.and_then(|context| context.downcast_mut()) {
                    run(context, arguments);
                }
                Ok(())
            }),
        }
    }

    pub fn requestable(self, has_sender: bool) -> Self {
        Self {
            requestable: true,
            has_sender,
            ..self
        }
    }

    /// `W` is the scene, which this layer cannot name.
    pub fn check<W: Any, A: DeserializeOwned + 'static>(
        mut self,
        check: fn(&W, Participant, A) -> Result<(), String>,
    ) -> Self {
        self.check = Some(Box::new(move |scene, client, bytes| {
            let scene = scene.downcast_ref().expect("a check is lent the scene");
            Ok(check(scene, client, codec::decode(bytes)?))
        }));
        self
    }

    pub(crate) fn validate(&self, arguments: &[u8]) -> Result<(), Error> {
        (self.run)(None, arguments).map_err(|error| self.wrong_type(error))
    }

    /// The arguments of the call that `client` requests with these.
    pub(crate) fn signed(&self, client: Participant, requested: &[u8]) -> Box<[u8]> {
        if !self.has_sender {
            return requested.into();
        }
        let sender = codec::encode(&Sender::Client(client)).expect("numbers always encode");
        [&sender, requested].concat().into()
    }

    /// Asks the game whether `client` may have this call.
    pub(crate) fn allow(
        &self,
        scene: &dyn Any,
        client: Participant,
        arguments: &[u8],
    ) -> Result<(), Error> {
        let Some(check) = &self.check else {
            return Ok(());
        };
        let verdict = check(scene, client, arguments).map_err(|error| self.wrong_type(error))?;
        verdict.map_err(|reason| Error::Rejected {
            field: self.name.into(),
            reason,
        })
    }

    /// The entities that these arguments name. It fails where [`validate`](Self::validate) does.
    pub(crate) fn entities_in(&self, arguments: &[u8]) -> Result<Vec<EntityKey>, Error> {
        (self.entities)(arguments).map_err(|error| self.wrong_type(error))
    }

    fn wrong_type(&self, error: memory_core::Error) -> Error {
        Error::wrong_type(
            self.name,
            format_args!("it takes `{}`; {error}", self.type_text),
        )
    }
}

/// The id of a function, and arguments that it has validated.
pub(crate) type Call = (usize, Box<[u8]>);

/// Runs the calls whose function takes a `C`, in order, and counts them.
pub(crate) fn run_calls<C: Any>(
    queue: &mut VecDeque<Call>,
    functions: &[Function],
    context: &mut C,
) -> usize {
    let before = queue.len();
    queue.retain(|(id, arguments)| {
        let function = &functions[*id];
        let wanted = function.context == TypeId::of::<C>();
        if wanted {
            (function.run)(Some(context), arguments).expect("the arguments decoded before");
        }
        !wanted
    });
    before - queue.len()
}
