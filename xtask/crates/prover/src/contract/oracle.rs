//! An expression whose names are bound to the machine as it is when the routine is called.

use serde::{Serialize, Serializer};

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

#[derive(Clone, Serialize)]
pub(crate) enum Binding {
    Number(i64),
    Place(Place),
    /// The `width` bytes for each value of the one index that is computed.
    Table {
        index: Index,
        width: usize,
        bytes: Vec<Slot>,
    },
    /// The same for a constant array.
    Constants {
        index: Index,
        values: Vec<i64>,
    },
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Index {
    /// Which step it is.
    pub position: usize,
    /// Its value at the first element.
    pub first: i64,
}

impl Oracle {
    #[inline]
    pub fn eval(&self, read: impl Fn(Slot) -> u8) -> Result<Int, ExprError> {
        self.expr.eval(&mut Machine { oracle: self, read })
    }
}

impl Serialize for Oracle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Its text alone does not say which names are signed.
        (format!("{:?}", self.expr), &self.bindings, &self.is_boolean).serialize(serializer)
    }
}

impl Binding {
    pub fn slots(&self) -> &[Slot] {
        match self {
            Self::Number(_) | Self::Constants { .. } => &[],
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
            Binding::Table { index, width, bytes } => {
                let slots =
                    bytes[index.within(bytes.len() / width, path)? * width..][..*width].iter();
                Ok(slots.rfold(0, |high, slot| high << 8 | u64::from((self.read)(*slot))).into())
            }
            Binding::Constants { index, values } => {
                Ok(values[index.within(values.len(), path)?].into())
            }
        }
    }

    fn is_boolean(&self, path: Path<'_>) -> bool {
        self.oracle.is_boolean[path.id]
    }
}

impl Index {
    /// How many elements come before the one that `path` names.
    fn within(self, length: usize, path: Path) -> Result<usize, String> {
        offset(&path.steps[self.position], self.first, length)
            .ok_or_else(|| format!("`{path}` is past the {length} elements of its table"))
    }
}

pub(super) fn offset(step: &Step, first: i64, length: usize) -> Option<usize> {
    let Step::Index(index) = step else { return None };
    usize::try_from(index.checked_sub(first)?).ok().filter(|&offset| offset < length)
}
