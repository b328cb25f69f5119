//! Metasprite assets, in version 2 of the `png2chr-studio-animation` format.

use retro_art::MAX_FRAMES;

use super::json::Node;
use super::{Animation, Assets, Bounds, CHR_SIZE, Component, Frame, Metasprite, is_name};
use crate::source::decode_text;
use crate::{Code, Diagnostic};

/// The largest metasprite file, in bytes.
const MAX_METASPRITE_BYTES: usize = 8 << 20;

const FORMAT: &str = "png2chr-studio-animation";

const PALETTE_MASK: u8 = 0x03;
const FLIP_HORIZONTAL: u8 = 0x40;
const FLIP_VERTICAL: u8 = 0x80;

#[rustfmt::skip]
const ANIMATION_KEYS: &[&str] = &[
    "name", "frames", "loop", "default_frame_duration", "type", "direction",
    "generated_by_horizontal_flip", "width", "height", "width_tiles", "height_tiles",
];

type Result<T> = std::result::Result<T, Diagnostic>;

/// Validates one file and appends it to `assets`, which an error leaves as it was.
pub fn add(assets: &mut Assets, file: &str, bytes: &[u8]) -> Result<()> {
    let (text, document) = parse(file, bytes)?;
    let root = Node::root(file, &text, &document);
    let tile_count = header(&root)?;
    let name = identifier(&root.get("name")?)?;
    let asset = assets.metasprites.len();
    let (mut animations, mut frames) = (Vec::<Animation>::new(), Vec::new());
    for node in root.get("animations")?.items(1..=u32::MAX as usize)? {
        node.only_keys(ANIMATION_KEYS)?;
        let name_node = node.get("name")?;
        let name = identifier(&name_node)?;
        if animations.iter().any(|other| other.name.eq_ignore_ascii_case(&name)) {
            return Err(name_node.should_be(Code::Malformed, "unlike the other animations' names"));
        }
        let looping = node.optional("loop")?.map_or(Ok(true), |node| node.boolean())?;
        let default_duration = duration(&node, "default_frame_duration", 1)?;
        let first = assets.frames.len() + frames.len();
        for node in node.get("frames")?.items(1..=255)? {
            frames.push(frame(&node, asset, default_duration, tile_count)?);
        }
        let end = assets.frames.len() + frames.len();
        if end > MAX_FRAMES {
            let problem = format!("takes the frames of all assets past {MAX_FRAMES}");
            return Err(node.error(Code::AssetClash, problem, "remove some frames"));
        }
        animations.push(Animation { name, asset, frames: first..end, looping });
    }
    if assets.metasprites.iter().any(|other| other.name.eq_ignore_ascii_case(&name)) {
        return Err(root
            .get("name")?
            .should_be(Code::AssetClash, "unlike the other assets' names"));
    }
    assets.metasprites.push(Metasprite {
        name,
        frames: assets.frames.len()..assets.frames.len() + frames.len(),
        animations: assets.animations.len()..assets.animations.len() + animations.len(),
        slot_count: frames.iter().map(|frame| frame.components.len()).max().unwrap_or(0),
        needs_import: true,
    });
    assets.frames.extend(frames);
    assets.animations.extend(animations);
    Ok(())
}

fn parse(file: &str, bytes: &[u8]) -> Result<(String, serde_json::Value)> {
    if bytes.len() > MAX_METASPRITE_BYTES {
        let message = format!("{file}: larger than {} MiB", MAX_METASPRITE_BYTES >> 20);
        let fix = "check that this is the right file";
        return Err(Diagnostic::unplaced(Code::NotJson, message, fix));
    }
    let text = decode_text(bytes);
    let document = serde_json::from_str(&text).map_err(|cause| {
        let message = format!("{file}:{}: not JSON: {cause}", cause.line());
        Diagnostic::unplaced(Code::NotJson, message, "mend it there, and save it as UTF-8")
    })?;
    Ok((text, document))
}

/// Checks what the file says about itself and its CHR. Gives the number of tiles in use.
fn header(root: &Node) -> Result<u16> {
    let format = root.get("format")?;
    if format.text()? != FORMAT {
        return Err(format
            .should_be(Code::AssetFormat, format!("\"{FORMAT}\", by exporting in that format")));
    }
    root.get("version")?.within(2..=2, Code::AssetVersion)?;
    for (object, key, value, code) in [
        ("source", "tile_width", 8, Code::Malformed),
        ("source", "tile_height", 8, Code::Malformed),
        ("chr", "capacity_tiles", 256, Code::BeyondChr),
        ("chr", "final_size_bytes", CHR_SIZE, Code::BeyondChr),
        ("attribute_flags", "flip_horizontal", FLIP_HORIZONTAL.into(), Code::Malformed),
        ("attribute_flags", "flip_vertical", FLIP_VERTICAL.into(), Code::Malformed),
        ("attribute_flags", "palette_mask", PALETTE_MASK.into(), Code::Malformed),
    ] {
        root.get(object)?.get(key)?.within(value..=value, code)?;
    }
    for axis in ["x", "y"] {
        root.get("origin")?.get(axis)?.integer()?;
    }
    root.get("chr")?.get("final_tile_count")?.within(0..=256, Code::BeyondChr)
}

fn identifier(node: &Node) -> Result<String> {
    let text = node.text()?;
    if !is_name(text) {
        return Err(node.should_be(Code::Malformed, "a letter followed by letters, digits and `_`"));
    }
    Ok(text.to_owned())
}

fn duration(node: &Node, key: &str, default: u8) -> Result<u8> {
    node.optional(key)?.map_or(Ok(default), |node| node.within(1..=255, Code::Malformed))
}

fn frame(node: &Node, asset: usize, default_duration: u8, tile_count: u16) -> Result<Frame> {
    for unused in ["width", "height"] {
        node.get(unused)?.within(1..=255, Code::Malformed)?;
    }
    let duration = duration(node, "duration", default_duration)?;
    let sprites = node.get("sprites")?;
    let components = sprites.items(0..=64)?.map(|node| component(&node, tile_count));
    let components = components.collect::<Result<Vec<_>>>()?;
    let bounds = match node.optional("collision_box")? {
        Some(given) => {
            given.only_keys(&["x", "y", "width", "height"])?;
            let axis =
                |offset, size| Ok((given.get(offset)?.integer()?, given.get(size)?.integer()?));
            Some(bounds(&given, axis("x", "width")?, axis("y", "height")?)?)
        }
        None => extent(&components, |each| each.x)
            .zip(extent(&components, |each| each.y))
            .map(|(horizontal, vertical)| bounds(&sprites, horizontal, vertical))
            .transpose()?,
    };
    Ok(Frame { asset, duration, components, bounds })
}

fn component(node: &Node, tile_count: u16) -> Result<Component> {
    let x = node.get("x")?.within(-128..=120, Code::Malformed)?;
    let y = node.get("y")?.within(-128..=120, Code::Malformed)?;
    let tile = node.get("tile")?.within(0..=i32::from(tile_count) - 1, Code::BeyondChr)? as u8;
    let attributes: u8 = node.get("attributes")?.within(0..=255, Code::Malformed)?;
    let palette = attributes & PALETTE_MASK;
    node.get("palette")?.within(palette..=palette, Code::Malformed)?;
    for (key, bit) in [("horizontal_flip", FLIP_HORIZONTAL), ("vertical_flip", FLIP_VERTICAL)] {
        let (flag, wanted) = (node.get(key)?, attributes & bit != 0);
        if flag.boolean()? != wanted {
            return Err(flag.should_be(Code::Malformed, format!("{wanted}, as `attributes` says")));
        }
    }
    Ok(Component { x, y, tile, attributes })
}

/// An offset and a size along one axis.
type Extent = (i128, i128);

fn extent(components: &[Component], offset: fn(&Component) -> i8) -> Option<Extent> {
    let low = i128::from(components.iter().map(offset).min()?);
    let high = i128::from(components.iter().map(offset).max()?);
    Some((low, high + 8 - low))
}

fn bounds(node: &Node, horizontal: Extent, vertical: Extent) -> Result<Bounds> {
    let fit = |(offset, size): Extent| match (
        i8::try_from(offset),
        u8::try_from(size),
        i8::try_from(-offset - size),
    ) {
        (Ok(offset), Ok(size @ 1..), Ok(_)) => Ok((offset, size)),
        _ => {
            let fix = "keep the size in 1 to 255, and the box between offsets -128 and 128";
            let problem = format!("makes a box of size {size} at offset {offset}");
            Err(node.error(Code::Malformed, problem, fix))
        }
    };
    let ((x, width), (y, height)) = (fit(horizontal)?, fit(vertical)?);
    Ok(Bounds { x, y, width, height })
}
