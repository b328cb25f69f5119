//! Scopes, and what a name stands for.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Checker;
use super::passages::Passage;
use crate::builtins::BuiltinId;
use crate::hir::{RoutineId, Scalar, TableId, Type, VariableId};
use crate::syntax::ast::Name;
use crate::{Code, Define, Span};

/// Declarations by key.
pub type Scope<'a> = FxHashMap<&'a str, (Name<'a>, Symbol)>;

#[derive(Clone, Copy)]
pub enum Symbol {
    Type(Type),
    Constant(Constant),
    Table(TableId),
    /// A constant string that is too long to be stored, but can be played.
    LongText(Passage),
    Variable(VariableId),
    /// A variable that is `absolute` over this one.
    Alias(VariableId, Type),
    /// A field of the record that an enclosing `with` names, the outermost being 0.
    Field {
        with: usize,
        offset: usize,
        ty: Type,
    },
    Routine(RoutineId),
    /// A global whose declaration has not been worked out yet.
    Pending,
    /// Its declaration has an error, so its uses are not judged.
    Invalid,
}

#[derive(Clone, Copy)]
pub struct Constant {
    /// `None` for an untyped number, which takes the type that its context asks for.
    pub ty: Option<Scalar>,
    pub value: i32,
    /// Whether it is another name for a `nes.button_*`.
    pub is_button: bool,
}

impl Constant {
    pub fn typed(ty: Scalar, value: i32) -> Constant {
        Constant { ty: Some(ty), value, is_button: false }
    }
}

/// A name that is not declared.
pub struct Unknown {
    /// The key that was probably meant.
    pub intended: Option<String>,
    /// The number of the error that says so.
    pub error: usize,
}

/// These are not in any scope, so a variable may be called `sprite`. Those marked `true` hide a
/// type of the program's that has the same name, and the rest give way to it.
pub const BUILTIN_TYPES: [(&str, Scalar, bool); 10] = [
    ("byte", Scalar::Byte, true),
    ("boolean", Scalar::Boolean, true),
    ("nes_color", Scalar::Color, true),
    ("sprite", Scalar::Sprite, true),
    ("metasprite", Scalar::Metasprite, true),
    ("shortint", Scalar::ShortInt, false),
    ("word", Scalar::Word, false),
    ("smallint", Scalar::SmallInt, false),
    ("integer", Scalar::SmallInt, false),
    ("char", Scalar::Char, false),
];

impl Symbol {
    pub fn is_value(self) -> bool {
        matches!(
            self,
            Symbol::Constant(_)
                | Symbol::Table(_)
                | Symbol::Variable(_)
                | Symbol::Alias(..)
                | Symbol::Field { .. }
        )
    }

    pub fn describe(self) -> &'static str {
        match self {
            Symbol::Type(_) => "a type",
            Symbol::Constant(_) | Symbol::Table(_) => "a constant",
            Symbol::Variable(_) | Symbol::Alias(..) => "a variable",
            Symbol::Field { .. } => "a field",
            Symbol::LongText(_) => "a string of over 255 characters",
            Symbol::Routine(_) => "a routine",
            Symbol::Pending | Symbol::Invalid => "a name",
        }
    }
}

impl<'a> Checker<'a> {
    /// Adds a name to the current scope. A clash is reported at `at`, and spoils both meanings.
    pub(super) fn declare(&mut self, name: Name<'a>, at: Span, symbol: Symbol) {
        let scope =
            if self.context.routine.is_some() { &mut self.locals } else { &mut self.globals };
        match scope.entry(name.key) {
            Entry::Vacant(entry) => {
                entry.insert((name, symbol));
            }
            Entry::Occupied(mut entry) => {
                entry.get_mut().1 = Symbol::Invalid;
                let other = entry.get().0;
                self.report_clash(name, at, other);
            }
        }
    }

    fn report_clash(&mut self, name: Name<'a>, at: Span, other: Name<'a>) {
        let message = if other.span == Span::default() {
            format!("`{}` is predeclared", name.text)
        } else {
            format!(
                "`{}` is also declared on {}",
                name.text,
                self.source.whereabouts(other.span, at)
            )
        };
        let fix = "rename one of them; letter case does not count";
        self.errors.add(Code::DuplicateName, at, message, fix);
    }

    /// Declares a local, or gives a pending global its meaning.
    pub(super) fn define(&mut self, name: Name<'a>, symbol: Option<Symbol>) {
        if self.context.routine.is_some() {
            // A clash may leave a function with no way to name its result.
            self.assignments_known &= !self.locals.contains_key(name.key);
            self.declare(name, name.span, symbol.unwrap_or(Symbol::Invalid));
        } else if let Some((_, pending @ Symbol::Pending)) = self.globals.get_mut(name.key) {
            *pending = symbol.unwrap_or(Symbol::Invalid);
        }
    }

    pub(super) fn lookup(&self, name: Name<'a>) -> Option<Symbol> {
        let withs = &self.context.withs;
        let field = withs.iter().enumerate().rev().find_map(|(with, place)| {
            let Type::Record(record) = place.as_ref()?.ty else { return None };
            self.find_field(record, name).map(|(offset, ty)| Symbol::Field { with, offset, ty })
        });
        (field.or_else(|| self.locals.get(name.key).map(|&(_, symbol)| symbol)))
            .or_else(|| self.global(name))
            .or_else(|| self.result_named(name))
            .or_else(|| withs.iter().any(Option::is_none).then_some(Symbol::Invalid))
    }

    /// `Result`, which any declaration of that name takes over.
    fn result_named(&self, name: Name) -> Option<Symbol> {
        let routine = &self.tree.routines[self.context.routine.filter(|_| name.key == "result")?.0];
        routine.result.as_ref().and(self.locals.get(routine.name.key)).map(|&(_, symbol)| symbol)
    }

    pub(super) fn global(&self, name: Name<'a>) -> Option<Symbol> {
        let lost = || self.tree.lost_names.contains(name.key).then_some(Symbol::Invalid);
        let given = || {
            Some(Symbol::Constant(match self.source.define(name.key)? {
                Define::Number(value) => Constant { ty: None, value, is_button: false },
                Define::Flag(truth) => Constant::typed(Scalar::Boolean, truth.into()),
            }))
        };
        self.globals.get(name.key).map(|&(_, symbol)| symbol).or_else(lost).or_else(given)
    }

    /// The spellings of the names in reach whose meaning is `wanted`.
    pub(super) fn spellings(
        &self,
        wanted: impl Fn(Symbol) -> bool,
    ) -> impl Iterator<Item = &'a str> {
        let all = self.locals.values().chain(self.globals.values());
        all.filter(move |(_, symbol)| wanted(*symbol)).map(|(name, _)| name.text)
    }

    /// Reports a name that is not declared, the first time that it is met.
    pub(super) fn undeclared<T>(
        &mut self,
        code: Code,
        name: Name<'a>,
        what: &str,
        wanted: impl Fn(Symbol) -> bool,
    ) -> Option<T> {
        if self.unknown.contains_key(name.key) || self.errors.is_full() {
            return None;
        }
        let nearest = self.errors.nearest(name.text, self.spellings(wanted));
        let intended = nearest.map(str::to_ascii_lowercase);
        self.unknown.insert(name.key, Unknown { intended, error: self.errors.count() });
        let fix = self.errors.did_you_mean(name.text, nearest, &fix_for_unknown(name));
        self.errors.report(code, name.span, format!("there is no {what} `{}`", name.text), fix)
    }

    /// What an undeclared name was probably meant to be. Going on with that keeps a misspelt
    /// target or call from making its variables look unassigned.
    pub(super) fn intended(&self, name: Name<'a>) -> Option<Symbol> {
        let key = self.unknown.get(name.key)?.intended.as_deref()?;
        self.locals.get(key).or(self.globals.get(key)).map(|&(_, symbol)| symbol)
    }
}

/// What to do about an undeclared name that is like no declared one.
fn fix_for_unknown(name: Name) -> String {
    match name.key {
        key if BuiltinId::named(key).is_some() => return format!("did you mean `nes.{key}`?"),
        "result" => "only a function has a `Result`",
        "return" => "leave a routine with `exit`, or `exit(Value)`",
        "default" | "otherwise" => "write a bare `else` before the last arm",
        "random" => "give the number of choices, as in `Random(6)`",
        "sqr" => "multiply it by itself",
        "min" | "max" => "choose with an `if`, or declare this function",
        "write" | "writeln" => "a program draws with the `nes.*` builtins",
        _ => "declare it",
    }
    .to_owned()
}
