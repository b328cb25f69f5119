//! Which inputs belong side by side in a decision diagram.
//!
//! Numbers that are added or compared must have their bits interleaved. Numbers that meet only
//! through `&&` or `||`, like a rectangle's two axes, must not: their diagrams' sizes would
//! multiply, where one after the other they add.

use std::collections::{BTreeMap, BTreeSet};

use crate::contract::Oracle;
use crate::expr::{Node, Operator};
use crate::{Contract, Slot};

/// A group number for each slot that an oracle reads.
pub fn groups(contract: &Contract) -> BTreeMap<Slot, usize> {
    let mut groups: Vec<BTreeSet<Slot>> = Vec::new();
    for oracle in
        contract.outputs.iter().filter_map(|output| output.oracle()).chain(&contract.requires)
    {
        let mut pending = vec![&oracle.expr.root];
        while let Some(node) = pending.pop() {
            if let Node::IsZero(_) | Node::Binary(Operator::And | Operator::Or, ..) = node {
                pending.extend(operands(oracle, node));
                continue;
            }
            let mut joined = slots(oracle, node);
            let touching: Vec<_> =
                groups.extract_if(.., |group| !group.is_disjoint(&joined)).collect();
            joined.extend(touching.into_iter().flatten());
            groups.push(joined);
        }
    }
    groups.retain(|group| !group.is_empty());
    groups.sort();
    let numbered = groups.into_iter().enumerate();
    numbered.flat_map(|(number, group)| group.into_iter().map(move |slot| (slot, number))).collect()
}

pub(super) fn slots(oracle: &Oracle, node: &Node) -> BTreeSet<Slot> {
    let own = if let Node::Name(id) = node { oracle.bindings[*id].slots() } else { &[] };
    operands(oracle, node)
        .into_iter()
        .flat_map(|operand| slots(oracle, operand))
        .chain(own.iter().copied())
        .collect()
}

fn operands<'o>(oracle: &'o Oracle, node: &'o Node) -> Vec<&'o Node> {
    match node {
        Node::Number(_) => Vec::new(),
        Node::Name(id) => {
            oracle.expr.references()[*id].computed.iter().map(|(_, index)| index).collect()
        }
        Node::IsZero(operand)
        | Node::Complement(operand)
        | Node::Abs(operand)
        | Node::Cast { operand, .. } => vec![operand],
        Node::Binary(_, operands, _) => operands.iter().collect(),
        Node::If(parts) => parts.iter().collect(),
    }
}
