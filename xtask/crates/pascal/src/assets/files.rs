//! Getting at the bytes of an asset, or the error that says why there are none.

use retro_art::{Png, Refusal, Rule, chr_from_png};

use crate::AssetKind::{self, *};
use crate::{AssetFile, AssetId, AssetList, Code, Diagnostic, ReadError};

pub type Files = AssetList<AssetFile>;
pub type Result<T> = std::result::Result<T, Diagnostic>;

pub fn keep<T: Default>(result: Result<T>, errors: &mut Vec<Diagnostic>) -> T {
    result.map_err(|error| errors.push(error)).unwrap_or_default()
}

/// Hands the bytes of a file to `judge`. Any error is marked as that asset's.
pub fn load<T>(
    files: &Files,
    asset @ (kind, position): AssetId,
    judge: impl FnOnce(&str, &[u8]) -> Result<T>,
) -> Result<Option<T>> {
    let Some(AssetFile { name, content }) = files.of_kind(kind).get(position) else {
        return Ok(None);
    };
    let (what, not_found, unreadable) = describe(kind);
    let outcome = match content {
        Ok(bytes) => judge(name, bytes),
        Err(ReadError::NotFound) => {
            let fix = "check the path; on the command line it starts from the source file's folder";
            Err(Diagnostic::unplaced(not_found, format!("the {what} `{name}` does not exist"), fix))
        }
        Err(ReadError::Unreadable(cause)) => {
            let message = format!("the {what} `{name}` cannot be read: {cause}");
            let fix = "check that it is a file and that you may read it";
            Err(Diagnostic::unplaced(unreadable, message, fix))
        }
    };
    outcome.map(Some).map_err(|error| error.of_asset(asset))
}

/// What messages call an asset, and the errors for one that is not found and one that is unreadable.
fn describe(kind: AssetKind) -> (&'static str, Code, Code) {
    let nametable = |what| (what, Code::NametableNotFound, Code::NametableUnreadable);
    let picture = |what| (what, Code::PictureUnreadable, Code::PictureUnreadable);
    match kind {
        Chr | SpriteChr => ("CHR file", Code::ChrNotFound, Code::ChrUnreadable),
        Nametable => nametable("nametable"),
        NametableTiles => nametable("nametable tiles file"),
        NametableAttributes => nametable("nametable attributes file"),
        CollisionMap => ("collision map", Code::MapNotFound, Code::MapUnreadable),
        Metasprite => ("metasprite", Code::MetaspriteNotFound, Code::MetaspriteUnreadable),
        Screen => picture("screen"),
        Level => picture("level"),
        Blocks => picture("blocks sheet"),
        StatusBar => picture("status bar"),
        Font => picture("font"),
        Sprites => picture("sprite sheet"),
    }
}

/// A file of raw bytes. One of tiles may be a PNG instead.
pub fn sized(files: &Files, kind: AssetKind, size: usize, wrong: Code) -> Result<Option<Vec<u8>>> {
    load(files, (kind, 0), |name, bytes| {
        if matches!(kind, Chr | SpriteChr) && Png::is_meant(name, bytes, size) {
            return Png::decode(name, bytes)
                .and_then(|png| chr_from_png(&png, size))
                .map_err(refused);
        }
        if bytes.len() == size {
            return Ok(bytes.to_vec());
        }
        let (what, found) = (describe(kind).0, bytes.len());
        let message = format!("the {what} `{name}` has {found} bytes, not {size}");
        Err(Diagnostic::unplaced(wrong, message, format!("export it as exactly {size} raw bytes")))
    })
}

pub fn refused(refusal: Refusal) -> Diagnostic {
    let code = match refusal.rule {
        Rule::Format => Code::NotPng,
        Rule::Size => Code::PictureSize,
        Rule::Colors => Code::PixelColor,
        Rule::AreaColors => Code::AreaColors,
        Rule::Palettes => Code::NoPalettes,
        Rule::Tiles => Code::TooManyTiles,
        Rule::Blocks => Code::Blocks,
        Rule::Layout => Code::ArtLayout,
    };
    Diagnostic::unplaced(code, refusal.to_string(), refusal.fix)
}
