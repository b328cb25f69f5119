//! Loading a tape and running what was on it.

mod burst;
mod dead_ends;
mod listening;

use std::ops::Range;
use std::sync::Arc;

use spectrusty::z80emu::Cpu;

use self::dead_ends::{DeadEnd, Stall};
use super::basic::{self, Variables};
use super::board::Board;
use super::chipset::Chipset;
use super::deck::Deck;
use super::listener::Listener;
use super::rom::{RAM_START, Rom, editor_rom, routine};
use super::snapshot::Snapshot;
use super::tape::{Load, LoadKind, Tape};
use super::watch::Watch;
use super::{faults, keyboard, screen, shortcuts, unknowns};
use crate::fault::FaultLog;
use crate::{
    Basic, BasicReport, BasicValue, Boot, BootError, Emulation, Fault, FaultKind, Input, Keys,
    Location, Machine, Measurements, Picture, Sound, Stop, TextScreen, Trail, Until, Use,
};

/// A loader may stop for this long between two blocks, and still be at work.
const MAX_FRAMES_OF_A_GAP: u32 = 50;
/// A program that has not asked for the next block after ten seconds has finished loading.
const MAX_FRAMES_BETWEEN_BLOCKS: u32 = 500;

/// Code that has not waited for anything after a second is not going to.
const MAX_FRAMES_TO_START: u32 = 50;

/// What a machine takes besides its RAM and the tables of its meter.
const BOARD_BYTES: usize = 256 << 10;

/// The places in the ROM at which something is noted.
const WATCHED: [u16; 5] = [
    routine::START,
    routine::LD_BYTES,
    routine::CHECK_LINE,
    routine::MAIN_4,
    routine::REPORT_PRINTED,
];

/// A Spectrum with a tape in its recorder.
#[derive(Clone)]
pub struct Spectrum<C: Chipset> {
    board: Board<C>,
    emulation: Emulation,
    stock_rom: bool,
    /// For each address, whether [`Spectrum::arrive`] or a watcher may have something to do there.
    marks: Box<[bool; 1 << 16]>,
    /// When the last arrival was dealt with, so that running again goes on from it.
    arrived_at: u64,
    /// The machine code on the tape, and the last instruction of it that ran: the one to blame
    /// for a fault that shows only later, in the ROM.
    code: Range<u32>,
    last_in_code: Option<Location>,
    /// The address and length of the block that brings a whole BASIC of its own.
    saved_basic: Option<(u16, usize)>,
    /// On the 48K, the tape's file, until it has been tried on the 128K.
    untried_tape: Option<Arc<[u8]>>,
    /// Whether the tape has a block that is no picture or set of characters.
    may_have_code: bool,
    stall: Option<Stall>,
    /// The value of `elapsed` when the tape last played, if it has since loading ended.
    tape_played_at: Option<u32>,
    /// Absent while the tape loads.
    watch: Option<Box<Watch>>,
    listener: Option<Box<Listener>>,
    keys: Keys,
    frame: u32,
    elapsed: u32,
    faults: FaultLog,
    forgives_crash: bool,
    crash: Option<Fault>,
    /// The report on the screen, until a run has stopped for it.
    report: Option<BasicReport>,
    has_stopped: bool,
}

impl<C: Chipset> Spectrum<C> {
    /// Switches on, types `LOAD ""` and plays the tape. Returns during the parity byte of the last
    /// block that the program asks for: all of it is in memory, and none of it has run. A snapshot
    /// starts where it was taken.
    pub fn boot(boot: &Boot<'_>) -> Result<Self, BootError> {
        let stock = if C::IS_128K { Rom::stock_128k() } else { Rom::stock() };
        let rom = boot.rom.map_or_else(|| Ok(stock.clone()), |bytes| stock.replaced_by(bytes));
        let rom = rom.map_err(|error| BootError::Rom(error.to_string()))?;
        if let Some(snapshot) = Snapshot::parse(boot.image, boot.extension) {
            let board = snapshot.and_then(|snapshot| snapshot.restore(&rom));
            let board = board.map_err(|error| BootError::Image(error.to_string()))?;
            return Ok(Self::new(board, boot, &rom, RAM_START.into()..1 << 16).watched(boot, &[]));
        }

        let tape = Tape::parse(boot.image).and_then(|tape| tape.for_model(C::NAME));
        let tape = tape.map_err(|error| BootError::Image(error.to_string()))?;
        let unfit = |what| BootError::Rom(format!("this ROM {what}, as the stock one does"));
        let mut board = Board::booted(&rom).ok_or_else(|| unfit("does not wait for a key"))?;
        keyboard::type_load(&mut board);
        board.bus.deck = Deck::holding(&tape);
        let loads = tape.loads();
        let saved_basic = loads.iter().find(|load| faults::holds_basic(load));
        let loading = Spectrum {
            saved_basic: saved_basic.map(|load| (load.address, load.bytes.len())),
            untried_tape: (!C::IS_128K && boot.rom.is_none()).then(|| boot.image.into()),
            may_have_code: loads.iter().any(dead_ends::may_be_code),
            ..Self::new(board, boot, &rom, code_addresses(&tape))
        };
        let loaded = loading.load();
        let loaded = loaded.ok_or_else(|| unfit("does not load on the same keys"))?;
        Ok(loaded.watched(boot, &loads))
    }

    fn new(board: Board<C>, boot: &Boot<'_>, rom: &Rom, code: Range<u32>) -> Self {
        Spectrum {
            board,
            emulation: boot.emulation,
            stock_rom: rom.is_stock(),
            marks: Box::new([false; 1 << 16]),
            arrived_at: u64::MAX,
            code,
            last_in_code: None,
            saved_basic: None,
            untried_tape: None,
            may_have_code: false,
            stall: None,
            tape_played_at: None,
            watch: None,
            listener: None,
            keys: Keys::default(),
            frame: 0,
            elapsed: 0,
            faults: FaultLog::default(),
            forgives_crash: false,
            crash: None,
            report: None,
            has_stopped: false,
        }
    }

    /// The program is in memory, and from here on each step of it is looked at.
    fn watched(mut self, boot: &Boot<'_>, loads: &[Load]) -> Self {
        unknowns::vary(&mut self.board, &boot.variation);
        self.listener = Listener::new(boot.listening, &self.board);
        let watch = Some(Watch::new(boot, loads, &self.board).into());
        Spectrum { watch, forgives_crash: boot.allowed.contains(&FaultKind::Crash), ..self }
    }

    /// T-states since power-on.
    pub fn t_states(&self) -> u64 {
        self.board.now()
    }

    /// The CPU's whole state.
    pub fn cpu(&self) -> &spectrusty::z80emu::Z80NMOS {
        &self.board.cpu
    }

    /// Whether the program wants another block shows only later, so this keeps a copy of the
    /// machine from the end of each.
    fn load(mut self) -> Option<Self> {
        self.set_marks(&[], true);
        let mut loaded = None;
        let mut idle_frames = 0;
        while idle_frames < MAX_FRAMES_BETWEEN_BLOCKS {
            listening::rewind_if_unheard(&mut self.board);
            self.board.begin_frame_if_due();
            let now = self.board.now();
            let end_of_block = self.board.bus.deck.end_of_block(now);
            // Two lines early, so as not to overrun the last edge.
            let line = end_of_block.map(|end| {
                i64::from(self.board.beam.vc) + ((end - now) / C::LINE_T_STATES) as i64 - 2
            });
            let last_line = line.filter(|&line| line < C::FRAME_LINES.into());
            idle_frames = if line.is_some() { 0 } else { idle_frames + 1 };
            if let Some(line) = last_line {
                self.run_lines(line as i16, &Until::deadline(0));
                if self.board.bus.deck.blocks_left() == 0 {
                    return Some(self);
                }
                loaded = Some(self.clone());
            }
            while self.run_lines(C::FRAME_LINES, &Until::deadline(0)).is_some() {
                if self.crash.is_some() {
                    let is_playing = self.board.bus.deck.end_of_block(self.board.now()).is_some();
                    return if is_playing || loaded.is_none() && line.is_some() {
                        Some(self)
                    } else {
                        loaded
                    };
                }
            }
        }
        loaded
    }

    fn set_marks(&mut self, locations: &[Location], marked: bool) {
        for location in locations {
            self.marks[usize::from(location.address)] = marked;
        }
        for address in
            WATCHED.into_iter().chain(routine::INITIALISATION).chain(shortcuts::ROM_LOOPS)
        {
            self.marks[usize::from(address)] = true;
        }
        for (address, _) in editor_rom::COUNTERPARTS.into_iter().filter(|_| C::IS_128K) {
            self.marks[usize::from(address)] = true;
        }
        for address in self.watch.iter().flat_map(|watch| watch.landmarks()) {
            self.marks[usize::from(address)] = true;
        }
    }

    fn run_frames(&mut self, until: &Until<'_>) -> Stop {
        loop {
            if let Some(fault) = &self.crash {
                return Stop::Crashed(fault.clone());
            }
            if let Some(report) = self.report.take_if(|_| until.basic_stop) {
                return Stop::Basic(report);
            }
            if until.frame.is_some_and(|frame| self.frame >= frame) {
                return Stop::Frame;
            }
            if self.elapsed >= until.deadline {
                return Stop::OutOfTime;
            }
            self.board.begin_frame_if_due();
            if let Some(stop) = self.run_lines(C::FRAME_LINES, until) {
                return stop;
            }
            self.frame += 1;
            self.listener.iter_mut().for_each(|it| it.hear(&mut self.board, self.frame));
            listening::rewind_if_unheard(&mut self.board);
            match self.board.bus.deck.end_of_block(self.board.now()) {
                Some(_) => self.tape_played_at = Some(self.elapsed),
                None => self.elapsed += 1,
            }
            if let Some(watch) = &mut self.watch
                && let Some((kind, at, message)) = watch.end_frame(self.frame, &self.board)
            {
                self.fault(kind, self.blame(at), None, message);
            }
            self.look_for_dead_end();
        }
    }

    /// Runs until the beam reaches the scan line `limit`, unless something stops it first.
    fn run_lines(&mut self, limit: i16, until: &Until<'_>) -> Option<Stop> {
        let fast = self.emulation == Emulation::Fast;
        let skip_rom_loops = fast
            && self.stock_rom
            && until.locations.iter().all(|location| location.address >= RAM_START)
            && !self.watch.as_ref().is_some_and(|watch| watch.covers_rom);
        while self.board.beam.vc < limit {
            if fast && let Some(last) = self.burst(limit) {
                self.look_back(last);
                continue;
            }
            let pc = self.board.cpu.get_pc();
            if self.board.cpu.is_halt() {
                let since = self.board.now();
                if !self.board.cpu.get_iffs().0 {
                    self.halted_for_good();
                }
                if fast && shortcuts::skip_halt(&mut self.board, limit) {
                    let rested = since..self.board.now();
                    self.watch.iter_mut().for_each(|watch| watch.meter.rest(pc, rested.clone()));
                    continue;
                }
            } else if self.marks[usize::from(pc)] && !self.board.cpu.is_after_prefix() {
                if skip_rom_loops && shortcuts::skip_rom_loop(&mut self.board, limit) {
                    continue;
                }
                if let Some(stop) = self.arrive(pc, until) {
                    return Some(stop);
                }
            }
            if self.code.contains(&pc.into()) {
                self.last_in_code = Some(self.board.locate(pc));
            }
            match &mut self.watch {
                None => self.board.step(),
                Some(watch) => watch.step(&mut self.board, self.frame),
            }
            self.look_back(pc);
        }
        None
    }

    /// The instruction at `pc` has run.
    #[inline(always)]
    fn look_back(&mut self, pc: u16) {
        if self.watch.as_ref().is_some_and(|watch| !watch.found.is_empty()) {
            self.take_findings();
        }
        if !C::IS_128K && self.board.bus.missing_banks.is_some() {
            self.check_banks(pc);
        }
    }

    #[cold]
    fn take_findings(&mut self) {
        let found = self.watch.as_mut().map(|watch| std::mem::take(&mut watch.found));
        for (kind, at, message) in found.into_iter().flatten() {
            self.fault(kind, self.blame(at), None, message);
        }
    }

    /// The instruction at `pc` has run, in a program that has tried to page on the 48K.
    #[cold]
    fn check_banks(&mut self, pc: u16) {
        let traffic = std::mem::take(&mut self.board.bus.traffic);
        let written = traffic.written.map(|at| at.map(|at| (at, self.board.peek(at))));
        let banks = self.board.bus.missing_banks.as_mut();
        if let Some(message) = banks.and_then(|it| it.note(pc, traffic.read.get(), written)) {
            self.fault(FaultKind::Needs128K, self.blame(pc), None, message);
        }
    }

    /// The instruction at `pc` is next, unless an interrupt comes first and returns to it.
    #[cold]
    fn arrive(&mut self, pc: u16, until: &Until<'_>) -> Option<Stop> {
        if self.arrived_at == self.board.now() || self.board.interrupt_due() {
            return None;
        }
        self.arrived_at = self.board.now();
        let (stop, here) = (self.observe_rom(pc, until), self.board.locate(pc));
        stop.or_else(|| until.locations.iter().position(|at| at.matches(here)).map(Stop::Location))
    }

    fn observe_rom(&mut self, pc: u16, until: &Until<'_>) -> Option<Stop> {
        match self.board.as_48k(pc) {
            role if role == routine::START || routine::INITIALISATION.contains(&role) => {
                self.has_stopped = true;
                if self.forgives_crash {
                    return None;
                }
                let has_tape_left = self.board.bus.deck.blocks_left() > 0;
                let banks = self.board.bus.missing_banks.as_mut();
                if let Some(message) = banks.and_then(|banks| banks.explain_crash(has_tape_left)) {
                    self.fault(FaultKind::Needs128K, self.blame(pc), None, message);
                }
                self.try_the_128k(DeadEnd::Reset);
                let message = format!("the program went to ${pc:04X}, which resets the machine");
                self.crash = Some(self.fault(FaultKind::Crash, self.blame(pc), None, message));
                self.crash.clone().map(Stop::Crashed)
            }
            routine::LD_BYTES => {
                let (address, message) = faults::load_over_system(&self.board, self.saved_basic)?;
                self.fault(FaultKind::LoadOverSystem, Some(address.into()), None, message);
                None
            }
            routine::CHECK_LINE => {
                (self.report, self.has_stopped) = (None, false);
                None
            }
            // The ROM waits for an interrupt before it prints, and one may never come.
            routine::MAIN_4 => {
                self.has_stopped = true;
                self.basic_error();
                self.try_the_128k(DeadEnd::Report(basic::report(&self.board)));
                None
            }
            routine::REPORT_PRINTED => {
                let report = basic::report(&self.board);
                if until.basic_stop {
                    return Some(Stop::Basic(report));
                }
                self.note_stall(&report);
                self.report = Some(report);
                // Frames go on passing after an error, but a label will not be reached.
                self.basic_error().filter(|_| until.frame.is_none()).map(Stop::Crashed)
            }
            _ => None,
        }
    }

    #[cold]
    fn halted_for_good(&mut self) {
        if self.faults.0.last().is_none_or(|last| last.kind != FaultKind::DiHalt) {
            let pc = self.board.cpu.get_pc();
            let whose = if pc < RAM_START { "the ROM's " } else { "" };
            let message = format!("{whose}`halt` waits for an interrupt, but interrupts are off");
            self.fault(FaultKind::DiHalt, self.blame(pc), None, message);
        }
    }

    /// What goes wrong in the ROM is put down to the program's last instruction.
    fn blame(&self, pc: u16) -> Option<Location> {
        let is_own = self.board.as_48k(pc) >= RAM_START;
        is_own.then(|| self.board.locate(pc)).or(self.last_in_code)
    }

    fn basic_error(&mut self) -> Option<Fault> {
        let report = Some(basic::report(&self.board)).filter(BasicReport::is_error)?;
        // On the 128K, keys that outlast a program start the menu's loader, and then break into it.
        if (report.code, report.line) == ('D', 0) {
            return None;
        }
        let line = Some((report.line, report.statement)).filter(|&(line, _)| line != 0);
        let message = format!("BASIC stopped with the report `{report}`");
        Some(self.fault(FaultKind::BasicError, self.last_in_code, line, message))
    }

    fn fault(
        &mut self,
        kind: FaultKind,
        location: Option<Location>,
        basic_line: Option<(u16, u8)>,
        message: String,
    ) -> Fault {
        self.faults.add(Fault {
            kind,
            location,
            basic_line,
            probe: None,
            frame: self.frame,
            message,
        })
    }
}

/// The addresses of the last block of code. Those before it are mostly pictures and data.
fn code_addresses(tape: &Tape) -> Range<u32> {
    let code = tape.loads().into_iter().rfind(|load| load.kind == LoadKind::Code);
    code.map_or(0..0, |load| load.address.into()..u32::from(load.address) + load.bytes.len() as u32)
}

impl<C: Chipset> Machine for Spectrum<C> {
    fn run(&mut self, until: &Until<'_>) -> Stop {
        self.set_marks(until.locations, true);
        let stop = self.run_frames(until);
        self.set_marks(until.locations, false);
        stop
    }

    fn hold(&mut self, input: Input) {
        if let Input::Pad1(buttons) = input {
            keyboard::hold_joystick(&mut self.board, buttons);
        } else if let Input::Keys(keys) = input {
            keyboard::hold(&mut self.board, keys);
            if let Some(watch) = self.watch.as_mut().filter(|_| keys != self.keys) {
                watch.meter.key_changes = watch.meter.key_changes.wrapping_add(1);
            }
            self.keys = keys;
        }
    }

    fn frame(&self) -> u32 {
        self.frame
    }

    fn elapsed(&self) -> u32 {
        self.elapsed
    }

    fn is_starting(&self) -> bool {
        self.elapsed <= MAX_FRAMES_TO_START
            && self.watch.as_ref().is_some_and(|watch| watch.meter.is_starting(self.board.now()))
    }

    fn location(&self) -> Location {
        self.board.locate(self.board.cpu.get_pc())
    }

    fn peek(&self, address: u16) -> u8 {
        self.board.peek(address)
    }

    fn poke(&mut self, address: u16, value: u8) -> bool {
        self.board.poke(address, &[value]);
        address >= RAM_START
    }

    fn peek_at(&self, at: Location) -> u8 {
        let in_bank = at.rom_offset.and_then(|offset| self.board.ram().get(offset as usize));
        in_bank.copied().unwrap_or_else(|| self.peek(at.address))
    }

    fn poke_at(&mut self, at: Location, value: u8) -> bool {
        match at.rom_offset.filter(|_| !at.matches(self.board.locate(at.address))) {
            Some(offset) => {
                self.board.ram_mut().get_mut(offset as usize).map(|to| *to = value).is_some()
            }
            None => self.poke(at.address, value),
        }
    }

    fn is_loading(&self) -> bool {
        let gap = if self.blocks_left() > 0 { MAX_FRAMES_OF_A_GAP } else { 0 };
        self.tape_played_at.is_some_and(|at| self.elapsed - at <= gap)
    }

    fn blocks_left(&self) -> usize {
        self.board.bus.deck.blocks_left()
    }

    fn picture(&mut self) -> Picture {
        screen::picture(&self.board)
    }

    fn take_sound(&mut self) -> Sound {
        self.listener.as_mut().map(|it| it.take(&mut self.board, self.frame)).unwrap_or_default()
    }

    fn faults(&self) -> &[Fault] {
        &self.faults.0
    }

    fn measurements(&self) -> Measurements {
        self.watch.as_ref().map(|watch| watch.measurements(&self.board)).unwrap_or_default()
    }

    /// None is of RAM, since the ROM clears all of it.
    fn uses(&self) -> Vec<Use> {
        self.watch.iter().flat_map(|watch| watch.unknowns.uses.clone()).collect()
    }

    fn take_trail(&mut self) -> Trail {
        self.watch.as_mut().and_then(|watch| watch.take_trail(&self.board)).unwrap_or_default()
    }

    fn fork(&self) -> Box<dyn Machine> {
        let mut fork = Box::new(self.clone());
        fork.listener = None;
        fork.watch.iter_mut().for_each(|watch| watch.track());
        fork
    }

    fn fork_bytes(&self) -> usize {
        let tables = self.watch.as_ref().map_or(0, |watch| watch.meter.bytes());
        BOARD_BYTES + self.board.ram().len() + tables
    }

    fn basic(&self) -> Option<&dyn Basic> {
        Some(self)
    }

    fn basic_mut(&mut self) -> Option<&mut dyn Basic> {
        Some(self)
    }

    fn text_screen(&self) -> Option<&dyn TextScreen> {
        Some(self)
    }
}

impl<C: Chipset> Basic for Spectrum<C> {
    fn variable(&self, name: &str) -> Option<BasicValue> {
        Variables::of(&self.board.basic_memory()).named(name).map(|variable| variable.value())
    }

    fn set_variable(&mut self, name: &str, value: i32) -> bool {
        basic::set_number(&mut self.board, name, value)
    }

    fn line(&self) -> Option<u16> {
        Some(basic::report(&self.board).line).filter(|&line| line != 0)
    }

    fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    fn is_at_rest(&self) -> bool {
        let is_left_alone = self.keys == Keys::default() && !self.is_loading();
        self.has_stopped && self.stock_rom && is_left_alone && self.waits_for_a_key()
    }

    fn variable_bytes(&self) -> usize {
        Variables::of(&self.board.basic_memory()).bytes.len()
    }
}

impl<C: Chipset> TextScreen for Spectrum<C> {
    fn text(&self) -> String {
        screen::text(&self.board)
    }
}
