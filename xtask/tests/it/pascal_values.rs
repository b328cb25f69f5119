//! Checks and contracts read a Pascal variable as its type says.

use crate::building::{NES, program};
use crate::harness::Run;

const SOURCE: &str = "program P;
type Kind = (Bat, Slime); Point = record X: word; Y: shortint end;
const Far = 1000; Lift: array[-1..1] of integer = (-300, 0, 300); Home: Point = (X: 640; Y: -2);
var
    Score: word = 50000; Speed: shortint = -16; Depth: integer = -1000; Grade: char = 'B';
    Name: string[5] = 'AL'; Hero: record At: Point end = (At: (X: 300; Y: -4));
    Grid: array[1..2, -1..0] of word = ((1, 20), (300, 4000));
    Homes: array[Kind] of Point = ((X: 1; Y: 2), (X: 500; Y: -6)); Row: byte = 2;
    Scratch: word absolute $0700;
function Scale(A: shortint; B: byte): integer; begin Scale := A + B end;
function Lifted(Way: shortint): integer; begin Lifted := Lift[Way] end;
function Height(K: Kind): shortint; begin Height := Homes[K].Y end;
procedure Bump(var N: word); begin inc(N) end;
procedure Reward(Points: word); begin inc(Score, Points) end;
begin Scratch := 513; nes.set_background_color(0); nes.run end.";

fn verify(keys: &str) -> Run {
    program(NES, keys, &[("p.nsp", SOURCE)]).retro("verify")
}

fn steps(steps: &str) -> Run {
    verify(&format!("[[program.run]]\nsteps = [{{ wait = 2 }}, {steps}]"))
}

#[test]
fn runs_read_and_write_whole_values() {
    steps(
        r#"{ expect = { Score = 50000, Speed = -16, Depth = -1000, Grade = "B", Name = "AL" } },
        { expect = { "Hero.At.Y" = -4, "Grid[2, -1]" = 300, "Homes[Slime].X" = 500, Scratch = 513 } },
        { expect = { Grid = [1, 20, 300, 4000], Hero = [300, -4], Score = [0x50, 0xC3] } },
        { expect = "Speed < 0 && Depth == -Far && Grade == 'B' && Grid[Row, 0] == 4000" },
        { expect = "Homes[Slime].Y == 3 * Home.Y && Hero.At.X == -Lift[1 - Row]" },
        { set = { Depth = -2, Name = "BETTY", Homes = [7, -7, 8, -8] } },
        { expect = "Depth == -2 && Name[0] == 5 && Homes[1].Y == -8" }"#,
    )
    .passes();
    steps(r#"{ expect = { Score = 80, Speed = 16, Name = "A", Hero = [44, -4] } }"#)
        .fails()
        .says("Score is 50000, expected 80")
        .says("Speed is -16, expected 16")
        .says(r#"Name is "AL", expected "A""#)
        .says("Hero is [300, -4]");
}

#[test]
fn a_value_that_the_type_cannot_have_is_refused() {
    for (expect, message) in [
        ("{ Speed = 240 }", "from -128 to 127"),
        ("{ 'Grid[0, 0]' = 1 }", "goes from 1 up to 2"),
        ("{ Name = 'TOO LONG' }", "room for 5 characters"),
        ("'Speed < 128'", "`Speed` is from -128 to 127"),
        ("'Score < 0'", "`Score` is from 0 to 65535"),
    ] {
        steps(&format!("{{ expect = {expect} }}")).is_refused().says(message);
    }
}

#[test]
fn a_trace_gives_all_of_a_word() {
    let traced = |variables: &str| {
        let trace =
            format!(r#"{{ "checkpoints": [{{ "frame": 2, "variables": {{ {variables} }} }}] }}"#);
        let run = "[[program.run]]\ntrace = 'p.json'";
        program(NES, run, &[("p.nsp", SOURCE), ("p.json", &trace)]).retro("verify")
    };
    traced(r#""Score": "50c3", "Hero.At": "2c01fc", "Grid[2, -1]": "2c01""#).passes();
    traced(r#""Depth": "18fd""#).fails().says("byte 1 of Depth is $FC");
    traced(r#""Hero.At.X": "2c""#).is_refused().says("is 2 bytes long");
}

#[test]
fn contracts_take_wide_and_signed_values() {
    let contracts = "
        [[program.routine]]
        entry = 'Scale'
        outputs.result = 'A + B'
        [[program.routine]]
        entry = 'Lifted'
        requires = 'Way >= -1 && Way <= 1'
        outputs.result = 'Lift[Way]'
        [[program.routine]]
        entry = 'Height'
        inputs = { h = 'Homes' }
        outputs.result = 'h[K].Y'
        [[program.routine]]
        entry = 'Bump'
        inputs = { s = 'Score' }
        requires = 'N == variable_Score'
        outputs.Score = '(s + 1) as u16'
        [[program.routine]]
        entry = 'Reward'
        inputs = { s = 'Score' }
        outputs.Score = '(s + Points) as u16'";
    verify(contracts).passes();
    verify(&contracts.replace("'A + B'", "'A as u8 + B'")).fails().says("gave result = ");
}

#[test]
fn a_wait_does_not_end_in_a_long_start_up() {
    let source = "program P; var Done: boolean = false; I, Sum: word;
        begin Sum := 0; for I := 1 to 30000 do inc(Sum, Random(1000) div 1000 + 1); Done := true;
          nes.set_background_color(0); nes.run end.";
    let keys = "[[program.run]]\nuntil = 'Done'\nexpect = { Sum = 30000 }";
    program(NES, keys, &[("p.nsp", source)]).retro("verify").passes();
}
