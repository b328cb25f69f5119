//! `Random`, `Randomize` and `RandSeed`.

use super::console::{Console, compiled, program};

/// Each frame fills `Drawn` with 64 values of the expression.
fn drawing(expression: &str) -> Console {
    Console::start(&program(&format!(
        "program T; var N, I: byte; Drawn: array[0..63] of byte;
         procedure Update; begin for I := 0 to 63 do Drawn[I] := {expression} end;
         begin N := 0; nes.set_background_color(0); nes.on_update(Update); nes.run end."
    )))
}

fn draws(console: &mut Console, seed: u16, frames: usize) -> Vec<u8> {
    console.set("RandSeed", &seed.to_le_bytes());
    let frame = |_| {
        console.run_frames(1);
        console.bytes("variable_Drawn", 64)
    };
    (0..frames).flat_map(frame).collect()
}

fn counts(values: impl IntoIterator<Item = usize>, choices: usize) -> Vec<usize> {
    let mut counts = vec![0; choices];
    values.into_iter().for_each(|value| counts[value] += 1);
    counts
}

/// Pearson's statistic is within four standard deviations of its mean, on either side.
fn assert_even(counts: &[usize]) {
    let expected = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
    let statistic: f64 = counts.iter().map(|&it| (it as f64 - expected).powi(2) / expected).sum();
    let freedom = counts.len() as f64 - 1.0;
    assert!((statistic - freedom).abs() < 4.0 * (2.0 * freedom).sqrt(), "{statistic}: {counts:?}");
}

#[test]
fn a_whole_round_has_every_byte_equally_often() {
    let mut console = drawing("Random(256)");
    let all = draws(&mut console, 0, 1024);
    assert_eq!(counts(all.iter().map(|&it| it.into()), 256), [256; 256]);
    assert_eq!(console.bytes("variable_RandSeed", 2), [0, 0]);
}

#[test]
fn small_ranges_are_even_and_one_draw_says_nothing_of_the_next() {
    let mut console = drawing("Random(N)");
    for choices in [2, 3, 6, 10, 129, 200, 255] {
        console.set("N", &[choices]);
        let drawn = Vec::from_iter(draws(&mut console, 1234, 60).into_iter().map(usize::from));
        let choices = usize::from(choices);
        assert_even(&counts(drawn.iter().copied(), choices));
        if choices <= 10 {
            let pairs = drawn.chunks(2).map(|pair| pair[0] * choices + pair[1]);
            assert_even(&counts(pairs, choices * choices));
        }
    }
    for choices in [0, 1] {
        console.set("N", &[choices]);
        assert_eq!(draws(&mut console, 1234, 1), [0; 64]);
    }
}

#[test]
fn a_seed_decides_the_numbers_however_the_range_is_written() {
    let mut console = drawing("Random(N)");
    for choices in [6, 8] {
        console.set("N", &[choices]);
        let drawn = draws(&mut console, 7, 2);
        assert_eq!(draws(&mut drawing(&format!("Random({choices})")), 7, 2), drawn);
        assert_ne!(draws(&mut console, 8, 2), drawn);
    }
}

#[test]
fn draws_in_one_expression_happen_once_each_from_the_right() {
    let single = draws(&mut drawing("Random(128)"), 9, 3);
    let expected = single.chunks(3).map(|it| (it[2] ^ it[1]).wrapping_add(1).wrapping_sub(it[0]));
    let mut console = drawing("(Random(128) xor Random(128)) + 1 - Random(128)");
    assert_eq!(draws(&mut console, 9, 1), Vec::from_iter(expected));
}

#[test]
fn wide_ranges_are_even_and_agree_with_narrow_ones() {
    let mut console = Console::start(&program(
        "program T; var N: word = 0; I: byte; Drawn: array[0..31] of word;
         procedure Update; begin for I := 0 to 31 do Drawn[I] := Random(N) end;
         begin nes.set_background_color(0); nes.on_update(Update); nes.run end.",
    ));
    let mut words = |choices: u16, frames| {
        console.set("N", &choices.to_le_bytes());
        let bytes = draws(&mut console, 7, frames);
        Vec::from_iter(bytes.chunks(2).map(|it| usize::from(u16::from_le_bytes([it[0], it[1]]))))
    };
    for (choices, band) in [(256, 1), (257, 1), (300, 1), (1000, 10), (40_000, 400), (65_535, 771)]
    {
        let bands = words(choices, 100).into_iter().map(|it| it / band);
        assert_even(&counts(bands, usize::from(choices) / band));
    }
    let narrow = draws(&mut drawing("Random(6)"), 7, 1);
    assert_eq!(words(6, 2), Vec::from_iter(narrow.into_iter().map(usize::from)));
}

#[test]
fn a_program_can_save_the_seed_and_play_its_numbers_again() {
    let console = Console::start(&program(
        "program T; var Saved, First, Second, Again: word;
         begin
           RandSeed := 12345; First := Random(5000); Saved := RandSeed; Second := Random(5000);
           RandSeed := Saved; Again := Random(5000); nes.set_background_color(0); nes.run
         end.",
    ));
    let word = |name| console.bytes(&format!("variable_{name}"), 2);
    assert_ne!(word("Saved"), 12345u16.to_le_bytes());
    assert_ne!(word("First"), word("Second"));
    assert_eq!(word("Again"), word("Second"));
}

#[test]
fn randomize_takes_the_seed_from_the_time() {
    let seed_after = |frames| {
        let mut console = Console::start(&program(
            "program T; var Go: boolean;
             procedure Update; begin if Go then Randomize end;
             begin Go := false; nes.set_background_color(0); nes.on_update(Update); nes.run end.",
        ));
        console.run_frames(frames);
        console.set("Go", &[1]);
        console.run_frames(1);
        u16::from_le_bytes(console.bytes("variable_RandSeed", 2).try_into().unwrap())
    };
    assert_eq!(seed_after(300) - seed_after(3), 297);
}

#[test]
fn a_program_keeps_its_own_names_and_pays_for_none_of_ours() {
    let input = program(
        "program T; var RandSeed, B: byte;
         procedure Randomize; begin RandSeed := 5 end;
         function Random(N: byte): byte; begin Random := N + RandSeed end;
         begin Randomize; B := Random(2); nes.set_background_color(0); nes.run end.",
    );
    assert_eq!(Console::start(&input).get("B"), 7);
    assert!(!compiled(&input).assembly.contains("random_"));
    assert_eq!(compiled(&input).program.variables.iter().filter(|it| it.size == 2).count(), 0);
}
