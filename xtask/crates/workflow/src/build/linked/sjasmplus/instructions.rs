//! sjasmplus's own ways of writing instructions.

use super::directives::COMMA_KEEPS_ONE;
use super::{Restater, statements::Statement};
use crate::build::tokens::{Dialect, bracketed, tokens};

/// A second operand after one of these makes a second instruction, even in `sub a,b`.
const ON_A: &[&str] = &["and", "cp", "or", "sub", "xor"];
const ON_ONE: &[&str] = &["dec", "inc", "pop", "push"];
const ON_TWO: &[&str] = &["adc", "add", "ld", "sbc"];
const SHIFTS: &[&str] = &["rl", "rlc", "rr", "rrc", "sla", "sli", "sll", "sra", "srl"];
const OTHERS: &[&str] =
    &["call", "djnz", "ex", "exa", "exd", "in", "inf", "jp", "jr", "out", "ret"];

const BYTES: &[&str] = &["a", "b", "c", "d", "e", "h", "l"];
const PAIRS: &[&str] = &["bc", "de", "hl", "ix", "iy", "sp"];

fn is_restated(name: &str) -> bool {
    [ON_A, ON_ONE, ON_TWO, SHIFTS, OTHERS].iter().any(|names| is_among(name, names))
}

impl Restater {
    /// One line, or several that each open with a space but the first.
    pub(super) fn instruction(&mut self, statement: &Statement) -> String {
        let (name, operands) = (statement.name(), statement.operands());
        let word = statement.tokens().first().map_or("", |word| word.text);
        // sjasmplus takes an instruction in one case only.
        let is_instruction = is_restated(word) && (word == name || word == name.to_uppercase());
        if !is_instruction || self.macros.contains(word) || operands.contains(&"") {
            // The library needs a space in `db(1)`.
            let is_joined = statement.text[word.len()..].starts_with(['(', '"']);
            return if is_joined {
                format!("{word} {}", statement.rest())
            } else {
                statement.text.clone()
            };
        }
        self.instructions.insert(word.into());
        let lower: Vec<_> = operands.iter().map(|it| it.to_ascii_lowercase()).collect();
        let lower: Vec<_> = lower.iter().map(String::as_str).collect();
        let each = |operands: &[&str], size: usize| {
            let one = |operands: &[&str]| self.one(&name, operands);
            operands.chunks(size).map(one).collect::<Vec<_>>().join("\n ")
        };
        match (&*name, &lower[..]) {
            ("exa", []) | ("ex", ["af"] | ["af", "af"]) => "ex af,af'".into(),
            ("exd", []) | ("ex", ["hl", "de"]) => "ex de,hl".into(),
            ("inf", []) | ("in", ["(c)"] | ["f", "(c)"]) => "dw $70ED".into(),
            ("jp" | "jr" | "djnz" | "call", [.., target]) if is_numbered_label(target) => {
                statement.text.replace('_', "")
            }
            ("ret", [sign @ ("s" | "ns")]) | ("jp" | "call", [sign @ ("s" | "ns"), _]) => {
                let condition = if *sign == "s" { "m" } else { "p" };
                self.one(&name, &[&[condition], &operands[1..]].concat())
            }
            ("jp", [pair @ ("hl" | "ix" | "iy")]) => format!("jp ({pair})"),
            ("out", ["(c)", "0"]) => "dw $71ED".into(),
            (_, ["a", _]) if is_among(&name, ON_A) => {
                format!(
                    "\n ifndef {COMMA_KEEPS_ONE}\n {name} a\n endif\n {}",
                    each(&operands[1..], 1)
                )
            }
            // Under `--syntax=a`, an argument that turned out to be `a` would make one instruction.
            (_, [first, _, ..]) if is_among(&name, ON_A) => {
                let is_one = PAIRS.contains(first) || self.is_replaced(operands[0]);
                each(&operands, if is_one { operands.len() } else { 1 })
            }
            (_, [_, _, ..]) if is_among(&name, ON_ONE) => each(&operands, 1),
            (_, [_, _, ..])
                if is_among(&name, SHIFTS) && lower.iter().all(|it| BYTES.contains(it)) =>
            {
                each(&operands, 1)
            }
            (_, [_, _, _, _, ..]) if is_among(&name, ON_TWO) && lower.len() % 2 == 0 => {
                each(&operands, 2)
            }
            _ => self.one(&name, &operands),
        }
    }

    fn one(&self, name: &str, operands: &[&str]) -> String {
        // Only these can take a byte or a word from an address. Elsewhere brackets only group.
        let takes_address = |first: &str| first.eq_ignore_ascii_case("a") || is_among(first, PAIRS);
        let only_groups = match operands {
            [first, _] if name == "ld" => !takes_address(first) && !self.is_replaced(first),
            _ => [ON_A, ON_TWO, &["call", "jp"]].iter().any(|names| is_among(name, names)),
        };
        let restated = operands.iter().enumerate().map(|(index, operand)| {
            let all = tokens(operand, Dialect::Sjasmplus);
            let closed = bracketed(all.iter(), "(", ")").filter(|_| operand.starts_with('('));
            let is_value = match (closed, all.get(1)) {
                (Some(length), _) if length < all.len() => true,
                (Some(_), Some(inner)) if only_groups && index + 1 == operands.len() => {
                    !inner.is(PAIRS) && !inner.is(BYTES) && !self.is_replaced(inner.text)
                }
                _ => false,
            };
            format!("{}{operand}", if is_value { "+" } else { "" })
        });
        format!("{name} {}", restated.collect::<Vec<_>>().join(","))
    }
}

/// `1_b` or `1_f`.
fn is_numbered_label(operand: &str) -> bool {
    let digits = operand.strip_suffix("_b").or(operand.strip_suffix("_f"));
    digits.is_some_and(|digits| digits.parse::<u32>().is_ok())
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|each| word.eq_ignore_ascii_case(each))
}
