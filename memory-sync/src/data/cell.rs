//! The value of one field, as bytes. Ticks and copies share all but the smallest.

use memory_core::adapter::Page;

use super::list::{PagedList, same_page};

/// The longest value that is kept in place.
const SMALL: usize = 22;

#[derive(Clone)]
pub(crate) enum Cell {
    Small(u8, [u8; SMALL]),
    Large(Page),
    List(PagedList),
    /// A lazy field that this client has not been sent.
    Unfetched,
}

impl Cell {
    pub fn value(bytes: &[u8]) -> Self {
        if bytes.len() > SMALL {
            return Self::Large(Page::new(bytes.to_vec()));
        }
        let mut small = [0; SMALL];
        small[..bytes.len()].copy_from_slice(bytes);
        Self::Small(bytes.len() as u8, small)
    }

    pub fn list<'a>(items: impl Iterator<Item = &'a [u8]>) -> Self {
        Self::List(PagedList::default().spliced(0, items))
    }

    /// The bytes of a single value.
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Small(len, bytes) => Some(&bytes[..usize::from(*len)]),
            Self::Large(page) => Some(page.bytes()),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&PagedList> {
        match self {
            Self::List(list) => Some(list),
            _ => None,
        }
    }

    /// This list with its last `drop` items replaced by `items`.
    pub fn spliced<'a>(&self, drop: usize, items: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let list = self.as_list()?;
        let keep = list.len().saturating_sub(drop);
        Some(Self::List(list.spliced(keep, items)))
    }

    /// This list with one more item.
    pub fn pushed(&self, item: &[u8]) -> Option<Self> {
        self.spliced(0, [item].into_iter())
    }

    /// How many leading items two lists have in common; 0 for anything else.
    pub fn common(&self, other: &Self) -> usize {
        let lists = self.as_list().zip(other.as_list());
        lists.map_or(0, |(own, other)| own.common(other))
    }

    /// Whether the two are equal. If they are lists, this one then shares the other's pages, which
    /// spares each later comparison a walk through them all.
    pub fn share_if_equal(&mut self, other: &Self) -> bool {
        let equal = self == other;
        if equal && other.as_list().is_some() {
            *self = other.clone();
        }
        equal
    }

    /// The field's value in bincode's format.
    pub fn whole(&self) -> Vec<u8> {
        let Some(list) = self.as_list() else {
            return self.bytes().unwrap_or_default().to_vec();
        };
        let mut bytes = (list.len() as u64).to_le_bytes().to_vec();
        list.items(0).for_each(|item| bytes.extend(item));
        bytes
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Small(a, left), Self::Small(b, right)) => a == b && left == right,
            (Self::Large(a), Self::Large(b)) => same_page(a, b),
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Unfetched, Self::Unfetched) => true,
            _ => false,
        }
    }
}
