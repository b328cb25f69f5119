use super::*;
use crate::{Lettering, Typeface};

/// Each line is at its place, in `colors` 0 to 3, on a backdrop of random pixels.
fn screen(typeface: &Typeface, lines: &[(usize, usize, &str)], colors: [Color; 4]) -> Vec<Color> {
    let (rng, glyphs) = (&mut Rng::with_seed(1), typeface.glyphs());
    let mut pixels = Vec::from_iter((0..256 * 240).map(|_| rng.u8(..4)));
    for &(left, top, text) in lines {
        for (column, character) in text.chars().enumerate() {
            let (_, glyph) = glyphs.iter().find(|it| it.0 == character).unwrap();
            for (at, index) in decode(glyph).into_iter().enumerate() {
                pixels[(top + at / 8) * 256 + left + column * 8 + at % 8] =
                    colors[usize::from(index)];
            }
        }
    }
    pixels
}

fn read(typeface: &Typeface, pixels: &[Color]) -> Vec<String> {
    let text = Lettering::new(&typeface.glyphs()).read(pixels, 256);
    text.lines().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect()
}

#[test]
fn every_character_is_read_at_every_scroll_unless_it_is_invisible() {
    let (typeface, all) = (Typeface::built_in(), String::from_iter('!'..='~'));
    let rows = [&all[..24], &all[24..48], &all[48..72], &all[72..]];
    for (x, y) in (0..8).map(|x| (x, x * 3 % 8)) {
        let lines = [0, 1, 2, 3].map(|row| (if row == 0 { 0 } else { x }, y + row * 16, rows[row]));
        assert_eq!(read(&typeface, &screen(&typeface, &lines, [9, 0, 0, 5])), rows);
        assert_eq!(read(&typeface, &screen(&typeface, &lines, [9, 0, 0, 9])), [""; 0]);
    }
}

#[test]
fn shading_may_have_any_colour_and_characters_that_look_alike_are_one() {
    // `0` and `O` are a bar with a shadow below it, and `L` is a corner.
    let font = picture(24, 8, |x, y| match (x, y) {
        (_, 2) | (16, _) => 0x30,
        (..16, 3) => 0x00,
        _ => TRANSPARENT,
    });
    let typeface = Typeface::new(&font, Some("0OL")).unwrap();
    for shadow in [5, 7, 9] {
        let pixels = screen(&typeface, &[(8, 8, "LO L0")], [9, shadow, shadow, 5]);
        assert_eq!(read(&typeface, &pixels), [Lettering::new(&typeface.glyphs()).as_read("LO L0")]);
    }
    assert_eq!(Lettering::new(&typeface.glyphs()).as_read("LO L0?"), "L0 L0?");
}
