//! With the real sjasmplus on the PATH: `cargo test --test it by_hand -- --ignored`.

use super::{CHECKS, GAME, dialect, holds_its_checks, made};
use crate::building::{SPECTRUM, code, program};
use crate::toolchains::costs;

const REAL: &str = "toolchain = \"sjasmplus\"";

#[test]
#[ignore = "needs sjasmplus"]
fn the_recorded_bytes_are_its_own() {
    let (project, cases) = dialect(REAL);
    project.retro("build").fails();
    for (index, case) in cases.iter().enumerate() {
        assert_eq!(made(&project, index), case.bytes, "{}", case.source);
    }
}

#[test]
#[ignore = "needs sjasmplus"]
fn a_source_starts_where_it_says_and_saves_nothing_in_the_project() {
    for ending in [
        "savetap \"game.tap\",start",
        "savesna \"out/game.sna\",start",
        "savetap \"../game.tap\",start : savesna \"game.sna\",start",
        "ifdef DEBUG : end trap : else : end trap+2 : endif",
    ] {
        let source = GAME.replace("savetap \"game.tap\",start", ending);
        let project = program(SPECTRUM, &format!("{REAL}{CHECKS}"), &[("game.asm", &source)]);
        project.write("game.tap", "mine");
        holds_its_checks(&project);
        assert!(project.read("game.tap") == "mine" && !project.has("game.sna"), "{ending}");
    }
}

#[test]
#[ignore = "needs sjasmplus"]
fn bytes_go_where_it_puts_them() {
    for (body, bytes) in [
        ("db 1\n opt listoff\n org $8003\n db NINE", &[1, 0, 0, 9][..]),
        ("db 1,2,3\n org $8001\n db 7", &[1, 7, 3]),
        ("db 1\n disp $C000\nfar dw far\n ent\n db 2", &[1, 0, 0xC0, 2]),
        ("ifdef NEVER\n device zxspectrum128\n endif\n db 1", &[1]),
        ("pop bc,de", &[0xD1, 0xC1]),
    ] {
        let keys = format!("{REAL}\ndefines = {{ NINE = 9 }}\nargs = ['--reversepop']");
        let project = program(SPECTRUM, &keys, &[("p.asm", &format!(" org $8000\n {body}\n"))]);
        assert_eq!(code(&project), bytes, "{body}");
    }
}

#[test]
#[ignore = "needs sjasmplus"]
fn a_snapshots_source_may_have_a_screen_and_use_the_memory_under_its_code() {
    let body = " org $4000\nscreen db 5\n org $6300\nstart call clear\nhold jr hold\n\
        clear ld hl,$6000\n ld de,$6001\n ld bc,$2FF\n ld (hl),0\n ldir\n ret\n\
        \x20org $FFF4\nhigh_up db 6\n savesna \"a.sna\",start\n";
    let keys = format!(
        "{REAL}\n[[program.run]]\nuntil = {{ label = 'hold' }}\nexpect = {{ screen = 5, high_up = 6 }}"
    );
    for device in ["48", "128"] {
        let source = format!(" device zxspectrum{device}\n{body}");
        program(SPECTRUM, &keys, &[("p.asm", &source)]).retro("verify").passes();
    }
}

#[test]
#[ignore = "needs sjasmplus"]
fn pages_are_loaded_and_their_labels_know_them() {
    let body = " device zxspectrum128\n org $C000,1\nup inc a\n ret\none db 0\n org $C000,3\n\
        down dec a\n ret\nthree db 0\n org $8000\n macro visit bank, routine\n ld bc,$7FFD\n\
        \x20ld a,16+bank\n out (c),a\n call routine\n ld ($C002),a\n endm\n\
        start visit 1, up\n visit 3, down\nhold jr hold\n";
    let manifest = SPECTRUM.replace("48k", "128k");
    let keys = format!(
        "{REAL}\n[[program.run]]\nuntil = {{ label = 'hold' }}\nexpect = {{ one = 18, three = 18 }}\n\
         [[program.routine]]\nentry = 'up'\ninputs.n = 'a'\noutputs.a = 'n + 1 & 255'"
    );
    for ending in ["savesna \"a.sna\",start", "savetap \"a.tap\",start", "end start"] {
        let project = program(&manifest, &keys, &[("p.asm", &format!("{body} {ending}\n"))]);
        project.retro("verify").passes().says("proved for all 256");
        project.replace("p.asm", "up inc a", "up dec a");
        project.retro("verify").fails().says("one is 16").says("up gave");
        project.replace("targets/t.toml", "128k", "48k");
        project.retro("verify").fails();
    }
}

#[test]
#[ignore = "needs sjasmplus"]
fn what_one_run_cannot_build_is_refused() {
    for (body, message) in [
        ("org $C000,1\n db 1", "does not say where it starts"),
        ("org $5B80\n db 1\n org $C000,1\n db 1\n end $8000", "its byte at $5B80"),
        ("savebin \"a.bin\",0,1\n incbin \"a.bin\"", "both saves and includes `a.bin`"),
        ("savebin \"b.bin\",0,1\n shellexec \"true\"", "runs other programs"),
        ("savetap \"a.tap\",$8000\n savetap \"b.tap\",$8001", "both `a.tap` and `b.tap`"),
    ] {
        let source = format!(" device zxspectrum128\n org $8000\n ret\n {body}\n");
        let project = program(SPECTRUM, REAL, &[("p.asm", &source), ("a.bin", "old")]);
        project.retro("build").fails().says(message);
    }
}

#[test]
#[ignore = "needs sjasmplus"]
fn a_loader_may_place_code_whose_header_names_the_rom() {
    // 10 LOAD "" CODE VAL "4e4": RANDOMIZE USR VAL "4e4"
    let source = r#" device zxspectrum48
 org $7000
line: db 0,10
 dw last-text
text: db $EF,'""',$AF,$B0,'"4e4":',$F9,$C0,$B0,'"4e4"',13
last:
 org $8000
code: ld a,7
 ld (50000),a
 jr $
 emptytap "p.tap"
 savetap "p.tap",BASIC,"p",line,last-line,10
 savetap "p.tap",CODE,"p",code,$-code,0
stored equ 50000
"#;
    let run = "[[program.run]]\nuntil = { frame = 20 }\nexpect = { stored = 7 }";
    program(SPECTRUM, &format!("{REAL}\n{run}"), &[("p.asm", source)]).retro("verify").passes();
}

#[test]
#[ignore = "needs sjasmplus"]
fn a_snapshot_of_the_manifests_model_is_what_runs() {
    // No tape could load a byte among the system variables, or start with interrupts off.
    let body = " org $5C80\nlow db 5\n org $8000\nstart ld a,i\n push af\n pop bc\n ld a,c\n and 4\n\
        \x20ld (enabled),a\nhold jr hold\nenabled db 9\n savesna \"a.sna\",start\n";
    let run = "[[program.run]]\nuntil = { label = 'hold' }\nexpect = { low = 5, enabled = 0 }";
    for model in ["48", "128"] {
        let source = format!(" device zxspectrum{model}\n{body}");
        let manifest = SPECTRUM.replace("48", model);
        let project = program(&manifest, &format!("{REAL}\n{run}"), &[("p.asm", &source)]);
        project.retro("verify").passes();
        assert!(project.has("build/t/p.sna") && !project.has("build/t/p.tap"));
        assert_eq!(costs(&project)["payload_bytes"], 14);
    }
}

#[test]
#[ignore = "needs sjasmplus"]
fn a_snapshot_with_no_room_for_its_stack_gives_way_to_a_tape() {
    let source = "DEVICE zxspectrum48\n org $5D40\n ds $300,1\nstart push hl\n push hl\n call one\n\
        hold jr hold\none ret\n savesna \"a.sna\",start\n";
    let keys =
        format!("{REAL}\nargs = ['--dirbol']\n[[program.run]]\nuntil = {{ label = 'hold' }}");
    program(SPECTRUM, &keys, &[("p.asm", source)]).retro("verify").passes();
}
