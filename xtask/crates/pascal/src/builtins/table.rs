//! The registry: one entry per builtin.

use super::Parameter::{self, *};
use super::emit::{background, collision, frames, metasprites, picture, sprites};
use super::{Builtin, rules};
use crate::hir::Scalar;
use crate::runtime::Part::*;

const BYTE: Parameter = Value(Scalar::Byte);
const BOOLEAN: Parameter = Value(Scalar::Boolean);
const SPRITE: Parameter = Value(Scalar::Sprite);
const METASPRITE: Parameter = Value(Scalar::Metasprite);
const COLOR: Parameter = PaletteColor;
const BACKGROUND_PALETTE: Parameter = PaletteIndex(3031);
const SPRITE_PALETTE: Parameter = PaletteIndex(3032);
const COLOR_INDEX: Parameter = PaletteIndex(3033);

/// Each entry reads `Id: name(parameters) arity-error`, then what sets it apart.
macro_rules! registry {
    ($($id:ident: $name:ident($($parameter:expr),*) $arity:literal $(.$with:ident($($value:expr),*))*;)*) => {
        /// A builtin's stable id.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum BuiltinId {
            $(#[doc = concat!("`nes.", stringify!($name), "`")] $id,)*
        }

        /// Every builtin, in the order of [`BuiltinId`].
        pub static BUILTINS: &[Builtin] = &[$(
            Builtin::new(BuiltinId::$id, stringify!($name), &[$($parameter),*], $arity)
                $(.$with($($value),*))*,
        )*];
    };
}

registry! {
    Run: run() 2102
        .rule(rules::run)
        .does(frames::wait);
    WaitFrame: wait_frame() 2102
        .rule(rules::wait_frame)
        .does(frames::wait).needs(&[WaitFrame]);
    OnUpdate: on_update(Name) 2102
        .rule(rules::on_update);
    OnVblank: on_vblank(Name) 2102
        .rule(rules::on_vblank);

    ControllerDown: controller_down(Pad, Button) 3029
        .gives(Scalar::Boolean)
        .computes(frames::down);
    ControllerPressed: controller_pressed(Pad, Button) 3029
        .gives(Scalar::Boolean)
        .computes(frames::pressed);
    ControllerReleased: controller_released(Pad, Button) 3029
        .gives(Scalar::Boolean)
        .computes(frames::released);

    SetBackgroundColor: set_background_color(Value(Scalar::Color)) 3058
        .vblank_safe().rule(rules::background_color)
        .does(picture::set_colors);
    SetBackgroundPalette: set_background_palette(BACKGROUND_PALETTE, COLOR, COLOR, COLOR, COLOR) 3034
        .vblank_safe()
        .does(picture::set_colors);
    SetSpritePalette: set_sprite_palette(SPRITE_PALETTE, COLOR, COLOR, COLOR, COLOR) 3034
        .vblank_safe()
        .does(picture::set_colors);
    SetBackgroundPaletteColor: set_background_palette_color(BACKGROUND_PALETTE, COLOR_INDEX, COLOR) 3034
        .vblank_safe()
        .does(picture::set_colors);
    SetSpritePaletteColor: set_sprite_palette_color(SPRITE_PALETTE, COLOR_INDEX, COLOR) 3034
        .vblank_safe()
        .does(picture::set_colors);
    SetScroll: set_scroll(BYTE, BYTE) 3046
        .vblank_safe()
        .does(picture::set_scroll).needs(&[Scroll]);

    LoadBackground: load_background() 3035
        .rule(rules::load_background)
        .does(background::load).needs(&[Nametable]);
    SetTile: set_tile(BYTE, BYTE, BYTE) 3038
        .rule(rules::tile_coordinates)
        .does(background::set_tile).needs(&[Queue]);
    SetAttribute: set_attribute(BYTE, BYTE, BYTE) 3040
        .rule(rules::attribute_coordinates)
        .does(background::set_attribute).needs(&[Queue, Attributes]);
    GetTile: get_tile(BYTE, BYTE) 3039
        .gives(Scalar::Byte).rule(rules::tile_coordinates)
        .computes(background::get_tile).needs(&[TileShadow]);
    ClearBackgroundUpdates: clear_background_updates() 3041
        .does(background::clear_updates);
    BackgroundUpdatesOverflowed: background_updates_overflowed() 3044
        .gives(Scalar::Boolean).vblank_safe()
        .computes(background::overflowed);
    ClearBackgroundUpdateOverflow: clear_background_update_overflow() 3045
        .does(background::clear_overflow);

    SpriteCreate: sprite_create() 3049
        .gives(Scalar::Sprite).vblank_safe().rule(rules::sprite_create);
    SpriteSetX: sprite_set_x(SPRITE, BYTE) 3047
        .handle_last()
        .does(sprites::set_byte).needs(&[Sprites]);
    SpriteSetY: sprite_set_y(SPRITE, BYTE) 3047
        .handle_last()
        .does(sprites::set_y).needs(&[Sprites]);
    SpriteSetPosition: sprite_set_position(SPRITE, BYTE, BYTE) 3047
        .handle_last()
        .does(sprites::set_position).needs(&[Sprites]);
    SpriteSetTile: sprite_set_tile(SPRITE, BYTE) 3047
        .handle_last()
        .does(sprites::set_byte).needs(&[Sprites]);
    SpriteSetAttributes: sprite_set_attributes(SPRITE, BYTE) 3047
        .handle_last()
        .does(sprites::set_byte).needs(&[Sprites]);
    SpriteSetPalette: sprite_set_palette(SPRITE, BYTE) 3047
        .handle_last().rule(rules::sprite_palette)
        .does(sprites::set_palette).needs(&[Sprites]);
    SpriteSetBehindBackground: sprite_set_behind_background(SPRITE, BOOLEAN) 3047
        .handle_last()
        .does(sprites::set_bit).needs(&[Sprites]);
    SpriteSetFlipHorizontal: sprite_set_flip_horizontal(SPRITE, BOOLEAN) 3047
        .handle_last()
        .does(sprites::set_bit).needs(&[Sprites]);
    SpriteSetFlipVertical: sprite_set_flip_vertical(SPRITE, BOOLEAN) 3047
        .handle_last()
        .does(sprites::set_bit).needs(&[Sprites]);
    SpriteHide: sprite_hide(SPRITE) 3047
        .does(sprites::hide).needs(&[Sprites]);
    SpriteShow: sprite_show(SPRITE) 3047
        .does(sprites::show).needs(&[Sprites]);
    SetSpriteZero: set_sprite_zero(BYTE, BYTE, BYTE, BYTE) 3030
        .rule(rules::sprite_zero)
        .does(sprites::set_sprite_zero).needs(&[Sprites]);

    ImportMetasprite: import_metasprite(Name) 3051
        .rule(rules::import_metasprite);
    MetaspriteCreate: metasprite_create(Frame) 3053
        .gives(Scalar::Metasprite).vblank_safe().rule(rules::metasprite_create);
    MetaspriteSetPosition: metasprite_set_position(METASPRITE, BYTE, BYTE) 3054
        .handle_last()
        .does(metasprites::set_position).needs(&[Metasprites]);
    MetaspriteShow: metasprite_show(METASPRITE) 3054
        .does(metasprites::set_state).needs(&[Metasprites]);
    MetaspriteHide: metasprite_hide(METASPRITE) 3054
        .does(metasprites::set_state).needs(&[Metasprites]);
    MetaspriteSetFlipHorizontal: metasprite_set_flip_horizontal(METASPRITE, BOOLEAN) 3054
        .handle_last()
        .does(metasprites::set_state).needs(&[Metasprites, FlipX]);
    MetaspriteSetFlipVertical: metasprite_set_flip_vertical(METASPRITE, BOOLEAN) 3054
        .handle_last()
        .does(metasprites::set_state).needs(&[Metasprites, FlipY]);
    MetaspriteSetFrame: metasprite_set_frame(METASPRITE, Frame) 3054
        .handle_last().rule(rules::frame_of_same_asset)
        .does(metasprites::set_frame).needs(&[Metasprites]);
    MetaspriteSetAnimation: metasprite_set_animation(METASPRITE, Animation) 3054
        .handle_last().rule(rules::animation_of_same_asset)
        .does(metasprites::set_animation).needs(&[Metasprites, Animations]);
    MetaspriteRestartAnimation: metasprite_restart_animation(METASPRITE) 3054
        .does(metasprites::restart_animation).needs(&[Metasprites]);
    MetaspriteAnimationFinished: metasprite_animation_finished(METASPRITE) 3054
        .gives(Scalar::Boolean).vblank_safe()
        .computes(metasprites::animation_finished).needs(&[Finished]);

    PointInRect: point_in_rect(BYTE, BYTE, Rect) 3058
        .gives(Scalar::Boolean)
        .computes(collision::point_in_rect).needs(&[Rectangles]);
    Collides: collides(Rect, Rect) 3058
        .gives(Scalar::Boolean)
        .computes(collision::collides).needs(&[Rectangles]);
    BackgroundCollision: background_collision(BYTE, BYTE) 3058
        .gives(Scalar::Boolean)
        .computes(collision::background).needs(&[CollisionMap]);
    SpriteBounds: sprite_bounds(SPRITE, BYTE, BYTE, BYTE, BYTE, RectOut) 3058
        .does(collision::sprite_bounds).needs(&[Sprites, Rectangles]);
    MetaspriteBounds: metasprite_bounds(METASPRITE, RectOut) 3058
        .does(collision::metasprite_bounds).needs(&[Metasprites, Rectangles, MetaspriteBounds]);
}
