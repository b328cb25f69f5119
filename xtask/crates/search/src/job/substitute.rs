//! Picking a lock: finding the press that a comparison stops at, and trying each button for it.

use std::mem::replace;

use super::Worker;
use crate::Held;
use crate::controls::{below, shuffle};
use crate::feature::{Feature, Group};
use crate::moves::{Moves, presses};
use crate::trial::Ending;

/// The most presses that it works on with nothing to show, and in all.
const PATIENCE: usize = 4;
const MAX_PRESSES: usize = 32;

impl Worker<'_> {
    /// `inputs` lead from the job's spot to the feature.
    pub(super) fn substitute(&mut self, feature: Feature, mut inputs: Vec<Held>) {
        let mut buttons: Vec<_> = self.knowledge.controls.heeded().each().collect();
        let mut suspects = self.suspects(feature, &inputs, &buttons);
        for _ in 0..MAX_PRESSES {
            let Some(press) = suspects.pop() else { break };
            shuffle(&mut self.rng, &mut buttons);
            let advances = |worker: &Self| {
                let is_further = |group: &Group| matches!(group, Group::Code(_) | Group::Count(_));
                worker.last().milestones.iter().any(is_further)
            };
            if let Some(changed) = self.try_instead(&inputs, press, &buttons, advances) {
                inputs = changed;
                // The comparison has gone on to a neighbour, and most go forwards.
                suspects = vec![press.wrapping_sub(1), press + 2, press + 1];
            }
        }
    }

    /// The presses on each side of where changing one begins to spoil the feature, likeliest last.
    fn suspects(
        &mut self,
        (group, value): Feature,
        inputs: &[Held],
        buttons: &[Held],
    ) -> Vec<usize> {
        let matters = presses(inputs).into_iter().enumerate().map(|(press, (old, _))| {
            let others: Vec<_> = buttons.iter().filter(|it| **it != old).collect();
            let other = *others.get(below(&mut self.rng, others.len().max(1)))?;
            let is_kept = |worker: &Self| worker.last().values_of(group).any(|it| it >= value);
            Some(self.try_instead(inputs, press, &[*other], is_kept).is_none())
        });
        let matters = matters.collect::<Option<Vec<_>>>().unwrap_or_default();
        let edges = (1..matters.len()).filter(|press| matters[press - 1] != matters[*press]);
        let sides = edges.flat_map(|it| if matters[it] { [it, it - 1] } else { [it - 1, it] });
        let mut suspects: Vec<_> = sides.collect();
        suspects.split_off(suspects.len().saturating_sub(PATIENCE))
    }

    /// Gives the inputs with the first of the buttons that works in the place of that press.
    fn try_instead(
        &mut self,
        inputs: &[Held],
        press: usize,
        buttons: &[Held],
        works: impl Fn(&Self) -> bool,
    ) -> Option<Vec<Held>> {
        let (old, steps) = presses(inputs).into_iter().nth(press)?;
        let mut walker = self.base.fork();
        inputs[..steps.start].iter().for_each(|held| drop(walker.step(self.knowledge.game, *held)));
        let trip = self.next_trip();
        let spot = self.spot.after(trip, &inputs[..steps.start]);
        self.done.steps += steps.start as u64;
        let origin = (replace(&mut self.spot, spot), replace(&mut self.base, walker));
        self.sibling = None;
        let found = buttons.iter().filter(|button| **button != old).find_map(|&button| {
            let mut changed = inputs.to_vec();
            changed[steps.clone()].iter_mut().for_each(|it| *it = it.without(old).pressing(button));
            self.play(Moves::exactly(changed[steps.start..].to_vec()), Ending::Done);
            works(self).then_some(changed)
        });
        (self.spot, self.base) = origin;
        found
    }
}
