//! The operators that are routines.

use super::console::{Console, program};

#[test]
fn they_follow_their_definitions() {
    let mut console = Console::start(&program(
        "program T;
         var A, First, I: byte; Results: array[0..79] of byte;
         procedure Update; var B: byte;
         begin
           for I := 0 to 15 do begin
             B := First + I;
             Results[I] := A * B; Results[I + 16] := A div B; Results[I + 32] := A mod B;
             Results[I + 48] := A shl B; Results[I + 64] := A shr B;
           end;
         end;
         begin A := 0; First := 0; nes.set_background_color(0); nes.on_update(Update); nes.run end.",
    ));
    let operators: [fn(u8, u8) -> u8; 5] = [
        u8::wrapping_mul,
        |a, b| a.checked_div(b).unwrap_or(255),
        |a, b| a.checked_rem(b).unwrap_or(a),
        |a, b| a.unbounded_shl(b.into()),
        |a, b| a.unbounded_shr(b.into()),
    ];
    for a in [0, 1, 2, 7, 85, 127, 128, 129, 200, 254, 255] {
        for first in (0..=255).step_by(16) {
            console.set("A", &[a]);
            console.set("First", &[first]);
            console.run_frames(1);
            let expected = operators.map(|apply| (first..=first + 15).map(move |b| apply(a, b)));
            let expected: Vec<u8> = expected.into_iter().flatten().collect();
            assert_eq!(console.bytes("variable_Results", 80), expected, "{a} and {first}..");
        }
    }
}

#[test]
fn every_byte_is_divided_rightly_by_every_constant() {
    for first in (1..=255u8).step_by(5) {
        // A quotient alone, a remainder alone, and both. The copies hide that they are of one byte.
        let statements = String::from_iter((first..=first + 4).zip(0..).map(|(by, n)| {
            format!(
                "Results[I, {n}, 0] := One[I] div {by}; Results[I, {n}, 1] := Two[I] mod {by};
                 Results[I, {n}, 2] := Three[I] div {by}; Results[I, {n}, 3] := Three[I] mod {by};"
            )
        }));
        let mut console = Console::start(&program(&format!(
            "program T;
             var One, Two, Three: array[0..7] of byte; Results: array[0..7, 0..4, 0..3] of byte;
             procedure Update; var I: byte; begin for I := 0 to 7 do begin {statements} end end;
             begin
               One[0] := 0; Two[0] := 0; Three[0] := 0;
               nes.set_background_color(0); nes.on_update(Update); nes.run
             end."
        )));
        for dividends in Vec::from_iter(0..=255u8).chunks(8) {
            ["One", "Two", "Three"].into_iter().for_each(|name| console.set(name, dividends));
            console.run_frames(2);
            let results = |&a: &u8| (first..=first + 4).flat_map(move |b| [a / b, a % b].repeat(2));
            let expected = Vec::from_iter(dividends.iter().flat_map(results));
            assert_eq!(console.bytes("variable_Results", 160), expected, "by {first}..");
        }
    }
}
