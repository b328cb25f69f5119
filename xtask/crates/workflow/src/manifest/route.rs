//! The ways in which a program is built. Each holds the keys that it uses, and no others.

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use retro_machines::Cpu;
use retro_pascal::{AssetList, Layouts, Mirroring};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Machine;
use crate::{Located, files};

/// A path as the manifest writes it.
type Path = Located<String>;

#[derive(Debug, Clone)]
pub(crate) enum Route {
    Linked(Assembly),
    Toolchain {
        assembly: Assembly,
        toolchain: Located<Toolchain>,
        args: Vec<String>,
        objects: Vec<Path>,
        timeout_seconds: u32,
    },
    Basic {
        source: Path,
        include_paths: Vec<Path>,
    },
    Pascal(Box<Pascal>),
    Command(Command),
    Image {
        source: Path,
        symbols: Vec<Path>,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Assembly {
    pub source: Path,
    /// The assembler whose syntax it has, if the manifest names one.
    pub syntax: Option<Toolchain>,
    pub include_paths: Vec<Path>,
    pub defines: IndexMap<Located<String>, Define>,
    /// Like the next two, only for a cartridge.
    pub linker_config: Option<Path>,
    pub chr: Option<Path>,
    pub mirroring: Option<Located<Mirroring>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Pascal {
    pub source: Path,
    /// How the source of its `external` routines is assembled.
    pub external: Option<Route>,
    pub assets: AssetList<Path>,
    pub defines: Vec<(String, retro_pascal::Define)>,
    pub layouts: Layouts,
    pub mirroring: Option<Mirroring>,
}

#[derive(Debug, Clone)]
pub(crate) struct Command {
    /// The program, then its arguments.
    pub words: Located<Vec<String>>,
    pub source: Option<Path>,
    pub language: Language,
    pub output: Path,
    pub inputs: Vec<Path>,
    pub symbols: Vec<Path>,
    pub timeout_seconds: u32,
}

/// What a program's `source` is written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Language {
    /// Z80 or 6502 assembly.
    Assembly,
    /// Sinclair BASIC.
    Basic,
    /// NES Pascal.
    Pascal,
    /// A ready `.tap` or `.nes`, or a command with no `source`.
    Image,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "a comment here would change the schema")]
pub enum Toolchain {
    Pasmo,
    Sjasmplus,
    /// ca65 and ld65.
    Ca65,
}

/// A whole number; `true` is 1 and `false` is 0.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number, true or false")]
pub enum Define {
    Number(i32),
    Flag(bool),
}

impl Define {
    pub fn value(self) -> i32 {
        match self {
            Self::Number(number) => number,
            Self::Flag(flag) => flag.into(),
        }
    }
}

impl From<Define> for retro_pascal::Define {
    fn from(define: Define) -> Self {
        match define {
            Define::Number(number) => Self::Number(number),
            Define::Flag(flag) => Self::Flag(flag),
        }
    }
}

impl Route {
    /// How long an outside tool may run, unless the manifest says otherwise.
    pub const DEFAULT_TIMEOUT_SECONDS: u32 = 120;

    pub fn language(&self) -> Language {
        match self {
            Self::Linked(_) | Self::Toolchain { .. } => Language::Assembly,
            Self::Basic { .. } => Language::Basic,
            Self::Pascal(_) => Language::Pascal,
            Self::Command(command) => command.language,
            Self::Image { .. } => Language::Image,
        }
    }

    pub fn source(&self) -> Option<&Path> {
        match self {
            Self::Linked(assembly) | Self::Toolchain { assembly, .. } => Some(&assembly.source),
            Self::Basic { source, .. } | Self::Image { source, .. } => Some(source),
            Self::Pascal(pascal) => Some(&pascal.source),
            Self::Command(command) => command.source.as_ref(),
        }
    }

    /// The route of a Pascal program's external routines, or else this one.
    pub fn assembling(&self) -> &Self {
        match self {
            Self::Pascal(pascal) => pascal.external.as_ref().unwrap_or(self),
            _ => self,
        }
    }

    pub fn assembly(&self) -> Option<&Assembly> {
        match self.assembling() {
            Self::Linked(assembly) | Self::Toolchain { assembly, .. } => Some(assembly),
            _ => None,
        }
    }

    pub fn toolchain(&self) -> Option<&Located<Toolchain>> {
        if let Self::Toolchain { toolchain, .. } = self.assembling() {
            Some(toolchain)
        } else {
            None
        }
    }

    pub fn include_paths(&self) -> &[Path] {
        match self.assembling() {
            Self::Linked(assembly) | Self::Toolchain { assembly, .. } => &assembly.include_paths,
            Self::Basic { include_paths, .. } => include_paths,
            Self::Pascal(_) | Self::Command(_) | Self::Image { .. } => &[],
        }
    }

    /// What the manifest adds to a real assembler's arguments.
    pub fn args(&self) -> &[String] {
        if let Self::Toolchain { args, .. } = self.assembling() { args } else { &[] }
    }

    /// What is linked with the source.
    pub fn objects(&self) -> &[Path] {
        if let Self::Toolchain { objects, .. } = self.assembling() { objects } else { &[] }
    }

    pub fn command(&self) -> Option<&Command> {
        if let Self::Command(command) = self { Some(command) } else { None }
    }

    /// How long its outside tool may run, if it has one.
    pub fn timeout_seconds(&self) -> Option<u32> {
        match self.assembling() {
            Self::Toolchain { timeout_seconds, .. }
            | Self::Command(Command { timeout_seconds, .. }) => Some(*timeout_seconds),
            Self::Linked(_) | Self::Basic { .. } | Self::Pascal(_) | Self::Image { .. } => None,
        }
    }

    /// The files that its keys name, apart from a command's words, `inputs` and `output`.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let others: Vec<_> = match self {
            Self::Linked(assembly) | Self::Toolchain { assembly, .. } => {
                assembly.linker_config.iter().chain(&assembly.chr).collect()
            }
            Self::Basic { .. } => Vec::new(),
            Self::Pascal(pascal) => pascal
                .assets
                .iter()
                .chain(pascal.external.as_ref().and_then(Self::source))
                .collect(),
            Self::Command(Command { symbols, .. }) | Self::Image { symbols, .. } => {
                symbols.iter().collect()
            }
        };
        self.source().into_iter().chain(others).chain(self.objects())
    }
}

impl Command {
    /// What its `inputs` patterns pass over, since it is written and not read.
    pub fn not_inputs(&self) -> Vec<Utf8PathBuf> {
        let written =
            self.symbols.iter().chain([&self.output]).map(|path| files::normalise(&**path));
        written.chain(["build".into(), "verification".into()]).collect()
    }
}

impl Language {
    pub(super) fn of(source: Option<&Path>, root: &Utf8Path) -> Self {
        // `.z80` names both snapshots and assembly, and text has no zero byte unless it is UTF-16.
        let is_binary = |source: &Path| {
            let bytes = crate::files::read(&root.join(source.as_str())).unwrap_or_default();
            bytes.contains(&0) && encoding_rs::Encoding::for_bom(&bytes).is_none()
        };
        match source.map(|source| extension(source)).as_deref() {
            Some("z80") if !source.is_some_and(is_binary) => Self::Assembly,
            Some("bas") => Self::Basic,
            Some("nsp") => Self::Pascal,
            Some(other) if Machine::all().any(|it| it.images.contains(&other)) => Self::Image,
            None => Self::Image,
            Some(_) => Self::Assembly,
        }
    }
}

impl Toolchain {
    pub(super) fn cpu(self) -> Cpu {
        match self {
            Self::Pasmo | Self::Sjasmplus => Cpu::Z80,
            Self::Ca65 => Cpu::Mos6502,
        }
    }
}

pub(crate) fn extension(path: &str) -> String {
    Utf8Path::new(path).extension().unwrap_or_default().to_ascii_lowercase()
}
