//! The workflow crate.
