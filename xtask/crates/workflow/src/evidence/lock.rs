//! Commands that run at once take turns at `verification/`.

use std::fs::{self, File};
use std::io;

use crate::{Diagnostic, Project};

/// Held until it is dropped, or until the process ends in any way.
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    /// For reading a record of several files.
    pub fn shared(project: &Project) -> Result<Self, Diagnostic> {
        Self::take(project, File::lock_shared)
    }

    /// For recording.
    pub fn exclusive(project: &Project) -> Result<Self, Diagnostic> {
        Self::take(project, File::lock)
    }

    fn take(project: &Project, lock: fn(&File) -> io::Result<()>) -> Result<Self, Diagnostic> {
        let path = project.build_dir().join(".verification.lock");
        let take = || {
            fs::create_dir_all(project.build_dir())?;
            let file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            lock(&file).map(|()| Self { _file: file })
        };
        take().map_err(|error| Diagnostic::error(format!("cannot lock `{path}`: {error}")))
    }
}
