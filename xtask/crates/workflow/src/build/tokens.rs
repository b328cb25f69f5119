//! Just enough of assembly's syntax to find includes and to look at operands.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Dialect {
    Pasmo,
    Sjasmplus,
    Ca65,
}

/// A word, number, quoted string or single punctuation mark.
#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// Its offset in the line.
    pub start: usize,
}

impl Token<'_> {
    /// Whether it is one of these lower-case words, in any case.
    pub fn is(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.eq_ignore_ascii_case(word))
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_quoted(&self) -> bool {
        self.text.starts_with(['"', '\''])
    }

    pub fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(is_word_byte)
    }
}

/// One line's tokens, up to its comment.
pub(super) fn tokens(line: &str, dialect: Dialect) -> Vec<Token<'_>> {
    let bytes = line.as_bytes();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < bytes.len() && bytes[at] != b';' {
        let start = at;
        let first = bytes[start];
        at += 1;
        // The apostrophe of `af'` opens no string.
        let after_af = || found.last().is_some_and(|it: &Token| it.is(&["af"]));
        if first == b'"' || (first == b'\'' && !after_af()) {
            let escapes = first == b'"' && dialect != Dialect::Ca65;
            while at < bytes.len() && bytes[at] != first {
                at += 1 + usize::from(escapes && bytes[at] == b'\\');
            }
            at = bytes.len().min(at + 1);
        } else if is_word_byte(first) {
            at += bytes[at..].iter().take_while(|byte| is_word_byte(**byte)).count();
        } else if first.is_ascii_whitespace() {
            continue;
        }
        found.push(Token { text: &line[start..at], start });
    }
    found
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'@' | b'?' | b'$' | 0x80..)
}

/// The value of a number, written in any of the assemblers' ways.
pub(super) fn number(text: &str) -> Option<i64> {
    let text = text.to_ascii_lowercase();
    let prefixes = [("$", 16), ("#", 16), ("0x", 16), ("%", 2)];
    let prefixed =
        prefixes.iter().find_map(|(mark, radix)| Some((text.strip_prefix(mark)?, *radix)));
    let (digits, radix) = match prefixed {
        Some(found) => found,
        None if !text.starts_with(|c: char| c.is_ascii_digit()) => return None,
        None => [('h', 16), ('b', 2)]
            .iter()
            .find_map(|(mark, radix)| Some((text.strip_suffix(*mark)?, *radix)))
            .unwrap_or((&text, 10)),
    };
    u32::from_str_radix(digits, radix).ok().map(i64::from)
}

/// A directive that reads another file.
#[derive(Debug)]
pub(super) struct Inclusion<'a> {
    pub binary: bool,
    /// The path, unless a macro's parameter or some other expression supplies it.
    pub path: Option<&'a str>,
    /// Where the path is in the line, with its quotes.
    pub span: Range<usize>,
}

/// Every inclusion among one line's tokens.
pub(super) fn inclusions<'a>(
    line: &'a str,
    tokens: &[Token<'a>],
    dialect: Dialect,
) -> impl Iterator<Item = Inclusion<'a>> {
    let (text, binary): (&[_], &[_]) = match dialect {
        Dialect::Pasmo => (&["include"], &["incbin"]),
        Dialect::Ca65 => (&[".include"], &[".incbin"]),
        Dialect::Sjasmplus => (
            &["include", ".include"],
            &["incbin", ".incbin", "binary", ".binary", "insert", ".insert"],
        ),
    };
    tokens.windows(2).filter(|pair| pair[0].is(text) || pair[0].is(binary)).map(move |pair| {
        let operand = pair[1];
        let unquote = |quote| operand.text.strip_prefix(quote)?.strip_suffix(quote);
        let (path, length) = match unquote('"').or_else(|| unquote('\'')) {
            Some(path) => (Some(path), operand.text.len()),
            None => {
                let bare = line[operand.start..].split([' ', '\t', ';', ',']).next().unwrap_or("");
                (
                    Some(bare).filter(|bare| dialect != Dialect::Ca65 && bare.contains('.')),
                    bare.len(),
                )
            }
        };
        Inclusion { binary: pair[0].is(binary), path, span: operand.start..operand.start + length }
    })
}
