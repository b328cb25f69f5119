//! The ways to do each step. A way is written as ordinary code that calls [`Trial::choose`], and is
//! run once for each set of choices.

mod arithmetic;
mod calls;
mod comparisons;
mod registers;

use super::names::{Name, Names};
use super::state::State;
use super::steps::{Step, Work};
use super::wants::WantTable;
use crate::ir::Effects;
use crate::m6502::Mnemonic::*;
use crate::m6502::Register::{A, X};
use crate::m6502::{Access, Mnemonic, Operand, Register, Registers};
use crate::symbols::Symbols;

/// What choosing one register over another is worth, where nothing else decides.
const NUDGE: f32 = 0.01;
const FAR_BELOW: i16 = -32;
/// The NMI would have to save and restore the register.
const INDEX_IN_VBLANK_BYTES: f32 = 3.0;

#[derive(Debug, Clone, Copy)]
pub enum Code {
    Instruction(Mnemonic, Operand),
    /// A branch over the next instruction.
    Skip(Mnemonic),
    /// A branch or `jmp` to the block's first or second successor.
    Leave(Mnemonic, usize),
}

/// What stays the same while one block is worked on.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub names: &'a Names,
    pub symbols: &'a Symbols,
    pub effects: &'a Effects,
    pub wants: &'a WantTable,
    /// What a cycle is worth here, in bytes.
    pub weight: f32,
    pub defers_stores: bool,
    pub in_vblank: bool,
}

/// One digit for each choice that a trial makes, the first in the lowest place.
#[derive(Debug, Clone, Copy, Default)]
pub struct Choices {
    digits: u64,
    limits: u64,
    made: u32,
}

const DIGIT_BITS: u32 = 3;

impl Choices {
    /// The choices that the next trial should start with, unless every set has been tried.
    pub fn next(self) -> Option<Choices> {
        let digit = |number: u64, place: u32| number >> (place * DIGIT_BITS) & 7;
        let place = (0..self.made).rfind(|&at| digit(self.digits, at) < digit(self.limits, at))?;
        let unit = 1 << (place * DIGIT_BITS);
        Some(Choices {
            digits: (self.digits & ((unit << DIGIT_BITS) - 1)) + unit,
            limits: 0,
            made: 0,
        })
    }

    /// The same choices, to be made again.
    pub fn again(self) -> Choices {
        Choices { digits: self.digits, limits: 0, made: 0 }
    }
}

/// One attempt at a step. A method that gives `None` has found that the choices lead nowhere.
pub struct Trial<'a> {
    setting: &'a Setting<'a>,
    names: &'a Names,
    pub state: State,
    /// In bytes, with cycles at the setting's weight.
    pub cost: f32,
    pub choices: Choices,
    /// Only the trial that was chosen keeps its code.
    code: Option<&'a mut Vec<Code>>,
    /// The registers that must keep what they have.
    locked: Registers,
    uses: &'a [Name],
    /// A bit for each of `uses` that is over.
    used: u32,
    spent: &'a [Name],
    keeps_carry: bool,
}

impl<'a> Trial<'a> {
    pub fn new(setting: &'a Setting, state: State, choices: Choices) -> Trial<'a> {
        Trial {
            setting,
            names: setting.names,
            state,
            cost: 0.0,
            choices,
            code: None,
            locked: Registers::NONE,
            uses: &[],
            used: 0,
            spent: &[],
            keeps_carry: false,
        }
    }

    pub fn keeping_code(self, code: &'a mut Vec<Code>) -> Trial<'a> {
        Trial { code: Some(code), ..self }
    }

    pub fn step(&mut self, step: &'a Step) -> Option<()> {
        (self.uses, self.spent, self.keeps_carry) = (&step.uses, &step.spent, step.keeps_carry);
        match step.work {
            Work::Copy { to, from } => {
                let register = self.load_anywhere(from, self.names[to].is_plain())?;
                self.assign(register, to)
            }
            Work::Pass { to, from } => {
                let register = self.load_anywhere(from, true)?;
                self.emit_at(register.store(), Operand::at(to.symbol, to.offset, None), true);
                Some(())
            }
            Work::Logic { to, mnemonic, left, right } => self.logic(to, mnemonic, left, right),
            Work::Shift { to, is_left, from, count, carry } => {
                self.shift(to, is_left, from, count, carry)
            }
            Work::Sign { to, from } => self.sign(to, from),
            Work::Link(link) => self.link(link),
            Work::StepIf { place, by, test } => self.step_if(place, by, test),
            Work::Compare(compared) => self.compare_into_carry(compared),
            Work::TakeCarry { to, inverted } => self.take_carry(to, inverted),
            Work::NonZero { to, from } => self.non_zero(to, from),
            Work::Call { call, arguments, results, changes } => {
                self.call(call, arguments, results, changes)
            }
            Work::Branch(test) => self.branch(test),
            Work::Jump => Some(()),
            Work::Return { results, carry } => self.leave_function(results, carry),
        }?;
        let wants = self.setting.wants;
        let before = self.state;
        self.state.forget(|_, name| {
            step.dead.contains(&name) || !(wants.has(name) || before.is_unsaved(name))
        });
        self.state.flags_of.take_if(|name| !wants.has(*name));
        self.state.tidy();
        Some(())
    }

    /// A number below `count`, which is at most 8.
    fn choose(&mut self, count: usize) -> usize {
        let shift = self.choices.made * DIGIT_BITS;
        if count == 1 || shift + DIGIT_BITS > u64::BITS {
            return 0;
        }
        self.choices.made += 1;
        self.choices.limits |= (count as u64 - 1) << shift;
        (self.choices.digits >> shift & 7) as usize
    }

    /// False first.
    fn either(&mut self) -> bool {
        self.choose(2) == 1
    }

    /// One of the registers that suit and are not locked.
    fn choose_register(&mut self, suits: impl Fn(&Self, Register) -> bool) -> Option<Register> {
        let mut usable = [A; 3];
        let mut count = 0;
        for register in Register::ALL {
            if !self.locked.overlaps(register) && suits(self, register) {
                usable[count] = register;
                count += 1;
            }
        }
        (count > 0).then(|| usable[self.choose(count)])
    }

    fn implied(&mut self, mnemonic: Mnemonic) {
        self.emit_at(mnemonic, Operand::None, false);
    }

    fn immediate(&mut self, mnemonic: Mnemonic, number: u8) {
        self.emit_at(mnemonic, number.into(), false);
    }

    /// `operand` must be how to reach `name`.
    fn emit(&mut self, mnemonic: Mnemonic, operand: Operand, name: Name) {
        self.emit_at(mnemonic, operand, self.names[name].is_likely_in_page_zero);
    }

    /// Follows the flags. What the registers hold is for the caller to say.
    fn emit_at(&mut self, mnemonic: Mnemonic, operand: Operand, in_page_zero: bool) {
        let (bytes, cycles) = mnemonic.cost(operand, in_page_zero);
        self.cost += f32::from(bytes) + f32::from(cycles) * self.setting.weight;
        // A load from an array whose address has been moved far down is likely to cross a page.
        if matches!(operand, Operand::Memory(at) if at.offset < FAR_BELOW && bytes == 3 && cycles == 4)
        {
            self.cost += self.setting.weight;
        }
        let writes = Access::of(mnemonic, operand).writes;
        if writes.overlaps(Registers::NZ) {
            (self.state.flags, self.state.flags_of) = (writes.without(Registers::FLAGS), None);
        }
        if writes.overlaps(Registers::CARRY) {
            self.know_carry(matches!(mnemonic, Clc | Sec).then_some(mnemonic == Sec));
        }
        if writes.overlaps(Registers::X | Registers::Y) {
            // Callers are likeliest to have a use for X.
            self.cost += if writes.overlaps(X) { 2.0 * NUDGE } else { NUDGE };
            self.cost += if self.setting.in_vblank { INDEX_IN_VBLANK_BYTES } else { 0.0 };
        }
        self.record(Code::Instruction(mnemonic, operand));
    }

    fn record(&mut self, code: Code) {
        if let Some(kept) = &mut self.code {
            kept.push(code);
        }
    }

    fn know_carry(&mut self, carry: Option<bool>) {
        self.state.carry = [carry; 2];
    }

    fn set_carry(&mut self, carry: bool) {
        if self.state.carry[0] != Some(carry) {
            self.implied(if carry { Sec } else { Clc });
        }
    }

    /// Branches over the one instruction that `emit` emits, which runs half of the time.
    fn unless(&mut self, branch: Mnemonic, emit: impl FnOnce(&mut Self)) {
        self.record(Code::Skip(branch));
        let (before, carry) = (self.cost, self.state.carry);
        emit(self);
        let skipped = (self.cost - before - 2.0).max(0.0);
        self.cost += 2.0 + 2.5 * self.setting.weight - skipped / 2.0;
        (self.state.flags, self.state.flags_of) = (Registers::NONE, None);
        if self.state.carry != carry {
            self.know_carry(None);
        }
    }
}
