//! Writes a tick against a base. Whole bytes are a delta against nothing.

use std::collections::{HashMap, HashSet};

use super::plan::Plan;
use super::wire::{origin, tag};
use super::{WriteOptions, envelope};
use crate::held::Beside;
use crate::store::{Page, Section, Shared};
use crate::{Error, Held};

pub(crate) fn write(
    held: &Held,
    base: Option<&Held>,
    options: &WriteOptions,
) -> Result<Vec<u8>, Error> {
    let mut packer = Packer::new(base, Some(&options.known));
    packer.held(held, base)?;
    let [structure, data] = packer.plan.write(usize::MAX);
    let streams = [&*structure.0, &*data.0];
    Ok(envelope::seal(held, base, streams, options.key.as_ref()))
}

/// The streams of a tick that leaves out all its shared parts, and those that it names.
pub(crate) fn plan_without_shapes(
    held: &Held,
    base: Option<&Held>,
) -> Result<(Plan, Vec<Shared>), Error> {
    let mut packer = Packer::new(base, None);
    packer.held(held, base)?;
    Ok((packer.plan, packer.left_out))
}

struct Packer<'a> {
    plan: Plan,
    /// The number of each shared part met so far, by id.
    written: HashMap<u128, usize>,
    /// The ids of the base's shared parts, gathered on first need.
    in_base: Option<HashSet<u128>>,
    base: Option<&'a Held>,
    /// The shared parts that the reader has. `None` stands for all.
    known: Option<&'a HashSet<u128>>,
    /// In that case, those that the tick names.
    left_out: Vec<Shared>,
}

/// Whether the reader can copy `old` from its base. The hash of a part without bytes proves
/// nothing, so such a page is written, which reports the part.
fn is_same(page: &Page, old: Option<&Page>) -> bool {
    // The next delta of a chain is lined up by the ends of the page that the reader has.
    let is_like = |old: &Page| page.is(old) || (page.is_like(old) && page.ends() == old.ends());
    !is_opaque(page) && old.is_some_and(is_like)
}

fn is_opaque(page: &Page) -> bool {
    page.shared_hash().is_some_and(|hash| hash.opaque)
}

impl<'a> Packer<'a> {
    fn new(base: Option<&'a Held>, known: Option<&'a HashSet<u128>>) -> Self {
        Self {
            plan: Plan::default(),
            written: HashMap::new(),
            in_base: None,
            base,
            known,
            left_out: Vec::new(),
        }
    }

    fn held(&mut self, held: &Held, base: Option<&Held>) -> Result<(), Error> {
        match &held.0.beside {
            Beside::Nothing => self.plan.structure.blob(&[]),
            Beside::Live(live) => self.plan.structure.blob(&live.pack()?),
            Beside::Received(received) => self.plan.structure.blob(&received.bytes),
        }
        self.plan.structure.number(held.0.notes.len());
        for (name, json) in held.notes() {
            self.plan.structure.blob(name.as_bytes());
            self.plan.structure.blob(json.as_bytes());
        }
        self.plan.structure.number(held.sections().len());
        for (index, section) in held.sections().iter().enumerate() {
            self.section(section, base.and_then(|base| base.sections().get(index)))?;
        }
        self.plan.structure.number(held.0.rows.len());
        for (id, row) in held.rows() {
            self.plan.structure.blob(id.as_bytes());
            self.plan
                .structure
                .identity(row.kind(), row.engine().as_ref());
            let base = base.and_then(|base| base.row(id));
            self.held(row, base).map_err(|error| error.in_row(id))?;
        }
        Ok(())
    }

    fn section(&mut self, section: &Section, base: Option<&Section>) -> Result<(), Error> {
        let named_alike = base.is_some_and(|base| base.name() == section.name());
        self.plan.structure.number(named_alike.into());
        if !named_alike {
            self.plan.structure.blob(section.name().as_bytes());
        }
        let old = |at| base?.page(at);
        self.plan.structure.number(section.page_count());
        let mut at = 0;
        while let Some(page) = section.page(at) {
            let same = (at..)
                .take_while(|at| {
                    section
                        .page(*at)
                        .is_some_and(|page| is_same(page, old(*at)))
                })
                .count();
            if same > 0 {
                self.plan.structure.number(tag::SAME);
                self.plan.structure.number(same);
            } else {
                self.page(page, old(at))?;
            }
            at += same.max(1);
        }
        Ok(())
    }

    fn page(&mut self, page: &Page, old: Option<&Page>) -> Result<(), Error> {
        let (bytes, ends) = (page.bytes(), &page.ends());
        let shared_hash = |page: &Page| page.shared_hash().map(|hash| hash.value);
        let same_shared =
            !is_opaque(page) && old.is_some_and(|old| shared_hash(old) == shared_hash(page));
        let how = if old.is_some() {
            tag::PATCH
        } else {
            tag::WHOLE
        };
        self.plan
            .structure
            .number(how + if same_shared { tag::SAME_SHARED } else { 0 });
        self.plan.structure.number(bytes.len());
        let count = ends.iter().take_while(|end| **end != 0).count();
        self.plan.structure.number(count);
        let mut start = 0;
        for end in &ends[..count] {
            self.plan.structure.number((end - start) as usize);
            start = *end;
        }
        self.plan.leave_gap(page, old);
        if !same_shared {
            self.plan.structure.number(page.splices().len());
            let mut start = 0;
            for splice in page.splices() {
                self.plan.structure.number(splice.at - start);
                start = splice.at;
                self.shared(&splice.shared)?;
            }
        }
        Ok(())
    }

    fn shared(&mut self, shared: &Shared) -> Result<(), Error> {
        let (id, next) = (shared.id(), self.written.len());
        let number = *self.written.entry(id).or_insert(next);
        self.plan.structure.number(number);
        if number < next {
            return Ok(());
        }
        if shared.is_encodable() && self.known.is_some() && self.is_in_base(id) {
            self.plan.structure.number(origin::BASE);
            self.plan.structure.hash(id);
        } else if shared.is_encodable() && self.known.is_none_or(|known| known.contains(&id)) {
            if self.known.is_none() {
                self.left_out.push(shared.clone());
            }
            self.plan.structure.number(origin::LEFT_OUT);
            self.plan.structure.hash(id);
            self.plan.structure.number(shared.size());
        } else {
            let bytes = shared.bytes()?;
            self.plan.structure.number(origin::INLINE);
            self.plan.structure.number(bytes.len());
            self.plan.data.raw(&bytes);
        }
        Ok(())
    }

    fn is_in_base(&mut self, id: u128) -> bool {
        let of = |base| WriteOptions::default().without_shapes_of(base).known;
        let gather = || self.base.map(of).unwrap_or_default();
        self.in_base.get_or_insert_with(gather).contains(&id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_deltas_bears_a_page_whose_records_alone_have_changed() {
        let tick = |bytes: &[u8], first_end| {
            let ends = std::array::from_fn(|at| if at == 0 { first_end } else { 0 });
            let page = Page::from_parts(bytes.into(), ends, None);
            Held::from_sections("toy", vec![Section::new("all", vec![page])], None)
        };
        let ticks = [tick(b"abcd", 2), tick(b"abcd", 1), tick(b"axxbcd", 3)];
        let mut read = Held::from_bytes(&ticks[0].to_bytes().unwrap()).unwrap();
        for pair in ticks.windows(2) {
            read = Held::from_delta(&read, &pair[1].delta_from(&pair[0]).unwrap()).unwrap();
        }
        assert_eq!(read.image().unwrap(), b"axxbcd");
    }
}
