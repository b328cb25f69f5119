//! What each frame costs, and which instructions the cycles went to.

use super::{
    console::{INTERRUPT_CYCLES, PictureEnd, Step},
    idle::Activity,
    instruction::Instruction,
};
use crate::{CyclesByLocation, FrameCost, Location, Profile, Spent};

pub struct FrameMeter {
    costs: Vec<FrameCost>,
    vblank_began: u64,
    /// When the CPU first became idle after that.
    idle_since: Option<u64>,
    profiler: Option<Profiler>,
}

impl FrameMeter {
    pub fn new(profile: bool) -> Self {
        let profiler = profile.then(Profiler::default);
        Self { costs: Vec::new(), vblank_began: 0, idle_since: None, profiler }
    }

    pub fn costs(&self) -> &[FrameCost] {
        &self.costs
    }

    pub fn profile(&self) -> Option<Profile> {
        let profiler = self.profiler.as_ref()?;
        let mut profile = profiler.profile.clone();
        if profile.frames == 0 {
            add(&mut profile.start_up, &profiler.work);
        }
        Some(profile)
    }

    /// Accounts for one step; `frame` is the last one sampled, this step included.
    #[inline(always)]
    pub fn note(&mut self, instruction: &Instruction, step: &Step, frame: u32) {
        if let Activity::FoundIdle { since, .. } = step.activity {
            self.idle_since.get_or_insert(since);
        }
        if let Some(profiler) = &mut self.profiler {
            profiler.charge(instruction, step);
        }
        if let Some(end) = step.picture_ended {
            self.end_picture(end, frame);
        }
        if let Some(cycle) = step.vblank_began {
            self.vblank_began = cycle;
            self.idle_since = None;
        }
    }

    fn end_picture(&mut self, end: PictureEnd, frame: u32) {
        let cost = (end.drawn && frame >= 2).then(|| FrameCost {
            frame,
            cycles: (self.idle_since.unwrap_or(end.cycle) - self.vblank_began) as u32,
            lag: self.idle_since.is_none(),
        });
        self.costs.extend(cost);
        if let Some(profiler) = &mut self.profiler {
            profiler.end_picture(cost.map(|cost| cost.frame));
        }
    }
}

#[derive(Default)]
struct Profiler {
    profile: Profile,
    worst_cycles: u32,
    /// Each instruction since the last picture ended, idle loops aside, with its cycles.
    work: Vec<(Location, u32)>,
    /// Whether the next instruction is the first of an interrupt handler.
    entering_handler: bool,
}

impl Profiler {
    fn charge(&mut self, instruction: &Instruction, step: &Step) {
        let entry = std::mem::replace(&mut self.entering_handler, step.interrupted);
        match step.activity {
            Activity::Working => {
                let mut cycles = step.cycles;
                // DMA holds up the next instruction, but it is the store that asked for it.
                if instruction.after_oam_dma
                    && let Some((_, store)) = self.work.last_mut()
                {
                    *store += cycles - u32::from(instruction.base_cycles);
                    cycles = instruction.base_cycles.into();
                }
                let entry = if entry { INTERRUPT_CYCLES } else { 0 };
                self.work.push((instruction.location, cycles + entry));
            }
            // The loop's first lap looked like work until now.
            Activity::FoundIdle { instructions, .. } => {
                self.work.truncate(self.work.len().saturating_sub(instructions));
            }
            Activity::Idle => {}
        }
    }

    fn end_picture(&mut self, measured_frame: Option<u32>) {
        let work = std::mem::take(&mut self.work);
        let Some(frame) = measured_frame else { return add(&mut self.profile.start_up, &work) };
        self.profile.frames += 1;
        add(&mut self.profile.total, &work);
        // Not the frame's cost, which ends at the first wait even if more work follows.
        let cycles = work.iter().map(|&(_, cycles)| cycles).sum();
        if self.profile.worst_frame.is_none() || cycles > self.worst_cycles {
            self.worst_cycles = cycles;
            add(&mut self.profile.worst_frame.insert((frame, [].into())).1, &work);
        }
    }
}

fn add(sums: &mut CyclesByLocation, work: &[(Location, u32)]) {
    for &(location, cycles) in work {
        *sums.entry(location).or_default() += Spent { cycles: cycles.into(), executions: 1 };
    }
}
