//! Expressions, by precedence climbing.

use super::ast::{Expr, ExprKind, Name, Place, Prefix, Selector};
use super::lexer::TokenKind;
use super::parser::{MAX_NESTING, Parser};
use super::strings;
use crate::Span;
use crate::builtins::BuiltinId;
use crate::hir::BinaryOp::{self, Arithmetic};
use crate::hir::Operator;

const LOOSEST: u8 = 0;
const COMPARISON: u8 = 2;

/// The operator written as `text`, and how tightly it binds.
pub fn binary_operator(text: &str) -> Option<(BinaryOp, u8)> {
    Some(match text {
        "or" => (Arithmetic(Operator::Or), LOOSEST),
        "xor" => (Arithmetic(Operator::Xor), LOOSEST),
        "and" => (Arithmetic(Operator::And), 1),
        "=" => (BinaryOp::Equal, COMPARISON),
        "<>" => (BinaryOp::NotEqual, COMPARISON),
        "<" => (BinaryOp::Less, COMPARISON),
        "<=" => (BinaryOp::LessOrEqual, COMPARISON),
        ">" => (BinaryOp::Greater, COMPARISON),
        ">=" => (BinaryOp::GreaterOrEqual, COMPARISON),
        "+" => (Arithmetic(Operator::Add), 3),
        "-" => (Arithmetic(Operator::Subtract), 3),
        "*" => (Arithmetic(Operator::Multiply), 4),
        "div" => (Arithmetic(Operator::Divide), 4),
        "mod" => (Arithmetic(Operator::Remainder), 4),
        "shl" => (Arithmetic(Operator::ShiftLeft), 4),
        "shr" => (Arithmetic(Operator::ShiftRight), 4),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    pub fn expression(&mut self) -> Option<Expr<'a>> {
        self.nested(|parser| parser.binary(LOOSEST))
    }

    /// An expression that stops at a comparison, such as the `=` in `X: 0..9 = 5`.
    pub fn bound(&mut self) -> Option<Expr<'a>> {
        self.nested(|parser| parser.binary(COMPARISON + 1))
    }

    /// `unary { operator unary }`, taking only operators at least as tight as `loosest`.
    fn binary(&mut self, loosest: u8) -> Option<Expr<'a>> {
        let mut left = self.unary()?;
        let mut previous = u8::MAX;
        while let Some((operator, level)) = binary_operator(self.peek(0)) {
            let chains_comparisons = level == COMPARISON && previous <= COMPARISON;
            // After a missing `;`, a variable called `mod` may be starting the next statement.
            let is_variable = self.at_name() && matches!(self.peek(1), ":=" | "[" | ".");
            if level < loosest || chains_comparisons || is_variable {
                break;
            }
            let span = self.advance();
            let right = self.binary(level + 1)?;
            left = self.node(ExprKind::Binary(operator, Box::new(left), Box::new(right)), span)?;
            previous = level;
        }
        Some(left)
    }

    /// `unary = ( "not" | "+" | "-" ) unary | primary`
    fn unary(&mut self) -> Option<Expr<'a>> {
        let prefix = match self.peek(0) {
            "not" => Prefix::Not,
            "+" => Prefix::Plus,
            "-" => Prefix::Minus,
            _ => return self.primary(),
        };
        let span = self.advance();
        let operand = self.nested(Self::unary)?;
        self.node(ExprKind::Unary(prefix, Box::new(operand)), span)
    }

    /// `primary = literal | "(" expr ")" | [ "nes" "." ] name arguments | place`
    fn primary(&mut self) -> Option<Expr<'a>> {
        let kind = match (self.token(0).kind, self.peek(0)) {
            (TokenKind::Name, _) => return self.named(),
            (TokenKind::Number(value), _) => ExprKind::Number(value),
            (TokenKind::Text, _) => ExprKind::Text(strings::scan(self.spelling()).1.ok()?),
            (_, word @ ("true" | "false")) => ExprKind::Boolean(word == "true"),
            (_, "(") => {
                self.advance();
                let inner = self.expression()?;
                return self.expect(")").and(Some(Expr { is_bracketed: true, ..inner }));
            }
            _ => return self.expected("a value", "write a number, a name or a call here"),
        };
        let span = self.advance();
        self.node(kind, span)
    }

    fn named(&mut self) -> Option<Expr<'a>> {
        let place = self.place()?;
        let first = place.name;
        let span = place.as_dotted().map_or(first.span, |(_, field)| first.span.to(field.span));
        let kind = match place.selectors[..] {
            [Selector::Field(name)] if !self.at("(") && self.is_bare_builtin(first, name) => {
                ExprKind::Builtin { name, arguments: Vec::new() }
            }
            _ if !self.at("(") || place.indexes().next().is_some() => {
                ExprKind::Place(Box::new(place))
            }
            [] => ExprKind::Call { name: first, arguments: self.arguments()? },
            [Selector::Field(name)] if first.key == "nes" => {
                ExprKind::Builtin { name, arguments: self.arguments()? }
            }
            _ => {
                let fix = "only a builtin, `nes.name(...)`, is called with a dot";
                return self.expected("an operator", fix);
            }
        };
        self.node(kind, span)
    }

    /// Whether `owner.name` is a builtin with no parameters. A record may be called `nes`.
    fn is_bare_builtin(&self, owner: Name, name: Name) -> bool {
        owner.key == "nes"
            && !self.globals.contains_key("nes")
            && !self.locals.contains_key("nes")
            && BuiltinId::named(name.key).is_some_and(|it| it.entry().parameters.is_empty())
    }

    /// `place = name { "[" expr { "," expr } "]" | "." name }`
    pub fn place(&mut self) -> Option<Place<'a>> {
        let mut place = Place { name: self.name()?, selectors: Vec::new() };
        loop {
            if self.eat("[") {
                let indexes = self.separated(",", Self::expression)?;
                place.selectors.extend(indexes.into_iter().map(Selector::Index));
                self.expect("]")?;
            } else if self.peek(1) != "." && self.eat(".") {
                place.selectors.push(Selector::Field(self.name()?));
            } else {
                return Some(place);
            }
        }
    }

    /// `arguments = "(" [ expr { "," expr } ] ")"`
    pub fn arguments(&mut self) -> Option<Vec<Expr<'a>>> {
        self.expect("(")?;
        let arguments =
            if self.at(")") { Vec::new() } else { self.separated(",", Self::expression)? };
        self.expect(")")?;
        Some(arguments)
    }

    /// A call is as high as its highest argument, which is how the baselines count.
    pub fn node(&mut self, kind: ExprKind<'a>, span: Span) -> Option<Expr<'a>> {
        let is_call = matches!(kind, ExprKind::Call { .. } | ExprKind::Builtin { .. });
        let heights = kind.children().map(|child| child.height + u32::from(!is_call));
        let height = heights.max().unwrap_or(0);
        if height > MAX_NESTING {
            return self.too_deep(span);
        }
        self.tree_depth = self.tree_depth.max(height);
        Some(Expr { kind, span, height, is_bracketed: false })
    }
}
