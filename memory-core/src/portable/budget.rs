//! What a reader may still build.

use super::ReadOptions;
use crate::Error;

/// The rest of [`ReadOptions::max_decompressed`].
pub(crate) struct Budget {
    left: usize,
    limit: usize,
}

impl Budget {
    /// What a row, section, page, note or shared part is charged beyond its own bytes.
    pub const OVERHEAD: usize = 256;

    pub fn of(options: &ReadOptions) -> Self {
        let limit = options.max_decompressed;
        Self { left: limit, limit }
    }

    pub fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        let (name, limit) = ("max_decompressed", self.limit);
        let left = self.left.checked_sub(bytes);
        self.left = left.ok_or(Error::Limit { name, limit })?;
        Ok(())
    }
}
