//! How two ticks differ.

mod sides;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::store::Section;
use crate::{Error, Held};
pub use sides::side_by_side;
pub use tree::layout_of;
use tree::{Key, Tree};

/// What stands for a value that only the other side has.
const ABSENT: &str = "absent";

/// How many differences are printed. All of them are in the data.
const SHOWN: usize = 20;

/// The longest text of a value, in characters.
const LONGEST: usize = 120;

/// How two held ticks differ, the most telling difference first.
///
/// It prints for people, and iterates or serializes for programs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Diff(Vec<Difference>);

/// One field that differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The ids of the rows that lead to it, outermost first. Empty outside a table.
    pub row: Vec<String>,
    /// What it belongs to, such as `body 3v0`, which is the handle of index 3 and generation 0.
    pub subject: String,
    /// The path of the field, such as `vels.linvel[1]`. Empty for the subject as a whole.
    pub field: String,
    /// The value in the first tick, or `absent`.
    pub left: String,
    /// The value in the second tick, or `absent`.
    pub right: String,
}

impl Difference {
    /// A difference outside any table.
    pub fn new(
        subject: &str,
        field: &str,
        left: impl fmt::Display,
        right: impl fmt::Display,
    ) -> Self {
        let short = |text: String| match text.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        };
        Self {
            row: Vec::new(),
            subject: subject.to_owned(),
            field: field.to_owned(),
            left: short(left.to_string()),
            right: short(right.to_string()),
        }
    }

    /// The difference of something that only the left side has, or only the right.
    pub fn one_sided(subject: &str, field: &str, is_left: bool) -> Self {
        let word = |is_present| if is_present { "present" } else { ABSENT };
        Self::new(subject, field, word(is_left), word(!is_left))
    }
}

/// Compares two ticks of one kind at a path of row ids, or returns `None` if it cannot.
type Explain<'a> = dyn Fn(&[&str], &Held, &Held) -> Result<Option<Diff>, Error> + 'a;

impl Diff {
    /// Compares kinds, notes and rows, and asks `explain` about each pair of images that differ.
    /// Where it has no answer, the difference points at bytes.
    ///
    /// The result is empty only if the digests are equal.
    pub fn of(left: &Held, right: &Held, explain: &Explain<'_>) -> Result<Self, Error> {
        let mut diff = Self::default();
        diff.compare(&mut Vec::new(), left, right, explain)?;
        Ok(diff)
    }

    /// Compares two tables, and hands each pair of rows of one kind that differ to `of_row`, whole.
    /// Where it has no answer, the difference points at bytes.
    pub(crate) fn of_tables(
        left: &Held,
        right: &Held,
        of_row: impl Fn(&str, &Held, &Held) -> Result<Option<Self>, Error>,
    ) -> Result<Self, Error> {
        let blind: &Explain<'_> = &|_, _, _| Ok(None);
        let mut diff = Self::default();
        for (id, left, right) in diff.compare_own(&[], left, right, blind)? {
            let mut own = Vec::new();
            if left.kind() == right.kind() && left.digest() != right.digest() {
                let found = of_row(id, left, right).map_err(|error| error.in_row(id))?;
                own = found.unwrap_or_default().0;
            }
            if own.is_empty() {
                diff.compare(&mut vec![id], left, right, blind)?;
            } else {
                add_notes(&mut own, left, right);
                diff.add_at(&[id], own);
            }
        }
        Ok(diff)
    }

    /// Compares two serde values field by field, bit for bit.
    pub fn of_values<T: Serialize + ?Sized>(
        subject: &str,
        left: &T,
        right: &T,
    ) -> Result<Self, Error> {
        let mut diff = Self::default();
        diff.compare_trees(subject, "", &Tree::of(left)?, &Tree::of(right)?);
        Ok(diff)
    }

    /// The differences, the most telling first.
    pub fn differences(&self) -> &[Difference] {
        &self.0
    }

    /// Whether there is no difference.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn compare<'a>(
        &mut self,
        path: &mut Vec<&'a str>,
        left: &'a Held,
        right: &'a Held,
        explain: &Explain<'_>,
    ) -> Result<(), Error> {
        for (id, left, right) in self.compare_own(path, left, right, explain)? {
            path.push(id);
            self.compare(path, left, right, explain)
                .map_err(|error| error.in_row(id))?;
            path.pop();
        }
        Ok(())
    }

    /// Compares all but the rows that both ticks have, and returns those.
    fn compare_own<'a>(
        &mut self,
        path: &[&str],
        left: &'a Held,
        right: &'a Held,
        explain: &Explain<'_>,
    ) -> Result<Vec<(&'a str, &'a Held, &'a Held)>, Error> {
        if left.digest() == right.digest() {
            return Ok(Vec::new());
        }
        let mut own = Vec::new();
        let mut both = Vec::new();
        if left.kind() != right.kind() {
            own.push(Difference::new("kind", "", left.kind(), right.kind()));
        } else {
            let hashes = |held: &Held| {
                held.sections()
                    .iter()
                    .map(|section| section.hash().value)
                    .collect::<Vec<_>>()
            };
            if hashes(left) != hashes(right) {
                own = explain(path, left, right)?.unwrap_or_default().0;
                if own.is_empty() {
                    own = differing_bytes(left.sections(), right.sections());
                }
            }
            for (id, rows) in side_by_side([left, right].map(Held::rows)) {
                match rows {
                    [Some(left), Some(right)] => both.push((id, left, right)),
                    rows => {
                        let [left, right] = rows.map(|row| row.map_or(ABSENT, Held::kind));
                        let row = vec![id.to_owned()];
                        own.push(Difference {
                            row,
                            ..Difference::new("kind", "", left, right)
                        });
                    }
                }
            }
            add_notes(&mut own, left, right);
        }
        self.add_at(path, own);
        Ok(both)
    }

    fn add_at(&mut self, path: &[&str], differences: Vec<Difference>) {
        for mut difference in differences {
            difference
                .row
                .splice(..0, path.iter().map(|id| (*id).to_owned()));
            self.0.push(difference);
        }
    }

    fn compare_trees(&mut self, subject: &str, path: &str, left: &Tree, right: &Tree) {
        if left == right {
            return;
        }
        let field = |path: &str| path.trim_start_matches('.').to_owned();
        let (lefts, rights) = match (left, right) {
            (Tree::Branch(a, lefts), Tree::Branch(b, rights)) if a == b => (lefts, rights),
            _ => {
                return self
                    .0
                    .push(Difference::new(subject, &field(path), left, right));
            }
        };
        let mut rights: BTreeMap<&Key, &Tree> =
            rights.iter().map(|(key, tree)| (key, tree)).collect();
        for (key, left) in lefts {
            let path = format!("{path}{key}");
            match rights.remove(key) {
                Some(right) => self.compare_trees(subject, &path, left, right),
                None => self
                    .0
                    .push(Difference::new(subject, &field(&path), left, ABSENT)),
            }
        }
        for (key, right) in rights {
            self.0.push(Difference::new(
                subject,
                &field(&format!("{path}{key}")),
                ABSENT,
                right,
            ));
        }
    }
}

/// Adds the notes that differ, unless a row's own `diff` has listed them already.
fn add_notes(own: &mut Vec<Difference>, left: &Held, right: &Held) {
    for (name, notes) in side_by_side([left, right].map(Held::notes)) {
        let [left, right] = notes.map(|note| note.unwrap_or(ABSENT));
        let difference = Difference::new("note", name, left, right);
        if left != right && !own.contains(&difference) {
            own.push(difference);
        }
    }
}

/// The first byte that differs in each section that does.
fn differing_bytes(left: &[Section], right: &[Section]) -> Vec<Difference> {
    if left.len() != right.len() {
        return vec![Difference::new(
            "image",
            "sections",
            left.len(),
            right.len(),
        )];
    }
    let pairs = left.iter().zip(right);
    let differing = pairs.filter(|(left, right)| left.hash().value != right.hash().value);
    let describe = |(left, right): (&Section, &Section)| {
        let bytes = |section: &Section| -> Vec<u8> {
            section
                .each_page()
                .flat_map(|page| page.bytes())
                .copied()
                .collect()
        };
        let (a, b) = (bytes(left), bytes(right));
        if a == b {
            let [a, b] = [left, right].map(|section| format!("{:032x}", section.hash().value));
            return Difference::new(left.name(), "shared parts", a, b);
        }
        let at = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
        let [a, b] = [a, b].map(|bytes| {
            bytes
                .get(at)
                .map_or(ABSENT.into(), |byte| format!("{byte:#04x}"))
        });
        Difference::new(left.name(), &format!("byte {at}"), a, b)
    };
    differing.map(describe).collect()
}

impl FromIterator<Difference> for Diff {
    fn from_iter<I: IntoIterator<Item = Difference>>(differences: I) -> Self {
        Self(differences.into_iter().collect())
    }
}

impl IntoIterator for Diff {
    type Item = Difference;
    type IntoIter = std::vec::IntoIter<Difference>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.row.is_empty() {
            write!(f, "row {}, ", self.row.join("/"))?;
        }
        f.write_str(&self.subject)?;
        if !self.field.is_empty() {
            write!(f, ", {}", self.field)?;
        }
        write!(f, ": {} vs {}", self.left, self.right)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("no difference");
        }
        // Each row gets a line before any gets two: the cause may be one number beside a world.
        let mut rows = BTreeSet::new();
        let is_first = |place: &usize| rows.insert(&self.0[*place].row);
        let (mut places, others): (Vec<_>, Vec<_>) = (0..self.0.len()).partition(is_first);
        places.extend(others);
        places.truncate(SHOWN);
        places.sort();
        let lines = places.iter().map(|place| self.0[*place].to_string());
        f.write_str(&Vec::from_iter(lines).join("\n"))?;
        if self.0.len() > SHOWN {
            write!(f, "\nand {} more", self.0.len() - SHOWN)?;
        }
        Ok(())
    }
}
