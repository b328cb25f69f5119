//! Programs that a pass could get wrong, and that random programs seldom are.

use super::console::{Console, compiled, program};

/// `main` is the part of the main block before `nes.run`.
fn text(declarations: &str, main: &str) -> String {
    format!("program T; {declarations} begin {main}; nes.set_background_color(0); nes.run end.")
}

fn after_start_up(declarations: &str, main: &str) -> Console {
    Console::start(&program(&text(declarations, main)))
}

fn assembly(declarations: &str, main: &str) -> String {
    compiled(&program(&text(declarations, main))).assembly
}

/// A routine that is too long to be copied for each variable that it is given. It uses `K`.
fn taking_a_pointer(last: &str) -> String {
    let filler = String::from_iter((0..60).map(|n| format!("K := K xor (K + {n}); ")));
    format!("procedure Long(var V: byte); begin {filler} {last} end;")
}

#[test]
fn a_first_store_stays_after_a_store_through_a_pointer() {
    let long = taking_a_pointer("V := 99");
    for (shape, index) in [("0..7", "I"), ("0..19, 0..19", "0, I"), ("0..19, 0..19", "I, 3")] {
        let declarations = format!(
            "var A, B, C: array[{shape}] of byte; K: byte; {long}
             procedure Fill; var I: byte;
             begin for I := 0 to 7 do begin Long(A[{index}]); Long(B[{index}]); Long(C[{index}]) end end;"
        );
        let element = if shape.contains(',') { "0, 3" } else { "3" };
        let console = after_start_up(&declarations, &format!("K := 0; Fill; A[{element}] := 7"));
        assert_eq!(console.bytes("variable_A", 4)[3], 7, "{index}");
    }
}

#[test]
fn nested_loops_can_step_one_global() {
    let console = after_start_up(
        "var I, S: byte; N: byte absolute $0700;",
        "N := 3; I := 0; S := 0;
         repeat
           inc(S);
           repeat S := S + I * 5; if I = 3 then break; inc(I) until false;
           S := S + I * 7;
           if I = 3 then break; inc(I)
         until false",
    );
    assert_eq!(console.get("S"), 1 + 30 + 21);
}

#[test]
fn a_local_array_is_cleared_unless_it_is_filled_first() {
    let rows = "for I := 0 to 3 do";
    for (statements, total) in [
        (format!("{rows} for J := 0 to 3 do A[I, J] := 1"), 16),
        (format!("{rows} for J := 3 downto 1 do A[I, J] := 1"), 12),
        (format!("{rows} for J := 0 to 3 do A[I, I] := 1"), 4),
        (format!("{rows} A[2, I] := 1"), 5),
        (format!("{rows} for J := 0 to 3 do if J > 0 then A[I, J] := 1"), 12),
        (format!("{rows} for J := 0 to 3 do begin if J = 2 then break; A[I, J] := 1 end"), 9),
        (format!("{rows} for J := 0 to 3 do begin A[I, J] := 1; S := S + A[3, 3] end"), 17),
    ] {
        // Each call leaves the array dirty for the next.
        let declarations = format!(
            "var S, K: byte;
             procedure Add; var A: array[0..3, 0..3] of byte; I, J: byte;
             begin
               {statements}; A[3, 3] := 1;
               {rows} for J := 0 to 3 do begin S := S + A[I, J]; A[I, J] := 9 end;
               S := S + A[K, K] - 9
             end;"
        );
        let main = "S := 0; for K := 0 to 2 do Add";
        assert_eq!(after_start_up(&declarations, main).get("S"), 3 * total, "{statements}");
    }
    let clears = |fill: &str| {
        let declarations = format!(
            "var X: byte absolute $0700;
             procedure Pick; var I: byte;
             A: array[0..99] of byte;
             begin {fill}; X := A[X] end;"
        );
        // The clearing is shown under the line that declares the array.
        assembly(&declarations, "Pick").contains("A: array")
    };
    assert!(clears("for I := 1 to 99 do A[I] := X") && !clears("for I := 0 to 99 do A[I] := X"));
}

#[test]
fn a_string_keeps_its_place_in_an_array_of_256_bytes() {
    let console = after_start_up(
        "var Names: array[0..15] of string[15]; R: byte; I: byte absolute $0700;
         function Count(const S: string): byte; begin Count := length(S) end;
         function Outer(const S: string): byte; begin Outer := Count(S) end;",
        "Names[0] := 'A'; Names[1] := 'ABC'; I := 1; R := Outer(Names[I])",
    );
    assert_eq!(console.get("R"), 3);
}

#[test]
fn a_builtin_can_read_a_local_array_of_one_byte() {
    let console = after_start_up(
        "var X: byte absolute $0700;
         procedure Put; var Row: array[0..0] of byte; begin Row[0] := X + 5; nes.write_row(1, 2, Row) end;",
        "X := 3; Put",
    );
    assert_eq!(console.video().nametables[2 * 32 + 1], 8);
}

#[test]
fn a_case_can_have_255_arms_that_count_up() {
    let arms = String::from_iter((0..255).map(|n| format!("{n}: R := {};", (n + 3) % 256)));
    let main = format!("N := 254; case N of {arms} end");
    assert_eq!(after_start_up("var R: byte; N: byte absolute $0700;", &main).get("R"), 1);
}

#[test]
fn a_register_is_read_even_if_its_value_cannot_matter() {
    for value in ["Port and 0", "Port or 255", "Port * 0", "Port mod 1"] {
        let code = assembly("var Port: byte absolute $4015; X: byte;", &format!("X := {value}"));
        assert_eq!(code.matches(" variable_Port\n").count(), 1, "{value}");
    }
}

#[test]
fn a_load_through_a_pointer_stays_behind_the_test_that_guards_it() {
    let code = assembly(
        "type R = record A, B, C: byte end;
         var Rows: array[0..299] of R; W: word; S, K: byte; Far: word absolute $0700;",
        "Rows[0].A := 1; S := 0; W := Far;
         for K := 0 to 19 do if W < 300 then S := S + Rows[W].A shr 2",
    );
    let (guard, load) = (code.find("#$2C").unwrap(), code.find("),y").unwrap());
    assert!(guard < load, "{code}");
}

#[test]
fn a_shared_byte_is_stepped_at_once_wherever_it_is() {
    let start = "nes.on_vblank(Tick); nes.on_update(Update)";
    let absolute = assembly(
        "var A: byte absolute $0300;
         procedure Tick; begin inc(A) end; procedure Update; begin dec(A) end;",
        start,
    );
    assert!(absolute.contains("dec variable_A") && absolute.contains("inc variable_A"));

    let long = taking_a_pointer("inc(V)");
    let pointed_to = assembly(
        &format!(
            "var A, B, C, K: byte; {long} procedure Tick; begin inc(A) end;
             procedure Update; begin Long(A); Long(B); while K > 9 do Long(C) end;"
        ),
        &format!("A := 0; B := 0; C := 0; K := 0; {start}"),
    );
    assert!(pointed_to.contains("inc service_lock"));
}
