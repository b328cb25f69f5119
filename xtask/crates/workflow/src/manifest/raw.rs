//! A manifest as it is written. The comments on fields are also the JSON Schema's descriptions.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    AllowedFault, Budgets, CaseTable, Define, FontSheet, Machine, MeantToFail, PathOr, Routine,
    Run, SpriteSheet, Tolerances, Toolchain,
};
use crate::Located;
use crate::forms::{Expression, OneOrMany};

/// One manifest: a machine and the programs built for it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Target {
    /// The machine that the programs run on.
    pub machine: Machine,
    /// A 16 KiB Spectrum ROM to use in place of the stock one.
    pub rom: Option<Located<String>>,
    /// The baselines that `bench-diff` compares with: `verification/baselines/NAME.toml`.
    #[serde(default)]
    pub baselines: Vec<Located<String>>,
    /// The most that each metric may be, in every program that sets no budget of its own for it.
    #[serde(default)]
    pub budget: Budgets,
    /// How far each metric may grow past a baseline, likewise.
    #[serde(default)]
    pub tolerance: Tolerances,
    /// Case tables, by the name that programs use for them.
    #[serde(default)]
    pub cases: IndexMap<Located<String>, CaseTable>,
    #[serde(default)]
    pub program: Vec<Located<Program>>,
}

/// One program: how to build it, and what to check.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Program {
    /// Names the program in commands, outputs and baselines.
    pub name: Located<String>,
    /// The main file: `.bas` is Sinclair BASIC, `.nsp` is NES Pascal, `.tap` and `.nes` are ready
    /// to run, and anything else is assembly. Like every path, it is relative to the project.
    pub source: Option<Located<String>>,

    /// The linked assembler's dialect for the Spectrum. The default is pasmo's.
    pub syntax: Option<Located<Toolchain>>,
    /// An installed assembler to use in place of the linked one.
    pub toolchain: Option<Located<Toolchain>>,
    /// More sources or `.o` and `.lib` files to link with `source`. Needs `toolchain = "ca65"`.
    #[serde(default)]
    pub objects: Vec<Located<String>>,
    /// More arguments for the `toolchain`'s assembler. With ca65, `-Wl,A,B` gives `A B` to ld65.
    pub args: Option<Located<Vec<String>>>,
    /// Folders searched for includes, after the including file's own.
    #[serde(default)]
    pub include_paths: Vec<Located<String>>,
    /// Constants defined before the first line of the source. In Pascal, `{$IFDEF}` finds those that are not `false`.
    #[serde(default)]
    pub defines: IndexMap<Located<String>, Define>,
    /// An ld65 configuration to use in place of the usual NROM layout.
    pub linker_config: Option<Located<String>>,

    /// The ca65 source of NES Pascal's `external` routines.
    pub external: Option<Located<String>>,

    /// The NES pattern tables: a PNG file of 8×8 tiles, or 8,192 raw bytes.
    pub chr: Option<Located<String>>,
    /// NES Pascal's background: 1,024 bytes.
    pub nametable: Option<Located<String>>,
    /// The background's 960 tile bytes, in place of `nametable`.
    pub nametable_tiles: Option<Located<String>>,
    /// The background's 64 attribute bytes, in place of `nametable`.
    pub nametable_attributes: Option<Located<String>>,
    /// NES Pascal's metasprite files.
    #[serde(default)]
    pub metasprites: Vec<Located<String>>,
    /// NES Pascal's collision map: 30 lines of 32 digits.
    pub collision_map: Option<Located<String>>,
    /// NES Pascal's screens: PNG files of 256×240 pixels.
    #[serde(default)]
    pub screens: Vec<Located<String>>,
    /// NES Pascal's scrolling levels: PNG files made of 16×16 blocks.
    #[serde(default)]
    pub levels: Vec<Located<String>>,
    /// A PNG file of the levels' blocks, which numbers them from 0 in reading order.
    pub blocks: Option<Located<String>>,
    /// A PNG file, 256 pixels wide, that stays above each level.
    pub status_bar: Option<Located<String>>,
    /// A PNG file of letters, in place of the built-in ones.
    pub font: Option<Located<PathOr<FontSheet>>>,
    /// NES Pascal's sprite sheets: PNG files, each of which becomes a metasprite asset.
    #[serde(default)]
    pub sprites: Vec<Located<PathOr<SpriteSheet>>>,
    /// The sprites' own 256 numbered tiles: a PNG file, or 4,096 raw bytes.
    pub sprite_chr: Option<Located<String>>,
    /// `horizontal` or `vertical`.
    pub mirroring: Option<Located<String>>,

    /// A program and its arguments that build `output`. It runs in the project's folder, with no shell.
    pub command: Option<Located<Vec<String>>>,
    /// The `.tap` or `.nes` file that `command` writes.
    pub output: Option<Located<String>>,
    /// Files or globs that cover everything `command` reads. Without them it runs every time.
    #[serde(default)]
    pub inputs: Vec<Located<String>>,
    /// The label or debug files of a ready image, or those that `command` writes.
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMany<String>")]
    pub symbols: Vec<Located<String>>,
    /// How long an outside tool may run. The default is 120.
    pub timeout_seconds: Option<Located<u32>>,

    /// Runs of the whole machine, each from power-on.
    #[serde(default)]
    pub run: Vec<Located<Run>>,
    /// Expressions that hold at every frame of every run, and that `explore` tries to break.
    #[serde(default)]
    pub always: Vec<Located<Expression>>,
    /// The case table that the program includes, and walks through in its first run.
    pub cases: Option<Located<String>>,
    /// The program is wrong on purpose: it is an error unless its checks catch it.
    pub meant_to_fail: Option<Located<MeantToFail>>,
    /// Another program of the target, whose payload this one must equal.
    pub same_payload_as: Option<Located<String>>,
    /// Faults that do not fail the program.
    #[serde(default)]
    pub allow: Vec<AllowedFault>,
    /// The most that each metric may be.
    #[serde(default)]
    pub budget: Budgets,
    /// How far each metric may grow past a baseline.
    #[serde(default)]
    pub tolerance: Tolerances,
    /// It does no work in a frame, so the means of frame cycles leave it out.
    #[serde(default)]
    pub idle: bool,

    /// Routines whose contracts are proved for every input.
    #[serde(default)]
    pub routine: Vec<Located<Routine>>,
}

/// The JSON Schema of a manifest.
pub fn manifest_schema() -> serde_json::Value {
    schemars::schema_for!(Target).to_value()
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Located<String>>, D::Error> {
    let paths = Located::<OneOrMany<String>>::deserialize(deserializer)?;
    Ok(paths.iter().map(|path| paths.with(path.clone())).collect())
}
