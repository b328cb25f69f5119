//! The pictures that a command leaves for a person to look at.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::picture::{Difference, Pixels};
use crate::event::Image;
use crate::{Diagnostic, Program, Project, files};

/// One program's PNG files, held until they are written.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Gallery {
    /// Relative to the project.
    folder: Utf8PathBuf,
    files: Vec<(Utf8PathBuf, ByteBuf)>,
}

impl Gallery {
    pub fn new(project: &Project, program: &Program) -> Self {
        let folder = project.build_dir().join(format!("{}.captures", program.id()));
        Self { folder: project.relative(&folder), files: Vec::new() }
    }

    pub fn add(&mut self, name: &str, file_stem: &str, png: Vec<u8>) -> Image {
        let path = Utf8PathBuf::from(format!("{}/{file_stem}.png", self.folder));
        self.files.push((path.clone(), png.into()));
        Image { name: name.to_owned(), path }
    }

    pub fn add_difference(
        &mut self,
        file_stem: &str,
        expected: &Pixels,
        actual: &Pixels,
        difference: &Difference,
    ) -> Vec<Image> {
        let marked = difference.marked.as_ref().map(|marked| ("difference", marked));
        let images = [("expected", expected), ("actual", actual)].into_iter().chain(marked);
        images
            .map(|(name, it)| self.add(name, &format!("{file_stem}.{name}"), it.to_png()))
            .collect()
    }

    pub fn append(&mut self, other: Self) {
        self.files.extend(other.files);
    }

    /// Leaves just these pictures in the folder, so that none from an old failure looks current.
    pub fn write(&self, root: &Utf8Path) -> Result<(), Diagnostic> {
        let folder = root.join(&self.folder);
        // The pictures behind a link are somebody else's.
        if folder.is_symlink() {
            files::remove(&folder)?;
        }
        let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().ends_with(".png")) {
            if !self.files.iter().any(|(path, _)| path.file_name() == Some(entry.file_name())) {
                files::remove(entry.path())?;
            }
        }
        let files = self.files.iter().map(|(path, png)| (root.join(path), png));
        let mut changed =
            files.filter(|(path, png)| !files::read(path).is_ok_and(|old| old == ***png));
        changed.try_for_each(|(path, png)| files::write_atomic(&path, png))
    }
}
