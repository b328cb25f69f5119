//! ca65 expressions, with ca65's precedence.

use super::{Linker, Term};

/// Each with how tightly it binds. Longer spellings come before their prefixes.
const OPERATORS: &[(&str, u8)] = &[
    ("||", 1),
    ("&&", 2),
    (">>", 5),
    ("<=", 3),
    ("=", 3),
    ("<", 3),
    (">", 3),
    ("+", 4),
    ("-", 4),
    ("*", 5),
    ("/", 5),
    ("&", 5),
];

impl Linker<'_> {
    pub(super) fn constant(&mut self, text: &'static str) -> i32 {
        let term = self.evaluate(text);
        assert!(term.symbol.is_none(), "`{text}` is not a constant");
        term.value
    }

    pub(super) fn evaluate(&mut self, text: &'static str) -> Term {
        let mut rest = text;
        let term = self.operations(&mut rest, 0);
        assert!(rest.is_empty(), "cannot read `{rest}` in `{text}`");
        term
    }

    /// operations = operand { operator operations }, for operators tighter than `floor`
    fn operations(&mut self, text: &mut &'static str, floor: u8) -> Term {
        let mut left = self.operand(text);
        loop {
            *text = text.trim_ascii_start();
            match OPERATORS.iter().find(|(operator, _)| text.starts_with(operator)) {
                Some(&(operator, level)) if level > floor => {
                    *text = &text[operator.len()..];
                    left = apply(operator, left, self.operations(text, level));
                }
                _ => return left,
            }
        }
    }

    /// operand = ( "!" | "-" ) operand | "(" operations ")" | number | name
    fn operand(&mut self, text: &mut &'static str) -> Term {
        let start = text.trim_ascii_start();
        *text = &start[1..];
        match start.as_bytes()[0] {
            b'!' => apply("=", self.operand(text), Term::number(0)),
            b'-' => apply("-", Term::number(0), self.operand(text)),
            b'(' => {
                let inner = self.operations(text, 0);
                *text = text.strip_prefix(')').expect("a closing parenthesis");
                inner
            }
            first => {
                let word = leading_word(start);
                *text = &start[word.len()..];
                let number = match first {
                    b'$' => i32::from_str_radix(&word[1..], 16),
                    b'%' => i32::from_str_radix(&word[1..], 2),
                    b'0'..=b'9' => word.parse(),
                    _ => return self.name(word),
                };
                Term::number(number.expect("a number"))
            }
        }
    }
}

/// The name or number that `text` starts with.
pub(super) fn leading_word(text: &str) -> &str {
    let rest = text.bytes().skip(1).take_while(|&c| c.is_ascii_alphanumeric() || c == b'_');
    &text[..1 + rest.count()]
}

fn apply(operator: &str, left: Term, right: Term) -> Term {
    let moves_address = matches!(operator, "+" | "-");
    assert!(
        right.symbol.is_none() && (left.symbol.is_none() || moves_address),
        "an operand of `{operator}` is not a constant"
    );
    let (a, b) = (left.value, right.value);
    let value = match operator {
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "=" => (a == b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "&" => a & b,
        ">>" => a >> b,
        _ => unreachable!("every operator is listed"),
    };
    Term { value, ..left }
}
