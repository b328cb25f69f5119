//! The PAL NES.

use crate::guests::{MANIFEST, mover};
use crate::harness::Project;

const HEADER: &str = "$1A, 2, 1, 0, 0";
const RUN: &str = "[[program.run]]\nuntil = { frame = 10 }";

fn on(machine: &str, rest: &str) -> Project {
    let project = mover(rest);
    project.replace(MANIFEST, "nes-ntsc", machine);
    project
}

/// The handler first spends about 1,280 cycles for each lap.
fn after_laps(machine: &str, laps: u32, code: &str) -> Project {
    let project = on(machine, &format!("budget = {{ lag_frames = 0 }}\n{RUN}"));
    let delay = format!(
        "ldy #{laps}\n ldx #0\n@lap: dex\n bne @lap\n dey\n bne @lap\n {code}\n inc frames"
    );
    project.replace("mover.s", "inc frames", &delay);
    project
}

#[test]
fn a_second_has_fifty_frames() {
    let run = "[[program.run]]\nsteps = [{ wait = 1 }, { wait = { seconds = 2 } }]\nexpect = { frames = 100 }";
    let report = on("nes-pal", run).retro("verify --format json").passes().json();
    assert_eq!(report["programs"][0]["runs"][0]["whole_frame"], 33_247);
}

#[test]
fn a_frame_has_time_for_more_work() {
    after_laps("nes-pal", 25, "").retro("verify").passes();
    after_laps("nes-ntsc", 25, "").retro("verify").fails();
    after_laps("nes-pal", 27, "").retro("verify").fails();
}

#[test]
fn vblank_is_longer_for_tiles_but_not_for_sprites() {
    let (tile, sprites) = ("sta $2007", "lda #$80\n sta $4014");
    let verify = |machine, laps, code| {
        let project = after_laps(machine, laps, code);
        project.replace(
            MANIFEST,
            "budget",
            "allow = [\"power-on-palette\", \"power-on-nametable\"]\nbudget",
        );
        project.retro("verify")
    };
    verify("nes-ntsc", 5, tile).fails().says("while the picture is being drawn");
    verify("nes-pal", 5, tile).passes();
    verify("nes-pal", 6, tile).fails().says("while the picture is being drawn");
    verify("nes-pal", 1, sprites).passes();
    verify("nes-pal", 2, sprites).fails().says("a PAL console is refreshing sprite memory");
}

#[test]
fn a_header_for_another_region_is_refused_by_name() {
    let nes_2 = |region| format!("$1A, 2, 1, 0, 8, 0, 0, 0, 0, {region}");
    for (header, ntsc, pal) in [
        (HEADER.to_owned(), None, None),
        (format!("{HEADER}, 0, 1"), Some("`nes-pal`"), None),
        (nes_2(0), None, Some("`nes-ntsc`")),
        (nes_2(1), Some("`nes-pal`"), None),
        (nes_2(2), None, None),
        (nes_2(3), Some("Dendy"), Some("Dendy")),
    ] {
        for (machine, refusal) in [("nes-ntsc", ntsc), ("nes-pal", pal)] {
            let project = on(machine, RUN);
            project.replace("mover.s", HEADER, &header);
            match refusal {
                Some(name) => project.retro("verify").fails().says(name),
                None => project.retro("verify").passes(),
            };
        }
    }
}

#[test]
fn the_pascal_game_plays_as_it_does_on_ntsc() {
    let manifest = "targets/nes-games.toml";
    let project = Project::copied(&[manifest, "examples/nes/games", "verification/traces"]);
    project.replace(manifest, "nes-ntsc", "nes-pal");
    project.retro("verify").passes();
}

#[test]
fn the_platformer_is_finished_by_the_same_buttons_with_no_lag() {
    let manifest = "targets/showcase.toml";
    let project = Project::copied(&[manifest, "examples/nes/showcase"]);
    project.replace(manifest, "nes-ntsc", "nes-pal");
    project.retro("verify").passes();
}
