//! From types as written to types.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::Checker;
use super::names::{BUILTIN_TYPES, Constant, Symbol};
use crate::hir::{Array, ArrayId, Enum, EnumId, Field, Record, RecordId, Scalar, Type};
use crate::syntax::ast::{self, Name, TypeKind};
use crate::{Code, Span};

/// Members are numbered by one byte. A record has no more fields than that.
const MAX_MEMBERS: usize = 256;
/// All of the ROM.
const MAX_SIZE: usize = 32_768;
/// How deep records and arrays may lie inside each other, since tools recurse over them.
const MAX_DEPTH: usize = 32;
/// The most characters in a string, whose length is one byte.
pub const MAX_TEXT: usize = 255;

impl<'a> Checker<'a> {
    /// `declared` is the name that a `type` section gives it. An unknown name is the error `unknown`.
    pub(super) fn ty(
        &mut self,
        syntax: &'a ast::Type<'a>,
        declared: Option<Name<'a>>,
        unknown: Code,
    ) -> Option<Type> {
        match &syntax.kind {
            TypeKind::Named(name) => self.named_type(*name, unknown),
            TypeKind::Range(bounds) => self.subrange(bounds),
            TypeKind::Enum(members) => Some(self.enumeration(members, declared, syntax.span)),
            TypeKind::Record(fields) => self.record(fields, declared, syntax.span),
            TypeKind::Text(length) => {
                let capacity = self.constant_value(length, Scalar::Byte)?;
                Some(self.string_type(capacity as usize))
            }
            TypeKind::Array { indexes, element } => {
                let indexes = Vec::from_iter(indexes.iter().map(|index| self.index_type(index)));
                let element = self.ty(element, None, unknown);
                indexes.into_iter().try_rfold(element?, |element, index| {
                    let (index, bounds) = index?;
                    let array = self.array_type(index, bounds, element, false);
                    self.within_limits(array, [element], syntax.span, Code::BadBounds)
                })
            }
        }
    }

    pub(super) fn declare_rect(&mut self) {
        let name = Name { text: "nes_rect", key: "nes_rect", span: Span::default() };
        let fields = ["X", "Y", "Width", "Height"].map(|field| (field, Scalar::Byte.into()));
        let rect = self.record_type(name.text, fields.into());
        self.declare(name, name.span, Symbol::Type(rect));
    }

    /// The type called `name`, if there is one. No error is reported.
    pub(super) fn find_type(&self, name: Name<'a>) -> Option<Type> {
        let builtin = BUILTIN_TYPES.iter().find(|(key, ..)| *key == name.key);
        match (builtin, self.lookup(name), self.global(name)) {
            (Some(&(_, ty, true)), ..) => Some(ty.into()),
            (_, Some(Symbol::Type(ty)), _) | (_, _, Some(Symbol::Type(ty))) => Some(ty),
            _ => builtin.map(|&(_, ty, _)| ty.into()),
        }
    }

    fn named_type(&mut self, name: Name<'a>, unknown: Code) -> Option<Type> {
        if let Some(ty) = self.find_type(name) {
            return Some(ty);
        }
        let (code, problem, fix) = match (self.lookup(name), self.string_capacity) {
            (Some(Symbol::Invalid), _) => return None,
            (_, Some(capacity)) if name.key == "string" => return Some(self.string_type(capacity)),
            _ if name.key == "string" => (
                Code::BadString,
                "this string has no greatest length".to_owned(),
                "give it one, as in `string[12]`".to_owned(),
            ),
            _ if self.declaring == Some(name.key) => (
                Code::RecursiveRecord,
                format!("`{}` cannot hold itself", name.text),
                "keep an index into an array instead".to_owned(),
            ),
            (Some(Symbol::Pending), _) => (
                unknown,
                format!("`{}` is not a type declared above", name.text),
                "declare the type first".to_owned(),
            ),
            _ => {
                let declared = self.spellings(|symbol| matches!(symbol, Symbol::Type(_)));
                let types = declared.chain(BUILTIN_TYPES.map(|(name, ..)| name));
                let otherwise = "the types of numbers are `byte`, `shortint`, `word` and `integer`";
                let fix = self.errors.did_you_mean(name.text, types, otherwise);
                (unknown, format!("there is no type `{}`", name.text), fix)
            }
        };
        self.errors.report(code, name.span, problem, fix)
    }

    fn subrange(&mut self, [first, last]: &'a [ast::Expr<'a>; 2]) -> Option<Type> {
        let (low, high) = self.exactly(|checker| {
            let low = checker.infer(first)?;
            let high = checker.operand_like(last, low.ty)?;
            Some((low, high))
        })?;
        let ty = low.ty;
        let (low, high) = self.require_constant(&low).zip(self.require_constant(&high))?;
        let base = if ty.is_integer() { Scalar::holding(low, high) } else { Some(ty) };
        let (problem, fix) = match base {
            _ if high < low => ("this range is empty", "put the lower bound first"),
            None => ("this range does not fit in 16 bits", "use bounds of 0 to 65535"),
            Some(base) if !base.is_countable() => {
                ("a range cannot be of this type", "use numbers, characters or members")
            }
            Some(base) => return Some(Type::Subrange { base, low, high }),
        };
        self.errors.report(Code::BadBounds, last.span, problem, fix)
    }

    fn index_type(&mut self, syntax: &'a ast::Type<'a>) -> Option<(Scalar, RangeInclusive<i32>)> {
        let is_constant = matches!(syntax.kind, TypeKind::Named(name)
            if self.find_type(name).is_none() && self.lookup(name).is_some_and(Symbol::is_value));
        let ty = if is_constant { None } else { Some(self.ty(syntax, None, Code::BadType)?) };
        match ty.and_then(|ty| Some((ty.scalar()?, self.values_of(ty)?))) {
            Some((index, bounds)) if index.is_integer() => Some((Scalar::Exact, bounds)),
            Some((index, bounds)) if index.is_countable() => Some((index, bounds)),
            _ => {
                let fix = "give both bounds, as in `array[0..7]`, or name an enumeration";
                self.errors.report(Code::BadBounds, syntax.span, "this is not a range", fix)
            }
        }
    }

    /// The values that a scalar type is declared to have.
    pub(super) fn values_of(&self, ty: Type) -> Option<RangeInclusive<i32>> {
        Some(match ty {
            Type::Subrange { low, high, .. } => low..=high,
            Type::Scalar(Scalar::Boolean) => 0..=1,
            Type::Scalar(Scalar::Enum(id)) => 0..=self.program[id].members.len() as i32 - 1,
            _ => ty.scalar()?.capacity(),
        })
    }

    fn enumeration(&mut self, members: &[Name<'a>], declared: Option<Name<'a>>, at: Span) -> Type {
        let ty = Scalar::Enum(EnumId(self.program.enums.len()));
        let name =
            declared.map_or_else(|| format!("({}, ...)", members[0].text), |it| it.text.into());
        if members.len() > MAX_MEMBERS {
            let message = format!("`{name}` has {} members", members.len());
            let span = declared.map_or(at, |name| name.span);
            self.errors.add(Code::TooManyMembers, span, message, format!("keep to {MAX_MEMBERS}"));
        }
        let mut seen = FxHashSet::default();
        for (value, &member) in (0..).zip(members) {
            if !seen.insert(member.key) {
                let message = format!("`{}` is already a member of `{name}`", member.text);
                self.errors.add(Code::DuplicateMember, member.span, message, "remove or rename it");
            } else if members.len() > MAX_MEMBERS {
                self.declare(member, member.span, Symbol::Invalid);
            } else {
                self.declare(member, member.span, Symbol::Constant(Constant::typed(ty, value)));
            }
        }
        let members = members.iter().map(|member| member.text.to_owned()).collect();
        self.program.enums.push(Enum { name, members });
        ty.into()
    }

    fn record(
        &mut self,
        groups: &'a [ast::Group<'a>],
        declared: Option<Name<'a>>,
        at: Span,
    ) -> Option<Type> {
        let (record, at) = declared.map_or(("record", at), |name| (name.text, name.span));
        let (mut fields, mut seen) = (Vec::new(), FxHashSet::default());
        for group in groups {
            let ty = self.field_type(&group.ty);
            for name in &group.names {
                if !seen.insert(name.key) {
                    let message = format!("`{}` is already a field of this record", name.text);
                    let fix = "remove or rename it";
                    self.errors.add(Code::DuplicateField, name.span, message, fix);
                } else if seen.len() == MAX_MEMBERS + 1 {
                    let message = format!("a record has at most {MAX_MEMBERS} fields");
                    self.errors.add(Code::RecordSize, name.span, message, "split it in two");
                } else {
                    fields.extend(ty.map(|ty| (name.text, ty)));
                }
            }
        }
        if seen.is_empty() {
            let (message, fix) =
                (format!("`{record}` has no fields"), "add one, such as `X: byte;`");
            return self.errors.report(Code::RecordSize, at, message, fix);
        }
        (fields.len() == seen.len()).then_some(())?;
        let parts = Vec::from_iter(fields.iter().map(|&(_, ty)| ty));
        let ty = self.record_type(record, fields);
        self.within_limits(ty, parts, at, Code::RecordSize)
    }

    fn field_type(&mut self, syntax: &'a ast::Type<'a>) -> Option<Type> {
        let ty = self.ty(syntax, None, Code::FieldType)?;
        match self.innermost(ty).scalar() {
            Some(scalar) if !scalar.is_countable() => {
                let fix = "keep these in an array of their own, beside the array of records";
                self.refuse_type(Code::FieldType, syntax.innermost(), scalar, "a field", fix)
            }
            _ => Some(ty),
        }
    }

    fn record_type(&mut self, name: &str, parts: Vec<(&str, Type)>) -> Type {
        let mut record = Record { name: name.to_owned(), fields: Vec::new(), size: 0 };
        for (name, ty) in parts {
            record.fields.push(Field { name: name.to_owned(), ty, offset: record.size });
            record.size += self.program.size_of(ty);
        }
        self.program.records.push(record);
        Type::Record(RecordId(self.program.records.len() - 1))
    }

    pub(super) fn string_type(&mut self, capacity: usize) -> Type {
        self.array_type(Scalar::Exact, 0..=capacity as i32, Scalar::Char.into(), true)
    }

    pub(super) fn array_type(
        &mut self,
        index: Scalar,
        bounds: RangeInclusive<i32>,
        element: Type,
        is_string: bool,
    ) -> Type {
        let stride = self.program.size_of(element);
        let arrays = &mut self.program.arrays;
        let entry = self.array_ids.entry(Array { bounds, index, element, stride, is_string });
        Type::Array(*entry.or_insert_with_key(|array| {
            arrays.push(array.clone());
            ArrayId(arrays.len() - 1)
        }))
    }

    /// Gives `ty`, which is made of `parts`, unless it is too large or too deep.
    fn within_limits(
        &mut self,
        ty: Type,
        parts: impl IntoIterator<Item = Type>,
        at: Span,
        code: Code,
    ) -> Option<Type> {
        let depths = parts.into_iter().filter_map(|part| self.depths.get(&part).copied());
        let (depth, size) = (depths.max().unwrap_or(0) + 1, self.program.size_of(ty));
        if size > MAX_SIZE {
            let message = format!("this type takes {size} bytes, which is more than the whole ROM");
            return self.errors.report(code, at, message, "make it smaller");
        }
        if depth > MAX_DEPTH {
            let message = format!("records and arrays are nested more than {MAX_DEPTH} deep here");
            return self.errors.report(Code::TooDeep, at, message, "use fewer levels");
        }
        self.depths.insert(ty, depth);
        Some(ty)
    }

    /// The type that is left after each `array ... of`.
    pub(super) fn innermost(&self, ty: Type) -> Type {
        match ty {
            Type::Array(array) => self.innermost(self.program[array].element),
            _ => ty,
        }
    }

    pub(super) fn refuse_type<T>(
        &mut self,
        code: Code,
        syntax: &ast::Type,
        ty: impl Into<Type>,
        role: &str,
        fix: &str,
    ) -> Option<T> {
        let message = format!("{role} cannot have type {}", self.type_name(ty));
        self.errors.report(code, syntax.span, message, fix)
    }

    /// A type as a message shows it.
    pub(super) fn type_name(&self, ty: impl Into<Type>) -> String {
        format!("`{}`", self.written(ty.into()))
    }

    fn written(&self, ty: Type) -> String {
        match ty {
            Type::Scalar(Scalar::Enum(id)) => self.program[id].name.clone(),
            Type::Scalar(scalar) => {
                let builtin = BUILTIN_TYPES.iter().find(|&&(_, builtin, _)| builtin == scalar);
                builtin.map_or("integer", |(name, ..)| name).to_owned()
            }
            Type::Subrange { base, low, high } => self.range_text(base, &(low..=high), ".."),
            Type::Record(record) => self.program[record].name.clone(),
            Type::Array(array) => match &self.program[array] {
                Array { is_string: true, bounds, .. } => format!("string[{}]", bounds.end()),
                Array { index, bounds, element, .. } => {
                    let bounds = self.range_text(*index, bounds, "..");
                    format!("array[{bounds}] of {}", self.written(*element))
                }
            },
        }
    }

    /// The two ends of a range of values of `ty`, as a program would write them.
    pub(super) fn range_text(
        &self,
        ty: Scalar,
        range: &RangeInclusive<i32>,
        between: &str,
    ) -> String {
        [*range.start(), *range.end()].map(|value| self.value_text(ty, value)).join(between)
    }

    pub(super) fn value_text(&self, ty: Scalar, value: i32) -> String {
        match ty {
            Scalar::Boolean => (value != 0).to_string(),
            Scalar::Char if (value as u8).is_ascii_alphanumeric() => {
                format!("'{}'", value as u8 as char)
            }
            Scalar::Char => format!("#{value}"),
            Scalar::Enum(id) if let Some(member) = self.program[id].members.get(value as usize) => {
                member.clone()
            }
            _ => value.to_string(),
        }
    }
}
