use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Error;

/// The five numbers of a [`Timeline`](crate::Timeline) and its clients'
/// [`Smoother`](crate::Smoother).
///
/// They load with serde. One that is missing, unknown, repeated or out of range is refused by
/// name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// In ticks, the furthest that the world goes back, and the furthest that it may lag the
    /// clock. At least 1; 12 by default.
    pub cutoff: u32,
    /// The difference that is tolerated: a jump up to this size starts no fade. 0.01 by default.
    pub epsilon: f32,
    /// In milliseconds, the time in which half of a jump fades from view. 100 by default.
    pub halflife: f32,
    /// A jump above this size is shown at once. 2 by default.
    pub snap: f32,
    /// A fade ends once less than this is left of it. 0.001 by default.
    pub below: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cutoff: 12,
            epsilon: 0.01,
            halflife: 100.0,
            snap: 2.0,
            below: 0.001,
        }
    }
}

const NAMES: [&str; 5] = ["cutoff", "epsilon", "halflife", "snap", "below"];

/// What a number must be, in words and as a test.
type Rule = (&'static str, fn(f64) -> bool);

/// In the order of [`NAMES`].
const RULES: [Rule; 5] = [
    ("a whole number from 1 to 4294967295", |number| {
        number >= 1.0 && f64::from(number as u32) == number
    }),
    ("a number of at least 0", |number| {
        number == 0.0 || is_positive(number)
    }),
    ("a number of milliseconds above 0", is_positive),
    ("a number above 0", is_positive),
    ("a number above 0", is_positive),
];

fn is_positive(number: f64) -> bool {
    number as f32 > 0.0 && (number as f32).is_finite()
}

impl Settings {
    /// Reads a JSON file as editors write it: in UTF-8, with or without a byte order mark, or in
    /// UTF-16 with one.
    pub fn from_json(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
            let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
            String::from_utf16_lossy(&units).into()
        };
        let text = match file.as_ref() {
            [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
        };
        serde_json::from_str(&text).map_err(|error| {
            let line = text.lines().nth(error.line().saturating_sub(1));
            let line: String = line.unwrap_or_default().trim().chars().take(120).collect();
            Error::Settings(if text.trim().is_empty() {
                format!("the file is empty; it needs {}", NAMES.join(", "))
            } else if error.is_syntax() {
                format!("not plain JSON: {error}, in `{line}`")
            } else {
                error.to_string()
            })
        })
    }

    /// Refuses numbers that were set in code as it would refuse them in a file.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let [epsilon, halflife, snap, below] =
            [self.epsilon, self.halflife, self.snap, self.below].map(f64::from);
        Self::from_numbers([self.cutoff.into(), epsilon, halflife, snap, below]).map(drop)
    }

    fn from_numbers(numbers: [f64; 5]) -> Result<Self, Error> {
        for ((name, (rule, holds)), number) in NAMES.into_iter().zip(RULES).zip(numbers) {
            Error::require(holds(number), name, rule, format_args!("{number:?}"))?;
        }
        let [_, epsilon, halflife, snap, below] = numbers.map(|number| number as f32);
        Ok(Self {
            cutoff: numbers[0] as u32,
            epsilon,
            halflife,
            snap,
            below,
        })
    }
}

// By hand, since a derived one does not say which field has the wrong type.
impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed = deserializer.is_human_readable();
        let numbers = deserializer.deserialize_struct("Settings", &NAMES, Numbers { typed })?;
        Self::from_numbers(numbers).map_err(de::Error::custom)
    }
}

struct Numbers {
    /// Whether a person may have written it, who must then name each number.
    typed: bool,
}

impl<'de> Visitor<'de> for Numbers {
    type Value = [f64; 5];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "settings by name: {}", NAMES.join(", "))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<[f64; 5], A::Error> {
        let mut found = [None; 5];
        while let Some(name) = map.next_key::<String>()? {
            let at = NAMES.iter().position(|known| *known == name);
            let at = at.ok_or_else(|| de::Error::unknown_field(&name, &NAMES))?;
            let number = map.next_value::<f64>().map_err(|error| {
                de::Error::custom(format_args!("`{name}` must be {}: {error}", RULES[at].0))
            })?;
            if found[at].replace(number).is_some() {
                return Err(de::Error::duplicate_field(NAMES[at]));
            }
        }
        complete(found)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<[f64; 5], A::Error> {
        if self.typed {
            return Err(de::Error::invalid_type(de::Unexpected::Seq, &self));
        }
        let mut found = [seq.next_element::<u32>()?.map(f64::from); 5];
        for number in &mut found[1..] {
            *number = seq.next_element::<f32>()?.map(f64::from);
        }
        complete(found)
    }
}

fn complete<E: de::Error>(found: [Option<f64>; 5]) -> Result<[f64; 5], E> {
    match found.iter().position(Option::is_none) {
        Some(at) => Err(E::missing_field(NAMES[at])),
        None => Ok(found.map(Option::unwrap_or_default)),
    }
}
