//! The table: one entry per builtin.

use super::Parameter::{self, *};
use super::{Builtin, Cycles::*, Effect::*, Part::*, Rule, Rule::*};
use crate::Code;
use crate::sound::Playing;
use crate::types::Scalar;

const BYTE: Parameter = Value(Scalar::Byte);
const WORD: Parameter = Value(Scalar::Word);
const BOOLEAN: Parameter = Value(Scalar::Boolean);
const SPRITE: Parameter = Value(Scalar::Sprite);
const METASPRITE: Parameter = Value(Scalar::Metasprite);
const COLOR: Parameter = PaletteColor;
const BACKGROUND_PALETTE: Parameter = PaletteIndex(Code::BackgroundPalette);
const SPRITE_PALETTE: Parameter = PaletteIndex(Code::SpritePalette);
const COLOR_INDEX: Parameter = PaletteIndex(Code::ColorIndex);

const TILE: Rule = Coordinates([31, 29], Code::TilePosition);
const ATTRIBUTE: Rule = Coordinates([7, 7], Code::AttributePosition);

/// An entry is `Id: name(parameters) -> result`, and then its effect, its worst cycles, the parts of
/// the runtime that it needs, its error for a wrong number of arguments, and its rules. Only the
/// result can be left out.
macro_rules! table {
    ($(
        $id:ident: $name:ident($($parameter:expr),*) $(-> $result:ident)?,
        $effect:expr, $cycles:expr, $needs:expr, $arity_error:ident, $rules:expr;
    )*) => {
        /// A builtin's stable id.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum BuiltinId {
            $(#[doc = concat!("`nes.", stringify!($name), "`")] $id,)*
        }

        /// Every builtin, in the order of [`BuiltinId`].
        pub static BUILTINS: &[Builtin] = &[$(Builtin {
            id: BuiltinId::$id,
            name: stringify!($name),
            parameters: &[$($parameter),*],
            result: [$(Some(Scalar::$result),)? None][0],
            arity_error: Code::$arity_error,
            effect: $effect,
            needs: &$needs,
            cycles: $cycles,
            rules: &$rules,
        },)*];
    };
}

table! {
    Run: run(),
        StartsFrames, Unbounded, [], Syntax, [];
    WaitFrame: wait_frame(),
        WaitsForFrame, Unbounded, [WaitFrame], Syntax, [];
    OnUpdate: on_update(Procedure),
        CompileTime, AtMost(0), [], Syntax, [RegistersUpdate];
    OnVblank: on_vblank(Procedure),
        CompileTime, AtMost(0), [], Syntax, [RegistersVblank];
    AfterVblank: after_vblank(Procedure),
        CompileTime, AtMost(0), [], Syntax, [RegistersAfterVblank];

    ControllerDown: controller_down(Pad, Button) -> Boolean,
        Reads, AtMost(200), [], PadArity, [];
    ControllerPressed: controller_pressed(Pad, Button) -> Boolean,
        Reads, AtMost(200), [], PadArity, [];
    ControllerReleased: controller_released(Pad, Button) -> Boolean,
        Reads, AtMost(200), [], PadArity, [];

    SetBackgroundColor: set_background_color(Value(Scalar::Color)),
        SetsBackdrop, AtMost(200), [], BuiltinArity, [VblankSafe];
    SetBackgroundPalette: set_background_palette(BACKGROUND_PALETTE, COLOR, COLOR, COLOR, COLOR),
        SetsBackgroundColors, AtMost(200), [], PaletteArity, [VblankSafe];
    SetSpritePalette: set_sprite_palette(SPRITE_PALETTE, COLOR, COLOR, COLOR, COLOR),
        SetsSpriteColors, AtMost(200), [], PaletteArity, [VblankSafe];
    SetBackgroundPaletteColor: set_background_palette_color(BACKGROUND_PALETTE, COLOR_INDEX, COLOR),
        SetsBackgroundColors, AtMost(200), [], PaletteArity, [VblankSafe];
    SetSpritePaletteColor: set_sprite_palette_color(SPRITE_PALETTE, COLOR_INDEX, COLOR),
        SetsSpriteColors, AtMost(200), [], PaletteArity, [VblankSafe];
    SetScroll: set_scroll(BYTE, BYTE),
        SetsScroll, AtMost(200), [Scroll], ScrollArity, [VblankSafe];

    LoadBackground: load_background(),
        ChangesBackground, Unbounded, [Nametable], LoadArity, [LoadsOnce];
    SetTile: set_tile(BYTE, BYTE, BYTE),
        ChangesBackground, AtMost(200), [Queue], SetTileArity, [TILE];
    SetAttribute: set_attribute(BYTE, BYTE, BYTE),
        ChangesBackground, AtMost(200), [Queue, Attributes], AttributeArity, [ATTRIBUTE];
    GetTile: get_tile(BYTE, BYTE) -> Byte,
        Reads, AtMost(200), [TileShadow], GetTileArity, [TILE];
    ClearBackgroundUpdates: clear_background_updates(),
        ChangesBackground, AtMost(200), [], ClearUpdatesArity, [];
    BackgroundUpdatesOverflowed: background_updates_overflowed() -> Boolean,
        Reads, AtMost(200), [], OverflowedArity, [VblankSafe];
    ClearBackgroundUpdateOverflow: clear_background_update_overflow(),
        ChangesBackground, AtMost(200), [], ClearOverflowArity, [];

    ScreenOff: screen_off(),
        ChangesBackground, Unbounded, [Writes], BuiltinArity, [];
    ScreenOn: screen_on(),
        ChangesBackground, Unbounded, [Writes], BuiltinArity, [];
    LoadScreen: load_screen(Screen),
        LoadsPicture, Unbounded, [Writes, Screens], BuiltinArity, [];
    ClearScreen: clear_screen(),
        ChangesBackground, Unbounded, [Writes, Screens], BuiltinArity, [];
    Print: print(BYTE, BYTE, Printed),
        ChangesBackground, Unbounded, [Writes, Runs], BuiltinArity, [TILE];
    PrintChar: print_char(BYTE, BYTE, Value(Scalar::Char)),
        ChangesBackground, Unbounded, [Writes, Runs], BuiltinArity, [TILE];
    PrintNumber: print_number(BYTE, BYTE, Number, BYTE),
        ChangesBackground, Unbounded, [Writes, Runs], BuiltinArity, [TILE];
    WriteRow: write_row(BYTE, BYTE, Tiles),
        ChangesBackground, Unbounded, [Writes, Runs], BuiltinArity, [TILE];
    WriteColumn: write_column(BYTE, BYTE, Tiles),
        ChangesBackground, Unbounded, [Writes, Runs], BuiltinArity, [TILE];

    LoadLevel: load_level(Level, WORD),
        LoadsPicture, Unbounded, [Writes, Screens, Levels], BuiltinArity, [ShowsStatusBar];
    SetCamera: set_camera(WORD),
        ChangesBackground, Unbounded, [Writes, Levels], BuiltinArity, [];
    CameraX: camera_x() -> Word,
        Reads, AtMost(200), [Writes, Levels], BuiltinArity, [];
    LevelWidth: level_width() -> Word,
        Reads, AtMost(200), [Writes, Levels], BuiltinArity, [];
    BlockAt: block_at(WORD, WORD) -> Byte,
        Reads, Unbounded, [Writes, Levels], BuiltinArity, [];
    SetBlock: set_block(WORD, WORD, BYTE),
        ChangesBackground, Unbounded, [Writes, Levels, BlockChanges], BuiltinArity, [];

    SpriteCreate: sprite_create() -> Sprite,
        CompileTime, AtMost(0), [], SpriteCreateArity, [VblankSafe, CreatesSprite];
    SpriteSetX: sprite_set_x(SPRITE, BYTE),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast];
    SpriteSetY: sprite_set_y(SPRITE, BYTE),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast];
    SpriteSetPosition: sprite_set_position(SPRITE, BYTE, BYTE),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast];
    SpriteSetTile: sprite_set_tile(SPRITE, BYTE),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast];
    SpriteSetAttributes: sprite_set_attributes(SPRITE, BYTE),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast];
    SpriteSetPalette: sprite_set_palette(SPRITE, BYTE),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast, NamesPalette];
    SpriteSetBehindBackground: sprite_set_behind_background(SPRITE, BOOLEAN),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast];
    SpriteSetFlipHorizontal: sprite_set_flip_horizontal(SPRITE, BOOLEAN),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast];
    SpriteSetFlipVertical: sprite_set_flip_vertical(SPRITE, BOOLEAN),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [HandleLast];
    SpriteHide: sprite_hide(SPRITE),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [];
    SpriteShow: sprite_show(SPRITE),
        ChangesSprite, AtMost(200), [Sprites], SpriteArity, [];
    SetSpriteZero: set_sprite_zero(BYTE, BYTE, BYTE, BYTE),
        SetsSpriteZero, AtMost(200), [Sprites], SpriteZeroArity, [];

    ImportMetasprite: import_metasprite(Asset),
        CompileTime, AtMost(0), [], BadImport, [Imports];
    MetaspriteCreate: metasprite_create(Frame) -> Metasprite,
        CompileTime, AtMost(0), [], BadCreation, [VblankSafe, CreatesMetasprite];
    MetaspriteSetPosition: metasprite_set_position(METASPRITE, BYTE, BYTE),
        MovesMetasprite, PlusPerSlot(200, 80), [Metasprites], MetaspriteArity, [HandleLast];
    MetaspriteShow: metasprite_show(METASPRITE),
        ChangesMetasprite, AtMost(200), [Metasprites], MetaspriteArity, [];
    MetaspriteHide: metasprite_hide(METASPRITE),
        ChangesMetasprite, AtMost(200), [Metasprites], MetaspriteArity, [];
    MetaspriteSetFlipHorizontal: metasprite_set_flip_horizontal(METASPRITE, BOOLEAN),
        ChangesMetasprite, AtMost(200), [Metasprites, FlipX], MetaspriteArity, [HandleLast];
    MetaspriteSetFlipVertical: metasprite_set_flip_vertical(METASPRITE, BOOLEAN),
        ChangesMetasprite, AtMost(200), [Metasprites, FlipY], MetaspriteArity, [HandleLast];
    MetaspriteSetFrame: metasprite_set_frame(METASPRITE, Frame),
        ChangesMetasprite, AtMost(200), [Metasprites], MetaspriteArity, [HandleLast, SameAsset];
    MetaspriteSetAnimation: metasprite_set_animation(METASPRITE, Animation),
        ChangesMetasprite, AtMost(200), [Metasprites, Animations], MetaspriteArity, [HandleLast, SameAsset];
    MetaspriteRestartAnimation: metasprite_restart_animation(METASPRITE),
        ChangesMetasprite, AtMost(200), [Metasprites], MetaspriteArity, [];
    MetaspriteAnimationFinished: metasprite_animation_finished(METASPRITE) -> Boolean,
        Reads, AtMost(200), [Finished], MetaspriteArity, [VblankSafe];

    PlayMusic: play_music(Piece(Playing::Looped)),
        Sounds, AtMost(200), [Music], BuiltinArity, [VblankSafe];
    PlayMusicOnce: play_music_once(Piece(Playing::Once)),
        Sounds, AtMost(200), [Music], BuiltinArity, [VblankSafe];
    StopMusic: stop_music(),
        Sounds, AtMost(200), [Music], BuiltinArity, [VblankSafe];
    PauseMusic: pause_music(),
        Sounds, AtMost(200), [Music], BuiltinArity, [VblankSafe];
    ResumeMusic: resume_music(),
        Sounds, AtMost(200), [Music], BuiltinArity, [VblankSafe];
    MusicPlaying: music_playing() -> Boolean,
        Sounds, AtMost(200), [Music], BuiltinArity, [VblankSafe];
    PlaySound: play_sound(Piece(Playing::Effect)),
        Sounds, AtMost(200), [Effects], BuiltinArity, [VblankSafe];
    StopSounds: stop_sounds(),
        Sounds, AtMost(200), [Effects], BuiltinArity, [VblankSafe];

    RandomBits: random_bits(Seed) -> Byte,
        Draws, AtMost(200), [Random], FunctionArity, [Standard];
    RandomByte: random_byte(Seed, BYTE) -> Byte,
        Draws, Unbounded, [Random], FunctionArity, [Standard];
    RandomWord: random_word(Seed, Value(Scalar::Word)) -> Byte,
        Draws, Unbounded, [Random], FunctionArity, [Standard];
    RandomHigh: random_high(Seed) -> Byte,
        Draws, AtMost(200), [Random], FunctionArity, [Standard];
    Randomize: randomize(Seed),
        Draws, AtMost(200), [FrameCount], ProcedureArity, [Standard];

    PointInRect: point_in_rect(BYTE, BYTE, Rect) -> Boolean,
        Reads, AtMost(200), [Rectangles], BuiltinArity, [];
    Collides: collides(Rect, Rect) -> Boolean,
        Reads, AtMost(200), [Rectangles], BuiltinArity, [];
    BackgroundCollision: background_collision(BYTE, BYTE) -> Boolean,
        Reads, AtMost(200), [CollisionMap], BuiltinArity, [];
    SpriteBounds: sprite_bounds(SPRITE, BYTE, BYTE, BYTE, BYTE, RectOut),
        Reads, AtMost(200), [Sprites, Rectangles], BuiltinArity, [];
    MetaspriteBounds: metasprite_bounds(METASPRITE, RectOut),
        Reads, AtMost(200), [Metasprites, Rectangles, MetaspriteBounds], BuiltinArity, [];
}
