//! An optimising compiler for NES Pascal: text and assets in, ca65 assembly out. It does no I/O.

pub mod assets;
pub mod builtins;
mod check;
mod codegen;
mod compile;
mod compiled;
mod dataflow;
mod diagnostic;
mod entry_points;
pub mod hir;
mod input;
mod ir;
mod layout;
mod lower;
mod m6502;
mod opt;
mod output;
mod overflow;
#[cfg(test)]
mod pass_cases;
mod runtime;
mod source;
mod symbols;
mod syntax;

pub use check::check;
pub use compile::compile;
pub use compiled::{CodeSpan, Compiled, EntryPoint, Options, Passed};
pub use diagnostic::{Code, Diagnostic};
pub use input::{AssetFile, Input, ReadError};
pub use source::{Source, Span};
