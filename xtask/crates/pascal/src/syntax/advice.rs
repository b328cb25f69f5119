//! Fixes for the syntax errors that come from the habits of other languages.

use super::lexer::TokenKind;
use super::parser::Parser;

impl Parser<'_> {
    /// What to do about the current token, if the tokens around it show what was meant.
    pub fn habit(&self) -> Option<&'static str> {
        let is_number = |kind| matches!(kind, TokenKind::Number(_));
        Some(match (self.previous(), self.peek(0), self.peek(1)) {
            ("=", "=", _) => "compare with a single `=`",
            ("=", "<" | ">", _) => "write `<=` or `>=`",
            ("<", "<", _) => "shift left with `shl`",
            (">", ">", _) => "shift right with `shr`",
            (";" | "begin", "-", "-") => "start a comment with `//`",
            (_, "+" | "-" | "*", "=") | (_, "+", "+") | (_, "-", "-") => {
                "write `inc(V)`, `dec(V, 2)` or `V := V * 2`"
            }
            (",", ")", _) => "remove the last `,`",
            (")", ":=", _) => "only a variable can be assigned; an element is written `A[I]`",
            (before, ".", _)
                if before.starts_with(|first: char| first.is_ascii_digit())
                    && is_number(self.token(1).kind) =>
            {
                "numbers are whole: keep a fraction in the low byte of a `word`"
            }
            ("elseif" | "elsif" | "elif", _, _) | (_, "elseif" | "elsif" | "elif", _) => {
                "write `else if`, with no `;` before it"
            }
            (_, "in", "[") => "there are no sets: use `case`, or join comparisons with `or`",
            ("set", "of", _) => "there are no sets: keep flags in the bits of a `byte`",
            ("for", "var", _) => "declare the counter in a `var` section",
            (_, "step" | "by", next) if next != ":=" && !self.at_line_start() => {
                "`for` counts by 1: use `while` for another step"
            }
            ("otherwise", _, _) | ("else", ":", _) => "write a bare `else` before the last arm",
            ("return" | "exit", _, _) if !self.at_line_start() => "write `exit(Value)`",
            ("uses", _, _) | (_, "uses", _) => "remove this line: the builtins are always there",
            ("array", "of", _) | (":", "array", "of") => {
                "there are no open arrays: name an array type with bounds under `type`"
            }
            _ => return None,
        })
    }

    /// What to do where `wanted` is due, failing a known habit.
    pub fn fix_for_missing(&self, wanted: &str) -> String {
        match (wanted, self.peek(0)) {
            (":=" | ";", "=") => "assign with `:=`",
            ("=" | "then" | "do", ":=") => "write `=` here",
            ("then" | "do" | ";" | ")", "=" | "<>" | "<" | "<=" | ">" | ">=") => {
                "join two comparisons with `and` or `or`"
            }
            (_, found) if self.at_name() && self.errors.nearest(found, [wanted]).is_some() => {
                return format!("did you mean `{wanted}`?");
            }
            _ => return format!("add `{wanted}` before this"),
        }
        .to_owned()
    }
}
