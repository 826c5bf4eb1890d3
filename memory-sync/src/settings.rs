use std::collections::BTreeMap;
use std::fmt;

use memory_core::family::{AnyNumber, read_settings};
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::wire::OVERHEAD;

/// No setting is larger, so that each fits a 32-bit target.
const MOST: u64 = 1 << 30;

/// Throttles and limits. A server and a client that differ in `max_packet_bytes` or
/// `max_list_bytes` refuse each other.
///
/// They load with serde, or [from a file](Self::from_json). A missing setting keeps its default; an
/// unknown, repeated or invalid one is refused, and `from_json` names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// The least number of ticks between two sends of a server's field, by `Struct.field`. An
    /// entry replaces the field's own `throttle`; 0 turns it off.
    pub throttles: BTreeMap<String, u64>,
    /// The same for the fields of the client's structs.
    pub client_throttles: BTreeMap<String, u64>,
    /// The longest packet that is made or accepted: 1 MiB. A value, an item of a list or the
    /// arguments of a call must be 32 bytes shorter.
    pub max_packet_bytes: usize,
    /// The most bytes in one list: 16 MiB.
    pub max_list_bytes: usize,
    /// The most packets of one sender that wait for the next frame: 4,096.
    pub max_queued_packets: usize,
    /// The most bytes in those packets: 64 MiB.
    pub max_queued_bytes: usize,
    /// The most calls that wait to be run, or to be sent: 4,096.
    pub max_queued_calls: usize,
    /// For how many ticks calls and clients' writes are remembered: 300. A deeper rollback is
    /// reported as [`Error::Forgotten`].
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
        let blame = |name: &str, cause: &str| format!("{cause} for `{name}`");
        let settings: Self = read_settings(file.as_ref(), blame).map_err(Error::Settings)?;
        settings.validate().map(|()| settings)
    }

    /// Replaces [`throttles`](field@Self::throttles) with these pairs, such as `[("Torch.fuel", 5)]`.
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
        self.validate_ranges().map_err(Error::Settings)?;
        if self.max_queued_bytes < self.max_packet_bytes {
            return Err(Error::Settings(format!(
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

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let settings = UncheckedSettings::deserialize(input)?;
        settings.validate_ranges().map_err(de::Error::custom)?;
        Ok(settings)
    }
}

/// How each field is read. Ranges come afterwards, or `100_000` would be refused as a 100 that is
/// too small.
#[derive(Deserialize)]
#[serde(
    remote = "Settings",
    rename = "Settings",
    default = "Settings::default"
)]
#[serde(deny_unknown_fields, expecting = "an object of settings")]
struct UncheckedSettings {
    #[serde(deserialize_with = "throttles")]
    throttles: BTreeMap<String, u64>,
    #[serde(deserialize_with = "throttles")]
    client_throttles: BTreeMap<String, u64>,
    #[serde(deserialize_with = "size")]
    max_packet_bytes: usize,
    #[serde(deserialize_with = "size")]
    max_list_bytes: usize,
    #[serde(deserialize_with = "size")]
    max_queued_packets: usize,
    #[serde(deserialize_with = "size")]
    max_queued_bytes: usize,
    #[serde(deserialize_with = "size")]
    max_queued_calls: usize,
    #[serde(deserialize_with = "whole")]
    history_ticks: u64,
}

fn whole<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    match input.deserialize_u64(AnyNumber)? {
        number if (number as u64).min(MOST) as f64 == number => Ok(number as u64),
        number => Err(de::Error::custom(format_args!(
            "found {number:?}, expected an unsigned whole number up to {MOST}"
        ))),
    }
}

fn size<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    whole(input).map(|number| number as usize)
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
