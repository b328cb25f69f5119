//! One module for each subcommand: its arguments, and what it asks of the library.

pub mod bench;
pub mod bench_diff;
pub mod build;
pub mod check;
pub mod completions;
pub mod coverage;
pub mod explore;
pub mod init;
pub mod pascal;
pub mod profile;
pub mod release_check;
pub mod run;
pub mod schema;
pub mod verify;
