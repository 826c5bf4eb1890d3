//! Reads a plain list of numbers straight from its pages, many times faster than serde does.

use std::any::Any;

use crate::store::Section;

/// `image` has the `len` bytes of a `T`. `None` unless that is a `Vec` of numbers.
#[inline]
pub(super) fn read<T: 'static>(image: &Section, len: usize) -> Option<T> {
    let mut value = None::<T>;
    macro_rules! lists {
        ($($number:ty),*) => {$(
            if let Some(list) = (&mut value as &mut dyn Any).downcast_mut::<Option<Vec<$number>>>() {
                *list = Some(collect(image, len, <$number>::from_le_bytes));
            }
        )*};
    }
    lists!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
    value
}

/// The list's length and each full page are a whole number of items long.
fn collect<N, const WIDTH: usize>(
    image: &Section,
    len: usize,
    number: impl Fn([u8; WIDTH]) -> N,
) -> Vec<N> {
    let mut start = size_of::<u64>();
    let mut list = Vec::with_capacity((len - start) / WIDTH);
    for page in image.each_page() {
        let (items, _) = page.bytes()[std::mem::take(&mut start)..].as_chunks();
        list.extend(items.iter().map(|bytes| number(*bytes)));
    }
    list
}
