use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::wire::OVERHEAD;

/// No option is larger, so that each fits a 32-bit target.
const MOST: u64 = 1 << 30;

/// Throttles and limits. A server and a client that differ in `max_packet_bytes` or
/// `max_list_bytes` refuse each other.
///
/// They load with serde, or [from a file](Self::from_json). A missing option keeps its default; an
/// unknown or repeated one is refused. `from_json`, or else the side that is given them, refuses one
/// that is out of range, and names it.
///
/// In code, start from `SyncOptions::default()` and call the method that is named after each
/// option. No limit may be larger than 2³⁰.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "options by name")]
#[non_exhaustive]
pub struct SyncOptions {
    /// The least number of ticks between two sends of a server's field, by `Struct.field`. An
    /// entry replaces the field's own `throttle`; 0 turns it off.
    #[serde(deserialize_with = "throttles")]
    pub throttles: BTreeMap<String, u64>,
    /// The same for the fields of the client's structs.
    #[serde(deserialize_with = "throttles")]
    pub client_throttles: BTreeMap<String, u64>,
    /// The longest packet that is made or accepted. The default is 1 MiB, and the least is 256
    /// bytes.
    ///
    /// A value, an item of a list, an attribute, the arguments of a call and the schema must each
    /// be at least 32 bytes shorter than this.
    #[serde(deserialize_with = "whole")]
    pub max_packet_bytes: usize,
    /// The most bytes in one list. The default is 16 MiB.
    #[serde(deserialize_with = "whole")]
    pub max_list_bytes: usize,
    /// The most packets of one sender that wait for the next frame. The default is 4,096. A client
    /// holds back writes that would exceed it.
    #[serde(deserialize_with = "whole")]
    pub max_queued_packets: usize,
    /// The most bytes of one sender's packets that wait for the next frame. The default is 64 MiB,
    /// and it must be at least `max_packet_bytes`.
    ///
    /// On a client, it also limits how much of the first synchronization arrives in one frame, the
    /// client's own unanswered writes, and a tick whose last packet has not come.
    #[serde(deserialize_with = "whole")]
    pub max_queued_bytes: usize,
    /// The most function calls that wait to be run, or to be sent. The default is 4,096.
    ///
    /// Beyond it, `call` and `request` fail, and a client drops the oldest calls that it has
    /// received and reports [`Error::Limit`]. The server refuses requests while the waiting calls
    /// fill half of this or half of `max_queued_bytes`, which leaves room for its own calls.
    #[serde(deserialize_with = "whole")]
    pub max_queued_calls: usize,
    /// For how many ticks calls and clients' writes are remembered. The default is 300. A deeper
    /// rollback is reported as [`Error::Forgotten`].
    #[serde(deserialize_with = "whole")]
    pub history_ticks: u64,
}

impl Default for SyncOptions {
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

impl SyncOptions {
    /// Reads the content of a JSON file, in UTF-8 or, after a byte order mark, UTF-16.
    ///
    /// The names of throttled fields are checked later, by the side that has them.
    ///
    /// The error for bad syntax quotes the line.
    ///
    /// ```
    /// let file = r#"{ "throttles": { "Torch.fuel": 60 }, "max_packet_bytes": 65536 }"#;
    /// let options = memory_sync::SyncOptions::from_json(file)?;
    /// assert_eq!(options.history_ticks, 300);
    /// # Ok::<(), memory_sync::Error>(())
    /// ```
    pub fn from_json(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(file.as_ref());
        if is_malformed {
            return Err(Error::Options(
                "the file is not Unicode text: write it as UTF-8".into(),
            ));
        }
        let refuse = |cause: &dyn fmt::Display, line| {
            let line = text.lines().take(line).last().unwrap_or_default().trim();
            let line = &line[..line.floor_char_boundary(120)];
            Error::Options(format!("{cause}, in {line:?}"))
        };
        if text.trim_start().starts_with('[') {
            // Serde would read it as the options in their order of declaration.
            return Err(refuse(&"expected options by name, and not a list", 1));
        }
        let mut json = serde_json::Deserializer::from_str(&text);
        let read = serde_path_to_error::deserialize(&mut json);
        let own: Self = read.map_err(|error| refuse(&error, error.inner().line()))?;
        json.end().map_err(|error| refuse(&error, error.line()))?;
        own.validate().map(|()| own)
    }

    /// Replaces [`throttles`](field@Self::throttles) with these pairs, such as
    /// `[("Torch.fuel", 5)]`.
    #[must_use]
    pub fn throttles(mut self, pairs: impl IntoIterator<Item = (impl Into<String>, u64)>) -> Self {
        self.throttles = by_path(pairs);
        self
    }

    /// Replaces [`client_throttles`](field@Self::client_throttles) in the same way.
    #[must_use]
    pub fn client_throttles(
        mut self,
        pairs: impl IntoIterator<Item = (impl Into<String>, u64)>,
    ) -> Self {
        self.client_throttles = by_path(pairs);
        self
    }

    /// Sets [`max_packet_bytes`](field@Self::max_packet_bytes).
    #[must_use]
    pub fn max_packet_bytes(mut self, max_packet_bytes: usize) -> Self {
        self.max_packet_bytes = max_packet_bytes;
        self
    }

    /// Sets [`max_list_bytes`](field@Self::max_list_bytes).
    #[must_use]
    pub fn max_list_bytes(mut self, max_list_bytes: usize) -> Self {
        self.max_list_bytes = max_list_bytes;
        self
    }

    /// Sets [`max_queued_packets`](field@Self::max_queued_packets).
    #[must_use]
    pub fn max_queued_packets(mut self, max_queued_packets: usize) -> Self {
        self.max_queued_packets = max_queued_packets;
        self
    }

    /// Sets [`max_queued_bytes`](field@Self::max_queued_bytes).
    #[must_use]
    pub fn max_queued_bytes(mut self, max_queued_bytes: usize) -> Self {
        self.max_queued_bytes = max_queued_bytes;
        self
    }

    /// Sets [`max_queued_calls`](field@Self::max_queued_calls).
    #[must_use]
    pub fn max_queued_calls(mut self, max_queued_calls: usize) -> Self {
        self.max_queued_calls = max_queued_calls;
        self
    }

    /// Sets [`history_ticks`](field@Self::history_ticks).
    #[must_use]
    pub fn history_ticks(mut self, history_ticks: u64) -> Self {
        self.history_ticks = history_ticks;
        self
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.validate_ranges().map_err(Error::Options)?;
        if self.max_queued_bytes < self.max_packet_bytes {
            return Err(Error::Options(format!(
                "`max_queued_bytes` ({}) must be at least `max_packet_bytes` ({})",
                self.max_queued_bytes, self.max_packet_bytes
            )));
        }
        Ok(())
    }

    fn validate_ranges(&self) -> Result<(), String> {
        for (name, least, number) in [
            ("max_packet_bytes", 256, self.max_packet_bytes as u64),
            ("max_list_bytes", 1, self.max_list_bytes as u64),
            ("max_queued_packets", 1, self.max_queued_packets as u64),
            ("max_queued_bytes", 256, self.max_queued_bytes as u64),
            ("max_queued_calls", 1, self.max_queued_calls as u64),
            ("history_ticks", 0, self.history_ticks),
        ] {
            if !(least..=MOST).contains(&number) {
                return Err(format!(
                    "found {number}, expected a whole number from {least} to {MOST} for `{name}`"
                ));
            }
        }
        Ok(())
    }

    /// Fails unless a value of `len` bytes fits a packet.
    pub(crate) fn fit_value(&self, len: usize) -> Result<(), Error> {
        within("max_packet_bytes", self.max_packet_bytes, len + OVERHEAD)
    }
}

fn by_path(pairs: impl IntoIterator<Item = (impl Into<String>, u64)>) -> BTreeMap<String, u64> {
    let pairs = pairs.into_iter();
    pairs.map(|(path, ticks)| (path.into(), ticks)).collect()
}

pub(crate) fn within(name: &'static str, limit: usize, amount: usize) -> Result<(), Error> {
    if amount > limit {
        return Err(Error::Limit { name, limit });
    }
    Ok(())
}

/// Accepts `1e6` too.
fn whole<'de, D: Deserializer<'de>, T: TryFrom<u64>>(input: D) -> Result<T, D::Error> {
    let number = match input.is_human_readable() {
        true => f64::deserialize(input)?,
        false => u64::deserialize(input)? as f64,
    };
    let whole = (number as u64).min(MOST);
    let whole = T::try_from(whole).ok().filter(|_| whole as f64 == number);
    let expected = format!("a whole number from 0 to {MOST}");
    whole.ok_or_else(|| de::Error::invalid_value(de::Unexpected::Float(number), &&*expected))
}

/// Serde's own map would let the last of two entries with one name win.
fn throttles<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, u64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Ticks(#[serde(deserialize_with = "whole")] u64);

    struct Throttles;

    impl<'de> Visitor<'de> for Throttles {
        type Value = BTreeMap<String, u64>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(r#"throttles, such as {"Torch.fuel": 5}"#)
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut all = BTreeMap::new();
            while let Some((name, Ticks(ticks))) = map.next_entry::<String, _>()? {
                if all.insert(name.clone(), ticks).is_some() {
                    return Err(de::Error::custom(format!("duplicate throttle `{name}`")));
                }
            }
            Ok(all)
        }
    }

    input.deserialize_map(Throttles)
}
