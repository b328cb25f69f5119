//! What a machine is switched on with.

use std::sync::Arc;

use crate::{CaseProbe, FaultKind, Listening, Location, Reserved, Timeline, Twin, Variation};

/// What to run, and what to measure while it runs.
#[derive(Debug, Clone, Default)]
pub struct Boot<'a> {
    /// The bytes of the image's file.
    pub image: &'a [u8],
    /// That file's extension, in lower case. Only a snapshot needs it, having no signature.
    pub extension: &'a str,
    /// A ROM to use in place of the one that is built into the machine.
    pub rom: Option<&'a [u8]>,
    /// How this machine, at this power-on, differs from the usual one.
    pub variation: Variation,
    /// The faults that the program is allowed. Where some real machines forgive one, this one does.
    pub allowed: &'a [FaultKind],
    /// The variables that the stack must not run into.
    pub variables: &'a [Reserved],
    /// NES: whether a read of `$2002` just as VBlank begins leaves the flag to be set, as in FCEUX.
    /// On a console that read hides the VBlank.
    pub never_hides_vblank: bool,
    pub emulation: Emulation,
    pub listening: Listening,
    pub probes: Probes,
}

impl<'a> Boot<'a> {
    /// The image with the default settings and no probes.
    pub fn new(image: &'a [u8]) -> Self {
        Self { image, ..Self::default() }
    }
}

/// Whether short cuts may be taken. Every result is the same either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Emulation {
    /// Steps over idle loops, unwatched pixels and waits for the tape.
    #[default]
    Fast,
    /// Emulates every cycle.
    Plain,
}

/// What to count; [`Machine::measurements`](crate::Machine::measurements) has the results, in the same order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Probes {
    /// Instructions whose executions are counted.
    pub visits: Vec<Location>,
    /// Entries of routines whose calls are timed.
    pub calls: Vec<Location>,
    /// Charges every cycle of work to its instruction, given the timeline of the same run.
    pub profile: Option<Timeline>,
    /// Notes which of a case table's results the program stores.
    pub cases: Option<CaseProbe>,
    /// Whether to note the bytes loaded into RAM that the program changes.
    pub changes: bool,
    /// The frames whose pictures are to be digested.
    pub pictures: Vec<u32>,
    /// Whether to keep a [`Trail`](crate::Trail).
    pub trail: bool,
    /// NES: probed builds to run beside the program.
    pub twins: Vec<Arc<Twin>>,
}

/// Why a machine could not be switched on. The caller adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BootError {
    /// The image is truncated or malformed, or needs hardware that is not emulated.
    #[error("{0}")]
    Image(String),
    /// [`Boot::rom`] cannot be used.
    #[error("{0}")]
    Rom(String),
}
