//! The pascal crate.
