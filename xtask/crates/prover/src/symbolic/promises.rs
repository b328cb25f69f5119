//! A contract's conditions as bits.

use super::{Circuit, Entry, Exploration, Products};
use crate::contract::Expected;
use crate::logic::{Bit, constant};

/// True if the inputs are allowed; and true if `requires` has no value for them. `None` if that
/// takes more than `max_gates`.
pub fn requirements(entry: &mut Entry, max_gates: usize) -> Option<(Bit, Bit)> {
    let (graph, contract) = (entry.graph, entry.contract);
    let in_range = graph.all(contract.largest.iter().map(|(slot, largest)| {
        let bits = entry.bits(*slot);
        let byte = std::array::from_fn(|index| bits.get(index).copied().unwrap_or(Bit::FALSE));
        !graph.subtract::<8>(constant(*largest), byte, Bit::FALSE)[1][7]
    }));
    let Some(requires) = &contract.requires else { return Some((in_range, Bit::FALSE)) };
    let circuit = Circuit::of(requires, entry, max_gates)?;
    Some((graph.and(in_range, circuit.holds(graph)), graph.and(in_range, circuit.undefined)))
}

/// True if the routine misbehaves, or returns with a wrong output, or if an oracle has no value.
pub fn broken(
    entry: &mut Entry,
    found: &Exploration,
    requires: Bit,
    products: Products,
    max_gates: usize,
) -> Option<Bit> {
    let Some(returned) = &found.returned else { return Some(found.misbehaves) };
    let (graph, mut wrong) = (entry.graph, Bit::FALSE);
    for (index, output) in entry.contract.outputs.iter().enumerate() {
        let actual = returned.place(entry, &output.place);
        let right = match &output.expected {
            Expected::Oracle(oracle) => {
                let expected = Circuit::with(products, oracle, entry, max_gates)?;
                graph.and(!expected.undefined, expected.equals(graph, &actual, output.is_signed))
            }
            Expected::Preserved => {
                let before = output.place.slots().iter().flat_map(|slot| entry.bits(*slot));
                graph.equal(&actual, &before.collect::<Vec<_>>())
            }
            Expected::Reference(_) => graph.equal(&actual, &found.expected[index]),
        };
        wrong = graph.or(wrong, !right);
    }
    // Where the reference is stuck, there is nothing to compare with.
    let stuck = graph.any(found.stuck.iter().map(|(condition, _)| *condition));
    let returns = match found.stuck.is_empty() && found.misbehaves == Bit::FALSE {
        true => requires,
        false if found.expected.is_empty() => returned.condition(),
        false => graph.and(returned.condition(), !stuck),
    };
    Some(graph.or(found.misbehaves, graph.and(returns, wrong)))
}
