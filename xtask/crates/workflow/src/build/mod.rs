//! From a program's manifest entry to its artifact.

use serde::{Deserialize, Serialize};

use crate::{Artifact, Diagnostic, Diagnostics, Program, Project};

/// Builds a program and writes its outputs, unless nothing has changed since it was last built.
pub fn build(project: &Project, program: &Program) -> Result<Artifact, Diagnostics> {
    let _ = (project, generated_includes(project, program)?);
    todo!()
}

/// A file that the tool makes from the manifest. Any source includes it by its bare name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GeneratedInclude {
    pub name: String,
    pub text: String,
}

/// The program's case tables, which have to follow from its manifest entry alone.
fn generated_includes(_: &Project, _: &Program) -> Result<Vec<GeneratedInclude>, Diagnostic> {
    Ok(Vec::new())
}
