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
