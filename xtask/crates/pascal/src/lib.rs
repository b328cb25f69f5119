//! An optimising compiler for NES Pascal: text and assets in, ca65 assembly out. It does no I/O.

mod asset_list;
pub mod assets;
pub mod builtins;
mod check;
mod code;
mod codegen;
mod compile;
mod compiled;
mod dataflow;
mod diagnostic;
mod emit;
mod entry_points;
pub mod external;
pub mod hir;
mod input;
mod ir;
mod layout;
mod lower;
mod m6502;
mod mirroring;
mod opt;
mod output;
mod overflow;
#[cfg(test)]
mod pass_cases;
mod probing;
mod runtime;
mod sound;
mod source;
mod symbols;
mod syntax;
mod types;

pub use asset_list::{AssetId, AssetKind, AssetList};
pub use check::{check, declarations};
pub use code::Code;
pub use compile::compile;
pub use compiled::{Compiled, EntryPoint, Passed};
pub use diagnostic::Diagnostic;
pub use input::{AssetFile, Input, Layouts, Options, Probing, ReadError};
pub use mirroring::{Mirroring, UnknownMirroring};
pub use output::CodeSpan;
pub use probing::{IndexCheck, Probes};
pub use runtime::Name as RuntimeName;
pub use sound::Playing;
pub use source::{Define, Include, Source, Span};
