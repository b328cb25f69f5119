//! Deciding which words of a line are keywords, and which spaces are only `LIST`'s padding.

use std::collections::HashSet;

use format198x_sinclair_zx_spectrum_bas::KEYWORD_NAMES;

use super::characters::Character;

const RND: u8 = 0xA5;
const PI: u8 = 0xA7;
const OR: u8 = 0xC5;
const AND: u8 = 0xC6;
const NOT_EQUAL: u8 = 0xC9;
pub(super) const THEN: u8 = 0xCB;
const STEP: u8 = 0xCD;
const READ: u8 = 0xE3;
const REM: u8 = 0xEA;
const INPUT: u8 = 0xEE;
const LET: u8 = 0xF1;
const RANDOMIZE: u8 = 0xF9;

/// The variables that look like keywords, such as `ink` and `at1`. On the Spectrum the two are
/// typed differently; in a text file we know a variable by its being assigned somewhere.
#[derive(Default)]
pub(super) struct Names(HashSet<Vec<u8>>);

/// The keys that a typist would press for a line.
pub(super) fn tokenise(line: &[Character], names: &Names) -> Vec<Character> {
    let mut out: Vec<Character> = Vec::new();
    let mut after_operand = false;
    let mut statement_start = true;
    let mut rest = line;
    while let Some(&first) = rest.first() {
        let found = keyword(rest).filter(|&(token, _)| {
            let operator = after_operand && matches!(token, OR | AND | THEN..=STEP);
            statement_start || operator || !names.contains(word(rest))
        });
        let Some((token, length)) = found else {
            let (piece, after) = rest.split_at(plain_length(rest));
            out.extend(piece);
            rest = after;
            if !first.is(b' ') {
                after_operand =
                    first.code.is_ascii_alphanumeric() || b"\"$).".contains(&first.code);
                statement_start = first.is(b':');
            }
            continue;
        };
        let listed_with_space_before = token >= OR && !(AND + 1..=NOT_EQUAL).contains(&token);
        if listed_with_space_before
            && matches!(out[..], [.., before, space] if space.is(b' ') && !before.is(b' '))
        {
            out.pop();
        }
        out.push(Character { code: token, ..first });
        rest = &rest[length..];
        after_operand = token <= PI;
        statement_start = token == THEN;
        if first.code.is_ascii_alphabetic()
            && token > PI
            && rest.first().is_some_and(|c| c.is(b' '))
        {
            rest = &rest[1..];
        }
        if token == REM {
            out.extend(rest);
            break;
        }
    }
    out
}

impl Names {
    pub fn assigned_in(lines: impl Iterator<Item = Vec<Character>>) -> Names {
        let mut names = Names::default();
        for line in lines {
            names.add_from(&line);
        }
        names
    }

    fn add_from(&mut self, line: &[Character]) {
        // The keyword that began the statement, until a LET has named its variable.
        let mut statement = None;
        let mut statement_start = true;
        let mut rest = line;
        while let Some(first) = rest.first() {
            let token = keyword(rest).map(|(token, _)| token);
            let after = &rest[plain_length(rest)..];
            if statement_start && !first.is(b' ') {
                if token == Some(REM) {
                    return;
                }
                statement = token;
            } else if let Some(token) = token {
                let next = after.iter().find(|c| !c.is(b' '));
                let stands_alone = next.is_none_or(|c| b",;:'".contains(&c.code));
                let read = matches!(statement, Some(READ | INPUT)) && stands_alone && token > PI;
                if read || statement == Some(LET) {
                    self.0.extend(name_key(word(rest)));
                }
            } else if statement == Some(LET) && (first.is(b'=') || first.is(b'(')) {
                statement = None;
            }
            if !first.is(b' ') {
                statement_start = first.is(b':') || token == Some(THEN);
            }
            rest = after;
        }
    }

    fn contains(&self, word: &[Character]) -> bool {
        name_key(word).is_some_and(|key| self.0.contains(&key))
    }
}

/// A keyword in capitals is always the keyword, as in a listing, so `ink` and `INK` can differ.
/// With a digit in it, a name is the same in any case.
fn name_key(word: &[Character]) -> Option<Vec<u8>> {
    let letters: Vec<u8> = word.iter().map(|c| c.code).collect();
    if letters.iter().any(u8::is_ascii_digit) {
        return Some(letters.to_ascii_lowercase());
    }
    letters.iter().any(u8::is_ascii_lowercase).then_some(letters)
}

/// The longest keyword at the start of `text`: its token, and how many characters spell it.
fn keyword(text: &[Character]) -> Option<(u8, usize)> {
    let initial = text[0].code.to_ascii_uppercase();
    if !initial.is_ascii_uppercase() && !b"<>".contains(&initial) {
        return None;
    }
    (KEYWORD_NAMES.into_iter().zip(RND..=u8::MAX))
        .chain([("RANDOMISE", RANDOMIZE)])
        .filter(|(name, _)| name.as_bytes()[0] == initial)
        .filter_map(|(name, token)| Some((token, spelled_length(name, text)?)))
        .max_by_key(|&(_, length)| length)
}

/// The space inside a keyword such as `GO TO` is optional.
fn spelled_length(name: &str, text: &[Character]) -> Option<usize> {
    let mut length = 0;
    for letter in name.bytes() {
        if letter == b' ' {
            length += run(&text[length..], |code| code == b' ');
        } else {
            text.get(length).filter(|c| !c.escaped && c.code.eq_ignore_ascii_case(&letter))?;
            length += 1;
        }
    }
    let runs_on = name.ends_with(|last: char| last.is_ascii_alphabetic())
        && text.get(length).is_some_and(|c| c.code.is_ascii_alphabetic());
    (!runs_on).then_some(length)
}

/// The length of the string, name, number or single character at the start of `text`.
fn plain_length(text: &[Character]) -> usize {
    match text[0].code {
        b'"' => text[1..].iter().position(|c| c.code == b'"').map_or(text.len(), |end| end + 2),
        b'0'..=b'9' | b'.' => {
            let mantissa = run(text, |code| code.is_ascii_digit() || code == b'.');
            let exponent = match &text[mantissa..] {
                [e, digits @ ..] if e.is(b'e') || e.is(b'E') => {
                    run(digits, |code| code.is_ascii_digit())
                }
                _ => 0,
            };
            (mantissa + exponent + usize::from(exponent > 0)).max(1)
        }
        _ => word(text).len().max(1),
    }
}

fn word(text: &[Character]) -> &[Character] {
    &text[..run(text, |code| code.is_ascii_alphanumeric())]
}

fn run(text: &[Character], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|c| !c.escaped && belongs(c.code)).count()
}
