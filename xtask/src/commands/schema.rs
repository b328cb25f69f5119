//! `schema`: the JSON Schema of the manifests, for editors.

use crate::{
    error::{Outcome, PASSED},
    output,
};

pub fn run() -> Outcome {
    output::print(&format!("{:#}\n", retro_workflow::manifest_schema()))?;
    Ok(PASSED)
}
