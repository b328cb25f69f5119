//! Finding the file that an include names. Assembly and BASIC share these rules.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, InputKind, Program, Reader, files};

/// Includes may nest this deep, as in the linked assembler.
pub(crate) const MAX_INCLUDE_DEPTH: usize = 64;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Includes {
    /// Searched after the including file's folder: the source's, `include_paths`, the project's.
    pub folders: Vec<Utf8PathBuf>,
    pub generated: Vec<GeneratedInclude>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SourceFile {
    pub path: Utf8PathBuf,
    pub text: String,
}

/// Any source includes one of these by its bare name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GeneratedInclude {
    pub name: String,
    pub text: String,
}

impl Includes {
    pub fn of(program: &Program, generated: Vec<GeneratedInclude>) -> Self {
        let beside = program
            .route
            .assembling()
            .source()
            .map(|source| folder_of(&files::normalise(&**source)));
        let named = program.route.include_paths().iter().map(|folder| files::normalise(&**folder));
        Self {
            folders: beside.into_iter().chain(named).chain([Utf8PathBuf::new()]).collect(),
            generated,
        }
    }

    /// The source that `request` means in the file `from`.
    pub fn text(
        &self,
        reader: &mut Reader,
        request: &str,
        from: &Utf8Path,
    ) -> Result<SourceFile, Diagnostic> {
        let generated = self.generated.iter().find(|include| include.name == request);
        for path in self.candidates(request, from) {
            let built_in = framework_file(&path);
            let text = match (reader.optional_text(&path)?, built_in) {
                (Some(_), _) if generated.is_some() => {
                    let message = format!("`{request}` is both a case table and the file `{path}`");
                    return Err(Diagnostic::error(message).with_help("rename one of them"));
                }
                (Some(text), _) => text,
                (None, Some(text)) => files::decode(text.as_bytes()),
                (None, None) => continue,
            };
            if built_in.is_some_and(|built_in| built_in.lines().eq(text.lines())) {
                reader.note(&path, InputKind::Framework, text.as_bytes());
            }
            return Ok(SourceFile { path, text });
        }
        let GeneratedInclude { name, text } =
            generated.ok_or_else(|| self.not_found(reader, request, from))?;
        reader.note(name.as_ref(), InputKind::Generated, text.as_bytes());
        Ok(SourceFile { path: name.into(), text: text.clone() })
    }

    pub fn bytes(
        &self,
        reader: &mut Reader,
        request: &str,
        from: &Utf8Path,
    ) -> Result<(Utf8PathBuf, Vec<u8>), Diagnostic> {
        for path in self.candidates(request, from) {
            if let Some(bytes) = reader.optional_bytes(&path)? {
                return Ok((path, bytes));
            }
        }
        Err(self.not_found(reader, request, from))
    }

    pub fn candidates(&self, request: &str, from: &Utf8Path) -> Vec<Utf8PathBuf> {
        let mut paths = Vec::new();
        for folder in [folder_of(from)].iter().chain(&self.folders) {
            let path = files::normalise(folder.join(request));
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths
    }

    fn not_found(&self, reader: &Reader, request: &str, from: &Utf8Path) -> Diagnostic {
        let candidates = self.candidates(request, from);
        let tried: Vec<_> = candidates.iter().map(|path| format!("`{path}`")).collect();
        let framework = retro_framework::FILES.iter().map(|(name, _)| format!("framework/{name}"));
        let generated = self.generated.iter().map(|include| include.name.clone());
        let mut known: Vec<_> = framework.chain(generated).collect();
        let prefix = folder_of(request.as_ref());
        let beside = reader.neighbours(&candidates[0]).into_iter();
        known.extend(beside.map(|name| prefix.join(name).into_string()));
        Diagnostic::error(format!("cannot find `{request}`\nlooked for {}", tried.join(", ")))
            .suggesting(request, known.iter().map(String::as_str))
    }
}

pub(crate) fn folder_of(path: &Utf8Path) -> Utf8PathBuf {
    path.parent().map(Utf8Path::to_owned).unwrap_or_default()
}

/// The built-in file that a path such as `framework/nes/nrom.cfg` names.
pub(crate) fn framework_file(path: &Utf8Path) -> Option<&'static str> {
    retro_framework::file(path.as_str().strip_prefix("framework/")?)
}
