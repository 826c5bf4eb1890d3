use xxhash_rust::xxh3::xxh3_128;

/// A hash of content.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hash {
    pub value: u128,
    /// Some of the content has no bytes (a custom shape), and only its fingerprint was hashed.
    pub opaque: bool,
}

impl Hash {
    pub fn of(bytes: &[u8]) -> Self {
        Self {
            value: xxh3_128(bytes),
            opaque: false,
        }
    }
}

/// Hashes a list of small things, the same on every platform.
#[derive(Default)]
pub(crate) struct Hasher {
    bytes: Vec<u8>,
    opaque: bool,
}

impl Hasher {
    pub fn number(&mut self, number: usize) {
        self.bytes.extend((number as u64).to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.number(text.len());
        self.bytes.extend(text.as_bytes());
    }

    pub fn hash(&mut self, hash: Hash) {
        self.bytes.extend(hash.value.to_le_bytes());
        self.opaque |= hash.opaque;
    }

    /// Adds all that `others` were given.
    pub fn append<'a>(&mut self, others: impl Iterator<Item = &'a Self> + Clone) {
        let len = others.clone().map(|other| other.bytes.len()).sum();
        self.bytes.reserve(len);
        for other in others {
            self.bytes.extend_from_slice(&other.bytes);
            self.opaque |= other.opaque;
        }
    }

    /// The hash, after which it is empty again.
    pub fn take(&mut self) -> Hash {
        let value = xxh3_128(&self.bytes);
        self.bytes.clear();
        let opaque = std::mem::take(&mut self.opaque);
        Hash { value, opaque }
    }

    pub fn finish(mut self) -> Hash {
        self.take()
    }
}
