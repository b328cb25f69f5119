//! Gets values into registers and back to memory. It loads freely: the passes over the machine
//! code remove what turns out to be there already.

use rustc_hash::FxHashMap;

use crate::ir::{Place, Value};
use crate::m6502::Register::{A, X, Y};
use crate::m6502::{Access, Address, Item, Line, Mnemonic, Operand, Register, Registers};
use crate::symbols::{Immediate, Origin, SymbolId, Symbols};

pub struct Emitter<'a> {
    pub symbols: &'a mut Symbols,
    pub homes: &'a FxHashMap<SymbolId, Register>,
    pub lines: Vec<Line>,
    pub origin: Origin,
    pub weight: f32,
    /// The registers that must not be borrowed.
    pub busy: Registers,
    pub state: State,
}

#[derive(Clone, Copy, Default)]
pub struct State {
    /// The target of the instruction before, while it is surely still in A.
    pub in_a: Option<Value>,
    /// The indexes last loaded into X and Y. Only a guess, to choose between the two.
    indexes: [Option<SymbolId>; 2],
    /// The index registers that the present instruction has used.
    pub indexed_with: Registers,
}

impl Emitter<'_> {
    pub fn emit(&mut self, mnemonic: Mnemonic, operand: impl Into<Operand>) {
        let operand = operand.into();
        if mnemonic == Mnemonic::Jsr || Access::of(mnemonic, operand).writes.overlaps(A) {
            self.state.in_a = None;
        }
        self.item(Item::Instruction(mnemonic, operand));
    }

    pub fn implied(&mut self, mnemonic: Mnemonic) {
        self.emit(mnemonic, Operand::None);
    }

    pub fn item(&mut self, item: Item) {
        self.lines.push(Line { item, origin: self.origin, weight: self.weight });
    }

    pub fn home(&self, value: Value) -> Option<Register> {
        self.homes.get(&value.place()?.symbol).copied()
    }

    pub fn is_in_a(&self, value: Value) -> bool {
        self.state.in_a == Some(value)
    }

    /// The value as an operand, which leaves A and the carry alone.
    pub fn operand(&mut self, value: Value) -> Operand {
        match (value, self.home(value)) {
            (Value::Immediate(immediate), _) => Operand::Immediate(immediate),
            (Value::Place(place), None) => self.memory(place),
            (Value::Place(_), Some(register)) => {
                let spilled = self.symbols.temporary();
                self.emit(register.store(), spilled);
                spilled.into()
            }
        }
    }

    fn memory(&mut self, place: Place) -> Operand {
        let Some(pointer) = place.pointer else {
            return Operand::Memory(self.address(place, None));
        };
        self.emit(Mnemonic::Ldy, place.index.map_or((place.offset as u8).into(), Operand::from));
        Operand::Indirect(Address { symbol: pointer.low(), offset: 0, index: Some(Y) })
    }

    /// Loads the place's index unless it lives in a register; not into `avoid` if there is a choice.
    pub fn address(&mut self, place: Place, avoid: Option<Register>) -> Address {
        let index = place.index.map(|index| {
            self.home(index.into()).unwrap_or_else(|| {
                let cost = |&register: &Register| {
                    let holds_it = self.state.indexes[register as usize - 1] == Some(index);
                    let in_use = !holds_it && self.state.indexed_with.overlaps(register);
                    (self.busy.overlaps(register), Some(register) == avoid, in_use, !holds_it)
                };
                let register = std::cmp::min_by_key(X, Y, cost);
                self.state.indexes[register as usize - 1] = Some(index);
                self.state.indexed_with = self.state.indexed_with | register;
                self.emit(register.load(), index);
                register
            })
        });
        Address { symbol: place.symbol, offset: place.offset, index }
    }

    /// May pass through A.
    pub fn load(&mut self, register: Register, value: Value) {
        let source = self.home(value);
        if source == Some(register) {
            return;
        }
        if !self.is_in_a(value) {
            if let Some(source) = source {
                self.transfer(source, A);
            } else {
                let operand = self.operand(value);
                // `ldx` cannot be indexed by X, nor `ldy` by Y.
                if !matches!(operand, Operand::Memory(address) if address.index == Some(register))
                    && (register == A || !matches!(operand, Operand::Indirect(_)))
                {
                    return self.emit(register.load(), operand);
                }
                self.emit(Mnemonic::Lda, operand);
            }
        }
        self.transfer(A, register);
    }

    /// May pass through A.
    pub fn store(&mut self, register: Register, place: Place) {
        match self.home(place.into()) {
            Some(home) if home == register => {}
            None if place.is_fixed() => {
                let address = self.address(place, None);
                self.emit(register.store(), Operand::Memory(address));
            }
            home => {
                self.transfer(register, A);
                match home {
                    Some(home) => self.transfer(A, home),
                    None => {
                        let operand = self.memory(place);
                        self.emit(Mnemonic::Sta, operand);
                    }
                }
            }
        }
    }

    pub fn copy(&mut self, place: Place, value: Value) {
        match (self.home(place.into()), self.home(value)) {
            (Some(target), _) => self.load(target, value),
            (None, Some(source)) if !self.is_in_a(value) => self.store(source, place),
            (None, _) => {
                self.load(A, value);
                self.store(A, place);
            }
        }
    }

    fn transfer(&mut self, from: Register, to: Register) {
        if let Some(mnemonic) = from.transfer_to(to) {
            self.implied(mnemonic);
        }
    }
}

impl From<u8> for Operand {
    fn from(number: u8) -> Operand {
        Operand::Immediate(Immediate::Number(number))
    }
}
