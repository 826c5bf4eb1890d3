//! Values as bytes, and what keeps them. Nothing here knows a schema.

mod attribute;
mod list;
mod lives;
mod map;
mod stamp;
mod table;

mod cell;
mod recall;

mod call_log;
mod encode;
mod replica;
mod write_op;

pub use attribute::Attribute;
pub(crate) use attribute::{Attributes, differing};
pub(crate) use call_log::CallLog;
pub(crate) use cell::Cell;
pub(crate) use encode::{encode, list_cell, value_cell};
pub(crate) use list::{PagedList, same_page};
pub(crate) use lives::{LifePosition, Lives};
pub(crate) use map::Map;
pub(crate) use recall::{Recall, TakeOutcome};
pub(crate) use replica::{Replica, ReplicaEntity};
pub(crate) use stamp::{Stamp, ThrottleClock};
pub(crate) use table::{BATCH, EntityTable};
pub(crate) use write_op::WriteOp;
