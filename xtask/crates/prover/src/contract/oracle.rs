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
    /// A constant array, with one index.
    Constants(Vec<u8>),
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
            Self::Number(_) | Self::Constants(_) => &[],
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
                element(bytes, path, *position).map(|slot| (self.read)(slot).into())
            }
            Binding::Constants(values) => element(values, path, 0).map(Int::from),
        }
    }

    fn is_boolean(&self, path: Path<'_>) -> bool {
        self.oracle.is_boolean[path.id]
    }
}

fn element<T: Copy>(table: &[T], path: Path, position: usize) -> Result<T, String> {
    byte_at(table, &path.steps[position])
        .ok_or_else(|| format!("`{path}` is past the {} elements of its table", table.len()))
}

pub(super) fn byte_at<T: Copy>(bytes: &[T], step: &Step) -> Option<T> {
    let Step::Index(index) = step else { return None };
    bytes.get(usize::try_from(*index).ok()?).copied()
}
