//! What a manifest says, in types that hold only what makes sense. It imports none of the steps
//! that act on it.

mod art;
mod cases;
mod checks;
mod intent;
mod limits;
mod machine;
mod names;
mod parse;
mod plan;
mod raw;
mod route;
mod routine;
mod run;

use camino::Utf8PathBuf;
use indexmap::IndexMap;
use retro_machines::FaultKind;

pub(crate) use self::cases::{Case, CaseTable};
pub(crate) use self::intent::{AllowedFault, Catcher, MeantToFail};
pub(crate) use self::limits::{Budgets, Tolerances};
pub use self::machine::Machine;
pub(crate) use self::names::check_name;
pub(crate) use self::plan::{Action, BOOT_SECONDS, Plan, Wait, check_length, max_frames};
pub use self::raw::manifest_schema;
pub(crate) use self::route::{Assembly, Command, Define, Pascal, Route, extension};
pub use self::route::{Language, Toolchain};
pub(crate) use self::routine::{Oracle, Routine, SameAs};
pub(crate) use self::run::{Expect, Run, TracePart, Value};
use crate::{Located, forms::Expression};
pub use art::{FontSheet, PathOr, SpriteSheet};

/// One manifest: a machine and the programs built for it.
#[derive(Debug, Clone)]
pub struct Target {
    /// The manifest's file name without `.toml`.
    pub name: String,
    /// The manifest, relative to the project.
    pub path: Utf8PathBuf,
    /// The machine that the programs run on.
    pub machine: Machine,
    pub(crate) rom: Option<Located<String>>,
    pub(crate) baselines: Vec<Located<String>>,
    pub(crate) budget: Budgets,
    pub(crate) tolerance: Tolerances,
    cases: IndexMap<Located<String>, CaseTable>,
    pub(crate) programs: Vec<Program>,
}

/// One program: how to build it, and what to check.
#[derive(Debug, Clone)]
pub struct Program {
    /// Names the program in commands, outputs and baselines.
    pub name: Located<String>,
    /// The name of its target.
    pub target: String,
    /// The machine that it runs on.
    pub machine: Machine,
    /// Its name, or `TARGET/NAME` if another target has a program of the same name.
    pub label: String,
    /// A hash of everything that the manifest says about it.
    pub(crate) identity: String,
    pub(crate) route: Route,
    pub(crate) run: Vec<Located<Run>>,
    pub(crate) always: Vec<Located<Expression>>,
    pub(crate) routine: Vec<Located<Routine>>,
    pub(crate) cases: Option<Located<String>>,
    pub(crate) meant_to_fail: Option<Located<MeantToFail>>,
    pub(crate) same_payload_as: Option<Located<String>>,
    pub(crate) allow: Vec<AllowedFault>,
    pub(crate) budget: Budgets,
    pub(crate) tolerance: Tolerances,
    pub(crate) idle: bool,
}

impl Target {
    /// Its programs, in the order written.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.programs.iter()
    }

    pub(crate) fn case_table(&self, program: &Program) -> Option<&CaseTable> {
        self.cases.get(program.cases.as_ref()?.as_str())
    }
}

impl Program {
    /// `TARGET/NAME`: unique in the project, and safe as a relative path.
    pub fn id(&self) -> String {
        format!("{}/{}", self.target, self.name)
    }

    /// What its `source` is written in.
    pub fn language(&self) -> Language {
        self.route.language()
    }

    /// The extension of its image. A ready one keeps its own.
    pub fn image_extension(&self) -> &'static str {
        let ready = match &self.route {
            Route::Image { source, .. } => extension(source),
            Route::Command(command) => extension(&command.output),
            _ => String::new(),
        };
        self.machine
            .images
            .iter()
            .find(|it| **it == ready)
            .map_or(self.machine.extension(), |it| it)
    }

    /// The installed assembler that builds it, if the manifest names one.
    pub fn toolchain(&self) -> Option<Toolchain> {
        self.route.toolchain().map(|toolchain| **toolchain)
    }

    pub(crate) fn allows(&self, fault: FaultKind) -> bool {
        self.allow.contains(&AllowedFault(fault))
    }
}
