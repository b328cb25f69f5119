//! Z80 assembly that pasmo accepts without a word, and that cannot be what was meant.

use std::collections::HashSet;

use retro_prover::expr::{Expr, Path};

use super::Assembled;
use crate::artifact::{Line, SymbolKind, Symbols};
use crate::build::tokens::{Dialect, Token, number, tokens};
use crate::{Diagnostic, Place};

const MAX_HAZARDS: usize = 20;

const BYTE_HELP: &str = "for its low byte, write `low` before it";

const BYTE_OPERATIONS: &[&str] =
    &["db", "defb", "defm", "add", "adc", "sub", "sbc", "and", "or", "xor", "cp", "in", "out"];
const WORD_OPERATIONS: &[&str] = &["dw", "defw", "jp", "call", "ld"];
const REGISTER_PAIRS: &[&str] = &["bc", "de", "hl", "sp", "ix", "iy"];

pub(super) fn find(assembled: &Assembled) -> Vec<Diagnostic> {
    let info = &assembled.info;
    let place = |line: &Line| {
        let file = &info.files[line.file as usize];
        Place::line(&file.path, &file.text, line.line)
    };
    let mut found = Vec::from_iter(overlap(&info.lines, place));
    let texts: Vec<Vec<_>> = info.files.iter().map(|file| file.text.lines().collect()).collect();
    let mut reported = HashSet::new();
    for line in &info.lines {
        let text = texts[line.file as usize].get(line.line.wrapping_sub(1) as usize);
        let start = usize::from(line.address.wrapping_sub(assembled.origin));
        let bytes = assembled.bytes.get(start..start + line.length as usize);
        if let Some((text, bytes)) = text.zip(bytes)
            && let Some(hazard) = misfit(text, bytes, &info.symbols)
            && found.len() < MAX_HAZARDS
            && reported.insert((line.file, line.line))
        {
            found.push(hazard.at(place(line)));
        }
    }
    found
}

/// Whether the source has macros, whose arguments [`find`] cannot follow.
pub(super) fn has_macros(assembled: &Assembled) -> bool {
    let mut words = assembled.info.files.iter().flat_map(|file| file.text.split_ascii_whitespace());
    words.any(|word| word.eq_ignore_ascii_case("macro"))
}

/// A byte too large, from among the warnings of a dialect that has them.
pub(super) fn truncation(warning: Diagnostic) -> Option<Diagnostic> {
    let (value, unit) = warning.message.strip_prefix("value ")?.split_once(" truncated to ")?;
    let too_large = value.parse().is_ok_and(|value: i64| (0x100..0xFF80).contains(&value));
    let error = Diagnostic::error(format!("{value} does not fit in a byte")).with_help(BYTE_HELP);
    let is_byte = unit == "a byte" || unit.starts_with("1 ");
    (too_large && is_byte).then_some(Diagnostic { place: warning.place, ..error })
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

/// An operand whose value was cut short to fit in `bytes`.
fn misfit(line: &str, bytes: &[u8], symbols: &Symbols) -> Option<Diagnostic> {
    let tokens = tokens(line, Dialect::Pasmo);
    let is_operation = |token: &Token| token.is(BYTE_OPERATIONS) || token.is(WORD_OPERATIONS);
    let at = tokens.iter().take(3).position(is_operation)?;
    let (operation, rest) = (tokens[at], &tokens[at + 1..]);
    if tokens[..at].iter().any(|token| token.is(&["ds", "defs", "jr", "djnz"])) {
        return None;
    }
    rest.split(|token| token.text == ",").find_map(|operand| {
        let value = evaluate(operand, symbols)?;
        let is_word = match operation.is(&["ld"]) {
            true => rest[0].is(REGISTER_PAIRS) || (operand[0].text == "(" && bytes.len() > 2),
            false => operation.is(WORD_OPERATIONS),
        };
        let (range, unit, help) = match is_word {
            true => (-0x8000..=0xFFFF, "word", "a word holds -32768 to 65535"),
            false => (-0x80..=0xFF, "byte", BYTE_HELP),
        };
        // pasmo's rules are not quite ours, so trust the value only if it is what was assembled.
        let fits = range.contains(&value.signed) || range.contains(&value.unsigned);
        // The stack grows down from one past the end of memory.
        let fits = fits || (rest[0].is(&["sp"]) && value.unsigned == 0x10000);
        (!fits && bytes.contains(&(value.unsigned as u8))).then(|| {
            let message = format!("{} does not fit in a {unit}", value.unsigned);
            Diagnostic::error(message).with_help(help)
        })
    })
}

/// pasmo keeps constants in 16 bits, so one with the top bit set may have been negative.
struct Readings {
    unsigned: i64,
    signed: i64,
}

/// The value of plain arithmetic on numbers and symbols. Anything else is left unjudged.
fn evaluate(operand: &[Token], symbols: &Symbols) -> Option<Readings> {
    let reading = |signed: bool| {
        let mut text = String::new();
        let mut tokens = operand.iter();
        while let Some(token) = tokens.next() {
            let expects_value = !text.ends_with(|c: char| c == ')' || c.is_ascii_digit());
            text += &match token.text {
                "+" | "-" | "*" | "/" | "(" | ")" => token.text.to_owned(),
                "#" | "%" if expects_value => {
                    number(&format!("{}{}", token.text, tokens.next()?.text))?.to_string()
                }
                word if expects_value => match (number(word), symbols.get(word)) {
                    (Some(value), _) => value,
                    (_, Some(symbol)) if signed && symbol.kind == SymbolKind::Constant => {
                        i64::from(symbol.value as i16)
                    }
                    (_, symbol) => symbol?.value,
                }
                .to_string(),
                _ => return None,
            };
        }
        text.parse().ok().or_else(|| {
            Expr::parse(&text).ok()?.eval(&mut |_: Path| Err(String::new())).ok()?.to_i64()
        })
    };
    Some(Readings { unsigned: reading(false)?, signed: reading(true)? })
}
