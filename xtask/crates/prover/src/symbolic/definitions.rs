//! Inputs that `requires` ties to the others, as `p == m * n` does.
//!
//! Such an input has one value at most for each value of the rest. So it is given that value, and
//! only the rest are tried and counted.

use std::collections::BTreeSet;

use super::order::slots;
use super::{Circuit, Entry};
use crate::contract::{Binding, Oracle};
use crate::cpu::register::F;
use crate::expr::{Node, Operator};
use crate::{Contract, MAX_INPUTS, Place, Slot};

pub struct Definition {
    pub place: Place,
    pub is_signed: bool,
    pub value: Oracle,
    /// Which of the [`conjuncts`] of `requires` it is.
    pub conjunct: usize,
}

/// Each reads no input that it or a later one defines. There are none if every assignment of the
/// inputs can be tried as it is.
pub fn definitions(contract: &Contract) -> Vec<Definition> {
    let bits: usize = contract.input_slots().map(Slot::bits).sum();
    let Some(requires) = contract.requires.as_ref().filter(|_| bits > MAX_INPUTS.ilog2() as usize)
    else {
        return Vec::new();
    };
    let mut found: Vec<Definition> = Vec::new();
    for (conjunct, node) in conjuncts(&requires.expr.root).into_iter().enumerate() {
        let Node::Binary(Operator::Equal, sides, _) = node else { continue };
        for [name, value] in [[&sides[0], &sides[1]], [&sides[1], &sides[0]]] {
            let Some((place, is_signed)) = whole_input(contract, requires, name) else { continue };
            let (own, reads) = (BTreeSet::from_iter(place.0.clone()), slots(requires, value));
            let defines = |it: &Definition, slots: &BTreeSet<Slot>| {
                it.place.slots().iter().any(|slot| slots.contains(slot))
            };
            let earliest = found.iter().rposition(|it| defines(it, &reads)).map_or(0, |at| at + 1);
            let is_read = |it: &Definition| !slots(requires, &it.value.expr.root).is_disjoint(&own);
            let is_circular = !own.is_disjoint(&reads) || found[..earliest].iter().any(is_read);
            if !is_circular && !found.iter().any(|it| defines(it, &own)) {
                let mut oracle = requires.clone();
                oracle.expr.root = value.clone();
                let place = place.clone();
                found.insert(earliest, Definition { place, is_signed, value: oracle, conjunct });
                break;
            }
        }
    }
    found
}

/// The parts of an expression that `&&` joins.
pub(super) fn conjuncts(node: &Node) -> Vec<&Node> {
    match node {
        Node::Binary(Operator::And, parts, _) => parts.iter().flat_map(conjuncts).collect(),
        _ => vec![node],
    }
}

/// The bytes of input that `node` is all of, and whether it reads them with a sign.
fn whole_input<'o>(
    contract: &Contract,
    requires: &'o Oracle,
    node: &Node,
) -> Option<(&'o Place, bool)> {
    let (name, signed_bits) = match node {
        Node::Cast { operand, bits, signed: true } => (&**operand, Some(usize::from(*bits))),
        _ => (node, None),
    };
    let Node::Name(id) = name else { return None };
    let Binding::Place(place) = &requires.bindings[*id] else { return None };
    let is_byte = |slot: Slot| match slot {
        Slot::Flag(_) => false,
        Slot::Register(it) => usize::from(it) != F && contract.image.cpu().mask(it.into()) == 0xFF,
        Slot::Memory(_) => true,
    };
    let is_input = |slot: &Slot| is_byte(*slot) && contract.input_slots().any(|it| it == *slot);
    (place.slots().iter().all(is_input) && signed_bits.is_none_or(|bits| bits == place.bits()))
        .then_some((place, signed_bits.is_some()))
}

/// Gives each defined input the low bits of its value, as the other inputs now stand. `requires`
/// still says whether the value fits. `None` if that takes more than `max_gates`.
pub fn define(entry: &mut Entry, definitions: &[Definition], max_gates: usize) -> Option<()> {
    for Definition { place, value, .. } in definitions {
        let bits = Circuit::of(value, entry, max_gates)?.low_bits(place.bits());
        for (slot, byte) in place.slots().iter().zip(bits.chunks(8)) {
            entry.bits_mut(*slot).copy_from_slice(byte);
            entry.defined.insert(*slot);
        }
    }
    Some(())
}
