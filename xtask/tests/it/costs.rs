//! Cost tables, baselines and the gate.

use crate::guests::{MANIFEST, MOVER, extend, mover};
use crate::harness::{Project, repository};

const BASELINE: &str = "verification/baselines/v1.toml";
const RUN: &str = "[[program.run]]\nuntil = { frame = 10 }";
const SECOND: &str = "[[program]]\nname = \"second\"\nsource = \"mover.s\"";

/// `mover`, whose target names a baseline just recorded from it.
fn recorded(rest: &str) -> Project {
    let project = mover(rest);
    project.replace(MANIFEST, "\n\n", "\nbaselines = [\"v1\"]\n");
    project.retro("bench --record v1").passes();
    project
}

fn grow_by_a_byte(project: &Project) {
    project.replace("mover.s", "never:  rts", "never:  rts\n        .byte 0");
}

fn metrics(project: &Project, flags: &str) -> serde_json::Value {
    let run = project.retro(&format!("bench --format json {flags}")).passes();
    run.json()["programs"][0]["costs"]["metrics"].clone()
}

#[test]
fn costs_are_as_counted_by_hand() {
    let project = mover(RUN);
    let all = metrics(&project, "");
    assert_eq!((&all["instructions"], &all["prg_code"]), (&48.into(), &98.into()));
    assert_eq!((&all["prg_occupied"], &all["total_ram"]), (&104.into(), &6.into()));
    assert_eq!(all["lag_frames"], 0);
    project.retro("bench").passes().reads_as("table");
    project.retro("bench -v").passes().reads_as("table_in_full");
    let only_static = metrics(&project, "--static");
    assert_eq!(only_static["prg_code"], all["prg_code"]);
    assert!(only_static.get("frame_cycles_mean").is_none());
}

#[test]
fn one_byte_more_fails_the_gate_and_names_the_routine() {
    let project = recorded(RUN);
    project.retro("bench-diff").passes().reads_as("no_change");
    project.retro("bench-diff --exact").passes();
    grow_by_a_byte(&project);
    project.retro("bench-diff").fails().reads_as("one_byte_more");
    project.retro("bench-diff --static").fails();
    project.retro("release-check").fails().reads_as("one_byte_more_in_a_release");
    project.retro("verify").passes();
}

#[test]
fn a_slower_frame_fails_and_a_gain_fails_only_when_exact() {
    let project = recorded(RUN);
    project.replace(MANIFEST, "until", "pad1 = \"9:right\"\nuntil");
    project.retro("bench-diff").fails().reads_as("slower_frame");
    project.retro("bench --record v1").passes();
    project.replace("mover.s", "never:  rts", "");
    project.retro("bench-diff").passes();
    project.retro("bench-diff --exact").fails().reads_as("gain_when_exact");
}

#[test]
fn ram_is_gated_as_a_total() {
    let project = recorded(RUN);
    project.replace(BASELINE, "zero_page = 6\nram = 0", "zero_page = 2\nram = 4");
    project.retro("bench-diff").passes();
    project.replace(BASELINE, "ram = 4", "ram = 3");
    project.retro("bench-diff").fails().says("total_ram grew from 5 to 6");
}

#[test]
fn only_a_tolerance_loosens_the_gate() {
    let project = recorded(&format!("# limits\n{RUN}"));
    let manifest = project.read(MANIFEST);
    grow_by_a_byte(&project);
    for (limits, status) in [
        ("tolerance = { prg_code = 1, prg_occupied = \"1%\" }", 0),
        ("tolerance = { prg_code = 1, prg_occupied = \"0.5%\" }", 1),
        ("budget = { prg_code = 200, prg_occupied = 200 }", 1),
        ("budget = { prg_code = 99 }\ntolerance = { prg_code = 1, prg_occupied = 1 }", 0),
        ("budget = { prg_code = 98 }\ntolerance = { prg_code = 1, prg_occupied = 1 }", 1),
        ("budget = { payload_bytes = 1 }\ntolerance = { prg_code = 1, prg_occupied = 1 }", 1),
        ("budget = { prg_cod = 1 }", 2),
        ("budget = { prg_code = -1 }", 2),
        ("budget = { cycles_worst = 1 }", 2),
        ("tolerance = { prg_code = \"2\" }", 2),
    ] {
        project.write(MANIFEST, manifest.replace("# limits", limits));
        project.retro("bench-diff").exits(status);
    }
}

#[test]
fn a_shard_with_nothing_to_compare_passes() {
    let project = mover(&format!("budget = {{ prg_code = 1 }}\n{SECOND}"));
    project.retro("bench-diff --shard 1/2").fails();
    project.retro("bench-diff --shard 2/2").passes();
    project.retro("bench-diff second").is_refused();
}

#[test]
fn lag_frames_can_be_budgeted() {
    let project = mover(&format!("budget = {{ lag_frames = 0 }}\n{RUN}"));
    project.retro("verify").passes();
    project.replace("mover.s", "idle:   jmp idle", "idle:   sta $0300,y\n iny\n jmp idle");
    project.replace("mover.s", "nmi:    inc frames", "nmi:    rti");
    project.retro("verify").fails().reads_as("lag_over_budget");
    project.replace(MANIFEST, "budget = { lag_frames = 0 }", "");
    project.retro("verify").passes().reads_as("lag_without_a_budget");
}

#[test]
fn dropped_tile_writes_can_be_budgeted() {
    let writes: String = (0..6).map(|x| format!("nes.set_tile($0{x}, $00, $01);\n")).collect();
    let source =
        format!("program Drops;\nbegin\nnes.set_background_color($0F);\n{writes}nes.run;\nend.\n");
    let project = mover(&format!("budget = {{ dropped_tile_writes = 1 }}\n{RUN}"));
    project.write("drops.nsp", source);
    project.replace(MANIFEST, "mover.s", "drops.nsp");
    project.retro("verify").fails().reads_as("dropped_writes_over_budget");
    project.replace(MANIFEST, "writes = 1", "writes = 2");
    project.retro("verify").passes();
    project.replace(MANIFEST, "budget = { dropped_tile_writes = 2 }", "");
    project.retro("verify").fails().reads_as("dropped_writes");
    project.replace("drops.nsp", "nes.run", "nes.clear_background_update_overflow(); nes.run");
    project.retro("verify").fails().says("it loses 2 tile writes");
    project.replace("drops.nsp", "begin", "var Lost: boolean;\nbegin");
    project.replace(
        "drops.nsp",
        "nes.clear",
        "Lost := nes.background_updates_overflowed(); nes.clear",
    );
    project.retro("verify").passes();
}

#[test]
fn one_slow_run_cannot_hide_growth_in_another() {
    let runs = "tolerance = { frame_cycles_mean = 99 }\n\
                [[program.run]]\nname = \"busy\"\npad1 = \"1:left+right+a\"\nuntil = { frame = 9 }\n\
                [[program.run]]\nname = \"calm\"\npad1 = \"1:-\"\nuntil = { frame = 9 }";
    let project = recorded(runs);
    project.retro("bench-diff --exact").passes();
    project.replace(MANIFEST, "1:-", "5:right");
    let failed = project.retro("bench-diff").fails().says("frame_cycles_worst of calm grew");
    failed.never_says("frame_cycles_worst grew");
}

#[test]
fn every_block_of_a_ready_tape_counts() {
    let project = crate::guests::adder();
    let code = metrics(&project, "")["payload_bytes"].as_u64().unwrap();
    let headerless = [5, 0, 0xFF, 1, 2, 4, 0xF8];
    project.write("game.tap", [&project.bytes("build/t/adder.tap")[..], &headerless].concat());
    project.write(
        MANIFEST,
        "machine = \"zx-spectrum-48k\"\n[[program]]\nname = \"p\"\nsource = \"game.tap\"",
    );
    assert_eq!(metrics(&project, "")["payload_bytes"], code + 3);
}

#[test]
fn a_program_with_no_baseline_is_not_passed_over_in_silence() {
    let project = mover("budget = { prg_code = 100 }");
    project.retro("bench --record v1").passes().reads_as("baseline_not_named");
    project.retro("bench-diff").passes().reads_as("no_baseline");
    project.retro("release-check").passes().says("1 with no baseline");
    project.retro("bench-diff --against v1").passes().never_says("no baseline");
}

#[test]
fn recording_again_keeps_a_source_pinned() {
    let project = recorded("");
    project.retro("bench --record v1 --pin-sources").passes();
    project.retro("bench --record v1").passes();
    project.write("mover.s", format!("; A comment.\n{MOVER}"));
    project.retro("bench-diff").fails().says("not comparable");
}

#[test]
fn programs_that_come_and_go() {
    let project = recorded(SECOND);
    project.replace(MANIFEST, "\"second\"", "\"third\"");
    project.retro("bench-diff").fails().reads_as("program_gone");
    project.retro("bench-diff --shard 1/2").fails().says("but no target does");
    let narrowed = project.retro("bench-diff mover third --format json").passes();
    assert_eq!(narrowed.json()["baselines"][0]["new_programs"][0], "third");
    project.retro("bench --record v1").passes();
    project.retro("bench-diff").passes();
}

#[test]
fn recording_a_narrowed_selection_keeps_the_rest_and_the_comments() {
    let project = recorded(SECOND);
    project.replace(BASELINE, "[programs.mover]", "# Before the rewrite.\n[programs.mover]");
    project.replace(BASELINE, "prg_code = 98", "prg_code = 98 # Mind this one.");
    let before = project.read(BASELINE);
    project.retro("bench --record v1").passes();
    assert_eq!(project.read(BASELINE), before);
    grow_by_a_byte(&project);
    project.retro("bench mover --record v1").passes();
    assert!(project.read(BASELINE).contains("prg_code = 99 # Mind this one."));
    project.retro("bench-diff mover").passes();
    project.retro("bench-diff second").fails().says("from 98 to 99");
}

#[test]
fn two_targets_can_share_a_program_name() {
    let project = recorded("");
    project.write("targets/u.toml", project.read(MANIFEST).replace("mover.s", "other.s"));
    project.write("other.s", MOVER.replace("never:", "nop\nnever:"));
    project.retro("bench --record v1").passes();
    project.retro("bench-diff --exact").passes();
    assert!(project.read(BASELINE).contains("[programs.\"u/mover\"]"));
}

#[test]
fn nothing_is_recorded_over_a_persons_baseline_or_after_a_failure() {
    let project = recorded(SECOND);
    let ours = project.read(BASELINE);
    project.replace(MANIFEST, "mover.s", "gone.s");
    project.retro("bench --record v1").fails().reads_as("nothing_recorded");
    project.retro("bench --record v1 --static").is_refused();
    project.retro("bench --record ../v1").is_refused();
    assert_eq!(project.read(BASELINE), ours);

    let written = "[programs.second]\nprg_code = 100\n";
    project.write(BASELINE, written);
    project.retro("bench second --record v1").is_refused().reads_as("handwritten_baseline");
    assert_eq!(project.read(BASELINE), written);
    project.retro("bench-diff second").passes();
}

#[test]
fn a_pinned_source_must_not_change_except_in_its_line_ends() {
    let project = mover(RUN);
    project.retro("bench-diff").is_refused().reads_as("nothing_to_compare");
    project.retro("bench-diff --against v1").is_refused().reads_as("missing_baseline");
    project.retro("bench --record v1 --pin-sources").passes();
    project.write("mover.s", MOVER.replace('\n', "\r\n"));
    project.retro("bench-diff --against v1").passes();
    project.write("mover.s", format!("; Moves.\n{MOVER}"));
    project.retro("bench-diff --against v1").fails().reads_as("pinned_source_changed");
}

#[test]
fn a_gate_fails_when_its_metric_is_unavailable() {
    let project = recorded(RUN);
    project.write("ready.nes", project.bytes("build/t/mover.nes"));
    project.replace(MANIFEST, "mover.s", "ready.nes");
    project.retro("bench").passes();
    project.retro("bench-diff").fails().reads_as("metric_unavailable");
}

#[test]
fn a_truncated_or_newer_baseline_is_refused() {
    let project = recorded(SECOND);
    let whole = project.read(BASELINE);
    let line_ends = whole.match_indices('\n').map(|(at, _)| at).take(whole.lines().count() - 1);
    for length in line_ends.chain([0, 20, whole.len() - 3]) {
        project.write(BASELINE, &whole[..length]);
        project.retro("bench-diff").is_refused().says("v1.toml");
    }
    project.retro("release-check").is_refused().says("v1.toml").says("second");
    project.write(BASELINE, whole.replace("format = 2", "format = 3\nmore = 0"));
    project.retro("bench-diff").is_refused().reads_as("newer_baseline");
    project.retro("bench --record v1").is_refused().says("format 3");
    project.write(BASELINE, whole.replace("prg_code", "prg_cod"));
    project.retro("bench-diff").is_refused().reads_as("misspelt_metric");
}

#[test]
fn means_take_off_sprite_dma_and_leave_out_idle_programs() {
    let project = mover(RUN);
    project.replace("mover.s", "nmi:    inc frames", "nmi:    lda #2\n        sta $4014");
    project.replace(
        "mover.s",
        ".segment \"CODE\"",
        ".segment \"OAM\"\n.res 256\n.segment \"CODE\"",
    );
    extend(&project, &format!("{SECOND}\nidle = true\n{RUN}"));
    let now = metrics(&project, "");
    let (bytes, cycles) =
        (now["prg_code"].as_f64().unwrap(), now["frame_cycles_mean"].as_f64().unwrap());
    let entry = |name, bytes_ratio: f64, cycles_ratio: f64| {
        let (bytes, cycles) = (bytes * bytes_ratio, (cycles - 513.0) * cycles_ratio + 513.0);
        format!(
            "[programs.{name}]\nprg_code = {bytes}\noam = 256\nframe_cycles_mean = {cycles:.1}\n"
        )
    };
    project.write(BASELINE, entry("mover", 2.0, 3.0) + &entry("second", 8.0, 50.0));
    let report = project.retro("bench-diff --against v1 --format json").passes().json();
    let means = report["baselines"][0]["means"].as_array().unwrap();
    let mean = |metric| means.iter().find(|mean| mean["metric"] == metric).unwrap();
    assert_eq!(mean("prg_code")["ratio"], 4.0);
    assert_eq!(mean("frame_cycles_mean")["ratio"], 3.0);
    assert_eq!(mean("frame_cycles_mean")["left_out"][0], "second");
}

#[test]
fn a_baselines_overhead_is_taken_off_the_new_figures() {
    let project = mover(RUN);
    let baseline = "[overhead]\nprg_code = 90\nzero_page = 2\n\
                    [programs.mover]\nprg_code = 16\nzero_page = 4\n";
    project.write(BASELINE, baseline);
    let shown = project.retro("bench-diff --against v1").passes();
    shown.says("2.00×").says("taken off each new figure: prg_code 90, zero_page 2.");
    project.replace(BASELINE, "prg_code = 16", "prg_code = 7");
    project.retro("bench-diff --against v1").fails().says("prg_code grew from 7 to 8");

    let project = recorded(RUN);
    project.replace(BASELINE, "[end]", "[overhead]\nprg_code = 1\n[end]");
    project.retro("bench-diff").is_refused().says("`overhead` would hide growth");
}

#[test]
fn a_baseline_that_is_not_gated_is_shown_but_holds_nothing() {
    let project = recorded(RUN);
    let rival = "gated = false\n[programs.mover]\nprg_code = 49\n";
    project.write("verification/baselines/rival.toml", rival);
    project.replace(MANIFEST, "\"v1\"", "\"rival\", \"v1\"");
    project.retro("bench-diff").passes().says("0.50×").says("1 not gated");
    project.retro("bench-diff --against rival").fails().says("nothing was compared");
    grow_by_a_byte(&project);
    project.retro("bench-diff").fails().says("against v1");
}

#[test]
fn the_overhead_taken_off_the_kernels_is_what_the_empty_one_costs() {
    let project = Project::copied(&["targets", "examples/nes", "verification"]);
    let report = project.retro("bench-diff empty_kernel --format json").json();
    let (overhead, costs) = (&report["baselines"][0]["overhead"], &report["programs"][0]["costs"]);
    for metric in ["prg_code", "frame_cycles_mean"] {
        let actual = &costs["metrics"][metric];
        assert!(actual.is_number());
        assert_eq!(&overhead[metric], actual, "{metric} in verification/baselines/peers.toml");
    }
}

#[test]
fn the_cost_table_in_the_manual_is_current() {
    const COMMAND: &str =
        "bench-diff --against 0.5.13 --target nes-workloads --target nes-games --format markdown";
    let project = Project::copied(&["targets", "examples/nes", "verification"]);
    let table = std::fs::read_to_string(repository().join("docs/cost-table.md")).unwrap();
    assert!(
        project.retro(COMMAND).passes().stdout.lines().eq(table.lines()),
        "it is stale: run `cargo xtask {COMMAND} > docs/cost-table.md`"
    );
}
