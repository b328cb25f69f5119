//! Seeded sources of any size.

use fastrand::Rng;

/// Routines of ten lines each, in pasmo's syntax.
pub fn z80(seed: u64, lines: usize) -> String {
    let routines = routines(seed, lines / 10, |n, other, [a, b]| {
        format!(
            "routine{n}:                     ; adds a step to the total
        ld hl,table{other} + {}
        ld b,{a}
again{n}: add a,(hl)
        xor ${b:02X}
        djnz again{n}
        ld (total),a
        call nz,routine{other}
        ret
table{n}: defb {a}, {b}, {a} / 2, 0
",
            a % 4
        )
    });
    format!("        org 32768\n{routines}total:  defb 0\n        end routine0\n")
}

/// The same in ca65's syntax.
pub fn m6502(seed: u64, lines: usize) -> String {
    let routines = routines(seed, lines / 10, |n, other, [a, b]| {
        format!(
            "routine{n}:                     ; adds a step to the total
        ldx #{}
@again: adc table{other},x
        eor #${b:02X}
        dex
        bpl @again
        sta total
        jsr routine{other}
        rts
table{n}: .byte {a}, {b}, {a} / 2, 0
",
            a % 4
        )
    });
    format!(
        r#".segment "HEADER"
        .byte "NES", $1A, 2, 1
.segment "ZEROPAGE"
total:  .res 1
.segment "CODE"
{routines}.segment "VECTORS"
        .word routine0, routine0, routine0
"#
    )
}

/// Procedures that the optimiser can neither drop nor merge: each has constants of its own, and
/// is called twice with values from the pad.
pub fn pascal(procedures: usize) -> String {
    let declarations = routines(1, procedures, |n, other, [a, b]| {
        let (x, y) = (n % 16, other % 16);
        format!(
            "procedure Step{n}(Amount: byte);
var I: byte;
begin
    for I := 0 to {} do
        Cells[I] := Cells[I] + (Amount xor {a});
    if (Cells[{x}] > {b}) and (Amount <> Total) then
        Total := Total + Cells[{y}]
    else
        dec(Cells[{y}], Amount and {b});
end;
",
            8 + a % 8
        )
    });
    let calls = routines(2, procedures, |n, _, [a, b]| {
        format!("    Step{n}(Total);\n    if Total < {a} then Step{n}(Cells[{}]);\n", b % 16)
    });
    format!(
        "program Generated;
var Cells: array[0..15] of byte; Total, K: byte;
{declarations}procedure Update;
begin
    if nes.controller_down(1, nes.button_a) then inc(Total);
{calls}end;
begin
    for K := 0 to 15 do Cells[K] := K;
    Total := 0;
    nes.set_background_color($0F);
    nes.on_update(Update);
    nes.run;
end.
"
    )
}

/// `routine` gets its number, that of another, and two bytes.
fn routines(seed: u64, count: usize, routine: fn(usize, usize, [u8; 2]) -> String) -> String {
    let mut random = Rng::with_seed(seed);
    (0..count)
        .map(|n| routine(n, random.usize(..count), [random.u8(1..), random.u8(1..)]))
        .collect()
}
