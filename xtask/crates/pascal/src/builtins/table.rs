//! The registry: one entry per builtin.

use super::Parameter::{self, *};
use super::{Builtin, rules};
use crate::hir::Scalar;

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
        .rule(rules::run);
    WaitFrame: wait_frame() 2102
        .rule(rules::wait_frame);
    OnUpdate: on_update(Name) 2102
        .rule(rules::on_update);
    OnVblank: on_vblank(Name) 2102
        .rule(rules::on_vblank);

    ControllerDown: controller_down(Pad, Button) 3029
        .gives(Scalar::Boolean);
    ControllerPressed: controller_pressed(Pad, Button) 3029
        .gives(Scalar::Boolean);
    ControllerReleased: controller_released(Pad, Button) 3029
        .gives(Scalar::Boolean);

    SetBackgroundColor: set_background_color(Value(Scalar::Color)) 3058
        .vblank_safe().rule(rules::background_color);
    SetBackgroundPalette: set_background_palette(BACKGROUND_PALETTE, COLOR, COLOR, COLOR, COLOR) 3034
        .vblank_safe();
    SetSpritePalette: set_sprite_palette(SPRITE_PALETTE, COLOR, COLOR, COLOR, COLOR) 3034
        .vblank_safe();
    SetBackgroundPaletteColor: set_background_palette_color(BACKGROUND_PALETTE, COLOR_INDEX, COLOR) 3034
        .vblank_safe();
    SetSpritePaletteColor: set_sprite_palette_color(SPRITE_PALETTE, COLOR_INDEX, COLOR) 3034
        .vblank_safe();
    SetScroll: set_scroll(BYTE, BYTE) 3046
        .vblank_safe();

    LoadBackground: load_background() 3035
        .rule(rules::load_background);
    SetTile: set_tile(BYTE, BYTE, BYTE) 3038
        .rule(rules::tile_coordinates);
    SetAttribute: set_attribute(BYTE, BYTE, BYTE) 3040
        .rule(rules::attribute_coordinates);
    GetTile: get_tile(BYTE, BYTE) 3039
        .gives(Scalar::Byte).rule(rules::tile_coordinates);
    ClearBackgroundUpdates: clear_background_updates() 3041;
    BackgroundUpdatesOverflowed: background_updates_overflowed() 3044
        .gives(Scalar::Boolean).vblank_safe();
    ClearBackgroundUpdateOverflow: clear_background_update_overflow() 3045;

    SpriteCreate: sprite_create() 3049
        .gives(Scalar::Sprite).vblank_safe().rule(rules::sprite_create);
    SpriteSetX: sprite_set_x(SPRITE, BYTE) 3047
        .handle_last();
    SpriteSetY: sprite_set_y(SPRITE, BYTE) 3047
        .handle_last();
    SpriteSetPosition: sprite_set_position(SPRITE, BYTE, BYTE) 3047
        .handle_last();
    SpriteSetTile: sprite_set_tile(SPRITE, BYTE) 3047
        .handle_last();
    SpriteSetAttributes: sprite_set_attributes(SPRITE, BYTE) 3047
        .handle_last();
    SpriteSetPalette: sprite_set_palette(SPRITE, BYTE) 3047
        .handle_last().rule(rules::sprite_palette);
    SpriteSetBehindBackground: sprite_set_behind_background(SPRITE, BOOLEAN) 3047
        .handle_last();
    SpriteSetFlipHorizontal: sprite_set_flip_horizontal(SPRITE, BOOLEAN) 3047
        .handle_last();
    SpriteSetFlipVertical: sprite_set_flip_vertical(SPRITE, BOOLEAN) 3047
        .handle_last();
    SpriteHide: sprite_hide(SPRITE) 3047;
    SpriteShow: sprite_show(SPRITE) 3047;
    SetSpriteZero: set_sprite_zero(BYTE, BYTE, BYTE, BYTE) 3030
        .rule(rules::sprite_zero);

    ImportMetasprite: import_metasprite(Name) 3051
        .rule(rules::import_metasprite);
    MetaspriteCreate: metasprite_create(Frame) 3053
        .gives(Scalar::Metasprite).vblank_safe().rule(rules::metasprite_create);
    MetaspriteSetPosition: metasprite_set_position(METASPRITE, BYTE, BYTE) 3054
        .handle_last();
    MetaspriteShow: metasprite_show(METASPRITE) 3054;
    MetaspriteHide: metasprite_hide(METASPRITE) 3054;
    MetaspriteSetFlipHorizontal: metasprite_set_flip_horizontal(METASPRITE, BOOLEAN) 3054
        .handle_last();
    MetaspriteSetFlipVertical: metasprite_set_flip_vertical(METASPRITE, BOOLEAN) 3054
        .handle_last();
    MetaspriteSetFrame: metasprite_set_frame(METASPRITE, Frame) 3054
        .handle_last().rule(rules::frame_of_same_asset);
    MetaspriteSetAnimation: metasprite_set_animation(METASPRITE, Animation) 3054
        .handle_last().rule(rules::animation_of_same_asset);
    MetaspriteRestartAnimation: metasprite_restart_animation(METASPRITE) 3054;
    MetaspriteAnimationFinished: metasprite_animation_finished(METASPRITE) 3054
        .gives(Scalar::Boolean).vblank_safe();

    PointInRect: point_in_rect(BYTE, BYTE, Rect) 3058
        .gives(Scalar::Boolean);
    Collides: collides(Rect, Rect) 3058
        .gives(Scalar::Boolean);
    BackgroundCollision: background_collision(BYTE, BYTE) 3058
        .gives(Scalar::Boolean);
    SpriteBounds: sprite_bounds(SPRITE, BYTE, BYTE, BYTE, BYTE, RectOut) 3058;
    MetaspriteBounds: metasprite_bounds(METASPRITE, RectOut) 3058;
}
