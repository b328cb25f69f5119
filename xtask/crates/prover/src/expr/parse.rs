//! A precedence-climbing parser for Rust's expression syntax.

use std::ops::Range;

use super::token::{Kind, Token, tokens};
use super::{
    ExprError, MAX_EXPRESSION_BYTES, MAX_EXPRESSION_DEPTH, Node, Operator, Reference, Step,
};

pub(super) fn parse(text: &str) -> Result<(Node, Vec<Reference>), ExprError> {
    if text.len() > MAX_EXPRESSION_BYTES {
        let message = format!(
            "this expression is {} bytes long; the limit is {MAX_EXPRESSION_BYTES}",
            text.len()
        );
        return Err(ExprError::new(message, 0..0));
    }
    let mut parser =
        Parser { tokens: tokens(text)?, position: 0, nesting: 0, references: Vec::new() };
    let root = parser.binary(0)?;
    if parser.peek().kind != Kind::End {
        return Err(parser.unexpected("an operator"));
    }
    Ok((as_condition(root.node), parser.references))
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    nesting: usize,
    references: Vec<Reference>,
}

struct Parsed {
    node: Node,
    height: usize,
    /// Whether Rust would give it the type `bool`.
    boolean: bool,
}

type Outcome = Result<Parsed, ExprError>;

impl<'a> Parser<'a> {
    /// binary = cast (operator cast)*, for operators that bind at least as tightly as `loosest`
    fn binary(&mut self, loosest: u8) -> Outcome {
        let mut left = self.cast()?;
        let mut after_comparison = false;
        while let Some((operator, level)) =
            infix(self.peek().text).filter(|(_, level)| *level >= loosest)
        {
            let span = self.advance().span;
            if after_comparison && operator.is_comparison() {
                return Err(ExprError::new(
                    "comparisons do not chain; write `a < b && b < c`",
                    span,
                ));
            }
            after_comparison = operator.is_comparison();
            let right = self.binary(level + 1)?;
            left = self.combine(operator, left, right, span)?;
        }
        Ok(left)
    }

    /// cast = unary ("as" type)*
    fn cast(&mut self) -> Outcome {
        let mut value = self.nested(Self::unary)?;
        while self.eat("as") {
            let (signed, bits) = match self.peek().text.split_at_checked(1) {
                Some((sign @ ("u" | "i"), bits @ ("8" | "16" | "32" | "64"))) => {
                    (sign == "i", bits.parse().unwrap_or(64))
                }
                _ => return Err(self.unexpected("a type such as `u8` or `i16`")),
            };
            self.advance();
            value = self.above(
                Node::Cast { operand: Box::new(value.node), bits, signed },
                value.height,
                false,
            )?;
        }
        Ok(value)
    }

    /// unary = ("-" | "!") unary | term
    fn unary(&mut self) -> Outcome {
        let span = self.peek().span.clone();
        if self.eat("-") {
            let operand = self.nested(Self::unary)?;
            self.combine(Operator::Subtract, leaf(Node::Number(0.into()), false), operand, span)
        } else if self.eat("!") {
            let Parsed { node, height, boolean } = self.nested(Self::unary)?;
            let not = if boolean { Node::IsZero } else { Node::Complement };
            self.above(not(Box::new(node)), height, boolean)
        } else {
            self.term()
        }
    }

    /// term = number | "true" | "false" | "(" binary ")" | "if" conditional | call | path
    fn term(&mut self) -> Outcome {
        if self.eat("(") {
            let inner = self.binary(0)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let start = self.peek().span.start;
        if self.eat(".") {
            let name = format!(".{}", self.word("a name")?);
            return self.path(name, start);
        }
        if matches!(self.peek().kind, Kind::Punctuation | Kind::End) {
            return Err(self.unexpected("a number, a name or `(`"));
        }
        let token = self.advance();
        match (&token.kind, token.text) {
            // An address has elements, as a label has.
            (Kind::Number(_), address) if self.peek().text == "[" => {
                self.path(address.into(), start)
            }
            (Kind::Number(value), _) => Ok(leaf(Node::Number(value.clone()), false)),
            (_, "true" | "false") => Ok(leaf(Node::Number((token.text == "true").into()), true)),
            (_, "if") => self.conditional(),
            _ if self.eat("(") => self.call(token),
            (_, name) => self.path(name.into(), start),
        }
    }

    /// conditional = binary block "else" (block | "if" conditional)
    fn conditional(&mut self) -> Outcome {
        let condition = self.binary(0)?;
        let then = self.block()?;
        self.expect("else")?;
        let otherwise =
            if self.eat("if") { self.nested(Self::conditional)? } else { self.block()? };
        let height = condition.height.max(then.height).max(otherwise.height);
        let node = Node::If(Box::new([as_condition(condition.node), then.node, otherwise.node]));
        self.above(node, height, then.boolean && otherwise.boolean)
    }

    /// block = "{" binary "}"
    fn block(&mut self) -> Outcome {
        self.expect("{")?;
        let value = self.binary(0)?;
        self.expect("}")?;
        Ok(value)
    }

    /// call = "abs" "(" binary ")" | ("min" | "max") "(" binary ("," binary)+ ")"
    fn call(&mut self, function: Token) -> Outcome {
        let operator = match function.text {
            "min" => Some(Operator::Min),
            "max" => Some(Operator::Max),
            "abs" => None,
            name => {
                let message = format!(
                    "there is no function `{name}`, only `min`, `max` and `abs`; an element is written `{name}[1]`"
                );
                return Err(ExprError::new(message, function.span));
            }
        };
        let mut value = self.binary(0)?;
        if let Some(operator) = operator {
            self.expect(",")?;
            loop {
                let next = self.binary(0)?;
                value = self.combine(operator, value, next, function.span.clone())?;
                if !self.eat(",") {
                    break;
                }
            }
        } else {
            value = self.above(Node::Abs(Box::new(value.node)), value.height, false)?;
        }
        self.expect(")")?;
        Ok(value)
    }

    /// path = ("."? name | number) ("[" binary ("," binary)* "]" | "." name)*
    fn path(&mut self, name: String, start: usize) -> Outcome {
        let (mut steps, mut computed, mut height) = (Vec::new(), Vec::new(), 0);
        let mut has_comma = false;
        loop {
            if has_comma || self.eat("[") {
                let index = self.binary(0)?;
                has_comma = self.eat(",");
                if !has_comma {
                    self.expect("]")?;
                }
                height = height.max(index.height);
                let fixed =
                    if let Node::Number(value) = &index.node { value.to_i64() } else { None };
                if fixed.is_none() {
                    computed.push((steps.len(), index.node));
                }
                steps.push(Step::Index(fixed.unwrap_or(0)));
            } else if self.eat(".") {
                steps.push(Step::Field(self.word("the name of a field")?.into()));
            } else {
                break;
            }
        }
        let span = start..self.tokens[self.position - 1].span.end;
        self.references.push(Reference { name, steps, span, computed });
        self.above(Node::Name(self.references.len() - 1), height, false)
    }

    fn combine(
        &self,
        operator: Operator,
        left: Parsed,
        right: Parsed,
        span: Range<usize>,
    ) -> Outcome {
        let logical = matches!(operator, Operator::And | Operator::Or);
        let bitwise = matches!(operator, Operator::BitAnd | Operator::BitOr | Operator::BitXor);
        let boolean =
            logical || operator.is_comparison() || (bitwise && left.boolean && right.boolean);
        let height = left.height.max(right.height);
        let operands =
            [left.node, right.node].map(|node| if logical { as_condition(node) } else { node });
        self.above(Node::Binary(operator, Box::new(operands), span), height, boolean)
    }

    /// A node over children of the given height.
    fn above(&self, node: Node, height: usize, boolean: bool) -> Outcome {
        self.check_depth(height)?;
        Ok(Parsed { node, height: height + 1, boolean })
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Outcome) -> Outcome {
        self.check_depth(self.nesting)?;
        self.nesting += 1;
        let parsed = rule(self);
        self.nesting -= 1;
        parsed
    }

    fn check_depth(&self, depth: usize) -> Result<(), ExprError> {
        if depth < MAX_EXPRESSION_DEPTH {
            return Ok(());
        }
        let message =
            format!("this expression is deeper than the limit of {MAX_EXPRESSION_DEPTH} operators");
        Err(ExprError::new(message, self.peek().span.clone()))
    }

    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.position]
    }

    fn advance(&mut self) -> Token<'a> {
        self.position += 1;
        self.tokens[self.position - 1].clone()
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str, ExprError> {
        match self.peek().kind {
            Kind::Word => Ok(self.advance().text),
            _ => Err(self.unexpected(wanted)),
        }
    }

    fn expect(&mut self, text: &str) -> Result<(), ExprError> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> ExprError {
        let Token { text, span, .. } = self.peek();
        let message = match (*text, rust_spelling(text)) {
            ("", _) => format!("expected {wanted}, but the expression ends here"),
            (_, Some(spelling)) => format!("`{text}` is written `{spelling}` in an expression"),
            _ => format!("expected {wanted}, found `{text}`"),
        };
        ExprError::new(message, span.clone())
    }
}

fn leaf(node: Node, boolean: bool) -> Parsed {
    Parsed { node, height: 0, boolean }
}

/// Where only a truth value makes sense, `!x` means that `x` is zero, whatever its type.
fn as_condition(node: Node) -> Node {
    match node {
        Node::Complement(operand) => Node::IsZero(Box::new(as_condition(*operand))),
        Node::If(parts) => Node::If(Box::new(parts.map(as_condition))),
        other => other,
    }
}

/// The operator and how tightly it binds.
fn infix(text: &str) -> Option<(Operator, u8)> {
    Some(match text {
        "||" => (Operator::Or, 1),
        "&&" => (Operator::And, 2),
        "==" => (Operator::Equal, 3),
        "!=" => (Operator::NotEqual, 3),
        "<" => (Operator::Less, 3),
        "<=" => (Operator::LessOrEqual, 3),
        ">" => (Operator::Greater, 3),
        ">=" => (Operator::GreaterOrEqual, 3),
        "|" => (Operator::BitOr, 4),
        "^" => (Operator::BitXor, 5),
        "&" => (Operator::BitAnd, 6),
        "<<" => (Operator::ShiftLeft, 7),
        ">>" => (Operator::ShiftRight, 7),
        "+" => (Operator::Add, 8),
        "-" => (Operator::Subtract, 8),
        "*" => (Operator::Multiply, 9),
        "/" => (Operator::Divide, 9),
        "%" => (Operator::Remainder, 9),
        _ => return None,
    })
}

/// How to write an operator borrowed from Pascal, BASIC or C.
fn rust_spelling(text: &str) -> Option<&'static str> {
    Some(match text.to_ascii_lowercase().as_str() {
        "=" => "==",
        "<>" => "!=",
        "~" => "!",
        "and" => "&&",
        "or" => "||",
        "xor" => "^",
        "div" => "/",
        "mod" => "%",
        "shl" => "<<",
        "shr" => ">>",
        _ => return None,
    })
}
