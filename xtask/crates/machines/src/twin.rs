//! A second build of a program, with probes in it, that is run beside the first.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The probed build runs on a bare CPU, which is given the interrupts that the real one takes and
/// the values that it reads from devices. So it does what the real one does, however much longer it
/// takes, and the real one runs as if it were alone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Twin {
    /// The memory that ends at `$FFFF`.
    pub rom: Vec<u8>,
    /// The program's variables. They are copied to the twin whenever both builds are at rest.
    pub variables: Vec<Counterpart>,
    /// The byte by which the interrupt handler paces the program. The twin reads what the real
    /// build read there.
    pub signal: Option<Counterpart>,
    /// A byte of the real build, and one of the twin. While it is not 0, the handler puts its work off.
    pub locks: [Option<u16>; 2],
    /// A probe is any access to one of the addresses from here on. A read gives 1.
    pub first_probe: u16,
    /// The number of the probe at each of those addresses.
    pub probes: Vec<u16>,
    /// Takes the high byte of a wide index, before its probe takes the low one.
    pub high_byte: u16,
    /// What some of the probes check. The others only note that they were reached.
    pub indexes: BTreeMap<u16, IndexProbe>,
}

impl Twin {
    pub const RAM_BYTES: u16 = 0x800;
}

/// Where the same bytes are in each build.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Counterpart {
    pub real: u16,
    pub twin: u16,
    pub length: u16,
}

/// A probe that is given the index of an array.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexProbe {
    /// What a message calls the array.
    pub array: String,
    pub bounds: RangeInclusive<i32>,
    pub is_wide: bool,
    pub is_signed: bool,
}
