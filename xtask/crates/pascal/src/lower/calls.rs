//! Calls of routines and builtins, and how places are passed to them.

use super::homes::{Binding, Home};
use super::numbers::Number;
use super::places::Reach;
use super::{Body, Version};
use crate::builtins::{Parameter, Rule};
use crate::hir::{self, Argument, Expr, Scalar};
use crate::ir::{Callee, Operator, Place, Value};
use crate::symbols::{Immediate, Storage, Symbol};

impl Body<'_, '_> {
    /// The result is meaningless for a procedure.
    pub(super) fn call(&mut self, call: &hir::Call) -> Number {
        let (program, routine) = (self.program, call.routine);
        let (mut arguments, mut bindings) = (Vec::new(), Vec::new());
        for (argument, &parameter) in call.arguments.iter().zip(&program[routine].parameters) {
            match argument {
                Argument::Value(value) => {
                    arguments.extend(self.argument(value, program[parameter].size));
                }
                Argument::Place(place) => {
                    let by_pointer = self.whole.survey.takes_pointers[routine.0];
                    bindings.push(self.bind(place, by_pointer, &mut arguments));
                }
            }
        }
        let version = Version { routine, bindings, in_vblank: self.in_vblank };
        let callee = Callee::Function(self.whole.function(version, self.builder.symbols));
        let ty = program[routine].result.and_then(|result| program[result].ty.scalar());
        self.result(callee, arguments, ty)
    }

    fn argument(&mut self, value: &Expr, size: usize) -> Vec<Value> {
        let number = self.low_bits(value, 8 * size as u32);
        let number = self.keep(number);
        self.bytes(&number, size)
    }

    fn result(&mut self, callee: Callee, arguments: Vec<Value>, ty: Option<Scalar>) -> Number {
        let ty = ty.unwrap_or(Scalar::Byte);
        let bytes = match ty.size() {
            1 => self.builder.call_for::<1>(callee, arguments).into(),
            _ => self.builder.call_for::<2>(callee, arguments).into(),
        };
        Number::of_type(bytes, ty)
    }

    /// Adds to the arguments whatever the binding leaves to run time.
    fn bind(
        &mut self,
        place: &hir::Place,
        by_pointer: bool,
        arguments: &mut Vec<Value>,
    ) -> Binding {
        let (reach, size) = (self.reach(place), self.program.size_of(place.ty));
        let (root, direct) = match reach {
            Reach::Bytes(mut bytes) => {
                bytes.truncate(size);
                bytes.iter().for_each(|&byte| self.lend(byte));
                return Binding::Bytes(bytes);
            }
            Reach::Direct { first, .. } => (first.symbol, Some(first).filter(|_| !by_pointer)),
            Reach::Indirect { root, .. } => (root, None),
        };
        self.lend(root);
        let root_size = usize::from(self.builder.symbols[root].size);
        match direct {
            Some(first) if first == root.into() && root_size == size => Binding::Whole(root),
            Some(Place { offset, index, .. }) if root_size <= 0x100 => {
                let index = index.map_or(0.into(), Value::from);
                arguments.push(self.builder.binary(index, Operator::Add, offset as u8));
                Binding::Offset(root)
            }
            _ => {
                arguments.extend(self.address(&reach));
                Binding::Pointer(if by_pointer { self.whole.anywhere } else { root })
            }
        }
    }

    /// The place's address, and its size if that is wanted. If the address does not name the
    /// variable that is read, one more value does.
    fn pointer_to(&mut self, place: &hir::Place, with_size: bool) -> Vec<Value> {
        let reach = self.reach(place);
        let mut values = self.address(&reach).to_vec();
        values
            .extend(with_size.then(|| Value::from(self.program.size_of(place.ty).min(255) as u8)));
        if let Reach::Direct { first: Place { symbol: root, .. }, .. }
        | Reach::Indirect { root, .. } = reach
            && matches!(self.builder.symbols[root].storage, Storage::Global | Storage::Local)
        {
            // A local of one byte would otherwise be private, and need not be in memory.
            self.lend(root);
            let is_named = values[0].address_of() == Some(root);
            values.extend((!is_named).then_some(Value::Immediate(Immediate::Low(root, 0))));
        }
        values
    }

    /// A word goes as two values, low byte first. A rectangle or the seed goes as the low byte of the
    /// address of a symbol that holds it and nothing else.
    pub(super) fn builtin(&mut self, call: &hir::BuiltinCall) -> Number {
        let (entry, count) = (call.builtin.entry(), call.arguments.len());
        let first = usize::from(call.builtin.has(Rule::HandleLast));
        let (mut arguments, mut stand_ins) = (vec![Vec::new(); count], Vec::new());
        let address = |symbol| vec![Value::Immediate(Immediate::Low(symbol, 0))];
        for position in (first..count).chain(0..first) {
            let parameter = entry.parameters[position];
            arguments[position] = match &call.arguments[position] {
                Argument::Value(value) => {
                    let size = match parameter {
                        Parameter::Value(ty) => ty.size(),
                        Parameter::Number => 3,
                        _ => 1,
                    };
                    self.argument(value, size)
                }
                Argument::Place(place) if parameter.is_read_in_place() => {
                    self.pointer_to(place, parameter == Parameter::Tiles)
                }
                Argument::Place(place) => {
                    let (reach, size) = (self.reach(place), self.program.size_of(place.ty));
                    let is_all_of = |symbol: &Symbol| {
                        usize::from(symbol.size) == size
                            && matches!(symbol.storage, Storage::Global | Storage::Local)
                    };
                    match self.home(place.base) {
                        Home::Block(whole) if is_all_of(&self.builder.symbols[whole]) => {
                            address(whole)
                        }
                        _ => {
                            let copy = Symbol::new("rectangle", Storage::Local, size as u16);
                            let copy = self.builder.symbols.add(copy);
                            let own = Reach::Direct { first: copy.into(), step: 1 };
                            stand_ins.push((own, reach, size, parameter));
                            address(copy)
                        }
                    }
                }
            };
        }
        for (own, given, size, _) in stand_ins.iter().filter(|it| it.3 != Parameter::RectOut) {
            self.copy(own, given, *size);
        }
        let callee = Callee::Builtin { id: call.builtin, before_run: call.before_run };
        let result = self.result(callee, arguments.concat(), entry.result);
        for (own, given, size, _) in stand_ins.iter().filter(|it| it.3 == Parameter::RectOut) {
            self.copy(given, own, *size);
        }
        result
    }
}
