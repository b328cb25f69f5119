//! Levels, their blocks and the camera.

use super::{A, X, call_routine};
use crate::ir::{Builder, Condition, Expression, Value};
use crate::m6502::Location;
use crate::runtime::{BuiltinUse, Name, Runtime};

pub fn load(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let [low, high] = word(runtime, Name::CameraGoal, &call.arguments[1..]);
    call_routine(runtime, builder, Name::LevelLoad, &[(X, call.arguments[0]), low, high], None);
}

pub fn set_camera(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let goal = word(runtime, Name::CameraGoal, &call.arguments);
    call_routine(runtime, builder, Name::CameraMove, &goal, None);
}

pub fn block_at(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) -> Value {
    let [low, high] = word(runtime, Name::LevelX, &call.arguments);
    let arguments = [low, high, (A, line(builder, &call.arguments[2..]))];
    call_routine(runtime, builder, Name::LevelBlockAt, &arguments, Some(A))
}

pub fn set_block(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let [low, high] = word(runtime, Name::LevelX, &call.arguments);
    let arguments = [low, high, (A, line(builder, &call.arguments[2..])), (X, call.arguments[4])];
    call_routine(runtime, builder, Name::LevelSetBlock, &arguments, None);
}

/// The `y` in the first two of `bytes`, as one byte. What is off the screen stays off it.
fn line(builder: &mut Builder, bytes: &[Value]) -> Value {
    if bytes[1].number() == Some(0) {
        return bytes[0];
    }
    let line = builder.compute(Expression::Copy(bytes[0]));
    builder.when(Condition::is_true(bytes[1]), |builder| builder.store(line, u8::MAX));
    line.into()
}

/// Passes the first two of `bytes` in a variable of the runtime.
fn word(runtime: &Runtime, variable: Name, bytes: &[Value]) -> [(Location, Value); 2] {
    [0, 1].map(|half| {
        let place = runtime.element(variable, half as i16);
        (Location::Memory(place.symbol, place.offset), bytes[half])
    })
}
