//! How each routine is called. Callees are compiled first, so each gets the convention that
//! suits it, and its callers know exactly which registers survive.

use rustc_hash::FxHashMap;

use crate::ir::{Call, Callee, Returns};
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
    pub fn new(parameters: Vec<Option<Location>>, returns: Returns) -> Signature {
        let results = match returns {
            Returns::Nothing => Vec::new(),
            Returns::Byte => vec![Location::Register(Register::A)],
            Returns::Word => [Register::A, Register::X].map(Location::Register).into(),
            Returns::Boolean => vec![Location::Carry],
        };
        Signature { parameters, results }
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
}
