//! Switching the machine on for one play of a run.

use retro_machines::{Boot, Probes, spectrum::Rom};

use super::{Gallery, Played, Stage, Watcher, case_results, player::Player, stage::Setting};
use crate::event::{Check, Verdict};
use crate::manifest::Plan;

impl Stage<'_> {
    pub(super) fn play_with(
        &self,
        plan: &Plan,
        setting: Setting,
        watcher: Option<Watcher>,
    ) -> Played {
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
        let mut played =
            Played { gallery: Gallery::new(self.project, self.program), ..Played::default() };
        let mut machine = match self.model().boot(&boot) {
            Ok(machine) => machine,
            Err(error) => {
                let message = format!("`{}` cannot be run: {error}", self.artifact.path);
                played.verdicts.push(Verdict::failed(Check::Load, message).at(&self.program.name));
                return played;
            }
        };
        for (index, earlier) in plan.earlier.iter().enumerate() {
            let unseen =
                Played { gallery: Gallery::new(self.project, self.program), ..Played::default() };
            let player = Player::new(self, earlier, machine, index == 0, unseen, None);
            machine = match player.lead_in() {
                Ok(machine) => machine,
                Err(halt) => {
                    let Plan { name, place, .. } = plan;
                    let message =
                        format!("{name} cannot start: {} does not get to its end", earlier.name);
                    let verdict =
                        Verdict::failed(Check::Arrival, message).with_detail(halt.message);
                    played.verdicts.push(verdict.at(place));
                    return played;
                }
            };
        }
        Player::new(self, plan, machine, plan.earlier.is_empty(), played, watcher)
            .play(setting.cases)
    }
}
