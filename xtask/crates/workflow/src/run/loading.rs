//! Runs that would end before their program has come off its tape.

use retro_machines::Device;

use super::player::{Halt, Player};
use crate::event::{Check, Verdict};
use crate::manifest::{Action, BOOT_SECONDS, Wait};
use crate::wording::count;

impl Player<'_, '_> {
    /// A run that ends on no check is there to find faults, and a loader has none to show.
    pub(super) fn finish_loading(&mut self) -> Result<(), Halt> {
        let mut actions = self.plan.actions.iter().map(|(action, _)| action);
        let is_open_ended = matches!(
            actions.rfind(|action| !matches!(action, Action::Capture(_))),
            None | Some(Action::Set(..) | Action::Hold(_) | Action::Press(_))
                | Some(Action::Wait(Wait::Frame(_) | Wait::Frames(_)))
                | Some(Action::Wait(Wait::Seconds(_) | Wait::Periods(_)))
        );
        if !is_open_ended || self.plan.cut_off.is_some() {
            return Ok(());
        }
        while self.machine.is_loading() {
            // Space would break into the loader.
            self.machine.hold(Device::Keys.holding(0));
            let before = self.machine.elapsed();
            self.wait(Wait::Seconds(BOOT_SECONDS), &self.plan.place)?;
            let has_crashed = self.machine.elapsed() == before;
            if has_crashed {
                break;
            }
        }
        if let left @ 1.. = self.machine.blocks_left() {
            let message =
                format!("{} ended with {} still on the tape", self.plan.name, count(left, "block"));
            let next = "if the program waits for a key before it loads more, press that in a run";
            self.played.verdicts.push(Verdict::note(Check::Load, message).with_next(next));
        }
        Ok(())
    }
}
