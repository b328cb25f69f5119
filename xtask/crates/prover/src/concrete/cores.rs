//! The two emulator libraries behind one interface.

use std::num::NonZeroU16;

use emu198x_mos_6502::M6502;
use z80emu::host::TsCounter;
use z80emu::{BreakCause, Cpu as _, CpuDebugFn, Prefix, StkReg16, Z80NMOS};

use crate::Cpu;
use crate::cpu::Registers;
use crate::cpu::register::{A, ALTERNATE, B, D, F, H, I, IFF, IX, IY, X, Y};

/// What a core is wired to.
pub(crate) trait Pins {
    fn read(&self, address: u16) -> u8;
    fn write(&mut self, address: u16, value: u8);
    fn read_port(&self) -> u8;
}

pub(crate) trait Core {
    fn new(registers: &Registers<u8>, stack_pointer: u16, pc: u16) -> Self;
    /// Runs one instruction and gives its cycles, or `None` if it stops the CPU.
    fn step(&mut self, pins: &mut impl Pins) -> Option<u32>;
    fn pc(&self) -> u16;
    fn stack_pointer(&self) -> u16;
    /// Overwrites those of `registers` that this CPU has.
    fn save(&self, registers: &mut Registers<u8>);
    fn is_return(opcode: u8) -> bool;
    /// Sets state that no contract can name.
    fn set_hidden(&mut self, _junk: u8) {}
}

pub(crate) struct Z80(Z80NMOS);

/// Each pair, with its high and low register.
const PAIRS: [(StkReg16, usize, usize); 4] = [
    (StkReg16::AF, A, F),
    (StkReg16::BC, B, B + 1),
    (StkReg16::DE, D, D + 1),
    (StkReg16::HL, H, H + 1),
];
const INDEXES: [(Prefix, usize); 2] = [(Prefix::Xdd, IX), (Prefix::Yfd, IY)];

impl Core for Z80 {
    #[inline]
    fn new(registers: &Registers<u8>, stack_pointer: u16, pc: u16) -> Self {
        let mut cpu = Z80NMOS::default();
        for set in [ALTERNATE, 0] {
            cpu.exx();
            cpu.ex_af_af();
            for (pair, high, low) in PAIRS {
                cpu.set_reg2(pair, registers[set + high], registers[set + low]);
            }
        }
        for (index, high) in INDEXES {
            cpu.set_index2(index, registers[high], registers[high + 1]);
        }
        cpu.set_i(registers[I]);
        cpu.set_iffs(registers[IFF] & 1 == 1, registers[IFF] & 1 == 1);
        cpu.set_sp(stack_pointer);
        cpu.set_pc(pc);
        Self(cpu)
    }

    #[inline]
    fn step(&mut self, pins: &mut impl Pins) -> Option<u32> {
        let (mut bus, mut clock) = (Z80Bus(pins), TsCounter::<i32>::default());
        // The library takes a prefix as a step of its own.
        for _ in 0..2 {
            if let Err(BreakCause::Halt) =
                self.0.execute_next(&mut bus, &mut clock, None::<CpuDebugFn>)
            {
                return None;
            } else if !self.0.is_after_prefix() {
                break;
            }
        }
        Some(clock.0.0.cast_unsigned())
    }

    #[inline]
    fn pc(&self) -> u16 {
        self.0.get_pc()
    }

    #[inline]
    fn stack_pointer(&self) -> u16 {
        self.0.get_sp()
    }

    #[inline]
    fn save(&self, registers: &mut Registers<u8>) {
        for (pair, high, low) in PAIRS {
            (registers[high], registers[low]) = self.0.get_reg2(pair);
            (registers[ALTERNATE + high], registers[ALTERNATE + low]) = self.0.get_alt_reg2(pair);
        }
        for (index, high) in INDEXES {
            (registers[high], registers[high + 1]) = self.0.get_index2(index);
        }
        (registers[I], registers[IFF]) = (self.0.get_i(), self.0.get_iffs().1.into());
    }

    fn is_return(opcode: u8) -> bool {
        opcode == 0xC9 || opcode & 0xC7 == 0xC0
    }

    #[inline]
    fn set_hidden(&mut self, junk: u8) {
        self.0.set_r(junk);
    }
}

struct Z80Bus<'a, P>(&'a mut P);

impl<P: Pins> z80emu::Memory for Z80Bus<'_, P> {
    type Timestamp = i32;

    #[inline]
    fn read_mem(&self, address: u16, _: i32) -> u8 {
        self.0.read(address)
    }

    #[inline]
    fn read_mem16(&self, address: u16, _: i32) -> u16 {
        u16::from_le_bytes([self.0.read(address), self.0.read(address.wrapping_add(1))])
    }

    #[inline]
    fn read_opcode(&mut self, pc: u16, _: u16, _: i32) -> u8 {
        self.0.read(pc)
    }

    #[inline]
    fn write_mem(&mut self, address: u16, value: u8, _: i32) {
        self.0.write(address, value);
    }
}

impl<P: Pins> z80emu::Io for Z80Bus<'_, P> {
    type Timestamp = i32;
    type WrIoBreak = ();
    type RetiBreak = ();

    fn read_io(&mut self, _: u16, _: i32) -> (u8, Option<NonZeroU16>) {
        (self.0.read_port(), None)
    }
}

pub(crate) struct Mos6502(M6502);

impl Core for Mos6502 {
    #[inline]
    fn new(registers: &Registers<u8>, stack_pointer: u16, pc: u16) -> Self {
        let mut cpu = M6502::new_2a03();
        (cpu.regs.a, cpu.regs.x, cpu.regs.y, cpu.regs.p) =
            (registers[A], registers[X], registers[Y], registers[F]);
        (cpu.regs.sp, cpu.regs.pc, cpu.addr) = (stack_pointer as u8, pc, pc);
        Self(cpu)
    }

    #[inline]
    fn step(&mut self, pins: &mut impl Pins) -> Option<u32> {
        let cpu = &mut self.0;
        for cycles in 1.. {
            if cpu.rw {
                cpu.data_in = pins.read(cpu.addr);
            } else {
                pins.write(cpu.addr, cpu.data);
            }
            if cpu.tick() || cpu.halted {
                return Some(cycles).filter(|_| !cpu.halted);
            }
        }
        None
    }

    fn pc(&self) -> u16 {
        self.0.regs.pc
    }

    fn stack_pointer(&self) -> u16 {
        0x100 | u16::from(self.0.regs.sp)
    }

    fn save(&self, registers: &mut Registers<u8>) {
        let regs = &self.0.regs;
        (registers[A], registers[X], registers[Y]) = (regs.a, regs.x, regs.y);
        registers[F] = regs.p & Cpu::Mos6502.mask(F);
    }

    fn is_return(opcode: u8) -> bool {
        opcode == 0x60
    }
}
