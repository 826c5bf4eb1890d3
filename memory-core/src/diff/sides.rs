use std::collections::BTreeMap;

/// Each key of either side, in order, with what the two sides have under it. It lines up the
/// parts of two ticks for a [`Diff`](crate::Diff).
pub fn side_by_side<K: Ord, T>(
    sides: [impl IntoIterator<Item = (K, T)>; 2],
) -> impl Iterator<Item = (K, [Option<T>; 2])> {
    let mut pairs: BTreeMap<K, [Option<T>; 2]> = BTreeMap::new();
    for (side, items) in sides.into_iter().enumerate() {
        for (key, item) in items {
            pairs.entry(key).or_default()[side] = Some(item);
        }
    }
    pairs.into_iter()
}
