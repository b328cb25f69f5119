use png::{BitDepth, ColorType};

use super::*;
use crate::{Png, Rule, chr_from_png};

/// Where each pass of an interlaced file starts, and its steps.
const ADAM7: [[usize; 4]; 7] = [
    [0, 0, 8, 8],
    [4, 0, 8, 8],
    [0, 4, 4, 8],
    [2, 0, 4, 4],
    [0, 2, 2, 4],
    [1, 0, 2, 2],
    [0, 1, 1, 2],
];

/// A file with these samples for each pixel. The `png` crate's own writer does not interlace.
fn file(info: png::Info, samples: impl Fn(usize, usize) -> Vec<u16>) -> Vec<u8> {
    let (bits, mut data) = (info.bit_depth as usize, Vec::new());
    for &[left, top, across, down] in if info.interlaced { &ADAM7[..] } else { &[[0, 0, 1, 1]] } {
        for y in (top..info.height as usize).step_by(down) {
            let row = (left..info.width as usize).step_by(across).flat_map(|x| samples(x, y));
            let row =
                Vec::from_iter(row.flat_map(|it| (0..bits).rev().map(move |bit| it >> bit & 1)));
            let byte = |bits: &[u16]| {
                (0..).zip(bits).map(|(at, &bit)| (bit as u8) << (7 - at)).sum::<u8>()
            };
            data.extend((!row.is_empty()).then_some(0).into_iter().chain(row.chunks(8).map(byte)));
        }
    }
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap();
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&data, 1);
    writer.write_chunk(png::chunk::IDAT, &packed).unwrap();
    drop(writer);
    bytes
}

fn info(size: (u32, u32), color_type: ColorType, bits: u8) -> png::Info<'static> {
    let mut info = png::Info::with_size(size.0, size.1);
    (info.color_type, info.bit_depth) = (color_type, BitDepth::from_u8(bits).unwrap());
    info
}

#[test]
fn every_colour_type_depth_and_interlace_gives_the_same_pixels() {
    use ColorType::*;
    let is_drawn = |x: usize, y: usize| (x * x + y * 3) % 5 < 2;
    let expected = (0..13 * 11).map(|at| is_drawn(at % 13, at / 13).then_some([255; 3]));
    let expected = Vec::from_iter(expected);
    let kinds: [(_, &[u8]); 5] = [
        (Grayscale, &[1, 2, 4, 8, 16]),
        (Indexed, &[1, 2, 4, 8]),
        (Rgb, &[8, 16]),
        (GrayscaleAlpha, &[8, 16]),
        (Rgba, &[8, 16]),
    ];
    for (kind, depths) in kinds {
        for (&bits, interlaced) in depths.iter().flat_map(|bits| [(bits, false), (bits, true)]) {
            let mut info = info((13, 11), kind, bits);
            info.interlaced = interlaced;
            info.palette = (kind == Indexed).then(|| vec![9, 9, 9, 255, 255, 255].into());
            info.trns = match kind {
                Indexed => Some(vec![0].into()),
                Grayscale | Rgb => Some(vec![0; 2 * kind.samples()].into()),
                _ => None,
            };
            let drawn = if kind == Indexed { 1 } else { u16::MAX };
            let bytes = file(info, |x, y| vec![drawn * u16::from(is_drawn(x, y)); kind.samples()]);
            let png = Png::decode("test.png", &bytes).unwrap();
            assert_eq!(png.pixels, expected, "{kind:?}, {bits} bits, interlaced: {interlaced}");
        }
    }
}

#[test]
fn a_damaged_or_huge_file_is_refused() {
    let good = file(info((16, 16), ColorType::Grayscale, 8), |x, y| vec![(x * y) as u16]);
    let rule = |bytes: &[u8]| Png::decode("test.png", bytes).err().map(|refusal| refusal.rule);
    assert_eq!(rule(&good), None);
    for at in 0..good.len() {
        assert_eq!(rule(&good[..at]), Some(Rule::Format), "cut at {at}");
        let mut changed = good.clone();
        changed[at] ^= 0x10;
        assert_eq!(rule(&changed), Some(Rule::Format), "changed at {at}");
    }
    let huge = file(info((1, 1 << 23), ColorType::Grayscale, 1), |_, _| vec![]);
    assert_eq!(rule(&huge), Some(Rule::Size));
    let mut short = info((2, 1), ColorType::Indexed, 8);
    short.palette = Some(vec![0; 3].into());
    let refusal = Png::decode("test.png", &file(short, |x, _| vec![x as u16])).unwrap_err();
    assert_eq!((refusal.rule, refusal.pixel), (Rule::Format, Some((1, 0))));
}

#[test]
fn tiles_take_their_colour_numbers_from_the_palette_or_else_from_brightness() {
    // Two tiles, each of four stripes that are two pixels wide.
    let stripes = |kind: ColorType, stripes: [&[u16]; 8]| {
        let mut info = info((16, 8), kind, 8);
        let light_to_dark = (0..60).flat_map(|index| [240 - 4 * index; 3]);
        info.palette = (kind == ColorType::Indexed).then(|| light_to_dark.collect());
        let png = Png::decode("test.png", &file(info, |x, _| stripes[x / 2].into())).unwrap();
        let table = PatternTable::starting_with(&chr_from_png(&png, 64).unwrap());
        [0, 1, 2, 3, 4, 5, 6, 7].map(|stripe| index_at(&table, stripe as u8 / 4, stripe * 2, 0))
    };
    let single =
        |kind, values: [u16; 8]| stripes(kind, values.each_ref().map(std::slice::from_ref));
    assert_eq!(single(ColorType::Indexed, [0, 1, 2, 3, 3, 3, 1, 0]), [0, 1, 2, 3, 3, 3, 1, 0]);
    assert_eq!(single(ColorType::Indexed, [0, 1, 2, 3, 0, 7, 6, 5]), [0, 1, 2, 3, 0, 3, 2, 1]);
    assert_eq!(single(ColorType::Indexed, [0, 1, 2, 3, 0, 1, 6, 7]), [0, 1, 2, 3, 0, 1, 2, 3]);
    assert_eq!(single(ColorType::Indexed, [8, 8, 20, 20, 40, 40, 8, 8]), [2, 2, 1, 1, 0, 0, 2, 2]);
    assert_eq!(
        single(ColorType::Grayscale, [9, 200, 90, 30, 9, 9, 9, 9]),
        [0, 3, 2, 1, 0, 0, 0, 0]
    );
    assert_eq!(
        single(ColorType::Grayscale, [0, 255, 0, 0, 170, 0, 0, 0]),
        [0, 3, 0, 0, 2, 0, 0, 0]
    );
    let (black, white): (&[u16], &[u16]) = (&[0, 0, 0], &[255, 255, 255]);
    let in_color: [&[u16]; 8] =
        [black, white, &[90, 0, 0], &[255, 120, 110], &[0, 0, 160], black, &[100, 170, 255], white];
    assert_eq!(stripes(ColorType::Rgb, in_color), [0, 3, 1, 2, 1, 0, 2, 3]);
}
