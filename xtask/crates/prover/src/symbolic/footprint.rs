//! The addresses that a routine was found to use.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Footprint {
    /// The address of each instruction that was run.
    pub instructions: BTreeSet<u16>,
    /// The RAM that was read or written.
    pub touched: BTreeSet<u16>,
    /// The same for the contract's reference.
    pub touched_by_reference: BTreeSet<u16>,
    /// Known bytes that the routine writes, and so which its next call cannot count on.
    pub overwritten: BTreeSet<u16>,
    /// Every address whose contents had a say, in ROM too.
    pub consulted: BTreeSet<u16>,
}

impl Footprint {
    pub fn add(&mut self, other: Self) {
        self.instructions.extend(other.instructions);
        self.touched.extend(other.touched);
        self.touched_by_reference.extend(other.touched_by_reference);
        self.overwritten.extend(other.overwritten);
        self.consulted.extend(other.consulted);
    }
}
