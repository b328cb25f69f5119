//! Where a call's stack can be without the routine's code or data getting in its way.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::image::{ADDRESSES, Kind};
use crate::{Contract, Cpu};

/// The widest stretch for a stack that is clear of the addresses that the routine is known to have
/// `used`. If there is space enough, it also avoids all that is loaded or could be scratch.
pub(crate) fn room_for_stack(contract: &Contract, used: &BTreeSet<u16>) -> Range<usize> {
    let (area, enough) = match contract.image.cpu() {
        // Above the Spectrum's screen and system variables.
        Cpu::Z80 => (0x5D00..ADDRESSES, 0x1000),
        Cpu::Mos6502 => (0x100..0x200, 0x20),
    };
    let widest_gap = |mut taken: Vec<usize>| {
        taken.retain(|address| area.contains(address));
        taken.extend([area.start - 1, area.end]);
        taken.sort_unstable();
        let gaps = taken.windows(2).map(|ends| ends[0] + 1..ends[1]);
        gaps.max_by_key(Range::len).unwrap_or_default()
    };
    let outputs = contract.outputs.iter().flat_map(|output| output.place.addresses());
    let needed: Vec<_> =
        used.union(&contract.varying).copied().chain(outputs).map(usize::from).collect();
    let loaded = area.clone().filter(|address| contract.image.kind(*address as u16) != Kind::Ram);
    let scratch = contract.writable.iter().copied().map(usize::from);
    let untouched = widest_gap(needed.iter().copied().chain(loaded).chain(scratch).collect());
    if untouched.len() >= enough { untouched } else { widest_gap(needed) }
}
