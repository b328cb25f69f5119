//! What a run cost. Cycles are CPU cycles on the NES and T-states on the Spectrum.

use std::collections::BTreeMap;

use crate::Location;

/// Everything measured so far.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Measurements {
    /// NES: the cost of each frame sampled so far, from frame 2 on.
    pub frames: Vec<FrameCost>,
    /// How often each of [`Probes::visits`](crate::Probes::visits) was executed.
    pub visits: Vec<u64>,
    /// The finished calls of each of [`Probes::calls`](crate::Probes::calls).
    pub calls: Vec<CallCycles>,
    /// Present if [`Probes::profile`](crate::Probes::profile) was set.
    pub profile: Option<Profile>,
}

impl Measurements {
    /// The figures over all of `frames`, if there are any.
    pub fn frame_summary(&self) -> Option<FrameSummary> {
        let worst = *self.frames.iter().rev().max_by_key(|cost| cost.cycles)?;
        let total: u64 = self.frames.iter().map(|cost| u64::from(cost.cycles)).sum();
        Some(FrameSummary {
            mean: total as f64 / self.frames.len() as f64,
            worst,
            lag_frames: self.frames.iter().filter(|cost| cost.lag).count() as u32,
        })
    }
}

/// The work between one sample point and the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FrameCost {
    /// The frame that was sampled after this work.
    pub frame: u32,
    /// From the start of VBlank until the CPU entered a loop that changes nothing, OAM DMA
    /// included. For a lag frame, until the sample point.
    pub cycles: u32,
    /// Whether the CPU never reached such a loop.
    pub lag: bool,
}

/// The cost of a run's frames, taken together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FrameSummary {
    pub mean: f64,
    /// The first of the dearest frames.
    pub worst: FrameCost,
    pub lag_frames: u32,
}

/// Cycles from a routine's entry until it has returned: the return is counted, the call is not, and
/// nor are interrupts that came between.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CallCycles {
    /// With no calls, the other fields are 0.
    pub count: u64,
    pub min: u64,
    pub max: u64,
    pub total: u64,
}

impl CallCycles {
    /// Counts one more call.
    pub fn record(&mut self, cycles: u64) {
        self.min = if self.count == 0 { cycles } else { self.min.min(cycles) };
        self.max = self.max.max(cycles);
        self.total += cycles;
        self.count += 1;
    }
}

/// Where the cycles went.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Profile {
    /// The frames that `total` covers.
    pub frames: u32,
    /// The work of all those frames. Waiting (an idle loop, `halt`) is left out.
    pub total: CyclesByLocation,
    /// The first of the dearest frames, and its work.
    pub worst_frame: Option<(u32, CyclesByLocation)>,
    /// Work that is not in `total`. NES: up to frame 1, and while rendering is off. Spectrum: the
    /// loader's, up to the machine code's first instruction.
    pub start_up: CyclesByLocation,
    /// Spectrum: the same work by BASIC line number. An execution is each time that BASIC goes to
    /// the line, as `NEXT` and `RETURN` do too.
    pub basic_lines: BTreeMap<u16, Spent>,
}

pub type CyclesByLocation = BTreeMap<Location, Spent>;

/// What one instruction took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Spent {
    pub cycles: u64,
    pub executions: u64,
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.executions += other.executions;
    }
}
