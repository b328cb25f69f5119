//! The lines and branch directions that the runs reach.

use crate::guests::{MANIFEST, mover};
use crate::harness::Project;

const TWO_RUNS: &str =
    r#"run = [{ until = { frame = 5 } }, { pad1 = "1:right", until = { frame = 5 } }]"#;

const FOLDED: &str = "program P;
const Debug = false;
var N, A, B: byte;
procedure Never; begin
    B := 9
end;
procedure Update;
var Unused: byte;
begin
    inc(N);
    Unused := N;
    if nes.controller_down(1, nes.button_b) then
        Unused := 1;
    if N = 200 then
        A := 7
    else
        A := 7;
    if Debug then
        Never;
    case N of
        1: B := 1;
        100: B := 1
    end;
    repeat dec(A)
    until A < 9
end;
begin
    N := 0; A := 0; B := 0; nes.set_background_color($0F);
    nes.on_update(Update); nes.run
end.
";

fn project(machine: &str, file: &str, source: &str, run: &str) -> Project {
    let manifest = format!(
        "machine = \"{machine}\"\n[[program]]\nname = \"p\"\nsource = \"{file}\"\n[[program.run]]\n{run}\n"
    );
    Project::with(&[(MANIFEST, &manifest), (file, source)])
}

/// The records of the LCOV file that begin with this, without it.
fn records(project: &Project, kind: &str) -> String {
    project.retro("coverage --lcov out.info").passes().never_says("note");
    let text = project.read("out.info");
    text.lines().filter_map(|line| line.strip_prefix(kind)).collect::<Vec<_>>().join(" ")
}

#[test]
fn assembly_is_shown_by_file_and_as_marked_source() {
    let project = mover(TWO_RUNS);
    project.replace("mover.s", "; end of move", "; <b>end</b>");
    project.retro("coverage --report c.html").passes().reads_as("table");
    let page = project.read("c.html");
    assert!(
        page.contains(r#"<tr class="bad"><td class="number">65</td><td class="number">0</td>"#),
        "{page}"
    );
    assert!(page.contains("[+ -]") && page.contains("&lt;b&gt;end"));
    assert!(records(&project, "DA:").contains("53,2 54,1 55,2 56,2 57,0"));
}

#[test]
fn z80_calls_and_returns_are_branches_and_data_is_no_line() {
    let source = " org 32768\nstart: xor a\n call z,test\n call nz,test\nstay: jr stay\ntest: ret z\n ret\n db 0,0\n end start\n";
    let project = project("zx-spectrum-48k", "p.asm", source, "until = { frame = 10 }");
    assert_eq!(records(&project, "DA:"), "2,1 3,1 4,1 5,1 6,1 7,0");
    assert_eq!(records(&project, "BRDA:"), "3,0,0,1 3,0,1,0 4,0,0,0 4,0,1,1 6,0,0,1 6,0,1,0");
}

#[test]
fn basic_counts_each_if_of_a_line() {
    let listing =
        "10 REM IF\n20 PRINT \"a:b\": IF 58 THEN IF 0 THEN GO TO 40\n30 STOP\n40 IF 1 THEN STOP\n";
    for machine in ["zx-spectrum-48k", "zx-spectrum-128k"] {
        let project = project(machine, "p.bas", listing, "until = { basic = \"stop\" }");
        assert_eq!(records(&project, "DA:"), "2,1 3,1 4,0");
        assert_eq!(records(&project, "BRDA:"), "2,0,0,1 2,0,1,0 2,1,0,0 2,1,1,1 4,0,0,- 4,0,1,-");
    }
}

#[test]
fn pascal_is_true_of_lines_that_the_optimiser_merged_or_removed() {
    let project = project("nes-ntsc", "p.nsp", FOLDED, "pad1 = \"3:b\"\nuntil = { frame = 10 }");
    assert_eq!(
        records(&project, "DA:"),
        "5,0 10,1 11,1 12,1 13,1 14,1 15,0 17,1 18,1 19,0 20,1 21,1 22,0 24,1 25,1 28,1 29,1"
    );
    assert_eq!(
        records(&project, "BRDA:"),
        "12,0,0,1 12,0,1,1 14,0,0,0 14,0,1,1 20,0,0,1 20,0,1,0 20,0,2,1 25,0,0,1 25,0,1,0"
    );
}

#[test]
fn pascal_that_leaves_no_room_for_its_probes_is_covered_in_parts() {
    let table = vec!["1"; 31_000].join(",");
    let tests: String = (1..=120).map(|n| format!("if N = {n} then\nA := T[W];\n")).collect();
    let source = format!(
        "program P; const T: array[0..30999] of byte = ({table});\nvar N, A: byte; W: word;\n\
         procedure Fetch; begin A := T[W] end; procedure Update; begin inc(N);\n{}end;\n\
         begin N := 0; A := 0; W := 0; nes.set_background_color($0F); nes.on_update(Update); nes.run end.",
        tests.replace("A := T[W]", "Fetch")
    );
    let project = project("nes-ntsc", "p.nsp", &source, "until = \"N == 50\"");
    assert_eq!(records(&project, "LF:"), "242");
    assert_eq!(records(&project, "LH:"), "172");
}

#[test]
fn a_run_that_stops_short_fails_and_an_image_alone_has_no_lines() {
    let project = mover("run = [{ until = \"xpos == 0\", limit_seconds = 1 }]");
    project.retro("coverage").fails().says("never reached");
    project.write("game.nes", project.bytes("build/t/mover.nes"));
    project.replace(MANIFEST, "mover.s", "game.nes");
    project.retro("coverage").passes().says("its build tells no source lines");
}

#[test]
fn the_lcov_file_never_replaces_a_source() {
    mover(TWO_RUNS).retro("coverage --lcov mover.s").is_refused();
}

#[test]
#[ignore = "needs genhtml, from lcov"]
fn genhtml_accepts_the_file() {
    let project = mover(TWO_RUNS);
    project.retro("coverage --lcov out.info").passes();
    let mut genhtml = assert_cmd::Command::new("genhtml");
    genhtml.current_dir(project.root()).args(["--branch-coverage", "-o", "html", "out.info"]);
    crate::harness::Run::of(&mut genhtml).passes().says("branches");
}

#[test]
#[ignore = "needs cc65"]
fn c_is_shown_by_its_own_lines() {
    let source = "unsigned char a, b;\nvoid done(void) { for (;;); }\nvoid main(void) {\n  a = 1;\n  \
                  if (b)\n    a = 2;\n  done();\n}\n";
    let project = project("nes-ntsc", "a.c", source, "until = { label = \"done\" }");
    let keys = r#"command = ["cl65", "-t", "nes", "-g", "-Wl", "--dbgfile,a.dbg", "-o", "a.nes", "a.c"]
        output = "a.nes"
        symbols = "a.dbg""#;
    project.replace(MANIFEST, "source = \"a.c\"", keys);
    assert_eq!(records(&project, "SF:"), "a.c");
    assert!(records(&project, "DA:").contains("4,1 5,1 6,0 7,1"));
    assert_eq!([records(&project, "BRF:"), records(&project, "BRH:")], ["2", "1"]);
}
