//! The kind of a value.

use std::any::type_name;

use crate::codec::MARK;

/// The whole kind of a value, if it is not its type's.
pub(super) type Kind<'a> = Option<&'a str>;

pub(super) fn named(name: &str) -> String {
    format!("value<{name}>")
}

pub(super) fn of<T>() -> String {
    of_type_named(type_name::<T>())
}

fn of_type_named(name: &str) -> String {
    let mut kind = String::with_capacity(name.len() + "value<>".len());
    kind.push_str("value<");
    let mut rest = name;
    while !rest.is_empty() {
        let colons = rest.as_bytes().windows(2).position(|pair| pair == b"::");
        let piece;
        (piece, rest) = rest.split_at(colons.map_or(rest.len(), |at| at + 2));
        kind.push_str(match piece.strip_suffix("::") {
            Some(path) => path.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_'),
            None => piece,
        });
    }
    kind.push('>');
    match name.contains(MARK) {
        true => without_marks(kind),
        false => kind,
    }
}

/// `own`, or else the kind of `T`.
pub(super) fn or_of<T>(own: Kind<'_>) -> String {
    own.map_or_else(of::<T>, str::to_owned)
}

/// Takes each `NeverIterated<..>` off what it wraps.
fn without_marks(mut kind: String) -> String {
    let is_whole_name = |(start, _): &(usize, &str), kind: &str| {
        kind[..*start].ends_with(['<', '(', '[', ' '])
            && kind[start + MARK.len()..].starts_with('<')
    };
    loop {
        let mark = (kind.match_indices(MARK)).find(|mark| is_whole_name(mark, &kind));
        let Some((start, _)) = mark else { return kind };
        let inner = start + MARK.len() + 1;
        let mut depth = 1;
        let end = (inner..kind.len()).find(|at| {
            match kind.as_bytes()[at - 1..=*at] {
                [_, b'<'] => depth += 1,
                [before, b'>'] if before != b'-' => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        let Some(end) = end else { return kind };
        kind.remove(end);
        kind.replace_range(start..inner, "");
    }
}
