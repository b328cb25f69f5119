//! What the compiler is given. The caller reads the files; this crate judges the outcome.

use std::io;

use retro_art::SheetLayout;

use crate::external::Needs;
use crate::{AssetList, Mirroring, Source, UnknownMirroring};

/// A program and its assets.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The program.
    pub source: Source,
    /// The files that go into the ROM with it.
    pub assets: AssetList<AssetFile>,
    /// How the pictures among them are cut up.
    pub layouts: Layouts,
    /// The outcome of parsing `--mirroring`. A mistake is reported with the program's other errors.
    pub mirroring: Option<Result<Mirroring, UnknownMirroring>>,
}

impl Input {
    /// A program with no assets and the default mirroring.
    pub fn new(source: Source) -> Input {
        Input { source, ..Input::default() }
    }
}

/// What is said about a program's pictures, beyond their paths.
#[derive(Clone, Debug, Default)]
pub struct Layouts {
    /// One for each sprite sheet, in their order. A sheet with none has the defaults.
    pub sheets: Vec<SheetLayout>,
    /// The characters of the font's cells, if they are not in ASCII order.
    pub font_characters: Option<String>,
}

/// How to compile it.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Routines, by name in any case, that stay whole and callable so that a contract can name
    /// them. Any other may be inlined or dropped. Names that match no routine are ignored.
    pub entry_points: Vec<String>,
    /// What the assembly of the `external` routines needs.
    pub external: Needs,
    /// Makes a build with probes in it, which is only for running beside the real one.
    pub probing: Option<Probing>,
    /// For tests: verifies the IR after every pass, and panics if it is malformed.
    pub verify_ir: bool,
    /// For developers: keeps the IR after every pass, as text in `Compiled::ir`.
    pub print_ir: bool,
}

/// Which probes to put in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Probing {
    /// Whether to mark lines and branch directions, besides checking indexes.
    pub marks: bool,
    /// A large program has no room for them all. A build has every `parts`th, from the `part`th.
    pub part: usize,
    pub parts: usize,
}

/// An asset's name and the outcome of reading it.
#[derive(Clone, Debug)]
pub struct AssetFile {
    /// What diagnostics call the file.
    pub name: String,
    /// Its bytes, or why there are none.
    pub content: Result<Vec<u8>, ReadError>,
}

impl AssetFile {
    /// Takes what `std::fs::read` returned.
    pub fn new(name: impl Into<String>, read: io::Result<Vec<u8>>) -> AssetFile {
        let content = read.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => ReadError::NotFound,
            _ => ReadError::Unreadable(error.to_string()),
        });
        AssetFile { name: name.into(), content }
    }
}

/// Why an asset could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// There is no such file.
    NotFound,
    /// Any other failure, in the system's words.
    Unreadable(String),
}
