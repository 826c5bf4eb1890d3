use std::fmt;

/// Why a value refused to be serialized. It is one word, so that a result fits two registers.
#[derive(Debug)]
#[allow(clippy::box_collection)]
pub(super) struct Failure(Box<String>);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

impl serde::ser::Error for Failure {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Box::new(message.to_string()))
    }
}
