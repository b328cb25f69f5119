//! What a run cost. Cycles are CPU cycles on the NES and T-states on the Spectrum.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::Location;

/// Everything measured so far.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Measurements {
    /// The cost of each frame so far, start-up aside.
    pub frames: Vec<FrameCost>,
    /// When that work was done, for [`Probes::profile`](crate::Probes::profile).
    pub timeline: Timeline,
    /// How often each of [`Probes::visits`](crate::Probes::visits) was executed.
    pub visits: Vec<u64>,
    /// The finished calls of each of [`Probes::calls`](crate::Probes::calls).
    pub calls: Vec<CallCycles>,
    /// Present if [`Probes::profile`](crate::Probes::profile) was set.
    pub profile: Option<Profile>,
    /// For each byte or element of [`Probes::cases`](crate::Probes::cases), whether it was stored.
    pub stored_results: Vec<bool>,
    /// What [`Probes::changes`](crate::Probes::changes) found, with the first instruction to do it.
    pub changed: BTreeMap<Location, Location>,
    /// A digest of each of [`Probes::pictures`](crate::Probes::pictures) that has been shown.
    pub pictures: Vec<u64>,
    /// The most sprites that one line has had, drawn or not, on a machine with sprites.
    pub sprites_per_line: Option<u8>,
    /// The frame from which one of [`Probes::twins`](crate::Probes::twins) could not follow the program.
    pub twin_lost_in: Option<u32>,
}

impl Measurements {
    /// The figures over all of `frames`, if there are any.
    pub fn frame_summary(&self) -> Option<FrameSummary> {
        FrameSummary::of(&self.frames)
    }

    /// Leaves out what had been counted `earlier`, at the frame `origin`, and numbers the frames
    /// from there.
    pub fn since(mut self, earlier: &Self, origin: u32) -> Self {
        self.frames.retain(|cost| cost.frame > origin);
        self.frames.iter_mut().for_each(|cost| cost.frame -= origin);
        self.timeline.keep_after(origin, &self.frames);
        self.visits.iter_mut().zip(&earlier.visits).for_each(|(now, then)| *now -= then);
        for (now, then) in self.calls.iter_mut().zip(&earlier.calls) {
            (now.count, now.total) = (now.count - then.count, now.total - then.total);
        }
        self
    }
}

/// The work of one frame: from a VBlank or a frame interrupt to the next that the program waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FrameCost {
    /// The first frame to be sampled after the work began.
    pub frame: u32,
    /// Everything but waiting: interrupts and OAM DMA are included.
    pub cycles: u64,
    /// How many VBlanks the work ran through.
    pub lag_frames: u32,
}

impl FrameCost {
    /// The first of the dearest.
    pub(crate) fn worst(frames: &[Self]) -> Option<Self> {
        frames.iter().rev().max_by_key(|cost| cost.cycles).copied()
    }
}

impl FrameSummary {
    /// `None` if there are no frames.
    pub fn of(frames: &[FrameCost]) -> Option<Self> {
        let total: u64 = frames.iter().map(|cost| cost.cycles).sum();
        Some(Self {
            worst: FrameCost::worst(frames)?,
            mean: total as f64 / frames.len() as f64,
            lag_frames: frames.iter().map(|cost| cost.lag_frames).sum(),
        })
    }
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
    /// The work of all those frames, which is the sum of their costs.
    pub total: CyclesByLocation,
    /// The first of the dearest frames, and its work.
    pub worst_frame: Option<(u32, CyclesByLocation)>,
    /// Work that is in no frame's cost.
    pub start_up: CyclesByLocation,
    /// Every instruction that was executed, be it only to wait.
    pub executed: BTreeSet<Location>,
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

/// Which of a run's cycles were work, and for which frame.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Timeline {
    /// In order of time, with `None` for start-up.
    pub(crate) work: Vec<(Range<u64>, Option<u32>)>,
    pub(crate) frames: u32,
    pub(crate) worst_frame: Option<u32>,
}

impl Timeline {
    /// Keeps only the work for `frames`, and the start-up that lies after the frame `origin`.
    fn keep_after(&mut self, origin: u32, frames: &[FrameCost]) {
        let is_earlier = |frame: Option<u32>| frame.is_some_and(|frame| frame <= origin);
        let last_earlier = self.work.iter().rposition(|(_, frame)| is_earlier(*frame));
        self.work.drain(..last_earlier.map_or(0, |last| last + 1));
        self.work.iter_mut().flat_map(|(_, frame)| frame).for_each(|frame| *frame -= origin);
        self.frames = frames.len() as u32;
        self.worst_frame = FrameCost::worst(frames).map(|worst| worst.frame);
    }
}
