//! Names with indexes and fields: reading them, and writing to them.

use super::Checker;
use super::names::{BUILTIN_TYPES, Symbol};
use super::width::constant;
use crate::hir::{Base, Expr, ExprKind, Index, Place, RecordId, Scalar, Type, VariableId};
use crate::syntax::ast::{self, Name, Selector};
use crate::{Code, Span};

impl<'a> Checker<'a> {
    /// A place in an expression, where it may also be a constant or a symbol.
    pub(super) fn read(&mut self, syntax: &'a ast::Place<'a>, span: Span) -> Option<Expr> {
        let name = syntax.name;
        if let Some((owner, member)) = syntax.as_dotted()
            && self.is_symbol(owner, member)
        {
            return self.symbol_value(owner, member).map(|mask| constant(mask, Scalar::Byte, span));
        }
        if let (Some(Symbol::Constant(named)), []) = (self.lookup(name), &syntax.selectors[..]) {
            return Some(match named.ty {
                Some(ty) => constant(named.value, ty, span),
                None => self.untyped(named.value, span),
            });
        }
        if syntax.selectors.is_empty() && self.is_function(name) {
            self.bare_calls.insert(span);
            return self.function_call(name, &[]);
        }
        let place = self.place(syntax)?;
        self.fetch(place, span)
    }

    /// The value of a place, which has to be a scalar.
    pub(super) fn fetch(&mut self, place: Place, span: Span) -> Option<Expr> {
        let ty = self.scalar_at(&place)?;
        if matches!(place.base, Base::Table(_)) && place.indexes.is_empty() {
            return Some(constant(ty.read(self.constant_bytes(&place, span)?), ty, span));
        }
        Some(Expr { kind: ExprKind::Read(place), ty, span })
    }

    pub(super) fn scalar_at(&mut self, place: &Place) -> Option<Scalar> {
        let (code, message, fix) = match place.ty {
            Type::Scalar(ty) | Type::Subrange { base: ty, .. } => return Some(ty),
            Type::Record(record) => {
                let first = &self.program[record].fields[0].name;
                let fix = format!("use one field at a time, such as `.{first}`");
                (Code::WholeRecord, "a whole record is not a value", fix)
            }
            Type::Array(array) => {
                let array = &self.program[array];
                let first = array.bounds.start() + i32::from(array.is_string);
                let first = self.value_text(array.index, first);
                let fix = format!("use one element at a time, such as `[{first}]`");
                (Code::ArrayMisuse, "a whole array is not a value", fix)
            }
        };
        self.errors.report(code, place.span, message, fix)
    }

    /// A variable or a constant in ROM, or a part of one.
    pub(super) fn place(&mut self, syntax: &'a ast::Place<'a>) -> Option<Place> {
        let name = syntax.name;
        if let Some(root) = self.root(name) {
            return self.select(root, syntax);
        }
        match self.lookup(name) {
            Some(Symbol::Constant(_)) => match syntax.selectors.first() {
                Some(Selector::Index(_)) => self.not_an_array(name),
                _ => self.not_a_record(name),
            },
            Some(Symbol::Pending) => self.not_yet_constant(name),
            Some(Symbol::Invalid) => None,
            Some(other) => {
                let message = format!("`{}` is {}, not a value", name.text, other.describe());
                let fix = match other {
                    Symbol::LongText(_) => "shorten it: only a tune may be longer",
                    _ => "name a variable or a constant",
                };
                self.errors.report(Code::UnknownName, name.span, message, fix)
            }
            None => {
                self.undeclared(Code::UnknownName, name, "variable or constant", Symbol::is_value)
            }
        }
    }

    /// The place that a name stands for, if it stands for one.
    fn root(&self, name: Name<'a>) -> Option<Place> {
        let span = name.span;
        Some(match self.lookup(name)? {
            Symbol::Variable(variable) => self.whole(variable, span),
            Symbol::Alias(variable, ty) => Place { ty, ..self.whole(variable, span) },
            Symbol::Table(table) => {
                let ty = self.program[table].ty;
                Place { base: Base::Table(table), indexes: Vec::new(), offset: 0, ty, span }
            }
            Symbol::Field { with, offset, ty } => {
                let record = self.context.withs[with].clone()?;
                Place { offset: record.offset + offset as u16, ty, span, ..record }
            }
            _ => return None,
        })
    }

    pub(super) fn whole(&self, variable: VariableId, span: Span) -> Place {
        let ty = self.program[variable].ty;
        Place { base: Base::Variable(variable), indexes: Vec::new(), offset: 0, ty, span }
    }

    /// The type of a place, if it has no mistake outside its indexes. No error is reported.
    pub(super) fn type_at(&self, syntax: &ast::Place<'a>) -> Option<Type> {
        let root = self.root(syntax.name)?.ty;
        syntax.selectors.iter().try_fold(root, |ty, selector| match (ty, selector) {
            (Type::Array(array), Selector::Index(_)) => Some(self.program[array].element),
            (Type::Record(record), Selector::Field(name)) => {
                Some(self.find_field(record, *name)?.1)
            }
            _ => None,
        })
    }

    /// The place that a statement changes.
    pub(super) fn target(&mut self, syntax: &'a ast::Place<'a>) -> Option<Place> {
        let root = self.target_root(syntax.name)?;
        self.select(root, syntax)
    }

    pub(super) fn target_root(&mut self, name: Name<'a>) -> Option<Place> {
        let root = self.root(name);
        let (code, what) = match (self.lookup(name), root.as_ref().and_then(Place::variable)) {
            (_, Some(variable)) if self.read_only.contains(&variable) => {
                (Code::ConstantTarget, "a `const` parameter, or part of one")
            }
            (_, Some(variable)) => {
                if self.context.counters.contains(&variable) {
                    let message = format!("`{}` is changed inside its own `for` loop", name.text);
                    let fix = "use `break`, or a `while` loop";
                    self.errors.add(Code::CounterChanged, name.span, message, fix);
                }
                return root;
            }
            (Some(Symbol::Invalid), _) => return None,
            (Some(symbol), _) if symbol.is_value() => (Code::ConstantTarget, "a constant"),
            (Some(symbol), _) => (Code::UnknownTarget, symbol.describe()),
            (None, _) => {
                return self.undeclared(Code::UnknownTarget, name, "variable", |each| {
                    matches!(each, Symbol::Variable(_) | Symbol::Alias(..))
                });
            }
        };
        let message = format!("`{}` is {what}, so it cannot be changed", name.text);
        self.errors.report(code, name.span, message, "use a variable")
    }

    /// The result of the function being checked.
    pub(super) fn current_result(&self) -> Option<VariableId> {
        self.program[self.context.routine?].result
    }

    /// Where the target of a faulty assignment probably is.
    pub(super) fn intended_target(&self, name: Name<'a>) -> Option<Place> {
        match self.lookup(name).or_else(|| self.intended(name)) {
            Some(Symbol::Variable(variable)) => Some(self.whole(variable, name.span)),
            Some(_) => self.root(name),
            None => Some(self.whole(self.current_result()?, name.span)),
        }
    }

    fn select(&mut self, mut place: Place, syntax: &'a ast::Place<'a>) -> Option<Place> {
        let mut name = syntax.name;
        for selector in &syntax.selectors {
            match (selector, place.ty) {
                (Selector::Index(index), _) => self.select_element(&mut place, index, name)?,
                (Selector::Field(field), Type::Record(record)) => {
                    let (offset, ty) = self.field(record, *field)?;
                    (place.offset, place.ty, name) = (place.offset + offset as u16, ty, *field);
                }
                (Selector::Field(_), _) => return self.not_a_record(name),
            }
        }
        place.ty.scalar().into_iter().for_each(|ty| self.involve(ty));
        Some(place)
    }

    fn select_element(
        &mut self,
        place: &mut Place,
        syntax: &'a ast::Expr<'a>,
        name: Name,
    ) -> Option<()> {
        let Type::Array(array) = place.ty else { return self.not_an_array(name) };
        let array = self.program[array].clone();
        let (low, high) = array.bounds.clone().into_inner();
        self.involve(Scalar::holding(low, high)?);
        let value = match array.index {
            Scalar::Exact => self.integer(syntax, Code::IndexType)?,
            ty => self.typed(syntax, ty, Code::IndexType)?,
        };
        match value.constant() {
            Some(index) if !array.bounds.contains(&index) => {
                let message =
                    format!("`{}` has no element {}", name.text, self.value_text(value.ty, index));
                let fix = format!("use {}", self.range_text(array.index, &array.bounds, " to "));
                return self.errors.report(Code::IndexRange, syntax.span, message, fix);
            }
            Some(index) => place.offset += ((index - low) as usize * array.stride) as u16,
            None => place.indexes.push(Index {
                value,
                bounds: array.bounds,
                stride: array.stride as u16,
            }),
        }
        place.ty = array.element;
        Some(())
    }

    /// A field's offset and type.
    pub(super) fn find_field(&self, record: RecordId, name: Name) -> Option<(usize, Type)> {
        let mut fields = self.program[record].fields.iter();
        fields.find(|field| field.name.eq_ignore_ascii_case(name.key)).map(|it| (it.offset, it.ty))
    }

    pub(super) fn field(&mut self, record: RecordId, name: Name) -> Option<(usize, Type)> {
        self.find_field(record, name).or_else(|| {
            let record = &self.program[record];
            let names = record.fields.iter().map(|each| &each.name);
            let fix = self.errors.did_you_mean(name.text, names, "add it to the record");
            let message = format!("`{}` has no field `{}`", record.name, name.text);
            self.errors.report(Code::UnknownField, name.span, message, fix)
        })
    }

    /// A whole record or array of type `ty`, to be read.
    pub(super) fn aggregate(&mut self, syntax: &'a ast::Expr<'a>, ty: Type) -> Option<Place> {
        let found = match syntax.as_place().and_then(|place| Some((place, self.type_at(place)?))) {
            Some((place, found)) if found == ty => return self.place(place),
            Some((place, found)) if self.is_string_type(found) && self.is_any_string(ty) => {
                return self.place(place);
            }
            Some((place, found)) if self.root(place.name)?.variable().is_some() => found,
            _ if self.holds_text(ty) && self.is_text(syntax) => {
                let text = self.text(syntax)?;
                let ty = if self.is_any_string(ty) { self.string_type(text.len()) } else { ty };
                let bytes = self.text_as(text, ty, syntax.span)?;
                return Some(self.unnamed_table(ty, bytes, syntax.span));
            }
            Some((_, found)) => found,
            None => self.infer(syntax)?.ty.into(),
        };
        let message = format!("expected {}, found {}", self.type_name(ty), self.type_name(found));
        let fix = match found.scalar() {
            _ if !self.is_string_type(ty) => "give both the same type",
            None if self.is_string_type(found) => "it may not fit: copy its characters in a loop",
            Some(Scalar::Char) => "give a string; `nes.print_char` prints one character",
            Some(ty) if ty.is_integer() => "give a string; `nes.print_number` prints a number",
            _ => "give a string",
        };
        self.errors.report(Code::Mismatch, syntax.span, message, fix)
    }

    fn not_an_array<T>(&mut self, name: Name) -> Option<T> {
        let message = format!("`{}` has no elements to choose from here", name.text);
        self.errors.report(Code::ArrayMisuse, name.span, message, "remove the index")
    }

    pub(super) fn not_a_record<T>(&mut self, name: Name) -> Option<T> {
        let hides = |text: &str| {
            BUILTIN_TYPES.iter().any(|&(key, _, hides)| hides && key.eq_ignore_ascii_case(text))
        };
        let fix = match self.program.records.iter().find(|record| hides(&record.name)) {
            Some(record) => {
                format!("rename the record `{}`, which a builtin type hides", record.name)
            }
            None => "only a record, or an element of an array of records, has fields".to_owned(),
        };
        let message = format!("`{}` has no fields", name.text);
        self.errors.report(Code::NotARecord, name.span, message, fix)
    }
}
