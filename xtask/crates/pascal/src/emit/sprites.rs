//! Single sprites. Each setter works on the sprite table itself.

use super::{A, Y, all_at_once, call_routine, when_below};
use crate::ir::{Builder, Comparison, Condition, Operator, Place};
use crate::runtime::{BuiltinUse, Name, Runtime};

const HIDDEN: u8 = 0xFF;
const PALETTE_BITS: u8 = 0b11;
/// The calls in a frame from which setting Y is worth writing out in place.
const INLINED_POSITIONS: f32 = 2.5;
const INLINED_YS: f32 = 16.0;
pub const BEHIND: u8 = 0x20;
pub const FLIP_X: u8 = 0x40;
pub const FLIP_Y: u8 = 0x80;

/// The bytes of a slot, in order.
#[derive(Clone, Copy)]
pub enum Field {
    Y,
    Tile,
    Attributes,
    X,
}

/// A byte of the slot that the call's first argument names.
pub fn field(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse, field: Field) -> Place {
    let offset = builder.binary(call.arguments[0], Operator::Multiply, 4);
    builder.indexed(runtime.element(Name::Oam, field as i16), offset)
}

pub fn kept_y(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) -> Place {
    builder.indexed(runtime.place(Name::SpriteKeptY), call.arguments[0])
}

pub fn set_byte(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse, byte: Field) {
    let place = field(runtime, builder, call, byte);
    builder.store(place, call.arguments[1]);
}

pub fn set_position(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    set_byte(runtime, builder, call, Field::X);
    set_y(runtime, builder, call);
}

/// Takes Y from the call's last argument.
pub fn set_y(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let (slot, y) = (call.arguments[0], call.arguments[call.arguments.len() - 1]);
    // `set_position` has the slot's offset at hand, so there it takes fewer bytes to do without the call.
    let least = if call.arguments.len() > 2 { INLINED_POSITIONS } else { INLINED_YS };
    if slot.number().is_none() && call.weight < least {
        call_routine(runtime, builder, Name::SpriteSetY, &[(A, slot), (Y, y)], None);
        return;
    }
    let (kept, shown) = (kept_y(runtime, builder, call), field(runtime, builder, call, Field::Y));
    builder.store(kept, y);
    builder.when(Condition::new(shown, Comparison::NotEqual, HIDDEN), |b| b.store(shown, y));
}

pub fn set_palette(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    when_below(builder, call.arguments[1], PALETTE_BITS + 1, |builder| {
        let attributes = field(runtime, builder, call, Field::Attributes);
        let others = builder.binary(attributes, Operator::And, !PALETTE_BITS);
        let all = builder.binary(others, Operator::Or, call.arguments[1]);
        builder.store(attributes, all);
    });
}

pub fn set_bit(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse, bit: u8) {
    let attributes = field(runtime, builder, call, Field::Attributes);
    match call.arguments[1].number() {
        Some(0) => builder.update(attributes, Operator::And, !bit),
        Some(_) => builder.update(attributes, Operator::Or, bit),
        None => {
            let all = builder.symbols.temporary();
            builder.store(all, attributes);
            builder.update(all, Operator::And, !bit);
            let set = Condition::is_true(call.arguments[1]);
            builder.when(set, |builder| builder.update(all, Operator::Or, bit));
            builder.store(attributes, all);
        }
    }
}

pub fn hide(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let shown = field(runtime, builder, call, Field::Y);
    // Only `set_sprite_zero` can make a visible sprite's Y differ from its kept Y.
    if runtime.sprite_zero_waits {
        let (y, kept) = (builder.load(shown), kept_y(runtime, builder, call));
        builder.when(Condition::new(y, Comparison::NotEqual, HIDDEN), |b| b.store(kept, y));
    }
    builder.store(shown, HIDDEN);
}

pub fn show(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let (kept, shown) = (kept_y(runtime, builder, call), field(runtime, builder, call, Field::Y));
    builder.store(shown, kept);
}

/// If nothing else uses slot 0, writing it now cannot be told from writing it at the service.
pub fn set_sprite_zero(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let waits = runtime.sprite_zero_waits;
    let slot = if waits { Name::SpriteZeroNext } else { Name::Oam };
    all_at_once(runtime, builder, call, |builder| {
        let fields = [Field::X, Field::Y, Field::Tile, Field::Attributes];
        for (field, &value) in fields.into_iter().zip(&call.arguments) {
            builder.store(runtime.element(slot, field as i16), value);
        }
        if waits {
            builder.store(runtime.place(Name::SpriteZeroPending), 1);
        }
    });
}
