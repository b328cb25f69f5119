//! From a program's manifest entry to its artifact.

mod generated;

pub use generated::GeneratedInclude;

use crate::{Artifact, Diagnostics, Program, Project};

/// Builds a program and writes its outputs, unless nothing has changed since it was last built.
pub fn build(project: &Project, program: &Program) -> Result<Artifact, Diagnostics> {
    let _ = (generated::generated_includes(project, program)?, generated::entry_points(program));
    todo!()
}
