//! Finds the bytes that a place names: by a symbol and an index where 256 bytes are enough, and
//! otherwise through a pointer.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use rustc_hash::FxHasher;

use super::Body;
use super::homes::Home;
use super::numbers::Number;
use crate::hir::{self, BinaryOp, Expr, ExprKind, Scalar};
use crate::ir::{Callee, Expression, Operator, Place, Value};
use crate::symbols::{Immediate, Pointer, Storage, SymbolId};

/// Up to this many rows have their addresses in a table, which is quicker than multiplying.
const MOST_TABLED_ROWS: i64 = 32;

/// A place whose indexes have been evaluated. It stays the same place whatever is stored later.
#[derive(Clone)]
pub enum Reach {
    Bytes(Vec<SymbolId>),
    /// Each byte is `step` after the one before.
    Direct {
        first: Place,
        step: i16,
    },
    /// It starts `within` bytes past the address, and ends before 256. The pointer is set to the
    /// address just before each use.
    Indirect {
        root: SymbolId,
        pointer: Pointer,
        address: [Value; 2],
        within: Value,
    },
}

/// Places share a pointer if they are likely to need the same address in it: what they are in,
/// whether they are copied from, and a digest of their indexes.
pub type PointerUse = (SymbolId, bool, u64);

/// A symbol, the offset of its first row, the rows' stride and how many there are.
pub type Rows = (SymbolId, i64, i64, i64);

/// One index, which adds `(value - first) * stride`.
struct Term<'a> {
    source: &'a Expr,
    value: Number,
    first: i64,
    stride: i64,
}

fn span(terms: &[Term]) -> i64 {
    terms.iter().map(|term| (term.value.high - term.first) * term.stride).sum()
}

impl Body<'_, '_> {
    pub(super) fn reach(&mut self, place: &hir::Place) -> Reach {
        self.reach_as(place, false)
    }

    /// `is_source` keeps its pointer apart from that of a place that it is copied to.
    pub(super) fn reach_as(&mut self, place: &hir::Place, is_source: bool) -> Reach {
        let (mut offset, mut terms) = (i64::from(place.offset), Vec::new());
        for index in &place.indexes {
            let (first, last) = (i64::from(*index.bounds.start()), i64::from(*index.bounds.end()));
            let (value, moved) = self.index(&index.value, first..=last);
            let (first, last) = (first - moved, last - moved);
            let value = value.within(first..=last);
            let value = match (first..=last).contains(&value.low) {
                true => value,
                // It is never in range, so any place will do.
                false => Number::constant(first),
            };
            let (stride, start) = (i64::from(index.stride), first.max(value.low.min(0)));
            offset += (start - first) * stride;
            let term = Term { source: &index.value, value, first: start, stride };
            match term.value.low == term.value.high {
                true => offset += span(&[term]),
                false => terms.push(term),
            }
        }
        let (root, pointer) = match self.home(place.base) {
            Home::Bytes(bytes) => return Reach::Bytes(bytes[offset as usize..].to_vec()),
            Home::Columns { symbol, length, stride } => {
                let (length, stride) = (length as i64, stride as i64);
                terms.iter_mut().for_each(|term| term.stride = 1);
                let first = self.direct(symbol, offset % stride * length + offset / stride, &terms);
                return Reach::Direct { first, step: length as i16 };
            }
            Home::Block(symbol) if span(&terms) <= 0xFF => {
                return Reach::Direct { first: self.direct(symbol, offset, &terms), step: 1 };
            }
            Home::Offset { root, start } => {
                let index = self.byte_sum(start.into(), &terms);
                let first = self.builder.indexed(Place::at(root, offset as i16), index);
                return Reach::Direct { first, step: 1 };
            }
            Home::Block(root) => (root, None),
            Home::Pointer { root, pointer } => (root, Some(pointer)),
        };
        // What is copied or passed whole is only ever asked for its address.
        let size = (self.program.size_of(place.ty) as i64).min(0x100);
        let near = (0..=terms.len()).find(|&from| span(&terms[from..]) + size <= 0x100);
        let (far, near) = terms.split_at(near.unwrap_or(terms.len()));
        let is_offset_near =
            offset + span(near) + size <= 0x100 && (near.is_empty() || pointer.is_some());
        let (far_offset, near_offset) = if is_offset_near { (0, offset) } else { (offset, 0) };
        let within = self.byte_sum((near_offset as u8).into(), near);
        let (address, within) = match (pointer, far) {
            (Some(pointer), []) if far_offset == 0 => {
                let address = pointer.bytes().map(Value::from);
                return Reach::Indirect { root, pointer, address, within };
            }
            (Some(pointer), _) => {
                let moved = self.wide_sum(far_offset, far);
                (self.address_plus(pointer.bytes().map(Value::from), &moved), within)
            }
            (None, [rows])
                if rows.value.high - rows.first < MOST_TABLED_ROWS
                    && rows.stride % 0x100 != 0
                    && self.builder.symbols[root].storage != Storage::Local =>
            {
                (self.row_address(root, far_offset, rows), within)
            }
            // No element straddles a multiple of 256, so the low byte of the sum can be the index.
            (None, [Term { stride, .. }]) if near.is_empty() && 0x100 % stride == 0 => {
                let moved = self.wide_sum(0, far);
                let [low, high] = self.word(&moved);
                let pages = Number::unsigned([0.into(), high]);
                (self.address_plus(address_of(root, offset), &pages), low)
            }
            (None, _) => {
                let moved = self.wide_sum(0, far);
                (self.address_plus(address_of(root, far_offset), &moved), within)
            }
        };
        let mut digest = FxHasher::default();
        far.iter().for_each(|term| hash_shape(term.source, &mut digest));
        let key = (root, is_source, digest.finish() ^ far_offset.cast_unsigned());
        let new = || self.builder.symbols.pointer("pointer");
        Reach::Indirect {
            root,
            pointer: *self.pointers.entry(key).or_insert_with(new),
            address,
            within,
        }
    }

    /// Gives the index as a number and a constant to add to it. The constant is kept apart only if
    /// no sum that wraps would be within the bounds.
    fn index(&mut self, expr: &Expr, bounds: RangeInclusive<i64>) -> (Number, i64) {
        if let ExprKind::Binary(BinaryOp::Arithmetic(operator), left, right) = &expr.kind
            && let (Operator::Add | Operator::Subtract, Some(constant)) =
                (operator, right.constant())
            && left.ty != Scalar::Exact
        {
            let added = i64::from(if *operator == Operator::Add { constant } else { -constant });
            let number = self.kept_number(left);
            let (low, high) = (number.low + added, number.high + added);
            if expr.ty == Scalar::Exact
                || (high - 0x100 < *bounds.start().max(&0)
                    && low + 0x100 > *bounds.end().min(&0xFF))
            {
                return (number, added);
            }
            return (
                Number::unsigned([self.builder.binary(number.top(), *operator, constant as u8)]),
                0,
            );
        }
        let is_byte = *bounds.start() >= 0 && *bounds.end() <= 0xFF;
        let number = self.low_bits(expr, if is_byte { 8 } else { 16 });
        (self.keep(number), 0)
    }

    /// A first index above 0 moves the symbol's address down, where the index then fits a byte.
    fn direct(&mut self, symbol: SymbolId, offset: i64, terms: &[Term]) -> Place {
        let skipped: i64 = terms.iter().map(|term| term.first * term.stride).sum();
        let can_move = terms.iter().all(|term| term.first >= 0)
            && skipped + span(terms) <= 0xFF
            && !self.builder.symbols.is_hardware(symbol);
        let moved = if can_move { skipped } else { 0 };
        let index = self.byte_sum((moved as u8).into(), terms);
        self.builder.indexed(Place::at(symbol, (offset - moved) as i16), index)
    }

    fn byte_sum(&mut self, start: Value, terms: &[Term]) -> Value {
        let skipped: i64 = terms.iter().map(|term| term.first * term.stride).sum();
        let mut parts = Vec::from_iter(terms.iter().map(|term| {
            self.builder.binary(term.value.bytes[0], Operator::Multiply, term.stride as u8)
        }));
        parts.push(self.builder.binary(start, Operator::Subtract, skipped as u8));
        parts.retain(|part| part.number() != Some(0));
        let sum =
            parts.into_iter().reduce(|sum, part| self.builder.binary(sum, Operator::Add, part));
        sum.unwrap_or(0.into())
    }

    fn wide_sum(&mut self, start: i64, terms: &[Term]) -> Number {
        terms.iter().fold(Number::constant(start), |sum, term| {
            let position = self.subtract(&term.value, &Number::constant(term.first));
            let part = self.multiply(position, Number::constant(term.stride));
            self.add(&sum, &part)
        })
    }

    fn row_address(&mut self, root: SymbolId, offset: i64, rows: &Term) -> [Value; 2] {
        let count = rows.value.high - rows.first + 1;
        let key = (root, offset, rows.stride, count);
        let tables = self.whole.row_tables.get(&key).copied().unwrap_or_else(|| {
            [("low", Immediate::Low as fn(_, _) -> _), ("high", Immediate::High)].map(
                |(half, byte)| {
                    let name = format!("rows_{half}_{}", self.builder.symbols[root].name);
                    let bytes =
                        (0..count).map(|row| byte(root, (offset + row * rows.stride) as i16));
                    self.whole.add_table(&name, bytes.collect(), self.builder.symbols)
                },
            )
        });
        self.whole.row_tables.insert(key, tables);
        let row = [Term { stride: 1, value: rows.value.clone(), ..*rows }];
        tables.map(|table| {
            let entry = self.direct(table, 0, &row);
            self.builder.load(entry)
        })
    }

    fn address_plus(&mut self, address: [Value; 2], moved: &Number) -> [Value; 2] {
        let sum = self.add(&Number::unsigned(address), moved);
        self.word(&sum)
    }

    fn word(&mut self, number: &Number) -> [Value; 2] {
        let bytes = self.bytes(number, 2);
        [bytes[0], bytes[1]]
    }

    /// The address of its first byte. It must be in one symbol, as declared.
    pub(super) fn address(&mut self, reach: &Reach) -> [Value; 2] {
        let (base, within) = match *reach {
            Reach::Bytes(_) => unreachable!("what has an address is not split"),
            Reach::Direct { first, .. } => (
                address_of(first.symbol, first.offset.into()),
                first.index.map_or(0.into(), Value::from),
            ),
            Reach::Indirect { address, within, .. } => (address, within),
        };
        self.address_plus(base, &Number::unsigned([within]))
    }

    /// Its first bytes. Those behind a pointer are good until another place is opened.
    pub(super) fn open(&mut self, reach: &Reach, count: usize) -> Vec<Place> {
        match *reach {
            Reach::Bytes(ref bytes) => bytes[..count].iter().map(|&byte| byte.into()).collect(),
            Reach::Direct { first, step } => (0..count as i16)
                .map(|at| Place { offset: first.offset + at * step, ..first })
                .collect(),
            Reach::Indirect { root, pointer, address, within } => {
                if address != pointer.bytes().map(Value::from) {
                    self.builder.store(pointer.low(), address[0]);
                    self.builder.store(pointer.high(), address[1]);
                }
                let first = Place { pointer: Some(pointer), ..root.into() };
                Vec::from_iter((0..count).map(|at| match within.number() {
                    Some(offset) => Place { offset: i16::from(offset) + at as i16, ..first },
                    None => {
                        let index = Expression::Binary(Operator::Add, within, (at as u8).into());
                        Place { index: Some(self.builder.compute(index)), ..first }
                    }
                }))
            }
        }
    }

    /// The number's bytes may be places that have not been read yet.
    pub(super) fn fetch(&mut self, reach: &Reach, ty: Scalar) -> Number {
        let places = self.open(reach, ty.size());
        self.undisturbed(&places, |body| body.read(&places, ty))
    }

    pub(super) fn read(&mut self, places: &[Place], ty: Scalar) -> Number {
        let bytes = places.iter().map(|&place| {
            let is_fleeting =
                place.pointer.is_some() || self.builder.symbols[place.symbol].volatile;
            if is_fleeting { self.builder.load(place) } else { place.into() }
        });
        Number::of_type(bytes.collect(), ty)
    }

    pub(super) fn put(&mut self, reach: &Reach, ty: Scalar, value: &Number) {
        let value = Number::of_type(self.bytes(value, ty.size()), ty);
        let places = self.open(reach, ty.size());
        self.undisturbed(&places, |body| body.write(&places, ty, &value));
    }

    pub(super) fn write(&mut self, places: &[Place], ty: Scalar, value: &Number) {
        let target = Number::of_type(places.iter().map(|&place| place.into()).collect(), ty);
        self.overwrite(&target, value);
    }

    /// Keeps the VBlank callback out of work on several bytes that it shares.
    pub(super) fn undisturbed<T>(
        &mut self,
        bytes: &[Place],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let is_shared = bytes.iter().any(|byte| self.whole.shared.contains(&byte.symbol));
        if self.in_vblank || bytes.len() == 1 || !is_shared {
            return work(self);
        }
        self.builder.call_for::<0>(Callee::Lock, Vec::new());
        let outcome = work(self);
        self.builder.call_for::<0>(Callee::Unlock, Vec::new());
        outcome
    }
}

fn address_of(symbol: SymbolId, offset: i64) -> [Value; 2] {
    [Immediate::Low, Immediate::High].map(|byte| Value::Immediate(byte(symbol, offset as i16)))
}

fn hash_shape(expr: &Expr, digest: &mut FxHasher) {
    match &expr.kind {
        ExprKind::Constant(value) => value.hash(digest),
        ExprKind::Read(place) => (place.base, place.offset).hash(digest),
        ExprKind::Binary(op, ..) => op.hash(digest),
        _ => {}
    }
    expr.kind.values().into_iter().for_each(|operand| hash_shape(operand, digest));
}
