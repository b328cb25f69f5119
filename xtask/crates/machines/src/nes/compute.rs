//! The 6502's documented instructions on RAM and ROM, a whole instruction at a time.
//!
//! The library clocks every device in every cycle, which takes most of its time. In a burst none of
//! them can act, so they are told afterwards how many cycles have passed.

use tetanes_core::{
    bus::Bus,
    cpu::{
        Cpu, Status,
        instr::{AddrMode, Instr},
    },
};

use super::instruction::{Instruction, STACK_PAGE, peek};

/// What an instruction leaves for the rest of the console.
pub struct Computed {
    pub cycles: u8,
    /// The address of its last cycle. The data bus goes on holding that byte.
    pub last_address: u16,
}

/// Executes an instruction that is in ROM, reads only RAM or ROM, and writes only the console's RAM.
#[inline(always)]
pub fn execute(bus: &mut Bus, instruction: &Instruction) -> Computed {
    let Instruction { kind, mode, base_cycles: cycles, location, .. } = *instruction;
    let second = location.address + 1;
    bus.cpu.pc = location.address + u16::from(instruction.bytes);
    if let Some(operand) = instruction.operand {
        let value = peek(bus, operand.address);
        let result = operate(&mut bus.cpu, kind, value);
        if operand.writes {
            bus.wram_mut()[usize::from(operand.address & 0x7FF)] = result;
        }
        let may_wait = matches!(mode, AddrMode::ABX | AddrMode::ABY | AddrMode::IDY);
        let waits = may_wait && (operand.address ^ operand.base) > 0xFF;
        return Computed { cycles: cycles + u8::from(waits), last_address: operand.address };
    }
    let value = peek(bus, second);
    let last_address = match kind {
        _ if mode == AddrMode::REL => return branch(&mut bus.cpu, kind, value),
        Instr::JMP | Instr::JSR => {
            if kind == Instr::JSR {
                let [high, low] = (second + 1).to_be_bytes();
                push(bus, high);
                push(bus, low);
            }
            bus.cpu.pc = u16::from_le_bytes([value, peek(bus, second + 1)]);
            second + 1
        }
        Instr::RTS => {
            let address = return_link(bus);
            (bus.cpu.pc, bus.cpu.sp) = (address.wrapping_add(1), bus.cpu.sp.wrapping_add(2));
            address
        }
        Instr::PHA => push(bus, bus.cpu.acc),
        Instr::PLA => {
            bus.cpu.sp = bus.cpu.sp.wrapping_add(1);
            let address = STACK_PAGE | u16::from(bus.cpu.sp);
            let pulled = peek(bus, address);
            bus.cpu.acc = tested(&mut bus.cpu, pulled);
            address
        }
        _ => {
            let is_on_acc = mode == AddrMode::ACC;
            let value = if is_on_acc { bus.cpu.acc } else { value };
            let result = operate(&mut bus.cpu, kind, value);
            if is_on_acc {
                bus.cpu.acc = result;
            }
            second
        }
    };
    Computed { cycles, last_address }
}

/// The word on top of the stack. `rts` reads the byte at that address, and goes to the next.
#[inline(always)]
pub fn return_link(bus: &Bus) -> u16 {
    let byte = |depth| peek(bus, STACK_PAGE | u16::from(bus.cpu.sp.wrapping_add(depth)));
    u16::from_le_bytes([byte(1), byte(2)])
}

/// Gives the byte to put in the operand's place, if the instruction writes one.
#[inline(always)]
fn operate(cpu: &mut Cpu, kind: Instr, value: u8) -> u8 {
    let carry = u8::from(cpu.status.contains(Status::C));
    match kind {
        Instr::STA => return cpu.acc,
        Instr::STX => return cpu.x,
        Instr::STY => return cpu.y,
        Instr::INC => return tested(cpu, value.wrapping_add(1)),
        Instr::DEC => return tested(cpu, value.wrapping_sub(1)),
        Instr::ASL => return carried(cpu, (value << 1, value >= 0x80)),
        Instr::ROL => return carried(cpu, (value << 1 | carry, value >= 0x80)),
        Instr::LSR => return carried(cpu, (value >> 1, value & 1 == 1)),
        Instr::ROR => return carried(cpu, (value >> 1 | carry << 7, value & 1 == 1)),
        Instr::LDA => cpu.acc = tested(cpu, value),
        Instr::LDX => cpu.x = tested(cpu, value),
        Instr::LDY => cpu.y = tested(cpu, value),
        Instr::TAX => cpu.x = tested(cpu, cpu.acc),
        Instr::TAY => cpu.y = tested(cpu, cpu.acc),
        Instr::TXA => cpu.acc = tested(cpu, cpu.x),
        Instr::TYA => cpu.acc = tested(cpu, cpu.y),
        Instr::TSX => cpu.x = tested(cpu, cpu.sp),
        Instr::INX => cpu.x = tested(cpu, cpu.x.wrapping_add(1)),
        Instr::INY => cpu.y = tested(cpu, cpu.y.wrapping_add(1)),
        Instr::DEX => cpu.x = tested(cpu, cpu.x.wrapping_sub(1)),
        Instr::DEY => cpu.y = tested(cpu, cpu.y.wrapping_sub(1)),
        Instr::AND => cpu.acc = tested(cpu, cpu.acc & value),
        Instr::ORA => cpu.acc = tested(cpu, cpu.acc | value),
        Instr::EOR => cpu.acc = tested(cpu, cpu.acc ^ value),
        Instr::ADC => add(cpu, value, carry),
        Instr::SBC => add(cpu, !value, carry),
        Instr::CMP => compare(cpu, cpu.acc, value),
        Instr::CPX => compare(cpu, cpu.x, value),
        Instr::CPY => compare(cpu, cpu.y, value),
        Instr::BIT => {
            set(cpu, Status::Z, cpu.acc & value == 0);
            copy_flags(cpu, Status::N | Status::V, value);
        }
        Instr::CLC | Instr::SEC => set(cpu, Status::C, kind == Instr::SEC),
        Instr::CLD | Instr::SED => set(cpu, Status::D, kind == Instr::SED),
        Instr::CLV => set(cpu, Status::V, false),
        _ => {}
    }
    value
}

#[inline(always)]
fn branch(cpu: &mut Cpu, kind: Instr, offset: u8) -> Computed {
    let (flag, wanted) = match kind {
        Instr::BPL => (Status::N, false),
        Instr::BMI => (Status::N, true),
        Instr::BVC => (Status::V, false),
        Instr::BVS => (Status::V, true),
        Instr::BCC => (Status::C, false),
        Instr::BCS => (Status::C, true),
        Instr::BNE => (Status::Z, false),
        _ => (Status::Z, true),
    };
    let after = cpu.pc;
    if cpu.status.intersects(flag) != wanted {
        return Computed { cycles: 2, last_address: after - 1 };
    }
    cpu.pc = after.wrapping_add_signed(offset.cast_signed().into());
    match cpu.pc ^ after {
        ..=0xFF => Computed { cycles: 3, last_address: after },
        _ => Computed { cycles: 4, last_address: after & 0xFF00 | cpu.pc & 0xFF },
    }
}

/// Gives the address that it went to.
#[inline(always)]
fn push(bus: &mut Bus, byte: u8) -> u16 {
    let address = STACK_PAGE | u16::from(bus.cpu.sp);
    bus.wram_mut()[usize::from(address)] = byte;
    bus.cpu.sp = bus.cpu.sp.wrapping_sub(1);
    address
}

#[inline(always)]
fn add(cpu: &mut Cpu, value: u8, carry: u8) {
    let [sum, high] = (u16::from(cpu.acc) + u16::from(value) + u16::from(carry)).to_le_bytes();
    set(cpu, Status::V, (cpu.acc ^ sum) & (value ^ sum) >= 0x80);
    cpu.acc = carried(cpu, (sum, high == 1));
}

#[inline(always)]
fn compare(cpu: &mut Cpu, register: u8, value: u8) {
    carried(cpu, (register.wrapping_sub(value), register >= value));
}

/// Sets C, N and Z.
#[inline(always)]
fn carried(cpu: &mut Cpu, (result, carry): (u8, bool)) -> u8 {
    set(cpu, Status::C, carry);
    tested(cpu, result)
}

/// Sets N and Z.
#[inline(always)]
fn tested(cpu: &mut Cpu, result: u8) -> u8 {
    copy_flags(cpu, Status::N, result);
    set(cpu, Status::Z, result == 0);
    result
}

#[inline(always)]
fn set(cpu: &mut Cpu, flag: Status, value: bool) {
    copy_flags(cpu, flag, u8::from(value).wrapping_neg());
}

#[inline(always)]
fn copy_flags(cpu: &mut Cpu, flags: Status, from: u8) {
    cpu.status = cpu.status.difference(flags) | Status::from_bits_retain(from) & flags;
}
