//! Calls of builtins, checked against their signatures.

use super::Checker;
use super::expressions::stand_in;
use super::rules::{self, CallSite, fixed};
use super::symbols::BUTTONS;
use super::width::constant;
use crate::builtins::{self, BuiltinId, Effect, Parameter};
use crate::diagnostic::count;
use crate::hir::{Argument, BuiltinCall, ExprKind, RecordId, Scalar, Type};
use crate::syntax::ast::{self, Name};
use crate::{Code, Span};

const RECT: Type = Type::Record(RecordId::RECT);

impl<'a> Checker<'a> {
    /// Gives nothing for a builtin that acts at compile time.
    pub(super) fn builtin_statement(
        &mut self,
        builtin: BuiltinId,
        arguments: &'a [ast::Expr<'a>],
        span: Span,
    ) -> Option<BuiltinCall> {
        let entry = builtin.entry();
        if entry.result.is_some() {
            self.program.builtins.insert(builtin);
            let message = format!("the value of `nes.{}` is not used", entry.name);
            return self.errors.report(Code::BuiltinValue, span, message, "assign it or test it");
        }
        let call = self.builtin_call(builtin, arguments, span);
        (entry.effect != Effect::CompileTime).then_some(call)
    }

    pub(super) fn builtin_value(
        &mut self,
        name: Name<'a>,
        arguments: &'a [ast::Expr<'a>],
        span: Span,
    ) -> Option<(ExprKind, Scalar)> {
        let Some(builtin) = BuiltinId::named(name.key) else {
            return self.unknown_builtin(name, span);
        };
        let Some(result) = builtin.entry().result else {
            self.program.builtins.insert(builtin);
            self.whole = false;
            let message = format!("`nes.{}` has no value", name.key);
            return self.errors.report(Code::BuiltinValue, span, message, "call it as a statement");
        };
        Some((ExprKind::Builtin(self.builtin_call(builtin, arguments, span)), result))
    }

    pub(super) fn unknown_builtin<T>(&mut self, name: Name, span: Span) -> Option<T> {
        let names = builtins::with_names().map(|entry| entry.name).chain(BUTTONS);
        let intended = self.errors.nearest(name.text, names.clone());
        self.program.builtins.extend(intended.and_then(BuiltinId::named));
        let fix = self.errors.did_you_mean(name.text, names, "see the list of builtins");
        let message = format!("there is no builtin `nes.{}`", name.text);
        self.errors.report(Code::UnknownName, span, message, fix)
    }

    fn builtin_call(
        &mut self,
        builtin: BuiltinId,
        syntax: &'a [ast::Expr<'a>],
        span: Span,
    ) -> BuiltinCall {
        let entry = builtin.entry();
        self.program.builtins.insert(builtin);
        let before_run = self.is_before_run();
        let mut arguments = Vec::new();
        if syntax.len() == entry.parameters.len() {
            arguments = self.as_one_statement(|checker| {
                let pairs = entry.parameters.iter().zip(syntax);
                pairs.map(|(&parameter, syntax)| checker.argument(parameter, syntax)).collect()
            });
        } else {
            let wanted = count(entry.parameters.len(), "argument");
            let message = format!("`nes.{}` takes {wanted}, not {}", entry.name, syntax.len());
            let kinds: Vec<_> = entry.parameters.iter().map(|&each| self.describe(each)).collect();
            let fix = format!("call it as `nes.{}({})`", entry.name, kinds.join(", "));
            self.errors.add(entry.arity_error, span, message, fix);
        }
        if entry.parameters.last() == Some(&Parameter::RectOut) {
            self.assignments_known &= matches!(arguments.last(), Some(Some(_)));
        }
        rules::apply(self, &CallSite { span, entry, syntax, arguments: &arguments });
        let or_stand_in = |each: Option<_>| each.unwrap_or(Argument::Value(stand_in(span)));
        BuiltinCall {
            builtin,
            arguments: arguments.into_iter().map(or_stand_in).collect(),
            before_run,
        }
    }

    pub(super) fn is_before_run(&self) -> bool {
        self.context.routine.is_none() && !self.outline.has_run
    }

    fn describe(&self, parameter: Parameter) -> String {
        match parameter {
            Parameter::Value(ty) => return self.type_name(ty).replace('`', ""),
            Parameter::PaletteColor => "nes_color",
            Parameter::PaletteIndex(_) => "0..3",
            Parameter::Pad => "1..2",
            Parameter::Button => "nes.button_*",
            Parameter::Printed | Parameter::Piece(_) => "string",
            Parameter::Number => "number",
            Parameter::Tiles => "array of byte",
            Parameter::Frame => "frame",
            Parameter::Screen => "screen",
            Parameter::Level => "level",
            Parameter::Animation => "animation",
            Parameter::Rect | Parameter::RectOut => "nes_rect",
            Parameter::Procedure | Parameter::Asset | Parameter::Seed => "name",
        }
        .to_owned()
    }

    fn argument(&mut self, parameter: Parameter, syntax: &'a ast::Expr<'a>) -> Option<Argument> {
        let number = match parameter {
            Parameter::Value(ty) => return self.value(syntax, ty).map(Argument::Value),
            Parameter::PaletteColor => {
                return self.typed(syntax, Scalar::Color, Code::PaletteType).map(Argument::Value);
            }
            Parameter::Printed => return self.printed_string(syntax).map(Argument::Place),
            Parameter::Number => return self.value(syntax, Scalar::Word).map(Argument::Value),
            Parameter::Tiles => return self.tiles(syntax).map(Argument::Place),
            Parameter::Rect => return self.aggregate(syntax, RECT).map(Argument::Place),
            Parameter::RectOut => return self.var_argument(syntax, RECT).map(Argument::Place),
            // The builtin's rule looks it up.
            Parameter::Procedure | Parameter::Asset | Parameter::Seed => return None,
            Parameter::PaletteIndex(code) => self.palette_index(syntax, code)?,
            Parameter::Piece(playing) => self.piece(syntax, playing)?,
            Parameter::Pad => self.pad(syntax)?,
            Parameter::Button => self.button(syntax)?,
            Parameter::Frame | Parameter::Animation => self.asset_symbol(syntax, parameter)?,
            Parameter::Screen | Parameter::Level => self.picture_number(syntax, parameter)?,
        };
        Some(Argument::Value(constant(number.into(), Scalar::Byte, syntax.span)))
    }

    fn palette_index(&mut self, syntax: &'a ast::Expr<'a>, code: Code) -> Option<u8> {
        let index = match self.number(syntax) {
            Some(number) => u8::try_from(number).ok(),
            None => fixed(syntax, &self.typed(syntax, Scalar::Byte, Code::PaletteType)?),
        };
        index.filter(|&index| index <= 3).or_else(|| {
            let message = "this index is not a fixed 0, 1, 2 or 3";
            self.errors.report(code, syntax.span, message, "write a number or a constant's name")
        })
    }

    fn pad(&mut self, syntax: &'a ast::Expr<'a>) -> Option<u8> {
        let (code, message) = match fixed(syntax, &self.typed(syntax, Scalar::Byte, Code::PadType)?)
        {
            Some(pad @ (1 | 2)) => return Some(pad),
            Some(pad) => (Code::NoSuchPad, format!("there is no pad {pad}")),
            None => (Code::PadNotFixed, "the pad is not a number or a constant's name".to_owned()),
        };
        self.errors.report(code, syntax.span, message, "write 1 or 2")
    }

    fn button(&mut self, syntax: &'a ast::Expr<'a>) -> Option<u8> {
        if let Some(mask) = self.named_button(syntax) {
            return Some(mask);
        }
        let mut fix = "write a name such as `nes.button_a`".to_owned();
        match syntax.as_dotted() {
            Some((owner, member)) if owner.key == "nes" => {
                fix = self.errors.did_you_mean(member.text, BUTTONS, &fix);
            }
            _ => drop(self.typed(syntax, Scalar::Byte, Code::PadType)?),
        }
        self.errors.report(Code::NotAButton, syntax.span, "this is not a button's name", fix)
    }
}
