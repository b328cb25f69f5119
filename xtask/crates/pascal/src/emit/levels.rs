//! Levels, their blocks and the camera.

use super::{A, X, call_routine};
use crate::ir::{Builder, Value};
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
    let arguments = [low, high, (A, call.arguments[2])];
    call_routine(runtime, builder, Name::LevelBlockAt, &arguments, Some(A))
}

pub fn set_block(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let [low, high] = word(runtime, Name::LevelX, &call.arguments);
    let arguments = [low, high, (A, call.arguments[2]), (X, call.arguments[3])];
    call_routine(runtime, builder, Name::LevelSetBlock, &arguments, None);
}

/// Passes the first two of `bytes` in a variable of the runtime.
fn word(runtime: &Runtime, variable: Name, bytes: &[Value]) -> [(Location, Value); 2] {
    [0, 1].map(|half| {
        let place = runtime.element(variable, half as i16);
        (Location::Memory(place.symbol, place.offset), bytes[half])
    })
}
