//! Building a project's programs from a Cargo build script.

use std::{collections::BTreeSet, env};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{Artifact, Dependencies, Diagnostic, Diagnostics, Project, Selection, build};

/// Builds programs into `OUT_DIR/TARGET/NAME.tap` or `.nes`, and tells Cargo what they were built
/// from, so that it runs the script again when any include or asset changes.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), retro_workflow::Diagnostics> {
///     retro_workflow::BuildScript::new().program("game").run()?;
///     Ok(())
/// }
/// ```
#[derive(Debug, Clone, Default)]
pub struct BuildScript {
    folder: Utf8PathBuf,
    selection: Selection,
}

impl BuildScript {
    /// Every program of the nearest project at or above the package.
    pub fn new() -> Self {
        Self::default()
    }

    /// Looks for the project from another folder, relative to the package.
    pub fn project(self, folder: impl Into<Utf8PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// Narrows the build to a program's name or glob. Several add up.
    pub fn program(mut self, name: impl Into<String>) -> Self {
        self.selection.names.push(name.into());
        self
    }

    /// Narrows the build to a target. Several add up.
    pub fn target(mut self, name: impl Into<String>) -> Self {
        self.selection.targets.push(name.into());
        self
    }

    /// Builds, and prints Cargo's instructions. The error holds every program's failures.
    pub fn run(&self) -> Result<Vec<Artifact>, Diagnostics> {
        let out_dir = cargo_folder("OUT_DIR")?;
        let package = cargo_folder("CARGO_MANIFEST_DIR")?;
        let project = Project::discover(package.join(&self.folder))?.with_build_dir(out_dir);
        let (mut artifacts, mut errors) = (Vec::new(), Vec::new());
        let mut watched = BTreeSet::from([project.root().join("targets")]);
        for program in project.select(&self.selection)? {
            match build(&project, program) {
                Ok(artifact) => {
                    watched.extend(paths_to_watch(&project, &artifact.dependencies));
                    artifacts.push(artifact);
                }
                Err(found) => errors.extend(found.0),
            }
        }
        // Cargo always runs a script again after a failure.
        Diagnostics::check(errors)?;
        watched.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
        for warning in artifacts.iter().flat_map(|artifact| &artifact.warnings) {
            warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
        }
        Ok(artifacts)
    }
}

fn cargo_folder(variable: &str) -> Result<Utf8PathBuf, Diagnostic> {
    env::var(variable).map(Utf8PathBuf::from).map_err(|error| {
        Diagnostic::error(format!("cannot read `{variable}`: {error}"))
            .with_help("outside a build script, use `Project::discover` and `build`")
    })
}

/// Cargo takes a missing path for one that always changes, and a folder for all that is below it.
fn paths_to_watch(project: &Project, dependencies: &Dependencies) -> Vec<Utf8PathBuf> {
    let (root, out_dir) = (project.root(), project.build_dir());
    let always = out_dir.join("always-run");
    let is_quiet = |folder: &Utf8Path| folder.is_dir() && !out_dir.starts_with(folder);
    let mut paths = Vec::new();
    for path in dependencies.paths().map(|path| root.join(path)) {
        // A file that was looked for and not found would appear in its folder.
        let folder = || path.parent().filter(|folder| is_quiet(folder)).map(Utf8Path::to_owned);
        paths.extend(if path.exists() { Some(path.clone()) } else { folder() });
    }
    paths.retain(|path| !path.starts_with(out_dir));
    let searched = dependencies.searched_folders().map(|folder| root.join(folder));
    paths.extend(
        searched.map(|path| if out_dir.starts_with(&path) { always.clone() } else { path }),
    );
    paths.extend(dependencies.tool_paths(root));
    paths.extend((!dependencies.are_complete()).then_some(always));
    paths
}
