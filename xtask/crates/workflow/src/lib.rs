//! Builds, verifies and cost-gates ZX Spectrum and NES programs from the manifests in `targets/`.
//!
//! - [`Project`] reads the manifests, and [`Project::select`] chooses among their programs.
//! - [`build`] makes one program's [`Artifact`]; [`BuildScript`] does that for a `build.rs`.
//! - [`driver`] has the commands, which report through one stream of [`event`]s.
//! - [`compile_pascal`] is the NES Pascal compiler with no project.
//!
//! Every error is a [`Diagnostic`], which displays with its source line.
//!
//! ```no_run
//! use retro_workflow::{Project, build};
//!
//! let project = Project::discover(".")?;
//! for program in project.programs() {
//!     let artifact = build(&project, program)?;
//!     println!("{}: {} bytes", artifact.path, artifact.payload.bytes().len());
//! }
//! # Ok::<(), retro_workflow::Diagnostics>(())
//! ```
//!
//! The assembler runs in the caller's process. Limits that show in the text are enforced, but macros
//! that expand without end can still exhaust time, memory or the stack: see [`isolation`].

#![warn(missing_docs)]

pub mod artifact;
mod build;
mod cache;
mod costs;
mod coverage;
pub mod driver;
pub mod event;
mod evidence;
mod examine;
mod explore;
mod files;
mod forms;
pub mod isolation;
mod located;
mod manifest;
mod metric;
mod ownership;
mod profile;
mod project;
mod reader;
mod routine;
mod run;
mod script;
mod source;
mod stamps;

pub use artifact::Artifact;
pub use build::{PascalAssets, PascalFailure, PascalJob, PascalRom, build, compile_pascal};
pub use files::normalise as normalise_path;
pub use located::Located;
pub use manifest::{
    FontSheet, Language, Machine, PathOr, Program, SpriteSheet, Target, Toolchain, manifest_schema,
};
pub use ownership::ReportFiles;
pub use project::{Project, Selection, Shard};
pub use reader::{Input, InputKind};
pub use retro_diagnostic::{Diagnostic, Diagnostics, Place, Severity};
pub use retro_pascal::{AssetList, Define, Layouts};
pub use script::BuildScript;

use located::parse_toml;
use manifest::check_name;
use reader::{Dependencies, Reader};
use retro_diagnostic::wording;

/// How the tool signs what it records.
const TOOL_NAME: &str = "cargo-retro";
const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

fn tool_with_version() -> String {
    format!("{TOOL_NAME} {TOOL_VERSION}")
}
