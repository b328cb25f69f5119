//! The folder that a group works in. It stays in `target/tmp/speed` afterwards, for profiling.

use std::{ffi::OsStr, fs, process::Command};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use retro_workflow::{Artifact, Project};

use crate::timing::{self, Usage};

pub const SPECTRUM: &str = "zx-spectrum-48k";
pub const NES: &str = "nes-ntsc";
pub const NES_PAL: &str = "nes-pal";

pub struct Scratch {
    pub root: Utf8PathBuf,
}

/// A path in this repository.
pub fn repository(path: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

impl Scratch {
    pub fn new(group: &str) -> Result<Self> {
        let scratch =
            Self { root: Utf8Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed").join(group) };
        scratch.empty("")?;
        Ok(scratch)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        Ok(std::fs::write(path, bytes)?)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        fs::read(self.root.join(path)).with_context(|| format!("cannot read `{path}`"))
    }

    /// Copies a file or folder of the repository to the same path here.
    pub fn copy(&self, path: &str) -> Result<()> {
        let from = repository(path);
        if from.is_file() {
            return self.write(path, fs::read(from)?);
        }
        from.read_dir_utf8()?
            .try_for_each(|entry| self.copy(&format!("{path}/{}", entry?.file_name())))
    }

    /// Leaves a folder there with nothing in it.
    pub fn empty(&self, path: &str) -> Result<()> {
        let folder = self.root.join(path);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        Ok(fs::create_dir_all(folder)?)
    }

    /// Writes `targets/NAME.toml`.
    pub fn target(&self, name: &str, machine: &str, programs: &str) -> Result<()> {
        self.write(&format!("targets/{name}.toml"), format!("machine = {machine:?}\n{programs}"))
    }

    /// Builds a target's first program without timing it, to learn its bytes and addresses.
    pub fn build(&self, target: &str) -> Result<Artifact> {
        let project = Project::discover(&self.root)?;
        let program = project.programs().find(|program| program.target == target);
        let program = program.with_context(|| format!("no target `{target}`"))?;
        retro_workflow::build(&project, program).map_err(Into::into)
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.root);
        command
    }

    pub fn retro(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_cargo-retro"), arguments)
    }

    /// Runs our binary on `build/` as it stands.
    pub fn warm(&self, arguments: &str) -> Result<(Usage, String)> {
        timing::run(&mut self.retro(arguments))
    }

    /// Runs our binary with no outputs and nothing cached.
    pub fn cold(&self, arguments: &str) -> Result<Usage> {
        self.empty("build")?;
        Ok(self.warm(arguments)?.0)
    }
}
