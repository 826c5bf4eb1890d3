//! Lets the compiler compare a field with its counterpart. Generated code uses it.

/// The struct has a synchronized field of type `T`, whose name hashes to `NAME`.
pub trait HasField<const NAME: u64, T> {}

/// Whether the field `name`, if `marks` has it, is a list and lazy as given.
pub const fn marked_alike(
    mut marks: &[(&str, bool, bool)],
    name: &str,
    list: bool,
    lazy: bool,
) -> bool {
    while let [mark, rest @ ..] = marks {
        if same(mark.0.as_bytes(), name.as_bytes()) {
            return mark.1 == list && mark.2 == lazy;
        }
        marks = rest;
    }
    true
}

const fn same(a: &[u8], b: &[u8]) -> bool {
    let mut at = 0;
    while at < a.len() && at < b.len() && a[at] == b[at] {
        at += 1;
    }
    at == a.len() && at == b.len()
}
