//! Files that the tool makes from the manifest.

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Program, Project};

/// Any source includes one of these by its bare name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GeneratedInclude {
    pub name: String,
    pub text: String,
}

/// The program's case tables, which have to follow from the manifest alone.
pub(super) fn generated_includes(
    _project: &Project,
    _program: &Program,
) -> Result<Vec<GeneratedInclude>, Diagnostic> {
    Ok(Vec::new())
}

/// The Pascal routines that checks name, which the compiler has to keep callable.
pub(super) fn entry_points(program: &Program) -> Vec<String> {
    program.routine.iter().map(|routine| routine.entry.value.clone()).collect()
}
