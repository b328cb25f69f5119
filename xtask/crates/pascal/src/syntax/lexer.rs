//! From text to tokens. White space and comments are dropped.

use super::strings;
use crate::diagnostic::Errors;
use crate::source::comment_at;
use crate::{Code, Span};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// `case`, `exit`, `div`, `mod`, `shl`, `shr` and `xor` too: they are not reserved.
    Name,
    Number(u32),
    /// A string or a character.
    Text,
    /// A reserved word or a punctuation mark, which the parser knows by its text.
    Fixed,
    /// Text that has been reported already.
    Invalid,
    EndOfFile,
}

/// Splits lower-case text. The last token is always `EndOfFile`.
pub fn tokenize(text: &str, errors: &mut Errors) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (length, found) = scan(rest);
        let start = (text.len() - rest.len()) as u32;
        let span = Span { start, end: start + length as u32 };
        match found {
            Found::Comment => {}
            Found::Token(kind) => tokens.push(Token { kind, span }),
            Found::Error { code, message, fix } => {
                errors.add(code, span, message, fix);
                tokens.push(Token { kind: TokenKind::Invalid, span });
            }
        }
        rest = rest[length..].trim_start();
    }
    let end = text.len() as u32;
    tokens.push(Token { kind: TokenKind::EndOfFile, span: Span { start: end, end } });
    tokens
}

enum Found {
    Token(TokenKind),
    Comment,
    Error { code: Code, message: String, fix: &'static str },
}

/// What `text` starts with, and its length.
fn scan(text: &str) -> (usize, Found) {
    match text.as_bytes() {
        [b'/', b'/', ..] => (line_length(text), Found::Comment),
        _ if let Some((open, close)) = comment_at(text) => comment(text, open, close),
        [b'a'..=b'z', ..] => {
            let word = word(text);
            let kind = if is_reserved(word) { TokenKind::Fixed } else { TokenKind::Name };
            (word.len(), Found::Token(kind))
        }
        [b'\'', ..] | [b'#', b'0'..=b'9' | b'$', ..] => string(text),
        [b'$', ..] => hexadecimal(text),
        [b'%', b'0'..=b'9', ..] => number(text, 1, 2),
        [b'0'..=b'9', ..] => number(text, 0, 10),
        [b':' | b'<' | b'>', b'=', ..] | [b'<', b'>', ..] => (2, Found::Token(TokenKind::Fixed)),
        [mark, ..] if b";:,.()[]=<>+-*".contains(mark) => (1, Found::Token(TokenKind::Fixed)),
        _ => stray(text),
    }
}

#[rustfmt::skip]
fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "and" | "array" | "begin" | "break" | "const" | "continue" | "dec" | "do" | "downto"
            | "else" | "end" | "false" | "for" | "function" | "if" | "inc" | "not" | "of" | "or"
            | "procedure" | "program" | "record" | "repeat" | "then" | "to" | "true" | "type"
            | "until" | "var" | "while"
    )
}

fn comment(text: &str, open: &str, close: &str) -> (usize, Found) {
    match text[open.len()..].find(close) {
        Some(inside) => (open.len() + inside + close.len(), Found::Comment),
        None => {
            let message = format!("this comment has no closing `{close}`");
            (text.len(), Found::Error { code: Code::BadToken, message, fix: "close the comment" })
        }
    }
}

fn string(text: &str) -> (usize, Found) {
    match strings::scan(text) {
        (length, Ok(_)) => (length, Found::Token(TokenKind::Text)),
        (length, Err((message, fix))) => {
            (length, Found::Error { code: Code::BadToken, message: message.to_owned(), fix })
        }
    }
}

/// A name may follow with no space, as in `$01then`.
fn hexadecimal(text: &str) -> (usize, Found) {
    let digits = prefix(&text[1..], |byte| byte.is_ascii_hexdigit());
    if digits.is_empty() {
        let message = "`$` is not followed by a hexadecimal digit".to_owned();
        let fix = "write a number such as `$0F`";
        return (1, Found::Error { code: Code::NoHexDigit, message, fix });
    }
    (1 + digits.len(), number_token(digits, 16))
}

fn number(text: &str, sign_length: usize, radix: u32) -> (usize, Found) {
    let digits = word(&text[sign_length..]);
    let length = sign_length + digits.len();
    if digits.chars().all(|digit| digit.is_digit(radix)) {
        return (length, number_token(digits, radix));
    }
    let message = format!("`{}` is not a number", &text[..length]);
    let fix = "write numbers as `15`, `$0F` or `%1111`, and start a name with a letter";
    (length, Found::Error { code: Code::BadToken, message, fix })
}

fn number_token(digits: &str, radix: u32) -> Found {
    Found::Token(TokenKind::Number(u32::from_str_radix(digits, radix).unwrap_or(u32::MAX)))
}

/// A character that starts no token, with as much after it as belongs to the same mistake.
fn stray(text: &str) -> (usize, Found) {
    let character = text.chars().next().unwrap_or_default();
    let run = text.len() - text.trim_start_matches(character).len();
    let (length, fix) = match character {
        '"' => {
            let length = text[1..].find([character, '\n']).map_or(1, |inside| inside + 2);
            (length, "write a string between single quotes")
        }
        '_' => (word(text).len(), "start a name with a letter"),
        '/' if text.starts_with("/*") => (
            text.find("*/").map_or(text.len(), |at| at + 2),
            "write a comment as `{ ... }` or `(* ... *)`",
        ),
        '#' if text.starts_with("# ") => (line_length(text), "start a comment with `//`"),
        '/' => (run, "divide with `div`, or start a comment with `//`"),
        '%' => (run, "take a remainder with `mod`, or write binary as `%1010`"),
        '&' => (run, "write `and`"),
        '|' => (run, "write `or`"),
        '^' => (run, "write `xor`; there are no pointers"),
        '!' | '~' => (run, "write `not`, or `<>` for \"is not equal to\""),
        '}' => (run, "remove it: comments do not nest"),
        _ if character.is_ascii() => (run, "remove it"),
        _ => (prefix(text, |byte| !byte.is_ascii()).len(), "outside comments, use only ASCII"),
    };
    let message = format!("unexpected character {character:?}");
    (length, Found::Error { code: Code::BadToken, message, fix })
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

fn word(text: &str) -> &str {
    prefix(text, |byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn prefix(text: &str, belongs: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().position(|byte| !belongs(byte)).unwrap_or(text.len())]
}
