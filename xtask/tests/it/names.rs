//! A name with two addresses is refused, and each has a name of its own.

use crate::building::{NES, VECTORS, ca65, program, rom};
use crate::harness::Project;

const MANIFEST: &str = "targets/t.toml";
const CODE: &str = "lda #1\nsta $10\nlda #2\nsta $11\nlda #$08\nhold: jmp hold\ninx\nrts\ndex\nrts";

fn ready(files: &[(&str, &str)]) -> Project {
    let names: Vec<_> = files.iter().map(|(name, _)| name).collect();
    let project = program(NES, &format!("symbols = {names:?}"), &[("a.nes", "")]);
    project.write("a.nes", rom(&ca65("", CODE)));
    files.iter().for_each(|(name, text)| project.write(name, text));
    project
}

/// Each place where a manifest can use `count` or `step`, with them renamed.
fn uses(count: &str, step: &str) -> [String; 7] {
    let run = "[[program.run]]\nuntil = { label = 'hold' }";
    let contract = format!("[[program.routine]]\nentry = '{step}'\ninputs.n = 'x'");
    let other = "[[program.routine]]\nentry = 'at_800D::step'";
    [
        format!("{run}\nexpect = {{ '{count}' = 1 }}"),
        format!("{run}\nexpect = '{count}[0] == 1'"),
        format!(
            "{run}\nsteps = [{{ wait = {{ label = 'hold' }} }}, {{ set = {{ '{count}' = 1 }} }}]"
        ),
        format!("{run}\nsteps = [{{ wait = {{ label = 'hold' }} }}, {{ wait = '{count} == 1' }}]"),
        format!("{contract}\noutputs.x = '(n + 1) & 255'"),
        format!("{other}\npreserves = ['{count}']"),
        format!("{other}\noutputs.x = '(n + {count} - 15) & 255'\ninputs.n = 'x'"),
    ]
}

#[test]
fn a_name_in_two_files_is_refused_wherever_it_is_used() {
    let project = ready(&[
        ("hero.lbl", "al 800A .hold\nal 0010 .count\nal 800D .step\n"),
        ("enemy.lbl", "al 800A .hold\nal 0011 .count\nal 800F .step\n"),
    ]);
    let start = project.read(MANIFEST);
    for keys in uses("count", "step") {
        project.write(MANIFEST, format!("{start}{keys}"));
        let refused = project.retro("verify").is_refused().says("has 2 addresses");
        refused.says("hero.lbl:").says("enemy.lbl:").says("as in `hero::");
    }
    for keys in uses("hero::count", "hero::step") {
        project.write(MANIFEST, format!("{start}{keys}"));
        project.retro("verify").passes();
    }
    project.write(MANIFEST, format!("{start}{}", uses("", "enemy::step")[4]));
    project.retro("verify").fails().says("enemy::step gave");
}

#[test]
fn a_repeated_label_goes_by_its_address_and_keeps_its_size() {
    let labels =
        "al 8000 .reset\nal 800A .hold\nal 800A .hold\nal 800D .step\nal 800F .step\nal 8011 .end";
    let project = ready(&[("a.lbl", labels)]);
    let report = project.retro("bench --static --format json").passes().json();
    let bytes = &report["programs"][0]["costs"]["routine_bytes"];
    assert!(bytes["hold"] == 3 && bytes["at_800D::step"] == 2 && bytes["at_800F::step"] == 2);
    let run = "[[program.run]]\nuntil = { label = 'step' }";
    project.write(MANIFEST, project.read(MANIFEST) + run);
    project.retro("verify").is_refused().reads_as("repeated_label");
}

#[test]
fn a_pascal_name_is_told_from_a_label_of_the_runtime() {
    let source = "program P;\nvar Nmi: byte;\nbegin Nmi := 7;\n\
        nes.set_background_color($21); nes.run; end.";
    let run = "[[program.run]]\ntrace = 't.json'\nexpect = { nmi = 7 }";
    let trace = r#"{"checkpoints": [{"frame": 2, "variables": {"nmi": "07"}}]}"#;
    let project = program(NES, run, &[("p.nsp", source), ("t.json", trace)]);
    project.retro("verify").is_refused().reads_as("pascal_and_runtime");
    project.replace(MANIFEST, "nmi = 7", "'pascal::nmi' = 7, Nmi = 7");
    project.retro("verify").is_refused().says("has 2 addresses");
    project.replace("t.json", "nmi", "pascal::Nmi");
    project.retro("verify").passes();
}

#[test]
#[ignore = "needs cc65"]
fn two_modules_keep_their_private_names() {
    let module = |name: &str, value: u8| {
        format!(".zeropage\ncount: .res 1\n.code\n{name}: lda #{value}\nsta count\n")
    };
    let main = format!(".import tick\n{}jsr tick\nhold: jmp hold\n{VECTORS}", module("reset", 1));
    let enemy = format!(".export tick\n{}rts\n", module("tick", 2));
    let keys = "toolchain = 'ca65'\nobjects = ['enemy.s']\n\
                [[program.run]]\nuntil = { label = 'hold' }\nexpect = { count = 2 }";
    let project = program(NES, keys, &[("main.s", &main), ("enemy.s", &enemy)]);
    project.retro("verify").is_refused().says("main.s:3").says("enemy.s:3");
    project.replace(MANIFEST, "count = 2", "'main::count' = 1, 'enemy::count' = 2");
    project.retro("verify").passes();
}

const ENUMERATIONS: &str = ".enum State\nTitle\nPlaying = 3\n.endenum\n\
    .enum Ram\nscore = $20\nlives\n.endenum\n\
    .pushseg\n.zeropage\nstate: .res 1\n.popseg\n\
    lda #State::Playing\nsta state\nsta Ram::score\nhold: jmp hold";

#[track_caller]
fn members_are_numbers(keys: &str) {
    let verify = |steps: &str| {
        let run = format!("[[program.run]]\nsteps = [{{ wait = {{ label = 'hold' }} }}, {steps}]");
        ca65(&format!("{keys}\n{run}"), ENUMERATIONS).retro("verify")
    };
    verify(
        "{ expect = 'state == State::Playing && state != Title' }, { expect.state = 'Playing' }, \
         { set.state = 'State::Title', expect = { state = 0, 'Ram::score' = 'Playing' } }",
    )
    .passes();
    verify("{ expect.state = 'Title' }").fails().says("state is 3, expected 0");
    verify("{ expect = 'state == Ram::lives' }").is_refused().says("a number or an address");
}

#[test]
fn an_enumerations_members_are_numbers_unless_they_are_used_as_addresses() {
    members_are_numbers("");
}

#[test]
#[ignore = "needs cc65"]
fn so_are_they_in_a_debug_file() {
    members_are_numbers("toolchain = 'ca65'");
}

#[test]
fn variables_that_asm6f_lists_in_the_rom_are_left_out() {
    let labels = "P:0000:first\nP:0000:second\nP:0000:third\nP:0000:count\nP:000A:hold\n";
    let project = ready(&[("a.mlb", labels)]);
    let run = "[[program.run]]\nuntil = { label = 'hold' }\nexpect = { count = 0xA9 }";
    project.write(MANIFEST, project.read(MANIFEST) + run);
    project.retro("verify").is_refused().says("has no symbol `count`");
    project.retro("build").passes().says("lists variables in the ROM");
    project.write("a.mlb", "P:0000:count\nP:000A:hold\n");
    project.retro("verify").passes();
}
