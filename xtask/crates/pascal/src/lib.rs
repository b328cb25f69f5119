//! An optimising compiler for NES Pascal: text and assets in, ca65 assembly out. It does no I/O.

pub mod assets;
pub mod builtins;
mod check;
mod compile;
mod compiled;
mod diagnostic;
pub mod hir;
mod input;
pub mod ir;
pub mod m6502;
mod output;
pub mod runtime;
mod source;
pub mod symbols;
mod syntax;

pub use check::check;
pub use compile::compile;
pub use compiled::{CodeSpan, Compiled, EntryPoint, Options, Passed};
pub use diagnostic::{Code, Diagnostic};
pub use input::{AssetFile, Input, ReadError};
pub use source::{Source, Span};
