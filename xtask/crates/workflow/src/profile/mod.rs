//! Where a program's bytes and cycles go, by routine and by source line.

mod report;

pub use report::{Entry, ProfileReport, SourceLine, WorstFrame};
