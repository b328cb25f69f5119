//! Whole screens, and the text, rows and columns that are written on them.

use super::{A, X, Y, call_routine};
use crate::ir::{Builder, Value};
use crate::runtime::{BuiltinUse, Name, Runtime, SIGN_POSITION};
use crate::symbols::{Immediate, SymbolId};

pub fn show(runtime: &Runtime, builder: &mut Builder, data: SymbolId) {
    let [low, high] = [Immediate::Low, Immediate::High].map(|of| Value::Immediate(of(data, 0)));
    call_routine(runtime, builder, Name::ScreenShow, &[(A, low), (Y, high)], None);
}

/// A call whose arguments are a place on the screen, a byte or two, and perhaps a length. Any more
/// are passed only to show what the routine reads.
pub fn write(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse, routine: Name) {
    let [column, row, length] =
        [Name::TextColumn, Name::TextRow, Name::TextLength].map(|name| runtime.memory(name));
    let arguments = [column, row, A, Y, length, X].into_iter().zip(call.arguments.iter().copied());
    call_routine(runtime, builder, routine, &Vec::from_iter(arguments), None);
}

/// The sign goes last, and only in a program whose numbers need one.
pub fn print_number(runtime: &Runtime, builder: &mut Builder, call: &BuiltinUse) {
    let mut call = call.clone();
    let sign = call.arguments.remove(SIGN_POSITION);
    call.arguments.extend(runtime.screens.negative_numbers.then_some(sign));
    write(runtime, builder, &call, Name::PrintNumber);
}
