use memory_core::Error;
use serde::Serialize;

use super::encoder::{Buffer, Filter};

/// Reads private fields of a foreign type, by serializing it with the others left out.
#[derive(Default)]
pub struct Picker(Buffer);

impl Picker {
    /// The bytes of the fields of `value` that `filter` leaves in.
    #[inline]
    pub fn pick<T: Serialize>(&mut self, value: &T, filter: impl Filter) -> Result<&[u8], Error> {
        self.0.clear();
        self.0.push(value, filter)?;
        Ok(self.0.written())
    }

    /// The same for each of `values`, joined.
    #[inline]
    pub fn pick_all<I>(&mut self, values: I, filter: impl Filter) -> Result<&[u8], Error>
    where
        I: Iterator<Item: Serialize>,
    {
        self.0.clear();
        self.0.extend(values, filter)?;
        Ok(self.0.written())
    }

    /// What was picked last.
    #[inline]
    pub fn picked(&self) -> &[u8] {
        self.0.written()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[derive(Serialize)]
    enum Every {
        Unit,
        Numbers(i8, u16, i32, u64, i128, f32, f64),
        Texts { letter: char, text: String },
        Nested(Vec<Option<Every>>, BTreeMap<u8, (bool, ())>),
    }

    /// The core's tests compare its codec with bincode.
    #[test]
    fn every_data_type_is_written_as_the_codec_does_however_often_the_room_runs_out() {
        for len in [0, 1, 100, 5000] {
            let items = (0..len).map(|at| match at % 4 {
                0 => None,
                1 => Some(Every::Unit),
                2 => Some(Every::Numbers(-1, 2, -3, at as u64, -5, 0.5, -0.0)),
                _ => Some(Every::Texts {
                    letter: '\u{10348}',
                    text: "é".repeat(at % 400),
                }),
            });
            let value = Every::Nested(items.collect(), [(1, (true, ()))].into());
            let bytes = memory_core::codec::encode(&value).unwrap();
            assert!(Picker::default().pick(&value, ()).unwrap() == bytes);
        }
    }
}
