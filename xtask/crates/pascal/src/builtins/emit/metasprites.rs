//! Metasprites. Until `nes.run` none has been drawn, so a setter there need not mark it.

use super::{A, X, Y, call_routine};
use crate::builtins::BuiltinId;
use crate::ir::{Builder, Comparison, Condition, Operator, Value};
use crate::m6502::Location;
use crate::runtime::{BuiltinUse, Runtime};

pub fn set_position(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let (x, y) = (call.arguments[1], call.arguments[2]);
    if !call.before_run {
        return call_on(runtime, builder, call, "metasprite_set_position", &[(A, x), (Y, y)]);
    }
    for (array, coordinate) in [("metasprite_x", x), ("metasprite_y", y)] {
        let signed = builder.binary(coordinate, Operator::Xor, 0x80);
        let place = builder.indexed(runtime.place(array), call.arguments[0]);
        builder.store(place, signed);
    }
}

/// The visibility or a flip: whichever the builtin sets.
pub fn set_state(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let mut mask = || builder.binary(0, Operator::Subtract, call.arguments[1]);
    let (setter, bit, mask) = match call.id {
        BuiltinId::MetaspriteSetFlipHorizontal => ("metasprite_set_flip_x", "FLIPPED_X", mask()),
        BuiltinId::MetaspriteSetFlipVertical => ("metasprite_set_flip_y", "FLIPPED_Y", mask()),
        BuiltinId::MetaspriteShow => ("metasprite_set_visible", "VISIBLE", 0xFF.into()),
        _ => ("metasprite_set_visible", "VISIBLE", 0.into()),
    };
    if call.before_run && mask.number() == Some(0xFF) {
        let state = builder.indexed(runtime.place("metasprite_state"), call.arguments[0]);
        builder.update(state, Operator::Or, runtime.constant(bit) as u8);
    } else {
        call_on(runtime, builder, call, setter, &[(A, mask)]);
    }
}

pub fn set_frame(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    select(runtime, builder, call, "metasprite_set_frame", call.fixed(1).into());
}

pub fn set_animation(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let animation = &runtime.program.assets.animations[usize::from(call.fixed(1))];
    select(runtime, builder, call, "animation_set", animation.frames.start);
}

/// Passes a frame to a routine, provided that it belongs to the instance's asset.
fn select(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse, name: &str, frame: usize) {
    let (handle, instances) = (call.arguments[0], &runtime.program.instances);
    let asset = runtime.program.assets.frames[frame].asset;
    let pose = runtime.poses.of_frame(frame).into();
    let pass = |builder: &mut Builder| call_on(runtime, builder, call, name, &[(A, pose)]);
    let candidates = match handle.number() {
        Some(handle) => &instances[usize::from(handle)..][..1],
        None => instances,
    };
    match candidates.iter().filter(|instance| instance.asset == asset).count() {
        0 => {}
        count if count == candidates.len() => pass(builder),
        _ => {
            let own = builder.indexed(runtime.place("instance_asset"), handle);
            builder.when(Condition::new(own, Comparison::Equal, asset as u8), pass);
        }
    }
}

/// In a program that starts no animation, this and the next have nothing to act on.
pub fn restart_animation(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    if runtime.flag("ANIMATIONS") {
        call_on(runtime, builder, call, "animation_restart", &[]);
    }
}

pub fn animation_finished(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) -> Value {
    if !runtime.flag("ANIMATIONS") {
        return 0.into();
    }
    let finished = builder.indexed(runtime.place("animation_finished"), call.arguments[0]);
    builder.load(finished)
}

/// Calls a routine on the instance that the call's first argument names.
pub(super) fn call_on(
    runtime: &Runtime,
    builder: &mut Builder,
    call: &BuiltinUse,
    name: &str,
    arguments: &[(Location, Value)],
) {
    let handle = (runtime.program.instances.len() > 1).then_some((X, call.arguments[0]));
    let arguments: Vec<_> = arguments.iter().copied().chain(handle).collect();
    call_routine(runtime, builder, name, &arguments, None);
}
