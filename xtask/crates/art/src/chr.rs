//! A picture of numbered tiles, as the bytes of a CHR file.

use crate::color::{Rgb, luma};
use crate::matching::Matcher;
use crate::ordering::{dark_to_light, pattern};
use crate::picture::{Picture, corners, wrong_size};
use crate::png_file::Png;
use crate::refusal::{Result, Rule};
use crate::scene::{Area, Scene, backdrops};
use crate::tiles::{BLANK, Layer, Pattern, cut, encode};

/// The four greys of a 2-bit file are this far apart.
const GREY_STEP: u8 = 85;

/// Exactly `size` bytes: the picture's 8×8 tiles in reading order, and then blank ones.
pub fn chr_from_png(png: &Png, size: usize) -> Result<Vec<u8>> {
    if !png.width.is_multiple_of(8) || !png.height.is_multiple_of(8) {
        let rule = "the sides of a picture of tiles are multiples of 8";
        return Err(wrong_size(&png.name, (png.width, png.height), rule));
    }
    let corners = Vec::from_iter(corners((png.width, png.height), (8, 8)));
    let patterns = match by_index(png, &corners).or_else(|| by_brightness(png, &corners)) {
        Some(patterns) => patterns,
        None => by_palette(&Matcher::default().picture(png)?)?,
    };
    let room = size / size_of::<Pattern>();
    if let Some(extra) = (room..patterns.len()).find(|&tile| patterns[tile] != BLANK) {
        let problem =
            format!("this is tile {extra}, counting from 0, and there is room for {room}");
        let refusal = Rule::Tiles.broken_by(&png.name, problem, "remove the tiles from here on");
        return Err(refusal.at(corners[extra]));
    }
    let mut bytes = patterns.concat();
    bytes.resize(size, 0);
    Ok(bytes)
}

/// A file whose own palette is laid out as the NES's is, in fours, so that no tile loses a colour.
fn by_index(png: &Png, corners: &[(usize, usize)]) -> Option<Vec<Pattern>> {
    let indices = png.indices.as_ref()?;
    if png.pixels.iter().zip(indices).any(|(color, index)| color.is_none() && index % 4 != 0) {
        return None;
    }
    let used = Vec::from_iter((0..=u8::MAX).filter(|index| indices.contains(index)));
    let clashes = |a: &u8| used.iter().any(|b| a != b && a % 4 == b % 4);
    if used.len() <= 4 && used.iter().any(clashes) {
        return None;
    }
    let tile = |&corner| {
        let (indices, colors) =
            (cut(indices, png.width, corner), cut(&png.pixels, png.width, corner));
        let mut meant = [None; 4];
        let mut pixels = indices.iter().zip(colors);
        let keeps_detail = pixels
            .all(|(index, color)| *meant[usize::from(index % 4)].get_or_insert(color) == color);
        keeps_detail.then(|| encode(&indices, |index| index % 4))
    };
    corners.iter().map(tile).collect()
}

/// A file of at most four colours: transparent first, then from dark to light.
fn by_brightness(png: &Png, corners: &[(usize, usize)]) -> Option<Vec<Pattern>> {
    let mut colors: Vec<Option<Rgb>> = Vec::new();
    for color in &png.pixels {
        if !colors.contains(color) {
            (colors.len() < 4).then(|| colors.push(*color))?;
        }
    }
    colors.sort_by_key(|color| color.map(|rgb| (luma(rgb), rgb)));
    let greys = [0, 1, 2, 3].map(|level| Some([level * GREY_STEP; 3]));
    if colors.iter().all(|color| greys.contains(color)) {
        colors = greys.into();
    }
    let index = |color| colors.iter().take_while(|&&it| it != color).count() as u8;
    Some(corners.iter().map(|&at| encode(&cut(&png.pixels, png.width, at), index)).collect())
}

/// A file in full colour: a backdrop and four palettes are found, each from dark to light.
fn by_palette(picture: &Picture) -> Result<Vec<Pattern>> {
    let areas = picture.corners(8).map(|at| Area::new(&picture.name, at, vec![picture.tile(at)]));
    let areas = Vec::from_iter(areas);
    let backdrops = backdrops(picture, &areas, None);
    let scene = Scene { layer: Layer::Background, areas, backdrops };
    let (backdrop, fit) = scene.fit()?;
    let tile = |area: &Area| {
        let palette = fit.into_iter().find(|palette| palette.covers(area.colors - backdrop));
        pattern(&dark_to_light(palette.unwrap_or_default()), &area.tiles[0])
    };
    Ok(scene.areas.iter().map(tile).collect())
}
