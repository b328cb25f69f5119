//! Sections of declarations, variables and routines.

use rustc_hash::FxHashSet;

use super::names::Symbol;
use super::types::MAX_TEXT;
use super::width::constant;
use super::{Checker, Context};
use crate::hir::*;
use crate::syntax::ast::{self, Declaration, Name, Passing, Storage, TypeKind};
use crate::{Code, Span};

/// The most variables in a program, counting parameters, locals and function results.
const MAX_VARIABLES: usize = 16_384;

/// What a call needs to know. A type with an error in it is `None`.
#[derive(Clone)]
pub struct Signature {
    pub parameters: Vec<(Passing, Option<Type>)>,
    /// Present for a function.
    pub result: Option<Option<Type>>,
}

impl<'a> Checker<'a> {
    /// Declares every global name, in the order that decides which of two is the duplicate, and
    /// then works out what each means.
    pub(super) fn declare_globals(&mut self) {
        let tree = self.tree;
        self.declare_rect();
        let mut ranked = Vec::from_iter(&tree.globals);
        ranked.sort_by_key(|declaration| match declaration {
            Declaration::Type(..) => usize::from(!is_enum(declaration)),
            Declaration::Constant(..) | Declaration::TypedConstant(..) => 2,
            Declaration::Variables(..) => 3,
        });
        for declaration in ranked {
            for &name in declaration.names() {
                self.declare(name, name.span, Symbol::Pending);
            }
            // An enumeration needs nothing else, so it may be used above its declaration.
            if is_enum(declaration) {
                self.declaration(declaration);
            }
        }
        for functions in [false, true] {
            for routine in tree.routines.iter().filter(|each| each.result.is_some() == functions) {
                self.declare(routine.name, routine.keyword, Symbol::Pending);
            }
        }
        self.declare_seed();
        self.sections(&Vec::from_iter(tree.globals.iter().filter(|each| !is_enum(each))));
        for (index, routine) in tree.routines.iter().enumerate() {
            let signature = self.signature(routine);
            self.signatures.push(signature);
            self.define(routine.name, Some(Symbol::Routine(RoutineId(index))));
        }
    }

    /// Goes in text order, except that a variable waits for the types and constants that it needs.
    fn sections(&mut self, declarations: &[&'a Declaration<'a>]) {
        let is_variable = |each: &&&Declaration| matches!(each, Declaration::Variables(..));
        let others = declarations.iter().filter(|each| !is_variable(each));
        let mut to_come = FxHashSet::from_iter(others.map(|each| each.names()[0].key));
        let mut waiting = Vec::new();
        for &declaration in declarations {
            let is_to_come = |name: Name| to_come.contains(name.key);
            match declaration {
                Declaration::Variables(group, storage)
                    if group.ty.mentions(&is_to_come)
                        || matches!(storage, Storage::Absolute(at) if at.mentions(&is_to_come)) =>
                {
                    to_come.extend(group.names.iter().map(|name| name.key));
                    waiting.push(declaration);
                }
                _ => {
                    self.declaration(declaration);
                    to_come.remove(declaration.names()[0].key);
                }
            }
        }
        waiting.into_iter().for_each(|declaration| self.declaration(declaration));
    }

    fn declaration(&mut self, declaration: &'a Declaration<'a>) {
        let (name, symbol) = match declaration {
            Declaration::Type(name, syntax) => {
                self.declaring = Some(name.key);
                let ty = self.ty(syntax, Some(*name), Code::BadType);
                self.declaring = None;
                (name, ty.map(Symbol::Type))
            }
            Declaration::Constant(name, value) => (name, self.untyped_constant(*name, value)),
            Declaration::TypedConstant(name, ty, value) => {
                (name, self.typed_constant(*name, ty, value))
            }
            Declaration::Variables(group, storage) => return self.variables(group, storage),
        };
        self.define(*name, symbol);
    }

    fn variables(&mut self, group: &'a ast::Group<'a>, storage: &'a Storage<'a>) {
        let ty = self.variable_type(&group.ty);
        let kind = self.context.routine.map_or(VariableKind::Global, VariableKind::Local);
        let mut initial = None;
        let kind = match storage {
            Storage::Plain => Some(kind),
            Storage::Initial(value) => {
                initial = ty.and_then(|ty| self.initial_bytes(value, ty, group.names[0]));
                initial.as_ref().and(Some(kind))
            }
            Storage::Absolute(at) => match at.as_name().and_then(|name| self.lookup(name)) {
                Some(Symbol::Variable(other) | Symbol::Alias(other, _)) => {
                    let alias = ty.and_then(|ty| self.alias(other, ty, at.span));
                    return group.names.iter().for_each(|&name| self.define(name, alias));
                }
                _ => ty.and_then(|ty| self.address(at, ty)).map(VariableKind::Absolute),
            },
        };
        for &name in &group.names {
            let variable = kind.zip(ty).map(|(kind, ty)| self.new_variable(name, kind, ty));
            self.define(name, variable.map(Symbol::Variable));
            if let Some((variable, bytes)) = variable.zip(initial.clone()) {
                self.give_initial_value(variable, bytes);
            }
        }
    }

    /// A local gets its value afresh at each call.
    fn give_initial_value(&mut self, variable: VariableId, bytes: Vec<u8>) {
        let Variable { kind, ty, span, .. } = self.program[variable];
        if kind == VariableKind::Global {
            return self.program.variables[variable.0].initial = Some(bytes);
        }
        let place = self.whole(variable, span);
        let kind = match ty.scalar() {
            Some(ty) => StatementKind::Assign { place, value: constant(ty.read(&bytes), ty, span) },
            None => StatementKind::Copy { to: place, from: self.unnamed_table(ty, bytes, span) },
        };
        self.open_with(kind, span);
    }

    fn open_with(&mut self, kind: StatementKind, span: Span) {
        self.context.opening.push(Statement { kind, span, line: self.source.line(span) });
    }

    fn alias(&mut self, other: VariableId, ty: Type, at: Span) -> Option<Symbol> {
        let (size, Variable { name, size: room, .. }) =
            (self.program.size_of(ty), &self.program[other]);
        if size > *room {
            let message = format!("this variable takes {size} bytes, and `{name}` only {room}");
            let fix = "declare the larger one first, and lay the smaller one over it";
            return self.errors.report(Code::BadAbsolute, at, message, fix);
        }
        Some(Symbol::Alias(other, ty))
    }

    fn address(&mut self, syntax: &'a ast::Expr<'a>, ty: Type) -> Option<u16> {
        let first = self.constant_value(syntax, Scalar::Word)?;
        let last = first + self.program.size_of(ty) as i32 - 1;
        let touches = |start, end| first <= end && last >= start;
        let (problem, fix) = if touches(0x100, 0x1FF) {
            ("lie in the stack, at `$0100` to `$01FF`", "choose another address")
        } else if touches(0x800, 0x1FFF) {
            ("lie in a mirror of RAM", "RAM ends at `$07FF`: choose a lower address")
        } else if last > 0xFFFF {
            ("end past `$FFFF`", "choose a lower address")
        } else {
            return Some(first as u16);
        };
        let message = format!("this variable would {problem}");
        self.errors.report(Code::BadAbsolute, syntax.span, message, fix)
    }

    fn variable_type(&mut self, syntax: &'a ast::Type<'a>) -> Option<Type> {
        let ty = self.ty(syntax, None, Code::BadType)?;
        if ty.scalar().is_none() && self.innermost(ty) == Scalar::Color.into() {
            let fix = "use a constant array, or keep bytes and cast each with `nes_color(...)`";
            let role = "an array variable's elements";
            return self.refuse_type(
                Code::ElementType,
                syntax.innermost(),
                Scalar::Color,
                role,
                fix,
            );
        }
        Some(ty)
    }

    pub(super) fn new_variable(&mut self, name: Name, kind: VariableKind, ty: Type) -> VariableId {
        let id = VariableId(self.program.variables.len());
        if id.0 == MAX_VARIABLES {
            self.assignments_known = false;
            let message = format!("the program has more than {MAX_VARIABLES} variables");
            let fix = "the NES has 2,048 bytes of RAM: use fewer";
            self.errors.add(Code::RamFull, name.span, message, fix);
        }
        if matches!(kind, VariableKind::Local(_)) {
            self.context.locals.push(id);
        }
        let size = self.program.size_of(ty);
        let (name, span) = (name.text.to_owned(), name.span);
        self.program.variables.push(Variable { name, span, kind, ty, size, initial: None });
        id
    }

    fn signature(&mut self, routine: &'a ast::Routine<'a>) -> Signature {
        let mut parameters = Vec::new();
        for (passing, group) in &routine.parameters {
            let ty = self.parameter_type(&group.ty, *passing);
            // A copy of any string would take 256 bytes, and assembly is given only an address.
            let is_lent = ty.is_some_and(|ty| {
                self.is_any_string(ty) || routine.external.is_some() && ty.scalar().is_none()
            });
            let passing =
                if is_lent && *passing == Passing::Value { Passing::Const } else { *passing };
            parameters.extend(group.names.iter().map(|_| (passing, ty)));
        }
        Signature { parameters, result: routine.result.as_ref().map(|ty| self.result_type(ty)) }
    }

    fn parameter_type(&mut self, syntax: &'a ast::Type<'a>, passing: Passing) -> Option<Type> {
        self.string_capacity = (passing != Passing::Var).then_some(MAX_TEXT);
        let ty = self.ty(syntax, None, Code::BadType);
        self.string_capacity = None;
        ty
    }

    fn result_type(&mut self, syntax: &'a ast::Type<'a>) -> Option<Type> {
        let ty = self.ty(syntax, None, Code::BadType)?;
        if ty.scalar().is_some_and(|ty| ty.is_countable() || ty == Scalar::Color) {
            return Some(ty);
        }
        let fix = "give it back through a `var` parameter";
        self.refuse_type(Code::ResultType, syntax, ty, "a function's result", fix)
    }

    /// Checks a routine's own declarations and its body.
    pub(super) fn routine(&mut self, id: RoutineId, routine: &'a ast::Routine<'a>) {
        self.context.routine = Some(id);
        let signature = self.signatures[id.0].clone();
        let result = signature.result.and_then(|ty| {
            let result = ty.map(|ty| self.new_variable(routine.name, VariableKind::Result(id), ty));
            self.define(routine.name, result.map(Symbol::Variable));
            result
        });
        let names = routine.parameters.iter().flat_map(|(_, group)| &group.names);
        let parameters = (names.zip(signature.parameters))
            .filter_map(|(&name, (passing, ty))| self.parameter(id, name, passing, ty))
            .collect();
        self.program.routines.push(Routine {
            name: routine.name.text.to_owned(),
            span: routine.keyword,
            end: routine.end,
            parameters,
            locals: Vec::new(),
            result,
            callees: Vec::new(),
            body: Vec::new(),
            external: routine.external.clone(),
        });
        self.sections(&Vec::from_iter(&routine.locals));
        let statements = self.block(&routine.body);
        let Context { locals, mut opening, .. } = std::mem::take(&mut self.context);
        opening.extend(statements);
        let checked = &mut self.program.routines[id.0];
        (checked.locals, checked.body) = (locals, opening);
        self.locals = Default::default();
    }

    fn parameter(
        &mut self,
        routine: RoutineId,
        name: Name<'a>,
        passing: Passing,
        ty: Option<Type>,
    ) -> Option<VariableId> {
        let Some(ty) = ty else {
            self.define(name, None);
            return None;
        };
        let kind = match (passing, ty.scalar()) {
            (Passing::Var, _) | (_, None) => VariableKind::Reference(routine),
            _ => VariableKind::Parameter(routine),
        };
        let parameter = self.new_variable(name, kind, ty);
        let mut named = parameter;
        if passing == Passing::Const {
            self.read_only.insert(parameter);
        } else if passing == Passing::Value && ty.scalar().is_none() {
            named = self.new_variable(name, VariableKind::Local(routine), ty);
            let [to, from] = [named, parameter].map(|each| self.whole(each, name.span));
            self.open_with(StatementKind::Copy { to, from }, name.span);
        }
        self.define(name, Some(Symbol::Variable(named)));
        Some(parameter)
    }
}

fn is_enum(declaration: &Declaration) -> bool {
    matches!(declaration, Declaration::Type(_, ast::Type { kind: TypeKind::Enum(_), .. }))
}
