//! Writes a tick against a base. Whole bytes are a delta against nothing.

use std::collections::{HashMap, HashSet};

use super::wire::{Out, origin, tag};
use super::{WriteOptions, envelope, patch};
use crate::held::Beside;
use crate::store::{Page, Section, Shared};
use crate::{Error, Held};

pub(crate) fn write(
    held: &Held,
    base: Option<&Held>,
    options: &WriteOptions,
) -> Result<Vec<u8>, Error> {
    let mut writer = Packer {
        structure: Out::default(),
        data: Out::default(),
        lined_up: Vec::new(),
        written: HashMap::new(),
        in_base: None,
        base,
        options,
    };
    writer.held(held, base)?;
    let streams = [&*writer.structure.0, &*writer.data.0];
    Ok(envelope::seal(held, base, streams, options.key.as_ref()))
}

struct Packer<'a> {
    structure: Out,
    data: Out,
    lined_up: Vec<u8>,
    /// The number of each shared part met so far, by id.
    written: HashMap<u128, usize>,
    /// The ids of the base's shared parts, gathered on first need.
    in_base: Option<HashSet<u128>>,
    base: Option<&'a Held>,
    options: &'a WriteOptions,
}

/// Whether the reader can copy `old` from its base. The hash of a part without bytes proves
/// nothing, so such a page is written, which reports the part.
fn is_same(page: &Page, old: Option<&Page>) -> bool {
    !is_opaque(page) && old.is_some_and(|old| page.is_like(old))
}

fn is_opaque(page: &Page) -> bool {
    page.shared_hash().is_some_and(|hash| hash.opaque)
}

impl Packer<'_> {
    fn held(&mut self, held: &Held, base: Option<&Held>) -> Result<(), Error> {
        match &held.0.beside {
            Beside::Nothing => self.structure.blob(&[]),
            Beside::Live(live) => self.structure.blob(&live.pack()?),
            Beside::Received(received) => self.structure.blob(&received.bytes),
        }
        self.structure.number(held.0.notes.len());
        for (name, json) in held.notes() {
            self.structure.blob(name.as_bytes());
            self.structure.blob(json.as_bytes());
        }
        self.structure.number(held.sections().len());
        for (index, section) in held.sections().iter().enumerate() {
            self.section(section, base.and_then(|base| base.sections().get(index)))?;
        }
        self.structure.number(held.0.rows.len());
        for (id, row) in held.rows() {
            self.structure.blob(id.as_bytes());
            self.structure.identity(row.kind(), row.engine().as_ref());
            let base = base.and_then(|base| base.row(id));
            self.held(row, base).map_err(|error| error.in_row(id))?;
        }
        Ok(())
    }

    fn section(&mut self, section: &Section, base: Option<&Section>) -> Result<(), Error> {
        let named_alike = base.is_some_and(|base| base.name() == section.name());
        self.structure.number(named_alike.into());
        if !named_alike {
            self.structure.blob(section.name().as_bytes());
        }
        let old = |at| base?.page(at);
        self.structure.number(section.page_count());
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
                self.structure.number(tag::SAME);
                self.structure.number(same);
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
        self.structure
            .number(how + if same_shared { tag::SAME_SHARED } else { 0 });
        self.structure.number(bytes.len());
        let count = ends.iter().take_while(|end| **end != 0).count();
        self.structure.number(count);
        let mut start = 0;
        for end in &ends[..count] {
            self.structure.number((end - start) as usize);
            start = *end;
        }
        match old {
            None => self.data.raw(bytes),
            Some(old) if old.ends() == *ends && old.bytes().len() == bytes.len() => {
                patch::write(bytes, old.bytes(), &mut self.structure, &mut self.data);
            }
            Some(old) => {
                self.lined_up.clear();
                patch::line_up(old, ends, bytes.len(), &mut self.lined_up);
                patch::write(bytes, &self.lined_up, &mut self.structure, &mut self.data);
            }
        }
        if !same_shared {
            self.structure.number(page.splices().len());
            let mut start = 0;
            for splice in page.splices() {
                self.structure.number(splice.at - start);
                start = splice.at;
                self.shared(&splice.shared)?;
            }
        }
        Ok(())
    }

    fn shared(&mut self, shared: &Shared) -> Result<(), Error> {
        let (id, next) = (shared.id(), self.written.len());
        let number = *self.written.entry(id).or_insert(next);
        self.structure.number(number);
        if number < next {
            return Ok(());
        }
        let in_base = self.in_base.get_or_insert_with(|| {
            let known = self
                .base
                .map(|base| WriteOptions::default().without_shapes_of(base).known);
            known.unwrap_or_default()
        });
        if shared.is_encodable() && in_base.contains(&id) {
            self.structure.number(origin::BASE);
            self.structure.hash(id);
        } else if shared.is_encodable() && self.options.known.contains(&id) {
            self.structure.number(origin::LEFT_OUT);
            self.structure.hash(id);
            self.structure.number(shared.size());
        } else {
            let bytes = shared.bytes()?;
            self.structure.number(origin::INLINE);
            self.structure.number(bytes.len());
            self.data.raw(&bytes);
        }
        Ok(())
    }
}
