//! Calls of builtins.

use fastrand::Rng;

use self::Argument::*;
use super::Generator;
use crate::random::tree::{Expr, Pace, Shape, Statement, Type};

/// Its name, its arguments and its result.
#[derive(Clone, Copy)]
pub struct Builtin(pub &'static str, &'static [Argument], Option<Type>);

#[derive(Clone, Copy)]
enum Argument {
    Any(Type),
    /// A number in this range.
    Fixed(u8, u8),
    /// A byte that is out of range from this value on.
    Below(u8),
    Button,
    Rect,
    Frame,
    Animation,
}

const BYTE: Argument = Any(Type::Byte);
const BOOLEAN: Argument = Any(Type::Boolean);
const COLOR: Argument = Any(Type::Color);
const SPRITE: Argument = Any(Type::Sprite);
const METASPRITE: Argument = Any(Type::Metasprite);
const INDEX: Argument = Fixed(0, 3);
const TEST: Option<Type> = Some(Type::Boolean);

const PADS: &[Builtin] = &[
    Builtin("controller_down", &[Fixed(1, 2), Button], TEST),
    Builtin("controller_pressed", &[Fixed(1, 2), Button], TEST),
    Builtin("controller_released", &[Fixed(1, 2), Button], TEST),
];
const BACKGROUND: &[Builtin] = &[
    Builtin("set_tile", &[Below(32), Below(30), BYTE], None),
    Builtin("set_attribute", &[Below(8), Below(8), BYTE], None),
    Builtin("get_tile", &[Below(32), Below(30)], Some(Type::Byte)),
    Builtin("clear_background_updates", &[], None),
    Builtin("background_updates_overflowed", &[], TEST),
    Builtin("clear_background_update_overflow", &[], None),
];
const PICTURE: &[Builtin] = &[
    Builtin("set_background_color", &[COLOR], None),
    Builtin("set_background_palette", &[INDEX, COLOR, COLOR, COLOR, COLOR], None),
    Builtin("set_sprite_palette", &[INDEX, COLOR, COLOR, COLOR, COLOR], None),
    Builtin("set_background_palette_color", &[INDEX, INDEX, COLOR], None),
    Builtin("set_sprite_palette_color", &[INDEX, INDEX, COLOR], None),
    Builtin("set_scroll", &[BYTE, BYTE], None),
];
const SPRITES: &[Builtin] = &[
    Builtin("sprite_set_x", &[SPRITE, BYTE], None),
    Builtin("sprite_set_y", &[SPRITE, BYTE], None),
    Builtin("sprite_set_position", &[SPRITE, BYTE, BYTE], None),
    Builtin("sprite_set_tile", &[SPRITE, BYTE], None),
    Builtin("sprite_set_attributes", &[SPRITE, BYTE], None),
    Builtin("sprite_set_palette", &[SPRITE, Below(4)], None),
    Builtin("sprite_set_behind_background", &[SPRITE, BOOLEAN], None),
    Builtin("sprite_set_flip_horizontal", &[SPRITE, BOOLEAN], None),
    Builtin("sprite_set_flip_vertical", &[SPRITE, BOOLEAN], None),
    Builtin("sprite_hide", &[SPRITE], None),
    Builtin("sprite_show", &[SPRITE], None),
    Builtin("set_sprite_zero", &[BYTE, BYTE, BYTE, BYTE], None),
    Builtin("sprite_bounds", &[SPRITE, BYTE, BYTE, BYTE, BYTE, Rect], None),
];
const METASPRITES: &[Builtin] = &[
    Builtin("metasprite_set_position", &[METASPRITE, BYTE, BYTE], None),
    Builtin("metasprite_set_position", &[METASPRITE, BYTE, BYTE], None),
    Builtin("metasprite_show", &[METASPRITE], None),
    Builtin("metasprite_hide", &[METASPRITE], None),
    Builtin("metasprite_set_flip_horizontal", &[METASPRITE, BOOLEAN], None),
    Builtin("metasprite_set_flip_vertical", &[METASPRITE, BOOLEAN], None),
    Builtin("metasprite_set_frame", &[METASPRITE, Frame], None),
    Builtin("metasprite_set_animation", &[METASPRITE, Animation], None),
    Builtin("metasprite_restart_animation", &[METASPRITE], None),
    Builtin("metasprite_animation_finished", &[METASPRITE], TEST),
    Builtin("metasprite_bounds", &[METASPRITE, Rect], None),
];
const COLLISION: &[Builtin] = &[
    Builtin("point_in_rect", &[BYTE, BYTE, Rect], TEST),
    Builtin("collides", &[Rect, Rect], TEST),
    Builtin("background_collision", &[BYTE, BYTE], TEST),
];

/// An interrupted program keeps to builtins whose effect does not depend on when a service comes.
pub fn mix(random: &mut Rng, pace: Pace) -> Vec<Builtin> {
    if pace == Pace::Rounds {
        return Vec::new();
    }
    let is_interrupted = pace == Pace::Interrupted;
    let timed = [PADS, BACKGROUND].into_iter().filter(|_| !is_interrupted);
    let mut builtins = Vec::new();
    for family in timed.chain([PICTURE, SPRITES, METASPRITES, COLLISION]) {
        let percent = random.choice([0, 0, 0, 0, 40, 70, 100]).unwrap_or(0);
        builtins.extend(family.iter().filter(|_| random.u8(..100) < percent));
    }
    let is_timed = |name| matches!(name, "set_sprite_zero" | "metasprite_set_animation");
    builtins.retain(|it: &Builtin| !(is_interrupted && is_timed(it.0)));
    builtins
}

impl Generator {
    /// Whether the program may use a builtin with this in its name.
    pub fn uses(&self, word: &str) -> bool {
        self.builtins.iter().any(|builtin| builtin.0.contains(word))
    }

    pub fn builtin(&mut self, result: Option<Type>, depth: usize) -> Option<Expr> {
        let is_safe = |name: &str| {
            PICTURE.iter().any(|it| it.0 == name)
                || name.ends_with("_overflowed")
                || name.ends_with("_finished")
        };
        let fits = |it: &&Builtin| it.2 == result && (is_safe(it.0) || !self.scope.is_vblank_safe);
        let fitting = Vec::from_iter(self.builtins.iter().filter(fits).copied());
        let Builtin(name, arguments, _) =
            self.random.choice(fitting).filter(|_| self.scope.may_call)?;
        self.count(10);
        let arguments = arguments.iter().map(|&it| self.argument(it, depth));
        Some(Expr::Builtin(name, arguments.collect::<Option<_>>()?))
    }

    fn argument(&mut self, argument: Argument, depth: usize) -> Option<Expr> {
        Some(match argument {
            Any(ty) => self.expression(ty, depth),
            Fixed(first, last) => Expr::number(self.random.u8(first..=last)),
            Below(limit) => match self.random.u8(..5) {
                0 => Expr::number(self.one_of(&[0, 1, limit - 1])),
                1 => Expr::number(self.random.u8(..limit)),
                2 => self.varying(depth)?,
                3 => self.varying(depth)?.with("and", Expr::number(1)),
                _ => self.typed(Type::Byte, depth)?.with("mod", Expr::number(limit + 1)),
            },
            Button => {
                let bit = self.random.usize(..8);
                let name = ["a", "b", "select", "start", "up", "down", "left", "right"][bit];
                Expr::Constant(format!("nes.button_{name}"), 1 << bit)
            }
            Rect => Expr::Place(self.place(&Shape::rect(), depth, true)?),
            Frame => Expr::Frame(self.pose()),
            Animation => Expr::Animation(self.pose()),
        })
    }

    /// What is hidden shows no faults.
    pub fn show_handles(&mut self) -> Vec<Statement> {
        let mut calls = Vec::new();
        for (variable, _) in self.creations.clone() {
            let handle = Expr::variable(variable);
            let [place, show] = match self.program.variables[variable].shape {
                Shape::Scalar(Type::Sprite) => ["sprite_set_position", "sprite_show"],
                _ => ["metasprite_set_position", "metasprite_show"],
            };
            let [x, y] = [0; 2].map(|_| Expr::number(self.random.u8(..)));
            calls.extend([
                Expr::Builtin(place, vec![handle.clone(), x, y]),
                Expr::Builtin(show, vec![handle]),
            ]);
        }
        calls.into_iter().filter(|_| self.chance(85)).map(Statement::Do).collect()
    }
}
