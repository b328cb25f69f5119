//! The expressions that have to hold at every frame.

use retro_machines::Machine;

use super::player::{Halt, Player, mistake};
use super::variables::{Truth, Variables};
use super::{Played, Stage};
use crate::event::{Check, Verdict};
use crate::wording::count;

/// How one expression has fared in a run.
#[derive(Debug, Clone, Default)]
pub(crate) struct Record {
    frames_held: u32,
    is_broken: bool,
    /// Why it last had no value.
    absence: Option<String>,
}

impl Player<'_, '_> {
    /// Refuses an expression that names nothing, or that could never fail.
    pub(super) fn begin_always(&mut self) -> Result<(), Halt> {
        for condition in self.stage.program.always.iter().filter(|_| self.plan.checks_always) {
            self.variables().vet(condition).map_err(|why| mistake(why, &condition.with(())))?;
            self.played.always.push(Record::default());
        }
        Ok(())
    }

    /// The machine has just come to a frame. Only the first frame that is wrong is reported.
    pub(super) fn check_always(&mut self) {
        if self.played.always.is_empty() || self.machine.is_starting() {
            return;
        }
        for (index, condition) in self.stage.program.always.iter().enumerate() {
            if self.played.always[index].is_broken {
                continue;
            }
            let truth = self.variables().truth_of(condition);
            let record = &mut self.played.always[index];
            match truth {
                Truth::Holds => record.frames_held += 1,
                Truth::Unset(why) => record.absence = Some(why),
                Truth::Fails(read) => {
                    record.is_broken = true;
                    self.observe(format_args!("`{condition}` is false"));
                    let message = format!("`{condition}` is false, and should always hold");
                    let verdict = Verdict::failed(Check::Always, message).with_values(false, true);
                    self.conclude(
                        Check::Always,
                        Ok(verdict.with_details(read)),
                        &condition.with(()),
                    );
                }
            }
        }
    }
}

impl Stage<'_> {
    /// The position of the first expression that is false at this frame.
    pub fn broken_always(&self) -> impl Fn(&dyn Machine) -> Option<usize> + Sync + use<'_> {
        let (always, artifact) = (&self.program.always, self.artifact);
        move |machine| {
            let variables = Variables::new(artifact, machine);
            let broken =
                always.iter().position(|it| matches!(variables.truth_of(it), Truth::Fails(_)));
            broken.filter(|_| !machine.is_starting())
        }
    }

    /// A verdict for each expression that no run has broken. One that was never tested fails.
    pub fn sum_up_always(&self, runs: &[&Played]) -> Vec<Verdict> {
        let verdicts = self.program.always.iter().enumerate().filter_map(|(index, condition)| {
            let records: Vec<_> =
                runs.iter().map(|run| run.always.get(index)).collect::<Option<_>>()?;
            let frames = records.iter().map(|record| record.frames_held as usize).sum();
            let verdict = match frames {
                _ if records.iter().any(|record| record.is_broken) => return None,
                0 => {
                    let why = records.iter().find_map(|record| record.absence.clone());
                    Verdict::failed(Check::Always, format!("`{condition}` was never tested"))
                        .with_detail(why.unwrap_or("no run gets to a frame after start-up".into()))
                        .with_next("add a run in which its variables have values")
                }
                _ => {
                    let message = format!("`{condition}` holds in {}", count(frames, "frame"));
                    Verdict::passed(Check::Always, message)
                }
            };
            Some(verdict.at(condition))
        });
        verdicts.collect()
    }
}
