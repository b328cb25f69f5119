//! Random numbers. Each call's first argument is the address of the seed.

use super::{A, X, Y, call_routine};
use crate::ir::{Builder, Place, Value};
use crate::runtime::{BuiltinUse, Name, Runtime};

/// The bytes of the number of choices, if there is one, follow the seed.
pub fn draw(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse, routine: Name) -> Value {
    let arguments = Vec::from_iter([X, Y, A].into_iter().zip(call.arguments.iter().copied()));
    call_routine(runtime, builder, routine, &arguments, Some(A))
}

/// The high byte of the last draw.
pub fn high(runtime: &Runtime, builder: &mut Builder) -> Value {
    builder.load(runtime.place(Name::RandomHigh))
}

pub fn randomize(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    for offset in 0..2 {
        let frames = builder.load(runtime.element(Name::FrameCount, offset));
        builder.store(Place::at(call.rect(0), offset), frames);
    }
}
