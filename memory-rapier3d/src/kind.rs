/// The [`Held::kind`](memory_core::Held::kind) of what this crate holds.
pub const KIND: &str = "rapier3d";
