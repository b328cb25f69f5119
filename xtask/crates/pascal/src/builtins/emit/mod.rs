//! The emitters: each turns one call of a builtin into intermediate code. What is a few loads and
//! stores is written in place, where constants fold; the rest calls `framework/nes`.

pub mod background;
pub mod collision;
pub mod frames;
pub mod metasprites;
pub mod picture;
pub mod sprites;

use crate::ir::{Builder, Callee, Comparison, Condition, Operator, Value};
use crate::m6502::{Location, Register};
use crate::runtime::{BuiltinUse, Runtime};

const A: Location = Location::Register(Register::A);
const X: Location = Location::Register(Register::X);
const Y: Location = Location::Register(Register::Y);

/// Calls a routine of the runtime. The value is meaningless unless there is a `result`.
fn call_routine(
    runtime: &Runtime,
    builder: &mut Builder,
    name: &str,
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
    if call.before_run || call.in_vblank || !runtime.flag("LOCKS") {
        return stores(builder);
    }
    builder.update(runtime.place("service_lock"), Operator::Add, 1);
    stores(builder);
    call_routine(runtime, builder, "service_unlock", &[], None);
}

/// Emits code that runs only if `value` is below `limit`.
fn when_below(builder: &mut Builder, value: Value, limit: u8, body: impl FnOnce(&mut Builder)) {
    match value.number() {
        Some(number) if number < limit => body(builder),
        Some(_) => {}
        None => builder.when(Condition::new(value, Comparison::Below, limit), body),
    }
}
