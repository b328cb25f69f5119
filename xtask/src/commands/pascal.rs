//! `pascal`: the NES Pascal compiler alone, with the original compiler's flags.

use std::num::ParseIntError;

use camino::Utf8PathBuf;
use retro_workflow::{
    AssetList, Define, FontSheet, Layouts, PascalAssets, PascalJob, PascalRom, PathOr, SpriteSheet,
    compile_pascal,
};
use serde_json::json;

use crate::{
    error::{FAILED, Outcome, PASSED},
    output::{self, text::printable},
    report::{Format, json},
};

#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "Relative asset paths start from the source file's folder."
)]
pub struct Args {
    /// The program
    source: Utf8PathBuf,
    /// The ROM to write; OUT.asm, OUT.cfg and OUT.map go beside it
    #[arg(short, long, value_name = "OUT.nes")]
    output: Utf8PathBuf,
    /// The pattern tables: a PNG of tiles, or 8,192 raw bytes
    #[arg(long, value_name = "FILE")]
    chr: Option<String>,
    /// The background: 960 tile bytes, then 64 attribute bytes
    #[arg(long, value_name = "FILE")]
    nametable: Option<String>,
    /// The background's 960 tile bytes, with --nametable-attributes
    #[arg(long, value_name = "FILE")]
    nametable_tiles: Option<String>,
    /// The background's 64 attribute bytes, with --nametable-tiles
    #[arg(long, value_name = "FILE")]
    nametable_attributes: Option<String>,
    /// The solid tiles: 30 lines of 32 digits, each 0 or 1
    #[arg(long, value_name = "FILE")]
    collision_map: Option<String>,
    /// A metasprite's JSON file (repeatable; needs --chr)
    #[arg(long = "metasprite", value_name = "FILE")]
    metasprites: Vec<String>,
    /// A PNG of 256×240 pixels (repeatable)
    #[arg(long = "screen", value_name = "FILE")]
    screens: Vec<String>,
    /// A PNG of a scrolling level, made of 16×16 blocks (repeatable)
    #[arg(long = "level", value_name = "FILE")]
    levels: Vec<String>,
    /// A PNG that numbers the levels' blocks
    #[arg(long, value_name = "FILE")]
    blocks: Option<String>,
    /// A PNG that stays above each level
    #[arg(long, value_name = "FILE")]
    status_bar: Option<String>,
    /// A PNG of letters, or a table as in a manifest
    #[arg(long, value_name = "FILE")]
    font: Option<PathOr<FontSheet>>,
    /// A PNG sprite sheet, or a table as in a manifest (repeatable)
    #[arg(long, value_name = "FILE")]
    sprites: Vec<PathOr<SpriteSheet>>,
    /// The sprites' own tiles: a PNG, or 4,096 raw bytes
    #[arg(long, value_name = "FILE")]
    sprite_chr: Option<String>,
    /// The ca65 source of the external routines
    #[arg(long, value_name = "FILE")]
    external: Option<String>,
    /// horizontal (the default) or vertical
    // The compiler checks this and the pairing of flags, since each mistake has its own code.
    #[arg(long, value_name = "MODE")]
    mirroring: Option<String>,
    /// A name for {$IFDEF} to find, and a constant (repeatable)
    #[arg(short = 'd', long = "define", value_name = "NAME[=NUMBER]", value_parser = define)]
    defines: Vec<(String, Define)>,
}

fn define(text: &str) -> Result<(String, Define), ParseIntError> {
    Ok(match text.split_once('=') {
        Some((name, number)) => (name.into(), Define::Number(number.parse()?)),
        None => (text.into(), Define::Flag(true)),
    })
}

pub fn run(args: Args, format: Format) -> Outcome {
    format.require_one_of(&[Format::Text, Format::Json])?;
    let (sprites, sheets) = args.sprites.into_iter().map(|sheet| sheet.into_parts()).unzip();
    let (font, characters) = args.font.map(|font| font.into_parts()).unzip();
    let layouts = Layouts { sheets, font_characters: characters.flatten() };
    let files = AssetList {
        chr: args.chr,
        nametable: args.nametable,
        nametable_tiles: args.nametable_tiles,
        nametable_attributes: args.nametable_attributes,
        collision_map: args.collision_map,
        metasprites: args.metasprites,
        sprite_chr: args.sprite_chr,
        screens: args.screens,
        levels: args.levels,
        blocks: args.blocks,
        status_bar: args.status_bar,
        font,
        sprites,
    };
    let assets = PascalAssets { files, layouts, mirroring: args.mirroring };
    let job = PascalJob {
        source: args.source,
        output: args.output,
        external: args.external,
        assets,
        defines: args.defines,
    };
    match compile_pascal(&job) {
        Ok(PascalRom { sizes, warnings, .. }) => {
            warnings.iter().for_each(|warning| output::print_error(&warning.to_string()));
            output::print(&match format {
                Format::Json => {
                    json::render(json!({ "output": job.output, "sizes": json::Json(&sizes) }))
                }
                _ => format!("wrote {}\n", printable(job.output.as_str())),
            })?;
            Ok(PASSED)
        }
        Err(failure) => {
            output::print_error(&failure.to_string());
            if format == Format::Json {
                output::print(&json::errors(&failure.diagnostics))?;
            }
            Ok(FAILED)
        }
    }
}
