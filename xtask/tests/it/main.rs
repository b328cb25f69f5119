//! End-to-end tests: the real binary in a temporary project. One module per topic.

pub mod harness;

mod command_line;
mod init;
mod reports;
mod supervision;
mod watch;
