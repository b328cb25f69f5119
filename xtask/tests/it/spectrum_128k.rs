//! The 128K Spectrum, and programs that are for it but are run on the 48K.

use crate::harness::Project;
use crate::spectrum_images::{program, sna};

const TO_DONE: &str = "[[program.run]]\nuntil = { label = \"done\" }\nlimit_seconds = 5\n";

fn source(machine: &str, text: &str, rest: &str) -> Project {
    let text = format!(" org 32768\nstart: di\n ld bc,$7FFD\n{text}\n end start\n");
    let project = program(machine, "p.asm", rest);
    project.write("p.asm", text);
    project
}

fn page(value: u8) -> String {
    format!(" ld bc,$7FFD\n ld a,{value}\n out (c),a\n")
}

fn fill(value: u8) -> String {
    format!(" ld hl,$C000\n ld de,$C001\n ld bc,99\n ld (hl),{value}\n ldir\n")
}

#[test]
fn banks_keep_their_bytes_and_the_48k_names_the_model_that_has_them() {
    let copy = " ld hl,$C000\n ld de,seen\n ld bc,100\n ldir\ndone: jr done\nseen: ds 100";
    let text = [page(0x11), fill(11), page(0x13), fill(33), page(0x11), copy.into()].concat();
    source("128k", &text, &format!("{TO_DONE}expect = {{ seen = [11, 11] }}"))
        .retro("verify")
        .passes();
    let run = source("48k", &text, TO_DONE).retro("verify");
    run.fails().says("needs-128k").says("is for `zx-spectrum-128k`, not `zx-spectrum-48k`");
}

#[test]
fn a_program_may_ask_which_model_it_is_on() {
    let test = " ld hl,$C000\n ld (hl),128\n".to_owned() + &page(0x11) + " ld (hl),48\n";
    let text = test + &page(0x10) + " ld a,(hl)\n ld (model),a\ndone: jr done\nmodel: db 0";
    for (machine, model) in [("48k", 48), ("128k", 128)] {
        let rest = format!("{TO_DONE}expect = {{ model = {model} }}");
        source(machine, &text, &rest).retro("verify").passes();
    }
}

#[test]
fn check_moves_to_the_128k_when_a_loader_gives_up_on_the_48k() {
    let test = " ld hl,$C000\n ld (hl),1\n".to_owned() + &page(0x11) + " ld (hl),0\n";
    let text = test + &page(0x10) + " ld a,(hl)\n or a\n jp z,0\nrest: jr rest";
    let project = source("48k", &text, "");
    project.retro("build").passes();
    project.write("game.tap", project.bytes("build/t/p.tap").repeat(2));
    project.retro("check game.tap -o last.png").passes().says("it ran on zx-spectrum-128k");
}

#[test]
fn the_shadow_screen_is_shown_and_the_ay_keeps_its_registers() {
    let text = page(0x1F)
        + "     ld hl,$3D00+('A'-32)*8
        ld de,$C000
        ld b,8
row:    ld a,(hl)
        ld (de),a
        inc hl
        inc d
        djnz row
        ld hl,$D800
        ld de,$D801
        ld bc,767
        ld (hl),$38
        ldir
        ld bc,$FFFD
        ld de,$01FF
        out (c),d
        ld b,$BF
        out (c),e
        ld b,$FF
        in a,(c)
        ld (coarse),a
done:   jr done
coarse: db 0";
    let rest = format!("{TO_DONE}screen_text = \"A\"\nexpect = {{ coarse = 15 }}");
    source("128k", &text, &rest).retro("verify").passes();
    source("48k", &text, TO_DONE).retro("verify").fails().says("shadow screen");
}

#[test]
fn only_the_odd_banks_are_contended() {
    let turns_in_a_frame = |bank: u8| {
        let count = " ld de,0\n ei\n halt\n ld hl,23672\n ld c,(hl)\n\
                     turn: inc de\n ld a,($C000)\n ld a,($C000)\n ld a,($C000)\n\
                     \x20ld a,(hl)\n cp c\n jr z,turn\n ld (turns),de\n\
                     done: jr done\nturns: dw 0";
        let text = format!(" ld a,{}\n ld ($5B5C),a\n{}{count}", 16 + bank, page(16 + bank));
        let run = source("128k", &text, &format!("{TO_DONE}expect = {{ turns = 0 }}"));
        let said = run.retro("verify").fails().output();
        let line = said.lines().find(|line| line.contains("turns")).unwrap().to_owned();
        line.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse::<u32>().ok()).max()
    };
    let [even, odd, other_even] = [0, 1, 4].map(|bank| turns_in_a_frame(bank).unwrap());
    // The ROM's interrupt handler varies by a turn or two.
    assert!(odd + 30 < even.min(other_even), "{even} {odd} {other_even}");
}

#[test]
fn basic_runs_stops_and_fails_as_on_the_48k() {
    let rest =
        "[[program.run]]\nuntil = { basic = \"stop\" }\nexpect = { n = 42 }\nscreen_text = \"42\"";
    let project = program("128k", "p.bas", rest);
    project.write("p.bas", "10 READ n: PRINT n\n20 DATA 42\n");
    project.retro("verify").passes();
    project.write("p.bas", "10 LET n=42: PRINT n\n20 PRINT 1/0\n");
    project.retro("verify").fails().says("6 Number too big, 20:1").says("p.bas:2");
}

#[test]
fn the_faults_are_found_here_too() {
    let snow = page(0x11) + " ld a,$C0\n ld i,a\nrest: jr rest";
    for (text, fault) in [(" halt", "di-halt"), (" jp 0", "crash"), (&snow, "snow")] {
        let rest = "[[program.run]]\nuntil = { frame = 10 }";
        source("128k", text, rest).retro("verify").fails().says(fault);
    }
    let project = program("128k", "p.asm", "");
    project.write("p.asm", " org 23296\n ret\n ds 20\n");
    project.retro("verify").fails().says("load-over-system");
}

#[test]
fn the_examples_give_the_48k_s_results() {
    let project = Project::copied(&["targets/spectrum.toml", "examples/spectrum"]);
    project.replace("targets/spectrum.toml", "48k", "128k");
    project.retro("verify demo basic-demo basic-wrong collect").passes();
}

#[test]
fn the_example_flips_its_screens() {
    let project = Project::copied(&["targets/spectrum-128k.toml", "examples/spectrum/flip"]);
    project.retro("verify").passes();
}

/// Banks 1 and 3 each have a routine and a variable at the same addresses. Only bank 1's is called.
fn two_banks(rest: &str) -> Project {
    let mut banks = vec![vec![0; 0x4000]; 8];
    // Page bank 1, `call $C000`, page bank 0, and `jr $`.
    let main = b"\x01\xFD\x7F\x3E\x11\xED\x79\xCD\x00\xC0\x3E\x10\xED\x79\x18\xFE";
    banks[2][..main.len()].copy_from_slice(main);
    // `inc a` or `add a,a`; then `ret`, and the variable.
    banks[1][..3].copy_from_slice(&[0x3C, 0xC9, 11]);
    banks[3][..3].copy_from_slice(&[0x87, 0xC9, 33]);
    let project = program("128k", "p.sna", &format!("symbols = \"p.sym\"\n{rest}"));
    project.write("p.sna", sna(&banks, Some(0x10)));
    let labels = "start EQU 08000H\ndone EQU 0800EH\nnext EQU 01C000H\nfirst EQU 01C002H\n\
                  twice EQU 03C000H\nsecond EQU 03C002H\n";
    project.write("p.sym", labels);
    project
}

#[test]
fn a_label_is_in_its_own_bank() {
    let steps = "[[program.run]]\nlimit_seconds = 1\nsteps = [\
                 { wait = { label = \"next\" }, expect = { first = 11, second = 33 } },\
                 { set = { second = 5 }, wait = 1, expect = { first = 11, second = 5 } }]";
    let project = two_banks(steps);
    project.retro("verify").passes();
    project.replace("targets/t.toml", "\"next\"", "\"twice\"");
    project.retro("verify").fails().says("twice");
}

#[test]
fn an_sld_file_names_banks_by_their_pages() {
    let project = two_banks(&format!("{TO_DONE}expect = {{ first = 11, second = 33 }}"));
    let sld = "|SLD.data.version|1\n\
               p.asm|1||0|-1|-1|Z|pages.size:16384,pages.count:8,slots.count:4\n\
               p.asm|2||0|2|32782|L|,done,\n\
               p.asm|3||0|1|49154|L|,first,\n\
               p.asm|4||0|3|49154|L|,second,\n";
    project.write("p.sld", sld);
    project.replace("targets/t.toml", "p.sym", "p.sld");
    project.retro("verify").passes();
}

#[test]
fn a_profile_charges_the_bank_that_ran() {
    let report = two_banks(TO_DONE).retro("profile p").passes();
    let bytes_and_total = |routine: &str| {
        let said = report.output();
        let row = said.lines().find(|line| line.trim_start().starts_with(routine)).unwrap();
        row.split_whitespace().skip(1).take(2).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(["next", "twice", "second"].map(bytes_and_total), ["2 14", "2 0", "1 0"]);
}

#[test]
fn a_proof_sees_its_routine_s_bank() {
    let contract = |entry, expression| {
        format!(
            "[[program.routine]]\nentry = \"{entry}\"\ninputs = {{ n = \"a\" }}\n\
             outputs = {{ a = \"({expression}) & 255\" }}\n"
        )
    };
    let both = contract("next", "n + 1") + &contract("twice", "n * 2");
    two_banks(&both).retro("verify").passes();
    two_banks(&contract("twice", "n + 1")).retro("verify").fails().says("expected");
}

#[test]
fn a_failed_proof_names_what_is_in_its_routine_s_bank() {
    let project = two_banks("[[program.routine]]\nentry = 'twice'\noutputs.b = '0'");
    let mut banks = vec![vec![0; 0x4000]; 8];
    // `ld ($C005),a` and `ret`.
    banks[3][..4].copy_from_slice(&[0x32, 0x05, 0xC0, 0xC9]);
    banks[2][..2].copy_from_slice(&[0x18, 0xFE]);
    project.write("p.sna", sna(&banks, Some(0x10)));
    project.write("p.sym", "first EQU 01C005H\ntwice EQU 03C000H\nsecond EQU 03C004H\n");
    project.retro("verify").fails().says("wrote to second+1").never_says("first");
}

/// A tape that tells the models apart by their ROMs, and only on the 128K loads its second part.
fn loads_on_or(ending: &str) -> Project {
    let load = " ld ix,$C000\n ld de,17\n xor a\n scf\n call $0556\nplay: inc a\n jr play";
    let text = format!(" ld a,($004B)\n cp $BF\n jr nz,more\n ei\n{ending}\nmore: {load}");
    let project = source("48k", &text, "");
    project.retro("build").passes();
    project.write("game.tap", project.bytes("build/t/p.tap").repeat(2));
    project
}

#[test]
fn a_program_that_stops_where_the_128k_goes_on_is_refused() {
    for ending in [" jp 0", " jr $", " jp $", " halt\n jr $-1", " di\n halt", " ret"] {
        let run = loads_on_or(ending).retro("check game.tap -o last.png");
        run.passes().says("it ran on zx-spectrum-128k").says("goes on loading on a 128K");
    }
    let for_both = loads_on_or("own: halt\n inc a\n jr own");
    for_both.retro("check game.tap -o last.png").passes().never_says("128");
}

#[test]
fn a_program_that_stops_on_both_models_is_not_sent_to_the_128k() {
    let project = loads_on_or(" jp 0");
    project.replace("p.asm", " jr nz,more\n", "");
    project.retro("build").passes();
    project.write("game.tap", project.bytes("build/t/p.tap").repeat(2));
    project.retro("check game.tap -o last.png").fails().says("resets").never_says("needs-128k");
}

#[test]
fn banks_that_are_read_or_run_name_the_128k_and_harmless_paging_does_not() {
    let copy = " ld hl,$C000\n ld de,$9000\n ld bc,100\n ldir\n";
    let poke = |bytes: [u8; 4]| -> String {
        (0xC000..).zip(bytes).map(|(at, byte)| format!(" ld a,{byte}\n ld ({at}),a\n")).collect()
    };
    let routines =
        [page(0x11), poke([0x3C, 0x3C, 0x3C, 0xC9]), page(0x13), poke([0x3D, 0x3D, 0x3D, 0xC9])];
    let to_the_ay = " ld bc,$FFFD\n out (c),c\n ld b,$BF\n out (c),c\n";
    for (text, is_refused) in [
        ([page(0x11), copy.into(), page(0x13), copy.into()].concat(), true),
        (routines.concat() + &page(0x11) + " call $C000\n", true),
        (page(0x11) + copy + to_the_ay, false),
        ([page(0x11), fill(7), page(0x13), fill(7), page(0x11), copy.into()].concat(), false),
    ] {
        let said = source("48k", &format!("{text}done: jr done"), TO_DONE).retro("verify").output();
        assert_eq!(said.contains("needs-128k"), is_refused, "{text}{said}");
    }
}
