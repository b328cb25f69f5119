//! What RAM holds at power-on, and finding results that depend on it.

use crate::{Fault, FaultKind, Location};

/// The contents of RAM at power-on: fixed non-zero junk, unless changed at some addresses.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PowerOnRam {
    /// Addresses, and what they hold in place of the junk.
    pub changes: Vec<(u16, u8)>,
}

impl PowerOnRam {
    /// The byte that `address` holds by default: never `$00` or `$FF`.
    pub const fn junk(address: u16) -> u8 {
        (((address as u32 + 1).wrapping_mul(0x9E37_79B1) >> 16) % 254 + 1) as u8
    }
}

/// A read of RAM that nothing had written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct UnwrittenRead {
    pub address: u16,
    /// The instruction that read it; `None` for a [`Machine::peek`](crate::Machine::peek).
    pub location: Option<Location>,
    pub frame: u32,
    /// The value that the program at once compared the byte with, if it did.
    pub compared_with: Option<u8>,
}

/// Decides whether a run's results depend on power-on RAM, and if so which read is to blame.
///
/// `results_differ` repeats the run with other RAM and tells whether any result changed. With no
/// `reads` it is never called, since such a run cannot depend on RAM. Otherwise the bytes that were
/// read are tried as zeros, as ones, inverted, and as what they were compared with. So copying or
/// clearing junk raises no alarm.
pub fn find_power_on_dependence(
    reads: &[UnwrittenRead],
    mut results_differ: impl FnMut(PowerOnRam) -> bool,
) -> Option<Fault> {
    if reads.is_empty() {
        return None;
    }
    type Pattern = fn(&UnwrittenRead) -> u8;
    let patterns: [Pattern; 3] = [|_| 0x00, |_| 0xFF, |read| !PowerOnRam::junk(read.address)];
    let sought: Pattern = |read| read.compared_with.unwrap_or(PowerOnRam::junk(read.address));
    let sought = reads.iter().any(|read| read.compared_with.is_some()).then_some(sought);
    let mut differs = |pattern: Pattern, count: usize| {
        let changes = reads[..count].iter().map(|read| (read.address, pattern(read)));
        results_differ(PowerOnRam { changes: changes.collect() })
    };
    let mut patterns = patterns.into_iter().chain(sought);
    let pattern = patterns.find(|&pattern| differs(pattern, reads.len()))?;

    // Changing no byte changes no result and changing all does, so one of them tips the balance.
    let counts: Vec<usize> = (1..reads.len()).collect();
    let read = reads[counts.partition_point(|&count| !differs(pattern, count))];
    Some(Fault {
        kind: FaultKind::PowerOnRam,
        location: read.location,
        basic_line: None,
        frame: read.frame,
        message: format!(
            "${:04X} is read before anything is written to it, and the results change if it holds \
             ${:02X} at power-on",
            read.address,
            pattern(&read),
        ),
    })
}
