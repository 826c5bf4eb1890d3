//! The first page of a tick: its targets, and the shapes of their parts.

use std::borrow::Cow;
use std::sync::Arc;

use memory_core::Error;
use memory_core::adapter::{Content, Page, Shared};
use memory_core::codec;
use serde::{Deserialize, Serialize};

use super::lender::Lender;
use super::malformed::{expect, malformed};
use super::numbering::{ShapeNumbering, numbered};
use crate::check::repeated;
use crate::record::{RecordedPart, RecordedShape, RecordedTarget, TargetSet, TargetsTag};

/// A target as it is written.
#[derive(Clone, Serialize, Deserialize)]
struct WrittenTarget {
    id: u64,
    life: u32,
    groups: u32,
    teleported: bool,
    /// The name and the shape number of each.
    parts: Vec<(Cow<'static, str>, u32)>,
}

impl WrittenTarget {
    fn has(&self, parts: &[RecordedPart], shapes: &[RecordedShape]) -> bool {
        let mut pairs = self.parts.iter().zip(parts);
        self.parts.len() == parts.len()
            && pairs.all(|((name, number), part)| {
                let shape = shapes.get(*number as usize);
                *name == part.name && shape.is_some_and(|shape| shape.is(&part.shape.parry))
            })
    }

    fn recorded_parts(&self, shapes: &[RecordedShape]) -> Result<Arc<[RecordedPart]>, Error> {
        let distinct = repeated(self.parts.iter().map(|(name, _)| name)).is_none();
        expect(distinct, "two parts of a target have one name")?;
        let parts = self.parts.iter().map(|(name, number)| {
            let (name, shape) = (name.clone(), numbered(shapes, *number)?);
            Ok(RecordedPart { name, shape })
        });
        parts.collect()
    }
}

/// The targets of a tick, as a shared part. A delta mixes shared parts that were read with those
/// of a base that was held here, so both must be of one type.
#[derive(Deserialize)]
#[serde(from = "(TargetsTag, Vec<WrittenTarget>)")]
enum TargetsContent {
    Recorded(Arc<[RecordedTarget]>),
    Read(Vec<WrittenTarget>),
}

impl From<(TargetsTag, Vec<WrittenTarget>)> for TargetsContent {
    fn from((_, written): (TargetsTag, Vec<WrittenTarget>)) -> Self {
        Self::Read(written)
    }
}

impl TargetsContent {
    fn get(&self) -> Cow<'_, [WrittenTarget]> {
        let recorded = match self {
            Self::Read(written) => return written.into(),
            Self::Recorded(recorded) => recorded,
        };
        let mut numbering = ShapeNumbering::default();
        let written = recorded.iter().map(|own| WrittenTarget {
            id: own.id,
            life: own.life,
            groups: own.groups,
            teleported: own.teleported,
            parts: (own.parts.iter())
                .map(|part| (part.name.clone(), numbering.number(&part.shape)))
                .collect(),
        });
        written.collect()
    }
}

impl Content for TargetsContent {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        codec::encode(&(TargetsTag::default(), self.get()))
    }
}

pub(super) fn write(targets: &TargetSet) -> Page {
    let mut numbering = ShapeNumbering::default();
    for alike in targets.all.chunk_by(|a, b| Arc::ptr_eq(&a.parts, &b.parts)) {
        for part in &*alike[0].parts {
            numbering.number(&part.shape);
        }
    }
    let content = Shared::new(TargetsContent::Recorded(targets.all.clone()));
    Page::with_shared(Vec::new(), [content].into_iter().chain(numbering.shapes))
}

/// Shares lists of parts with `before`, the targets of the tick before, as recording does.
pub(super) fn read(
    page: &Page,
    before: Option<&TargetSet>,
    lender: &Lender<'_>,
) -> Result<Arc<TargetSet>, Error> {
    let mut shared = page.shared();
    let content = shared.next().filter(|_| page.bytes().is_empty());
    let content = content.ok_or_else(|| malformed("a tick lacks its targets"))?;
    let written = lender.found(content)?.open::<TargetsContent>()?.get();
    let shapes = lender.shapes(shared)?;
    let ascending = written.is_sorted_by(|a, b| a.id < b.id);
    expect(ascending, "its targets are repeated or out of order")?;
    let mut recorded = Vec::<RecordedTarget>::new();
    for target in &*written {
        let before = before.and_then(|before| before.find(target.id));
        let mut alike = before.into_iter().chain(recorded.last());
        let parts = match alike.find(|own| target.has(&own.parts, &shapes)) {
            Some(own) => own.parts.clone(),
            None => target.recorded_parts(&shapes)?,
        };
        recorded.push(RecordedTarget::new(
            target.id,
            target.life,
            target.groups,
            target.teleported,
            parts,
        ));
    }
    Ok(TargetSet::new(recorded))
}
