//! Comparisons in a contract that no input can change. Most were meant to be signed.

use super::{Foregone, Quantity};
use crate::contract::{Binding, ContractBuilder, MAX_NUMBER_BYTES, Mistake, Oracle};

impl ContractBuilder<'_, '_> {
    /// A comparison that never holds quietly narrows the proof, and so does `n >= -5`. Another that
    /// always holds, such as `n >= 0`, takes nothing from it.
    pub fn refuse_foregone_requirement(&self) -> Result<(), Mistake> {
        let requires = self.contract.requires.iter();
        refuse(requires.flat_map(|it| self.foregone(it)).filter(|it| !it.holds || it.has_negative))
    }

    /// Looks at the outputs that were added since the last call. With `if n < 0 { -n } else { n }`,
    /// a routine that does nothing would be proved to give the magnitude.
    pub fn refuse_foregone_outputs(&mut self) -> Result<(), Mistake> {
        let first = std::mem::replace(&mut self.vetted, self.contract.outputs.len());
        let oracles = self.contract.outputs[first..].iter().filter_map(|output| output.oracle());
        refuse(oracles.flat_map(|oracle| self.foregone(oracle)))
    }

    fn foregone(&self, oracle: &Oracle) -> Vec<Foregone> {
        let quantity = |(address, binding): (u16, &Binding)| match binding {
            // Where a label lands is up to the linker, so it settles nothing.
            Binding::Number(_) => Quantity::Integer,
            Binding::Place(place) => {
                let largest = place.slots().iter().map(|slot| {
                    let all_bits = u8::MAX >> (8 - slot.bits());
                    self.contract.largest.get(slot).copied().unwrap_or(all_bits)
                });
                Quantity::Bytes { address, largest: largest.collect() }
            }
            Binding::Table { width, .. } => {
                Quantity::Bytes { address, largest: vec![u8::MAX; *width] }
            }
            Binding::Constants { values, .. } if values.iter().all(|it| (0..256).contains(it)) => {
                Quantity::Bytes { address, largest: vec![u8::MAX] }
            }
            Binding::Constants { .. } => Quantity::Integer,
        };
        // Each name gets room of its own, which can only make fewer comparisons foregone.
        let addresses = (0..=u16::MAX).step_by(MAX_NUMBER_BYTES).cycle();
        let quantities: Vec<_> = addresses.zip(&oracle.bindings).map(quantity).collect();
        oracle.expr.foregone_comparisons(&quantities)
    }
}

fn refuse(mut found: impl Iterator<Item = Foregone>) -> Result<(), Mistake> {
    found.next().map_or(Ok(()), |Foregone { message, help, span, .. }| {
        Err(Mistake { message, help: Some(help), span: Some(span) })
    })
}
