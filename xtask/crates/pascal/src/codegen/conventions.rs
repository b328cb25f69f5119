//! How each routine is called. Callees are compiled first, so each gets the convention that
//! suits it, and its callers know exactly which registers survive.

use rustc_hash::FxHashMap;

use crate::ir::{Call, Callee, Function, Returns, Value};
use crate::m6502::{Interface, Interfaces, Location, Register, Registers};
use crate::symbols::SymbolId;

#[derive(Debug, Default)]
pub struct Conventions {
    pub functions: FxHashMap<SymbolId, Signature>,
    pub interfaces: Interfaces,
}

#[derive(Debug, Clone)]
pub struct Signature {
    /// A parameter that is never read is not passed.
    pub parameters: Vec<Option<Location>>,
    pub results: Vec<Location>,
}

impl Signature {
    /// A parameter that lives in a register arrives there. The others take the registers that are
    /// left, so that one store in the callee stands for a store at every call.
    pub fn choose(
        function: &Function,
        homes: &FxHashMap<SymbolId, Register>,
        is_read: impl Fn(SymbolId) -> bool,
    ) -> Signature {
        let passed = function.parameters.iter().filter(|&&parameter| is_read(parameter));
        let taken: Registers = passed.map(|parameter| homes.get(parameter).copied()).collect();
        let mut free = [Register::A, Register::Y, Register::X]
            .into_iter()
            .filter(|&free| !taken.overlaps(free));
        let parameters = function.parameters.iter().map(|&parameter| {
            is_read(parameter).then(|| {
                let register = homes.get(&parameter).copied().or_else(|| free.next());
                register.map_or(Location::Memory(parameter, 0), Location::Register)
            })
        });
        let results = match function.returns {
            Returns::Nothing => Vec::new(),
            Returns::Byte => vec![Location::Register(Register::A)],
            Returns::Word => [Register::A, Register::X].map(Location::Register).into(),
            Returns::Boolean => vec![Location::Carry],
        };
        Signature { parameters: parameters.collect(), results }
    }
}

impl Interface {
    pub(super) fn add_inputs(&mut self, parameters: impl IntoIterator<Item = Location>) {
        for location in parameters {
            match location {
                Location::Memory(symbol, _) if !self.memory_inputs.contains(&symbol) => {
                    self.memory_inputs.push(symbol);
                }
                location => self.inputs = self.inputs | location,
            }
        }
    }
}

impl From<Location> for Registers {
    fn from(location: Location) -> Registers {
        match location {
            Location::Register(register) => register.into(),
            Location::Carry => Registers::CARRY,
            Location::Memory(..) => Registers::NONE,
        }
    }
}

impl Conventions {
    pub fn label(call: &Call) -> SymbolId {
        match &call.callee {
            Callee::Function(label) => *label,
            Callee::Runtime(routine) => routine.label,
            other => unreachable!("{other:?} is expanded before code generation"),
        }
    }

    pub fn parameters(&self, call: &Call) -> Vec<Option<Location>> {
        match &call.callee {
            Callee::Runtime(routine) => routine.parameters.iter().copied().map(Some).collect(),
            _ => self.functions[&Conventions::label(call)].parameters.clone(),
        }
    }

    pub fn results(&self, call: &Call) -> Vec<Location> {
        match &call.callee {
            Callee::Runtime(routine) => routine.results.clone(),
            _ => self.functions[&Conventions::label(call)].results.clone(),
        }
    }

    /// The registers in which this temporary would not survive the call.
    pub fn lost_across(&self, call: &Call, temporary: SymbolId) -> Registers {
        let arguments = call.arguments.iter().zip(self.parameters(call));
        let others = arguments.filter(|(argument, _)| **argument != Value::from(temporary));
        let loaded: Registers = others.filter_map(|(_, location)| location).collect();
        loaded | self.interfaces[&Conventions::label(call)].changes
    }
}
