//! Switching the machine on for one play of a run.

use retro_machines::{Boot, Machine, Probes, Variation, spectrum::Rom};

use super::player::{Halt, Player};
use super::{Gallery, Played, Stage, Watcher, case_results, stage::Setting};
use crate::event::{Check, Verdict};
use crate::manifest::Plan;

impl Stage<'_> {
    pub(super) fn play_with(
        &self,
        plan: &Plan,
        setting: Setting,
        watcher: Option<Watcher>,
    ) -> Played {
        match self.machine_for(plan, setting) {
            Ok(machine) => {
                Player::new(self, plan, machine, plan.earlier.is_empty(), self.unplayed(), watcher)
                    .play(setting.cases)
            }
            Err(halt) => Played { verdicts: vec![*halt], ..self.unplayed() },
        }
    }

    /// The machine as a run would find it that starts from this one, or else at power-on.
    pub fn machine_after(&self, plan: Option<&Plan>, probes: &Probes) -> Option<Box<dyn Machine>> {
        let mut next = Plan::empty(String::new(), self.program.name.with(()), self.model());
        next.earlier.extend(plan.into_iter().flat_map(|it| it.earlier.iter().chain([it])).cloned());
        next.earlier.iter_mut().for_each(Plan::drop_checks);
        let setting = Setting { probes, cases: None, variation: &Variation::default() };
        self.machine_for(&next, setting).ok()
    }

    /// Switches on, and plays the runs that lead to this one.
    fn machine_for(&self, plan: &Plan, setting: Setting) -> Result<Box<dyn Machine>, Halt> {
        let table = self.program.cases.as_ref().zip(setting.cases);
        let cases = table.map(|(name, (table, _))| case_results::probe(self.artifact, name, table));
        let allowed: Vec<_> = self.program.allow.iter().map(|fault| fault.0).collect();
        let boot = Boot {
            rom: self.rom.as_ref().filter(|rom| !rom.is_stock()).map(Rom::bytes),
            extension: &self.artifact.format,
            variation: setting.variation.clone(),
            allowed: &allowed,
            // One VBlank fewer would put all the rest of a recording out of step.
            never_hides_vblank: plan.earlier.first().unwrap_or(plan).movie.is_some(),
            listening: plan.listening,
            variables: &self.variables,
            probes: Probes { cases, ..setting.probes.clone() },
            ..Boot::new(&self.artifact.image)
        };
        let mut machine = self.model().boot(&boot).map_err(|error| {
            let message = format!("`{}` cannot be run: {error}", self.artifact.path);
            Verdict::failed(Check::Load, message).at(&self.program.name)
        })?;
        for (index, earlier) in plan.earlier.iter().enumerate() {
            let player = Player::new(self, earlier, machine, index == 0, self.unplayed(), None);
            machine = player.lead_in().map_err(|halt| {
                let Plan { name, place, .. } = plan;
                let message =
                    format!("{name} cannot start: {} does not get to its end", earlier.name);
                Verdict::failed(Check::Arrival, message).with_detail(halt.message).at(place)
            })?;
        }
        Ok(machine)
    }

    fn unplayed(&self) -> Played {
        Played { gallery: Gallery::new(self.project, self.program), ..Played::default() }
    }
}
