//! sjasmplus's listing, which says where its raw output belongs.

use super::hex;
use crate::Diagnostic;
use crate::artifact::Symbols;
use crate::build::tokens::{Dialect, number, tokens};

/// The width of the column of bytes, which follows the address.
const BYTES_COLUMN: usize = 13;

/// The raw output as it lies in memory, with its origin. Raw output has no gap for an `org`, so
/// each one that moves the address starts a new block.
pub(in crate::build) fn place(listing: &str, raw: Vec<u8>) -> Result<(u16, Vec<u8>), Diagnostic> {
    // The start and length of each block, but for the last, which has whatever is left.
    let mut blocks: Vec<(usize, Option<usize>)> = Vec::new();
    for (address, _, source) in listing.lines().filter_map(row) {
        let moves =
            tokens(source, Dialect::Sjasmplus).iter().take(3).any(|t| t.is(&["org", ".org"]));
        match blocks.last_mut() {
            Some((start, length @ None)) if moves => *length = Some(address.saturating_sub(*start)),
            Some((_, None)) => {}
            _ if moves => {}
            _ => blocks.push((address, None)),
        }
    }
    let placed: usize = blocks.iter().filter_map(|(_, length)| *length).sum();
    let left = raw.len().checked_sub(placed).ok_or_else(unplaceable)?;
    let blocks = blocks.into_iter().map(|(start, length)| (start, length.unwrap_or(left)));
    let blocks: Vec<_> = blocks.filter(|(_, length)| *length > 0).collect();
    let origin = blocks.iter().map(|(start, _)| *start).min().unwrap_or(0);
    let mut memory = Vec::new();
    let mut rest = raw.as_slice();
    for (start, length) in blocks {
        let (bytes, after) = rest.split_at_checked(length).ok_or_else(unplaceable)?;
        let range = start - origin..start - origin + length;
        memory.resize(memory.len().max(range.end), 0);
        memory[range].copy_from_slice(bytes);
        rest = after;
    }
    let listed_right = listing.lines().filter_map(row).all(|(address, bytes, _)| {
        let first = bytes.split_whitespace().next().and_then(hex);
        let placed = || memory.get(address.checked_sub(origin)?).copied().map(u32::from);
        first.is_none() || first == placed()
    });
    if rest.is_empty() && listed_right { Ok((origin as u16, memory)) } else { Err(unplaceable()) }
}

/// The operand of `end`, if it is a label or a number.
pub(in crate::build) fn start(listing: &str, symbols: &Symbols) -> Option<u16> {
    listing.lines().filter_map(row).find_map(|(.., source)| {
        let [end, operand] = tokens(source, Dialect::Sjasmplus)[..] else { return None };
        let value = || number(operand.text)?.try_into().ok();
        end.is(&["end", ".end"]).then(|| symbols.address(operand.text).or_else(value))?
    })
}

/// `12+ 8000 3E 01        ld a,1` gives the address, the column of bytes and the source.
fn row(line: &str) -> Option<(usize, &str, &str)> {
    let after_number = line.trim_start().strip_prefix(|c: char| c.is_ascii_digit())?;
    let after_number = after_number.trim_start_matches(|c: char| c.is_ascii_digit());
    let (address, rest) = after_number.trim_start_matches(['+', ' ']).split_at_checked(4)?;
    let (bytes, source) = rest.split_at_checked(BYTES_COLUMN).unwrap_or((rest, ""));
    Some((hex(address)? as usize, bytes, source))
}

fn unplaceable() -> Diagnostic {
    Diagnostic::error("cannot tell where sjasmplus's output belongs in memory").with_help(
        "if the source pages, overlaps or uses `disp`, give it a `savetap` and build with `command`",
    )
}
