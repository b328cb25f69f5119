//! Reading a project's files while noting what was read, for the evidence and for the cache.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, files};

/// Reads files by their paths in the project. Whatever can change a cached result has to be read
/// through one of these.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reader {
    root: Utf8PathBuf,
    inputs: BTreeMap<Utf8PathBuf, Input>,
    dependencies: Dependencies,
}

/// Something that went into a build, with an identity that is the same in every checkout.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// Relative to the project, with forward slashes.
    pub path: Utf8PathBuf,
    pub kind: InputKind,
    /// For text, of what [`files::decode`] gives, so line ends and a byte-order mark do not count.
    pub sha256: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    Text,
    Binary,
    /// One of the files built into the tool, as `framework/…`.
    Framework,
    /// An include that the tool made from the manifest.
    Generated,
}

/// The state of the disk that a result was worked out from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependencies {
    /// Each file's hash, or nothing for one that was looked for and was not there.
    files: BTreeMap<Utf8PathBuf, Option<String>>,
    /// What each of a command's `inputs` patterns matched.
    globs: BTreeMap<String, BTreeSet<Utf8PathBuf>>,
    /// The executable that each outside tool's name led to.
    tools: BTreeMap<String, String>,
    /// Something else counted too, such as whatever `make` decided to read.
    incomplete: bool,
}

impl Reader {
    pub fn new(root: impl Into<Utf8PathBuf>) -> Self {
        Self { root: root.into(), inputs: BTreeMap::new(), dependencies: Dependencies::default() }
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// A text file, as [`files::decode`] reads it. The error has no place: blame the value that
    /// named the file.
    pub fn text(&mut self, path: impl AsRef<Utf8Path>) -> Result<String, Diagnostic> {
        self.optional_text(&path)?.ok_or_else(|| self.not_found(path.as_ref()))
    }

    pub fn bytes(&mut self, path: impl AsRef<Utf8Path>) -> Result<Vec<u8>, Diagnostic> {
        self.optional_bytes(&path)?.ok_or_else(|| self.not_found(path.as_ref()))
    }

    /// A text file that need not exist. Its absence is noted too.
    pub fn optional_text(
        &mut self,
        path: impl AsRef<Utf8Path>,
    ) -> Result<Option<String>, Diagnostic> {
        let text = self.watch(path.as_ref())?.map(|bytes| files::decode(&bytes));
        Ok(text.inspect(|text| self.note(path.as_ref(), InputKind::Text, text.as_bytes())))
    }

    pub fn optional_bytes(
        &mut self,
        path: impl AsRef<Utf8Path>,
    ) -> Result<Option<Vec<u8>>, Diagnostic> {
        let bytes = self.watch(path.as_ref())?;
        Ok(bytes.inspect(|bytes| self.note(path.as_ref(), InputKind::Binary, bytes)))
    }

    /// What has been read, in order of path.
    pub fn inputs(&self) -> Vec<Input> {
        self.inputs.values().cloned().collect()
    }

    pub fn dependencies(&self) -> &Dependencies {
        &self.dependencies
    }

    /// Takes over what another result depends on, such as an artifact.
    pub fn depend_on(&mut self, other: &Dependencies) {
        for (path, hash) in &other.files {
            self.dependencies.add(path.clone(), hash.clone());
        }
        self.dependencies.globs.extend(other.globs.clone());
        self.dependencies.tools.extend(other.tools.clone());
        self.dependencies.incomplete |= other.incomplete;
    }

    /// Says that the result depends on more than was read here, so it is never cached.
    pub fn mark_incomplete(&mut self) {
        self.dependencies.incomplete = true;
    }

    /// Reads a file that the result depends on but that is not among its inputs.
    pub(crate) fn watch(&mut self, path: &Utf8Path) -> Result<Option<Vec<u8>>, Diagnostic> {
        let path = files::normalise(path);
        let bytes = match files::read(&self.root.join(&path)) {
            Ok(bytes) => Some(bytes),
            Err(error) if files::is_absence(&error) => None,
            Err(error) => {
                self.mark_incomplete();
                return Err(Diagnostic::error(format!("cannot read `{path}`: {error}")));
            }
        };
        self.dependencies.add(path, bytes.as_ref().map(files::sha256));
        Ok(bytes)
    }

    pub(crate) fn note(&mut self, path: &Utf8Path, kind: InputKind, content: &[u8]) {
        let path = files::normalise(path);
        self.inputs.insert(path.clone(), Input { path, kind, sha256: files::sha256(content) });
    }

    fn not_found(&self, path: &Utf8Path) -> Diagnostic {
        let folder = path.parent().unwrap_or(path);
        let entries = self.root.join(folder).read_dir_utf8().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_owned()).collect();
        names.sort();
        Diagnostic::error(format!("cannot find `{path}`"))
            .suggesting(path.file_name().unwrap_or(""), names.iter().map(String::as_str))
    }
}

impl Dependencies {
    /// Every file that was read or looked for, relative to the project.
    pub fn paths(&self) -> impl Iterator<Item = &Utf8Path> {
        self.files.keys().map(Utf8PathBuf::as_path)
    }

    /// Whether nothing that counts has changed.
    pub fn are_current(&self, root: &Utf8Path) -> bool {
        let unchanged =
            |(path, hash): (&Utf8PathBuf, &Option<String>)| match files::read(&root.join(path)) {
                Ok(bytes) => hash.as_ref().is_some_and(|hash| *hash == files::sha256(bytes)),
                Err(error) => files::is_absence(&error) && hash.is_none(),
            };
        !self.incomplete && self.files.iter().all(unchanged)
    }

    fn add(&mut self, path: Utf8PathBuf, hash: Option<String>) {
        // A file that changed between two reads leaves a result that belongs to neither version.
        self.incomplete |= self.files.insert(path, hash.clone()).is_some_and(|old| old != hash);
    }
}
