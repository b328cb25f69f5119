//! Judges the asset options: whether each file could be read, is well formed, and is wanted.

use std::collections::BTreeSet;

use retro_art::TABLE_SIZE;

use super::files::{Files, Result, keep, load, sized};
use super::{Assets, CHR_SIZE, NAMETABLE_SIZE, collision_map, metasprite};
use crate::AssetKind::*;
use crate::{Code, Diagnostic, Input, Mirroring};

const TILES_SIZE: usize = 960;

/// Which assets the program's text asks for.
pub struct Usage {
    pub nametable: bool,
    pub collision_map: bool,
    /// Every character that it can print.
    pub characters: BTreeSet<char>,
    /// The tiles that it expects if it has no others. Letters and pictures must not displace them.
    pub placeholder_tiles: Vec<u8>,
}

impl Assets {
    /// Loads what the checker needs first: the CHR, the metasprites and the names of the art.
    pub(crate) fn load_graphics(&mut self, input: &Input, errors: &mut Vec<Diagnostic>) {
        let files = &input.assets;
        self.chr = keep(sized(files, Chr, CHR_SIZE, Code::ChrSize), errors);
        let sprite_chr = keep(sized(files, SpriteChr, TABLE_SIZE, Code::ChrSize), errors);
        for position in 0..files.metasprites.len() {
            let add = |name: &str, bytes: &[u8]| metasprite::add(self, name, bytes);
            keep(load(files, (Metasprite, position), add), errors);
        }
        if files.chr.is_none() && files.sprite_chr.is_none() && !files.metasprites.is_empty() {
            let message = "a metasprite needs a CHR file";
            errors.push(Diagnostic::unplaced(Code::BeyondChr, message, "give one with `--chr`"));
        }
        self.has_status_bar = files.status_bar.is_some();
        self.load_art(input, sprite_chr, errors);
    }

    /// Loads everything else. `usage` is unknown after a syntax error.
    pub(crate) fn load_rest(
        &mut self,
        input: &Input,
        usage: Option<Usage>,
        errors: &mut Vec<Diagnostic>,
    ) {
        let files = &input.assets;
        let usage = usage.as_ref();
        usage.into_iter().for_each(|usage| self.keep_placeholders(&usage.placeholder_tiles));
        self.load_backgrounds(files, usage.map_or(&BTreeSet::new(), |it| &it.characters), errors);
        keep(self.place_splits(), errors);
        self.nametable = keep(nametable(files, usage.map(|it| it.nametable)), errors);
        self.collision_map = keep(map(files, usage.map(|it| it.collision_map)), errors);
        self.mirroring = keep(mirroring(input), errors);
    }
}

fn nametable(files: &Files, used: Option<bool>) -> Result<Option<Vec<u8>>> {
    let parts = match (&files.nametable, &files.nametable_tiles, &files.nametable_attributes) {
        (None, None, None) if used == Some(true) => {
            let message = "the program calls `nes.load_background`, but has no nametable";
            let fix = "give one with `--nametable`";
            return Err(Diagnostic::unplaced(Code::NoNametable, message, fix));
        }
        (None, None, None) => return Ok(None),
        (Some(_), None, None) => vec![(Nametable, NAMETABLE_SIZE)],
        (None, Some(_), Some(_)) => {
            vec![(NametableTiles, TILES_SIZE), (NametableAttributes, NAMETABLE_SIZE - TILES_SIZE)]
        }
        _ => {
            let fix =
                "give `--nametable` alone, or `--nametable-tiles` with `--nametable-attributes`";
            let message = "these nametable options do not go together";
            return Err(Diagnostic::unplaced(Code::NametableOptions, message, fix));
        }
    };
    let mut bytes = Vec::new();
    for (kind, size) in parts {
        bytes.extend(sized(files, kind, size, Code::NametableSize)?.unwrap_or_default());
    }
    if used == Some(false) {
        let fix = "call `nes.load_background()` before `nes.run`, or leave the nametable out";
        let message = "the nametable is never loaded";
        return Err(Diagnostic::unplaced(Code::NametableOptions, message, fix));
    }
    Ok(Some(bytes))
}

fn map(files: &Files, used: Option<bool>) -> Result<Option<collision_map::Packed>> {
    if files.collision_map.is_none() && used == Some(true) {
        let message = "the program calls `nes.background_collision`, but has no collision map";
        return Err(Diagnostic::unplaced(Code::MapUse, message, "give one with `--collision-map`"));
    }
    load(files, (CollisionMap, 0), |name, bytes| {
        let packed = collision_map::pack(name, bytes)?;
        if used == Some(false) {
            let fix = "call `nes.background_collision`, or leave the map out";
            let message = format!("the collision map `{name}` is never used");
            return Err(Diagnostic::unplaced(Code::MapUse, message, fix));
        }
        Ok(packed)
    })
}

fn mirroring(input: &Input) -> Result<Mirroring> {
    // A level scrolls through two nametables that lie side by side.
    let needed = (!input.assets.levels.is_empty()).then_some(Mirroring::Vertical);
    if needed.is_some() && input.mirroring == Some(Ok(Mirroring::Horizontal)) {
        let message = "a level scrolls sideways, which needs vertical mirroring";
        return Err(Diagnostic::unplaced(
            Code::UnknownMirroring,
            message,
            "leave the mirroring out",
        ));
    }
    input.mirroring.clone().unwrap_or(Ok(needed.unwrap_or_default())).map_err(|unknown| {
        let fix = "use `horizontal` or `vertical`";
        Diagnostic::unplaced(Code::UnknownMirroring, unknown.to_string(), fix)
    })
}
