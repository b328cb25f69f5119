use super::*;
use crate::color::{Rgb, swatches};
use crate::refusal::Result;
use crate::renderings::RENDERINGS;
use crate::{Matcher, Png, Rule};

fn matched(matcher: &mut Matcher, colors: &[u32]) -> Result<Vec<Color>> {
    let rgb = |color: &u32| color.to_be_bytes().last_chunk::<3>().copied();
    let pixels: Vec<Option<Rgb>> = colors.iter().map(rgb).collect();
    let png =
        Png { name: "test.png".into(), width: colors.len(), height: 1, pixels, indices: None };
    matcher.picture(&png).map(|picture| picture.pixels)
}

fn alone(colors: &[u32]) -> Result<Vec<Color>> {
    matched(&mut Matcher::default(), colors)
}

#[test]
fn a_picture_in_a_well_known_palette_gets_the_colours_that_it_stands_for() {
    for rendering in &RENDERINGS {
        let meant = Vec::from_iter(swatches(rendering));
        for (color, (rgb, _)) in alone(rendering).unwrap().into_iter().zip(&meant) {
            assert!(meant.contains(&(*rgb, color)), "{rgb:?} became {color:02X}");
        }
    }
    // These greys, from a screenshot of FCEUX's, are exactly other colours in other palettes.
    assert_eq!(alone(&[0x797979, 0xBEBEBE, 0x757575]).unwrap(), [0x2D, 0x10, 0x00]);
    assert_eq!(alone(&[0x000000, 0xBEBEBE, 0xFFFFFF]).unwrap(), [0x0F, 0x10, 0x30]);
    // #003c00 is $0B in our own palette, and $0A in savtool's.
    assert_eq!(alone(&[0x003C00, 0x4C9AEC]).unwrap(), [0x0B, 0x21]);
    assert_eq!(alone(&[0x003C00, 0x5DB3FF]).unwrap(), [0x0A, 0x21]);
}

#[test]
fn other_colours_go_to_the_nearest() {
    let plain = [0x010101, 0xF4F4F4, 0xFF0000, 0x00FF00, 0x0000FF, 0x5080FF, 0x282828];
    assert_eq!(alone(&plain).unwrap(), [0x0F, 0x30, 0x16, 0x2A, 0x02, 0x22, 0x2D]);
}

#[test]
fn two_shades_with_the_same_nearest_stay_two_in_every_picture() {
    let (shades, matcher) = ([0x5080FF, 0x6090F8], &mut Matcher::default());
    assert_eq!(shades.map(|shade| alone(&[shade]).unwrap()[0]), [0x22, 0x22]);
    let together = matched(matcher, &shades).unwrap();
    assert_ne!(together[0], together[1]);
    for (shade, color) in shades.into_iter().zip(together) {
        assert_eq!(matched(matcher, &[shade, 0x101010]).unwrap(), [color, 0x0F]);
    }
}

#[test]
fn colours_that_cannot_be_told_apart_are_refused_at_the_rarer() {
    let slip = alone(&[0xB53120, 0xB53120, 0xB53526, 0xB53120]).unwrap_err();
    assert_eq!((slip.rule, slip.pixel), (Rule::Colors, Some((2, 0))));
    let greys = Vec::from_iter((0..16).map(|level| level * 0x111111));
    assert_eq!(alone(&greys).unwrap_err().rule, Rule::Colors);
    let photograph = Vec::from_iter((0..1 << 16).map(|at| at * 251));
    assert_eq!(alone(&photograph).unwrap_err().rule, Rule::Colors);
}
