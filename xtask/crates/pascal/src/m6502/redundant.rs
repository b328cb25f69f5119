//! Follows what the registers and flags hold, and drops or shortens instructions that would only
//! put the same thing there.

use super::Mnemonic::*;
use super::{Address, Flow, Item, Line, Mnemonic, Operand, Register, Registers, Routine};
use crate::dataflow::{Edges, Facts, solve_forward};
use crate::symbols::Immediate;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fact {
    /// The register equals this immediate or this byte of memory.
    Holds(Register, Operand),
    /// The first register was copied from the second, and neither has changed since.
    CopyOf(Register, Register),
    /// N and Z are those of the register.
    FlagsOf(Register),
    /// N and Z are those of this byte of memory.
    FlagsOfMemory(Address),
    /// The flags are those of comparing the register with this.
    Compared(Register, Operand),
    Carry(bool),
}

pub fn run(routine: &mut Routine, flow: &Flow) {
    let lines = &routine.lines;
    let blocks = flow.blocks(lines);
    let mut live_after = vec![Registers::NONE; lines.len()];
    for block in &blocks {
        let mut live = block.live_out.registers;
        for position in block.lines.clone().rev() {
            live_after[position] = live;
            let access = flow.access(&lines[position]);
            live = live.without(access.writes) | access.reads;
        }
    }
    // A block's last visit is with its final facts, so what that visit wrote is the answer.
    let mut improved: Vec<Option<Line>> = lines.iter().copied().map(Some).collect();
    solve_forward(blocks.len(), |id, facts| {
        let mut known = Knowledge { facts, flow };
        let block = &blocks[id];
        let mut pending = None;
        for position in block.lines.clone() {
            let line = pending.take().unwrap_or(lines[position]);
            pending = lines.get(position + 1).and_then(|next| known.with_other_carry(&line, next));
            improved[position] =
                known.improve(line, live_after[position]).filter(|_| pending.is_none());
            improved[position].inspect(|line| known.learn(line));
        }
        known.edges(lines[block.lines.end - 1].mnemonic(), block.successors)
    });
    routine.lines = improved.into_iter().flatten().collect();
}

struct Knowledge<'a> {
    facts: Facts<Fact>,
    flow: &'a Flow<'a>,
}

impl Knowledge<'_> {
    /// `clc` and `adc #n` are `adc #n-1` when the carry is known to be set, and likewise for `sbc`.
    fn with_other_carry(&self, line: &Line, next: &Line) -> Option<Line> {
        let Item::Instruction(mnemonic, Operand::Immediate(Immediate::Number(amount @ 1..))) =
            next.item
        else {
            return None;
        };
        let is_known = match (line.mnemonic()?, mnemonic) {
            (Clc, Adc) => self.facts.has(Fact::Carry(true)),
            (Sec, Sbc) => self.facts.has(Fact::Carry(false)),
            _ => false,
        };
        // From 128 to 127 would change the sign, and so the overflow flag.
        (is_known && amount != 0x80).then(|| next.with(mnemonic, amount - 1))
    }

    fn improve(&self, line: Line, live: Registers) -> Option<Line> {
        let Item::Instruction(mnemonic, operand) = line.item else { return Some(line) };
        let has = |fact| self.facts.has(fact);
        let flags_suit = |register| !live.overlaps(Registers::NZ) || self.has_flags_of(register);
        match kind(mnemonic) {
            Kind::Load(register) => {
                let only_tests = matches!(operand, Operand::Memory(address)
                    if !live.overlaps(register) && has(Fact::FlagsOfMemory(address)));
                if only_tests || (has(Fact::Holds(register, operand)) && flags_suit(register)) {
                    return None;
                }
                let shorter = self.shorter_load(register, operand);
                Some(shorter.map_or(line, |mnemonic| line.with(mnemonic, Operand::None)))
            }
            Kind::Transfer(from, to) => {
                (!(self.are_equal(from, to) && flags_suit(to))).then_some(line)
            }
            Kind::Store(register) if has(Fact::Holds(register, operand)) => None,
            Kind::Store(register) => {
                Some(line.with(self.original(register, operand).store(), operand))
            }
            Kind::Compare(register) => {
                let tests_zero = operand == 0.into()
                    && !live.overlaps(Registers::CARRY)
                    && self.has_flags_of(register);
                let compare = self.original(register, operand).compare();
                (!tests_zero && !has(Fact::Compared(register, operand)))
                    .then(|| line.with(compare, operand))
            }
            Kind::SetCarry(carry) if has(Fact::Carry(carry)) => None,
            _ => Some(line),
        }
    }

    /// A one-byte instruction that loads the same value.
    fn shorter_load(&self, register: Register, operand: Operand) -> Option<Mnemonic> {
        let holds = |register, operand| self.facts.has(Fact::Holds(register, operand));
        let mut holders = Register::ALL.into_iter().filter(|&other| holds(other, operand));
        holders.find_map(|holder| holder.transfer_to(register)).or_else(|| {
            let Operand::Immediate(Immediate::Number(wanted)) = operand else { return None };
            let step = [1, 0xFF]
                .into_iter()
                .find(|&step| holds(register, wanted.wrapping_sub(step).into()));
            register.step(step?)
        })
    }

    /// The register that this one is a copy of, since using that may leave the copy unread.
    fn original(&self, register: Register, operand: Operand) -> Register {
        let is_indexed = operand.index().is_some();
        let mut sources = Register::ALL.into_iter().filter(|_| !is_indexed);
        sources.find(|&source| self.facts.has(Fact::CopyOf(register, source))).unwrap_or(register)
    }

    fn are_equal(&self, one: Register, other: Register) -> bool {
        self.facts.has(Fact::CopyOf(one, other)) || self.facts.has(Fact::CopyOf(other, one))
    }

    fn has_flags_of(&self, register: Register) -> bool {
        self.facts.iter().any(|&fact| match fact {
            Fact::FlagsOf(other) => other == register || self.are_equal(other, register),
            _ => false,
        })
    }

    fn learn(&mut self, line: &Line) {
        let Item::Instruction(mnemonic, operand) = line.item else {
            return self.facts.forget(|_| line.label().is_none());
        };
        let kind = kind(mnemonic);
        let copied: Vec<Operand> = match kind {
            Kind::Transfer(from, _) => self.contents(from).collect(),
            Kind::Load(_) | Kind::Store(_) => vec![operand],
            _ => Vec::new(),
        };
        self.forget_changed(line);
        let access = self.flow.access(line);
        let holder = match kind {
            Kind::Load(to) | Kind::Transfer(_, to) | Kind::Store(to) => Some(to),
            _ => None,
        };
        for value in copied.into_iter().filter(|&value| self.flow.stays_put(value, access.writes)) {
            holder.inspect(|&holder| self.facts.add(Fact::Holds(holder, value)));
        }
        let written = Register::ALL.into_iter().find(|&register| access.writes.overlaps(register));
        match (kind, written, access.stores) {
            _ if mnemonic == Jsr => {}
            (Kind::Transfer(from, to), ..) => {
                self.facts.add(Fact::CopyOf(to, from));
                self.facts.add(Fact::FlagsOf(from));
                self.facts.add(Fact::FlagsOf(to));
            }
            (Kind::Store(register), ..) if self.flow.stays_put(operand, Registers::NONE) => {
                for other in Register::ALL.into_iter().filter(|&other| other != register) {
                    if self.are_equal(register, other) {
                        self.facts.add(Fact::Holds(other, operand));
                    }
                }
            }
            (Kind::Compare(register), ..) if self.flow.stays_put(operand, Registers::NONE) => {
                self.facts.add(Fact::Compared(register, operand));
            }
            (Kind::SetCarry(carry), ..) => self.facts.add(Fact::Carry(carry)),
            (_, Some(register), _) => self.facts.add(Fact::FlagsOf(register)),
            (Kind::Other, _, Some(address)) if self.flow.stays_put(operand, Registers::NONE) => {
                self.facts.add(Fact::FlagsOfMemory(address));
            }
            _ => {}
        }
    }

    fn contents(&self, register: Register) -> impl Iterator<Item = Operand> {
        self.facts.iter().filter_map(move |&fact| match fact {
            Fact::Holds(holder, value) if holder == register => Some(value),
            _ => None,
        })
    }

    fn forget_changed(&mut self, line: &Line) {
        let flow = self.flow;
        let access = flow.access(line);
        let is_call = line.mnemonic() == Some(Jsr);
        let changes = |register: Registers| access.writes.overlaps(register);
        let moves = |address: Address| {
            let is_stored = access.stores.is_some_and(|stored| {
                stored.symbol == address.symbol
                    && (stored.index != address.index || stored.offset == address.offset)
            });
            let is_callees = is_call
                && (!flow.symbols.is_private(address.symbol)
                    || flow.memory_arguments(line).contains(&address.symbol));
            let is_pointed_to = access.is_indirect && !flow.symbols.is_private(address.symbol);
            is_stored || is_callees || is_pointed_to || changes(address.index.into())
        };
        let alters = |operand| matches!(operand, Operand::Memory(address) if moves(address));
        self.facts.forget(|&fact| match fact {
            Fact::Holds(register, value) => changes(register.into()) || alters(value),
            Fact::CopyOf(one, other) => changes(Registers::from(one) | other),
            Fact::FlagsOf(register) => changes(Registers::NZ | register),
            Fact::FlagsOfMemory(address) => changes(Registers::NZ) || moves(address),
            Fact::Compared(register, value) => {
                changes(Registers::FLAGS | register) || alters(value)
            }
            Fact::Carry(_) => changes(Registers::CARRY),
        });
    }

    fn edges(self, last: Option<Mnemonic>, [jumps_to, runs_on]: [Option<usize>; 2]) -> Edges<Fact> {
        let opposite = last.and_then(Mnemonic::opposite);
        [(jumps_to, last), (runs_on, opposite)]
            .map(|(block, taken)| Some((block?, self.given(taken))))
    }

    /// What is known once this branch would be taken.
    fn given(&self, branch: Option<Mnemonic>) -> Facts<Fact> {
        let mut facts = self.facts.clone();
        match branch {
            Some(Bcc | Bcs) => facts.add(Fact::Carry(branch == Some(Bcs))),
            Some(Beq) => {
                for &fact in self.facts.iter() {
                    match fact {
                        Fact::FlagsOf(register) => facts.add(Fact::Holds(register, 0.into())),
                        Fact::Compared(register, value) => {
                            facts.add(Fact::Holds(register, value));
                            facts.add(Fact::Carry(true));
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        facts
    }
}

impl Flow<'_> {
    /// Whether the operand still means the same value after these registers have changed.
    fn stays_put(&self, operand: Operand, changed: Registers) -> bool {
        match operand {
            Operand::Immediate(_) => true,
            Operand::Memory(address) => {
                !self.symbols[address.symbol].volatile && !changed.overlaps(address.index)
            }
            Operand::None | Operand::Indirect(_) => false,
        }
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Load(Register),
    Store(Register),
    Compare(Register),
    Transfer(Register, Register),
    SetCarry(bool),
    Other,
}

fn kind(mnemonic: Mnemonic) -> Kind {
    use Register::{A, X, Y};
    match mnemonic {
        Lda => Kind::Load(A),
        Ldx => Kind::Load(X),
        Ldy => Kind::Load(Y),
        Sta => Kind::Store(A),
        Stx => Kind::Store(X),
        Sty => Kind::Store(Y),
        Cmp => Kind::Compare(A),
        Cpx => Kind::Compare(X),
        Cpy => Kind::Compare(Y),
        Tax => Kind::Transfer(A, X),
        Tay => Kind::Transfer(A, Y),
        Txa => Kind::Transfer(X, A),
        Tya => Kind::Transfer(Y, A),
        Clc | Sec => Kind::SetCarry(mnemonic == Sec),
        _ => Kind::Other,
    }
}
