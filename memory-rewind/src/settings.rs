use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::Error;

/// How far a [`Timeline`](crate::Timeline) goes back, and how the jump that this makes is hidden.
///
/// A timeline and a session read `cutoff`. A [`Smoother`](crate::Smoother) and an
/// [`Interpolator`](crate::Interpolator) read the other four. Of those, `epsilon`, `snap` and
/// `below` are lengths, so scale them if your unit is the pixel.
///
/// They load with serde, or [from a file](Self::from_json), which must have all five. One that is
/// unknown or repeated is refused by name. So is one that is out of range: by `from_json`, or else
/// by whatever uses it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "settings by name")]
#[non_exhaustive]
pub struct Settings {
    /// In ticks, the furthest that the world goes back, and the furthest that it may lag the
    /// clock. At least 1; 12 by default.
    #[serde(deserialize_with = "whole")]
    pub cutoff: u32,
    /// The difference that is tolerated: a jump up to this size starts no fade. At least 0; 0.01 by
    /// default.
    pub epsilon: f32,
    /// In milliseconds, the time in which half of a jump fades from view. Above 0; 100 by default.
    pub halflife: f32,
    /// A jump above this size is shown at once. Above 0; 2 by default.
    pub snap: f32,
    /// A fade ends once less than this is left of it. Above 0; 0.001 by default.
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

impl Settings {
    /// Reads a JSON file as editors write it: in UTF-8, with or without a byte order mark, or in
    /// UTF-16 with one.
    ///
    /// The error names the setting that is wrong, and quotes a line that cannot be parsed.
    pub fn from_json(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(file.as_ref());
        if is_malformed {
            return Err(Error::Settings(
                "the file is not Unicode text: write it as UTF-8".into(),
            ));
        }
        let refuse = |cause: &dyn fmt::Display, line| {
            let line = text.lines().take(line).last().unwrap_or_default().trim();
            let line = &line[..line.floor_char_boundary(120)];
            Error::Settings(format!("{cause}, in {line:?}"))
        };
        if text.trim_start().starts_with('[') {
            // Serde would read it as the settings in their order of declaration.
            return Err(refuse(&"expected settings by name, and not a list", 1));
        }
        let mut json = serde_json::Deserializer::from_str(&text);
        let read = serde_path_to_error::deserialize(&mut json);
        let own: Self = read.map_err(|error| refuse(&error, error.inner().line()))?;
        json.end().map_err(|error| refuse(&error, error.line()))?;
        let checked = own.check().map(|()| own);
        checked.map_err(|error| Error::Settings(error.to_string()))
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

    pub(crate) fn check(&self) -> Result<(), Error> {
        Error::require(self.cutoff > 0, "cutoff", "at least 1", self.cutoff)?;
        let is_tolerance = self.epsilon >= 0.0 && self.epsilon.is_finite();
        Error::require(
            is_tolerance,
            "epsilon",
            "a number of at least 0",
            self.epsilon,
        )?;
        for (name, number) in [
            ("halflife", self.halflife),
            ("snap", self.snap),
            ("below", self.below),
        ] {
            Error::require(
                number > 0.0 && number.is_finite(),
                name,
                "a number above 0",
                number,
            )?;
        }
        Ok(())
    }
}

/// Accepts `12.0` too, which tools with one type of number write.
fn whole<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    if !input.is_human_readable() {
        return u32::deserialize(input);
    }
    match f64::deserialize(input)? {
        number if f64::from(number as u32) == number => Ok(number as u32),
        number => Err(de::Error::invalid_value(
            de::Unexpected::Float(number),
            &"a whole number of ticks",
        )),
    }
}
