//! Judges the asset options: whether each file could be read, is well formed, and is wanted.

use super::{Assets, CHR_SIZE, Mirroring, NAMETABLE_SIZE, collision_map, metasprite};
use crate::{AssetFile, Diagnostic, Input, ReadError, Span};

const TILES_SIZE: usize = 960;

/// Which assets the program's text asks for.
#[derive(Clone, Copy)]
pub struct Usage {
    pub nametable: bool,
    pub collision_map: bool,
}

impl Assets {
    /// Loads what the checker needs first: the CHR and the metasprites.
    pub(crate) fn load_graphics(&mut self, input: &Input, errors: &mut Vec<Diagnostic>) {
        let chr = input.chr.as_ref().map(|file| sized(file, "CHR file", 6002, CHR_SIZE));
        self.chr = keep(chr.transpose(), errors);
        for file in &input.metasprites {
            let bytes = content(file, "metasprite", 6011);
            errors.extend(bytes.and_then(|bytes| metasprite::add(self, &file.name, bytes)).err());
        }
        if input.chr.is_none() && !input.metasprites.is_empty() {
            errors.push(error(6017, "a metasprite needs a CHR file", "give one with `--chr`"));
        }
    }

    /// Loads everything else. `usage` is unknown after a syntax error.
    pub(crate) fn load_rest(
        &mut self,
        input: &Input,
        usage: Option<Usage>,
        errors: &mut Vec<Diagnostic>,
    ) {
        self.nametable = keep(nametable(input, usage.map(|usage| usage.nametable)), errors);
        self.collision_map = keep(map(input, usage.map(|usage| usage.collision_map)), errors);
        self.mirroring = keep(mirroring(input.mirroring.as_deref()), errors);
    }
}

fn keep<T: Default>(result: Result<T, Diagnostic>, errors: &mut Vec<Diagnostic>) -> T {
    result.map_err(|error| errors.push(error)).unwrap_or_default()
}

fn nametable(input: &Input, used: Option<bool>) -> Result<Option<Vec<u8>>, Diagnostic> {
    let parts = match (&input.nametable, &input.nametable_tiles, &input.nametable_attributes) {
        (None, None, None) if used == Some(true) => {
            let message = "the program calls `nes.load_background`, but has no nametable";
            return Err(error(6009, message, "give one with `--nametable`"));
        }
        (None, None, None) => return Ok(None),
        (Some(whole), None, None) => vec![(whole, "nametable", NAMETABLE_SIZE)],
        (None, Some(tiles), Some(attributes)) => vec![
            (tiles, "nametable tiles file", TILES_SIZE),
            (attributes, "nametable attributes file", NAMETABLE_SIZE - TILES_SIZE),
        ],
        _ => {
            let fix =
                "give `--nametable` alone, or `--nametable-tiles` with `--nametable-attributes`";
            return Err(error(6005, "these nametable options do not go together", fix));
        }
    };
    let parts = parts.into_iter().map(|(file, what, size)| sized(file, what, 6006, size));
    let bytes = parts.collect::<Result<Vec<_>, _>>()?.concat();
    if used == Some(false) {
        let fix = "call `nes.load_background()` before `nes.run`, or leave the nametable out";
        return Err(error(6005, "the nametable is never loaded", fix));
    }
    Ok(Some(bytes))
}

fn map(input: &Input, used: Option<bool>) -> Result<Option<collision_map::Packed>, Diagnostic> {
    let Some(file) = &input.collision_map else {
        if used == Some(true) {
            let message = "the program calls `nes.background_collision`, but has no collision map";
            return Err(error(6022, message, "give one with `--collision-map`"));
        }
        return Ok(None);
    };
    let packed = collision_map::pack(&file.name, content(file, "collision map", 6019)?)?;
    if used == Some(false) {
        let message = format!("the collision map `{}` is never used", file.name);
        return Err(error(6022, message, "call `nes.background_collision`, or leave the map out"));
    }
    Ok(Some(packed))
}

fn mirroring(mode: Option<&str>) -> Result<Mirroring, Diagnostic> {
    match mode {
        None => Ok(Mirroring::default()),
        Some(mode) if mode.eq_ignore_ascii_case("horizontal") => Ok(Mirroring::Horizontal),
        Some(mode) if mode.eq_ignore_ascii_case("vertical") => Ok(Mirroring::Vertical),
        Some(mode) => Err(error(
            6010,
            format!("unknown mirroring `{mode}`"),
            "use `horizontal` or `vertical`",
        )),
    }
}

/// Each kind of asset has three codes in a row: not found, unreadable, bad content.
fn content<'a>(file: &'a AssetFile, what: &str, not_found: u16) -> Result<&'a [u8], Diagnostic> {
    file.content.as_deref().map_err(|failure| match failure {
        ReadError::NotFound => {
            let fix = "check the path; on the command line it starts from the source file's folder";
            error(not_found, format!("the {what} `{}` does not exist", file.name), fix)
        }
        ReadError::Unreadable(cause) => {
            let message = format!("the {what} `{}` cannot be read: {cause}", file.name);
            error(not_found + 1, message, "check that it is a file and that you may read it")
        }
    })
}

fn sized(file: &AssetFile, what: &str, not_found: u16, size: usize) -> Result<Vec<u8>, Diagnostic> {
    let bytes = content(file, what, not_found)?;
    if bytes.len() != size {
        let message = format!("the {what} `{}` has {} bytes, not {size}", file.name, bytes.len());
        return Err(error(
            not_found + 2,
            message,
            format!("export it as exactly {size} raw bytes"),
        ));
    }
    Ok(bytes.to_vec())
}

/// An error in an asset or option, which has no place in the source.
pub(super) fn error(code: u16, message: impl Into<String>, fix: impl Into<String>) -> Diagnostic {
    Diagnostic::new(code, Span::default(), message, fix)
}
