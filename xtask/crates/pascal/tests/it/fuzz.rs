//! Damaged input gets errors that can be printed, never a panic. `FUZZ_ROUNDS` sets the effort.

use fastrand::Rng;
use retro_pascal::{Diagnostic, Input, Source};

use crate::inputs::errors_of;
use crate::{assets, errors, language};

fn rounds() -> impl Iterator<Item = Rng> {
    let count = std::env::var("FUZZ_ROUNDS").map_or(1500, |text| text.parse().unwrap());
    (0..count).map(Rng::with_seed)
}

/// Runs of letters and digits, and every other byte on its own.
fn pieces(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).collect()
}

/// Removes, replaces or inserts a few pieces. New ones come from `donor`, or are any byte at all.
fn damage(random: &mut Rng, bytes: &[u8], donor: &[u8]) -> Vec<u8> {
    let (mut pieces, donor, any) = (pieces(bytes), pieces(donor), [random.u8(..)]);
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..pieces.len());
        let from = random.usize(..donor.len());
        let is_word = |piece: &[u8]| piece[0].is_ascii_alphanumeric();
        match random.u8(..12) {
            0 => drop(pieces.remove(at)),
            1 => pieces.insert(at, &any),
            2 => pieces.truncate(at + 4),
            3 => drop(pieces.splice(at..at, donor[from..].iter().take(12).copied())),
            // A word for a word mostly gets past the parser, and so tries the checker.
            _ => {
                let word = donor[from..].iter().find(|piece| is_word(piece));
                if let (Some(old), Some(new)) =
                    (pieces[at..].iter_mut().find(|piece| is_word(piece)), word)
                {
                    *old = new;
                }
            }
        }
    }
    pieces.concat()
}

#[test]
fn damaged_programs() {
    let cases = Vec::from_iter(errors::cases().into_iter().map(|case| case.input));
    let whole = Vec::from_iter(language::samples().map(|(_, text)| language::for_console(&text)));
    for mut random in rounds() {
        let inputs = if random.u8(..8) == 0 { &whole } else { &cases };
        let original = &inputs[random.usize(..inputs.len())];
        let donor = if random.bool() { original } else { &cases[random.usize(..cases.len())] };
        let text =
            damage(&mut random, original.source.text().as_bytes(), donor.source.text().as_bytes());
        let input = Input { source: Source::new("test.nsp", text), ..original.clone() };
        let report =
            std::panic::catch_unwind(|| Diagnostic::render_all(&errors_of(&input), &input.source));
        let is_sound = report.is_ok_and(|report| report.is_empty() || report.starts_with('E'));
        assert!(is_sound, "{}", input.source.text());
    }
}

#[test]
fn damaged_assets() {
    let (moth, map) = (assets::moth().to_string(), assets::map());
    let extremes =
        b"0 1 8 127 128 255 256 18446744073709551615 -9223372036854775808 1e999 null [] {}";
    for mut random in rounds() {
        let moth = assets::load_moth(damage(&mut random, moth.as_bytes(), extremes));
        assert!(moth.err().is_none_or(|error| matches!(error.code as u16, 6013..=6018 | 3051)));
        let map = assets::load_map(damage(&mut random, map.as_bytes(), map.as_bytes()));
        assert!(map.err().is_none_or(|error| error.code as u16 == 6021));
    }
}
