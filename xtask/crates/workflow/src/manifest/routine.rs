//! `[[program.routine]]` as a manifest writes it. The comments are the JSON Schema's descriptions.

use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::metric::Amount;
use crate::{Diagnostic, Located};

/// One routine, checked for every input.
///
/// A place is a register (`a`, `hl`), a flag (`carry`), a byte (`score`, `score+1`, `$5C00`),
/// several bytes (`rect_a[4]`), or places joined most significant first (`a:x`).
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Routine {
    /// The label, or the Pascal function or procedure, to call.
    pub entry: Located<String>,
    /// Names it in reports and baselines, where one entry has two contracts. The default is `entry`.
    pub name: Option<Located<String>>,
    /// A name for each place that holds an input. A Pascal routine's parameters need not be listed.
    #[serde(default)]
    pub inputs: IndexMap<Located<String>, Located<String>>,
    /// An expression that the inputs must satisfy.
    pub requires: Option<Located<String>>,
    /// For each place, or a Pascal function's `result`, the value that it must end with.
    #[serde(default)]
    pub outputs: IndexMap<Located<String>, Located<Oracle>>,
    /// Another routine whose results this one must have.
    pub same_as: Option<Located<SameAs>>,
    /// Places that must end as they began.
    #[serde(default)]
    pub preserves: Vec<Located<String>>,
    /// Memory that the routine may write besides its outputs and its stack.
    #[serde(default)]
    pub scratch: Vec<Located<String>>,
    /// Data loaded into RAM that keeps its assembled value. A bare label runs to the next label.
    #[serde(default)]
    pub constants: Vec<Located<String>>,
    /// The most that the routine may cost.
    #[serde(default)]
    pub budget: Budget,
    /// Pass on seeded samples if the routine cannot be proved. It is still reported as not proved.
    #[serde(default)]
    pub accept_sampling: bool,
    /// The routine is wrong on purpose: it is an error unless a counterexample is found.
    #[serde(default)]
    pub meant_to_fail: bool,
}

/// Another routine of the program, which is called in the same state and may use any RAM.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SameAs {
    /// Its label, or its name in Pascal.
    pub entry: Located<String>,
    /// The places that must end alike.
    pub outputs: Vec<Located<String>>,
    /// For each input that it takes in another place, the input's name and that place.
    #[serde(default)]
    pub inputs: IndexMap<Located<String>, Located<String>>,
    /// For each of `outputs` that it leaves in another place, that place.
    #[serde(default)]
    pub outputs_at: IndexMap<Located<String>, Located<String>>,
}

/// An expression for the whole place, least significant byte first, or one for each of its bytes.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected an expression in quotes, a number, or a list of expressions"
)]
pub enum Oracle {
    Expression(String),
    Number(i64),
    Flag(bool),
    Bytes(Vec<String>),
}

/// The most that a routine may cost.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// Instruction bytes, with those of the routines that it calls.
    pub bytes: Option<Located<u32>>,
    /// Cycles or T-states in the worst case. The return counts and the call does not.
    pub cycles: Option<Located<u32>>,
    /// The same on average, over all inputs.
    pub cycles_mean: Option<Located<Amount>>,
    /// Bytes of stack below the return address.
    pub stack: Option<Located<u32>>,
}

impl Budget {
    /// Whether it limits nothing.
    pub fn is_empty(&self) -> bool {
        self.cycles_mean.is_none()
            && [&self.bytes, &self.cycles, &self.stack].iter().all(|it| it.is_none())
    }
}

impl Routine {
    /// Its entry, and that of the routine that it must equal.
    pub fn entries(&self) -> impl Iterator<Item = &Located<String>> {
        [&self.entry].into_iter().chain(self.same_as.iter().map(|other| &other.entry))
    }

    /// Its name in reports and baselines.
    pub fn name(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.entry)
    }

    /// Whether it is a contract, and not just a request for the routine's costs.
    pub fn promises_anything(&self) -> bool {
        let lists =
            [self.inputs.len(), self.outputs.len(), self.preserves.len(), self.scratch.len()];
        self.requires.is_some() || self.same_as.is_some() || lists.iter().any(|length| *length > 0)
    }
}

/// Evidence and baselines know a program's routines by name, so no two may share one.
pub(super) fn repeated_names(routines: &[Located<Routine>]) -> impl Iterator<Item = Diagnostic> {
    let mut seen = HashSet::new();
    routines.iter().filter(move |routine| !seen.insert(routine.name())).map(|routine| {
        let message = format!("this program already has a routine called `{}`", routine.name());
        routine.error(message).with_help("give one of them its own `name`")
    })
}
