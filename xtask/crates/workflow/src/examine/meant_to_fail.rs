//! Programs that are wrong on purpose, to show that a check can fail.

use crate::Program;
use crate::event::{Check, Finding, Status, Verdict};
use crate::forms::serde_name;
use crate::manifest::{Catcher, MeantToFail};
use crate::wording::joined;

/// Makes the failures that are meant into catches, and fails the program if one is missing.
pub(super) fn turn_round(program: &Program, arrived: bool, verdicts: &mut Vec<Verdict>) {
    let Some(meant) = &program.meant_to_fail else { return };
    let groups = match &meant.value {
        MeantToFail::Any(false) => Vec::new(),
        MeantToFail::Any(true) if program.cases.is_some() => {
            // The fault that the table shows breaks the routine's contract too, if it has one.
            catch(&[Check::Routine], verdicts);
            vec![vec![Check::Cases]]
        }
        MeantToFail::Any(true) => {
            vec![vec![
                Check::Expect,
                Check::Always,
                Check::ScreenText,
                Check::Picture,
                Check::Sound,
                Check::Trace,
                Check::Routine,
            ]]
        }
        MeantToFail::One(catcher) => vec![vec![catcher.check()]],
        MeantToFail::Each(catchers) => catchers.iter().map(|it| vec![it.check()]).collect(),
    };
    for checks in groups {
        if !catch(&checks, verdicts) && arrived {
            let names =
                joined(checks.iter().map(|check| format!("`{}`", serde_name(check))), " or ");
            verdicts.push(
                Verdict::failed(
                    Check::MeantToFail,
                    format!("it is meant to fail, but was not caught by {names}"),
                )
                .at(meant)
                .with_next("add a check that shows the fault, or remove `meant_to_fail`"),
            );
        }
    }
}

/// Whether any of these checks found a wrong result.
fn catch(checks: &[Check], verdicts: &mut [Verdict]) -> bool {
    let mut is_caught = false;
    for verdict in
        verdicts.iter_mut().filter(|it| it.is_failure() && it.finding == Finding::Mismatch)
    {
        if checks.contains(&verdict.check) {
            (verdict.status, verdict.next, is_caught) = (Status::Caught, None, true);
        }
    }
    is_caught
}

impl Catcher {
    fn check(self) -> Check {
        match self {
            Self::Cases => Check::Cases,
            Self::Expect => Check::Expect,
            Self::Always => Check::Always,
            Self::ScreenText => Check::ScreenText,
            Self::Picture => Check::Picture,
            Self::Sound => Check::Sound,
            Self::Trace => Check::Trace,
            Self::Routine => Check::Routine,
        }
    }
}
