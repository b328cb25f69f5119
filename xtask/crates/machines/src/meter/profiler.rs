//! Charging each cycle of work to its instruction.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{CyclesByLocation, Location, Profile, Spent, Timeline};

#[derive(Clone)]
pub struct Profiler {
    timeline: Timeline,
    /// The first stretch of work that is not over.
    next: usize,
    /// For every instruction that has been executed.
    sums: FxHashMap<Location, Sums>,
    pub basic_lines: FxHashMap<u16, Spent>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    start_up: Spent,
    total: Spent,
    worst_frame: Spent,
}

impl Profiler {
    pub fn new(timeline: Timeline) -> Self {
        Self { timeline, next: 0, sums: FxHashMap::default(), basic_lines: FxHashMap::default() }
    }

    pub fn profile(&self) -> Profile {
        let by_location = |part: fn(&Sums) -> Spent| -> CyclesByLocation {
            let each = self.sums.iter().map(|(at, sums)| (*at, part(sums)));
            each.filter(|(_, spent)| spent.cycles > 0).collect()
        };
        let worst = |frame| (frame, by_location(|sums| sums.worst_frame));
        Profile {
            frames: self.timeline.frames,
            total: by_location(|sums| sums.total),
            worst_frame: self.timeline.worst_frame.map(worst),
            start_up: by_location(|sums| sums.start_up),
            executed: self.sums.keys().copied().collect(),
            basic_lines: self.basic_lines.iter().map(|(line, spent)| (*line, *spent)).collect(),
        }
    }

    /// Charges whatever part of `cycles` was work, and gives the part that was a frame's. Calls
    /// come in order of time.
    pub fn charge(&mut self, at: Location, cycles: Range<u64>, mut executions: u64) -> u64 {
        let (sums, mut in_frames) = (self.sums.entry(at).or_default(), 0);
        while let Some((work, frame)) = self.timeline.work.get(self.next) {
            let part = cycles.end.min(work.end).saturating_sub(cycles.start.max(work.start));
            if part > 0 {
                let spent = Spent { cycles: part, executions: std::mem::take(&mut executions) };
                *(if frame.is_some() { &mut sums.total } else { &mut sums.start_up }) += spent;
                in_frames += frame.map_or(0, |_| part);
                if frame.is_some() && *frame == self.timeline.worst_frame {
                    sums.worst_frame += spent;
                }
            }
            if work.end > cycles.end {
                break;
            }
            self.next += 1;
        }
        in_frames
    }
}
