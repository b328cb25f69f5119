//! Dotted names that are not fields: buttons, and the frames and animations of assets.

use super::Checker;
use super::names::Symbol;
use crate::Code;
use crate::builtins::{BuiltinId, Parameter};
use crate::hir::{Scalar, Type, Variable, VariableKind};
use crate::syntax::ast::{self, Name};

/// In the order of their bits, lowest first.
#[rustfmt::skip]
pub const BUTTONS: [&str; 8] = [
    "button_a", "button_b", "button_select", "button_start",
    "button_up", "button_down", "button_left", "button_right",
];

impl<'a> Checker<'a> {
    /// Whether `a.b` is a button, frame or animation, rather than a field. A `metasprite` has no
    /// fields, so it may share its asset's name; so may a function, whose result has none either.
    pub(super) fn is_symbol(&self, owner: Name<'a>, member: Name<'a>) -> bool {
        match self.lookup(owner) {
            Some(Symbol::Variable(variable)) => match &self.program[variable] {
                Variable { kind: VariableKind::Result(_), .. } => true,
                Variable { ty, .. } if self.innermost(*ty) == Scalar::Metasprite.into() => true,
                Variable { ty: Type::Record(record), .. } => {
                    owner.key == "nes" && self.find_field(*record, member).is_none()
                }
                _ => owner.key == "nes",
            },
            Some(Symbol::Alias(_, ty) | Symbol::Field { ty, .. }) => !matches!(ty, Type::Record(_)),
            Some(Symbol::Table(table)) => !matches!(self.program[table].ty, Type::Record(_)),
            Some(Symbol::Invalid) => false,
            _ => true,
        }
    }

    /// The number of the frame or animation that `syntax` names.
    pub(super) fn asset_symbol(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        parameter: Parameter,
    ) -> Option<u8> {
        let (code, what, example) = match parameter {
            Parameter::Frame => (Code::BadCreation, "a frame", "write `asset.animation_0`"),
            _ => (Code::BadAnimation, "an animation", "write `asset.animation`"),
        };
        let mut fix = example.to_owned();
        match syntax.as_dotted() {
            Some((owner, _)) if self.is_lost_asset(owner) => return None,
            Some((owner, member)) if self.is_symbol(owner, member) => {
                match self.find_symbol(owner, member) {
                    Some((kind, number)) if kind == parameter => return Some(number),
                    _ => {
                        let written = format!("{}.{}", owner.text, member.text);
                        fix = self.errors.did_you_mean(&written, self.symbols(parameter), example);
                    }
                }
            }
            Some((owner, _)) if self.asset_named(owner).is_some() => {
                fix = format!("rename the variable `{}`, which hides the asset", owner.text);
            }
            _ => {}
        }
        self.errors.report(
            code,
            syntax.span,
            format!("this is not {what} of an imported asset"),
            fix,
        )
    }

    /// `a.b` used as an ordinary value, which only a button is.
    pub(super) fn symbol_value(&mut self, owner: Name<'a>, member: Name<'a>) -> Option<i32> {
        let span = owner.span.to(member.span);
        if let Some(mask) = button_mask(owner, member) {
            return Some(mask.into());
        }
        if self.find_symbol(owner, member).is_some() {
            let fix = "write it directly in the call of a `nes.metasprite_*` builtin";
            let message = "a frame or animation is not a value";
            return self.errors.report(Code::Mismatch, span, message, fix);
        }
        match (owner.key, self.lookup(owner)) {
            ("nes", _) if BuiltinId::named(member.key).is_some() => {
                self.program.builtins.extend(BuiltinId::named(member.key));
                let fix = format!("call it as `nes.{}(...)`", member.key);
                self.errors.report(Code::UnknownName, span, "a builtin is not a value", fix)
            }
            ("nes", _) => self.unknown_builtin(member, span),
            (_, None) if self.asset_named(owner).is_none() => {
                self.undeclared(Code::UnknownName, owner, "variable", Symbol::is_value)
            }
            _ => {
                let message = format!("`{}` has no `{}`", owner.text, member.text);
                let fix = "name a field of a record variable";
                self.errors.report(Code::UnknownName, span, message, fix)
            }
        }
    }

    pub(super) fn asset_named(&self, name: Name) -> Option<usize> {
        self.program
            .assets
            .metasprites
            .iter()
            .position(|asset| asset.name.eq_ignore_ascii_case(name.key))
    }

    /// Whether `name` may be an asset that is missing because of an error reported elsewhere.
    fn is_lost_asset(&self, name: Name) -> bool {
        matches!(self.lookup(name), Some(Symbol::Invalid))
            || self.asset_named(name).is_none()
                && (!self.assets_known || self.tree.imports.contains(name.key))
    }

    /// The kind and number of a symbol. Where a frame and an animation share it, the frame wins.
    fn find_symbol(&self, owner: Name, member: Name) -> Option<(Parameter, u8)> {
        let assets = &self.program.assets;
        let animations = assets.metasprites[self.asset_named(owner)?].animations.clone();
        let animation = |key| {
            animations.clone().find(|&each| assets.animations[each].name.eq_ignore_ascii_case(key))
        };
        let frame = member.key.rsplit_once('_').and_then(|(key, digits)| {
            let index = digits.parse().ok().filter(|index: &usize| index.to_string() == digits)?;
            assets.animations[animation(key)?].frames.clone().nth(index)
        });
        match frame {
            Some(frame) => Some((Parameter::Frame, frame as u8)),
            None => Some((Parameter::Animation, animation(member.key)? as u8)),
        }
    }

    /// Every symbol of one kind, in full.
    fn symbols(&self, kind: Parameter) -> impl Iterator<Item = String> {
        let assets = &self.program.assets;
        assets.animations.iter().flat_map(move |animation| {
            let symbol = format!("{}.{}", assets.metasprites[animation.asset].name, animation.name);
            match kind {
                Parameter::Frame => {
                    (0..animation.frames.len()).map(|index| format!("{symbol}_{index}")).collect()
                }
                _ => vec![symbol],
            }
        })
    }
}

pub fn button_mask(owner: Name, member: Name) -> Option<u8> {
    let bit = BUTTONS.iter().position(|&button| owner.key == "nes" && button == member.key)?;
    Some(1 << bit)
}
