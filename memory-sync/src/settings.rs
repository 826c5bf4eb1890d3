use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::wire::OVERHEAD;

/// No setting is larger, so that each fits a 32-bit target.
const MOST: u64 = 1 << 30;

/// Throttles and limits. Give the server and its clients the same.
///
/// They load with serde. A missing setting keeps its default; an unknown, repeated or invalid one
/// is refused by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of settings")]
#[non_exhaustive]
pub struct Settings {
    /// The least number of ticks between two sends of a server's field, by `Struct.field`. An
    /// entry replaces the field's own `throttle`; 0 turns it off.
    #[serde(deserialize_with = "throttles")]
    pub throttles: BTreeMap<String, u64>,
    /// The same for the fields of the client's structs.
    #[serde(deserialize_with = "throttles")]
    pub client_throttles: BTreeMap<String, u64>,
    /// The longest packet that is made or accepted: 1 MiB. A value, an item of a list or the
    /// arguments of a call must be 32 bytes shorter.
    #[serde(deserialize_with = "max_packet_bytes")]
    pub max_packet_bytes: usize,
    /// The most bytes in one list: 16 MiB.
    #[serde(deserialize_with = "max_list_bytes")]
    pub max_list_bytes: usize,
    /// The most packets of one sender that wait for the next frame: 4,096.
    #[serde(deserialize_with = "max_queued_packets")]
    pub max_queued_packets: usize,
    /// The most bytes in those packets: 64 MiB.
    #[serde(deserialize_with = "max_queued_bytes")]
    pub max_queued_bytes: usize,
    /// The most calls that wait to be run, or to be sent: 4,096.
    #[serde(deserialize_with = "max_queued_calls")]
    pub max_queued_calls: usize,
    /// For how many ticks calls and clients' writes are remembered: 300. It must cover the
    /// deepest rollback.
    #[serde(deserialize_with = "history_ticks")]
    pub history_ticks: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            throttles: BTreeMap::new(),
            client_throttles: BTreeMap::new(),
            max_packet_bytes: 1 << 20,
            max_list_bytes: 16 << 20,
            max_queued_packets: 4096,
            max_queued_bytes: 64 << 20,
            max_queued_calls: 4096,
            history_ticks: 300,
        }
    }
}

impl Settings {
    /// Reads the content of a JSON file, in UTF-8 or, after a byte order mark, UTF-16.
    ///
    /// The names of throttled fields are checked later, by the side that has them.
    pub fn from_json(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        let text = text_of(file.as_ref()).ok_or_else(|| {
            Error::Settings("the file is not Unicode text: write it as UTF-8".into())
        })?;
        let text = text.trim_start_matches('\u{feff}');
        // Serde would read a list as the settings in their order of declaration.
        if text.trim().is_empty() || text.trim_start().starts_with('[') {
            let problem = "expected an object of settings; `{}` keeps all the defaults";
            return Err(Error::Settings(problem.into()));
        }
        // The syntax comes first, or `100_000` would be reported as a 100 that is too small.
        serde_json::from_str::<de::IgnoredAny>(text)
            .map_err(|error| Error::Settings(format!("{error}{}", hint(text, &error))))?;
        let settings: Self =
            serde_json::from_str(text).map_err(|error| Error::Settings(error.to_string()))?;
        settings.validate().map(|()| settings)
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.validate_ranges().map_err(Error::Settings)?;
        if self.max_queued_bytes < self.max_packet_bytes {
            return Err(Error::Settings(format!(
                "`max_queued_bytes` ({}) must be at least `max_packet_bytes` ({})",
                self.max_queued_bytes, self.max_packet_bytes
            )));
        }
        Ok(())
    }

    /// Fails unless a value of `len` bytes fits a packet.
    pub(crate) fn fit_value(&self, len: usize) -> Result<(), Error> {
        within("max_packet_bytes", self.max_packet_bytes, len + OVERHEAD)
    }
}

pub(crate) fn within(name: &'static str, limit: usize, amount: usize) -> Result<(), Error> {
    if amount > limit {
        return Err(Error::Limit { name, limit });
    }
    Ok(())
}

fn text_of(file: &[u8]) -> Option<String> {
    let unit = match file {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8(file.to_vec()).ok(),
    };
    let (pairs, []) = file.as_chunks() else {
        return None;
    };
    String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok()
}

/// Names the habits from other formats for which serde_json has only a general message.
fn hint(text: &str, error: &serde_json::Error) -> &'static str {
    let line = text.lines().nth(error.line().saturating_sub(1));
    let rest =
        line.and_then(|line| line.get(line.floor_char_boundary(error.column().max(1) - 1)..));
    match rest.and_then(|rest| rest.chars().next()) {
        _ if error.is_eof() => "",
        Some('}' | ']') => ": remove any comma before the closing bracket",
        Some('`') => ": remove the Markdown fence",
        Some('N' | 'I') => ": JSON has no NaN, Infinity or None; write a whole number",
        Some('/' | '#') => ": JSON has no comments",
        Some('\'' | '“' | '”' | '‘' | '’') => ": JSON needs straight double quotes",
        Some('\u{a0}') => ": that is a no-break space, and JSON needs a plain one",
        Some('_' | '0'..='9') => {
            ": write a number as plain digits, with no separator or leading zero"
        }
        _ => "",
    }
}

/// Reads a whole number for the setting `name`, however it is spelled: `5`, `5.0` or `1e6`.
#[derive(Clone, Copy)]
struct Whole<'a> {
    name: &'a str,
    least: u64,
}

impl Whole<'_> {
    fn check(self, number: u64) -> Result<u64, String> {
        if (self.least..=MOST).contains(&number) {
            return Ok(number);
        }
        Err(format!(
            "found {number}, expected {}",
            &self as &dyn de::Expected
        ))
    }
}

impl Visitor<'_> for Whole<'_> {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, least } = self;
        write!(f, "a whole number from {least} to {MOST} for `{name}`")
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<u64, E> {
        self.check(number).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<u64, E> {
        let negative = |_| E::invalid_value(de::Unexpected::Signed(number), &self);
        self.visit_u64(number.try_into().map_err(negative)?)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<u64, E> {
        if number as u64 as f64 != number {
            return Err(E::invalid_value(de::Unexpected::Float(number), &self));
        }
        self.visit_u64(number as u64)
    }
}

impl<'de> DeserializeSeed<'de> for Whole<'_> {
    type Value = u64;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<u64, D::Error> {
        input.deserialize_u64(self)
    }
}

macro_rules! ranges {
    ($($name:ident: $type:ty, from $least:expr;)*) => {
        $(fn $name<'de, D: Deserializer<'de>>(input: D) -> Result<$type, D::Error> {
            let whole = Whole { name: stringify!($name), least: $least };
            whole.deserialize(input).map(|number| number as $type)
        })*

        impl Settings {
            fn validate_ranges(&self) -> Result<(), String> {
                $(Whole { name: stringify!($name), least: $least }.check(self.$name as u64)?;)*
                Ok(())
            }
        }
    };
}
ranges! {
    max_packet_bytes: usize, from 256;
    max_list_bytes: usize, from 1;
    max_queued_packets: usize, from 1;
    max_queued_bytes: usize, from 256;
    max_queued_calls: usize, from 1;
    history_ticks: u64, from 0;
}

fn throttles<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, u64>, D::Error> {
    struct Throttles;

    impl<'de> Visitor<'de> for Throttles {
        type Value = BTreeMap<String, u64>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(r#"throttles, such as {"Torch.fuel": 5}"#)
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut all = BTreeMap::new();
            while let Some(name) = map.next_key::<String>()? {
                let ticks = map.next_value_seed(Whole {
                    name: &name,
                    least: 0,
                })?;
                if all.insert(name.clone(), ticks).is_some() {
                    return Err(de::Error::custom(format!("duplicate throttle `{name}`")));
                }
            }
            Ok(all)
        }
    }

    input.deserialize_map(Throttles)
}
