//! Counting visits, timing calls and profiling, an instruction at a time.

use spectrusty::z80emu::{Cpu, StkReg16};

use super::board::Board;
use super::rom::{RAM_START, routine};
use crate::{CallCycles, CyclesByLocation, Measurements, Probes, Profile, Spent};

const JR: u8 = 0x18;
const JP: u8 = 0xC3;

#[derive(Clone)]
pub(super) struct Meter {
    probes: Probes,
    measurements: Measurements,
    /// The timed calls and the interrupts that have not returned, outermost first.
    open: Vec<Call>,
    /// Where the current instruction began, if it has an index prefix.
    instruction: u16,
    /// The profile of the frame so far, by address, and the addresses that are in it.
    spent: Vec<Spent>,
    touched: Vec<u16>,
    worst_cycles: u64,
    interpreter: Interpreter,
    has_left_rom: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Interpreter {
    /// Still in the line that loaded the tape, as machine code is.
    Loader,
    Line(u16),
    /// In the editor, which is waiting and not work.
    Stopped,
}

#[derive(Clone, Copy)]
struct Call {
    /// `None` for an interrupt.
    probe: Option<usize>,
    sp: u16,
    return_address: u16,
    started: u64,
}

impl Meter {
    /// `None` when there is nothing to measure.
    pub fn new(probes: &Probes) -> Option<Meter> {
        (*probes != Probes::default()).then(|| Meter {
            probes: probes.clone(),
            measurements: Measurements {
                visits: vec![0; probes.visits.len()],
                calls: vec![CallCycles::default(); probes.calls.len()],
                profile: probes.profile.then(Profile::default),
                ..Measurements::default()
            },
            open: Vec::new(),
            instruction: 0,
            spent: vec![Spent::default(); if probes.profile { 1 << 16 } else { 0 }],
            touched: Vec::new(),
            worst_cycles: 0,
            interpreter: Interpreter::Loader,
            has_left_rom: false,
        })
    }

    /// Whether every instruction in the ROM has to be seen.
    pub fn watches_rom(&self) -> bool {
        let mut places = self.probes.visits.iter().chain(&self.probes.calls);
        self.probes.profile || places.any(|place| place.address < RAM_START)
    }

    /// Steps the machine, and accounts for the step.
    pub fn step(&mut self, board: &mut Board) {
        let (pc, started) = (board.cpu.get_pc(), board.now());
        let interrupt = board.interrupt_due();
        let halted = board.cpu.is_halt() && !interrupt;
        let begins = !interrupt && !halted && !board.cpu.is_after_prefix();
        if begins {
            self.begin_instruction(board);
        }
        board.step();
        if interrupt {
            self.instruction = board.cpu.get_pc();
            self.open_call(None, board, started);
        }
        self.close_calls(board);
        let spins = board.cpu.get_pc() == pc && matches!(board.peek(pc), JR | JP);
        if !halted && !spins && self.interpreter != Interpreter::Stopped {
            self.charge(Spent { cycles: board.now() - started, executions: begins.into() });
        }
    }

    pub fn end_frame(&mut self, frame: u32) {
        if let Some(mut profile) = self.measurements.profile.take() {
            self.worst_cycles = self.add_frame_to(&mut profile, frame);
            self.measurements.profile = Some(profile);
            for address in self.touched.drain(..) {
                self.spent[usize::from(address)] = Spent::default();
            }
        }
    }

    /// The results, with the work done so far in the frame after `frame`.
    pub fn measurements(&self, frame: u32) -> Measurements {
        let mut measurements = self.measurements.clone();
        if let Some(profile) = measurements.profile.as_mut().filter(|_| !self.touched.is_empty()) {
            self.add_frame_to(profile, frame + 1);
        }
        measurements
    }

    /// Gives the cycles of the worst frame so far.
    fn add_frame_to(&self, profile: &mut Profile, frame: u32) -> u64 {
        let work = self.touched.iter().map(|&at| (at.into(), self.spent[usize::from(at)]));
        let mut cycles = 0;
        for (location, spent) in work.clone() {
            *profile.total.entry(location).or_default() += spent;
            cycles += spent.cycles;
        }
        if cycles > self.worst_cycles {
            profile.worst_frame = Some((frame, work.collect::<CyclesByLocation>()));
        }
        profile.frames += 1;
        cycles.max(self.worst_cycles)
    }

    fn charge(&mut self, step: Spent) {
        let Some(profile) = &mut self.measurements.profile else { return };
        let spent = &mut self.spent[usize::from(self.instruction)];
        if spent.cycles == 0 {
            self.touched.push(self.instruction);
        }
        *spent += step;
        if let Interpreter::Line(number) = self.interpreter {
            let executions = u64::from(self.instruction == routine::LINE_USE);
            *profile.basic_lines.entry(number).or_default() += Spent { executions, ..step };
        }
    }

    fn begin_instruction(&mut self, board: &Board) {
        let pc = board.cpu.get_pc();
        self.instruction = pc;
        if pc >= RAM_START && !std::mem::replace(&mut self.has_left_rom, true) {
            self.set_loader_aside();
        }
        match pc {
            routine::LINE_USE => {
                let number = board.peek_word(board.cpu.get_reg16(StkReg16::HL)).swap_bytes();
                self.interpreter = Interpreter::Line(number);
            }
            routine::MAIN_4 => self.interpreter = Interpreter::Stopped,
            _ => {}
        }
        for (place, count) in self.probes.visits.iter().zip(&mut self.measurements.visits) {
            *count += u64::from(place.address == pc);
        }
        for probe in 0..self.probes.calls.len() {
            if self.probes.calls[probe].address == pc {
                self.open_call(Some(probe), board, board.now());
            }
        }
    }

    /// The end of the loader and its `USR` are start-up, or they would make a small program's worst
    /// frame. BASIC that has gone through more lines than that is the program itself.
    fn set_loader_aside(&mut self) {
        let is_loader = |profile: &&mut Profile| {
            profile.basic_lines.values().map(|line| line.executions).sum::<u64>() <= 1
        };
        let Some(profile) = self.measurements.profile.as_mut().filter(is_loader) else { return };
        let mut start_up = std::mem::take(profile).total;
        for address in self.touched.drain(..) {
            let spent = std::mem::take(&mut self.spent[usize::from(address)]);
            *start_up.entry(address.into()).or_default() += spent;
        }
        profile.start_up = start_up;
        self.worst_cycles = 0;
    }

    fn open_call(&mut self, probe: Option<usize>, board: &Board, started: u64) {
        let sp = board.cpu.get_sp();
        let return_address = board.peek_word(sp);
        // A call whose return address has been dropped or replaced will never return.
        self.open.retain(|call| call.sp > sp || call.return_address == return_address);
        // A jump back to a routine's first instruction is not another call.
        if !self.open.iter().any(|call| call.probe == probe && call.sp == sp) {
            self.open.push(Call { probe, sp, return_address, started });
        }
    }

    fn close_calls(&mut self, board: &Board) {
        let (pc, popped_from) = (board.cpu.get_pc(), board.cpu.get_sp().wrapping_sub(2));
        while let Some(call) =
            self.open.pop_if(|call| call.sp == popped_from && call.return_address == pc)
        {
            let cycles = board.now() - call.started;
            match call.probe {
                Some(probe) => self.measurements.calls[probe].record(cycles),
                None => self.open.iter_mut().for_each(|outer| outer.started += cycles),
            }
        }
    }
}
