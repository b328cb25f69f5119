//! Z80 operands that pasmo cuts short to make them fit.
//!
//! Plain arithmetic is worked out here. Any other byte operand is put to the assembler, which alone
//! knows macro arguments, local names and pasmo's precedence: the source is assembled again with
//! the operand's high byte mixed into it, so that exactly the bytes which did not fit change.

use std::{collections::HashSet, ops::RangeInclusive};

use retro_prover::expr::{Expr, Path};

use super::{Assembled, loader::Rewrites};
use crate::Diagnostic;
use crate::artifact::{Line, SymbolKind, Symbols};
use crate::build::tokens::{Dialect, Token, number, tokens};

/// An error, with the index of its file and its line.
pub(super) type Misfit = ((u32, u32), Diagnostic);

const BYTES: RangeInclusive<i64> = -0x80..=0xFF;
const WORDS: RangeInclusive<i64> = -0x8000..=0xFFFF;

const BYTE_DATA: &[&str] = &["db", "defb", "defm"];
const FILLS: &[&str] = &["ds", "defs"];
const WORD_OPERATIONS: &[&str] = &["dw", "defw", "jp", "call", "ld"];
const BYTE_OPERATIONS: &[&str] =
    &["ld", "add", "adc", "sub", "sbc", "and", "or", "xor", "cp", "in", "out"];

pub(super) fn misfits(
    assembled: &Assembled,
    again: impl FnOnce(Rewrites) -> Option<Vec<u8>>,
) -> Vec<Misfit> {
    let info = &assembled.info;
    let texts: Vec<Vec<_>> = info.files.iter().map(|file| file.text.lines().collect()).collect();
    let place = |line: &Line| (line.file, line.line);
    let span = |line: &Line| {
        let start = usize::from(line.address.wrapping_sub(assembled.origin));
        start..start + line.length as usize
    };
    // A line in a macro or a repeat is assembled many times.
    let mut lines: Vec<_> = info.lines.iter().collect();
    lines.sort_by_key(|line| place(line));
    let (mut found, mut rewrites, mut asked) = (Vec::new(), Rewrites::new(), HashSet::new());
    for uses in lines.chunk_by(|a, b| place(a) == place(b)) {
        let (file, number) = place(uses[0]);
        let Some(text) = texts[file as usize].get(number.wrapping_sub(1) as usize) else {
            continue;
        };
        let bytes: Vec<_> =
            uses.iter().filter_map(|line| assembled.bytes.get(span(line))).collect();
        match judge(text, &bytes, &info.symbols) {
            Err(error) => found.push(((file, number), error)),
            Ok(Some(probe)) => {
                rewrites.insert((info.files[file as usize].path.clone(), number), probe);
                asked.insert((file, number));
            }
            Ok(None) => {}
        }
    }
    let probed = if rewrites.is_empty() { None } else { again(rewrites) };
    if let Some(probed) = probed.filter(|probed| probed.len() == assembled.bytes.len()) {
        found.extend(info.lines.iter().filter(|line| asked.contains(&place(line))).filter_map(
            |line| {
                let mut pairs = assembled.bytes.get(span(line))?.iter().zip(&probed[span(line)]);
                let (&low, mixed) = pairs.find(|(low, mixed)| low != mixed)?;
                Some((place(line), not_a_byte(u16::from_le_bytes([low, low ^ mixed]).into())))
            },
        ));
    }
    found
}

/// Refuses a line that made `uses`, or passes it, or gives the line to assemble in its place.
fn judge(text: &str, uses: &[&[u8]], symbols: &Symbols) -> Result<Option<String>, Diagnostic> {
    let tokens = tokens(text, Dialect::Pasmo);
    long_number(&tokens).map_or(Ok(()), Err)?;
    let kinds = [BYTE_DATA, FILLS, BYTE_OPERATIONS, WORD_OPERATIONS];
    let is_operation = |token: &Token| kinds.iter().any(|kind| token.is(kind));
    let Some(at) = tokens.iter().take(3).position(is_operation) else { return Ok(None) };
    let operation = tokens[at];
    let operands: Vec<_> = tokens[at + 1..].split(|token| token.text == ",").collect();
    let made = |value: &[u8]| {
        uses.iter().all(|bytes| bytes.windows(value.len()).any(|part| part == value))
    };

    let bytes = byte_operands(operation, &operands, uses);
    if bytes.is_empty() && operation.is(WORD_OPERATIONS) {
        for value in operands.iter().filter_map(|operand| evaluate(operand, symbols)) {
            // The stack grows down from one past the end of memory.
            let is_top = tokens[at + 1].is(&["sp"]) && value.unsigned == 0x10000;
            if !value.fits(WORDS) && !is_top && made(&(value.unsigned as u16).to_le_bytes()) {
                return Err(not_a_word(value.unsigned));
            }
        }
    }
    let mut probe = None;
    for operand in bytes.into_iter().rev() {
        let ([first, ..], [.., last]) = (operand, operand) else { continue };
        // pasmo's rules are not quite ours, so a value counts only if it is what was assembled.
        match evaluate(operand, symbols).filter(|value| made(&[value.unsigned as u8])) {
            Some(value) if value.fits(BYTES) => {}
            Some(value) if value.unsigned < *BYTES.start() => {
                return Err(not_a_byte(value.unsigned));
            }
            _ if first.is(&["low", "high"]) || (operand.len() == 1 && first.is_quoted()) => {}
            _ => {
                // A high byte of $FF is let be: `and not 128` has one.
                let span = first.start..last.span().end;
                let mixed = format!(" 0+(({0}) xor ((high ({0})) mod 255))", &text[span.clone()]);
                probe.get_or_insert_with(|| text.to_owned()).replace_range(span, &mixed);
            }
        }
    }
    Ok(probe)
}

/// The operands that became one byte each time that the line was assembled.
fn byte_operands<'a>(
    operation: Token,
    operands: &[&'a [Token<'a>]],
    uses: &[&[u8]],
) -> Vec<&'a [Token<'a>]> {
    let mut operands = operands.to_vec();
    if operation.is(BYTE_DATA) {
        // A lone name may be a macro's parameter that stands for a string.
        let one_each = uses.iter().all(|bytes| bytes.len() == operands.len());
        let is_value = |token: &Token| one_each && token.is_word() || number(token.text).is_some();
        operands.retain(|operand| operand.len() > 1 || operand.iter().all(is_value));
        operands
    } else if operation.is(FILLS) {
        operands.split_off(1)
    } else if !operation.is(BYTE_OPERATIONS) || !uses.iter().all(|bytes| has_immediate(bytes)) {
        Vec::new()
    } else if operation.is(&["in", "out"]) {
        operands.into_iter().filter_map(|port| port.get(1..port.len().checked_sub(1)?)).collect()
    } else {
        operands.split_off(operands.len() - 1)
    }
}

/// Whether an instruction ends with an 8-bit operand.
fn has_immediate(instruction: &[u8]) -> bool {
    let ([0xDD | 0xFD, opcode, ..] | [opcode, ..]) = instruction else { return false };
    matches!(opcode & 0b1100_0111, 0b0000_0110 | 0b1100_0110) || matches!(opcode, 0xD3 | 0xDB)
}

/// pasmo cuts each number to 16 bits before it does any arithmetic. `65536-32` is right even so.
pub(super) fn long_number(line: &[Token]) -> Option<Diagnostic> {
    line.iter().enumerate().find_map(|(index, token)| {
        let value: i64 = token.text.parse().ok().filter(|value| *value > 0xFFFF)?;
        let is_binary = line[..index].last().is_some_and(|mark| mark.text == "%");
        let is_divided = line.get(index + 1).is_some_and(|next| next.is(&["/", ">", "shr", "mod"]));
        (!is_binary && (value > 0x10000 || is_divided)).then(|| not_a_word(value))
    })
}

fn not_a_byte(value: i64) -> Diagnostic {
    Diagnostic::error(format!("{value} does not fit in a byte"))
        .with_help("for its low byte, write `low` before it")
}

fn not_a_word(value: i64) -> Diagnostic {
    Diagnostic::error(format!("{value} does not fit in a word"))
        .with_help("every number, and every step of a sum, has 16 bits: -32768 to 65535")
}

/// pasmo keeps constants in 16 bits, so one with the top bit set may have been negative.
struct Readings {
    unsigned: i64,
    signed: i64,
}

impl Readings {
    fn fits(&self, range: RangeInclusive<i64>) -> bool {
        range.contains(&self.signed) || range.contains(&self.unsigned)
    }
}

/// The value of plain arithmetic on numbers and symbols.
fn evaluate(operand: &[Token], symbols: &Symbols) -> Option<Readings> {
    let reading = |signed: bool| {
        let mut text = String::new();
        let mut tokens = operand.iter();
        while let Some(token) = tokens.next() {
            let expects_value = !text.ends_with(|c: char| c == ')' || c.is_ascii_digit());
            text += &match token.text {
                "+" | "-" | "*" | "/" | "(" | ")" | "|" | "<" | ">" => token.text.to_owned(),
                "&" if !expects_value => token.text.to_owned(),
                quoted if expects_value && token.is_quoted() && quoted.len() == 3 => {
                    quoted.as_bytes()[1].to_string()
                }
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
