//! The search, on small games with planted bugs.

use crate::guests::{MANIFEST, extend, mover};
use crate::harness::{Project, Run, repository};

/// A project with one of the games, as the program `p` of the target `t`.
fn planted(machine: &str, file: &str, rest: &str) -> Project {
    let manifest = format!(
        "machine = \"{machine}\"\n\n[[program]]\nname = \"p\"\nsource = \"{file}\"\n{rest}\n"
    );
    let project = Project::with(&[(MANIFEST, &manifest)]);
    project.copy_in(&repository().join("xtask/tests/it/guests/planted").join(file), file);
    project
}

/// `verify` passes until the run that the search finds is added, and then says the same.
#[track_caller]
fn finds(project: &Project, failure: &str) -> String {
    project.retro("verify").passes();
    project.retro("explore p --fail-fast").fails().says(failure);
    assert!(project.bytes("build/t/p.found-1.gif").starts_with(b"GIF"));
    let found = project.read("build/t/p.found.toml");
    extend(project, &found);
    project.retro("verify").fails().says(failure);
    found
}

#[test]
fn a_secret_of_twelve_presses_is_found_and_shrunk() {
    let project = planted("nes-ntsc", "secret.nsp", "always = [\"Lives <= 3\"]");
    let found = finds(&project, "Lives = 99");
    assert!(found.matches(':').count() <= 16, "{found}");
}

#[test]
fn a_code_that_is_compared_only_when_it_is_whole_is_found() {
    finds(&planted("nes-ntsc", "safe.nsp", "always = [\"!Open\"]"), "`!Open` is false");
}

#[test]
fn a_word_among_the_last_keys_is_spelt_with_no_other_key() {
    let project = planted("zx-spectrum-48k", "recent.asm", "always = [\"lives <= 3\"]");
    let found = finds(&project, "lives = 99");
    assert!(found.matches(':').count() <= 24, "{found}");
    project.retro("explore p --frames 3000").fails().never_says("from = ");
}

#[test]
fn a_slot_that_only_one_speed_passes_is_found() {
    finds(&planted("nes-ntsc", "ramp.nsp", "always = [\"!Through\"]"), "`!Through` is false");
}

#[test]
fn the_end_of_a_maze_is_found_in_a_tape_with_no_symbols() {
    let project = planted("zx-spectrum-48k", "labyrinth.asm", "");
    project.retro("build").passes();
    project.write("game.tap", project.bytes("build/t/p.tap"));
    project.replace(MANIFEST, "labyrinth.asm", "game.tap");
    finds(&project, "crash");
}

#[test]
fn a_frame_that_is_slow_only_with_every_shot_in_the_air_breaks_its_budget() {
    let rest = "budget = { frame_cycles_worst = 20000 }\n[[program.run]]\nuntil = { frame = 10 }";
    let project = planted("zx-spectrum-48k", "volley.asm", rest);
    finds(&project, "over its budget of 20000");
}

#[test]
fn basic_is_played_and_stopping_it_is_no_bug() {
    let project = planted("zx-spectrum-48k", "bag.bas", "");
    finds(&project, "3 Subscript wrong, 60:3");
    let mended = planted("zx-spectrum-48k", "bag.bas", "");
    mended.replace("bag.bas", "x=6 THEN", "x=6 AND n<1 THEN");
    mended.retro("explore p --frames 3000").passes();
}

#[test]
fn a_hang_is_found_behind_a_wait_with_the_picture_off() {
    let project =
        planted("nes-ntsc", "stuck.s", "allow = [\"power-on-nametable\", \"power-on-palette\"]");
    finds(&project, "hang: the program does not look at its buttons");
    project.replace("stuck.s", "burn:   dex\n        dex", "burn:   dex");
    project.retro("verify").passes();
}

#[test]
fn the_search_sets_out_from_the_end_of_a_run_and_leaves_no_stale_finding() {
    let project = mover(
        "always = [\"spare != 7 || xpos < 110\"]\n[[program.run]]\nname = \"found-1\"\n\
         steps = [{ set = { spare = 7 }, wait = 2 }]",
    );
    project.retro("explore mover --fail-fast --frames 20000").fails().says("xpos = ");
    let found = project.read("build/t/mover.found.toml");
    assert!(
        found.starts_with("\n[[program.run]]\nname = \"found-2\"\nfrom = \"found-1\"\n"),
        "{found}"
    );
    project.replace(MANIFEST, "spare = 7", "spare = 6");
    project.retro("explore mover --frames 3000").passes();
    assert!(!project.has("build/t/mover.found.toml") && !project.has("build/t/mover.found-2.gif"));
}

#[test]
fn the_result_depends_on_the_seed_and_the_shard_and_not_on_the_cores() {
    let project = planted("nes-ntsc", "shots.nsp", "");
    let explore = |cores: &str, more: &str| {
        let mut command = project.command();
        command.env("RAYON_NUM_THREADS", cores).args(["explore", "--format", "json"]);
        let report = Run::of(command.args(more.split(' '))).passes().json();
        (
            report["programs"][0]["exploration"]["growth"].clone(),
            project.read("build/t/p.slowest.toml"),
        )
    };
    let first = explore("1", "--frames 6000");
    assert_eq!(first, explore("5", "--frames 6000"));
    assert_ne!(first, explore("2", "--frames 6000 --seed 1"));
    assert_eq!(first, explore("2", "--frames 12000 --shard 1/2"));
    assert_ne!(first, explore("2", "--frames 12000 --shard 2/2"));
}

#[test]
fn the_runs_that_it_hands_over_reach_what_the_written_ones_miss() {
    let project = planted("nes-ntsc", "shots.nsp", "[[program.run]]\nuntil = { frame = 10 }");
    project.retro("coverage").passes().never_says("100");
    let report = project.retro("explore --frames 8000 --cover --format json").passes().json();
    let exploration = &report["programs"][0]["exploration"];
    extend(&project, &project.read("build/t/p.covering.toml"));
    extend(&project, &project.read("build/t/p.slowest.toml"));
    project.retro("verify").passes();
    let all = &exploration["with_search"];
    project
        .retro("coverage")
        .passes()
        .says(&format!("{} of {}  100", all["lines"]["total"], all["lines"]["total"]));
    let costs = project.retro("bench --format json").json();
    let worst = &costs["programs"][0]["costs"]["metrics"]["frame_cycles_worst"];
    assert_eq!(worst, &all["slowest_frame"]);
    assert!(worst.as_u64() > exploration["by_runs"]["slowest_frame"].as_u64());
}

#[test]
fn a_program_that_reads_nothing_is_soon_done() {
    let project = mover("");
    project.replace("mover.s", "jsr read_pad", "");
    project.retro("explore").passes().says("it reads no buttons or keys");
}
