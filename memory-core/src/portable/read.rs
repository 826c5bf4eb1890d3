//! Reads a tick against a base. No count or length in the input is taken on trust: each thing
//! is charged to a budget before it is built.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::wire::{In, corrupt, origin, tag};
use super::{Budget, ReadOptions, envelope, patch};
use crate::held::{Beside, HeldData};
use crate::store::{Ends, Engine, MAX_RECORDS, Page, Received, Section, Shared, Splice, Splices};
use crate::{Error, Held};

const OVERHEAD: usize = Budget::OVERHEAD;

pub(super) fn read(
    bytes: &[u8],
    base: Option<&Held>,
    options: &ReadOptions,
) -> Result<Held, Error> {
    read_within(bytes, base, options, &mut Budget::of(options))
}

pub(crate) fn read_within(
    bytes: &[u8],
    base: Option<&Held>,
    options: &ReadOptions,
    budget: &mut Budget,
) -> Result<Held, Error> {
    let (header, streams) = envelope::open(bytes, options)?;
    let wrong = |reason: String| Err(Error::WrongBase(reason));
    match (header.base, base.map(Held::digest)) {
        (Some(_), None) => {
            return wrong("the bytes are a delta; read them with `from_delta`".into());
        }
        (None, Some(_)) => {
            return wrong("the bytes are a whole tick; read them with `from_bytes`".into());
        }
        (Some(wanted), Some(given)) if wanted != given => {
            return wrong(format!(
                "the delta was made from tick {wanted:032x}, not from {given:032x}"
            ));
        }
        _ => {}
    }
    let said = (header.digest, (header.kind, header.engine));
    unpack(said, &streams, base, options, budget)
}

/// Builds the tick of two streams, which must have the digest that is said of it.
pub(crate) fn unpack(
    (said, identity): (u128, (String, Option<Engine>)),
    [structure, data]: &[Vec<u8>; 2],
    base: Option<&Held>,
    options: &ReadOptions,
    budget: &mut Budget,
) -> Result<Held, Error> {
    let mut reader = Unpacker {
        structure: In(structure),
        data: In(data),
        budget,
        shared: Vec::new(),
        in_base: None,
        base,
        options,
    };
    let held = reader.held(identity, base, 0)?;
    reader.structure.finish()?;
    reader.data.finish()?;
    let found = held.digest();
    if found != said {
        return Err(corrupt(&format!(
            "the header says digest {said:032x}, and they give {found:032x}"
        )));
    }
    Ok(held)
}

struct Unpacker<'a> {
    structure: In<'a>,
    data: In<'a>,
    budget: &'a mut Budget,
    shared: Vec<Shared>,
    in_base: Option<HashMap<u128, Shared>>,
    base: Option<&'a Held>,
    options: &'a ReadOptions,
}

impl Unpacker<'_> {
    /// Reads the number of things that follow, and charges for them.
    fn count(&mut self, each: usize) -> Result<usize, Error> {
        let count = self.structure.number()?;
        self.budget.charge(count.saturating_mul(each))?;
        Ok(count)
    }

    fn text(&mut self) -> Result<String, Error> {
        let text = self.structure.text()?;
        self.budget.charge(text.len())?;
        Ok(text.to_owned())
    }

    fn identity(&mut self) -> Result<(String, Option<Engine>), Error> {
        // Its texts are copied before they are charged, but the stream bounds that one copy.
        let unread = self.structure.0.len();
        let identity = self.structure.identity()?;
        self.budget.charge(unread - self.structure.0.len())?;
        Ok(identity)
    }

    fn held(
        &mut self,
        (kind, engine): (String, Option<Engine>),
        base: Option<&Held>,
        depth: usize,
    ) -> Result<Held, Error> {
        let ReadOptions {
            max_nesting,
            max_decompressed,
            allow_other_build,
            ..
        } = *self.options;
        if depth > max_nesting {
            return Err(Error::Limit {
                name: "max_nesting",
                limit: max_nesting,
            });
        }
        let len = self.count(1)?;
        let bytes = self.structure.raw(len)?.to_vec();
        let mut notes = BTreeMap::new();
        // A map's first entry allocates room for eleven.
        for _ in 0..self.count(3 * OVERHEAD)? {
            notes.insert(self.text()?, self.text()?);
        }
        let mut sections = Vec::new();
        for index in 0..self.count(OVERHEAD)? {
            sections.push(self.section(base.and_then(|base| base.sections().get(index)))?);
        }
        let mut rows: Vec<(String, Held)> = Vec::new();
        for _ in 0..self.count(2 * OVERHEAD)? {
            let id = self.text()?;
            if rows.last().is_some_and(|(last, _)| *last >= id) {
                return Err(corrupt("the rows are not in order of id"));
            }
            let identity = self.identity()?;
            let row = self.held(identity, base.and_then(|base| base.row(&id)), depth + 1)?;
            rows.push((id, row));
        }
        let received = Received {
            engine,
            bytes,
            allow_other_build,
            max_nesting,
            max_decompressed,
        };
        Ok(Held(Arc::new(HeldData {
            kind: kind.into(),
            notes,
            sections: crate::store::Sections::Plain(sections),
            rows: rows.into_iter().collect(),
            beside: Beside::Received(Arc::new(received)),
            ..HeldData::default()
        })))
    }

    fn section(&mut self, base: Option<&Section>) -> Result<Section, Error> {
        let name = match (self.structure.number()?, base) {
            (0, _) => self.text()?,
            (1, Some(base)) => base.name().to_owned(),
            _ => return Err(corrupt("a section has no name")),
        };
        let old = |at| base?.page(at);
        let count = self.count(OVERHEAD)?;
        let mut pages = Vec::new();
        while pages.len() < count {
            match self.structure.number()? {
                tag::SAME => {
                    for _ in 0..self.structure.number()? {
                        let page = old(pages.len()).filter(|_| pages.len() < count);
                        pages.push(
                            page.ok_or_else(|| corrupt("the base lacks a page"))?
                                .to_keep(),
                        );
                    }
                }
                how => pages.push(self.page(how, old(pages.len()))?),
            }
        }
        Ok(Section::new(name, pages))
    }

    fn page(&mut self, how: usize, old: Option<&Page>) -> Result<Page, Error> {
        let len = self.count(1)?;
        let ends = self.ends(len)?;
        let bytes = match (how & !tag::SAME_SHARED, old) {
            (tag::WHOLE, _) => self.data.raw(len)?.to_vec(),
            (tag::PATCH, Some(old)) => {
                let masks = patch::masks(&mut self.structure, len)?;
                let mut bytes = Vec::with_capacity(len);
                patch::line_up(old, &ends, len, &mut bytes);
                patch::apply(&mut bytes, masks, &mut self.data)?;
                bytes
            }
            _ => return Err(corrupt("a page is of no known form, or patches none")),
        };
        let splices = if how & tag::SAME_SHARED != 0 {
            old.and_then(|old| old.splice_list().cloned())
        } else {
            let (mut list, mut at) = (Vec::new(), 0usize);
            for _ in 0..self.count(2 * size_of::<Splice>())? {
                at = at.saturating_add(self.structure.number()?);
                list.push(Splice {
                    at,
                    address: 0,
                    shared: self.shared()?,
                });
            }
            Splices::new(list)
        };
        let page = Page::from_parts(bytes, ends, splices);
        if page.splices().last().is_some_and(|last| last.at > len) {
            return Err(corrupt("a shared part lies past the end of its page"));
        }
        Ok(page)
    }

    fn ends(&mut self, len: usize) -> Result<Ends, Error> {
        let count = self.structure.number()?;
        if count > MAX_RECORDS {
            return Err(corrupt("a page has too many records"));
        }
        let (mut ends, mut at) = (Ends::default(), 0usize);
        for end in &mut ends[..count] {
            at = at.saturating_add(self.structure.number()?);
            let within = u32::try_from(at).ok().filter(|_| at <= len);
            *end = within.ok_or_else(|| corrupt("a record ends past the end of its page"))?;
        }
        Ok(ends)
    }

    fn shared(&mut self) -> Result<Shared, Error> {
        let number = self.structure.number()?;
        if let Some(known) = self.shared.get(number) {
            return Ok(known.clone());
        }
        if number != self.shared.len() {
            return Err(corrupt("a shared part is used before it is defined"));
        }
        self.budget.charge(OVERHEAD)?;
        let shared = match self.structure.number()? {
            origin::INLINE => {
                let len = self.count(1)?;
                Shared::received(self.data.raw(len)?, self.options.max_nesting)
            }
            origin::BASE => {
                let id = self.structure.hash()?;
                let in_base = self.in_base.get_or_insert_with(|| by_id(self.base));
                in_base.get(&id).ok_or(Error::MissingShape { id })?.clone()
            }
            origin::LEFT_OUT => Shared::left_out(self.structure.hash()?, self.structure.number()?),
            _ => return Err(corrupt("a shared part is of no known form")),
        };
        let lent = self.options.level.get(&shared.id());
        let shared = (lent.filter(|_| shared.is_left_out())).map_or(shared, Shared::clone);
        self.shared.push(shared.clone());
        Ok(shared)
    }
}

fn by_id(held: Option<&Held>) -> HashMap<u128, Shared> {
    let mut all = HashMap::new();
    if let Some(held) = held {
        held.for_each_shared(&mut |shared| {
            all.entry(shared.id()).or_insert_with(|| shared.clone());
        });
    }
    all
}
