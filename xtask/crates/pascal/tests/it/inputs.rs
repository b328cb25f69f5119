//! Builds the compiler's input from files and flags.

use std::fs;
use std::path::{Path, PathBuf};

use retro_pascal::hir::Program;
use retro_pascal::{AssetFile, Diagnostic, Input, Source, check};

/// A path from the repository's root.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path)
}

/// A path from this crate's `tests` folder.
pub fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// `flags` are as on the command line, with paths from `folder`.
pub fn input(text: impl AsRef<[u8]>, folder: &Path, flags: &[&str]) -> Input {
    let mut input = Input::new(Source::new("test.nsp", text));
    for pair in flags.chunks(2) {
        let file = Some(AssetFile::new(pair[1], fs::read(folder.join(pair[1]))));
        match pair[0] {
            "--chr" => input.chr = file,
            "--nametable" => input.nametable = file,
            "--nametable-tiles" => input.nametable_tiles = file,
            "--nametable-attributes" => input.nametable_attributes = file,
            "--collision-map" => input.collision_map = file,
            "--metasprite" => input.metasprites.extend(file),
            "--mirroring" => input.mirroring = Some(pair[1].to_owned()),
            flag => panic!("unknown flag {flag}"),
        }
    }
    input
}

/// The checked program; panics with the errors if there are any.
pub fn accepted(input: &Input) -> Program {
    check(input)
        .unwrap_or_else(|errors| panic!("{}", Diagnostic::render_all(&errors, &input.source)))
}
