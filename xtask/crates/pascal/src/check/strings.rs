//! Strings. One is joined and measured when compiling, and is stored as an array of characters.

use super::Checker;
use super::names::{Constant, Symbol};
use super::passages::{LONGEST, Node, Passage};
use super::types::MAX_TEXT;
use crate::hir::{BinaryOp, Operator, Scalar, Type};
use crate::syntax::ast::{self, ExprKind, Initial};
use crate::{Code, Span};

const JOIN: BinaryOp = BinaryOp::Arithmetic(Operator::Add);

impl<'a> Checker<'a> {
    /// The characters of a constant string, or of a constant character.
    pub(super) fn text(&mut self, syntax: &'a ast::Expr<'a>) -> Option<Vec<u8>> {
        let text = match &syntax.kind {
            ExprKind::Text(text) => text.clone(),
            ExprKind::Binary(JOIN, left, right) => {
                let (left, right) = self.text(left).zip(self.text(right))?;
                [left, right].concat()
            }
            ExprKind::Place(place) if self.is_string(syntax) => {
                let place = self.place(place)?;
                if place.variable().is_some() {
                    let message = "this string is a variable, and only a constant will do here";
                    let fix = "build a string at run time by setting its characters, and its length `S[0]`";
                    return self.errors.report(Code::BadString, syntax.span, message, fix);
                }
                let bytes = self.constant_bytes(&place, syntax.span)?;
                bytes[1..][..bytes[0].into()].to_vec()
            }
            _ => match self.infer(syntax)? {
                value if value.ty == Scalar::Char => vec![self.require_constant(&value)? as u8],
                value => {
                    let message = format!("expected a string, found {}", self.type_name(value.ty));
                    let fix = "write it between single quotes";
                    return self.errors.report(Code::Mismatch, syntax.span, message, fix);
                }
            },
        };
        if text.len() > MAX_TEXT {
            let message = format!("this string has more than {MAX_TEXT} characters");
            return self.errors.report(Code::BadString, syntax.span, message, "split it in two");
        }
        Some(text)
    }

    /// The same at any length, with where each character was written.
    pub(super) fn passage(&mut self, syntax: &'a ast::Expr<'a>) -> Option<Passage> {
        let (node, length) = match (&syntax.kind, syntax.as_name().and_then(|it| self.lookup(it))) {
            (_, Some(Symbol::LongText(passage))) => return Some(passage),
            (_, Some(Symbol::Table(table))) if self.passages.of_tables.contains_key(&table) => {
                return Some(self.passages.of_tables[&table]);
            }
            (ExprKind::Binary(JOIN, left, right), _) => {
                match self.passage(left).zip(self.passage(right))? {
                    (Passage { length: 0, .. }, only) | (only, Passage { length: 0, .. }) => {
                        return Some(only);
                    }
                    (left, right) => (Node::Joined(left, right), left.length + right.length),
                }
            }
            (ExprKind::Text(text), _) => (Node::Run(syntax.span, text.clone()), text.len()),
            _ => {
                let text = self.text(syntax)?;
                let length = text.len();
                (Node::Run(syntax.span, text), length)
            }
        };
        if length > LONGEST {
            let message = format!("this string has more than {LONGEST} characters");
            return self.errors.report(Code::BadString, syntax.span, message, "shorten it");
        }
        Some(self.passages.add(node, length))
    }

    /// Whether it is written as a string, rather than as one character or anything else.
    pub(super) fn is_string(&self, syntax: &ast::Expr<'a>) -> bool {
        match &syntax.kind {
            ExprKind::Text(text) => text.len() != 1,
            ExprKind::Binary(JOIN, left, right) => self.is_text(right) || self.is_text(left),
            ExprKind::Place(place)
                if matches!(self.lookup(place.name), Some(Symbol::LongText(_))) =>
            {
                place.selectors.is_empty()
            }
            ExprKind::Place(place) => self.type_at(place).is_some_and(|ty| self.is_string_type(ty)),
            _ => false,
        }
    }

    /// Whether it is written as a string or a constant character.
    pub(super) fn is_text(&self, syntax: &ast::Expr<'a>) -> bool {
        let symbol = syntax.as_name().and_then(|name| self.lookup(name));
        matches!(syntax.kind, ExprKind::Text(_))
            || matches!(symbol, Some(Symbol::Constant(Constant { ty: Some(Scalar::Char), .. })))
            || self.is_string(syntax)
    }

    pub(super) fn is_string_type(&self, ty: Type) -> bool {
        matches!(ty, Type::Array(array) if self.program[array].is_string)
    }

    /// What to copy from `syntax` into a place of type `ty`. A shorter string fills its start.
    pub(super) fn copied_type(&self, syntax: &ast::Expr<'a>, ty: Type) -> Type {
        let found = syntax.as_place().and_then(|place| self.type_at(place));
        let fits = |&found: &Type| {
            self.is_string_type(found) && self.program.size_of(found) <= self.program.size_of(ty)
        };
        found.filter(fits).filter(|_| self.is_string_type(ty)).unwrap_or(ty)
    }

    /// Whether it is a parameter's `string`, which stands for a string of any length.
    pub(super) fn is_any_string(&self, ty: Type) -> bool {
        self.is_string_type(ty) && self.program.size_of(ty) > MAX_TEXT
    }

    /// Whether it is a string or an array of characters.
    pub(super) fn holds_text(&self, ty: Type) -> bool {
        matches!(ty, Type::Array(array) if self.program[array].element == Scalar::Char.into())
    }

    /// The bytes of a string or an array of characters that holds `text`, and then zeros.
    pub(super) fn text_as(&mut self, mut text: Vec<u8>, ty: Type, span: Span) -> Option<Vec<u8>> {
        let (length, size) = (text.len(), self.program.size_of(ty));
        if self.is_string_type(ty) {
            text.insert(0, length as u8);
        }
        if text.len() > size {
            let message = format!("{length} characters do not fit in {}", self.type_name(ty));
            let fix = "shorten the string, or lengthen the type";
            return self.errors.report(Code::BadString, span, message, fix);
        }
        text.resize(size, 0);
        Some(text)
    }

    /// The room that a constant's strings need. Their errors are left for later.
    pub(super) fn longest_text(&mut self, initial: &'a Initial<'a>) -> usize {
        match initial {
            Initial::Value(value) => {
                let before = self.findings();
                let text = self.exactly(|checker| checker.text(value));
                self.take_back(before);
                text.map_or(0, |text| text.len())
            }
            Initial::List(_, values) => {
                values.iter().map(|value| self.longest_text(value)).max().unwrap_or(0)
            }
            Initial::Fields(..) => 0,
        }
    }
}
