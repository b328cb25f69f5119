//! Copying and clearing whole records and arrays.

use super::Body;
use super::places::Reach;
use super::survey::LARGEST_UNROLLED_COPY;
use crate::hir::VariableId;
use crate::ir::{Condition, Expression, Operator, Place, Value};
use crate::symbols::SymbolId;

/// Up to this size, a store for each byte is no longer than a loop.
const SMALLEST_CLEARING_LOOP: usize = 5;
/// What one index can reach.
const PAGE: usize = 256;

impl Body<'_, '_> {
    pub(super) fn copy(&mut self, to: &Reach, from: &Reach, size: usize) {
        if size <= LARGEST_UNROLLED_COPY {
            let (targets, sources) = (self.open(to, size), self.open(from, size));
            let pairs = targets.iter().zip(&sources);
            return self.undisturbed(&[&targets[..], &sources].concat(), |body| {
                pairs.for_each(|(&target, &source)| body.builder.store(target, source));
            });
        }
        for start in (0..size).step_by(PAGE) {
            let [target, source] = [to, from].map(|reach| self.page_of(reach, start));
            self.undisturbed(&[target, source], |body| {
                body.for_each_byte((size - start).min(PAGE), |body, position| {
                    let [target, source] = [target, source].map(|first| {
                        let moved =
                            |index| Expression::Binary(Operator::Add, index, position.into());
                        let index = first.index.map(|it| body.builder.compute(moved(it.into())));
                        Place { index: index.or(Some(position)), ..first }
                    });
                    body.builder.store(target, source);
                });
            });
        }
    }

    /// The byte that is `start` bytes in, in a form that any index up to the end can be added to.
    fn page_of(&mut self, reach: &Reach, start: usize) -> Place {
        let root = match *reach {
            Reach::Direct { first, .. } if first.index.is_none() => {
                return Place::at(first.symbol, first.offset + start as i16);
            }
            Reach::Direct { first, .. }
                if usize::from(self.builder.symbols[first.symbol].size) <= PAGE =>
            {
                let index = first.index.map_or(0.into(), Value::from);
                let index = self.builder.binary(index, Operator::Add, first.offset as u8);
                return self.builder.indexed(first.symbol, index);
            }
            Reach::Direct { first, .. } => first.symbol,
            Reach::Indirect { root, .. } => root,
            Reach::Bytes(_) => unreachable!("only what is copied byte by byte is split"),
        };
        let ([low, high], pointer) = (self.address(reach), self.builder.symbols.pointer("pointer"));
        let high = self.builder.binary(high, Operator::Add, (start / PAGE) as u8);
        self.open(&Reach::Indirect { root, pointer, address: [low, high], within: 0.into() }, 1)[0]
    }

    pub(super) fn zero(&mut self, variable: VariableId) {
        let bytes = self.whole_variable(variable);
        for page in bytes.chunks(PAGE) {
            if page.len() < SMALLEST_CLEARING_LOOP || page[0].symbol != page[1].symbol {
                page.iter().for_each(|&byte| self.builder.store(byte, 0));
            } else {
                self.for_each_byte(page.len(), |body, position| {
                    body.builder.store(Place { index: Some(position), ..page[0] }, 0);
                });
            }
        }
    }

    /// Goes from the last of up to 256 positions to the first.
    fn for_each_byte(&mut self, count: usize, emit: impl FnOnce(&mut Self, SymbolId)) {
        let ([top, done], weight) = (self.new_blocks(), self.builder.weight);
        let position = self.builder.compute(Expression::Copy((count as u8).into()));
        self.builder.start(top, weight * count as f32);
        self.builder.update(position, Operator::Subtract, 1);
        emit(self, position);
        self.branch_on(Condition::is_true(position), top, done);
        self.builder.start(done, weight);
    }
}
