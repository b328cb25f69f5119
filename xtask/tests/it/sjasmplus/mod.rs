//! sjasmplus: its dialect in the linked assembler, the files that it writes, and the real tool.
//!
//! No package archive has sjasmplus, so CI goes by what version 1.23.1 wrote for the sources here.
//! `game.sld` is from `sjasmplus --fullpath --sld=game.sld game.asm`.

mod by_hand;

use crate::building::{SPECTRUM, code, last_block, program};
use crate::harness::Project;

const GAME: &str = include_str!("game.asm");
const CHECKS: &str = r#"
[[program.run]]
until = { label = "hold" }
expect = { result = 9, "game.hero.score" = 1000, "game.hero.at.x" = 1000, "game.hero.at.y" = 0 }
[[program.routine]]
entry = "game.next"
inputs = { n = "a" }
outputs = { a = "(n + 1) & 255" }
"#;
const LINKED: &str = "syntax = \"sjasmplus\"";

/// A line of `dialect.txt`.
struct Case {
    is_refused: bool,
    source: String,
    bytes: &'static str,
}

#[test]
fn the_linked_assembler_makes_the_same_bytes_or_names_the_real_one() {
    let (project, cases) = dialect(LINKED);
    let said = project.retro("build").fails().output();
    for (index, Case { is_refused, source, bytes }) in cases.iter().enumerate() {
        assert_eq!(made(&project, index), if *is_refused { "-" } else { bytes }, "{source}");
        if *is_refused && *bytes != "-" {
            let failure = said.split("FAIL ").find(|it| it.starts_with(&format!("p{index}:")));
            assert!(failure.unwrap().contains("add `toolchain = \"sjasmplus\"`"), "{source}");
        }
    }
}

#[test]
fn the_linked_assembler_knows_modules_structures_and_the_entry() {
    for source in [GAME, &GAME.replace("savetap \"game.tap", "savesna \"game.sna")] {
        holds_its_checks(&program(SPECTRUM, &format!("{LINKED}{CHECKS}"), &[("game.asm", source)]));
    }
}

#[test]
fn a_ready_tape_and_its_sld_give_symbols_lines_and_proofs() {
    let linked = program(SPECTRUM, LINKED, &[("game.asm", GAME)]);
    linked.retro("build").passes();
    let files = [("game.tap", ""), ("game.asm", GAME), ("game.sld", include_str!("game.sld"))];
    let project = program(SPECTRUM, &format!("symbols = \"game.sld\"{CHECKS}"), &files);
    project.write("game.tap", linked.bytes("build/t/p.tap"));
    holds_its_checks(&project);
    project.write("game.sld", project.read("game.sld").replace('\n', "  \r\n \n"));
    holds_its_checks(&project);
    project.replace("game.sld", "|T|", "T");
    project.retro("build").fails().says("not a line of an SLD file").says("game.sld:");
}

#[test]
fn blocks_go_where_their_origins_say_and_may_not_overlap() {
    let source = " org $8004\nlate jr late\n org $8000\nearly dw late\n end late\n";
    let project = program(SPECTRUM, LINKED, &[("p.asm", source)]);
    assert_eq!(code(&project), [4, 0x80, 0, 0, 0x18, 0xFE]);
    assert!(project.read("build/t/p.sym").contains("late\tEQU 08004H"));
    assert!(project.read("build/t/p.lst").contains("8004  18FE"));
    project.replace("p.asm", "$8000", "$8003");
    project.retro("build").fails().says("this overwrites $8004");
}

#[test]
fn a_source_in_its_syntax_is_told_which_line_the_manifest_needs() {
    let project = program(SPECTRUM, "", &[("game.asm", GAME)]);
    project.retro("build").fails().says("add `syntax = \"sjasmplus\"`");
}

/// The checks pass, on the right lines, and each fails when it is wrong.
#[track_caller]
fn holds_its_checks(project: &Project) {
    project.retro("verify").passes().says("proved for all 256 inputs");
    assert!(project.read("build/t/p.lst").contains("3C               26  next:   inc a"));
    let manifest = project.read("targets/t.toml");
    // 1256 has the same low byte.
    for (right, wrong) in
        [("score\" = 1000", "score\" = 1256"), ("x\" = 1000", "x\" = 232"), ("n + 1", "n + 2")]
    {
        project.replace("targets/t.toml", right, wrong);
        project.retro("verify").fails().never_says("does not fit");
        project.write("targets/t.toml", &manifest);
    }
}

/// A program for each case, built by way of `key`.
fn dialect(key: &str) -> (Project, Vec<Case>) {
    let case = |line: &'static str| {
        let (source, bytes) = line[8..].rsplit_once(" => ").unwrap();
        let source = format!(" org $8000\n{}\n", source.replace(" | ", "\n"));
        Case { is_refused: line.starts_with("refused"), source, bytes }
    };
    let lines = include_str!("dialect.txt").lines().filter(|line| !line.starts_with('#'));
    let cases: Vec<_> = lines.map(case).collect();
    let (project, mut manifest) = (Project::empty(), "machine = \"zx-spectrum-48k\"\n".to_owned());
    for (index, case) in cases.iter().enumerate() {
        project.write(&format!("{index}.asm"), &case.source);
        manifest += &format!("[[program]]\nname = 'p{index}'\nsource = '{index}.asm'\n{key}\n");
    }
    project.write("targets/t.toml", manifest);
    (project, cases)
}

fn made(project: &Project, index: usize) -> String {
    let tape = format!("build/t/p{index}.tap");
    if !project.has(&tape) {
        return "-".into();
    }
    last_block(&project.bytes(&tape)).iter().map(|byte| format!("{byte:02x}")).collect()
}
