//! What a value's `Serialize` shows beside its bytes.

/// A hash of the names of a value's types, fields and variants, each with its place.
///
/// Values of one type that have the same bytes and the same shape cannot be told apart through
/// serde. A shape is passed up by value, so the compiler works out that of any part which has no
/// enum, option or list in it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape(pub u64);

pub(super) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

impl Shape {
    #[inline(always)]
    pub(super) fn named(name: &str) -> Self {
        let (words, rest) = name.as_bytes().as_chunks();
        let mut hash = 0x243f_6a88_85a3_08d3 ^ name.len() as u64;
        for word in words {
            hash = fold(hash ^ u64::from_le_bytes(*word), GOLDEN);
        }
        let mut word = [0; 8];
        word[..rest.len()].copy_from_slice(rest);
        Self(fold(hash ^ u64::from_le_bytes(word), GOLDEN))
    }

    /// With `part` at `index`. It is a sum, so that the items of a list do not wait for each other.
    #[inline(always)]
    pub(super) fn with(self, index: usize, part: Self) -> Self {
        let weight = (index as u64).wrapping_add(1).wrapping_mul(GOLDEN);
        Self(self.0.wrapping_add(fold(part.0, weight)))
    }

    /// The same part, as the field or the variant of that name.
    #[inline(always)]
    pub(super) fn called(self, name: &str) -> Self {
        Self(self.0.rotate_left(5).wrapping_add(Self::named(name).0))
    }
}

#[inline(always)]
pub(super) fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}
