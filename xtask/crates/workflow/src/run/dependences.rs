//! Playing a run again as other consoles would, to see whether its results hold on them.

use std::collections::BTreeSet;

use retro_machines::{Fault, FaultKind, Probes, find_dependences};

use super::{Capture, Played, Stage, stage::Setting};
use crate::manifest::Plan;

/// What must be the same on every console.
#[derive(PartialEq)]
struct Results {
    observations: Vec<String>,
    captures: Vec<Capture>,
    pictures: Vec<u64>,
    faults: BTreeSet<FaultKind>,
}

impl Stage<'_> {
    pub(super) fn dependences(&self, plan: &Plan, setting: Setting, played: &Played) -> Vec<Fault> {
        let uses = played.uses.iter().filter(|each| !self.program.allows(each.unknown.fault()));
        let uses: Vec<_> = uses.copied().collect();
        if uses.is_empty() {
            return Vec::new();
        }
        let length = (played.periods, played.origin + played.frames);
        let mut found =
            find_dependences(&uses, length, &self.results(played), |variation, frames| {
                let probes = &Probes { pictures: frames.to_vec(), ..Probes::default() };
                let other = self.play_with(plan, Setting { probes, variation, ..setting }, None);
                (self.results(&other), other.uses)
            });
        found.iter_mut().for_each(|fault| fault.frame = fault.frame.saturating_sub(played.origin));
        found
    }

    fn results(&self, played: &Played) -> Results {
        // The other plays have no probed build beside them.
        let kinds = played.faults.iter().filter(|it| it.probe.is_none()).map(|fault| fault.kind);
        Results {
            observations: played.observations.clone(),
            captures: played.captures.clone(),
            pictures: played.measurements.pictures.clone(),
            faults: kinds.filter(|kind| kind.fails() && !self.program.allows(*kind)).collect(),
        }
    }
}
