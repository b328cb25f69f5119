//! The table of builtins agrees with their code.

use retro_pascal::builtins::{self, Effect, Parameter, Part};
use retro_pascal::hir::Scalar;

use crate::errors::{MOTH, with_flags};
use crate::inputs::assemble;
use crate::runtime::console::{asset, compiled, with_map};
use crate::runtime::paintings::{BACKDROP, Painting};

/// Alone, a builtin cannot lean on a part of the runtime that another brought in.
#[test]
fn each_builtin_brings_in_all_that_its_code_needs() {
    let has_code = |effect| !matches!(effect, Effect::CompileTime | Effect::StartsFrames);
    for entry in builtins::with_names().filter(|entry| has_code(entry.effect)) {
        let arguments = Vec::from_iter(entry.parameters.iter().copied().map(argument)).join(", ");
        let call = match entry.result {
            None => format!("nes.{}({arguments})", entry.name),
            Some(ty) => {
                format!("{} := nes.{}({arguments})", argument(Parameter::Value(ty)), entry.name)
            }
        };
        let (statements, flags) = match entry.needs.contains(&Part::Nametable) {
            true => (format!("{call}; nes.run"), format!("{MOTH} --nametable blank.nam")),
            false => (format!("nes.run; {call}"), MOTH.to_owned()),
        };
        let text = format!(
            "program T; var B: byte; F: boolean; C: nes_color; S: sprite; M: metasprite; R: nes_rect;
               Run: array[0..3] of byte;
             begin
               nes.import_metasprite(moth); M := nes.metasprite_create(moth.flutter_0);
               B := 0; F := true; C := 0; S := 1; S := 2; R.X := 0; Run[0] := 0;
               nes.set_background_color(0); {statements}
             end."
        );
        let map = format!("{}\n", "0".repeat(32)).repeat(30);
        let map = entry.needs.contains(&Part::CollisionMap).then(|| asset(map));
        let mut input = with_map(map, with_flags(&text, &flags));
        let plain = || vec![Painting::new(256, 240, |_, _| BACKDROP).file("plain")];
        match entry.parameters.first() {
            Some(Parameter::Screen) => input.assets.screens = plain(),
            Some(Parameter::Level) => input.assets.levels = plain(),
            _ => {}
        }
        assemble(&compiled(&input), "");
    }
}

fn argument(parameter: Parameter) -> &'static str {
    match parameter {
        Parameter::Value(Scalar::Boolean) => "F",
        Parameter::Value(Scalar::Color) | Parameter::PaletteColor => "C",
        Parameter::Value(Scalar::Sprite) => "S",
        Parameter::Value(Scalar::Metasprite) => "M",
        Parameter::Value(Scalar::Char) => "'A'",
        Parameter::Value(_) | Parameter::Number => "B",
        Parameter::Printed => "'AB'",
        Parameter::PaletteIndex(_) | Parameter::Pad => "1",
        Parameter::Piece(_) => "'c d'",
        Parameter::Seed => unreachable!("the checker supplies it"),
        Parameter::Button => "nes.button_a",
        Parameter::Frame => "moth.flutter_0",
        Parameter::Animation => "moth.flutter",
        Parameter::Rect | Parameter::RectOut => "R",
        Parameter::Screen | Parameter::Level => "plain",
        Parameter::Tiles => "Run",
        Parameter::Procedure | Parameter::Asset => unreachable!("it acts at compile time"),
    }
}
