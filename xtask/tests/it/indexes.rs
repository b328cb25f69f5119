//! An index out of range in Pascal, which a probed build finds while the real one runs.

use crate::guests::MANIFEST;
use crate::harness::Project;

/// `N` counts the updates, from 1.
fn pascal(declarations: &str, update: &str, rest: &str) -> Project {
    let source = format!(
        "program P;\nvar N, Sum: byte; Items: array[0..7] of byte; {declarations}\n\
         procedure Update;\nbegin inc(N);\n{update}\nend;\n\
         begin N := 0; Sum := 0; Items[0] := 0; nes.set_background_color($0F);\n\
         nes.on_update(Update); nes.run end.\n"
    );
    let manifest =
        format!("machine = \"nes-ntsc\"\n[[program]]\nname = \"p\"\nsource = \"p.nsp\"\n{rest}\n");
    Project::with(&[(MANIFEST, &manifest), ("p.nsp", &source)])
}

const RUN: &str = "run = [{ until = { frame = 30 } }]";

#[test]
fn a_write_past_an_array_fails_with_its_line_and_value() {
    let project = pascal("", "if N <= 8 then Items[N] := N", RUN);
    project.retro("verify").fails().reads_as("past_the_end");
    let shipped = project.bytes("build/t/p.nes");
    project.replace(MANIFEST, RUN, &format!("allow = [\"index-out-of-range\"]\n{RUN}"));
    project.retro("verify").passes();
    project.retro("pascal p.nsp -o alone.nes").passes();
    assert!(shipped == project.bytes("alone.nes"));
    pascal("", "if N < 8 then Items[N] := N", RUN).retro("verify").passes().never_says("note");
}

#[test]
fn every_kind_of_index_is_checked() {
    for (declarations, update, message) in [
        ("const T: array[1..3] of byte = (1, 2, 3);", "Sum := T[N]", "`T` is 4, outside 1..3"),
        ("G: array[0..3, 0..99] of byte;", "G[N, 2] := 1", "`G` is 4, outside 0..3"),
        (
            "W: word = 0; B: array[0..299] of byte;",
            "W := W + 100; B[W] := 1",
            "`B` is 300, outside 0..299",
        ),
        (
            "S: shortint = 0; A: array[-2..2] of byte;",
            "S := S - 1; A[S] := 1",
            "`A` is -3, outside -2..2",
        ),
        ("I: integer;", "I := N; Items[3 - I] := 1", "`Items` is -1, outside 0..7"),
        ("procedure Bump(var B: byte); begin inc(B) end;", "Bump(Items[N])", "`Items` is 8"),
        ("", "while Items[Sum] < N do inc(Sum)", "`Items` is 8"),
        ("", "if Items[N] = 0 then begin end", "`Items` is 8"),
    ] {
        pascal(declarations, update, RUN).retro("verify").fails().says(message).says("p.nsp:5");
    }
}

#[test]
fn the_probes_follow_a_program_that_lags_and_cost_it_nothing() {
    let update = "for I := 1 to 16 do for J := 0 to 199 do inc(Items[J and 7]);\n\
                  if nes.controller_pressed(1, nes.button_a) then inc(Sum); Items[Sum] := 1";
    let presses = |count: u32| {
        let script: Vec<_> =
            (0..count).map(|it| format!("{}:a {}:-", 20 * it + 1, 20 * it + 11)).collect();
        let run =
            format!("run = [{{ pad1 = \"{}\", until = {{ frame = 170 }} }}]", script.join(" "));
        pascal("I, J: byte;", update, &run).retro("verify")
    };
    presses(7).passes().says("lag_frames").never_says("probed");
    presses(8).fails().says("`Items` is 8");
}

#[test]
fn the_probes_see_what_a_step_sets_and_start_again_at_a_reset() {
    let run = |steps: &str| {
        let project = pascal("", "Items[Sum] := 1", &format!("run = [{{ steps = [{steps}] }}]"));
        project.retro("verify")
    };
    run("{ wait = 5 }, { set = { Sum = 9 }, wait = 2 }").fails().says("`Items` is 9");
    run("{ wait = 5 }, { set = { Sum = 9 }, reset = true, wait = 5 }").passes().never_says("note");
}
