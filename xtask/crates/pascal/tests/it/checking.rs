//! What the checker works out about valid programs, and its limits.

use retro_pascal::Input;
use retro_pascal::hir::{Program, StatementKind};

use crate::inputs::{accepted, errors_of, in_tests, input};

fn program(declarations: &str, statements: &str) -> Input {
    let text = format!(
        "program T; {declarations} begin {statements}; nes.set_background_color(0);
         nes.import_metasprite(moth); nes.import_metasprite(crab); nes.run end."
    );
    let flags = ["--chr", "blank.chr", "--metasprite", "moth.json", "--metasprite", "crab.json"];
    input(text, &in_tests("rejected/assets"), &flags)
}

/// The constants that the main block assigns, in order.
fn assigned(program: &Program) -> Vec<i32> {
    let values = program.main.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Assign { value, .. } => value.constant(),
        _ => None,
    });
    values.collect()
}

#[test]
fn operators_fold_by_their_precedence() {
    for (expression, value) in [
        ("2 + 3 * 4", 14),
        ("20 - 5 - 3", 12),
        ("100 div 10 div 5", 2),
        ("1 + 1 shl 4", 17),
        ("2 * 3 shl 1", 12),
        ("17 mod 5 * 2", 4),
        ("6 and 3 + 1", 4),
        ("1 or 6 and 2", 3),
        ("1 or 3 xor 1", 2),
        ("not 1 and 3", 2),
        ("-2 shr 1", 127),
        ("200 * 2", 144),
        ("1 shl 8", 0),
        ("255 shr 200", 0),
        ("%1010 + $0a + 010", 30),
    ] {
        let checked = accepted(&program("var X: byte;", &format!("X := {expression}")));
        assert_eq!(assigned(&checked), [value], "{expression}");
    }
}

#[test]
fn a_named_constant_never_wraps() {
    let constants = "const Width = 256; Middle = Width div 2; High: byte = $1234 shr 8;
                     Low = $1234 and $FF; Sum = 200 + 100; var X: byte;";
    let checked = accepted(&program(constants, "X := Middle; X := High; X := Low; X := Sum div 2"));
    assert_eq!(assigned(&checked), [128, 0x12, 0x34, 150]);
}

#[test]
fn slots_go_to_claims_then_sprites_then_metasprites() {
    let checked = accepted(&program(
        "const Unused: sprite = 1; Five = 5; var S: sprite; M: metasprite; Same: boolean;
         procedure Take(Slot: sprite); begin S := nes.sprite_create() end;",
        "M := nes.metasprite_create(crab.scuttle_0); M := nes.metasprite_create(moth.flutter_1);
         S := nes.sprite_create(); S := 3; Same := S = 4; Take(Five); nes.sprite_show(8);
         nes.set_sprite_zero(0, 0, 0, 0)",
    ));
    assert_eq!(assigned(&checked), [0, 1, 4, 3]);
    assert_eq!(Vec::from_iter(checked.sprite_slots), [0, 1, 2, 3, 4, 5, 8]);
    assert_eq!(checked.instances[0].slots, [6, 7, 9, 10, 11, 12, 13, 14]);
    assert_eq!((checked.instances[1].first_frame, &checked.instances[1].slots[..]), (1, &[15][..]));
}

#[test]
fn a_local_is_zeroed_only_if_an_unwritten_part_can_be_read() {
    let checked = accepted(&program(
        "var G: boolean;
         procedure Q; var Whole, Part, Output, Maybe: nes_rect; List: array[0..1] of byte; begin
           Whole.X := 1; Whole.Y := 1; Whole.Width := 1; Whole.Height := 1; Part.X := 1;
           nes.sprite_bounds(0, 0, 0, 8, 8, Output); List[0] := 1; Maybe.X := 1;
           G := nes.collides(Whole, Part) and nes.collides(Output, Output);
           if G then Maybe.Y := 1; G := Maybe.Y = List[1]
         end;",
        "Q",
    ));
    let zeroed = checked.routines[0].body.iter().filter_map(|statement| match statement.kind {
        StatementKind::Zero(variable) => Some(checked[variable].name.as_str()),
        _ => None,
    });
    assert_eq!(Vec::from_iter(zeroed), ["Part", "Maybe", "List"]);
}

#[test]
fn a_create_call_that_fills_an_array_gives_each_element_its_own_handle() {
    let checked = accepted(&program(
        "var I, J: byte; S: array[1..2, 0..9] of sprite; M: array[0..1] of metasprite;",
        "for I := 1 to 2 do for J := 3 to 5 do S[I, J] := nes.sprite_create();
         for I := 0 to 1 do M[I] := nes.metasprite_create(moth.flutter_0)",
    ));
    let tables = Vec::from_iter(checked.tables.iter().map(|table| &table.bytes[..]));
    assert_eq!(tables, [&[0, 1, 2, 3, 4, 5][..], &[0, 1]]);
}

#[test]
fn what_is_probably_a_mistake_gets_a_warning() {
    for (statement, expected) in [
        ("F := B < 0", &["W9001 this comparison is always false"][..]),
        ("F := B = 300", &["W9001 this comparison is always false"]),
        ("F := (B and 6) = 1", &["W9001 this comparison is always false"]),
        ("F := S > 127", &["W9001 this comparison is always false"]),
        ("F := W >= 0", &["W9001 this comparison is always true"]),
        ("F := B > 127; F := S < 0; F := W - B < 0; F := B >= 0 and B < 9", &[]),
        ("F := B > -1", &["W9002 this is 255, since a byte has no sign"]),
        ("for B := 5 downto -1 do F := B = -1", &["W9002 this is 255, since a byte has no sign"]),
        ("for S := 5 downto -1 do F := S > -1", &[]),
        ("B := 50 * 10", &["W9002 this is 500, which wraps to 244 in a statement on bytes"]),
        ("W := 50 * 10; B := (B + 1) and 7; B := B shl 1 or 1", &[]),
        (
            "B := B + 1 and 7",
            &["W9003 Free Pascal groups the operators round this one differently"],
        ),
    ] {
        let declarations = "var F: boolean; B: byte = 1; S: shortint = 1; W: word = 1;";
        let warnings = accepted(&program(declarations, statement)).warnings;
        let found = Vec::from_iter(warnings.iter().map(|it| format!("{} {}", it.code, it.message)));
        assert_eq!(found, expected, "{statement}");
    }
}

/// The codes that `statements` get.
fn codes(declarations: &str, statements: &str) -> Vec<u16> {
    let input = program(&format!("var X: byte; {declarations}"), &format!("X := 0; {statements}"));
    errors_of(&input).iter().map(|error| error.code as u16).collect()
}

#[test]
fn deep_nesting_works_up_to_the_limit_and_is_refused_once_beyond_it() {
    let function = "function F(N: byte): byte; begin F := N end;";
    for (before, open, middle, close) in [
        ("X := ", "", "X", " + X"),
        ("X := ", "(", "X", ")"),
        ("X := ", "-", "X", ""),
        ("X := ", "F(", "X", ")"),
        ("X := ", "X * (", "X", ")"),
        ("", "if X = 1 then X := 2 else ", "X := 1", ""),
        ("", "while true do begin ", "X := 1", " end"),
        ("", "repeat ", "X := 1", " until true"),
        ("", "case X of 1: ", "X := 1", " end"),
    ] {
        let nested =
            |depth| format!("{before}{}{middle}{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(codes(function, &nested(990)), [0; 0], "{open}{close}");
        assert_eq!(codes(function, &nested(50_000)), [2103], "{open}{close}");
    }
}

#[test]
fn the_other_limits_each_get_one_error() {
    let list = |count, each: fn(usize) -> String| (0..count).map(each).collect::<String>();
    assert_eq!(codes("", &" ".repeat(2 << 20)), [1003]);
    assert_eq!(codes(&list(17_000, |n| format!("V{n}: byte;")), "X := 1"), [5003]);
    assert_eq!(
        codes(&format!("type R = record {} end;", list(300, |n| format!("F{n}: byte;"))), "X := 1"),
        [4024]
    );
    assert_eq!(
        codes("", &list(500, |n| format!("Unknown{n}; ")).replace("499; ", "499")),
        [3013; 100]
    );
}

#[test]
fn a_long_chain_of_calls_compiles_unless_it_is_a_cycle() {
    let chain: String =
        (0..5000).map(|n| format!("procedure P{n}; begin P{} end;", n + 1)).collect();
    assert_eq!(codes(&format!("{chain} procedure P5000; begin inc(X) end;"), "P0"), [0; 0]);
    assert_eq!(codes(&format!("{chain} procedure P5000; begin P0 end;"), "P0"), [3014]);
}
