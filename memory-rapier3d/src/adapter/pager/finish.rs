use std::sync::{Arc, OnceLock};

use super::changes::splice;
use super::encoder::{Buffer, ROOM};
use super::sheet::Sheet;
use memory_core::Error;
use memory_core::adapter::Shared;
use memory_core::adapter::records::{Layout, Mark, Paged, PagedData, Placed, Slabs, Splice};

/// Hands out sheets for [drafts](super::Draft), and makes ticks of them. Keep one for the life of a
/// memory: it owns the buffers.
#[derive(Default)]
pub struct Pager {
    /// For each of the parts in which a tick is written.
    parts: Vec<Part>,
}

#[derive(Default)]
struct Part {
    slabs: Slabs,
    /// How many bytes, records and marks its last sheet had.
    last: [usize; 3],
}

impl Pager {
    /// An empty sheet for the part with that number, which is 0 unless a tick is written in parts.
    pub fn sheet(&mut self, layout: &Layout, part: usize) -> Sheet {
        if self.parts.len() <= part {
            self.parts.resize_with(part + 1, Part::default);
        }
        let Part {
            slabs,
            last: [bytes, placed, marks],
        } = &self.parts[part];
        Sheet {
            out: Buffer::over(slabs.borrow(bytes + ROOM)),
            overlays: Vec::with_capacity(layout.cuts.len()),
            placed: Vec::with_capacity(placed + placed / 16),
            marks: Vec::with_capacity(marks + marks / 16),
            bases: Vec::new(),
            encoded: 0,
        }
    }

    /// The tick that `sheet` has, together with the `others` if it was written in parts. A draft of
    /// changes `builds_on` the tick before; any draft can reuse that tick's shared parts.
    pub fn finish(
        &mut self,
        layout: &'static Layout,
        (mut sheet, others): (Sheet, Vec<Sheet>),
        (previous, builds_on): (Option<&Paged>, bool),
        share: &mut dyn FnMut(usize) -> Option<Shared>,
    ) -> Result<Paged, Error> {
        self.parts.resize_with(1 + others.len(), Part::default);
        for (part, own) in self
            .parts
            .iter_mut()
            .zip(std::iter::once(&sheet).chain(&others))
        {
            part.last = [own.out.len(), own.placed.len(), own.marks.len()];
        }
        let row = (!builds_on && others.is_empty()).then_some(sheet.out.len());
        if !others.is_empty() {
            merge(&mut sheet, &others);
        }
        let is_long = |part: &Part| u32::try_from(part.last[0]).is_err();
        if self.parts.iter().any(is_long) {
            return Err(Error::Encode("over 4 GB changed in one tick".into()));
        }
        let outs = std::iter::once(sheet.out).chain(others.into_iter().map(|other| other.out));
        let slabs = outs.zip(&self.parts);
        let slabs = Arc::from_iter(slabs.map(|(out, part)| part.slabs.lend(out.into_room())));
        let shared_bases = previous.filter(|_| builds_on).map(|tick| &tick.0.bases);
        let mut bases = shared_bases.unwrap_or(&layout.blank).clone();
        for (at, base) in sheet.bases {
            Arc::make_mut(&mut bases)[at] = base;
        }
        let sharing = layout
            .cuts
            .iter()
            .position(|cut| cut.is_some_and(|cut| cut.shares));
        let splices = sharing.filter(|_| !sheet.marks.is_empty()).map(|at| {
            let placed = &sheet.placed[sheet.overlays[at].placed.start as usize..];
            splices(&sheet.marks, placed, previous.map(|tick| (tick, at)), share)
        });
        Ok(Paged(Arc::new(PagedData {
            layout,
            bases,
            overlays: sheet.overlays,
            placed: sheet.placed,
            splices,
            slabs,
            row,
            late: None,
            sections: OnceLock::new(),
        })))
    }
}

/// Gives `sheet` the records of the `others` too, list by list. Their bytes stay where they are.
fn merge(sheet: &mut Sheet, others: &[Sheet]) {
    let mut placed = Vec::with_capacity(sheet.placed.len() * (others.len() + 1) + 64);
    for at in 0..sheet.overlays.len() {
        let first = placed.len() as u32;
        for (slab, part) in (0..).zip(std::iter::once(&*sheet).chain(others)) {
            let own = &part.overlays[at].placed;
            let own = part.placed[own.start as usize..own.end as usize].iter();
            placed.extend(own.map(|one| Placed { slab, ..*one }));
        }
        sheet.overlays[at].placed = first..placed.len() as u32;
    }
    sheet.placed = placed;
    (sheet.marks).extend(others.iter().flat_map(|other| &other.marks));
}

/// The shared parts at `marks`: the list of the `previous` tick if they are the same.
fn splices(
    marks: &[Mark],
    placed: &[Placed],
    previous: Option<(&Paged, usize)>,
    share: &mut dyn FnMut(usize) -> Option<Shared>,
) -> Arc<[Option<Splice>]> {
    let mark = |old: &Option<Splice>| old.as_ref().map(|old| (old.at, old.address));
    if let Some(old) = previous.and_then(|(tick, _)| tick.0.splices.as_ref())
        && old.iter().map(mark).eq(marks.iter().copied())
    {
        return old.clone();
    }
    let (old, mut cursor) = (previous.map(|(tick, at)| tick.list(at)), 0);
    let new = marks.iter().zip(placed).map(|(mark, own)| {
        let number = own.number as usize;
        splice(
            number,
            *mark,
            old.and_then(|old| old.next(&mut cursor, number)),
            share,
        )
    });
    new.collect()
}
