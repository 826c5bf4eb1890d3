//! What only a guest's copy of the timeline does.

mod following;
mod locals;
mod predicting;
