//! An expression whose names are bound to the machine as it is when the routine is called.

use super::{Place, Slot};
use crate::expr::{Environment, Expr, ExprError, Int, Path, Step};

#[derive(Clone)]
pub(crate) struct Oracle {
    pub expr: Expr,
    /// One for each of the expression's references.
    pub bindings: Vec<Binding>,
    /// For each, whether it can only be 0 or 1, so that `!` is logical on it.
    pub is_boolean: Vec<bool>,
}

#[derive(Clone)]
pub(crate) enum Binding {
    Number(i64),
    Place(Place),
    /// The byte for each value of the one index that is computed, which is step `position`.
    Table {
        position: usize,
        bytes: Vec<Slot>,
    },
}

impl Oracle {
    #[inline]
    pub fn eval(&self, read: impl Fn(Slot) -> u8) -> Result<Int, ExprError> {
        self.expr.eval(&mut Machine { oracle: self, read })
    }
}

impl Binding {
    pub fn slots(&self) -> &[Slot] {
        match self {
            Self::Number(_) => &[],
            Self::Place(place) => place.slots(),
            Self::Table { bytes, .. } => bytes,
        }
    }
}

struct Machine<'a, F> {
    oracle: &'a Oracle,
    read: F,
}

impl<F: Fn(Slot) -> u8> Environment for Machine<'_, F> {
    #[inline]
    fn value(&mut self, path: Path<'_>) -> Result<Int, String> {
        match &self.oracle.bindings[path.id] {
            Binding::Number(value) => Ok((*value).into()),
            Binding::Place(place) => Ok(place.value(&self.read)),
            Binding::Table { position, bytes } => {
                let slot = byte_at(bytes, &path.steps[*position]);
                let out_of_range =
                    || format!("`{path}` is past the {} elements of its table", bytes.len());
                slot.map(|slot| (self.read)(slot).into()).ok_or_else(out_of_range)
            }
        }
    }

    fn is_boolean(&self, path: Path<'_>) -> bool {
        self.oracle.is_boolean[path.id]
    }
}

pub(super) fn byte_at(bytes: &[Slot], step: &Step) -> Option<Slot> {
    let Step::Index(index) = step else { return None };
    bytes.get(usize::try_from(*index).ok()?).copied()
}
