use memory_core::family::{AnyNumber, read_settings};
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::Error;

/// The five numbers of a [`Timeline`](crate::Timeline) and its clients'
/// [`Smoother`](crate::Smoother).
///
/// They load with serde, or [from a file](Self::from_json). One that is missing, unknown, repeated
/// or out of range is refused by name.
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

/// The name of a setting, and what it must be, in words and as a test.
type Rule = (&'static str, &'static str, fn(f64) -> bool);

/// In the order of the fields.
const RULES: [Rule; 5] = [
    ("cutoff", "a whole number from 1 to 4294967295", |number| {
        number >= 1.0 && f64::from(number as u32) == number
    }),
    ("epsilon", "a number of at least 0", |number| {
        number == 0.0 || is_positive(number)
    }),
    ("halflife", "a number of milliseconds above 0", is_positive),
    ("snap", "a number above 0", is_positive),
    ("below", "a number above 0", is_positive),
];

fn is_positive(number: f64) -> bool {
    number as f32 > 0.0 && (number as f32).is_finite()
}

impl Settings {
    /// Reads a JSON file as editors write it: in UTF-8, with or without a byte order mark, or in
    /// UTF-16 with one.
    pub fn from_json(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        let blame = |name: &str, cause: &str| match RULES.iter().find(|rule| rule.0 == name) {
            Some((_, rule, _)) => format!("`{name}` must be {rule}: {cause}"),
            None => cause.into(),
        };
        read_settings(file.as_ref(), blame).map_err(Error::Settings)
    }

    /// Sets [`cutoff`](field@Self::cutoff).
    #[must_use]
    pub fn cutoff(self, cutoff: u32) -> Self {
        Self { cutoff, ..self }
    }

    /// Sets [`epsilon`](field@Self::epsilon).
    #[must_use]
    pub fn epsilon(self, epsilon: f32) -> Self {
        Self { epsilon, ..self }
    }

    /// Sets [`halflife`](field@Self::halflife).
    #[must_use]
    pub fn halflife(self, halflife: f32) -> Self {
        Self { halflife, ..self }
    }

    /// Sets [`snap`](field@Self::snap).
    #[must_use]
    pub fn snap(self, snap: f32) -> Self {
        Self { snap, ..self }
    }

    /// Sets [`below`](field@Self::below).
    #[must_use]
    pub fn below(self, below: f32) -> Self {
        Self { below, ..self }
    }

    /// Refuses numbers that were set in code as it would refuse them in a file.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let [epsilon, halflife, snap, below] =
            [self.epsilon, self.halflife, self.snap, self.below].map(f64::from);
        Self::from_numbers([self.cutoff.into(), epsilon, halflife, snap, below]).map(drop)
    }

    fn from_numbers(numbers: [f64; 5]) -> Result<Self, Error> {
        for ((name, rule, holds), number) in RULES.into_iter().zip(numbers) {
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

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let read = UncheckedSettings::deserialize(input)?;
        let numbers = [
            read.cutoff,
            read.epsilon,
            read.halflife,
            read.snap,
            read.below,
        ];
        Self::from_numbers(numbers).map_err(de::Error::custom)
    }
}

/// The numbers as they were written, before a cast can hide that one is out of range.
#[derive(Deserialize)]
#[serde(
    rename = "Settings",
    deny_unknown_fields,
    expecting = "settings by name"
)]
struct UncheckedSettings {
    #[serde(deserialize_with = "written_u32")]
    cutoff: f64,
    #[serde(deserialize_with = "written_f32")]
    epsilon: f64,
    #[serde(deserialize_with = "written_f32")]
    halflife: f64,
    #[serde(deserialize_with = "written_f32")]
    snap: f64,
    #[serde(deserialize_with = "written_f32")]
    below: f64,
}

fn written_u32<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    match input.is_human_readable() {
        true => input.deserialize_f64(AnyNumber),
        false => input.deserialize_u32(AnyNumber),
    }
}

fn written_f32<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    match input.is_human_readable() {
        true => input.deserialize_f64(AnyNumber),
        false => input.deserialize_f32(AnyNumber),
    }
}
