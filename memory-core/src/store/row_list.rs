//! The rows of a held table. The ticks of a long table share the bundles that did not change.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use super::{Hash, Hasher};

/// The most rows in a bundle.
const BUNDLE: usize = 64;

/// No bundle but the last has fewer rows, however rows come and go.
const LEAST: usize = BUNDLE / 4;

type Row<H> = (Arc<str>, H);

/// Rows in ascending order of id. `H` is a held tick.
#[derive(Clone)]
pub(crate) struct RowList<H> {
    /// Empty if there are bundles.
    few: Vec<Row<H>>,
    bundles: Vec<Arc<Bundle<H>>>,
}

struct Bundle<H> {
    rows: Box<[Row<H>]>,
    /// What they add to the table's hash.
    hashed: OnceLock<Hasher>,
}

impl<H> RowList<H> {
    pub fn len(&self) -> usize {
        let bundled = self.bundles.iter().map(|bundle| bundle.rows.len());
        self.few.len() + bundled.sum::<usize>()
    }

    pub fn is_empty(&self) -> bool {
        self.few.is_empty() && self.bundles.is_empty()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&str, &H)> {
        let (mut rows, mut bundles) = (self.few.iter(), self.bundles.iter());
        std::iter::from_fn(move || {
            if rows.len() == 0 {
                rows = bundles.next()?.rows.iter();
            }
            rows.next().map(|(id, row)| (&**id, row))
        })
    }

    #[inline]
    pub fn cursor(&self) -> Cursor<'_, H> {
        Cursor {
            rows: &self.few,
            bundles: &self.bundles,
            place: 0,
        }
    }

    pub fn get(&self, id: &str) -> Option<&H> {
        let after = (self.bundles).partition_point(|bundle| *bundle.rows[0].0 <= *id);
        let rows = (after.checked_sub(1)).map_or(&self.few[..], |at| &self.bundles[at].rows);
        let at = rows.binary_search_by(|(own, _)| (**own).cmp(id));
        at.ok().map(|at| &rows[at].1)
    }

    /// The same ids, with other rows.
    pub fn map(&self, mut change: impl FnMut(&str, &H) -> H) -> Self {
        let bundled = self.bundles.iter().flat_map(|bundle| &bundle.rows);
        let rows = self.few.iter().chain(bundled);
        rows.map(|(id, row)| (id.clone(), change(id, row)))
            .collect()
    }

    /// Adds each id and the hash of each row to `hasher`.
    pub fn hash_into(&self, hasher: &mut Hasher, hash: impl Fn(&H) -> Hash) {
        let add = |hasher: &mut Hasher, rows: &[Row<H>]| {
            for (id, row) in rows {
                hasher.text(id);
                hasher.hash(hash(row));
            }
        };
        add(hasher, &self.few);
        hasher.append(self.bundles.iter().map(|bundle| {
            bundle.hashed.get_or_init(|| {
                let mut own = Hasher::default();
                add(&mut own, &bundle.rows);
                own
            })
        }));
    }

    /// A list of `rows`. It shares each bundle of this one whose rows they have side by side.
    pub fn followed_by<R>(
        &self,
        rows: &[(&Arc<str>, R)],
        is: impl Fn(&R, &H) -> bool,
        own: impl Fn(&R) -> H,
    ) -> Self {
        let owned = |rows: &[(&Arc<str>, R)]| {
            Vec::from_iter(rows.iter().map(|(id, row)| (Arc::clone(id), own(row))))
        };
        if rows.len() <= BUNDLE {
            return owned(rows).into();
        }
        let mut list = Self::default();
        list.bundles.reserve_exact(self.bundles.len());
        let mut rest = rows;
        for bundle in &self.bundles {
            let (first, len) = (&bundle.rows[0].0, bundle.rows.len());
            let is_before = |(id, _): &&(&Arc<str>, R)| order(id, first).is_lt();
            let before = match rest.first().filter(is_before) {
                Some(_) => rest.partition_point(|row| is_before(&row)),
                None => 0,
            };
            let Some(new) = rest.get(before..before + len) else {
                break;
            };
            let leaves_no_crumbs =
                (before == 0 || before >= LEAST) && (len >= LEAST || before + len == rest.len());
            let mut pairs = new.iter().zip(&bundle.rows);
            if leaves_no_crumbs
                && pairs.all(|(new, old)| is(&new.1, &old.1) && order(new.0, &old.0).is_eq())
            {
                list.add_bundles(owned(&rest[..before]));
                list.bundles.push(bundle.clone());
                rest = &rest[before + len..];
            }
        }
        list.add_bundles(owned(rest));
        list
    }

    /// Adds as few bundles as can be, of about one length.
    fn add_bundles(&mut self, rows: Vec<Row<H>>) {
        let mut rows = rows.into_iter();
        for left in (1..=rows.len().div_ceil(BUNDLE)).rev() {
            let len = rows.len() / left;
            self.bundles.push(Arc::new(Bundle {
                rows: rows.by_ref().take(len).collect(),
                hashed: OnceLock::new(),
            }));
        }
    }
}

impl<H> Default for RowList<H> {
    fn default() -> Self {
        let (few, bundles) = (Vec::new(), Vec::new());
        Self { few, bundles }
    }
}

impl<H> From<Vec<Row<H>>> for RowList<H> {
    fn from(rows: Vec<Row<H>>) -> Self {
        let mut list = Self::default();
        match rows.len() {
            ..=BUNDLE => list.few = rows,
            _ => list.add_bundles(rows),
        }
        list
    }
}

impl<I: Into<Arc<str>>, H> FromIterator<(I, H)> for RowList<H> {
    fn from_iter<R: IntoIterator<Item = (I, H)>>(rows: R) -> Self {
        Vec::from_iter(rows.into_iter().map(|(id, row)| (id.into(), row))).into()
    }
}

/// A table and its ticks share their ids, so most are equal by their addresses.
#[inline]
pub(crate) fn order(left: &str, right: &str) -> Ordering {
    match std::ptr::eq(left, right) {
        true => Ordering::Equal,
        false => left.cmp(right),
    }
}

/// Goes through the rows once, to find those of ids that come in order.
pub(crate) struct Cursor<'a, H> {
    rows: &'a [Row<H>],
    bundles: &'a [Arc<Bundle<H>>],
    place: usize,
}

impl<'a, H> Cursor<'a, H> {
    /// The row of that id, with its place in the list.
    #[inline(always)]
    pub fn seek(&mut self, id: &str) -> Option<(usize, &'a H)> {
        loop {
            if self.rows.is_empty() {
                self.rows = &self.bundles.split_off_first()?.rows;
            }
            let ((own, row), rest) = self.rows.split_first()?;
            let order = order(own, id);
            if order.is_gt() {
                return None;
            }
            (self.rows, self.place) = (rest, self.place + 1);
            if order.is_eq() {
                return Some((self.place - 1, row));
            }
        }
    }
}

impl<H> Default for Cursor<'_, H> {
    fn default() -> Self {
        let (rows, bundles, place) = Default::default();
        Self {
            rows,
            bundles,
            place,
        }
    }
}
