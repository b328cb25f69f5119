//! Splits an expression into numbers, words and punctuation.

use std::ops::Range;

use num_bigint::BigInt;

use super::{ExprError, Int, MAX_VALUE_BITS};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Number(Int),
    Word,
    Punctuation,
    End,
}

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Range<usize>,
}

const PAIRS: [&str; 9] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "<>"];
const SINGLES: &str = "+-*/%&|^!<>()[]{},.=~";

/// The tokens of `text`, the last of which is `End`.
pub(crate) fn tokens(text: &str) -> Result<Vec<Token<'_>>, ExprError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let is_word = first.is_alphanumeric() || "_$@".contains(first);
        let length = if is_word {
            word_length(rest)
        } else if let [b'\'', b' '..=b'~', b'\'', ..] = rest.as_bytes() {
            3
        } else if PAIRS.iter().any(|pair| rest.starts_with(pair)) {
            2
        } else if SINGLES.contains(first) {
            1
        } else {
            let message = format!("{first:?} has no meaning in an expression");
            return Err(ExprError::new(message, start..start + first.len_utf8()));
        };
        let (word, span) = (&rest[..length], start..start + length);
        let kind = if first.is_ascii_digit() || first == '$' {
            Kind::Number(number(word).map_err(|message| ExprError::new(message, span.clone()))?)
        } else if first == '\'' {
            Kind::Number(word.as_bytes()[1].into())
        } else if is_word {
            Kind::Word
        } else {
            Kind::Punctuation
        };
        tokens.push(Token { kind, text: word, span });
        rest = rest[length..].trim_start();
    }
    tokens.push(Token { kind: Kind::End, text: "", span: text.len()..text.len() });
    Ok(tokens)
}

/// `$` ends BASIC's string names, and `@` and `::` occur in ca65's labels.
fn word_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_$@".contains(c));
        match rest.strip_prefix("::") {
            Some(scoped) => rest = scoped,
            None => return text.len() - rest.len(),
        }
    }
}

fn number(word: &str) -> Result<Int, String> {
    let plain = word.replace('_', "").to_ascii_lowercase();
    let (digits, radix) = [("0x", 16), ("$", 16), ("0b", 2), ("0o", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((plain.strip_prefix(prefix)?, radix)))
        .unwrap_or((&plain, 10));
    match BigInt::parse_bytes(digits.as_bytes(), radix) {
        Some(value) if value.bits() <= MAX_VALUE_BITS => Ok(value.into()),
        Some(_) => Err(format!("this number is wider than the limit of {MAX_VALUE_BITS} bits")),
        None => {
            Err(format!("`{word}` is not a number; write it like 156, 0x9C, $9C or 0b1001_1100"))
        }
    }
}
