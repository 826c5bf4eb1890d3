//! What the holds, takes and steps of one world keep between them.

use crate::adapter::pager::{Pager, Picker};
use memory_core::adapter::records::Paged;

use super::engine_caches::EngineCaches;
use super::own_steps::OwnSteps;
use super::predict::Predictions;
use super::tick::shapes::Shapes;
use super::tracker::Tracker;

#[derive(Default)]
pub struct AdapterState {
    /// The tick that was last held or taken.
    pub previous: Option<Paged>,
    /// What may differ from `previous`.
    pub tracker: Tracker,
    pub engine_caches: EngineCaches,
    pub own_steps: OwnSteps,
    pub predictions: Predictions,
    /// What all its steps add up to. A take leaves it alone.
    pub seconds_stepped: f64,
    pub pager: Pager,
    pub picker: Picker,
    pub shapes: Shapes,
}
