//! Checks that a value comes back from its bytes, without reading again what an earlier check read.
//!
//! A value's long lists are cut into runs of items. A run needs no check if it has the bytes and
//! the shape of one that passed, and if both times its list was read item by item. All else is put
//! together as the bytes of a shorter value, which must come back. If it does not, the whole value
//! is checked, so only that can refuse it.

use std::ops::Range;

use serde::{Serialize, de::DeserializeOwned};

use super::image::Image;
use crate::codec::{self, Cut, Cuts, List, PLAIN_PAGE, Survey};
use crate::store::Section;

/// A value that comes back.
pub(super) struct Checked {
    pub image: Section,
    pub survey: Survey,
    /// For each list of the survey, whether its items are read one by one.
    is_itemwise: Vec<bool>,
}

/// How the lists of a large value are cut: into about as many runs as a run has items.
pub(super) fn evenly(items: Option<usize>) -> Option<Cut> {
    let each = items?.isqrt().next_power_of_two();
    Some(Cut { first: each, each })
}

impl Checked {
    /// `image` and `survey` are those of `value`, and `earlier` is of the same type.
    pub fn new<T: Serialize + DeserializeOwned>(
        value: &T,
        image: Section,
        survey: Survey,
        earlier: Option<&Self>,
    ) -> Option<Self> {
        if survey.has_hazard {
            return None;
        }
        let mut new = Self {
            image,
            survey,
            is_itemwise: Vec::new(),
        };
        if new.is_large() && new.survey.has_uncut {
            // Nobody knew that it is large, so its lists were not cut.
            let cut = new.survey_again(value, &|_, items| evenly(items));
            new.survey = cut.unwrap_or(new.survey);
        }
        let in_part = earlier.and_then(|earlier| new.check_changes(value, earlier));
        new.is_itemwise = in_part.or_else(|| new.check_whole(value))?;
        for list in &mut new.survey.lists {
            let old = earlier.and_then(|earlier| earlier.itemwise_like(list));
            if let Some(old) = old.filter(|old| old.runs == list.runs) {
                list.runs = old.runs.clone();
            }
        }
        Some(new)
    }

    pub fn is_large(&self) -> bool {
        self.survey.len >= PLAIN_PAGE
    }

    fn itemwise_like(&self, new: &List) -> Option<&List> {
        let key = |list: &List| (list.place, list.cut, list.name);
        let mut lists = self.survey.lists.iter().zip(&self.is_itemwise);
        let (old, is_itemwise) = lists.find(|(old, _)| key(old) == key(new))?;
        (*is_itemwise && !self.survey.is_irregular).then_some(old)
    }

    /// The survey with other cuts, unless another thread has changed `value` meanwhile.
    fn survey_again<T: Serialize>(&self, value: &T, cuts: Cuts<'_>) -> Option<Survey> {
        let (mut offset, mut is_same) = (0, true);
        let survey = codec::survey(value, cuts, &mut |bytes| {
            is_same &= Image(&self.image).has(offset, bytes);
            offset += bytes.len();
        });
        survey.filter(|survey| is_same && survey.len == self.survey.len && !survey.has_hazard)
    }

    fn check_whole<T: Serialize + DeserializeOwned>(&self, value: &T) -> Option<Vec<bool>> {
        let (survey, bytes) = (&self.survey, Image(&self.image).joined(self.survey.len));
        // A watched copy can only pass a value. A refusal rests on one that is decoded as a take does.
        if self.is_worth_cutting()
            && let Some((copy, is_itemwise)) = codec::decode_watched::<T>(&bytes, &survey.lists)
            && is_surveyed_as(&copy, &bytes, survey)
        {
            return Some(is_itemwise);
        }
        let copy = codec::decode_within(&bytes, usize::MAX).ok()?;
        let is_comparable = survey.lists.is_empty() && !survey.has_hashed;
        if is_comparable && codec::is_written_as(&copy, &bytes, survey.shape) {
            return Some(Vec::new());
        }
        codec::is_same(value, &copy).then(Vec::new)
    }

    /// A copy's hash maps are dearer to sort than to hash.
    fn is_worth_cutting(&self) -> bool {
        let runs = self.survey.lists.iter().flat_map(|list| &*list.runs);
        let in_runs: usize = runs.map(|run| run.len).sum();
        let is_mostly_other = self.survey.has_hashed && in_runs < self.survey.len / 2;
        in_runs > 0 && !is_mostly_other
    }

    fn check_changes<T>(&self, value: &T, earlier: &Self) -> Option<Vec<bool>>
    where
        T: Serialize + DeserializeOwned,
    {
        if self.survey.is_irregular || !self.is_worth_cutting() {
            return None;
        }
        let (bytes, short) = self.without(&self.known_spans(value, earlier))?;
        let (copy, is_itemwise) = codec::decode_watched::<T>(&bytes, &short.lists)?;
        let mut lists = (self.survey.lists.iter().zip(&short.lists)).zip(&is_itemwise);
        let may_skip = lists.all(|((whole, short), is)| *is || whole.items == short.items);
        (may_skip && is_surveyed_as(&copy, &bytes, &short)).then_some(is_itemwise)
    }

    /// For each list, the spans of bytes whose items `earlier` has too.
    fn known_spans<T: Serialize>(&self, value: &T, earlier: &Self) -> Vec<Vec<Range<usize>>> {
        let lists = &self.survey.lists;
        let olds = Vec::from_iter(lists.iter().map(|list| earlier.itemwise_like(list)));
        let in_place = |(new, old): (&List, &Option<&List>)| {
            old.map_or_else(Vec::new, |old| self.matching([new, old], [0, 0], earlier))
        };
        let mut known = Vec::from_iter(lists.iter().zip(&olds).map(in_place));

        // Items that come or go move those after them into other runs. So such a list is cut
        // again, where the earlier runs begin if they are counted from its end.
        let moved = Vec::from_iter((0..lists.len()).filter_map(|at| {
            let (new, old) = (&lists[at], olds[at]?);
            let last = known[at].last().map_or(0, |span| span.end);
            let later = new.spans().filter(|(span, _)| span.start >= last).count();
            let shift = new.items as isize - old.items as isize;
            let unexplained = later.saturating_sub(shift.max(0) as usize / new.cut.each);
            (shift != 0 && unexplained > 4.max(new.runs.len() / 16)).then_some((at, old, shift))
        }));
        if moved.is_empty() {
            return known;
        }
        let cuts = |place, _| {
            let (_, old, shift) = moved.iter().find(|(_, old, _)| old.place == place)?;
            let first = (shift - 1).rem_euclid(old.cut.each as isize) as usize + 1;
            Some(Cut { first, ..old.cut })
        };
        let again = self.survey_again(value, &cuts).unwrap_or_default();
        for (new, (at, old, shift)) in again.lists.iter().zip(moved) {
            let runs = (shift - 1).div_euclid(old.cut.each as isize) + 1;
            let skips = [runs.max(0) as usize, (-runs).max(0) as usize];
            if new.start == lists[at].start {
                known[at].extend(self.matching([new, old], skips, earlier));
            }
        }
        known
    }

    /// The spans in which runs of `new` equal those of `old`, once some of each are skipped.
    fn matching(
        &self,
        [new, old]: [&List; 2],
        skips: [usize; 2],
        earlier: &Self,
    ) -> Vec<Range<usize>> {
        // The last item of all may have passed only because no bytes followed it.
        let olds = old.spans().take(old.runs.len().saturating_sub(1));
        let mut spans: Vec<Range<usize>> = Vec::new();
        let pairs = new.spans().skip(skips[0]).zip(olds.skip(skips[1]));
        for ((span, run), (old_span, old_run)) in pairs {
            let (image, old_image) = (Image(&self.image), Image(&earlier.image));
            if run == old_run && image.matches(span.clone(), old_image, old_span.start) {
                match spans.last_mut() {
                    Some(last) if last.end == span.start => last.end = span.end,
                    _ => spans.push(span),
                }
            }
        }
        spans
    }

    /// The bytes and the survey of the value without the runs that are `known`, if there are any.
    fn without(&self, known: &[Vec<Range<usize>>]) -> Option<(Vec<u8>, Survey)> {
        if known.iter().all(Vec::is_empty) {
            return None;
        }
        let (image, mut short) = (Image(&self.image), self.survey.clone());
        let (mut bytes, mut done) = (Vec::new(), 0);
        for (list, known) in short.lists.iter_mut().zip(known) {
            image.copy(done..list.start, &mut bytes);
            done = list.start;
            // A key must also come back between its neighbours.
            let margin = usize::from(list.is_sorted());
            let (start, mut items, mut runs) = (bytes.len(), list.items, Vec::new());
            for (at, (span, run)) in list.spans().enumerate() {
                let covers = |known: &Range<usize>| {
                    !span.is_empty()
                        && known.start + margin <= span.start
                        && span.end + margin <= known.end
                };
                done = span.end;
                // With the last run kept, no other item is at the end of the bytes.
                if at + 1 < list.runs.len() && known.iter().any(covers) {
                    items -= list.cut.each;
                } else {
                    image.copy(span, &mut bytes);
                    runs.push(run);
                }
            }
            *bytes[..start].last_chunk_mut()? = (items as u64).to_le_bytes();
            (list.start, list.items, list.runs) = (start, items, runs.into());
        }
        image.copy(done..self.survey.len, &mut bytes);
        Some((bytes, short))
    }
}

/// Whether `copy` has these bytes and this survey, when its lists are cut as the survey's are.
fn is_surveyed_as<T: Serialize>(copy: &T, bytes: &[u8], survey: &Survey) -> bool {
    let cuts = |place, _| Some(survey.lists.iter().find(|list| list.place == place)?.cut);
    let own = codec::survey_of_twin(copy, bytes, &cuts);
    own.is_some_and(|own| own.shape == survey.shape && own.lists == survey.lists)
}
