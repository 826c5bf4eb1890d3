//! The two streams of a tick, with gaps for the bytes of its pages. All that can fail is done, and
//! filling the gaps, which is most of the work, can be spread over many calls.

use std::collections::VecDeque;

use super::patch;
use super::wire::Out;
use crate::store::Page;

#[derive(Default)]
pub(crate) struct Plan {
    pub(super) structure: Out,
    pub(super) data: Out,
    gaps: VecDeque<Gap>,
    /// How much of each stream has been written.
    done: [usize; 2],
    lined_up: Vec<u8>,
}

struct Gap {
    /// Its offset in each stream.
    at: [usize; 2],
    page: Page,
    /// The page of the base that it is a patch on.
    old: Option<Page>,
}

impl Plan {
    pub(super) fn leave_gap(&mut self, page: &Page, old: Option<&Page>) {
        self.gaps.push_back(Gap {
            at: self.lengths(),
            page: page.clone(),
            old: old.cloned(),
        });
    }

    /// The bytes of the pages that are yet to be written.
    pub fn work(&self) -> usize {
        self.gaps.iter().map(|gap| gap.page.bytes().len()).sum()
    }

    pub fn is_done(&self) -> bool {
        self.gaps.is_empty() && self.done == self.lengths()
    }

    /// The next part of each stream, for about that much [work](Self::work).
    pub fn write(&mut self, mut work: usize) -> [Out; 2] {
        let mut streams = [Out::default(), Out::default()];
        while work > 0
            && let Some(Gap { at, page, old }) = self.gaps.pop_front()
        {
            self.copy_up_to(at, &mut streams);
            let (bytes, ends, [structure, data]) = (page.bytes(), page.ends(), &mut streams);
            match &old {
                None => data.raw(bytes),
                Some(old) if old.ends() == ends && old.bytes().len() == bytes.len() => {
                    patch::write(bytes, old.bytes(), structure, data);
                }
                Some(old) => {
                    self.lined_up.clear();
                    patch::line_up(old, &ends, bytes.len(), &mut self.lined_up);
                    patch::write(bytes, &self.lined_up, structure, data);
                }
            }
            work = work.saturating_sub(bytes.len());
        }
        if self.gaps.is_empty() {
            self.copy_up_to(self.lengths(), &mut streams);
        }
        streams
    }

    fn lengths(&self) -> [usize; 2] {
        [self.structure.0.len(), self.data.0.len()]
    }

    fn copy_up_to(&mut self, end: [usize; 2], [structure, data]: &mut [Out; 2]) {
        structure.raw(&self.structure.0[self.done[0]..end[0]]);
        data.raw(&self.data.0[self.done[1]..end[1]]);
        self.done = end;
    }
}
