//! Numbers, named constants, and the bytes of constant arrays and records.

use super::Checker;
use super::names::{Constant, Symbol};
use super::symbols::button_mask;
use super::types::MAX_TEXT;
use super::width::constant;
use crate::diagnostic::count;
use crate::hir::{self, Array, Base, Expr, Place, RecordId, Scalar, Table, TableId, Type};
use crate::syntax::ast::{self, Initial, Name};
use crate::{Code, Span};

/// The highest `nes_color`, and the highest `sprite`.
pub const LAST_OF_64: i32 = 0x3F;

impl<'a> Checker<'a> {
    pub(super) fn untyped_constant(
        &mut self,
        name: Name<'a>,
        syntax: &'a ast::Expr<'a>,
    ) -> Option<Symbol> {
        if self.is_string(syntax) {
            let passage = self.exactly(|checker| checker.passage(syntax))?;
            if passage.length > MAX_TEXT {
                return Some(Symbol::LongText(passage));
            }
            let ty = self.string_type(passage.length);
            let bytes = self.text_as(self.passages.characters(passage), ty, syntax.span)?;
            let table = self.new_table(name.text, name.span, ty, bytes);
            self.passages.of_tables.insert(table, passage);
            return Some(Symbol::Table(table));
        }
        let value = self.exactly(|checker| checker.infer(syntax))?;
        let ty = Some(value.ty).filter(|ty| !matches!(ty, Scalar::Byte | Scalar::Exact));
        let value = self.require_constant(&value)?;
        Some(self.scalar_constant(name, Constant { ty, value, is_button: false }, syntax))
    }

    pub(super) fn typed_constant(
        &mut self,
        name: Name<'a>,
        syntax: &'a ast::Type<'a>,
        initial: &'a Initial<'a>,
    ) -> Option<Symbol> {
        if matches!(syntax.innermost().kind, ast::TypeKind::Named(name) if name.key == "string") {
            self.string_capacity = Some(self.longest_text(initial));
        }
        let ty = self.ty(syntax, None, Code::BadType);
        self.string_capacity = None;
        let ty = ty?;
        if ty.scalar().is_none() && self.innermost(ty) == Scalar::Metasprite.into() {
            let (role, fix) = ("a constant array's elements", "use an array variable");
            let element = syntax.innermost();
            return self.refuse_type(Code::ElementType, element, Scalar::Metasprite, role, fix);
        }
        let bytes = self.initial_bytes(initial, ty, name)?;
        Some(match (ty.scalar(), initial.as_value()) {
            (Some(ty), Some(syntax)) => {
                self.scalar_constant(name, Constant::typed(ty, ty.read(&bytes)), syntax)
            }
            _ => Symbol::Table(self.new_table(name.text, name.span, ty, bytes)),
        })
    }

    fn scalar_constant(
        &mut self,
        name: Name,
        constant: Constant,
        syntax: &ast::Expr<'a>,
    ) -> Symbol {
        let Constant { ty, value, .. } = constant;
        if self.context.routine.is_none() {
            let (name, ty) = (name.text.to_owned(), ty.unwrap_or(Scalar::Exact));
            self.program.constants.push(hir::Constant { name, ty, value });
        }
        let is_button = self.named_button(syntax).map(i32::from) == Some(value);
        Symbol::Constant(Constant { is_button, ..constant })
    }

    fn new_table(&mut self, name: &str, span: Span, ty: Type, bytes: Vec<u8>) -> TableId {
        let (name, owner) = (name.to_owned(), self.context.routine);
        self.program.tables.push(Table { name, span, owner, ty, bytes });
        TableId(self.program.tables.len() - 1)
    }

    /// A place in ROM that holds `bytes`. Equal ones share it.
    pub(super) fn unnamed_table(&mut self, ty: Type, bytes: Vec<u8>, span: Span) -> Place {
        let key = (ty, bytes);
        let table = match self.unnamed_tables.get(&key) {
            Some(&table) => table,
            None => {
                self.new_table(&format!("_{}", self.unnamed_tables.len()), span, ty, key.1.clone())
            }
        };
        self.unnamed_tables.insert(key, table);
        Place { base: Base::Table(table), indexes: Vec::new(), offset: 0, ty, span }
    }

    /// The bytes of a value of type `ty`, in the declaration of `name`.
    pub(super) fn initial_bytes(
        &mut self,
        initial: &'a Initial<'a>,
        ty: Type,
        name: Name<'a>,
    ) -> Option<Vec<u8>> {
        let (message, fix) = match (ty, initial, initial.as_value()) {
            (.., Some(value)) if let Some(scalar) = ty.scalar() => {
                let value = self.exactly(|checker| checker.initial_value(value, ty, scalar))?;
                return Some(scalar.bytes(value).collect());
            }
            (.., Some(value)) if self.holds_text(ty) && self.is_text(value) => {
                let text = self.exactly(|checker| checker.text(value))?;
                return self.text_as(text, ty, value.span);
            }
            (Type::Array(array), Initial::List(_, values), _) if !self.program[array].is_string => {
                return self.element_bytes(self.program[array].clone(), values, name);
            }
            (Type::Record(record), Initial::Fields(_, values), _) => {
                return self.field_bytes(record, values);
            }
            (.., Some(value)) if self.names_table(value) => {
                let place = self.exactly(|checker| checker.aggregate(value, ty))?;
                return Some(self.constant_bytes(&place, value.span)?.to_vec());
            }
            _ if self.holds_text(ty) => ("a string", "write it between single quotes"),
            (Type::Array(_), ..) => ("an array", "list the elements, as in `(1, 2, 3)`"),
            (Type::Record(_), ..) => ("a record", "name the fields, as in `(X: 1; Y: 2)`"),
            _ => ("one value", "remove the list, or make the type an array"),
        };
        self.errors.report(Code::Mismatch, initial.span(), format!("expected {message} here"), fix)
    }

    fn names_table(&self, syntax: &ast::Expr<'a>) -> bool {
        let symbol = syntax.as_place().and_then(|place| self.lookup(place.name));
        matches!(symbol, Some(Symbol::Table(_) | Symbol::Invalid))
    }

    /// What a place holds, if that is known when compiling.
    pub(super) fn constant_bytes(&mut self, place: &Place, span: Span) -> Option<&[u8]> {
        let (Base::Table(table), []) = (place.base, &place.indexes[..]) else {
            return self.not_constant(span);
        };
        Some(&self.program[table].bytes[place.offset.into()..][..self.program.size_of(place.ty)])
    }

    fn element_bytes(
        &mut self,
        array: Array,
        values: &'a [Initial<'a>],
        name: Name<'a>,
    ) -> Option<Vec<u8>> {
        if array.length() != values.len() {
            let (wanted, given) = (count(array.length(), "element"), count(values.len(), "value"));
            let message = format!("`{}` has {wanted} but {given}", name.text);
            let fix = "give one value for each element";
            return self.errors.report(Code::TableLength, name.span, message, fix);
        }
        let elements = values.iter().map(|value| {
            // A mistake in the length of a row is shown at the row.
            self.initial_bytes(value, array.element, Name { span: value.span(), ..name })
        });
        Some(Vec::from_iter(elements).into_iter().collect::<Option<Vec<_>>>()?.concat())
    }

    /// A field that is left out is zero.
    fn field_bytes(
        &mut self,
        record: RecordId,
        values: &'a [(Name<'a>, Initial<'a>)],
    ) -> Option<Vec<u8>> {
        let mut bytes = vec![0; self.program[record].size];
        let mut given = Vec::new();
        for (name, value) in values {
            let (offset, ty) = self.field(record, *name)?;
            if given.contains(&offset) {
                let message = format!("`{}` has been given a value already", name.text);
                return self.errors.report(Code::DuplicateField, name.span, message, "remove one");
            }
            given.push(offset);
            let value = self.initial_bytes(value, ty, *name)?;
            bytes[offset..][..value.len()].copy_from_slice(&value);
        }
        Some(bytes)
    }

    /// In a declaration, a colour or a slot may be computed from numbers.
    fn initial_value(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        ty: Type,
        scalar: Scalar,
    ) -> Option<i32> {
        let is_computed = matches!(syntax.kind, ast::ExprKind::Binary(..));
        let value = if is_computed && !scalar.is_countable() {
            let number = self.integer(syntax, Code::Mismatch)?;
            let number = self.require_constant(&number)?;
            self.number_as(number, scalar, syntax.span)?
        } else {
            self.value(syntax, ty)?
        };
        let value = self.require_constant(&value)?;
        if scalar == Scalar::Sprite {
            self.program.sprite_slots.insert(value as u8);
        }
        Some(value)
    }

    /// The value of a constant expression of type `ty`.
    pub(super) fn constant_value(&mut self, syntax: &'a ast::Expr<'a>, ty: Scalar) -> Option<i32> {
        let value = self.exactly(|checker| checker.typed(syntax, ty, Code::Mismatch))?;
        self.require_constant(&value)
    }

    pub(super) fn require_constant(&mut self, value: &Expr) -> Option<i32> {
        value.constant().or_else(|| self.not_constant(value.span))
    }

    fn not_constant<T>(&mut self, span: Span) -> Option<T> {
        let fix = "use only numbers, constants, members and operators";
        self.errors.report(Code::NotConstant, span, "this is not constant", fix)
    }

    /// The value of a literal or an untyped constant.
    pub(super) fn number(&self, syntax: &ast::Expr<'a>) -> Option<i32> {
        if let ast::ExprKind::Number(number) = syntax.kind {
            return Some(number.try_into().unwrap_or(i32::MAX));
        }
        match self.lookup(syntax.as_name()?)? {
            Symbol::Constant(Constant { ty: None, value, .. }) => Some(value),
            _ => None,
        }
    }

    /// The mask of `nes.button_*`, or of a constant declared as one.
    pub(super) fn named_button(&self, syntax: &ast::Expr<'a>) -> Option<u8> {
        if let Some((owner, member)) = syntax.as_dotted() {
            return button_mask(owner, member);
        }
        match self.lookup(syntax.as_name()?)? {
            Symbol::Constant(Constant { is_button: true, value, .. }) => Some(value as u8),
            _ => None,
        }
    }

    /// Makes a number a colour or a handle.
    pub(super) fn number_as(&mut self, number: i32, ty: Scalar, span: Span) -> Option<Expr> {
        if ty == Scalar::Metasprite {
            let fix = "get one from `nes.metasprite_create`";
            let message = "a number is not a `metasprite`";
            return self.errors.report(Code::NumericMetasprite, span, message, fix);
        }
        if !(0..=LAST_OF_64).contains(&number) {
            let code = if ty == Scalar::Color { Code::ColorRange } else { Code::SpriteRange };
            let message = format!("this number does not fit in a {}", self.type_name(ty));
            let fix = format!("use 0 to {LAST_OF_64} (`${LAST_OF_64:02X}`)");
            return self.errors.report(code, span, message, fix);
        }
        Some(constant(number, ty, span))
    }

    /// Refuses a constant that converting to the integer type `ty` would change. A negative one may
    /// go in an unsigned type, where adding it subtracts.
    pub(super) fn fit(&mut self, value: Expr, ty: Scalar, syntax: &ast::Expr<'a>) -> Option<Expr> {
        let Some(number) = value.constant() else { return Some(value) };
        let (lowest, highest) = ty.capacity().into_inner();
        if (if ty.is_signed() { lowest } else { !highest }..=highest).contains(&number) {
            return Some(constant(number, ty, value.span));
        }
        let (room, fix) = match Scalar::holding(number, number) {
            _ if ty == Scalar::Exact => ("16 bits".to_owned(), String::new()),
            None => (format!("a {}", self.type_name(ty)), String::new()),
            Some(wider) => {
                (format!("a {}", self.type_name(ty)), format!(", or a {}", self.type_name(wider)))
            }
        };
        let span = self.operand_above(highest, syntax).unwrap_or(syntax.span);
        let message = format!("this comes to {number}, which does not fit in {room}");
        self.errors.report(
            Code::ByteRange,
            span,
            message,
            format!("use {lowest} to {highest}{fix}"),
        )
    }

    fn operand_above(&self, highest: i32, syntax: &ast::Expr<'a>) -> Option<Span> {
        match self.number(syntax) {
            Some(number) => (number > highest).then_some(syntax.span),
            None => syntax.kind.children().find_map(|child| self.operand_above(highest, child)),
        }
    }
}
