use crate::Held;
use crate::held::Beside;

impl Held {
    /// Whether a take of either tick is sure to give the same state.
    ///
    /// Equal digests do not say that. They leave out local rows, what lies beside the image, and all
    /// but the bounds of a custom shape. Where those cannot be compared, the answer is no.
    pub fn is_same_state(&self, right: &Held) -> bool {
        let left = self;
        let (hash, other) = (left.hash(), right.hash());
        let has_same_locals = || match (&left.0.locals, &right.0.locals) {
            (Some(left), Some(right)) => left.is_same_state(right),
            (left, right) => left.is_none() && right.is_none(),
        };
        // Equal digests have rows of equal ids.
        let mut rows = left.rows().zip(right.rows());
        hash.value == other.value
            && !(hash.opaque || other.opaque)
            && beside(left).is_some_and(|left| Some(left) == beside(right))
            && has_same_locals()
            && rows.all(|((_, left), (_, right))| left.is_same_state(right))
    }
}

/// What the image lacks, if bytes can carry it.
fn beside(held: &Held) -> Option<Vec<u8>> {
    match &held.0.beside {
        Beside::Nothing => Some(Vec::new()),
        Beside::Live(live) => live.pack().ok(),
        Beside::Received(received) => Some(received.bytes.clone()),
    }
}
