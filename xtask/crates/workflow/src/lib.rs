//! Builds, verifies and cost-gates ZX Spectrum and NES programs from the manifests in `targets/`.

pub mod artifact;
mod build;
pub mod cache;
pub mod costs;
mod diagnostic;
pub mod event;
pub mod files;
pub mod isolation;
mod located;
pub mod profile;
mod project;
mod reader;
pub mod routine;
mod wording;

pub use artifact::Artifact;
pub use build::{GeneratedInclude, build};
pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity, nearest};
pub use located::{Located, parse_toml};
pub use project::{
    Define, Language, Machine, Program, Project, Selection, Shard, Target, Toolchain, check_name,
    manifest_schema,
};
pub use reader::{Dependencies, Input, InputKind, Reader};
