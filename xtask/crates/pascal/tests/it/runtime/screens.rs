//! Screens, text, rows and columns.

use fastrand::Rng;
use retro_machines::Model;
use retro_pascal::{Code, Input};

use super::console::{Console, compiled, program};
use super::paintings::{BACKDROP, Painting, map};
use crate::inputs::errors_of;

const MODELS: [Model; 2] = [Model::NES, Model::NES_PAL];

fn with_screens(text: &str) -> (Input, [Painting; 2]) {
    let mut rng = Rng::with_seed(1);
    let blocks = Painting::blocks(&mut rng, 40);
    // The first packs hardly at all, and the second into long repeats.
    let screens = [40, 2].map(|kinds| blocks.arranged(&map(&mut rng, 16, 15, kinds)));
    let mut input = program(text);
    input.assets.screens = vec![screens[0].file("busy"), screens[1].file("calm")];
    (input, screens)
}

/// A program whose update does the statement that `Step` numbers, from 1, and then clears it.
fn stepping(declarations: &str, set_up: &str, steps: &[&str]) -> String {
    let arms = (1..).zip(steps).map(|(number, step)| format!("{number}: begin {step} end;\n"));
    format!(
        "program T; var Step: byte; {declarations}
         procedure Update; begin case Step of {} end; Step := 0 end;
         begin Step := 0; {set_up}; nes.on_update(Update); nes.run end.",
        String::from_iter(arms)
    )
}

/// Runs to the first picture that can show the step.
fn step(console: &mut Console, number: u8) {
    console.set("Step", &[number]);
    console.run_frames(2);
}

/// A row of the nametable, as the program's font reads.
pub fn text(console: &Console, row: usize) -> String {
    let font = console.compiled.program.assets.font.as_ref().unwrap();
    let tiles = &console.video().nametables[row * 32..][..32];
    let text = String::from_iter(tiles.iter().map(|&tile| font.character(tile).unwrap_or('?')));
    text.trim_end().to_owned()
}

#[test]
fn a_screen_replaces_another_whole_within_three_frames() {
    let steps = ["nes.load_screen(calm)", "nes.load_screen(busy)", "nes.clear_screen()"];
    let (input, [busy, calm]) = with_screens(&stepping("", "nes.load_screen(busy)", &steps));
    let blank = Painting::new(256, 240, |_, _| BACKDROP);
    for model in MODELS {
        let mut console = Console::start_on(model, &input);
        let mut before = &busy;
        for (number, screen) in (1..).zip([&calm, &busy, &blank]) {
            console.set("Step", &[number]);
            console.run_frames(1);
            assert!(console.machine.picture().pixels == before.pixels);
            let last_shown = console.machine.elapsed();
            console.run_frames(1);
            assert!(console.machine.picture().pixels == screen.pixels, "step {number}");
            assert!(console.machine.elapsed() - last_shown <= 3, "step {number}");
            before = screen;
        }
        assert_eq!(console.lag_frames(), 0);
    }
}

#[test]
fn a_screen_comes_on_in_a_program_that_waits_for_frames_or_never_does() {
    for rest in ["while true do nes.wait_frame", "while true do inc(N)", ""] {
        let text = format!(
            "program T; var N: byte; begin N := 0; nes.run; nes.load_screen(calm); {rest} end."
        );
        let (input, [_, calm]) = with_screens(&text);
        let mut console = Console::start(&input);
        console.run_frames(1);
        assert!(console.machine.picture().pixels == calm.pixels, "{rest}");
    }
}

#[test]
fn the_screen_stays_off_until_it_is_turned_on_and_takes_any_number_of_writes() {
    let text = "program T; var N, X: byte;
        begin
          nes.set_background_color($0F); nes.run; nes.wait_frame; nes.screen_off();
          for N := 0 to 29 do begin
            for X := 0 to 31 do nes.set_tile(X, N, X + N);
            nes.wait_frame
          end;
          nes.screen_on()
        end.";
    let mut console = Console::start(&program(text));
    let start = console.machine.elapsed();
    console.run_frames(2);
    assert!(console.machine.elapsed() - start >= 30);
    let expected = Vec::from_iter((0..960).map(|cell: usize| (cell % 32 + cell / 32) as u8));
    assert_eq!(console.video().nametables[..960], expected);
}

#[test]
fn strings_characters_and_numbers_are_printed() {
    let declarations = "const Names: array[0..1] of string[5] = ('ONE', 'Three');
        var Edge: string[9] = 'past edge'; W: word; I: byte;
            Own: array[0..1] of string[5];
        procedure Say(Row: byte; const Words: string); begin nes.print(2, Row, Words) end;";
    let steps = ["nes.print(1, 0, 'Hello, ' + 'world!'); nes.print(0, 0, '');
        for I := 0 to 1 do nes.print(I * 6, 1, Names[I]);
        Say(2, 'said'); Say(3, Names[1]); nes.print(28, 4, Edge);
        for I := 0 to 3 do nes.print_char(I, 5, chr(ord('w') + I));
        nes.print_number(0, 6, W, 5); nes.print_number(6, 6, W, 0); nes.print_number(12, 6, W, 2);
        nes.print_number(15, 6, W, 7); nes.print_number(23, 6, 0, 0);
        I := 1; Own[1] := Names[Step]; nes.print(8, 5, Own[Step]); Own[1] := Names[0];
        nes.print(I + 40, 7, 'off'); nes.print(0, I + 40, 'off')"];
    let set_up = "W := 407; I := 0; nes.set_background_color($0F); nes.print(0, 29, 'first')";
    let mut console = Console::start(&program(&stepping(declarations, set_up, &steps)));
    assert_eq!(text(&console, 29), "first");
    assert!(console.machine.picture().pixels.contains(&0x30), "the letters are white");
    step(&mut console, 1);
    console.run_frames(2);
    let expected = [
        " Hello, world!",
        "ONE   Three",
        "  said",
        "  Three",
        "                            past",
        "wxyz    Three",
        "00407 407   07 0000407 0",
        "",
    ];
    assert_eq!(Vec::from_iter((0..8).map(|row| text(&console, row))), expected);
}

#[test]
fn any_word_is_printed_in_decimal() {
    let steps =
        ["nes.print_number(0, 0, W, 5); nes.print(0, 1, '     '); nes.print_number(0, 1, W, 0)"];
    let source = stepping("var W: word;", "W := 0; nes.set_background_color($0F)", &steps);
    let (mut console, mut rng) = (Console::start(&program(&source)), Rng::with_seed(2));
    let edges = [0, 9, 10, 99, 100, 255, 256, 999, 1000, 9999, 10000, 39999, 40000, 65535];
    for value in edges.into_iter().chain((0..200).map(|_| rng.u16(..))) {
        console.set("W", &value.to_le_bytes());
        step(&mut console, 1);
        assert_eq!(
            [0, 1].map(|row| text(&console, row)),
            [format!("{value:05}"), value.to_string()]
        );
    }
}

#[test]
fn a_negative_number_has_a_minus() {
    let steps = ["nes.print(0, 0, '                    '); nes.print_number(0, 0, I, 0);
        nes.print_number(7, 0, I, 6); nes.print_number(14, 0, word(I), 0)"];
    let source = stepping("var I: integer;", "I := 0; nes.set_background_color($0F)", &steps);
    let mut console = Console::start(&program(&source));
    for value in [-32768, -10000, -256, -10, -5, -1, 0, 7, 32767i16] {
        console.set("I", &value.to_le_bytes());
        step(&mut console, 1);
        assert_eq!(text(&console, 0), format!("{value:<6} {value:06} {}", value as u16));
    }
}

#[test]
fn text_on_a_cleared_screen_has_the_colors_of_the_font() {
    let steps = ["nes.clear_screen(); nes.print(1, 1, 'A')"];
    let mut console =
        Console::start(&with_screens(&stepping("", "nes.load_screen(calm)", &steps)).0);
    step(&mut console, 1);
    let pixels = console.machine.picture().pixels;
    assert!(pixels.contains(&0x30) && pixels.iter().all(|color| [BACKDROP, 0x30].contains(color)));
}

#[test]
fn letters_leave_the_placeholder_tiles_in_place() {
    let tiles = |statement: &str| {
        let set_up = "nes.set_background_color($0F); nes.set_sprite_zero(9, 9, 1, 0)";
        compiled(&program(&stepping("", set_up, &[statement]))).chr[..48].to_vec()
    };
    assert_eq!(tiles("nes.print(0, 0, 'AB')"), tiles("inc(Step)"));
}

#[test]
fn only_the_letters_that_can_be_printed_take_tiles() {
    let letters = |declarations: &str, statement: &str| {
        let source = stepping(declarations, "nes.set_background_color($0F)", &[statement]);
        let font = compiled(&program(&source)).program.assets.font.unwrap();
        String::from_iter(('!'..='~').filter(|&character| font.tile(character).is_some()))
    };
    assert_eq!(letters("const Unused = 'xyz';", "nes.print(0, 0, 'CAB')"), "ABC");
    assert_eq!(
        letters("", "nes.print_number(0, 0, Step, 1); nes.print_char(0, 1, '%')"),
        "%0123456789"
    );
    let relay = "procedure Inner(const S: string); begin nes.print(0, 0, S) end;
                 procedure Outer(const S: string); begin Inner(S) end;";
    assert_eq!(letters(relay, "Outer('no'); Inner('go')"), "gno");
    assert_eq!(letters("const Hex = 'ABCDEF';", "nes.print_char(0, 0, Hex[Step])"), "ABCDEF");
    assert_eq!(letters("", "nes.print_char(0, 0, chr(Step))").len(), 94);

    let source = stepping("", "nes.set_background_color($0F)", &["nes.print(0, 0, 'a'#9'b')"]);
    assert_eq!(
        Vec::from_iter(errors_of(&program(&source)).iter().map(|it| it.code)),
        [Code::NoGlyph]
    );
}

/// The service's other work is at its longest: sprites, every colour, and the queue with its shadow.
#[test]
fn writes_arrive_in_order_and_inside_vblank_however_many_there_are() {
    let source = "program T;
        var Long: array[0..31] of byte; Short: array[1..3] of byte; S: sprite;
            Kinds, Xs, Ys: array[0..15] of byte; Count, Seen: byte;
        procedure Update; var I: byte;
        begin
          nes.set_background_palette(0, 1, 2, 3, 4); nes.set_sprite_palette(3, 5, 6, 7, 8);
          nes.sprite_set_x(S, Count); I := 0;
          while I < Count do begin
            case Kinds[I] of
              0: nes.write_row(Xs[I], Ys[I], Long);
              1: nes.write_column(Xs[I], Ys[I], Long);
              2: nes.write_row(Xs[I], Ys[I], Short);
              3: nes.write_column(Xs[I], Ys[I], Short);
              4: nes.set_tile(Xs[I], Ys[I], I)
            end;
            inc(I)
          end;
          Count := 0; Seen := nes.get_tile(Xs[0], Ys[0])
        end;
        begin
          Long[0] := 0; Short[1] := 0; Kinds[0] := 0; Xs[0] := 0; Ys[0] := 0; Count := 0; S := 1;
          nes.set_background_color(0); nes.on_update(Update); nes.run
        end.";
    for model in MODELS {
        let (mut console, mut rng) =
            (Console::start_on(model, &program(source)), Rng::with_seed(3));
        let mut screen = [0; 960];
        for round in 0..40 {
            let tiles = Vec::from_iter((0..32).map(|_| rng.u8(..)));
            // Every other round keeps to one corner, so that its writes overlap.
            let side = [34, 3][round % 2];
            let mut random = |limit: u8| Vec::from_iter((0..16).map(|_| rng.u8(..limit)));
            let (mut kinds, xs, ys) = (random(4), random(side), random(side));
            random(16)[..4].iter().for_each(|&position| kinds[usize::from(position)] = 4);
            for (position, kind) in kinds.iter().enumerate() {
                let single = [position as u8];
                let run = [&tiles[..], &tiles[..3], &single][usize::from(kind / 2)];
                let (x, y) = (usize::from(xs[position]), usize::from(ys[position]));
                for (along, &tile) in run.iter().enumerate() {
                    let (x, y) = if kind % 2 == 0 { (x + along, y) } else { (x, y + along) };
                    if x < 32 && y < 30 {
                        screen[y * 32 + x] = tile;
                    }
                }
            }
            let short = tiles[..3].to_vec();
            for (name, bytes) in
                [("Long", tiles), ("Short", short), ("Kinds", kinds), ("Xs", xs), ("Ys", ys)]
            {
                console.set(name, &bytes);
            }
            console.set("Count", &[16]);
            console.run_frames(18);
            assert_eq!(console.video().nametables[..960], screen, "round {round}");
            assert_eq!(console.bytes("tile_shadow", 960), screen, "round {round}");
        }
    }
}

#[test]
fn two_whole_rows_go_in_every_frame_beside_sprites_and_colors() {
    let source = "program T; var Row: array[0..31] of byte; N: byte; S: sprite;
        procedure Update;
        begin
          inc(N); Row[0] := N; Row[31] := N; nes.write_row(0, 3, Row); nes.write_row(0, 4, Row);
          nes.sprite_set_x(S, N); nes.set_background_palette_color(0, 1, 5);
          nes.set_background_palette_color(3, 3, 6)
        end;
        begin N := 0; S := 1; Row[0] := 0; nes.set_background_color(0); nes.on_update(Update); nes.run end.";
    let mut console = Console::start(&program(source));
    for _ in 0..40 {
        let written = console.get("N");
        console.run_frames(1);
        assert_eq!([96, 127, 128, 159].map(|cell| console.video().nametables[cell]), [written; 4]);
    }
    assert_eq!((console.get("N"), console.lag_frames()), (40, 0));
}
