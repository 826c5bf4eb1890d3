//! The sink that hands the bytes on a page at a time, and surveys the value as it goes.

use std::any::type_name;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use serde::Serialize;

use super::hazard::Hazard;
use super::output::{Order, Output};
use super::shape::Shape;
use super::writer::{Cut, Name, Sink};

/// How an image that has no records is cut. Digests depend on it, so it is part of the format.
pub(crate) const PLAIN_PAGE: usize = 4096;

/// What may be written past the end of the page, before it is turned.
const SLACK: usize = 128;

/// A shorter list is never cut.
const MIN_ITEMS: usize = 16;

/// All that a value's `Serialize` shows, but for the bytes.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Survey {
    /// Without the items of `lists`.
    pub shape: Shape,
    /// The number of bytes.
    pub len: usize,
    pub lists: Vec<List>,
    /// A long list could have been among them.
    pub has_uncut: bool,
    pub has_hazard: bool,
    pub has_hashed: bool,
    /// Whether it comes back may depend on what follows an item: a field was left out, or there
    /// are so many items without bytes that the decoder may refuse their sum.
    pub is_irregular: bool,
}

/// A list or map of the standard library that lies in the value itself, cut into runs of items.
#[derive(Clone, PartialEq)]
pub(crate) struct List {
    /// Its address, from that of the value.
    pub place: usize,
    /// The name of its type.
    pub name: Name,
    pub items: usize,
    pub cut: Cut,
    /// The offset of its first item, which its length comes before.
    pub start: usize,
    pub runs: Arc<[Run]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Run {
    /// The number of bytes.
    pub len: usize,
    pub shape: Shape,
}

impl List {
    /// Each run, with its place in the bytes.
    pub fn spans(&self) -> impl Iterator<Item = (Range<usize>, Run)> {
        self.runs.iter().scan(self.start, |end, run| {
            *end += run.len;
            Some((*end - run.len..*end, *run))
        })
    }

    /// Whether the place of an item depends on the others.
    pub fn is_sorted(&self) -> bool {
        self.name.starts_with("alloc::collections::btree::")
    }
}

/// How to cut the list at this place, given its length unless it is a short one.
pub(crate) type Cuts<'a> = &'a dyn Fn(usize, Option<usize>) -> Option<Cut>;

/// Gives `pass` the bytes of [`encode_sorted`](super::encode_sorted), mostly in whole pages. `None`
/// if the value refuses to be serialized.
pub(crate) fn survey<T: Serialize>(
    value: &T,
    cuts: Cuts<'_>,
    pass: &mut dyn FnMut(&[u8]),
) -> Option<Survey> {
    let address = ptr::from_ref(value).addr();
    let mut behind = Behind {
        page: [0; PLAIN_PAGE + SLACK],
        pass,
        output: Output::new(Vec::new(), Order::ByBytes),
        hashed: Vec::new(),
        root: address..address + size_of::<T>(),
        cuts,
        next: None,
        runs: Vec::new(),
        run_start: 0,
        items: 0,
        survey: Survey::default(),
    };
    let mut stream = Stream {
        len: 0,
        behind: &mut behind,
    };
    let shape = stream.write(value).ok()?;
    stream.flush();
    Some(behind.finish(shape))
}

/// The survey of `value`, if it has these bytes.
pub(crate) fn survey_of_twin<T: Serialize>(
    value: &T,
    mut bytes: &[u8],
    cuts: Cuts<'_>,
) -> Option<Survey> {
    let mut is_same = true;
    let survey = survey(value, cuts, &mut |own| {
        is_same &= bytes.split_off(..own.len()) == Some(own);
    });
    survey.filter(|_| is_same && bytes.is_empty())
}

/// No call that is not inlined gets a reference to it, so a loop keeps `len` in a register.
struct Stream<'a, 'b> {
    /// How much of the page and its slack is written.
    len: usize,
    behind: &'a mut Behind<'b>,
}

impl Stream<'_, '_> {
    #[inline(always)]
    fn flush(&mut self) {
        self.behind.pass_on(std::mem::take(&mut self.len));
    }
}

struct Behind<'a> {
    page: [u8; PLAIN_PAGE + SLACK],
    pass: &'a mut dyn FnMut(&[u8]),
    /// Follows the hazards, and keeps the bytes of a hash map until they are sorted.
    output: Output,
    /// The hash maps that are being written, outermost first.
    hashed: Vec<<Output as Sink>::List>,
    /// Where the value lies in memory.
    root: Range<usize>,
    cuts: Cuts<'a>,
    /// The place and the name of a list that is about to be written, and may be cut.
    next: Option<(usize, Name)>,
    /// Those of the last list.
    runs: Vec<Run>,
    run_start: usize,
    /// Of all lists.
    items: usize,
    survey: Survey,
}

/// `len` is always that of the [`Stream`], and a result is its next.
impl Behind<'_> {
    fn pass_on(&mut self, len: usize) {
        match self.hashed.is_empty() {
            true => (self.pass)(&self.page[..len]),
            false => self.output.put(&self.page[..len]),
        }
        self.survey.len += len;
    }

    #[cold]
    #[inline(never)]
    fn turn(&mut self, len: usize) -> usize {
        self.pass_on(PLAIN_PAGE);
        self.page.copy_within(PLAIN_PAGE..len, 0);
        len - PLAIN_PAGE
    }

    #[inline(never)]
    fn put_long(&mut self, mut len: usize, mut bytes: &[u8]) -> usize {
        while !bytes.is_empty() {
            if len >= PLAIN_PAGE {
                len = self.turn(len);
            }
            let head;
            (head, bytes) = bytes.split_at(bytes.len().min(PLAIN_PAGE - len));
            self.page[len..][..head.len()].copy_from_slice(head);
            len += head.len();
        }
        len
    }

    fn close_hashed(&mut self) -> Option<Shape> {
        let shape = self.output.close_list(self.hashed.pop()?);
        if self.hashed.is_empty() {
            (self.pass)(&self.output.bytes);
            self.output.bytes.clear();
        }
        shape
    }

    #[inline(never)]
    fn expect(&mut self, place: usize, name: Name) {
        let digits = |char: char| char.is_ascii_digit();
        let inner = name
            .strip_prefix(BOXED)
            .and_then(|name| name.strip_suffix("]>"));
        let is_array = inner.is_some_and(|inner| inner.trim_end_matches(digits).ends_with("; "));
        self.next = (!is_array).then_some((place, name));
    }

    #[inline(never)]
    fn begin_runs(&mut self, len: usize, items: usize) -> Option<Cut> {
        let (place, name) = self.next.take()?;
        let cut = (self.cuts)(place, (items >= MIN_ITEMS).then_some(items));
        self.survey.has_uncut |= cut.is_none() && items >= MIN_ITEMS;
        let cut = cut?;
        self.run_start = self.survey.len + len;
        self.survey.lists.push(List {
            place,
            name,
            items,
            cut,
            start: self.run_start,
            runs: Arc::default(),
        });
        Some(cut)
    }

    #[inline(never)]
    fn end_run(&mut self, len: usize, shape: Shape) {
        let end = self.survey.len + len;
        let len = end - std::mem::replace(&mut self.run_start, end);
        self.runs.push(Run { len, shape });
    }

    #[inline(never)]
    fn end_runs(&mut self) {
        if let Some(list) = self.survey.lists.last_mut() {
            list.runs = self.runs.drain(..).collect();
        }
    }

    fn finish(&mut self, shape: Shape) -> Survey {
        if !self.hashed.is_empty() {
            // A hash map failed, and a `Serialize` around it went on.
            (self.pass)(&self.output.bytes);
        }
        Survey {
            shape,
            has_hazard: self.output.has_hazard,
            is_irregular: self.survey.is_irregular || self.items > self.survey.len,
            ..std::mem::take(&mut self.survey)
        }
    }
}

/// How the name of a boxed slice begins, and that of a boxed array, which is no list.
const BOXED: &str = "alloc::boxed::Box<[";

/// Serde writes and reads these item by item, and nobody else can implement its traits for them.
#[inline(always)]
fn is_standard_list(name: &str) -> bool {
    name.starts_with("alloc::vec::Vec<")
        || name.starts_with(BOXED)
        || name.starts_with("alloc::collections::vec_deque::VecDeque<")
        || name.starts_with("alloc::collections::btree::map::BTreeMap<")
        || name.starts_with("alloc::collections::btree::set::BTreeSet<")
}

/// For a text as long as most names are, four words that overlap cost less than a call does.
#[inline(always)]
fn copy(from: &[u8], to: &mut [u8]) {
    let 8..=32 = from.len() else {
        return to.copy_from_slice(from);
    };
    for at in [0, 8, 16, 24] {
        let at = at.min(from.len() - 8);
        to[at..at + 8].copy_from_slice(&from[at..at + 8]);
    }
}

impl Sink for Stream<'_, '_> {
    /// Whether it is hashed.
    type List = bool;

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        if bytes.len() > SLACK {
            self.len = self.behind.put_long(self.len, bytes);
            return;
        }
        let mut len = self.len;
        if len >= PLAIN_PAGE {
            // The remainder changes nothing, but it proves the bounds.
            len = self.behind.turn(len) % PLAIN_PAGE;
        }
        copy(bytes, &mut self.behind.page[len..len + bytes.len()]);
        self.len = len + bytes.len();
    }

    #[inline(always)]
    fn put_directly(&mut self, is_hashed: &bool, fill: impl FnOnce(&mut [u8]) -> usize) -> usize {
        let room = self.behind.page.get_mut(self.len..PLAIN_PAGE);
        let len = room.filter(|_| !is_hashed).map_or(0, fill);
        self.len += len;
        len
    }

    #[inline(always)]
    fn open_list(&mut self, is_hashed: bool) -> bool {
        if is_hashed {
            self.flush();
            self.behind.hashed.push(self.behind.output.open_list(true));
            self.behind.survey.has_hashed = true;
        }
        is_hashed
    }

    #[inline(always)]
    fn end_item(&mut self, is_hashed: &mut bool, shape: Shape) {
        if *is_hashed {
            self.flush();
            if let Some(list) = self.behind.hashed.last_mut() {
                self.behind.output.end_item(list, shape);
            }
        }
    }

    #[inline(always)]
    fn close_list(&mut self, is_hashed: bool) -> Option<Shape> {
        is_hashed.then(|| self.behind.close_hashed()).flatten()
    }

    /// A list elsewhere is an item of another, or one that a `Serialize` has made on the way.
    #[inline(always)]
    fn meets<T: ?Sized>(&mut self, part: &T) {
        let (address, root) = (ptr::from_ref(part).addr(), &self.behind.root);
        if is_standard_list(type_name::<T>()) && root.contains(&address) {
            self.behind.expect(address - root.start, type_name::<T>());
        }
    }

    #[inline(always)]
    fn cut(&mut self, items: usize) -> Option<Cut> {
        self.behind.items = self.behind.items.saturating_add(items);
        self.behind.next?;
        self.behind.begin_runs(self.len, items)
    }

    #[inline(always)]
    fn end_run(&mut self, shape: Shape) {
        self.behind.end_run(self.len, shape);
    }

    #[inline(always)]
    fn end_runs(&mut self) {
        self.behind.end_runs();
    }

    #[inline(always)]
    fn hazard(&mut self, hazard: Hazard) {
        self.behind.output.hazard(hazard);
    }

    #[inline(always)]
    fn cross_mark(&mut self, is_entering: bool) {
        self.behind.output.cross_mark(is_entering);
    }

    #[inline(always)]
    fn left_out(&mut self, _: Name) {
        self.fails();
    }

    #[inline(always)]
    fn fails(&mut self) {
        self.behind.survey.is_irregular = true;
    }
}
