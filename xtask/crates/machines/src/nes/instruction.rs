//! What the next instruction is going to touch, worked out before it runs.

use tetanes_core::{
    bus::Bus,
    cpu::{
        Cpu,
        instr::{AddrMode, Instr, InstrRef},
    },
};

use super::cartridge;
use crate::{Location, meter::Jump};

pub const STACK_PAGE: u16 = 0x0100;
pub const PPU_CONTROL: u16 = 0x2000;
pub const PPU_MASK: u16 = 0x2001;
pub const PPU_STATUS: u16 = 0x2002;
pub const OAM_DATA: u16 = 0x2004;
pub const PPU_SCROLL: u16 = 0x2005;
pub const PPU_ADDRESS: u16 = 0x2006;
pub const PPU_DATA: u16 = 0x2007;
pub const OAM_DMA: u16 = 0x4014;
pub const PADS: [u16; 2] = [0x4016, 0x4017];
pub const WRITE_ONLY_PPU_REGISTERS: [u16; 5] =
    [PPU_CONTROL, PPU_MASK, 0x2003, PPU_SCROLL, PPU_ADDRESS];
pub const IGNORED_IN_WARM_UP: [u16; 4] = [PPU_CONTROL, PPU_MASK, PPU_SCROLL, PPU_ADDRESS];
pub const PPU_REGISTERS: std::ops::Range<u16> = 0x2000..0x4000;

#[derive(Debug, Clone, Copy)]
pub struct Instruction {
    pub location: Location,
    pub kind: Instr,
    pub mode: AddrMode,
    pub base_cycles: u8,
    pub jump: Option<Jump>,
    /// Bytes pushed, or pulled if negative.
    pub pushes: i8,
    pub stack_pointer: u8,
    pub operand: Option<Operand>,
    /// Whether OAM DMA will run first, because the last instruction asked for it.
    pub after_oam_dma: bool,
    /// Whether it can be part of a burst, as far as its opcode goes.
    pub only_computes: bool,
}

/// The memory that an instruction reads or writes, the stack aside.
#[derive(Debug, Clone, Copy)]
pub struct Operand {
    pub address: u16,
    /// The address before indexing. The 6502 may make a dummy read in its page.
    pub base: u16,
    /// Where the two bytes of an indirect address are.
    pub pointer: Option<[u16; 2]>,
    pub reads: bool,
    pub writes: bool,
}

/// What an opcode does, worked out once because this is asked for every instruction.
#[derive(Clone, Copy)]
struct Opcode {
    kind: Instr,
    mode: AddrMode,
    base_cycles: u8,
    jump: Option<Jump>,
    pushes: i8,
    only_computes: bool,
    reads: bool,
    writes: bool,
}

static OPCODES: [Opcode; 256] = {
    let mut opcodes = [Opcode::describe(0); 256];
    let mut byte = 0;
    while byte < opcodes.len() {
        opcodes[byte] = Opcode::describe(byte);
        byte += 1;
    }
    opcodes
};

impl Opcode {
    const fn describe(byte: usize) -> Self {
        use Instr::*;
        let InstrRef { instr: kind, addr_mode, cycles, .. } = Cpu::INSTR_REF[byte];
        let mode = match (kind, addr_mode) {
            (JMP, AddrMode::ABS) | (JSR, _) => AddrMode::IMP,
            (SYA, _) => AddrMode::ABXW,
            _ => addr_mode,
        };
        let pushes = match kind {
            PHA | PHP => 1,
            JSR => 2,
            BRK => 3,
            PLA | PLP => -1,
            RTS => -2,
            RTI => -3,
            _ => 0,
        };
        let (reads, writes) = match kind {
            STA | STX | STY | SAX | AHX | SXA | SYA | TAS | SHAZ | SHAA => (false, true),
            ASL | LSR | ROL | ROR | INC | DEC | SLO | RLA | SRE | RRA | DCP | ISB => (true, true),
            JMP | NOP => (false, false),
            _ => (true, false),
        };
        let jump = match (kind, mode) {
            (JMP, _) => Some(Jump::Always),
            (_, AddrMode::REL) => Some(Jump::Conditional),
            _ => None,
        };
        // The others change the interrupt mask, move the stack, or may be a crash.
        let only_computes = !matches!(kind, BRK | RTI | PLP | CLI | SEI | TXS | HLT | ISB)
            && !matches!(mode, AddrMode::IND);
        Self { kind, mode, base_cycles: cycles, jump, pushes, only_computes, reads, writes }
    }
}

impl Instruction {
    #[inline(always)]
    pub fn decode(bus: &Bus, prg_rom_bytes: usize) -> Self {
        let opcode = OPCODES[usize::from(peek(bus, bus.cpu.pc))];
        Self {
            location: cartridge::locate_within(bus, bus.cpu.pc, prg_rom_bytes),
            kind: opcode.kind,
            mode: opcode.mode,
            base_cycles: opcode.base_cycles,
            jump: opcode.jump,
            pushes: opcode.pushes,
            only_computes: opcode.only_computes,
            stack_pointer: bus.cpu.sp,
            operand: operand(bus, opcode),
            after_oam_dma: bus.cpu.dma_oam_addr.is_some(),
        }
    }

    /// The address written, the stack aside.
    #[inline(always)]
    pub fn written(&self) -> Option<u16> {
        self.operand.filter(|operand| operand.writes).map(|operand| operand.address)
    }

    /// The value that it stores, if it is a plain store.
    pub fn stored_register(&self, cpu: &Cpu) -> Option<u8> {
        match self.kind {
            Instr::STA => Some(cpu.acc),
            Instr::STX => Some(cpu.x),
            Instr::STY => Some(cpu.y),
            _ => None,
        }
    }

    /// Whether it asks for OAM DMA. That runs at the CPU's next read: in the next instruction, or
    /// within this step if an interrupt follows.
    #[inline(always)]
    pub fn starts_oam_dma(&self) -> bool {
        self.written() == Some(OAM_DMA)
    }

    #[inline(always)]
    pub fn stores(&self) -> bool {
        self.written().is_some() || self.pushes > 0 || self.after_oam_dma
    }
}

impl Operand {
    /// Its address, or the first of those that reach the same PPU register.
    #[inline(always)]
    pub fn register(&self) -> u16 {
        if PPU_REGISTERS.contains(&self.address) { self.address & PPU_DATA } else { self.address }
    }

    #[inline(always)]
    pub fn may_touch(&self, addresses: std::ops::Range<u16>) -> bool {
        addresses.contains(&self.address) || addresses.contains(&self.base)
    }
}

#[inline(always)]
fn operand(bus: &Bus, Opcode { mode, reads, writes, .. }: Opcode) -> Option<Operand> {
    let cpu = &bus.cpu;
    if matches!(mode, AddrMode::ACC | AddrMode::IMP | AddrMode::IMM | AddrMode::REL) {
        return None;
    }
    let byte = peek(bus, cpu.pc.wrapping_add(1));
    let word = u16::from_le_bytes([byte, peek(bus, cpu.pc.wrapping_add(2))]);
    let (base, index, pointer) = match mode {
        AddrMode::ZP0 => (byte.into(), 0, None),
        AddrMode::ZPX => (byte.wrapping_add(cpu.x).into(), 0, None),
        AddrMode::ZPY => (byte.wrapping_add(cpu.y).into(), 0, None),
        AddrMode::ABX | AddrMode::ABXW => (word, cpu.x, None),
        AddrMode::ABY | AddrMode::ABYW | AddrMode::OTH => (word, cpu.y, None),
        AddrMode::IND => indirect(bus, word, 0),
        AddrMode::IDX => indirect(bus, byte.wrapping_add(cpu.x).into(), 0),
        AddrMode::IDY | AddrMode::IDYW => indirect(bus, byte.into(), cpu.y),
        _ => (word, 0, None),
    };
    Some(Operand { address: base.wrapping_add(index.into()), base, pointer, reads, writes })
}

#[inline(always)]
fn indirect(bus: &Bus, at: u16, index: u8) -> (u16, u8, Option<[u16; 2]>) {
    // A pointer's second byte never leaves the page of its first.
    let second = at & 0xFF00 | at.wrapping_add(1) & 0xFF;
    (u16::from_le_bytes([peek(bus, at), peek(bus, second)]), index, Some([at, second]))
}

/// The address that an `RTS` would pull. It is read, and the byte after it is executed.
#[inline(always)]
pub fn return_link(bus: &Bus) -> u16 {
    let byte = |depth| peek(bus, STACK_PAGE | u16::from(bus.cpu.sp.wrapping_add(depth)));
    u16::from_le_bytes([byte(1), byte(2)])
}

/// Reads code or a pointer. Cheaper than the library's `peek`, which also serves the registers.
#[inline(always)]
pub(super) fn peek(bus: &Bus, address: u16) -> u8 {
    match address {
        0x8000.. => bus.memory.prg_peek(address),
        ..0x2000 => bus.wram()[usize::from(address & 0x7FF)],
        _ => bus.peek(address),
    }
}

/// What the instruction that has just run has kept of the value that it read.
pub fn value_read(kind: Instr, bus: &Bus) -> u8 {
    match kind {
        Instr::BIT => bus.cpu.status.bits() & 0xC0,
        Instr::LDX => bus.cpu.x,
        Instr::LDY => bus.cpu.y,
        _ => bus.cpu.acc,
    }
}

/// The lowest address of the same byte, if it is in the console's or the cartridge's RAM.
#[inline(always)]
pub fn ram_address(address: u16) -> Option<u16> {
    match address {
        ..0x2000 => Some(address & 0x7FF),
        0x6000..0x8000 => Some(address),
        _ => None,
    }
}
