//! Programs that are wrong on purpose, to show that a check can fail.

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};
use serde_untagged::UntaggedEnumVisitor;

use crate::Program;
use crate::event::{Check, Status, Verdict};
use crate::wording::{joined, serde_name};

/// The checks that must catch a program.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged)]
pub enum MeantToFail {
    /// Its case table or, if it has none, any of its expectations or contracts.
    Any(bool),
    One(Catcher),
    /// Each of these.
    Each(Vec<Catcher>),
}

/// A check that can catch a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Catcher {
    Cases,
    Expect,
    ScreenText,
    Picture,
    Trace,
    Routine,
}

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
                Check::ScreenText,
                Check::Picture,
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

/// Whether any of these checks failed. With no actual value nothing was compared, as when a name
/// is misspelt or a proof gives up, and that is no catch.
fn catch(checks: &[Check], verdicts: &mut [Verdict]) -> bool {
    let mut is_caught = false;
    for verdict in verdicts.iter_mut().filter(|it| it.is_failure() && it.actual.is_some()) {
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
            Self::ScreenText => Check::ScreenText,
            Self::Picture => Check::Picture,
            Self::Trace => Check::Trace,
            Self::Routine => Check::Routine,
        }
    }
}

impl<'de> Deserialize<'de> for MeantToFail {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting("true, or the names of the checks that must fail")
            .bool(|is_meant| Ok(Self::Any(is_meant)))
            .string(|name| Catcher::deserialize(name.into_deserializer()).map(Self::One))
            .seq(|names| names.deserialize().map(Self::Each))
            .deserialize(deserializer)
    }
}
