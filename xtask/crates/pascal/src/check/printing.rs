//! What a program writes on the screen. Each character that it can print costs a tile, so strings
//! are followed back to the constants that they come from.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::types::MAX_TEXT;
use crate::builtins::Parameter;
use crate::hir::{
    Argument, Base, BuiltinCall, Call, Expr, ExprKind, Place, Program, Scalar, Statement,
    StatementKind, Type, VariableId, VariableKind,
};
use crate::syntax::ast;
use crate::{Code, Span};

impl<'a> Checker<'a> {
    pub(super) fn printed_string(&mut self, syntax: &'a ast::Expr<'a>) -> Option<Place> {
        let any_string = self.string_type(MAX_TEXT);
        self.aggregate(syntax, any_string)
    }

    pub(super) fn tiles(&mut self, syntax: &'a ast::Expr<'a>) -> Option<Place> {
        let found = match syntax.as_place().and_then(|place| self.type_at(place)) {
            Some(ty @ Type::Array(array))
                if self.program[array].element.scalar() == Some(Scalar::Byte) =>
            {
                return self.aggregate(syntax, ty);
            }
            Some(other) => self.type_name(other),
            None if self.is_text(syntax) => "a string".to_owned(),
            None => {
                let value = self.infer(syntax)?;
                self.type_name(value.ty)
            }
        };
        let message = format!("expected an array of bytes, found {found}");
        let fix = "give an array of tile numbers; `nes.print` takes text";
        self.errors.report(Code::Mismatch, syntax.span, message, fix)
    }

    /// Notes the characters that need tiles, and reports those that the font lacks.
    pub(super) fn find_printed_characters(&mut self) {
        let mut calls = Calls::default();
        self.program.routines.iter().for_each(|it| calls.gather(&self.program, &it.body));
        calls.gather(&self.program, &self.program.main);
        let mut search = Search {
            checker: self,
            given: &calls.given,
            followed: FxHashSet::default(),
            possible: BTreeSet::new(),
            certain: BTreeSet::new(),
        };
        calls.builtins.iter().for_each(|call| search.call(call));
        let Search { possible, certain, .. } = search;

        let assets = &self.program.assets;
        let mut lacking = certain.iter().filter(|(_, code)| !assets.has_glyph(char::from(*code)));
        if let Some(&(span, code)) = lacking.next().filter(|_| self.assets_known) {
            let message = format!("the font has no {:?}", char::from(code));
            let fix = "leave it out, or give a `font` that has it";
            self.errors.add(Code::NoGlyph, span, message, fix);
        }
        let codes = possible.into_iter().chain(certain.iter().map(|&(_, code)| code));
        self.program.printed = codes.map(char::from).collect();
    }
}

/// The calls in a program's text.
#[derive(Default)]
struct Calls<'p> {
    builtins: Vec<&'p BuiltinCall>,
    /// The places that are passed to each parameter.
    given: FxHashMap<VariableId, Vec<&'p Place>>,
}

impl<'p> Calls<'p> {
    fn gather(&mut self, program: &Program, block: &'p [Statement]) {
        for Statement { kind, .. } in block {
            match kind {
                StatementKind::Builtin(call) => self.builtins.push(call),
                StatementKind::Call(call) => self.call(program, call),
                _ => {}
            }
            kind.values().into_iter().for_each(|value| self.value(program, value));
            kind.blocks().into_iter().for_each(|block| self.gather(program, block));
        }
    }

    fn value(&mut self, program: &Program, value: &'p Expr) {
        if let ExprKind::Call(call) = &value.kind {
            self.call(program, call);
        }
        value.kind.values().into_iter().for_each(|value| self.value(program, value));
    }

    fn call(&mut self, program: &Program, call: &'p Call) {
        for (&parameter, argument) in program[call.routine].parameters.iter().zip(&call.arguments) {
            if let Argument::Place(place) = argument {
                self.given.entry(parameter).or_default().push(place);
            }
        }
    }
}

struct Search<'c, 'a> {
    checker: &'c Checker<'a>,
    given: &'c FxHashMap<VariableId, Vec<&'c Place>>,
    followed: FxHashSet<VariableId>,
    /// The codes that might be printed, and those that are in a string that is.
    possible: BTreeSet<u8>,
    certain: BTreeSet<(Span, u8)>,
}

impl Search<'_, '_> {
    fn call(&mut self, call: &BuiltinCall) {
        for (&parameter, argument) in call.builtin.entry().parameters.iter().zip(&call.arguments) {
            match (parameter, argument) {
                (Parameter::Printed, Argument::Place(place)) => self.place(place),
                (Parameter::Number, Argument::Value(value)) => {
                    self.possible.extend(b'0'..=b'9');
                    let is_signed = value.ty.is_signed() && value.constant().is_none();
                    self.possible.extend(is_signed.then_some(b'-'));
                }
                (Parameter::Value(Scalar::Char), Argument::Value(value)) => match &value.kind {
                    &ExprKind::Constant(code) => _ = self.certain.insert((value.span, code as u8)),
                    ExprKind::Read(place) => self.place(place),
                    _ => self.anything(),
                },
                _ => continue,
            }
            self.possible.insert(b' ');
        }
    }

    /// The place is a string or a character.
    fn place(&mut self, place: &Place) {
        let Checker { program, read_only, .. } = self.checker;
        match place.base {
            Base::Table(table) if self.checker.is_string_type(place.ty) => {
                for start in starts(place) {
                    let rest = program[table].bytes.get(start..).and_then(<[u8]>::split_first);
                    let Some((&length, rest)) = rest else { continue };
                    let codes = rest.iter().take(length.into());
                    self.certain.extend(codes.map(|&code| (place.span, code)));
                }
            }
            Base::Table(table) => self
                .possible
                .extend(starts(place).iter().flat_map(|&at| program[table].bytes.get(at))),
            Base::Variable(variable)
                if matches!(program[variable].kind, VariableKind::Reference(_))
                    && read_only.contains(&variable)
                    && self.checker.is_string_type(program[variable].ty) =>
            {
                if self.followed.insert(variable) {
                    self.given.get(&variable).into_iter().flatten().for_each(|it| self.place(it));
                }
            }
            Base::Variable(_) => self.anything(),
        }
    }

    fn anything(&mut self) {
        self.possible.extend(b' '..=u8::MAX);
    }
}

/// Every offset in its base that the place can have.
fn starts(place: &Place) -> Vec<usize> {
    place.indexes.iter().fold(vec![place.offset.into()], |starts, index| {
        let steps = (0..index.bounds.clone().count()).map(|step| step * usize::from(index.stride));
        steps.flat_map(|step| starts.iter().map(move |start| start + step)).collect()
    })
}
