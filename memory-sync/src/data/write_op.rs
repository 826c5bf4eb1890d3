use super::cell::Cell;

/// What a setter does to a field.
#[derive(Clone, PartialEq)]
pub(crate) enum WriteOp {
    Set(Cell),
    Push(Box<[u8]>),
}

impl WriteOp {
    /// A list that is not fetched stays so.
    pub fn applied_to(&self, cell: &Cell) -> Cell {
        match self {
            Self::Set(value) => value.clone(),
            Self::Push(item) => cell.pushed(item).unwrap_or(Cell::Unfetched),
        }
    }

    /// The bytes of the single value, or of the item.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Set(cell) => cell.bytes().unwrap_or_default(),
            Self::Push(item) => item,
        }
    }
}
