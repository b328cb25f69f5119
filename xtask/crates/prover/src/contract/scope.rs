//! The names that a program gives to addresses and variables.

use std::collections::BTreeMap;

use super::{Mistake, Place};
use crate::expr::Step;

/// What a contract may name besides its own inputs and the CPU's registers.
pub trait Scope {
    /// The meaning of `name` or, for a variable or constant with parts, of the part that `steps` lead to.
    fn look_up(&self, name: &str, steps: &[Step]) -> Result<Symbol, Mistake>;

    /// The bytes that a label stands for when it is a whole input, output or preserved place.
    fn width(&self, _label: &str) -> usize {
        1
    }

    /// Whether the variable, or the part of it, holds a number in two's complement.
    fn is_signed(&self, _name: &str, _steps: &[Step]) -> bool {
        false
    }

    /// Whether the name is known, though only its parts have values.
    fn has_parts(&self, _name: &str) -> bool {
        false
    }

    /// The lowest index of the array that `steps` lead to.
    fn first_index(&self, _name: &str, _steps: &[Step]) -> i64 {
        0
    }
}

pub enum Symbol {
    /// A label or a constant. In an expression it is a number, and `label[i]` is a byte.
    Number(i64),
    /// A variable or parameter of a compiled language. In an expression it is its own value.
    Variable(Place),
    /// Part of a constant array or record of a compiled language, which need not be in memory.
    Element(i64),
    /// A name with several meanings, and what to say wherever it is used.
    Ambiguous(Mistake),
}

/// The scope of plain assembly.
pub type Symbols = BTreeMap<String, i64>;

impl Scope for Symbols {
    fn look_up(&self, name: &str, _: &[Step]) -> Result<Symbol, Mistake> {
        let value =
            self.get(name).ok_or_else(|| Mistake::new(format!("there is no symbol `{name}`")))?;
        Ok(Symbol::Number(*value))
    }
}
