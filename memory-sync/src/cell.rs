//! The value of one field, as bytes. Ticks and copies share all but the smallest.

use std::sync::Arc;

use memory_core::adapter::Page;

use crate::wire::{self, Items};

/// The longest value that is kept in place.
const SMALL: usize = 22;

/// How many items of a list share a page. It is part of the image's format.
const PAGE_ITEMS: usize = 32;

#[derive(Clone)]
pub(crate) enum Cell {
    Small(u8, [u8; SMALL]),
    Large(Page),
    List(Arc<List>),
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
        let mut list = List::default();
        list.splice(0, items);
        Self::List(Arc::new(list))
    }

    /// The bytes of a single value.
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Small(len, bytes) => Some(&bytes[..usize::from(*len)]),
            Self::Large(page) => Some(page.bytes()),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&List> {
        match self {
            Self::List(list) => Some(list),
            _ => None,
        }
    }

    /// This list with its last `drop` items replaced by `items`.
    pub fn spliced<'a>(&self, drop: usize, items: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut list = self.as_list()?.clone();
        list.splice(list.len.saturating_sub(drop), items);
        Some(Self::List(Arc::new(list)))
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

    /// The field's value in bincode's format.
    pub fn whole(&self) -> Vec<u8> {
        let Some(list) = self.as_list() else {
            return self.bytes().unwrap_or_default().to_vec();
        };
        let mut bytes = (list.len as u64).to_le_bytes().to_vec();
        list.items(0).for_each(|item| bytes.extend(item));
        bytes
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Small(a, left), Self::Small(b, right)) => a == b && left == right,
            (Self::Large(a), Self::Large(b)) => same_page(a, b),
            (Self::List(a), Self::List(b)) => {
                Arc::ptr_eq(a, b) || (a.len == b.len && a.common(b) == a.len)
            }
            (Self::Unfetched, Self::Unfetched) => true,
            _ => false,
        }
    }
}

pub(crate) fn same_page(a: &Page, b: &Page) -> bool {
    a.is(b) || a.bytes() == b.bytes()
}

/// Encoded items, each after its length. Adding one rewrites only the last page.
#[derive(Clone, Default)]
pub(crate) struct List {
    pages: Vec<Page>,
    len: usize,
    size: usize,
}

impl List {
    /// The list that has these pages, if they are cut as `splice` cuts them.
    pub fn from_pages(pages: &[Page]) -> Option<Self> {
        let mut list = Self::default();
        for page in pages {
            let count = Items::checked(page.bytes()).ok()?.count();
            if !list.len.is_multiple_of(PAGE_ITEMS) || !(1..=PAGE_ITEMS).contains(&count) {
                return None;
            }
            list.len += count;
            list.add_page(page.clone());
        }
        Some(list)
    }

    pub fn pages(&self) -> &[Page] {
        &self.pages
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes that its pages take.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn items(&self, from: usize) -> impl Iterator<Item = &[u8]> {
        let pages = self.pages[from / PAGE_ITEMS..].iter();
        let items = pages.flat_map(|page| Items(page.bytes()));
        items.skip(from % PAGE_ITEMS)
    }

    fn common(&self, other: &Self) -> usize {
        let pages = self.pages.iter().zip(&other.pages);
        let same = pages.take_while(|(a, b)| same_page(a, b)).count();
        let from = self.len.min(same * PAGE_ITEMS);
        let items = self.items(from).zip(other.items(from));
        from + items.take_while(|(a, b)| a == b).count()
    }

    fn splice<'a>(&mut self, keep: usize, items: impl Iterator<Item = &'a [u8]>) {
        let mut open = Vec::new();
        for item in self.items(keep - keep % PAGE_ITEMS).take(keep % PAGE_ITEMS) {
            wire::put_blob(&mut open, item);
        }
        for page in self.pages.drain(keep / PAGE_ITEMS..) {
            self.size -= page.bytes().len();
        }
        self.len = keep;
        for item in items {
            wire::put_blob(&mut open, item);
            self.len += 1;
            if self.len.is_multiple_of(PAGE_ITEMS) {
                self.add_page(Page::new(std::mem::take(&mut open)));
            }
        }
        if !open.is_empty() {
            self.add_page(Page::new(open));
        }
    }

    fn add_page(&mut self, page: Page) {
        self.size += page.bytes().len();
        self.pages.push(page);
    }
}
