//! What the compiler is given. The caller reads the files; this crate judges the outcome.

use std::io;

use crate::Source;

/// A program and its options, one field per command-line flag.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The program.
    pub source: Source,
    /// `--chr`
    pub chr: Option<AssetFile>,
    /// `--nametable`
    pub nametable: Option<AssetFile>,
    /// `--nametable-tiles`
    pub nametable_tiles: Option<AssetFile>,
    /// `--nametable-attributes`
    pub nametable_attributes: Option<AssetFile>,
    /// `--collision-map`
    pub collision_map: Option<AssetFile>,
    /// Each `--metasprite`, in the order given.
    pub metasprites: Vec<AssetFile>,
    /// `--mirroring`, as the user typed it.
    pub mirroring: Option<String>,
}

impl Input {
    /// A program with no assets and the default mirroring.
    pub fn new(source: Source) -> Input {
        Input { source, ..Input::default() }
    }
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
