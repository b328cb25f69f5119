//! The workflow crate.

pub mod costs;
pub mod event;
pub mod profile;
mod wording;
