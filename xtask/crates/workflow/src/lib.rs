//! The workflow crate.

pub mod costs;
pub mod event;
mod wording;
