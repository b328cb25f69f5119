//! Checks that need little of a program: no symbols, no picture, or only a recording of its play.

use crate::building::{NES, ca65, program, rom};
use crate::guests::{MANIFEST, extend, mover};
use crate::harness::Project;
use crate::toolchains::costs;

const SHOW: &str = "lda #$08\n        sta $2001";

#[test]
fn an_address_needs_no_symbol() {
    let project = mover(
        r#"[[program.run]]
        steps = [{ set = { "$0001" = 7, "0x300" = [1, 2] }, wait = "$00[0] == 9" }]
        expect = { "$0001" = 7, "769" = 2, "$0300[1]" = 2, frames = 9 }"#,
    );
    project.retro("verify").passes();
    project.replace(MANIFEST, "\"769\" = 2", "\"769\" = 3");
    project.retro("verify").fails().says("769 is 2, expected 3");
    project.replace(MANIFEST, "\"769\"", "\"$10000\"");
    project.retro("verify").is_refused().says("`$10000` is past the last address");
    project.replace(MANIFEST, "$00[0]", "$00");
    project.retro("verify").is_refused().says("the byte at an address is written `$0300[0]`");
}

#[test]
fn a_name_with_dots_is_one_symbol() {
    let project = mover("");
    project.retro("build").passes();
    project.write("game.nes", project.bytes("build/t/mover.nes"));
    project.write("game.sym", "game.clock.ticks EQU 00000H\ngame EQU 00002H\ngame.x EQU 00001H\n");
    project.write(
        MANIFEST,
        r#"machine = "nes-ntsc"
        [[program]]
        name = "game"
        source = "game.nes"
        symbols = "game.sym"
        [[program.run]]
        steps = [{ wait = "game.clock.ticks[0] == 5" }, { expect = "game.x[0] + game[0] == 100" }]
        expect = { "game.x" = 100, "game.clock.ticks[1]" = 100 }"#,
    );
    project.retro("verify").passes();
    project.replace(MANIFEST, "game.x[0]", "game.y[0]");
    project.retro("verify").is_refused().says("has no symbol `game.y`");
}

#[test]
fn a_program_that_never_draws_is_waited_for_and_played() {
    let project = mover(
        r#"[[program.run]]
        limit_seconds = 2
        steps = [
            { wait = "frames >= 30", expect = { frames = 30 } },
            { press = "a", expect = { frames = 34, presses = 1 } },
            { wait = { seconds = 1 }, expect = { frames = 94 } },
        ]"#,
    );
    project.replace("mover.s", SHOW, "");
    project.retro("verify").passes();
    project.replace(MANIFEST, "frames >= 30", "frames >= 200");
    project.retro("verify").fails().says("never reached `frames >= 200`");
}

#[test]
fn what_holds_only_during_start_up_ends_no_wait() {
    let project = mover("[[program.run]]\nlimit_seconds = 1\nuntil = \"xpos == 0\"");
    project.replace("mover.s", "txs", "txs\n lda #0\n sta xpos");
    project.retro("verify").fails().says("never reached `xpos == 0`");
}

#[test]
fn a_short_pause_ends_only_a_wait_that_its_next_frame_would_miss() {
    let project = mover(
        "[[program.run]]\nuntil = \"frames == 12\"\nexpect = { frames = 12 }\n\
         [[program.run]]\nuntil = \"frames >= 12\"\nexpect = { frames = 20 }",
    );
    let pause = "inc frames\n ldx #8\n lda frames\n cmp #10\n bcc @set\n cmp #20\n bcs @set\n \
                 ldx #0\n@set: stx $2001";
    project.replace("mover.s", "inc frames", pause);
    project.retro("verify").passes();
}

#[test]
fn a_run_starts_where_another_ended() {
    let project = mover(
        r#"[[program.run]]
        name = "third"
        from = "second"
        steps = [{ expect = { xpos = 107, frames = 30 } }]
        [[program.run]]
        name = "first"
        steps = [{ hold = "right", wait = 10, expect = { xpos = 110 } }]
        [[program.run]]
        name = "second"
        from = "first"
        pad1 = "2:left 5:-"
        until = { frame = 20 }
        expect = { xpos = 107, frames = 30 }"#,
    );
    let report = project.retro("verify --format json").passes().json();
    assert_eq!(report["programs"][0]["runs"][2]["frames"], 20);
    let report = project.retro("profile mover --run second --format json").passes().json();
    assert_eq!(report["programs"][0]["profile"]["frames"], 20);

    project.replace(MANIFEST, "wait = 10", "wait = { label = \"never\" }");
    project.retro("verify").fails().says("second cannot start: first does not get to its end");
    project.replace(MANIFEST, "from = \"first\"", "from = \"frist\"");
    project.retro("verify").is_refused().says("no run `frist`");
    project.replace(MANIFEST, "frist", "third");
    project.retro("verify").is_refused().says("goes round in a circle");
}

fn recorder() -> Project {
    Project::with(&[
        (MANIFEST, include_str!("guests/recorder.toml")),
        ("recorder.s", include_str!("guests/recorder.s")),
        ("recorder.fm2", include_str!("guests/recorder.fm2")),
    ])
}

#[test]
fn a_movie_plays_as_it_did_in_fceux() {
    let project = recorder();
    extend(&project, "[[program.run]]\nfrom = \"played\"\nuntil = 2\nexpect = { \"$0700\" = 33 }");
    project.retro("verify").passes();
    project.write(
        "recorder.fm2",
        format!("\u{FEFF}{}", project.read("recorder.fm2").replace('\n', "\r\n")),
    );
    project.retro("verify").passes();
    project.replace("recorder.fm2", "|1|", "|0|");
    project.retro("verify").fails().says("$0700 is 35, expected 31");
}

#[test]
fn a_movie_keeps_in_step_wherever_the_polls_of_vblank_fall() {
    // A poll takes seven cycles, so one of these reads the flag just as it is about to be set.
    for nops in 0..7 {
        let project = recorder();
        project.replace("recorder.s", "txs", &format!("txs{}", "\n nop".repeat(nops)));
        project.retro("verify").passes();
    }
}

#[test]
fn a_movie_that_cannot_be_played_is_refused_at_its_line() {
    for (old, new, message) in [
        ("palFlag 0", "palFlag 1", "recorded as PAL"),
        ("fourscore 0", "fourscore 1", "Four Score"),
        ("FDS 0", "savestate base64:AA==", "record it from power-on"),
        ("|1|", "|2|", "only Reset"),
        ("|0|....T...|", "|0|..T...|", "expected a record"),
    ] {
        let project = recorder();
        project.replace("recorder.fm2", old, new);
        project.retro("verify").is_refused().says(message).says("recorder.fm2:");
    }
    let project = recorder();
    project.replace(MANIFEST, "movie =", "pad1 = \"1:a\"\nmovie =");
    project.retro("verify").is_refused().says("takes all its input from its movie");
}

#[test]
fn a_profile_charges_no_routine_for_the_unlabelled_code_after_it() {
    let project = mover("");
    project.retro("build").passes();
    let image = project.bytes("build/t/mover.nes");
    let address =
        |code: &[u8]| 0x8000 - 16 + image.windows(code.len()).position(|it| it == code).unwrap();
    // The handler follows `idle`, which runs, and `move` follows the last byte of `read_pad`.
    let (handler, read_pad) = (address(&[0xE6, 0x00, 0x20]), address(&[0xA5, 0x03, 0x85, 0x04]));
    project
        .write("game.lbl", format!("al {:06X} .idle\nal {read_pad:06X} .read_pad\n", handler - 3));
    project.write("game.nes", &image);
    extend(&project, "[[program]]\nname = \"bare\"\nsource = \"game.nes\"\nsymbols = \"game.lbl\"");
    let cycles = |program: &str, routine: &str| {
        let report = project.retro(&format!("profile {program} --format json")).passes().json();
        let rows = report["programs"][0]["profile"]["routines"].as_array().unwrap();
        rows.iter().find(|row| row["name"] == routine).unwrap()["cycles"].as_u64().unwrap()
    };
    assert_eq!(cycles("bare", "read_pad"), cycles("mover", "read_pad"));
    assert_eq!(cycles("bare", "idle"), cycles("mover", "idle"));
    assert_eq!(cycles("bare", "($8000-$80FF)"), cycles("mover", "nmi") + cycles("mover", "move"));
}

#[test]
fn a_rom_with_no_segments_is_measured_without_its_padding() {
    let filled = |table: usize| {
        let body = format!("jmp reset\n.res {table}, 7\n.res 31\nrts\n.res 32, $FF\nrts");
        let project = program(NES, "", &[("a.nes", "")]);
        project.write("a.nes", rom(&ca65("", &body)));
        costs(&project)["prg_filled"].as_u64()
    };
    // The first byte of the vectors is a zero that follows the padding.
    assert_eq!([filled(1), filled(100)], [Some(3 + 1 + 33 + 5), Some(3 + 100 + 33 + 5)]);
}
