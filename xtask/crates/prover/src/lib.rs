//! The prover crate.
