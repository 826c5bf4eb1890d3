//! Bytes as little-endian words, and the types that are nothing else.

/// The index and generation of a handle.
pub type Id = [u32; 2];

/// The first `N` words of `bytes`. It panics if there are fewer.
#[inline(always)]
pub fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    let words: &[[u8; 4]; N] = bytes.as_chunks().0.first_chunk().expect("enough words");
    words.map(u32::from_le_bytes)
}

/// Splits a list off the front of `bytes`, whose items have `N` bytes each. It panics if there is
/// none.
#[inline]
pub fn list<'a, const N: usize>(bytes: &mut &'a [u8]) -> &'a [[u8; N]] {
    let [len] = words(bytes);
    let items;
    (items, *bytes) = bytes[8..].split_at(len as usize * N);
    items.as_chunks().0
}

/// Words that are known to be enough.
pub struct Words<'a>(pub std::slice::Iter<'a, [u8; 4]>);

/// A type whose bytes are a fixed number of words, any of which are valid.
pub trait Plain: Sized {
    const WORDS: usize;
    fn read(words: &mut Words<'_>) -> Self;
}

impl Plain for u32 {
    const WORDS: usize = 1;

    #[inline(always)]
    fn read(words: &mut Words<'_>) -> Self {
        words.0.next().map_or(0, |word| u32::from_le_bytes(*word))
    }
}

/// Implements [`Plain`] from the fields, in their serialized order, and how to build from them.
macro_rules! plain {
    ($type:ty { $($field:ident: $of:ty),* }) => {
        plain!($type { $($field: $of),* } => Self { $($field),* });
    };
    ($type:ty { $($field:ident: $of:ty),* } => $build:expr) => {
        impl $crate::adapter::decode::words::Plain for $type {
            const WORDS: usize = 0 $(+ <$of>::WORDS)*;

            #[inline(always)]
            fn read(words: &mut $crate::adapter::decode::words::Words<'_>) -> Self {
                $(let $field = <$of>::read(words);)*
                $build
            }
        }
    };
}
pub(crate) use plain;
