//! The emitters: each turns one call of a builtin into intermediate code. What is a few loads and
//! stores is written in place, where constants fold; the rest calls `framework/nes`.

mod background;
mod collision;
mod frames;
mod levels;
mod metasprites;
mod picture;
mod random;
mod screens;
mod sound;
mod sprites;

use self::sprites::Field;
use crate::builtins::{BuiltinId, Parameter};
use crate::ir::{Builder, Callee, Comparison, Condition, Operator, Place, Value};
use crate::m6502::{Location, Register};
use crate::runtime::{BuiltinUse, Name, Runtime, lacks_instance};

const A: Location = Location::Register(Register::A);
const X: Location = Location::Register(Register::X);
const Y: Location = Location::Register(Register::Y);

/// Writes the code for one call, and gives the bytes of its result, the low one first.
pub fn builtin(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) -> Vec<Value> {
    let word = match call.id {
        BuiltinId::CameraX => Name::CameraX,
        BuiltinId::LevelWidth => Name::LevelWidth,
        _ => return Vec::from_iter(narrow_builtin(runtime, builder, call)),
    };
    (0..2).map(|half| builder.load(runtime.element(word, half))).collect()
}

/// The same, for one that gives at most a byte.
fn narrow_builtin(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) -> Option<Value> {
    use BuiltinId::*;
    let entry = call.id.entry();
    if lacks_instance(entry.parameters, runtime.program) {
        if entry.parameters.last() == Some(&Parameter::RectOut) {
            (0..4).for_each(|field| builder.store(Place::at(call.rect(1), field), 0));
        }
        return entry.result.map(|_| 0.into());
    }
    match call.id {
        OnUpdate | OnVblank | AfterVblank | ImportMetasprite | SpriteCreate | MetaspriteCreate => {
            unreachable!("nes.{} leaves no call", entry.name)
        }
        Run => frames::wait(runtime, builder, Name::Run),
        WaitFrame => frames::wait(runtime, builder, Name::WaitFrame),
        ControllerDown => return Some(frames::down(runtime, builder, call)),
        ControllerPressed => return Some(frames::pressed(runtime, builder, call)),
        ControllerReleased => return Some(frames::released(runtime, builder, call)),
        SetBackgroundColor
        | SetBackgroundPalette
        | SetSpritePalette
        | SetBackgroundPaletteColor
        | SetSpritePaletteColor => picture::set_colors(runtime, builder, call),
        SetScroll => picture::set_scroll(runtime, builder, call),
        LoadBackground => background::load(runtime, builder),
        SetTile => background::set_tile(runtime, builder, call),
        SetAttribute => background::set_attribute(runtime, builder, call),
        GetTile => return Some(background::get_tile(runtime, builder, call)),
        ClearBackgroundUpdates => background::clear(runtime, builder, Name::QueueLength),
        BackgroundUpdatesOverflowed => return Some(background::overflowed(runtime, builder)),
        ClearBackgroundUpdateOverflow => background::clear(runtime, builder, Name::QueueOverflowed),
        ScreenOff => _ = call_routine(runtime, builder, Name::DisplayHoldOff, &[], None),
        ScreenOn => _ = call_routine(runtime, builder, Name::DisplayRelease, &[], None),
        LoadScreen => screens::show(runtime, builder, runtime.screens.own(call.fixed(0))),
        ClearScreen => screens::show(runtime, builder, runtime.screens.blank()),
        Print => screens::write(runtime, builder, call, Name::PrintString),
        PrintChar => screens::write(runtime, builder, call, Name::PrintChar),
        PrintNumber => screens::print_number(runtime, builder, call),
        WriteRow => screens::write(runtime, builder, call, Name::WriteRow),
        WriteColumn => screens::write(runtime, builder, call, Name::WriteColumn),
        LoadLevel => levels::load(runtime, builder, call),
        SetCamera => levels::set_camera(runtime, builder, call),
        CameraX | LevelWidth => unreachable!("nes.{} gives a word", entry.name),
        BlockAt => return Some(levels::block_at(runtime, builder, call)),
        SetBlock => levels::set_block(runtime, builder, call),
        SpriteSetX => sprites::set_byte(runtime, builder, call, Field::X),
        SpriteSetY => sprites::set_y(runtime, builder, call),
        SpriteSetPosition => sprites::set_position(runtime, builder, call),
        SpriteSetTile => sprites::set_byte(runtime, builder, call, Field::Tile),
        SpriteSetAttributes => sprites::set_byte(runtime, builder, call, Field::Attributes),
        SpriteSetPalette => sprites::set_palette(runtime, builder, call),
        SpriteSetBehindBackground => sprites::set_bit(runtime, builder, call, sprites::BEHIND),
        SpriteSetFlipHorizontal => sprites::set_bit(runtime, builder, call, sprites::FLIP_X),
        SpriteSetFlipVertical => sprites::set_bit(runtime, builder, call, sprites::FLIP_Y),
        SpriteHide => sprites::hide(runtime, builder, call),
        SpriteShow => sprites::show(runtime, builder, call),
        SetSpriteZero => sprites::set_sprite_zero(runtime, builder, call),
        MetaspriteSetPosition => metasprites::set_position(runtime, builder, call),
        MetaspriteShow => metasprites::set_visible(runtime, builder, call, true),
        MetaspriteHide => metasprites::set_visible(runtime, builder, call, false),
        MetaspriteSetFlipHorizontal => metasprites::set_flip_x(runtime, builder, call),
        MetaspriteSetFlipVertical => metasprites::set_flip_y(runtime, builder, call),
        MetaspriteSetFrame => metasprites::set_frame(runtime, builder, call),
        MetaspriteSetAnimation => metasprites::set_animation(runtime, builder, call),
        MetaspriteRestartAnimation => metasprites::restart_animation(runtime, builder, call),
        MetaspriteAnimationFinished => return Some(metasprites::finished(runtime, builder, call)),
        PlayMusic | PlayMusicOnce => sound::play_music(runtime, builder, call),
        StopMusic => sound::stop_music(runtime, builder),
        PauseMusic => sound::set_paused(runtime, builder, true),
        ResumeMusic => sound::set_paused(runtime, builder, false),
        MusicPlaying => return Some(sound::music_playing(runtime, builder)),
        PlaySound => sound::play_effect(runtime, builder, call),
        StopSounds => sound::stop_effects(runtime, builder),
        RandomBits => return Some(random::draw(runtime, builder, call, Name::RandomBits)),
        RandomByte => return Some(random::draw(runtime, builder, call, Name::RandomByte)),
        RandomWord => return Some(random::draw(runtime, builder, call, Name::RandomWord)),
        RandomHigh => return Some(random::high(runtime, builder)),
        Randomize => random::randomize(runtime, builder, call),
        PointInRect => return Some(collision::point_in_rect(runtime, builder, call)),
        Collides => return Some(collision::collides(runtime, builder, call)),
        BackgroundCollision => return Some(collision::background(runtime, builder, call)),
        SpriteBounds => collision::sprite_bounds(runtime, builder, call),
        MetaspriteBounds => collision::metasprite_bounds(runtime, builder, call),
    }
    None
}

/// Calls a routine of the runtime. The value is meaningless unless there is a `result`.
fn call_routine(
    runtime: &Runtime,
    builder: &mut Builder,
    name: Name,
    arguments: &[(Location, Value)],
    result: Option<Location>,
) -> Value {
    let (parameters, arguments) = arguments.iter().copied().unzip();
    builder.call(Callee::Runtime(runtime.routine(name, parameters, result)), arguments)
}

/// Emits stores that a service must see all of, or none.
fn all_at_once(
    runtime: &Runtime,
    builder: &mut Builder,
    call: &BuiltinUse,
    stores: impl FnOnce(&mut Builder),
) {
    if call.before_run || call.in_vblank {
        return stores(builder);
    }
    set_lock(runtime, builder, true);
    stores(builder);
    set_lock(runtime, builder, false);
}

/// Puts off any service, or ends that. A program that no service can interrupt has no lock.
pub fn set_lock(runtime: &Runtime, builder: &mut Builder, is_locked: bool) {
    match (runtime.locks, is_locked) {
        (false, _) => {}
        (true, true) => builder.update(runtime.place(Name::ServiceLock), Operator::Add, 1),
        (true, false) => drop(call_routine(runtime, builder, Name::ServiceUnlock, &[], None)),
    }
}

/// Emits code that runs only if `value` is below `limit`.
fn when_below(builder: &mut Builder, value: Value, limit: u8, body: impl FnOnce(&mut Builder)) {
    match value.number() {
        Some(number) if number < limit => body(builder),
        Some(_) => {}
        None => builder.when(Condition::new(value, Comparison::Below, limit), body),
    }
}
