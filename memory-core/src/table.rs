//! What `Rows` and derived structs do alike with the ticks of a table.

use crate::held::TABLE_KIND;
use crate::store::Hash;
use crate::{Error, Held};

/// The digest, with the motion of each row that `of_row` knows in the place of the row's digest.
/// So a nested table of plain rows counts the same whether or not anyone knows it.
pub(crate) fn motion_of(
    held: &Held,
    of_row: impl Fn(&str, &Held) -> Result<Option<u128>, Error>,
) -> Result<u128, Error> {
    held.expect_kind(TABLE_KIND)?;
    let mut hasher = held.hash_up_to_rows();
    for (id, row) in held.rows() {
        let motion = of_row(id, row).map_err(|error| error.in_row(id))?;
        let (value, opaque) = (motion.unwrap_or_else(|| row.digest()), false);
        hasher.text(id);
        hasher.hash(Hash { value, opaque });
    }
    Ok(hasher.finish().value)
}
