//! A project: a folder with `targets/`, and the programs that its manifests declare.

mod manifest;
mod names;
mod recipe;
mod selection;

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use camino::{Utf8Path, Utf8PathBuf};

pub use manifest::{Define, Machine, Program, Target, Toolchain, manifest_schema};
pub use names::check_name;
pub use recipe::Language;
pub(crate) use recipe::extension;
pub use selection::{Selection, Shard};

use crate::{Diagnostic, Diagnostics, Reader, files};

const BUILD_DIR: &str = "build";
const MAX_REPORTED_MISTAKES: usize = 100;

#[derive(Debug, Clone)]
pub struct Project {
    root: Utf8PathBuf,
    build_dir: Utf8PathBuf,
    targets: Vec<Target>,
    caches: bool,
}

impl Project {
    /// Opens the nearest project at or above `folder`, and reports every manifest that is wrong.
    pub fn discover(folder: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        let root = Self::find_root(folder)?;
        let (mut targets, mut errors) = (Vec::new(), Vec::new());
        for path in manifest_paths(&root)? {
            match Target::load(&root, &path) {
                Ok(target) => targets.push(target),
                Err(found) => errors.extend(found.0),
            }
        }
        errors.extend(names::clashes(&targets));
        errors.truncate(MAX_REPORTED_MISTAKES);
        Diagnostics::check(errors)?;
        label_programs(&mut targets);
        Ok(Self { build_dir: root.join(BUILD_DIR), root, targets, caches: true })
    }

    /// Removes the images of the targets that [`Self::discover`] found `mistakes` in, since they
    /// can no longer be brought up to date. An image of ours has a `.sym` beside it.
    pub fn discard_images(root: &Utf8Path, mistakes: &Diagnostics) {
        let manifests = mistakes.0.iter().filter_map(|mistake| mistake.place.as_ref());
        let targets: HashSet<_> = manifests.filter_map(|place| place.file.file_stem()).collect();
        for target in targets.into_iter().filter(|name| check_name(name).is_ok()) {
            let outputs = root.join(BUILD_DIR).join(target).read_dir_utf8();
            for path in outputs.into_iter().flatten().flatten().map(|entry| entry.into_path()) {
                let is_image = matches!(path.extension(), Some("tap" | "nes"));
                if is_image && path.with_extension("sym").exists() {
                    // The manifest's mistake is the error to report.
                    _ = files::remove(&path);
                }
            }
        }
    }

    /// The nearest folder at or above `folder` that has `targets/`, as an absolute path.
    pub fn find_root(folder: impl AsRef<Path>) -> Result<Utf8PathBuf, Diagnostic> {
        let folder = folder.as_ref();
        let start = dunce::canonicalize(folder)
            .and_then(|path| Utf8PathBuf::try_from(path).map_err(|error| error.into_io_error()))
            .map_err(|error| {
                Diagnostic::error(format!("cannot open `{}`: {error}", folder.display()))
            })?;
        let root = start.ancestors().find(|folder| folder.join("targets").is_dir());
        root.map(Utf8Path::to_owned).ok_or_else(|| {
            Diagnostic::error(format!("no `targets` folder in `{start}` or above it"))
                .with_help("start a project with `cargo retro init DIR --machine MACHINE`")
        })
    }

    /// Sends outputs somewhere other than `build/`.
    pub fn with_build_dir(self, folder: impl AsRef<Utf8Path>) -> Self {
        Self { build_dir: self.root.join(folder), ..self }
    }

    /// Makes every step do its work, whatever was kept from earlier runs.
    pub fn without_cache(self) -> Self {
        Self { caches: false, ..self }
    }

    /// Absolute, like the next.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    pub fn build_dir(&self) -> &Utf8Path {
        &self.build_dir
    }

    /// A path as messages show it: relative to the project if it is inside.
    pub fn relative(&self, path: &Utf8Path) -> Utf8PathBuf {
        files::normalise(path.strip_prefix(&self.root).unwrap_or(path))
    }

    pub fn reader(&self) -> Reader {
        Reader::new(&self.root)
    }

    /// In order of name.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Target by target, in the order written.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.targets.iter().flat_map(Target::programs)
    }

    /// # Panics
    /// If the program belongs to another project.
    pub fn target_of(&self, program: &Program) -> &Target {
        let found = self.targets.iter().find(|target| target.name == program.target);
        found.expect("the program is one of this project's")
    }

    pub(crate) fn caches(&self) -> bool {
        self.caches
    }
}

fn manifest_paths(root: &Utf8Path) -> Result<Vec<Utf8PathBuf>, Diagnostic> {
    let unreadable = |error| Diagnostic::error(format!("cannot read `targets`: {error}"));
    let mut paths = Vec::new();
    for entry in root.join("targets").read_dir_utf8().map_err(unreadable)? {
        let name = entry.map_err(unreadable)?.file_name().to_owned();
        // Editors and archivers leave hidden twins, such as `.#nes.toml` and `._nes.toml`.
        if !name.starts_with('.') && name.to_ascii_lowercase().ends_with(".toml") {
            paths.push(Utf8PathBuf::from(format!("targets/{name}")));
        }
    }
    paths.sort_by(|a, b| a.file_stem().cmp(&b.file_stem()));
    Ok(paths)
}

fn label_programs(targets: &mut [Target]) {
    let mut uses = HashMap::<String, usize>::new();
    for program in targets.iter().flat_map(Target::programs) {
        *uses.entry(program.name.value.clone()).or_default() += 1;
    }
    for program in targets.iter_mut().flat_map(|target| &mut target.program) {
        let unique = uses[&program.name.value] == 1;
        program.label = if unique { program.name.value.clone() } else { program.id() };
    }
}
