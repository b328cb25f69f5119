//! Builds, verifies and cost-gates ZX Spectrum and NES programs from the manifests in `targets/`.

pub mod artifact;
mod build;
pub mod cache;
pub mod cases;
pub mod costs;
mod diagnostic;
pub mod driver;
pub mod event;
mod evidence;
mod examine;
pub mod files;
mod forms;
pub mod isolation;
mod located;
pub mod profile;
mod project;
mod reader;
pub mod routine;
pub mod run;
pub mod wording;

pub use artifact::Artifact;
pub use build::{GeneratedInclude, PascalAssets, PascalFailure, PascalJob, build, compile_pascal};
pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity, nearest};
pub use evidence::EVIDENCE_FORMAT;
pub use examine::{AllowedFault, Catcher, MeantToFail};
pub use forms::{Expression, OneOrMany};
pub use located::{Located, parse_toml};
pub use project::{
    Define, Language, Machine, Program, Project, Selection, Shard, Target, Toolchain, check_name,
    manifest_schema,
};
pub use reader::{Dependencies, Input, InputKind, Reader};

/// How the tool signs what it records.
const TOOL_NAME: &str = "cargo-retro";
const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

fn tool_with_version() -> String {
    format!("{TOOL_NAME} {TOOL_VERSION}")
}
