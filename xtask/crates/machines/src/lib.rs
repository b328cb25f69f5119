//! The machines crate.
