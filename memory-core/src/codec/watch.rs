//! Finds the lists whose items a type reads one by one, with no code that could see them together.
//!
//! A `Deserialize` that is written by hand, or a `deserialize_with` or `try_from`, may sort a list,
//! cut it short or refuse its sum. One that is derived cannot, nor can those of the standard
//! library. Only the names of the types and their visitors tell which is which. A name that is not
//! recognized counts as written by hand, which costs time and nothing else.
//!
//! If a compiler or serde changes those names, holds get slower and
//! `a_hold_reads_only_what_is_near_a_change` fails.

use std::any::type_name;

use serde::de::{DeserializeOwned, Visitor};

use super::decoder::{Supply, decode_supplied};
use super::stream::List;

/// Decodes `bytes`, and says for each of the `lists` in them whether it was read item by item.
pub(crate) fn decode_watched<T: DeserializeOwned>(
    bytes: &[u8],
    lists: &[List],
) -> Option<(T, Vec<bool>)> {
    let mut watcher = Watcher {
        lists,
        len: bytes.len(),
        is_itemwise: vec![false; lists.len()],
        open: Vec::new(),
        depth_in_list: 0,
    };
    watcher.push(type_name::<T>());
    let value = decode_supplied(bytes, usize::MAX, &mut watcher).ok()?;
    Some((value, watcher.is_itemwise))
}

struct Watcher<'a> {
    lists: &'a [List],
    len: usize,
    is_itemwise: Vec<bool>,
    /// The types that are being read, outermost first, and whether each is known only to put its
    /// parts together. It ends at the first list.
    open: Vec<(&'static str, bool)>,
    depth_in_list: usize,
}

impl Watcher<'_> {
    fn push(&mut self, mut name: &'static str) {
        while let Some(inner) = name.strip_prefix("core::option::Option<") {
            name = inner.strip_suffix('>').unwrap_or(inner);
        }
        self.open.push((name, name.starts_with(['(', '['])));
    }

    fn visit(&mut self, visitor: &str, value: &str) -> bool {
        let (path, _) = visitor.split_once(">::deserialize::__Visitor").unzip();
        let (_, header) = path.and_then(|path| path.split_once("::_::<impl ")).unzip();
        let is_derived = header.is_some_and(|header| header.contains(" for "));
        let own = self.open.last_mut();
        let own = own.filter(|(name, _)| is_derived && *name == value);
        own.map(|(_, is_known)| *is_known = true).is_some()
    }

    fn begin_list(&mut self, start: usize) {
        self.depth_in_list = 1;
        let at = self.lists.binary_search_by_key(&start, |list| list.start);
        if let (Ok(at), Some(((name, _), around))) = (at, self.open.split_last()) {
            self.is_itemwise[at] =
                *name == self.lists[at].name && around.iter().all(|(_, is_known)| *is_known);
        }
    }
}

impl Supply for &mut Watcher<'_> {
    const ONE_CHUNK: bool = true;
    const HEARS_TYPES: bool = true;

    #[inline(always)]
    fn enters<T>(&mut self) {
        match self.depth_in_list {
            0 => self.push(type_name::<T>()),
            _ => self.depth_in_list += 1,
        }
    }

    #[inline(always)]
    fn leaves(&mut self) {
        self.depth_in_list = self.depth_in_list.saturating_sub(1);
        if self.depth_in_list == 0 {
            self.open.pop();
        }
    }

    #[inline(always)]
    fn visits<'de, V: Visitor<'de>>(&mut self) -> bool {
        self.depth_in_list == 0 && self.visit(type_name::<V>(), type_name::<V::Value>())
    }

    #[inline(always)]
    fn begins_list(&mut self, unread: usize) {
        if self.depth_in_list == 0 {
            self.begin_list(self.len - unread);
        }
    }
}
