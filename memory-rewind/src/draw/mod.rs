//! What a game draws. Nothing here touches the world.

// Each imports only from those above it.
mod moment;
mod offsets;
mod rotation;

mod sheet;
mod smoother;

mod interpolator;

pub use interpolator::Interpolator;
pub use moment::Moment;
pub use rotation::AngleOrQuaternion;
pub use smoother::Smoother;
