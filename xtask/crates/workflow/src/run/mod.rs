//! Runs: the whole machine from power-on, with input, waits and checks.

mod always;
mod animation;
mod boot;
mod case_results;
mod case_verdict;
mod checks;
mod dependences;
mod gallery;
mod loading;
mod movie;
mod picture;
mod player;
mod reserved;
mod screen_text;
mod sound;
mod stage;
mod trace;
mod values;
mod variables;
mod waits;

use std::collections::BTreeSet;

use retro_machines::{Fault, Machine, Measurements, Use};
use retro_search::{Held, Mark};

pub(crate) use self::animation::Animation;
pub(crate) use self::gallery::Gallery;
pub(crate) use self::picture::{Capture, Pixels};
pub(crate) use self::sound::encode_wav;
pub(crate) use self::stage::Stage;
use crate::event::{Image, RunReport, Verdict};
use crate::manifest::Plan;

/// Where [`RunReport::frame_cycles`] begins.
const FIRST_REPORTED_FRAME: u32 = 2;

/// Called with the machine at every frame.
pub(crate) type Watcher<'a> = &'a mut dyn FnMut(&mut dyn Machine);

/// Everything that playing a run gave.
#[derive(Debug, Default)]
pub(crate) struct Played {
    /// Whether it got to its end. Otherwise a verdict says why not.
    pub arrived: bool,
    pub frames: u32,
    pub verdicts: Vec<Verdict>,
    /// What it saw, a line each. The evidence keeps these, so their wording is part of its format.
    pub observations: Vec<String>,
    pub captures: Vec<Capture>,
    /// Its sound, if the plan asks for the wave.
    pub samples: Vec<i16>,
    /// The pictures that go with its failures.
    pub gallery: Gallery,
    pub measurements: Measurements,
    pub basic_variable_bytes: Option<usize>,
    /// What it reached, if the probes ask for a trail.
    pub marks: BTreeSet<Mark>,
    /// What it held in each display period.
    pub inputs: Vec<Held>,
    always: Vec<always::Record>,
    /// The machine's frame at its start, from which `frames` and the others are counted.
    origin: u32,
    whole_frame: u64,
    pub faults: Vec<Fault>,
    /// How many display periods it lasted.
    periods: u32,
    uses: Vec<Use>,
}

impl Played {
    pub fn report(&self, plan: &Plan, captures: Vec<Image>) -> RunReport {
        let mut frame_cycles = Vec::new();
        for cost in self.measurements.frames.iter().filter(|it| it.frame >= FIRST_REPORTED_FRAME) {
            let index = cost.frame.saturating_sub(FIRST_REPORTED_FRAME) as usize;
            frame_cycles.resize(frame_cycles.len().max(index + 1 + cost.lag_frames as usize), 0);
            frame_cycles[index] += cost.cycles;
        }
        let (name, frames, whole_frame) = (plan.name.clone(), self.frames, self.whole_frame);
        RunReport { name, frames, frame_cycles, whole_frame, captures }
    }
}
