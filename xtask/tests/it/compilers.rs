//! Programs in C and in Boriel's ZX BASIC: their names, their widths and their libraries.

use crate::building::{NES, SPECTRUM, ca65, program, z80};
use crate::harness::Project;

/// Passes, and fails with each wrong value, though its low byte is right.
#[track_caller]
fn compares_whole_values(project: &Project, changes: &[(&str, &str)]) {
    project.retro("verify").passes();
    for (right, wrong) in changes {
        project.replace("targets/t.toml", right, wrong);
        project.retro("verify").fails().says("expected");
        project.replace("targets/t.toml", wrong, right);
    }
}

#[test]
#[ignore = "needs cc65"]
fn c_variables_go_by_their_own_names_and_widths() {
    let source = "unsigned score; static unsigned char lives; int speed = -2; long far_off = 70000;\n\
        unsigned char tmp1;\nvoid done(void) { for (;;); }\n\
        void main(void) { score = 1000; lives = 3; tmp1 = 5; done(); }\n";
    let keys = r#"command = ["cl65", "-t", "nes", "-g", "-Wl", "--dbgfile,debug.txt", "-o", "a.nes", "a.c", "b.s"]
        output = "a.nes"
        symbols = "debug.txt"
        allow = ["ppu-warm-up", "power-on-ram"]
        [[program.run]]
        until = { label = "done" }
        expect = { score = 1000, lives = 3, speed = -2, far_off = 70000, _tmp1 = 5 }"#;
    let manifest = format!("{NES}{keys}");
    let project = Project::with(&[
        ("targets/t.toml", &manifest),
        ("a.c", source),
        ("b.s", ".bss\ntmp1: .res 1\n"),
    ]);
    compares_whole_values(&project, &[("1000", "1256"), ("-2", "254"), ("70000", "4464")]);
    project.replace("targets/t.toml", "_tmp1", "tmp1");
    project.retro("verify").is_refused().says("`tmp1` has 2 addresses").says("`_tmp1` is $");
}

#[test]
#[ignore = "needs cc65"]
fn a_target_among_the_arguments_brings_its_own_configuration() {
    let keys = "toolchain = 'ca65'\nargs = ['-Wl,-t,nes']\n\
        [[program.run]]\nuntil = { label = 'hold' }\nexpect = { '$6000' = 7 }";
    let body = "lda #7\nsta result\nhold: jmp hold\n.bss\nresult: .res 1\n.segment \"STARTUP\"\n\
        .segment \"HEADER\"\n.byte \"NES\", $1A, 2, 1\n.segment \"CHARS\"";
    ca65(keys, body).retro("verify").passes();
}

#[test]
#[ignore = "needs cc65"]
fn a_library_is_found_as_ld65_finds_it_and_both_tools_take_arguments() {
    let keys = "toolchain = 'ca65'\nobjects = ['nes.lib']\nargs = ['-D', 'SEVEN=7', '-Wl,-D,EIGHT=8']\n\
        [[program.run]]\nuntil = { label = 'hold' }\nexpect = { result = [7, 8] }";
    let body = ".import negax, EIGHT\nldx #$FF\ntxs\nlda #<-SEVEN\njsr negax\nsta result\n\
        lda #<EIGHT\nsta result+1\nhold: jmp hold\n.zeropage\nresult: .res 2";
    let project = ca65(keys, body);
    project.retro("verify").passes();
    project.replace("targets/t.toml", "nes.lib", "absent.lib");
    project.retro("build").fails().says("absent.lib");
}

#[test]
#[ignore = "needs zxbc"]
fn zx_basic_variables_go_by_their_own_names_and_widths() {
    let source = "DIM score AS UINTEGER\nDIM lives AS UBYTE\nDIM row(2) AS UBYTE => {4, 5, 6}\n\
        FUNCTION FASTCALL twice(n AS UBYTE) AS UBYTE\nASM\nadd a,a\nEND ASM\nEND FUNCTION\n\
        score = 1000: lives = twice(1): row(lives) = 9\nPOKE score + 40000, lives + row(lives)\ndone:\nGOTO done\n";
    let keys = r#"command = ["zxbc", "-f", "tap", "-B", "-a", "-M", "a.map", "a.bas"]
        output = "a.tap"
        symbols = "a.map"
        [[program.run]]
        until = { label = "done" }
        expect = { score = 1000, _lives = 2, row = [4, 5, 9] }
        [[program.routine]]
        entry = "twice"
        inputs = { v = "a" }
        outputs = { a = "v * 2 & 255" }"#;
    let project = program(SPECTRUM, keys, &[("a.bas", source)]);
    compares_whole_values(&project, &[("1000", "1256")]);
}

#[test]
fn z88dks_map_gives_widths_and_its_offsets_are_refused() {
    let built = z80("main: jr main\n dw 1000\n db 3");
    built.retro("build").passes();
    let map = "_main = $8000 ; addr, public, , a_c, code_compiler, a.c:3\n\
        _score = $8002 ; addr, public, , a_c, data_compiler, a.c:1\n\
        _lives = $8004 ; addr, local, , a_c, data_compiler, a.c:2\n\
        __data_compiler_tail = $8005 ; const, public, def, , ,\n";
    let keys = "symbols = 'a.map'\n[[program.run]]\nuntil = { label = 'main' }\n\
        expect = { score = 1000, lives = 3 }";
    let project = program(SPECTRUM, keys, &[("a.tap", ""), ("a.map", map), ("a.sym", map)]);
    project.write("a.tap", built.bytes("build/t/p.tap"));
    compares_whole_values(&project, &[("1000", "232")]);
    project.write("a.map", map.replace("$80", "$00"));
    project.retro("build").fails().says("`a.map` has z88dk's offsets");
    project.replace("targets/t.toml", "a.map", "a.sym");
    project.retro("build").fails().says("`a.sym` has z88dk's offsets");
}
