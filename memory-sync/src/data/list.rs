//! The encoded items of a list, on pages that its versions share.
//!
//! A list is a chain that starts at its last page. So a copy costs nothing, and to add, drop or
//! compare the last items costs the same however many come before them.

use std::sync::Arc;

use memory_core::adapter::Page;
use smallvec::SmallVec;

use crate::wire::{FramedItems, write_blob};

/// How many items share a page. It is part of the image's format.
const PAGE_ITEMS: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct PagedList {
    last: Option<Arc<PageLink>>,
    len: usize,
}

struct PageLink {
    /// Items, each after its length.
    page: Page,
    /// The bytes of this page and of all before it.
    size: usize,
    before: Option<Arc<PageLink>>,
}

/// The default would recurse once a page, and overflow the stack.
impl Drop for PageLink {
    fn drop(&mut self) {
        let mut before = self.before.take();
        while let Some(mut link) = before.and_then(Arc::into_inner) {
            before = link.before.take();
        }
    }
}

pub(crate) fn same_page(a: &Page, b: &Page) -> bool {
    a.is(b) || a.bytes() == b.bytes()
}

impl PagedList {
    /// The list that has these pages, if they are cut as `spliced` cuts them. It shares the links
    /// of the full pages with which `similar` starts too.
    pub fn from_pages(pages: &[Page], similar: Option<&Self>) -> Option<Self> {
        let mut list = similar.map_or_else(Self::default, |similar| {
            let pairs = similar.pages(0).zip(pages).take(similar.len / PAGE_ITEMS);
            similar.first_pages(pairs.take_while(|(a, b)| a.is(b)).count())
        });
        for page in &pages[list.page_count()..] {
            let count = FramedItems::checked(page.bytes()).ok()?.count();
            if !list.len.is_multiple_of(PAGE_ITEMS) || !(1..=PAGE_ITEMS).contains(&count) {
                return None;
            }
            list.len += count;
            list.add_page(page.clone());
        }
        Some(list)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes that its pages take.
    pub fn size(&self) -> usize {
        self.last.as_ref().map_or(0, |link| link.size)
    }

    pub fn page_count(&self) -> usize {
        self.len.div_ceil(PAGE_ITEMS)
    }

    pub fn pages(&self, from: usize) -> impl Iterator<Item = &Page> {
        let links = self.links().take(self.page_count() - from);
        let pages: SmallVec<[_; 2]> = links.map(|link| &link.page).collect();
        pages.into_iter().rev()
    }

    pub fn items(&self, from: usize) -> impl Iterator<Item = &[u8]> {
        let pages = self.pages(from / PAGE_ITEMS);
        let items = pages.flat_map(|page| FramedItems(page.bytes()));
        items.skip(from % PAGE_ITEMS)
    }

    /// The place of the last item with these bytes.
    pub fn last_place_of(&self, item: &[u8]) -> Option<usize> {
        let mut pages = self.links().zip((0..self.page_count()).rev());
        pages.find_map(|(link, page)| {
            let items = FramedItems(link.page.bytes()).enumerate();
            let (at, _) = items.filter(|(_, each)| *each == item).last()?;
            Some(page * PAGE_ITEMS + at)
        })
    }

    /// How many leading items the two have in common.
    pub fn common(&self, other: &Self) -> usize {
        let both = self.page_count().min(other.page_count());
        let [own, others] = [self, other].map(|list| list.links().skip(list.page_count() - both));
        let apart = own.zip(others).take_while(|(a, b)| !Arc::ptr_eq(a, b));
        let shared = both - apart.count();
        let pages = self.pages(shared).zip(other.pages(shared));
        let same = shared + pages.take_while(|(a, b)| same_page(a, b)).count();
        let from = self.len.min(same * PAGE_ITEMS);
        let items = self.items(from).zip(other.items(from));
        from + items.take_while(|(a, b)| a == b).count()
    }

    /// Its first `keep` items, and then `items`.
    pub fn spliced<'a>(&self, keep: usize, items: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut list = self.first_pages(keep / PAGE_ITEMS);
        let mut open = Vec::new();
        for item in self.items(list.len).take(keep % PAGE_ITEMS) {
            write_blob(&mut open, item);
        }
        list.len = keep;
        for item in items {
            write_blob(&mut open, item);
            list.len += 1;
            if list.len.is_multiple_of(PAGE_ITEMS) {
                list.add_page(Page::new(std::mem::take(&mut open)));
            }
        }
        if !open.is_empty() {
            list.add_page(Page::new(open));
        }
        list
    }

    /// From the last to the first.
    fn links(&self) -> impl Iterator<Item = &Arc<PageLink>> {
        std::iter::successors(self.last.as_ref(), |link| link.before.as_ref())
    }

    /// Each of those pages must be full.
    fn first_pages(&self, count: usize) -> Self {
        Self {
            last: self.links().nth(self.page_count() - count).cloned(),
            len: count * PAGE_ITEMS,
        }
    }

    fn add_page(&mut self, page: Page) {
        let (size, before) = (self.size() + page.bytes().len(), self.last.take());
        self.last = Some(Arc::new(PageLink { page, size, before }));
    }
}

impl PartialEq for PagedList {
    fn eq(&self, other: &Self) -> bool {
        (self.len, self.size()) == (other.len, other.size())
            && (self.last.as_ref().map(Arc::as_ptr) == other.last.as_ref().map(Arc::as_ptr)
                || self.common(other) == self.len)
    }
}
