//! A variable that the VBlank callback changes is read and written just where the text says.

use retro_machines::Until;

use super::console::{Console, compiled, dot, program, with_metasprites};

#[test]
fn each_mention_of_a_shared_variable_is_one_access() {
    let statements = [
        "A := V * 3",
        "A := V * 7 + B",
        "A := V div 3",
        "A := V mod 8",
        "A := B shl V",
        "A := V - V",
        "A := -V",
        "A := V; B := V",
        "V := 1; V := 2",
        "V := 1; A := V",
        "V := V + 2",
        "inc(V); inc(V)",
        "inc(V, 2)",
        "A := Cells[V].Z",
        "inc(Cells[V].Z, 5)",
        "inc(Row[V], B)",
        "Row[V] := Row[A] + B",
        "Row[V + 1] := Row[V - 1]",
        "F := V < A",
        "F := V = A",
        "if V > A then inc(B)",
        "if (V and $C0) = $80 then inc(B)",
        "if V = 3 then A := V",
        "case V of 0: A := 4; 1: A := 9; 2: A := 7; 3: A := 1; 4: A := 8 else A := 0 end",
        "case V of 1: inc(A); 5..9: inc(B) end",
        "if V = 0 then A := 4 else if V = 1 then A := 9 else if V = 2 then A := 7 \
         else if V = 3 then A := 1 else if V = 4 then A := 8 else A := 0",
        "for A := 0 to V do inc(B)",
        "for A := V to 9 do inc(B)",
        "A := Twice(V)",
        "nes.sprite_set_y(0, V)",
        "nes.sprite_set_palette(0, V)",
        "nes.set_tile(V, A, B)",
        "nes.set_tile(A, V, B)",
        "A := nes.get_tile(A, V)",
        "F := nes.point_in_rect(V, A, Box)",
        "nes.metasprite_set_position(M, V, A)",
    ];
    let wrong = statements.into_iter().filter(|statement| {
        let text = format!(
            "program T; type Cell = record X, Y, Z: byte end;
             var V, A, B: byte; F: boolean; Box: nes_rect; M: metasprite;
               Row: array[0..9] of byte; Cells: array[0..9] of Cell;
             function Twice(N: byte): byte; begin Twice := N + N end;
             procedure Update; begin {statement} end;
             procedure Blank; begin inc(V) end;
             begin nes.import_metasprite(dot); M := nes.metasprite_create(dot.a0_0);
               V := 0; A := 0; B := 0; Row[0] := 0; Cells[0].X := 0; Box.X := 0;
               nes.set_background_color(0); nes.on_update(Update); nes.on_vblank(Blank); nes.run
             end."
        );
        let assembly = compiled(&with_metasprites(&text, vec![dot()])).assembly;
        let accesses = assembly.lines().filter(|line| line.ends_with(" variable_V")).count();
        // A step with an amount reads, and then writes. The callback's own step is the other one.
        accesses != statement.matches('V').count() + statement.matches("inc(V,").count() + 1
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

/// Both bytes of each word are always equal. The loop's length varies, so that the NMI falls on
/// every instruction of it.
#[test]
fn a_shared_word_is_never_seen_half_written() {
    let mut console = Console::start(&program(
        "program T;
         var Sent, Received: word = 0; Pair: array[0..1] of word = (0, 0); Copy: word;
           Torn, TornInVblank, Blanks, N: byte = 0;
         procedure Flip(var W: word); begin W := not W end;
         procedure Blank; begin
           Received := not Received; inc(Blanks);
           TornInVblank := TornInVblank or (lo(Sent) xor hi(Sent)) or (lo(Pair[1]) xor hi(Pair[1]))
         end;
         begin nes.set_background_color(0); nes.on_vblank(Blank); nes.run;
           while true do begin
             Sent := not Sent; inc(N); Flip(Pair[N and 1]); Copy := Received;
             if odd(Blanks + N div 3) then Torn := Torn or (lo(Copy) xor hi(Copy))
           end
         end.",
    ));
    let deadline = Until::deadline(console.machine.elapsed() + 250);
    console.machine.run(&deadline);
    assert!(console.get("Blanks") >= 249);
    assert_eq!([console.get("Torn"), console.get("TornInVblank")], [0, 0]);
}
