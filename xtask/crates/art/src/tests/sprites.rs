use super::*;
use crate::{AnimationLayout, Bounds, Png, SheetLayout, Sprites};

const RED: [u8; 3] = [0xB5, 0x31, 0x20];

fn sheet(width: usize, height: usize, color: impl Fn(usize, usize) -> Option<[u8; 3]>) -> Png {
    let pixels = (0..width * height).map(|at| color(at % width, at / width)).collect();
    Png { name: "test.png".into(), width, height, pixels, indices: None }
}

fn convert(png: Png, layout: SheetLayout) -> (Sprites, PatternTable) {
    let mut table = PatternTable::default();
    (Sprites::convert(vec![(png, layout)], 0, &mut table).unwrap(), table)
}

#[test]
fn a_drawing_is_one_tile_however_it_is_flipped_or_coloured() {
    let drawing = drawing(&mut Rng::with_seed(3)).map(usize::from);
    let colors = [
        [RED, [255; 3], [0; 3]],
        [[0; 3], [0x15, 0x5F, 0xD9], [0x88, 0xD8, 0]],
        [[255; 3], [0x38, 0x87, 0], [0xEA, 0x9E, 0x22]],
    ];
    let png = sheet(32, 24, |x, y| {
        let flip = |at: usize, bit: usize| if (x / 8) & bit == 0 { at % 8 } else { 7 - at % 8 };
        Some(colors[y / 8][drawing[flip(y, 2) * 8 + flip(x, 1)].checked_sub(1)?])
    });
    let (sprites, table) = convert(png, SheetLayout::default());
    let components = &sprites.sheets[0][0].frames[0].components;
    assert_eq!((table.patterns().len(), sprites.palettes.len()), (1, 3));
    let flips = components[4..8].iter().map(|component| component.attributes & 0xC0);
    assert_eq!(Vec::from_iter(flips), [0x00, 0x40, 0x80, 0xC0]);
}

#[test]
fn empty_tiles_are_dropped_and_a_box_fits_its_animation() {
    // Four frames of 12×16. The last is empty, and magenta stands for no colour.
    let dots = [(2, 3), (12 + 9, 10), (24 + 1, 1)];
    let png = sheet(48, 16, |x, y| Some(if dots.contains(&(x, y)) { RED } else { [255, 0, 255] }));
    let layout = SheetLayout { frame: Some([12, 16]), ..SheetLayout::default() };
    let all = convert(png.clone(), layout.clone()).0.sheets.remove(0).remove(0);
    let corners = all.frames.iter().flat_map(|frame| &frame.components).map(|it| (it.x, it.y));
    assert_eq!((&*all.name, all.frames.len()), ("all", 3));
    assert_eq!(Vec::from_iter(corners), [(-6, -8), (2, 0), (-6, -8)]);

    let (name, frames, durations) = ("walk".into(), vec![1, 0], vec![3, 5]);
    let animations = vec![AnimationLayout { name, frames, durations, looping: false }];
    let layout = SheetLayout { anchor: Some([6, 16]), animations, ..layout };
    let walk = convert(png.clone(), layout.clone()).0.sheets.remove(0).remove(0);
    assert_eq!(walk.bounds, Some(Bounds { x: -4, y: -13, width: 8, height: 8 }));
    assert_eq!(Vec::from_iter(walk.frames.iter().map(|frame| frame.duration)), [3, 5]);
    let (boxed, _) = convert(png, SheetLayout { collision_box: Some([1, 2, 10, 14]), ..layout });
    assert_eq!(boxed.sheets[0][0].bounds, Some(Bounds { x: -5, y: -14, width: 10, height: 14 }));
}
