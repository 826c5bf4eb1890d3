//! Functions that run on every side, and the queue in which their calls wait.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use memory_core::codec;
use serde::de::DeserializeOwned;

use super::shape::shape_of;
use crate::{Error, MemoryError};

/// Without a context, it only decodes the arguments.
type ErasedFunction =
    Box<dyn Fn(Option<&mut dyn Any>, &[u8]) -> Result<(), MemoryError> + Send + Sync>;

#[doc(hidden)]
pub struct Function {
    pub(crate) name: &'static str,
    pub(crate) type_text: &'static str,
    pub(crate) shape: Option<u64>,
    context: TypeId,
    run: ErasedFunction,
}

#[doc(hidden)]
impl Function {
    pub fn new<C: Any, A: DeserializeOwned + 'static>(
        name: &'static str,
        type_text: &'static str,
        run: fn(&mut C, A),
    ) -> Self {
        Self {
            name,
            type_text,
            shape: shape_of::<A>(),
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

    pub(crate) fn validate(&self, arguments: &[u8]) -> Result<(), Error> {
        (self.run)(None, arguments).map_err(|error| {
            Error::wrong_type(
                self.name,
                format_args!("it takes `{}`; {error}", self.type_text),
            )
        })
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
