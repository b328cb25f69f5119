//! The pascal crate.

pub mod assets;
pub mod builtins;
mod check;
mod diagnostic;
pub mod hir;
mod input;
mod source;

pub use check::check;
pub use diagnostic::{Code, Diagnostic};
pub use input::{AssetFile, Input, ReadError};
pub use source::{Source, Span};
