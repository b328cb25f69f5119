//! Music and effects. Each call leaves a request, which the driver takes up in the next NMI.

use super::call_routine;
use crate::ir::{Builder, Value};
use crate::m6502::Location;
use crate::runtime::{BuiltinUse, Name, Runtime};

/// The request that stops the music. Those above it name a part.
const STOP: u8 = 1;

pub fn play_music(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let part = runtime.sound.first_parts[&call.fixed(0)];
    builder.store(runtime.place(Name::MusicRequest), STOP + part);
    set_paused(runtime, builder, false);
}

pub fn stop_music(runtime: &Runtime, builder: &mut Builder) {
    builder.store(runtime.place(Name::MusicRequest), STOP);
}

pub fn set_paused(runtime: &Runtime, builder: &mut Builder, paused: bool) {
    builder.store(runtime.place(Name::MusicPaused), u8::from(paused));
}

pub fn music_playing(runtime: &Runtime, builder: &mut Builder) -> Value {
    call_routine(runtime, builder, Name::MusicPlaying, &[], Some(Location::Carry))
}

pub fn play_effect(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let piece = call.fixed(0);
    let voice = runtime.program.pieces[usize::from(piece)].parts[0].voice;
    let request = runtime.element(Name::EffectRequests, voice as i16);
    builder.store(request, runtime.sound.first_parts[&piece]);
}

pub fn stop_effects(runtime: &Runtime, builder: &mut Builder) {
    (0..4).for_each(|voice| builder.store(runtime.element(Name::EffectRequests, voice), 0));
    builder.store(runtime.place(Name::EffectsStopping), 1);
}
