//! Small programs for the tests of checks, evidence and costs.

use crate::harness::Project;

/// Counts frames, moves `xpos` with left and right, and counts presses of A.
pub const MOVER: &str = include_str!("mover.s");
/// Adds the two fields of each case, and shows a 7.
pub const ADDER: &str = include_str!("adder.asm");

pub const MANIFEST: &str = "targets/t.toml";

/// A project whose one program, `mover`, has `rest` after its name and source.
pub fn mover(rest: &str) -> Project {
    let program = "[[program]]\nname = \"mover\"\nsource = \"mover.s\"";
    let manifest = format!("machine = \"nes-ntsc\"\n\n{program}\n{rest}\n");
    Project::with(&[(MANIFEST, &manifest), ("mover.s", MOVER)])
}

/// A project whose one program, `adder`, walks a table of 22 cases and passes.
pub fn adder() -> Project {
    Project::with(&[(MANIFEST, include_str!("adder.toml")), ("adder.asm", ADDER)])
}

/// Adds to the end of the manifest.
pub fn extend(project: &Project, more: &str) {
    project.write(MANIFEST, project.read(MANIFEST) + more + "\n");
}
