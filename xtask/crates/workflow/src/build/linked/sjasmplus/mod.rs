//! Where the linked assembler and the real sjasmplus read the same text differently.
//!
//! A file is restated with one statement to a line, in the forms that the library reads rightly.
//! Whatever has no such form is refused.

mod directives;
mod instructions;
mod layout;
mod statements;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};

pub(super) use self::layout::lay_out;
use self::statements::Statement;
use crate::Diagnostic;
use crate::build::tokens::{Dialect, Token, edited, number, tokens};

const USE_REAL: &str =
    "the linked assembler lacks this; to use the real sjasmplus, add `toolchain = \"sjasmplus\"`";
pub(super) const OR_USE_REAL: &str =
    "if the real sjasmplus accepts this, add `toolchain = \"sjasmplus\"` to use it";

/// Starts the library's own count of bytes at 0, so that all of memory fits, and answers for
/// version 1.23.1.
pub(super) const OPENING: &str = " org 0\n define _SJASMPLUS 1\n define __SJASMPLUS__ 71425\n";
/// The other names that sjasmplus defines.
const PREDEFINED: &[&str] = &[
    "_VERSION",
    "_RELEASE",
    "_ERRORS",
    "_WARNINGS",
    "__VERSION__",
    "__ERRORS__",
    "__WARNINGS__",
    "__DATE__",
    "__TIME__",
    "__PASS__",
    "__INCLUDE_LEVEL__",
    "__BASE_FILE__",
    "__FILE__",
    "__LINE__",
    "__COUNTER__",
];
/// Every name that restating makes up has this in it.
const OURS: &str = "retro__";

/// An error, and the number of the line that it is on.
type Refusal = (u32, Diagnostic);

/// What the statements that have been restated so far tell about the next.
#[derive(Default)]
pub(super) struct Restater {
    /// The text of each `define`.
    defines: HashMap<String, String>,
    /// Those of the macro that the statement is in.
    parameters: Option<HashSet<String>>,
    macros: HashSet<String>,
    /// The words that have been taken for instructions, which no macro can then be named.
    instructions: HashSet<String>,
    in_struct: bool,
    open_repeats: usize,
    open_modules: usize,
    module_names: HashSet<String>,
    /// The names in conditions and counts that were left as they are.
    tested: HashSet<String>,
    names_made: usize,
    /// What is wrong with each statement that has no form, by the word that stands in for it.
    refusals: HashMap<String, Diagnostic>,
}

impl Restater {
    /// The lines for the library, each with the number of the line that it comes from.
    pub fn file(&mut self, text: &str) -> Result<Vec<(u32, String)>, Refusal> {
        let mut lines = Vec::new();
        for statement in variables::settle(statements::split(text))? {
            let restated = match self.statement(&statement) {
                Ok(restated) => restated,
                Err(error) if statement.shapes_the_file() => return Err((statement.line, error)),
                // It does no harm in a macro that is not used, or under a false condition.
                Err(error) => {
                    let word = self.new_name() + "_lacked";
                    self.refusals.insert(word.clone(), error);
                    format!(" {word}")
                }
            };
            let restated = restated.lines().filter(|line| !line.trim().is_empty());
            lines.extend(restated.map(|line| (statement.line, line.to_owned())));
        }
        Ok(lines)
    }

    /// The refusal that one of the library's errors stands for, if any.
    pub fn refusal_behind(&self, message: &str) -> Option<Diagnostic> {
        self.refusals.get(&message.split('`').nth(1)?.to_ascii_lowercase()).cloned()
    }

    /// In a condition or a count, the library takes a name from outside all modules, whichever it is in.
    pub fn check_conditions(&self, symbols: &BTreeMap<String, i64>) -> Result<(), Diagnostic> {
        let is_shadow = |symbol: &&String| {
            let Some((scope, name)) = symbol.rsplit_once('.') else { return false };
            self.tested.contains(name)
                && symbols.contains_key(name)
                && scope.rsplit('.').next().is_some_and(|it| self.module_names.contains(it))
        };
        symbols.keys().find(is_shadow).map_or(Ok(()), |symbol| {
            let message = format!("cannot tell whether a condition or a count means `{symbol}`");
            Err(Diagnostic::error(message).with_help(USE_REAL))
        })
    }

    fn statement(&mut self, written: &Statement) -> Result<String, Diagnostic> {
        let tokens = written.tokens();
        let mut words = tokens.iter().map(|token| token.text).chain([&*written.label]);
        if let Some(word) = words.find(|word| PREDEFINED.contains(word) || self.is_pasted(word)) {
            return Err(lacks(word));
        }
        let plain = Statement { text: plain_numbers(&written.text, &tokens), ..written.clone() };
        let text = match self.directive(&plain)? {
            Some(restated) => restated,
            None => self.instruction(&plain),
        };
        let label = &plain.label;
        // `address+1: ld a,0` names a byte inside the instruction.
        let lines = match label.split_once('+') {
            Some((name, offset)) => format!("{name} equ $+{offset}\n {text}"),
            None => format!("{label} {text}"),
        };
        Ok(self.without_question_marks(lines))
    }

    /// Parameters are often named like `row?`, and the library takes no such name.
    fn without_question_marks(&self, lines: String) -> String {
        let Some(parameters) = self.parameters.as_ref().filter(|_| lines.contains('?')) else {
            return lines;
        };
        let all = tokens(&lines, Dialect::Sjasmplus);
        let named = all.iter().filter(|word| parameters.contains(word.text));
        edited(&lines, named.map(|word| (word.span(), word.text.replace('?', OURS))).collect())
    }

    /// Whether sjasmplus would put a macro's argument into a part of this word, as into `row_n`.
    /// A part ends wherever underscores begin or end.
    fn is_pasted(&self, word: &str) -> bool {
        let is_edge = |at: usize| {
            at == 0 || at == word.len() || word[..at].ends_with('_') != word[at..].starts_with('_')
        };
        let is_part = |name: &String| {
            let mut starts = word.match_indices(name).map(|(at, _)| at);
            starts.any(|at| {
                (at == 0 || !name.starts_with('_')) && is_edge(at) && is_edge(at + name.len())
            })
        };
        let parameters = self.parameters.as_ref().filter(|_| !word.starts_with(['"', '\'']));
        parameters.is_some_and(|all| !all.contains(word) && all.iter().any(is_part))
    }

    fn new_name(&mut self) -> String {
        self.names_made += 1;
        format!("{OURS}{}", self.names_made)
    }

    /// Whether other text will take this word's place.
    fn is_replaced(&self, word: &str) -> bool {
        self.defines.contains_key(word) || self.parameters.iter().any(|all| all.contains(word))
    }
}

/// The library knows neither octal, nor the `d` after a decimal, nor `_` between digits.
fn plain_numbers(text: &str, tokens: &[Token]) -> String {
    let plain = |token: &Token| {
        let prefix = text[..token.start].chars().next_back().filter(|it| matches!(it, '#' | '%'));
        let whole = format!("{}{}", String::from_iter(prefix), token.text.replace('_', ""));
        let digits = token.text.replace('_', "").to_ascii_lowercase();
        // `1_b` is a numbered label.
        if prefix.is_none()
            && (digits.ends_with('b') && token.text.contains('_')
                || !digits.starts_with(|c: char| c.is_ascii_digit() || c == '$'))
            || token.text.split('_').any(str::is_empty)
            // An apostrophe between digits divides the number into several tokens.
            || text[..token.start].ends_with('\'')
            || text[token.span().end..].starts_with('\'')
        {
            return None;
        }
        if number(&whole).is_some() {
            return token.text.contains('_').then_some(digits);
        }
        let digits = Some(digits).filter(|_| prefix.is_none())?;
        let octal = digits.strip_prefix("0q").or(digits.strip_suffix(['q', 'o']));
        let value = match octal {
            Some(octal) => u32::from_str_radix(octal, 8),
            None => digits.strip_suffix('d')?.parse(),
        };
        Some(value.ok()?.to_string())
    };
    edited(text, tokens.iter().filter_map(|it| Some((it.span(), plain(it)?))).collect())
}

fn lacks(what: &str) -> Diagnostic {
    Diagnostic::error(format!("`{what}` is not supported")).with_help(USE_REAL)
}
