//! The record of one entity in an image.

use memory_core::adapter::Page;
use memory_core::codec::write_number;

use crate::data::{Attributes, Cell, PagedList};
use crate::node::EntityNode;
use crate::schema::Layout;
use crate::wire::{WireReader, write_blob};
use crate::{Attribute, Error};

/// The longest value that is written in its entity's record.
const INLINE: usize = 128;

/// What starts a cell. A value in the record has its length instead.
mod tag {
    pub const PAGE: usize = super::INLINE + 1;
    pub const LIST: usize = super::INLINE + 2;
    pub const UNFETCHED: usize = super::INLINE + 3;
}

/// Records, and the pages that they own.
pub(super) type RecordSpan<'a> = (&'a [u8], &'a [Page]);

pub(super) const DISORDER: Error = Error::Malformed("its entities or structs are out of order");

pub(super) fn write_node(node: &EntityNode, body: &mut Vec<u8>, pages: &mut Vec<Page>) {
    let number = |body: &mut Vec<u8>, number: usize| write_number(body, number as u64);
    number(body, node.instances.len());
    for instance in &node.instances {
        number(body, instance.owner);
        for cell in &instance.cells {
            match cell {
                Cell::Large(page) if page.bytes().len() > INLINE => {
                    number(body, tag::PAGE);
                    pages.push(page.clone());
                }
                Cell::Small(..) | Cell::Large(_) => {
                    write_blob(body, cell.bytes().unwrap_or_default())
                }
                Cell::List(list) => {
                    number(body, tag::LIST);
                    number(body, list.page_count());
                    pages.extend(list.pages(0).cloned());
                }
                Cell::Unfetched => number(body, tag::UNFETCHED),
            }
        }
    }
    for (name, value) in &node.attributes {
        write_blob(body, name.as_bytes());
        write_blob(body, &value.encode());
    }
}

/// An entity as it was held, validated.
pub(super) struct HeldNode {
    pub instances: Vec<(usize, Vec<Cell>)>,
    pub attributes: Attributes,
}

/// Cells that `own` has too need no second look.
pub(super) fn read_node(
    layout: &Layout,
    (record, mut pages): RecordSpan<'_>,
    own: Option<&EntityNode>,
) -> Result<HeldNode, Error> {
    let mut input = WireReader(record);
    input.key().and(input.size())?;
    let mut input = WireReader(input.blob()?);
    let mut instances: Vec<(usize, Vec<Cell>)> = Vec::new();
    for _ in 0..input.size()? {
        let owner = input.size()?;
        let ascends = instances.last().is_none_or(|last| last.0 < owner);
        let described = layout
            .structs
            .get(owner)
            .filter(|_| ascends)
            .ok_or(DISORDER)?;
        let own = own.and_then(|own| own.get(owner));
        let mut cells = Vec::with_capacity(described.fields.len());
        for (slot, id) in described.fields.iter().enumerate() {
            let own = own.map(|own| &own.cells[slot]);
            let cell = read_cell(&mut input, &mut pages, own)?;
            if own != Some(&cell) {
                let keep = own.map_or(0, |own| own.common(&cell));
                layout.fields[*id].validate(&cell, keep, &layout.options)?;
            }
            cells.push(cell);
        }
        instances.push((owner, cells));
    }
    let mut attributes = Attributes::new();
    while !input.0.is_empty() {
        let (name, value) = (input.text()?, input.blob()?);
        layout.options.fit_value(name.len() + value.len())?;
        attributes.insert(name.to_owned(), Attribute::decode(name, value)?);
    }
    match pages {
        [] => Ok(HeldNode {
            instances,
            attributes,
        }),
        _ => Err(Error::Malformed("pages are left over")),
    }
}

fn read_cell(
    input: &mut WireReader<'_>,
    pages: &mut &[Page],
    own: Option<&Cell>,
) -> Result<Cell, Error> {
    let cell = match input.size()? {
        len @ ..=INLINE => Some(Cell::value(input.raw(len)?)),
        tag::PAGE => {
            let page = pages
                .split_off_first()
                .filter(|page| page.bytes().len() > INLINE);
            page.cloned().map(Cell::Large)
        }
        tag::LIST => {
            let (pages, own) = (
                pages.split_off(..input.size()?),
                own.and_then(Cell::as_list),
            );
            pages
                .and_then(|pages| PagedList::from_pages(pages, own))
                .map(Cell::List)
        }
        tag::UNFETCHED => Some(Cell::Unfetched),
        _ => None,
    };
    cell.ok_or(Error::Malformed("a value is cut into pages wrongly"))
}
