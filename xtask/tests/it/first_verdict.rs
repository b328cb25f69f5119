//! `check`: a verdict on an image with no project, and a manifest that works when it is pasted.

use std::fs;

use crate::guests;
use crate::harness::{Project, Run};

/// Hangs once Enter is pressed.
const HANGS_ON_ENTER: &str = "\
        org 32768
start:  halt
        ld a,$bf
        in a,($fe)
        rra
        jr c,start
        di
stuck:  halt
        jr start
";

/// Fills a page of bank 1 and of bank 3, and then reads the first.
const USES_TWO_BANKS: &str = "\
        org 32768
start:  di
        ld bc,$7ffd
        ld de,$1113
        ld hl,$c000
fill:   out (c),d
        ld (hl),d
        out (c),e
        ld (hl),e
        out (c),d
        ld a,(hl)
        inc l
        jr nz,fill
done:   jr done
";

/// A folder with no project, and with these outputs of `from` as `game.*`.
fn shipped(from: &Project, program: &str, extensions: &[&str]) -> Project {
    from.retro("build").passes();
    let folder = Project::empty();
    for extension in extensions {
        let built = from.bytes(&format!("build/t/{program}.{extension}"));
        folder.write(&format!("game.{extension}"), built);
    }
    folder
}

fn cartridge() -> Project {
    shipped(&guests::mover(""), "mover", &["nes", "mlb"])
}

fn tape(source: &str) -> Project {
    let manifest = "machine = 'zx-spectrum-48k'\n[[program]]\nname = 'p'\nsource = 'p.asm'\n";
    let project = Project::with(&[(guests::MANIFEST, manifest), ("p.asm", source)]);
    shipped(&project, "p", &["tap", "sym"])
}

/// Saves the end of the output where its first line says.
fn paste(folder: &Project, run: &Run, path: &str) {
    let manifest = &run.stdout[run.stdout.find("# To go on checking").unwrap()..];
    assert!(manifest.lines().next().unwrap().contains(path), "{manifest}");
    folder.write(path, manifest);
}

#[test]
fn the_manifest_goes_on_where_the_verdict_ended() {
    let folder = cartridge();
    let run = folder.retro("check game.nes -o last.png").passes().reads_as("cartridge");
    paste(&folder, &run, "targets/game.toml");
    folder.write(
        "targets/game.toml",
        folder.read("targets/game.toml") + "expect = { presses = 3 }\n",
    );
    folder.retro("verify").passes();
    assert_eq!(folder.bytes("last.png"), folder.bytes("build/game/game.captures/first-play.png"));
}

#[test]
fn a_fault_behind_a_key_fails_and_is_named_from_the_symbols() {
    let folder = tape(HANGS_ON_ENTER);
    let run = folder.retro("check game.tap -o last.png").fails().reads_as("fault");
    paste(&folder, &run, "targets/game.toml");
    folder.retro("verify").fails().says("di-halt");
}

#[test]
fn only_a_picture_is_left_and_that_in_the_temporary_folder() {
    let (folder, temporary) = (cartridge(), Project::empty());
    let mut command = folder.command();
    command.args(["check", "game.nes", "--format", "json"]);
    let report = Run::of(command.envs(["TMPDIR", "TMP"].map(|it| (it, temporary.root())))).json();
    let program = &report["programs"][0];
    assert_eq!(program["manifest"]["machine"], "nes-ntsc");
    assert!(program["costs"]["metrics"]["frame_cycles_worst"].as_u64().unwrap() > 0);
    let picture = program["runs"][0]["captures"][0]["path"].as_str().unwrap();
    assert!(fs::read(picture).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(temporary.root().read_dir().unwrap().count(), 1);
    assert_eq!(folder.root().read_dir().unwrap().count(), 2);
}

#[test]
fn every_report_is_written_and_nothing_else() {
    let folder = tape(HANGS_ON_ENTER);
    let reports = "--report r.html --report r.md --report r.xml --report r.json";
    folder.retro(&format!("check game.tap -o p.png {reports}")).fails();
    for report in ["r.html", "r.md", "r.json", "r.xml"] {
        assert!(folder.read(report).contains("[[program.run]]"), "{report}");
    }
    assert!(folder.read("r.html").contains("data:image/png"));
    assert!(folder.read("r.xml").contains("<failure message=\"di-halt"));
    assert_eq!(folder.root().read_dir().unwrap().count(), 7);
}

#[test]
fn files_that_hold_no_symbols_of_this_image_are_passed_over() {
    let folder = cartridge();
    folder.write("game.map", "1,1,2,3\n");
    folder.write("game.old.sym", "other EQU 5\n");
    folder.write("other.nes", "");
    folder.write("labels.txt", "al 000005 .other\n");
    let run = folder.retro("check game.nes -o p.png").passes();
    run.says("`game.map` is not used").says("symbols = [\"game.mlb\"]");
    folder.remove("other.nes");
    folder.retro("check game.nes -o p.png").says("symbols = [\"labels.txt\", \"game.mlb\"]");
}

#[test]
fn nesasms_labels_are_found() {
    let folder = cartridge();
    folder.remove("game.mlb");
    folder.write("game.fns", "; game.asm\nlives                = $0005\n");
    folder.retro("check game.nes -o p.png").passes().says("symbols = [\"game.fns\"]");
}

#[test]
fn a_lone_images_debug_file_may_have_any_name() {
    let folder = cartridge();
    folder.remove("game.mlb");
    let symbol = "sym\tid=0,name=\"lives\",addrsize=zeropage,scope=0,def=0,val=0x5,type=lab";
    folder.write("debug.dbg", format!("version\tmajor=2,minor=0\n{symbol}\n"));
    folder.retro("check game.nes -o p.png").passes().says("debug.dbg");
    folder.write("other.nes", "");
    folder.retro("check game.nes -o p.png").passes().says("no symbols were found");
}

#[test]
fn inside_a_project_the_manifest_fits_in_and_inputs_are_safe() {
    let project = guests::mover("");
    project.retro("verify --record").passes();
    project.write("it's out/Mover.NES", project.bytes("build/t/mover.nes"));
    let mut command = project.command();
    let run = Run::of(command.args(["-C", "it's out", "check", "Mover.NES", "-o", "p.png"]));
    paste(&project, &run.passes(), "targets/mover-2.toml");
    project.retro("verify").passes().says("2 programs ok");

    guests::extend(&project, "[[program.run]]\nuntil = 5\npicture = 'mine.png'");
    project.write("mine.png", "mine");
    project.retro("check build/t/mover.nes -o mine.png").is_refused().says("an input of");
    assert_eq!(project.read("mine.png"), "mine");
}

#[test]
fn bad_input_is_explained() {
    let folder = Project::with(&[("game.asm", "ret"), ("short.nes", "NES\x1a")]);
    folder.retro("check none.nes").is_refused().says("cannot read `none.nes`");
    folder.retro("check game.asm").is_refused().says("not named like an image").says(".nes");
    folder.retro("check short.nes --machine zx-spectrum-48k").is_refused().says("nes-ntsc");
    folder.retro("check short.nes -o game.asm").is_refused().says("has to end in .png");
    folder.retro("check short.nes").fails().says("iNES header").never_says("[[program]]");
}

#[test]
fn a_header_that_says_pal_chooses_the_machine() {
    let folder = cartridge();
    let mut image = folder.bytes("game.nes");
    // NES 2.0, and its byte for the timing.
    (image[7], image[12]) = (image[7] | 0x08, 1);
    folder.write("game.nes", image);
    let run = folder.retro("check game.nes -o p.png").passes();
    let run = run.says("machine = \"nes-pal\"").says("symbols = [\"game.mlb\"]");
    paste(&folder, &run, "targets/game.toml");
    folder.retro("verify").passes();
    folder.retro("check game.nes -o p.png --machine nes-ntsc").fails();
}

#[test]
fn a_tape_that_pages_runs_on_the_128k() {
    let folder = tape(USES_TWO_BANKS);
    let run =
        folder.retro("check game.tap -o p.png").passes().says("machine = \"zx-spectrum-128k\"");
    let run = run.reads_as("other_model");
    paste(&folder, &run, "targets/game.toml");
    folder.retro("verify").passes();
}

#[test]
fn a_crash_is_no_reason_to_change_the_machine() {
    let run = tape(" org 32768\n jp 0\n").retro("check game.tap -o p.png").fails();
    run.says("machine = \"zx-spectrum-48k\"").says("pass `--machine zx-spectrum-128k`");
}
