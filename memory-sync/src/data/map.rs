/// Its keys are ids that the server chose, so the hash need not resist a flood.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
