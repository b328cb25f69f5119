//! What must fit in RAM and on the stack does, and what cannot fit is refused with its cause.

use retro_pascal::{Diagnostic, Input, compile};

use crate::inputs::options;
use crate::runtime::console::{Console, compiled, dot, program, with_metasprites};

const START: &str = "nes.set_background_color(0); nes.run";

fn refusal(input: &Input) -> String {
    let errors = compile(input, &options()).map(drop).expect_err("it is refused");
    Diagnostic::render_all(&errors, &input.source)
}

fn assert_mentions(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

/// Each procedure calls the one before from two places, neither last, so that all calls stay.
fn chain(depth: usize, deepest: &str) -> String {
    let level = |n| {
        format!(
            "procedure P{n}; begin if Odd then P{0}; A := A + B; if not Odd then P{0}; \
             B := (B xor A) - 7; A := A + B end;\n",
            n - 1
        )
    };
    format!("procedure P1; begin {deepest} end;\n{}", String::from_iter((2..=depth).map(level)))
}

#[test]
fn calls_go_123_deep_under_the_busiest_service() {
    let deepest = "inc(Calls); A := A div B; nes.metasprite_set_position(M, A, B);
        nes.metasprite_set_animation(M, dot.a0); nes.metasprite_bounds(M, Box);
        nes.set_tile(A, B, nes.get_tile(B, A)); nes.set_attribute(A, B, A);
        nes.set_sprite_palette(1, C, C, C, C); nes.set_scroll(A, B); nes.set_sprite_zero(A, B, A, B)";
    for (before, after) in
        [("nes.on_update(P123)", ""), ("Odd := true", "while true do begin P123; P123 end")]
    {
        let text = format!(
            "program T; var A, B, Calls: byte; Odd: boolean; M: metasprite; C: nes_color; Box: nes_rect;
             {} procedure Blank; begin Odd := Odd and Odd; nes.set_background_color(C) end;
             begin nes.import_metasprite(dot); M := nes.metasprite_create(dot.a0_0);
               A := 1; B := 2; C := 3; Calls := 0; Odd := false; P123; nes.on_vblank(Blank);
               {before}; {START}; {after} end.",
            chain(123, &format!("{deepest}; {deepest}")),
        );
        let mut console = Console::start(&with_metasprites(&text, vec![dot()]));
        console.run_frames(20);
        assert!(console.get("Calls") > 20);
    }
}

#[test]
fn a_chain_too_deep_for_the_stack_is_named() {
    let text = format!(
        "program T; var A, B: byte; Odd: boolean; {}
         begin A := 1; B := 2; Odd := true; nes.on_update(P140); {START} end.",
        chain(140, "inc(A)")
    );
    assert_mentions(&refusal(&program(&text)), &["E5007", "stack", "P139 > P138", "..."]);
}

/// Arrays of these sizes, each filled by a loop.
fn arrays(sizes: &[usize]) -> Input {
    let each = |text: fn(usize, usize) -> String| {
        String::from_iter(sizes.iter().enumerate().map(|(n, size)| text(n, size - 1)))
    };
    let declared = each(|n, last| format!("A{n}: array[0..{last}] of byte;\n"));
    let filled = each(|n, last| format!("for I := 0 to {last} do A{n}[I] := I xor {n};\n"));
    program(&format!(
        "program T; var I: byte; {declared}
         begin {filled} {START} end."
    ))
}

#[test]
fn variables_of_1532_bytes_fit() {
    for sizes in [&[256, 256, 256, 256, 256, 251][..], &[200, 200, 200, 200, 200, 200, 200, 131]] {
        let console = Console::start(&arrays(sizes));
        for (n, &size) in sizes.iter().enumerate() {
            let expected = Vec::from_iter((0..size).map(|index| (index ^ n) as u8));
            assert_eq!(console.bytes(&format!("variable_A{n}"), size as u16), expected);
        }
    }
}

#[test]
fn variables_that_overflow_ram_are_named() {
    assert_mentions(&refusal(&arrays(&[256; 7])), &["E5003", "RAM", "A6: array", "A0 256"]);
}

#[test]
fn an_array_that_has_no_unbroken_room_is_the_one_blamed() {
    let text = format!(
        "program T; var Pin: byte absolute $0500;
         Map: array[0..999] of byte;
         I: word; begin for I := 0 to 999 do Map[I] := Pin; {START} end."
    );
    assert_mentions(&refusal(&program(&text)), &["E5003", "in a row", "Map: array"]);
}

#[test]
fn locals_and_builtins_that_fill_ram_are_named_with_their_own_sizes() {
    let text = format!(
        "program T; var A: word;
         procedure Deep; var Scratch: array[0..1199] of byte; begin Scratch[A] := 1; A := Scratch[A + 3] end;
         procedure Top; var Rows: array[0..799] of byte; begin Rows[A] := 1; Deep; A := Rows[A + 3] end;
         begin A := nes.get_tile(1, 1); Top; {START} end."
    );
    assert_mentions(&refusal(&program(&text)), &["Scratch 1200", "`nes.get_tile` 960"]);
}

#[test]
fn what_overflows_rom_is_named() {
    let values = Vec::from_iter((0..256).map(|value| value.to_string())).join(",");
    let tables = (0..130).map(|n| format!("T{n}: array[0..255] of byte = ({values});\n"));
    let reads = (0..130).map(|n| format!("A := T{n}[A];\n"));
    let text = format!(
        "program T; const {} var A: byte; procedure Update; begin {} end;
         begin A := 0; nes.on_update(Update); {START} end.",
        String::from_iter(tables),
        String::from_iter(reads)
    );
    assert_mentions(&refusal(&program(&text)), &["E5008", "ROM", "Update", "T0 256"]);
}

/// Unrolled, these loops and the tables together take more than the ROM has.
#[test]
fn speed_gives_way_to_size_when_the_rom_is_nearly_full() {
    let text = |tables: usize| {
        let zeros = vec!["0"; 256].join(",");
        let constants = (0..tables).map(|n| format!("T{n}: array[0..255] of byte = ({zeros});"));
        let reads = (0..tables).map(|n| format!("G := G xor T{n}[G];"));
        let loops = (0..100).map(|n| format!("for I := 0 to 15 do C[I] := C[I] + (G xor {n});"));
        format!(
            "program P; const One = 1; {} var C: array[0..15] of byte; G: byte;
             procedure U; var I: byte; begin {} {} end;
             begin G := 0; C[0] := 0; nes.set_background_color(0); nes.on_update(U); nes.run end.",
            String::from_iter(constants),
            String::from_iter(reads),
            String::from_iter(loops)
        )
    };
    let size = |tables| -> usize {
        compiled(&program(&text(tables))).spans.iter().map(|span| usize::from(span.size)).sum()
    };
    // A table comes with five bytes or more of code that reads it.
    let too_many = (0x8000 - size(0)) / 261 + 1;
    assert!(size(too_many) < 0x8000);
}
