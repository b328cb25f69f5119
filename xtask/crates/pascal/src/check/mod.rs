//! From an [`Input`] to a checked [`Program`].

pub(crate) mod rules;

use crate::hir::Program;
use crate::{Diagnostic, Input};

/// Checks a program and its assets.
pub fn check(_input: &Input) -> Result<Program, Vec<Diagnostic>> {
    todo!()
}
