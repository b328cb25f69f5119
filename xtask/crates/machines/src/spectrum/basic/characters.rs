//! From a text file to the Spectrum's character set, with the escapes that zmakebas uses.

use super::{BasicError, MAX_LINE_CHARACTERS};

const POUND: u8 = 0x60;
const COPYRIGHT: u8 = 0x7F;
const FIRST_BLOCK: u8 = 0x80;
const FIRST_UDG: u8 = 0x90;
/// The block graphics in the order of their codes.
const BLOCKS: [char; 16] =
    [' ', '▝', '▘', '▀', '▗', '▐', '▚', '▜', '▖', '▞', '▌', '▛', '▄', '▟', '▙', '█'];

/// One of the Spectrum's characters, and where the text has it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Character {
    pub code: u8,
    /// Written as an escape, so never part of a keyword nor a space to be dropped.
    pub escaped: bool,
    pub line: usize,
    pub column: usize,
}

impl Character {
    pub fn is(&self, code: u8) -> bool {
        self.code == code && !self.escaped
    }

    pub fn error(&self, message: impl Into<String>) -> BasicError {
        BasicError { line: self.line, column: self.column, message: message.into() }
    }
}

/// The Unicode character that looks like one of the Spectrum's, if there is one.
pub fn to_char(code: u8) -> Option<char> {
    match code {
        POUND => Some('£'),
        COPYRIGHT => Some('©'),
        b' '..=b'~' => Some(code.into()),
        FIRST_BLOCK..FIRST_UDG => Some(BLOCKS[usize::from(code - FIRST_BLOCK)]),
        _ => None,
    }
}

/// The lines that are neither blank nor comments, trimmed, with continued lines joined.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Result<Vec<Character>, BasicError>> {
    let mut rows = (1..).zip(text.trim_start_matches('\u{FEFF}').lines());
    let decoded = std::iter::from_fn(move || {
        let first = rows.find(|(_, row)| !row.trim_start().starts_with('#'))?;
        let mut line = Vec::new();
        let mut continued = decode(first, &mut line);
        while continued == Ok(true) {
            continued = rows.next().map_or(Ok(false), |row| decode(row, &mut line));
        }
        let end = line.iter().rposition(|c| !c.is(b' ')).map_or(0, |last| last + 1);
        Some(continued.map(|_| line[..end].iter().copied().skip_while(|c| c.is(b' ')).collect()))
    });
    decoded.filter(|line| !line.as_ref().is_ok_and(Vec::is_empty))
}

/// Adds one row of text to `out`, and says whether it ends in a backslash that continues it.
fn decode((line, row): (usize, &str), out: &mut Vec<Character>) -> Result<bool, BasicError> {
    let mut rest = row.trim_end_matches('\r');
    let mut column = 1;
    while let Some(letter) = rest.chars().next() {
        let here = Character { code: 0, escaped: letter == '\\', line, column };
        let (code, width) = match letter {
            '\\' => match escape(&rest[1..]) {
                Some((code, width)) => (code, width + 1),
                None if rest[1..].trim().is_empty() => return Ok(true),
                None => return Err(here.error("unknown escape; write `\\\\` for a backslash")),
            },
            '\t' | '\u{A0}' => (b' ', 1),
            '↑' => (b'^', 1),
            ' '..='~' => (letter as u8, 1),
            _ => (0..FIRST_UDG)
                .find(|&code| to_char(code) == Some(letter))
                .map(|code| (code, 1))
                .ok_or_else(|| here.error(format!("the Spectrum has no character {letter:?}")))?,
        };
        if out.len() == MAX_LINE_CHARACTERS {
            let message = format!("the line is over the limit of {MAX_LINE_CHARACTERS} characters");
            return Err(here.error(message));
        }
        out.push(Character { code, ..here });
        column += width;
        rest = &rest[if here.escaped { width } else { letter.len_utf8() }..];
    }
    Ok(false)
}

/// The code that the text after a backslash stands for, and how many bytes of it say so.
fn escape(text: &str) -> Option<(u8, usize)> {
    match *text.as_bytes() {
        [literal @ (b'\\' | b'@'), ..] => Some((literal, 1)),
        [b'*', ..] => Some((COPYRIGHT, 1)),
        [letter @ (b'a'..=b'u' | b'A'..=b'U'), ..] => {
            Some((FIRST_UDG + (letter.to_ascii_lowercase() - b'a'), 1))
        }
        [b'{', ..] => {
            let (number, _) = text[1..].split_once('}')?;
            let code = match number.to_ascii_lowercase().strip_prefix("0x") {
                Some(hex) => u8::from_str_radix(hex, 16),
                None if number.starts_with('0') => u8::from_str_radix(number, 8),
                None => number.parse(),
            };
            Some((code.ok()?, number.len() + 2))
        }
        [left, right, ..] => Some((FIRST_BLOCK | half_block(left)? << 1 | half_block(right)?, 2)),
        _ => None,
    }
}

/// The bits of a block graphic's right half, from a drawing of it.
fn half_block(drawing: u8) -> Option<u8> {
    match drawing {
        b' ' => Some(0b000),
        b'\'' => Some(0b001),
        b'.' => Some(0b100),
        b':' => Some(0b101),
        _ => None,
    }
}
