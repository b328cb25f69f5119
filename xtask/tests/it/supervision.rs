//! A source that makes the linked assembler run away fails its own program, and nothing else.

use crate::harness::{Project, Run};

const NES: &str = r#"machine = "nes-ntsc"
[[program]]
name = "runaway"
source = "runaway.s"
[[program]]
name = "sound"
source = "sound.s"
"#;
const SOUND_NES: &str = include_str!("../../templates/nes-asm/game.s");

/// Builds both programs, then spoils one.
#[track_caller]
fn check(spoiled: &str) -> Run {
    let files = [("targets/t.toml", NES), ("runaway.s", SOUND_NES), ("sound.s", SOUND_NES)];
    let project = Project::with(&files);
    project.retro("build runaway").passes();
    project.write("runaway.s", format!("{SOUND_NES}.segment \"CODE\"\n{spoiled}\n"));
    let run = project.retro("build").fails().says("FAIL runaway").says("runaway.s");
    assert!(!project.has("build/t/runaway.nes"), "the old image looks current");
    assert!(project.has("build/t/sound.nes"));
    run.says("ok   sound")
}

#[test]
fn a_define_that_expands_to_itself() {
    check(".define Q Q Q\nlda Q");
}

#[test]
fn huge_repeats() {
    check(".repeat 2000000000\nnop\n.endrepeat");
    check(".repeat 1000\n.repeat 1000\n.repeat 1000\nnop\n.endrepeat\n.endrepeat\n.endrepeat");
}

#[test]
fn an_expression_that_overflows_the_stack() {
    check(&format!("lda #{}0", "0+".repeat(50_000)));
}
