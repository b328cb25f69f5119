//! Usage, exit statuses and the three ways to call the tool.

use crate::harness::Project;

#[test]
fn help_names_the_tool_as_it_was_typed() {
    let project = Project::empty();
    project.retro("--help").passes().says("Usage: cargo-retro ");
    project.retro("retro verify --help").passes().says("Usage: cargo retro verify");
    project.retro("xtask bench-diff --help").passes().says("Usage: cargo xtask bench-diff");
}

#[test]
fn bad_usage_exits_with_2() {
    let project = Project::empty();
    project.retro("").is_refused().says("Usage");
    project.retro("verfy").is_refused().says("verify");
    project.retro("pascal game.nsp").is_refused().says("--output");
}

#[test]
fn pascal_prints_the_version() {
    Project::empty().retro("pascal -V").passes().says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn completions_know_every_command() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        Project::empty().retro(&format!("completions {shell}")).passes().says("release-check");
    }
}
