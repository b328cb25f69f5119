//! Z80 assembly that pasmo accepts without a word, and that cannot be what was meant.

use super::{Assembled, loader::Rewrites, operands};
use crate::artifact::Line;
use crate::build::tokens::{Dialect, Token, tokens};
use crate::{Diagnostic, Place};

const MAX_HAZARDS: usize = 20;

/// `again` assembles the same sources with some of their lines rewritten.
pub(super) fn find(
    assembled: &Assembled,
    again: impl FnOnce(Rewrites) -> Option<Vec<u8>>,
) -> Vec<Diagnostic> {
    let info = &assembled.info;
    let place = |file: u32, line: u32| {
        let file = &info.files[file as usize];
        Place::line(&file.path, &file.text, line)
    };
    let mut found = long_constants(assembled);
    found.extend(operands::misfits(assembled, again));
    found.sort_by_key(|(at, _)| *at);
    found.dedup_by_key(|(at, _)| *at);
    let found = found.into_iter().map(|((file, line), hazard)| hazard.at(place(file, line)));
    let overlap = overlap(&info.lines, |line| place(line.file, line.line));
    overlap.into_iter().chain(found).take(MAX_HAZARDS).collect()
}

/// The first line whose bytes land on earlier ones, or that runs off the end of memory.
fn overlap(lines: &[Line], place: impl Fn(&Line) -> Place) -> Option<Diagnostic> {
    let end = |line: &Line| u32::from(line.address) + line.length;
    if let Some([_, wrapped]) =
        lines.array_windows().find(|[a, b]| end(a) >= 0x10000 && b.address == 0)
    {
        return Some(Diagnostic::error("this runs past the end of memory").at(place(wrapped)));
    }
    let mut sorted: Vec<_> = lines.iter().enumerate().collect();
    sorted.sort_by_key(|(_, line)| line.address);
    let [a, b] = sorted.array_windows().find(|[(_, a), (_, b)]| end(a) > b.address.into())?;
    let (earlier, later) = if a.0 < b.0 { (a.1, b.1) } else { (b.1, a.1) };
    let message = format!("this overwrites ${:04X}, which {} filled", b.1.address, place(earlier));
    Some(
        Diagnostic::error(message).at(place(later)).with_help("two `org` blocks overlap; move one"),
    )
}

/// Definitions such as `frame equ 3500000/50`, which make no bytes for [`operands`] to see.
fn long_constants(assembled: &Assembled) -> Vec<operands::Misfit> {
    let has_long_number =
        |line: &str| line.as_bytes().windows(5).any(|run| run.iter().all(u8::is_ascii_digit));
    let mut found = Vec::new();
    for (file, index) in assembled.info.files.iter().zip(0..) {
        for (line, number) in file.text.lines().zip(1..).filter(|(line, _)| has_long_number(line)) {
            let tokens = tokens(line, Dialect::Pasmo);
            if tokens.iter().take(3).any(|token: &Token| token.is(&["equ", "defl"])) {
                found.extend(operands::long_number(&tokens).map(|error| ((index, number), error)));
            }
        }
    }
    found
}
