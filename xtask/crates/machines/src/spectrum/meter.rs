//! Showing the meter what the Z80 does, and where the Spectrum's start-up ends.

use std::ops::Range;

use spectrusty::z80emu::{Cpu, Prefix, StkReg16};

use super::board::{Board, SPEAKER};
use super::chipset::Chipset;
use super::rom::{RAM_START, routine};
use super::step::{Action, Step};
use crate::meter::{Jump, Period, Profiler, WaitFinder, account};
use crate::{Location, Measurements, Spent, Timeline};

#[derive(Clone)]
pub(super) struct FrameMeter {
    finder: WaitFinder,
    periods: Vec<Period>,
    /// How often the keys have changed. One half-row differs from the next; this does not.
    pub key_changes: u8,
    speaker: u8,
    /// When the program proper began: the machine code, unless BASIC is more than its loader.
    entered: Option<u64>,
    has_run_code: bool,
    basic_lines_begun: u32,
    /// The last time that the program did anything of its own, as opposed to the ROM's chores.
    last_own_work: u64,
    profiler: Option<Profiler>,
    /// Where the instruction under way began, if it has an index prefix.
    instruction: Location,
    /// The BASIC line that is being interpreted.
    line: Option<u16>,
}

impl FrameMeter {
    pub fn new<C: Chipset>(board: &Board<C>, timeline: Option<Timeline>) -> Self {
        Self {
            finder: WaitFinder::new(C::FRAME_T_STATES),
            periods: vec![Period { start: board.now(), frame: Some(1), depth: 0 }],
            key_changes: 0,
            speaker: 0,
            entered: None,
            has_run_code: false,
            basic_lines_begun: 0,
            last_own_work: 0,
            profiler: timeline.map(Profiler::new),
            instruction: 0.into(),
            line: None,
        }
    }

    /// Start-up lasts until the frame after the program's first wait. One that does nothing after
    /// any wait, like a calculation, has no start-up: all its work is one long frame.
    pub fn measurements<C: Chipset>(&self, board: &Board<C>) -> Measurements {
        let (now, mut periods) = (board.now(), self.periods.clone());
        let waiting = self.finder.waiting(now);
        let entered = self.entered.unwrap_or(periods[0].start);
        let first_wait = waiting.waits.iter().find(|wait| wait.cycles.start >= entered);
        let start_up = match first_wait.filter(|wait| wait.cycles.end < self.last_own_work) {
            Some(wait) => periods.partition_point(|period| period.start <= wait.cycles.start),
            None => {
                let before = periods.partition_point(|period| period.start <= entered);
                periods.insert(before, Period { start: entered, ..periods[before - 1] });
                before
            }
        };
        periods[..start_up].iter_mut().for_each(|period| period.frame = None);
        let (frames, timeline) = account(&periods, true, &waiting, C::FRAME_T_STATES, now);
        let profile = self.profiler.as_ref().map(Profiler::profile);
        Measurements { frames, timeline, profile, ..Measurements::default() }
    }

    /// `frame` has been sampled. Time in which the tape plays is loading, and no frame's cost.
    pub fn end_frame<C: Chipset>(&mut self, frame: u32, board: &Board<C>) {
        let is_loading = board.bus.deck.end_of_block(board.now()).is_some();
        if let Some(last) = self.periods.last_mut().filter(|_| is_loading) {
            last.frame = None;
        }
        let next = Some(frame + 1).filter(|_| !is_loading);
        // The library ends a frame in the last line's border, shortly before the interrupt.
        let start = (board.now() + C::FRAME_T_STATES / 2) / C::FRAME_T_STATES * C::FRAME_T_STATES;
        self.periods.push(Period { start, frame: next, depth: self.finder.depth() });
    }

    /// Whether the loader has yet to call the machine code, or that has yet to wait for anything.
    pub fn is_starting(&self, now: u64) -> bool {
        match self.entered {
            Some(entered) => {
                self.finder.waiting(now).waits.iter().all(|wait| wait.cycles.start < entered)
            }
            None => self.basic_lines_begun <= 1,
        }
    }

    /// Whether no interrupt handler is under way.
    pub fn is_in_main(&self) -> bool {
        self.finder.depth() == 0
    }

    /// Where the handler that is under way returns to.
    pub fn return_address(&self) -> Option<u16> {
        self.finder.return_address()
    }

    pub fn is_profiling(&self) -> bool {
        self.profiler.is_some()
    }

    pub fn bytes(&self) -> usize {
        self.finder.bytes()
    }

    /// The CPU, halted at `pc`, has been taken through these T-states in one go.
    pub fn rest(&mut self, pc: u16, t_states: Range<u64>) {
        self.finder.rest(pc, t_states);
    }

    /// The instruction at `pc` is about to begin.
    #[inline(always)]
    pub fn before(&mut self, pc: u16, board: &Board<impl Chipset>) {
        self.instruction = board.locate(pc);
        match board.as_48k(pc) {
            routine::LINE_USE => {
                self.line = Some(board.peek_word(board.cpu.get_reg16(StkReg16::HL)).swap_bytes());
                self.basic_lines_begun = self.basic_lines_begun.saturating_add(1);
            }
            routine::MAIN_4 => self.line = None,
            _ => self.note_entry(pc, board),
        }
    }

    /// All of that which is left for an instruction of a burst.
    #[inline(always)]
    pub fn note_entry(&mut self, pc: u16, board: &Board<impl Chipset>) {
        if !self.has_run_code && board.as_48k(pc) >= RAM_START {
            self.has_run_code = true;
            self.entered = (self.basic_lines_begun <= 1).then(|| board.now());
        }
    }

    #[inline(always)]
    pub fn after(&mut self, step: &Step, begins: bool, board: &Board<impl Chipset>) {
        let Range { start, end } = step.t_states;
        if step.action == Action::Interrupt {
            self.finder.interrupt(step.resumes_at, step.sp.0, registers(board), start);
            self.instruction = board.locate(step.next);
        } else {
            self.note_flow(step, board);
            self.finder.arrive(step.next, step.sp.1, || registers(board), end);
        }
        if let Some(profiler) = &mut self.profiler {
            let cycles = profiler.charge(self.instruction, step.t_states.clone(), begins.into());
            if let Some(line) = self.line.filter(|_| cycles > 0) {
                let executions = u64::from(begins && board.as_48k(step.pc) == routine::LINE_USE);
                *profiler.basic_lines.entry(line).or_default() += Spent { cycles, executions };
            }
        }
    }

    /// Where an instruction went, and whose work it was.
    #[inline(always)]
    pub fn note_flow(&mut self, step: &Step, board: &Board<impl Chipset>) {
        let &Step { pc, next, action, .. } = step;
        let (now, role) = (step.t_states.end, board.as_48k(pc));
        match action {
            Action::Halt => self.finder.rest(next, step.t_states.clone()),
            Action::Jump(Jump::Always) if next == pc => self.finder.rest(pc, step.t_states.clone()),
            Action::Jump(kind) => self.finder.jump(pc, kind, next, now),
            _ => {}
        }
        if role >= RAM_START && next != pc || role == routine::STMT_RET {
            self.last_own_work = now;
        }
    }

    /// The step used no stack, and read this byte.
    #[inline(always)]
    pub fn read(&mut self, step: &Step, address: u16) {
        if step.traffic.port_read.is_none() {
            self.finder.read(step.pc, address, step.t_states.end);
        }
    }

    /// Likewise, it wrote this one.
    #[inline(always)]
    pub fn store(&mut self, step: &Step, address: u16) {
        self.finder.store(address, step.t_states.end);
    }

    #[inline(always)]
    pub fn note_ports(&mut self, Step { pc, traffic, t_states, .. }: &Step) {
        if let Some((port, value)) = traffic.port_read {
            let state = if port & 1 == 0 { self.key_changes } else { value };
            self.finder.read_device(*pc, state, t_states.end);
        }
        if let Some(speaker) = traffic.ula_written.map(|value| value & SPEAKER)
            && std::mem::replace(&mut self.speaker, speaker) != speaker
        {
            self.finder.move_data();
        }
    }

    /// How many lines of BASIC have begun since loading, unless machine code has run.
    pub fn basic_lines_begun(&self) -> Option<u32> {
        (!self.has_run_code).then_some(self.basic_lines_begun)
    }
}

fn registers(Board { cpu, .. }: &Board<impl Chipset>) -> u128 {
    let pairs =
        [StkReg16::AF, StkReg16::BC, StkReg16::DE, StkReg16::HL].map(|it| cpu.get_reg16(it));
    let indexes = [Prefix::Xdd, Prefix::Yfd].map(|index| cpu.get_index16(index));
    pairs.into_iter().chain(indexes).fold(0, |all, pair| all << 16 | u128::from(pair))
}
