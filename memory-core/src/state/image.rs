//! The bytes of a value, in pages of one size.

use std::borrow::Cow;
use std::ops::Range;

use crate::codec::PLAIN_PAGE;
use crate::held::PLAIN_SECTION;
use crate::store::{Page, Section, pool};

/// Makes the section that [`Held::new`](crate::Held::new) would, of bytes that come in pieces. It
/// shares the pages of an earlier section, and what other equal pages are still alive.
#[derive(Default)]
pub(super) struct Draft {
    count: usize,
    /// The pages that the earlier section does not have in their places.
    new: Vec<(usize, Page)>,
    /// Less than a page.
    rest: Vec<u8>,
}

impl Draft {
    /// `earlier` is called only once there is a whole page.
    pub fn push<'a>(&mut self, mut bytes: &[u8], earlier: impl Fn() -> Option<&'a Section>) {
        while let Some(head) = bytes.split_off(..PLAIN_PAGE - self.rest.len()) {
            if self.rest.is_empty() {
                self.add_page(head, earlier());
            } else {
                let mut page = std::mem::take(&mut self.rest);
                page.extend_from_slice(head);
                self.add_page(&page, earlier());
            }
        }
        self.rest.extend_from_slice(bytes);
    }

    fn add_page(&mut self, bytes: &[u8], earlier: Option<&Section>) {
        let old = earlier.and_then(|earlier| earlier.page(self.count));
        if old.is_none_or(|old| old.bytes() != bytes) {
            self.new.push((self.count, pool::page(bytes)));
        }
        self.count += 1;
    }

    /// `earlier` is what each call of [`push`](Self::push) gave.
    pub fn finish(mut self, earlier: Option<&Section>) -> Section {
        let rest = std::mem::take(&mut self.rest);
        if self.count == 0 && !rest.is_empty() {
            return pool::section_of_one(PLAIN_SECTION, &rest);
        }
        if !rest.is_empty() {
            self.add_page(&rest, earlier);
        }
        match earlier {
            Some(earlier) => earlier.changed(self.count, self.new.into_iter()),
            None => {
                let pages = self.new.into_iter().map(|(_, page)| page);
                Section::new(PLAIN_SECTION, pages.collect())
            }
        }
    }
}

/// A section that a [`Draft`] made, to be read by offsets.
#[derive(Clone, Copy)]
pub(super) struct Image<'a>(pub &'a Section);

impl<'a> Image<'a> {
    /// The bytes from `offset` to the end of their page. There are none past the end.
    #[inline]
    pub fn from(self, offset: usize) -> &'a [u8] {
        let page = self.0.page(offset / PLAIN_PAGE);
        let rest = page.and_then(|page| page.bytes().get(offset % PLAIN_PAGE..));
        rest.unwrap_or_default()
    }

    fn pieces(self, mut span: Range<usize>) -> impl Iterator<Item = &'a [u8]> {
        std::iter::from_fn(move || {
            let rest = self.from(span.start);
            let piece = &rest[..rest.len().min(span.len())];
            span.start += piece.len();
            (!piece.is_empty()).then_some(piece)
        })
    }

    pub fn copy(self, span: Range<usize>, to: &mut Vec<u8>) {
        (self.pieces(span)).for_each(|piece| to.extend_from_slice(piece));
    }

    /// All of its `len` bytes.
    pub fn joined(self, len: usize) -> Cow<'a, [u8]> {
        if len <= PLAIN_PAGE {
            return self.from(0).into();
        }
        let mut bytes = Vec::with_capacity(len);
        self.copy(0..len, &mut bytes);
        bytes.into()
    }

    /// Whether it has `bytes` at `offset`.
    pub fn has(self, offset: usize, mut bytes: &[u8]) -> bool {
        let mut pieces = self.pieces(offset..offset + bytes.len());
        pieces.all(|piece| {
            let other = bytes.split_off(..piece.len());
            other.is_some_and(|other| std::ptr::eq(piece, other) || piece == other)
        }) && bytes.is_empty()
    }

    /// Whether its `span` has the bytes that `other` has from `offset`.
    pub fn matches(self, span: Range<usize>, other: Self, mut offset: usize) -> bool {
        self.pieces(span).all(|piece| {
            offset += piece.len();
            other.has(offset - piece.len(), piece)
        })
    }
}
