//! What a routine promises.

mod builder;
mod mistake;
mod oracle;
mod place;
mod scope;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use builder::ContractBuilder;
pub(crate) use builder::MAX_NUMBER_BYTES;
pub use mistake::Mistake;
pub(crate) use oracle::{Binding, Index, Oracle};
pub use place::{Place, Slot};
pub use scope::{Scope, Symbol, Symbols};

use crate::Image;
use crate::image::Kind;

/// A routine and its promises. A [`ContractBuilder`] makes one.
#[derive(Clone, Serialize)]
pub struct Contract<'a> {
    #[serde(skip)]
    pub(crate) image: &'a Image,
    pub(crate) callee: Callee,
    /// Another routine, whose results this one must have.
    pub(crate) reference: Option<Callee>,
    /// Whether the mean of the cycles is worth a long pass of its own.
    pub(crate) needs_mean: bool,
    pub(crate) inputs: Vec<Input>,
    pub(crate) requires: Option<Oracle>,
    /// The most that a slot can hold at entry, where its type has fewer values than it has room for.
    pub(crate) largest: BTreeMap<Slot, u8>,
    pub(crate) outputs: Vec<Output>,
    /// The memory of the outputs, and the scratch memory.
    pub(crate) writable: BTreeSet<u16>,
    /// Addresses that are known although the image does not fix them, or the other way round.
    pub(crate) constants: BTreeSet<u16>,
    pub(crate) varying: BTreeSet<u16>,
}

/// A routine, and how it is called.
#[derive(Clone, Serialize)]
pub(crate) struct Callee {
    pub entry: u16,
    /// Where it takes inputs that the contract has elsewhere: each slot, and the slot to copy to it.
    pub moves: Vec<(Slot, Slot)>,
    /// A reference may use any RAM, since the contract is not about it.
    pub is_reference: bool,
}

#[derive(Clone, Serialize)]
pub(crate) struct Input {
    pub name: String,
    pub place: Place,
    /// Whether it is a row of separate bytes and not one number.
    pub is_array: bool,
}

#[derive(Clone, Serialize)]
pub(crate) struct Output {
    pub name: String,
    pub place: Place,
    /// Whether the place is read in two's complement.
    pub is_signed: bool,
    pub expected: Expected,
}

#[derive(Clone, Serialize)]
pub(crate) enum Expected {
    Oracle(Oracle),
    Preserved,
    /// What the reference leaves in this place.
    Reference(Place),
}

impl Output {
    pub fn oracle(&self) -> Option<&Oracle> {
        if let Expected::Oracle(oracle) = &self.expected { Some(oracle) } else { None }
    }
}

impl Contract<'_> {
    /// Whether it promises only to return, so that a proof gives its costs and no more.
    pub fn is_costs_only(&self) -> bool {
        self.inputs.is_empty() && self.outputs.is_empty() && self.writable.is_empty()
    }

    /// Whether it says anything of the values that the routine ends with.
    pub fn has_results(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// A contract which says only that the reference returns for the same inputs.
    pub(crate) fn of_reference(&self) -> Option<Self> {
        let callee = self.reference.clone()?;
        Some(Self { callee, reference: None, outputs: Vec::new(), ..self.clone() })
    }

    pub(crate) fn may_write(&self, callee: &Callee, address: u16) -> bool {
        callee.is_reference || self.is_costs_only() || self.writable.contains(&address)
    }

    /// The value that an address has at every call, if it has one.
    pub(crate) fn known(&self, address: u16) -> Option<u8> {
        let fixed = matches!(self.image.kind(address), Kind::Code | Kind::Rom | Kind::SystemRom);
        let declared = || self.constants.contains(&address) && !self.image.is_changing(address);
        let known = (fixed || declared()) && !self.varying.contains(&address);
        known.then(|| self.image.byte(address))
    }

    pub(crate) fn input_slots(&self) -> impl Iterator<Item = Slot> {
        self.inputs.iter().flat_map(|input| input.place.slots().iter().copied())
    }
}
