//! Builds the compiler's input from files and flags, and assembles its output.

use std::fs;
use std::path::{Path, PathBuf};

use asm198x::AssemblyResult;
use asm198x::source::MemoryLoader;
use retro_pascal::hir::Program;
use retro_pascal::{
    AssetFile, AssetList, Compiled, Diagnostic, Input, Options, Source, check, compile,
};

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
    let all = |flag| flags.chunks(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1]);
    let read = |name| AssetFile::new(name, fs::read(folder.join(name)));
    Input {
        source: Source::new("test.nsp", text),
        assets: AssetList::from_fn(|kind| all(kind.flag()).map(read).collect()),
        mirroring: all("--mirroring").next().map(str::parse),
        ..Input::default()
    }
}

/// The options of every test: the IR is verified after each pass.
pub fn options() -> Options {
    Options { verify_ir: true, ..Options::default() }
}

/// The input that a `[[program]]` of a manifest names.
pub fn listed_input(program: &toml_edit::Table) -> Input {
    let mut flags = Vec::new();
    let files =
        [("chr", "--chr"), ("nametable", "--nametable"), ("collision_map", "--collision-map")];
    for (key, flag) in files {
        flags.extend(program.get(key).into_iter().flat_map(|path| [flag, path.as_str().unwrap()]));
    }
    for path in program.get("metasprites").into_iter().flat_map(|list| list.as_array().unwrap()) {
        flags.extend(["--metasprite", path.as_str().unwrap()]);
    }
    let text = fs::read(in_repository(program["source"].as_str().unwrap())).unwrap();
    input(text, &in_repository(""), &flags)
}

/// The checked program; panics with the errors if there are any.
pub fn accepted(input: &Input) -> Program {
    check(input)
        .unwrap_or_else(|errors| panic!("{}", Diagnostic::render_all(&errors, &input.source)))
}

/// What the whole compiler has against a program; nothing if it makes a ROM.
pub fn errors_of(input: &Input) -> Vec<Diagnostic> {
    compile(input, &options()).err().unwrap_or_default()
}

/// The ROM, with the `extra` assembly after the program's own.
pub fn assemble(compiled: &Compiled, extra: &str) -> AssemblyResult {
    let (source, loader) = (compiled.assembly_with_chr() + extra, MemoryLoader::new());
    asm198x::assemble_ca65_files_with_config(&source, "test.asm", &loader, &compiled.linker_config)
        .unwrap_or_else(|error| panic!("{error}"))
}
