//! The files in which Spectrum programs are shipped, and the joystick that plays them.

use crate::harness::Project;
use crate::toolchains::costs;

/// `ld a,b`, `add a,c`, `ld ($8007),a` and `jr $`, for `$8000`.
const ADD: &[u8] = b"\x78\x81\x32\x07\x80\x18\xFE";
const ADD_RUN: &str = "symbols = \"p.sym\"\n[[program.run]]\nuntil = { label = \"done\" }\n\
                       limit_seconds = 1\nexpect = { result = 7 }";

/// A project whose one program has this source, which is yet to be written.
pub fn program(machine: &str, source: &str, rest: &str) -> Project {
    let manifest = format!(
        "machine = \"zx-spectrum-{machine}\"\n[[program]]\nname = \"p\"\nsource = \"{source}\"\n{rest}\n"
    );
    Project::with(&[("targets/t.toml", &manifest)])
}

/// A machine about to run `$8000`, with BC at `$0304` and its stack just under `$C000`.
pub fn sna(banks: &[Vec<u8>], paging: Option<u8>) -> Vec<u8> {
    let mut file = vec![0; 27];
    (file[13], file[14], file[23], file[24], file[25]) = (4, 3, 0xF0, 0xBF, 1);
    let seen = [5, 2, usize::from(paging.unwrap_or(0) & 7)];
    file.extend(seen.iter().flat_map(|bank| &banks[*bank]));
    match paging {
        None => file[27 + 0xBFF1 - 0x4000] = 0x80,
        Some(value) => {
            file.extend([0x00, 0x80, value, 0]);
            file.extend((0..8).filter(|bank| !seen.contains(bank)).flat_map(|bank| &banks[bank]));
        }
    }
    file
}

/// The same in version 2 of the other format, with no compression.
fn z80(banks: &[Vec<u8>], paging: Option<u8>) -> Vec<u8> {
    let mut file = vec![0; 55];
    (file[2], file[3], file[8], file[9], file[29]) = (4, 3, 0xF0, 0xBF, 1);
    (file[30], file[33]) = (23, 0x80);
    let mut pages = vec![(8, 5), (4, 2), (5, 0)];
    if let Some(value) = paging {
        (file[34], file[35]) = (3, value);
        pages = (3..11).zip(0..8).collect();
    }
    for (page, bank) in pages {
        file.extend([0xFF, 0xFF, page].iter().chain(&banks[bank]));
    }
    file
}

/// Each bank ends with its number.
fn adding_banks() -> Vec<Vec<u8>> {
    let mut banks: Vec<_> = (0..8).map(|bank| [vec![0; 0x3FFF], vec![bank]].concat()).collect();
    banks[2][..ADD.len()].copy_from_slice(ADD);
    banks
}

fn snapshot(machine: &str, name: &str, file: &[u8], more_labels: &str) -> Project {
    let project = program(machine, name, ADD_RUN);
    project.write(name, file);
    project.write("p.sym", format!("done EQU 08005H\nresult EQU 08007H\n{more_labels}"));
    project
}

#[test]
fn a_snapshot_starts_where_it_was_taken_and_only_on_its_model() {
    let banks = adding_banks();
    for (paging, own, other) in [(None, "48k", "128k"), (Some(0x13), "128k", "48k")] {
        for (name, file) in [("p.sna", sna(&banks, paging)), ("p.z80", z80(&banks, paging))] {
            let project = snapshot(own, name, &file, "");
            project.retro("verify").passes();
            assert!(project.bytes(&format!("build/t/{name}")) == file);
            let refusal = format!("is for `zx-spectrum-{own}`, not `zx-spectrum-{other}`");
            snapshot(other, name, &file, "").retro("build").fails().says(&refusal).says(name);
            for length in [31, 30_000, file.len() - 0x4003, file.len() - 1] {
                snapshot(own, name, &file[..length], "").retro("build").fails().says(name);
            }
        }
    }
}

#[test]
fn a_clone_s_snapshot_is_refused_by_name() {
    let mut file = z80(&adding_banks(), Some(0x10));
    file[34] = 9;
    snapshot("128k", "p.z80", &file, "").retro("build").fails().says("needs the Pentagon");
}

#[test]
fn a_snapshot_that_holds_a_bank_twice_keeps_the_others_in_place() {
    let labels = "top EQU 0FFFFH\nlast EQU 07FFFFH\n";
    let project = snapshot("128k", "p.sna", &sna(&adding_banks(), Some(0x15)), labels);
    project.replace("targets/t.toml", "result = 7", "result = 7, top = 0, last = 7");
    project.retro("verify").passes();
}

#[test]
#[cfg(unix)]
fn a_command_can_write_a_snapshot_that_shares_a_ready_one_s_symbols() {
    let project = snapshot("48k", "p.sna", &sna(&adding_banks(), None), "");
    let made =
        "[[program]]\nname = \"q\"\ncommand = [\"cp\", \"p.sna\", \"q.sna\"]\noutput = \"q.sna\"";
    let manifest = project.read("targets/t.toml");
    project.write("targets/t.toml", format!("{manifest}{made}\n{ADD_RUN}"));
    project.retro("verify").passes();
    assert!(project.has("build/t/q.sna"));
}

#[test]
fn a_z80_file_of_text_is_assembly() {
    let project = program("48k", "p.z80", "[[program.run]]\nuntil = { label = \"done\" }");
    project.write("p.z80", " org 32768\ndone: jr done\n");
    project.retro("verify").passes();
}

/// Times a tone and its two sync pulses, and then the two pulses of each bit of two bytes.
const OWN_LOADER: &str = " org 32768
start:  di
        ld c,0
tone:   ld d,0
more:   call pulse
        cp 24
        jr c,tone
        dec d
        jr nz,more
sync:   call pulse
        cp 24
        jr nc,sync
        call pulse
        ld hl,level
        ld d,2
octet:  ld (hl),1
digit:  call pulse
        call pulse
        cp 14
        ccf
        rl (hl)
        jr nc,digit
        inc hl
        dec d
        jr nz,octet
done:   jr done
pulse:  ld b,0
edge:   inc b
        ld a,$7F
        in a,(254)
        xor c
        and $40
        jr z,edge
        xor c
        ld c,a
        ld a,b
        ret
level:  ds 2
";

/// That loader in standard blocks, and then `rest`.
fn tzx(rest: &[u8]) -> Project {
    let built = program("48k", "p.asm", "");
    built.write("p.asm", OWN_LOADER);
    built.retro("build").passes();
    let (tap, mut file) = (built.bytes("build/t/p.tap"), b"ZXTape!\x1A\x01\x14".to_vec());
    let mut blocks = tap.as_slice();
    while let [low, high, ..] = *blocks {
        let block = blocks.split_off(..2 + usize::from(u16::from_le_bytes([low, high]))).unwrap();
        file.extend([0x10, 0xE8, 0x03].iter().chain(block));
    }
    let project = program("48k", "p.tzx", &ADD_RUN.replace("result = 7", "level = [0xA5, 0x3C]"));
    project.write("p.tzx", [&file, rest].concat());
    project.write("p.sym", built.read("build/t/p.sym"));
    project
}

fn block(id: u8, words: &[u16], bytes: &[u8]) -> Vec<u8> {
    let words = words.iter().flat_map(|word| word.to_le_bytes());
    [id].into_iter().chain(words).chain(bytes.iter().copied()).collect()
}

fn sized(id: u8, body: &[u8]) -> Vec<u8> {
    block(id, &[body.len() as u16, 0], body)
}

#[test]
fn a_tzx_plays_each_block_with_its_own_pulses() {
    let data = [8, 0, 0, 3, 0, 0, 0xA5, 0x3C, 0];
    let turbo = block(0x11, &[1500, 400, 400, 450, 900, 2000], &data);
    let in_pieces = [
        block(0x24, &[4], &[]),
        block(0x12, &[1500, 500], &[]),
        block(0x25, &[], &[]),
        block(0x23, &[2], &[]),
        block(0x20, &[0], &[]),
        block(0x13, &[], &[2, 0x90, 1, 0x90, 1]),
        block(0x14, &[450, 900], &data),
    ];
    // A sample lasts 50 T-states, and each pulse a whole number of bytes.
    let bits =
        [0xA5_u8, 0x3C, 0].into_iter().flat_map(|byte| (0..8).map(move |bit| byte << bit >> 7));
    let lengths = [4; 1000].into_iter().chain([1, 1]).chain(bits.flat_map(|bit| [1 + bit; 2]));
    let runs: Vec<u8> = lengths.clone().map(|bytes| 8 * bytes).collect();
    let levels = lengths.zip([0, 0xFF].into_iter().cycle());
    let samples: Vec<u8> = levels.flat_map(|(bytes, level)| vec![level; bytes.into()]).collect();
    let length = &(samples.len() as u32).to_le_bytes()[..3];
    let sampled = block(0x15, &[50, 0], &[&[8], length, &samples].concat());
    let square_wave = |compression, runs: &[u8]| {
        sized(0x18, &[&[0, 0, 0x70, 0x11, 1, compression, 0, 0, 0, 0], runs].concat())
    };
    let deflated = miniz_oxide::deflate::compress_to_vec_zlib(&runs, 6);
    let symbol = |first, second| block(0, &[first, second], &[]);
    let generalised = [
        vec![0, 0, 2, 0, 0, 0, 2, 2, 24, 0, 0, 0, 2, 2],
        [symbol(1500, 0), symbol(400, 400), vec![0, 0xD0, 7, 1, 1, 0]].concat(),
        [symbol(450, 450), symbol(900, 900), vec![0xA5, 0x3C, 0]].concat(),
    ];
    let generalised = [sized(0x19, &generalised.concat()), block(0x20, &[5], &[])].concat();
    let (plain, packed) = (square_wave(1, &runs), square_wave(2, &deflated));
    for rest in [turbo, in_pieces.concat(), sampled, plain, packed, generalised] {
        tzx(&rest).retro("verify").passes();
    }
}

#[test]
fn a_tzx_that_cannot_play_is_refused_by_name() {
    let cases = [
        (block(0x12, &[1500], &[]), "needs 4 bytes"),
        (block(0x19, &[20, 0], &[]), "needs 24 bytes"),
        (sized(0x19, &[0, 0, 9, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0]), "block 5 is malformed"),
        (sized(0x19, &[0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255, 0, 1, 0]), "over the limit"),
        (sized(0x18, &[0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 5]), "block 5 is malformed"),
        (block(0x23, &[0], &[]), "over the limit"),
        (block(0x23, &[99], &[]), "jumps off the tape"),
        (block(0x33, &[], &[1, 0, 1, 3]), "is for `zx-spectrum-128k`"),
    ];
    for (rest, why) in cases {
        tzx(&rest).retro("build").fails().says("p.tzx").says(why);
    }
}

#[test]
fn a_loading_screen_and_low_variables_load_around_the_system() {
    let code = " org 32768\nstart: ld hl,16384\n ld bc,6144\n ld a,$AA\nscan: cpi\n jr nz,done\n\
                \x20jp pe,scan\n ld (result),a\ndone: jr done\n";
    let screen = " org 16384\n ds 6144,$AA\n ds 768,$47\n";
    let run = &ADD_RUN.replace("symbols = \"p.sym\"", "").replace("= 7", "= 0xAA");
    let sources = [
        ("48k", format!("{screen}result: ds 1\n{code} end start\n")),
        ("48k", format!("{screen}{code}result: db 0\n")),
        ("128k", format!("{screen}{code}result: db 0\n")),
        ("48k", format!("{screen} ds $6000-$\nresult: db 0\n{code} end start\n")),
    ];
    for (machine, text) in sources {
        let project = program(machine, "p.asm", run);
        project.write("p.asm", text);
        project.retro("verify").passes();
    }
    let project = program("48k", "p.asm", run);
    project.write("p.asm", format!("{screen}result: ds 1000\n{code} end start\n"));
    project.retro("verify").fails().says("load-over-system");
}

#[test]
fn pad1_is_a_kempston_joystick() {
    let run = "[[program.run]]\npad1 = \"5:right+a 10:up+left 15:down\"\nsteps = [\
               { wait = 3, expect = { stick = 0 } }, { wait = 5, expect = { stick = 17 } },\
               { wait = 5, expect = { stick = 10 } }, { wait = 5, expect = { stick = 4 } }]";
    for machine in ["48k", "128k"] {
        let project = program(machine, "p.asm", run);
        let text = " org 32768\nstart: halt\n in a,(31)\n ld (stick),a\n jr start\nstick: db 99\n";
        project.write("p.asm", text);
        project.retro("verify").passes();
        project.replace("targets/t.toml", "down", "start");
        project.retro("verify").is_refused().says("a joystick has no `start`");
    }
}

/// The tape of a listing, with this line to start from, and then a block of code for `$8000`.
fn behind_basic(listing: &str, starts: bool) -> Project {
    let [loader, code] =
        [("p.bas", listing), ("p.asm", " org 32768\n jr $\n")].map(|(name, text)| {
            let project = program("48k", name, "");
            project.write(name, text);
            project.retro("build").passes();
            project.bytes("build/t/p.tap")
        });
    let mut tape = [&loader, &code[code.len() - 27..]].concat();
    if !starts {
        // The top bit of the header's line number, and of its checksum.
        (tape[17], tape[20]) = (tape[17] ^ 0x80, tape[20] ^ 0x80);
    }
    let project = program("48k", "p.tap", "");
    project.write("p.tap", tape);
    project
}

#[test]
fn a_tape_whose_program_never_starts_fails() {
    let loader = "10 CLEAR 32767: LOAD \"\"CODE\n";
    for machine in ["48k", "128k"] {
        let check = format!("check p.tap -o last.png --machine zx-spectrum-{machine}");
        behind_basic(loader, true)
            .retro(&check)
            .fails()
            .says("never-started")
            .says("without calling it");
        for rest in ["20 RANDOMIZE USR 32768", "20 PRINT PEEK 32768", "20 GO TO 20"] {
            behind_basic(&format!("{loader}{rest}\n"), true).retro(&check).passes();
        }
    }
    let project = behind_basic(loader, true);
    project.retro("verify").fails().says("never-started");
    let manifest = project.read("targets/t.toml");
    let contract = "[[program.routine]]\nentry = '$8001'\ninputs.n = 'a'\noutputs.a = 'n'";
    project.write("targets/t.toml", format!("{manifest}{contract}"));
    project.retro("verify").never_says("never-started");
    project.write("targets/t.toml", manifest + "allow = ['never-started']");
    project.retro("verify").passes();

    let project = behind_basic("10 GO TO 10\n", false);
    project.retro("check p.tap -o last.png").fails().says("no line to start from");
    let run =
        "[[program.run]]\nsteps = [{ wait = 20 }, { press = 'r' }, { press = 'enter', wait = 20 }]";
    project.write("targets/t.toml", project.read("targets/t.toml") + run);
    project.retro("verify").passes();
}

#[test]
fn a_tape_that_ends_before_its_loader_does_fails() {
    let project =
        behind_basic("10 CLEAR 32767: LOAD \"\"CODE: LOAD \"\"CODE: PRINT USR 32768\n", true);
    for machine in ["48k", "128k"] {
        project.replace("targets/t.toml", "48k", machine);
        project.retro("verify").fails().says("never-started").says("the tape has ended");
    }
}

#[test]
fn a_run_with_no_check_at_its_end_sees_the_loading_out() {
    // The second `POKE` makes the code `di` and `halt`.
    let listing = "10 CLEAR 32767: PAUSE 0: LOAD \"\"CODE\n\
                   20 POKE 32768,243: POKE 32769,118: PRINT USR 32768\n";
    let project = behind_basic(listing, true);
    project.retro("verify").passes().says("with 2 blocks still on the tape");
    let manifest = project.read("targets/t.toml");
    let run = |rest: &str| {
        let steps = format!("steps = [{{ wait = 10 }}, {{ press = 'y', {rest} }}]");
        project.write("targets/t.toml", format!("{manifest}[[program.run]]\n{steps}"));
        project.retro("verify")
    };
    for rest in ["wait = 1", "wait = 100, capture = 'loading'", "wait = 300"] {
        run(rest).fails().says("di-halt");
    }
    run("wait = 100, expect = { '$8000' = 0 }").passes();
}

#[test]
fn a_tight_wait_for_a_key_leaves_the_next_block_on_the_tape() {
    let text = " org 32768\nstart: xor a\n in a,(254)\n cpl\n and 31\n jr z,start\n\
                \x20ld ix,level\n ld de,1\n ld a,255\n scf\n call $0556\ndone: jr done\nlevel: db 0\n";
    let built = program("48k", "p.asm", "");
    built.write("p.asm", text);
    built.retro("build").passes();
    for machine in ["48k", "128k"] {
        let run = "[[program.run]]\nsteps = [{ wait = 400 }, \
                   { press = 'y', wait = { seconds = 1 }, expect = { '$8017' = 7 } }]";
        let project = program(machine, "p.tap", run);
        project
            .write("p.tap", [&built.bytes("build/t/p.tap")[..], &[3, 0, 255, 7, 255 ^ 7]].concat());
        project.retro("verify").passes();
    }
}

#[test]
fn code_is_known_where_the_loader_puts_it() {
    for operand in ["40000", "VAL \"4e4\""] {
        let loader = format!("10 CLEAR 32767: LOAD \"\"CODE {operand}: RANDOMIZE USR 40000\n");
        let project = behind_basic(&loader, true);
        project.retro("build").passes();
        let found = retro_workflow::Project::discover(project.root().to_str().unwrap()).unwrap();
        let artifact = retro_workflow::build(&found, found.programs().next().unwrap()).unwrap();
        assert_eq!(artifact.memory[0].address, 40000, "{operand}");
    }
}

#[test]
fn a_snapshot_is_measured_without_its_screen_and_its_empty_memory() {
    let bytes = |bank: usize| {
        let mut banks = adding_banks();
        banks[bank][0x1000..][..100].fill(7);
        costs(&snapshot("128k", "p.z80", &z80(&banks, Some(0x10)), ""))["payload_bytes"].as_u64()
    };
    // Bank 5 has the screen there. All banks but 0 end with a byte that is no zero.
    let plain = ADD.len() as u64 + 7;
    assert_eq!([bytes(5), bytes(3)], [Some(plain), Some(plain + 100)]);
}

#[test]
fn check_does_not_break_into_a_loader_that_waits_for_a_key() {
    let loader = "10 CLEAR 32767: PAUSE 0: LOAD \"\"CODE: RANDOMIZE USR 32768\n";
    behind_basic(loader, true).retro("check p.tap -o last.png").passes();
}
