//! Running a [`Twin`] in step with the console.

use std::collections::VecDeque;
use std::sync::Arc;

use emu198x_mos_6502::M6502;
use tetanes_core::cpu::{
    Cpu, Status,
    instr::{AddrMode, Instr},
};

use super::console::{Change, Console, Step};
use super::instruction::{Instruction, PADS, STACK_PAGE, value_read};
use crate::trail::Tracker;
use crate::{Fault, FaultKind, Site, Twin};

const DEVICES: std::ops::Range<u16> = 0x2000..0x4020;
const RAM: std::ops::Range<u16> = 0..0x2000;
/// How many times as long as the real build the twin may take over the same work.
const MAX_SLOWDOWN: u64 = 16;
const SLACK_CYCLES: u64 = 10_000;
/// No change that an interrupt has to wait for takes more instructions.
const LONGEST_CHANGE: usize = 2000;

#[derive(Clone)]
pub struct Follower {
    twin: Arc<Twin>,
    cpu: M6502,
    ram: Vec<u8>,
    /// What the real build has read and the twin has not, with the twin's address for each.
    reads: VecDeque<(u16, u8)>,
    /// What a device gives in this instruction.
    from_device: u8,
    /// The buttons at each strobe of the real build's that the twin has yet to make. The twin may
    /// read more of them, since it keeps tests that lead nowhere.
    strobes: VecDeque<[u8; 2]>,
    buttons: [u8; 2],
    pads: [u8; 2],
    high_byte: Option<u8>,
    /// Whether anything has been changed or read that could end a loop.
    has_stirred: bool,
    /// The console's cycles when the twin last ran, and when it was last known to be level.
    ran_at: u64,
    level_at: u64,
    /// The frame in which it stopped doing what the real build does.
    pub lost_in: Option<u32>,
    pub faults: Vec<Fault>,
}

/// Why the twin has stopped.
#[derive(PartialEq)]
enum Pause {
    /// It is in a loop that changes nothing, or needs a value that the real build has yet to read.
    Waiting,
    OutOfTime,
    Lost,
}

impl Follower {
    pub fn new(twin: Arc<Twin>, console: &Console) -> Self {
        let ram = console.bus().wram().to_vec();
        let mut cpu = M6502::new_2a03();
        cpu.regs.sp = console.bus().cpu.sp;
        let mut follower = Self {
            twin,
            cpu,
            ram,
            reads: VecDeque::new(),
            from_device: 0,
            strobes: VecDeque::new(),
            buttons: [0; 2],
            pads: [0; 2],
            high_byte: None,
            has_stirred: false,
            ran_at: 0,
            level_at: 0,
            lost_in: None,
            faults: Vec::new(),
        };
        follower.go_through(Cpu::RESET_VECTOR);
        follower
    }

    /// The real build is about to read `address` in this way.
    #[inline(always)]
    pub fn before_read(&mut self, mode: AddrMode, address: u16, console: &Console) {
        if matches!(mode, AddrMode::ZP0 | AddrMode::ABS)
            && let Some(signal) = self.twin.signal.filter(|signal| signal.real == address)
            && self.lost_in.is_none()
        {
            self.reads.push_back((signal.twin, console.bus().peek(address)));
        }
    }

    /// The real build has taken a step, outside a burst.
    pub fn after(
        &mut self,
        (instruction, step): (&Instruction, &Step),
        console: &Console,
        in_main: bool,
        mut tracker: Option<&mut Tracker>,
    ) {
        if self.lost_in.is_some() {
            return;
        }
        match instruction.operand.filter(|it| it.pointer.is_none() && DEVICES.contains(&it.address))
        {
            Some(it) if it.writes && it.address == PADS[0] => self.strobes.push_back(self.buttons),
            Some(it) if it.reads && !PADS.contains(&it.address) => {
                self.reads.push_back((it.address, value_read(instruction.kind, console.bus())));
            }
            _ => {}
        }
        let is_resting = step.is_idle();
        if step.picture_ended.is_some() {
            let is_level = self.catch_up(is_resting, console, tracker.as_deref_mut());
            if is_level && is_resting && in_main {
                self.strobes.clear();
                self.copy_variables(console);
            }
        }
        if step.interrupted && self.twin.locks[0].is_none_or(|lock| console.bus().peek(lock) == 0) {
            self.catch_up(is_resting, console, tracker.as_deref_mut());
            for _ in 0..LONGEST_CHANGE {
                let is_locked = self.twin.locks[1].is_some_and(|lock| self.byte(lock) != 0);
                let is_halfway = is_locked || self.high_byte.is_some();
                if !is_halfway || self.step(console.frame(), tracker.as_deref_mut()).is_err() {
                    break;
                }
            }
            self.interrupt();
        }
    }

    /// Runs as far as the real build has, and tells whether it then waits. In the middle of work
    /// there is only the time to go by.
    pub fn catch_up(
        &mut self,
        is_resting: bool,
        console: &Console,
        mut tracker: Option<&mut Tracker>,
    ) -> bool {
        if self.lost_in.is_some() {
            return false;
        }
        let now = console.cycle();
        let alongside = now - std::mem::replace(&mut self.ran_at, now);
        let at_most = MAX_SLOWDOWN * (now - self.level_at) + SLACK_CYCLES;
        let (mut spent, mut quiet_steps, mut landmark) = (0, 0_u32, None);
        let pause = loop {
            let is_behind = is_resting || !self.reads.is_empty();
            if spent >= if is_behind { at_most } else { alongside } {
                break Pause::OutOfTime;
            }
            match self.step(console.frame(), tracker.as_deref_mut()) {
                Ok(cycles) => spent += cycles,
                Err(pause) => break pause,
            }
            let regs = &self.cpu.regs;
            let state = Some((regs.pc, [regs.a, regs.x, regs.y, regs.p, regs.sp]));
            if std::mem::take(&mut self.has_stirred) {
                (quiet_steps, landmark) = (0, None);
            } else if state == landmark {
                break Pause::Waiting;
            }
            quiet_steps += 1;
            if quiet_steps.is_power_of_two() {
                landmark = state;
            }
        };
        if pause == Pause::Lost || !self.reads.is_empty() {
            self.lost_in = Some(console.frame());
        } else if is_resting || pause == Pause::Waiting {
            self.level_at = now;
        }
        pause == Pause::Waiting && self.lost_in.is_none()
    }

    pub fn changed(&mut self, change: Change) {
        match change {
            Change::Pad(port, buttons) => self.buttons[port] = buttons.0,
            Change::Poke(address, value) => {
                for variable in &self.twin.variables {
                    let offset = address.wrapping_sub(variable.real);
                    if offset < variable.length {
                        self.ram[usize::from((variable.twin + offset) % Twin::RAM_BYTES)] = value;
                    }
                }
            }
            Change::Reset => {
                self.reads.clear();
                self.strobes.clear();
                self.cpu.regs.sp = self.cpu.regs.sp.wrapping_sub(3);
                self.go_through(Cpu::RESET_VECTOR);
            }
            Change::Oam(..) => {}
        }
    }

    fn copy_variables(&mut self, console: &Console) {
        for variable in &self.twin.variables {
            let [real, twin, length] =
                [variable.real, variable.twin, variable.length].map(usize::from);
            self.ram[twin..][..length].copy_from_slice(&console.bus().wram()[real..][..length]);
        }
    }

    fn interrupt(&mut self) {
        let [high, low] = self.cpu.regs.pc.to_be_bytes();
        for byte in [high, low, self.cpu.regs.p & !Status::B.bits()] {
            self.ram[usize::from(STACK_PAGE) + usize::from(self.cpu.regs.sp)] = byte;
            self.cpu.regs.sp = self.cpu.regs.sp.wrapping_sub(1);
        }
        self.go_through(Cpu::NMI_VECTOR);
    }

    fn go_through(&mut self, vector: u16) {
        let pc = self.word(vector);
        self.cpu.regs.p |= Status::I.bits();
        (self.cpu.regs.pc, self.cpu.addr) = (pc, pc);
    }

    /// Executes one instruction, and gives its cycles. A probe takes none.
    fn step(&mut self, frame: u32, mut tracker: Option<&mut Tracker>) -> Result<u64, Pause> {
        self.prepare_read()?;
        let mut cycles = 0;
        loop {
            let (address, value) = (self.cpu.addr, self.cpu.data);
            cycles += 1;
            let probe =
                self.twin.probes.get(usize::from(address.wrapping_sub(self.twin.first_probe)));
            if let Some(&number) = probe {
                (cycles, self.cpu.data_in) = (0, 1);
                self.check_index(number, value, frame);
                tracker.iter_mut().for_each(|tracker| tracker.reach(Site::Probe(number)));
            } else if self.cpu.rw {
                self.cpu.data_in = self.byte(address);
            } else if RAM.contains(&address) {
                let old =
                    std::mem::replace(&mut self.ram[usize::from(address % Twin::RAM_BYTES)], value);
                self.has_stirred |= old != value;
            } else {
                self.write_device(address, value);
            }
            if self.cpu.tick() || self.cpu.halted {
                return if self.cpu.halted { Err(Pause::Lost) } else { Ok(cycles) };
            }
        }
    }

    fn write_device(&mut self, address: u16, value: u8) {
        if address == self.twin.high_byte {
            self.high_byte = Some(value);
        } else if address == PADS[0] {
            self.pads = self.strobes.pop_front().unwrap_or(self.buttons);
        }
    }

    /// If the next instruction reads a device or a signal, puts the real build's value there.
    fn prepare_read(&mut self) -> Result<(), Pause> {
        let pc = self.cpu.regs.pc;
        let opcode = Cpu::INSTR_REF[usize::from(self.byte(pc))];
        let operand = self.word(pc.wrapping_add(1));
        let (address, is_direct) = match (opcode.instr, opcode.addr_mode) {
            (Instr::JMP | Instr::JSR | Instr::STA | Instr::STX | Instr::STY, _) => return Ok(()),
            (_, AddrMode::ZP0) => (operand & 0xFF, true),
            (_, AddrMode::ABS) => (operand, true),
            (_, AddrMode::ABX) => (operand.wrapping_add(self.cpu.regs.x.into()), false),
            (_, AddrMode::ABY) => (operand.wrapping_add(self.cpu.regs.y.into()), false),
            _ => return Ok(()),
        };
        let is_signal = is_direct && self.twin.signal.is_some_and(|it| it.twin == address);
        if let Some(port) = PADS.iter().position(|pad| *pad == address) {
            self.from_device = self.pads[port] & 1;
            self.pads[port] = self.pads[port] >> 1 | 0x80;
        } else if is_signal || DEVICES.contains(&address) {
            let (read, value) = self.reads.pop_front().ok_or(Pause::Waiting)?;
            if read != address {
                return Err(Pause::Lost);
            }
            *self.ram.get_mut(usize::from(address)).unwrap_or(&mut self.from_device) = value;
            self.has_stirred = true;
        }
        Ok(())
    }

    fn check_index(&mut self, number: u16, low: u8, frame: u32) {
        let Some(probe) = self.twin.indexes.get(&number) else { return };
        let word = u16::from_le_bytes([low, self.high_byte.take().unwrap_or(0)]);
        let index: i32 = match (probe.is_wide, probe.is_signed) {
            (false, false) => low.into(),
            (false, true) => low.cast_signed().into(),
            (true, false) => word.into(),
            (true, true) => word.cast_signed().into(),
        };
        if !probe.bounds.contains(&index) && self.faults.iter().all(|it| it.probe != Some(number)) {
            let (array, first, last) = (&probe.array, probe.bounds.start(), probe.bounds.end());
            let message = format!("an index of `{array}` is {index}, outside {first}..{last}");
            let fault = Fault::new(FaultKind::IndexOutOfRange, None, frame, message);
            self.faults.push(Fault { probe: Some(number), ..fault });
        }
    }

    #[inline(always)]
    fn byte(&self, address: u16) -> u8 {
        let rom = &self.twin.rom;
        match (usize::from(address) + rom.len()).checked_sub(1 << 16) {
            Some(offset) => rom[offset],
            None if RAM.contains(&address) => self.ram[usize::from(address % Twin::RAM_BYTES)],
            None => self.from_device,
        }
    }

    fn word(&self, address: u16) -> u16 {
        u16::from_le_bytes([self.byte(address), self.byte(address.wrapping_add(1))])
    }
}
