//! Everything that looks at each step of a loaded program.

use std::collections::BTreeMap;

use spectrusty::z80emu::{Cpu, Prefix};

use super::basic::{self, PROGRAM_START};
use super::board::Board;
use super::calls::CallTimer;
use super::chipset::{BANK_BYTES, Chipset, PAGED_START};
use super::interrupts::{Corruption, Interrupts};
use super::meter::FrameMeter;
use super::rom::{RAM_START, routine, system};
use super::screen::{self, SCREEN};
use super::step::{Action, Step};
use super::tape::Load;
use super::tracking::track;
use super::unknowns::Unknowns;
use crate::cases::CaseWatch;
use crate::observe::Digests;
use crate::stack::{Overrun, StackGuard};
use crate::trail::Tracker;
use crate::{Boot, CasePlace, FaultKind, Location, Measurements, Reserved, Trail};

#[derive(Clone)]
pub(super) struct Watch {
    pub meter: FrameMeter,
    pub unknowns: Unknowns,
    /// What the last step did wrong, for the machine to take.
    pub found: Vec<Corruption>,
    tracker: Option<Box<Tracker>>,
    interrupts: Interrupts,
    digests: Digests,
    /// Whether there are any calls, visits or cases to look out for, or a trail to keep.
    has_probes: bool,
    calls: CallTimer,
    visits: Vec<(Location, u64)>,
    stack: StackGuard,
    /// The bank that was paged in when the stack was last used up there.
    stack_bank: Option<u32>,
    cases: Option<CaseWatch>,
    /// RAM as it was loaded, if changes to it are wanted, and the first instruction to make each.
    loaded: Option<Vec<u8>>,
    changed: BTreeMap<Location, Location>,
    /// Whether every instruction in the ROM has to be seen.
    pub covers_rom: bool,
}

/// What has to stay as it is for a burst to go on.
pub(super) struct Calm {
    iy: u16,
    i: u8,
    /// Where the handlers and the timed calls that are under way will return to.
    returns: [Option<u16>; 3],
}

impl Watch {
    pub fn new<C: Chipset>(
        Boot { probes, variables, .. }: &Boot<'_>,
        loads: &[Load],
        board: &Board<C>,
    ) -> Self {
        let screen = Reserved { name: "the screen".to_owned(), addresses: SCREEN };
        let mut stack = StackGuard::new(variables, Some(screen), top(board.cpu.get_sp()));
        (system::FIRST..PROGRAM_START).for_each(|address| stack.store(address));
        for load in loads {
            // A block that is not there now went to another bank.
            let is_here = |(at, byte): &(u16, &u8)| !C::IS_128K || board.peek(*at) == **byte;
            let bytes = (load.address..=u16::MAX).zip(load.bytes);
            bytes.filter(is_here).for_each(|(at, _)| stack.store(at));
        }
        let mut places = probes.visits.iter().chain(&probes.calls);
        Self {
            meter: FrameMeter::new(board, probes.profile.clone()),
            unknowns: Unknowns::default(),
            found: Vec::new(),
            has_probes: places.clone().next().is_some() || probes.cases.is_some() || probes.trail,
            tracker: probes.trail.then(Box::default),
            interrupts: Interrupts::new(board),
            digests: Digests::of(&probes.pictures),
            calls: CallTimer::new(&probes.calls),
            visits: probes.visits.iter().map(|place| (*place, 0)).collect(),
            stack,
            stack_bank: paged_bank(board),
            cases: probes.cases.as_ref().map(CaseWatch::new),
            loaded: probes.changes.then(|| board.ram().to_vec()),
            changed: BTreeMap::new(),
            covers_rom: probes.profile.is_some() || places.any(|place| place.address < RAM_START),
        }
    }

    pub fn measurements(&self, board: &Board<impl Chipset>) -> Measurements {
        Measurements {
            visits: self.visits.iter().map(|&(_, count)| count).collect(),
            calls: self.calls.finished(),
            stored_results: self.cases.as_ref().map(CaseWatch::stored).unwrap_or_default(),
            changed: self.changed.clone(),
            pictures: self.digests.taken.clone(),
            ..self.meter.measurements(board)
        }
    }

    /// `frame` has been sampled.
    pub fn end_frame(&mut self, frame: u32, board: &Board<impl Chipset>) -> Option<Corruption> {
        self.meter.end_frame(frame, board);
        if self.digests.wants(frame) {
            self.digests.take(&screen::picture(board).pixels);
        }
        self.unknowns.check_snow(board);
        self.unknowns.snow.take().map(|(i, set_by)| {
            let message =
                format!("I is ${i:02X}, so the CPU's refresh fights the ULA and the picture snows");
            (FaultKind::Snow, set_by, message)
        })
    }

    /// Steps the machine, and accounts for the step.
    #[inline(never)]
    pub fn step(&mut self, board: &mut Board<impl Chipset>, frame: u32) {
        let (pc, is_interrupt) = (board.cpu.get_pc(), board.interrupt_due());
        let begins = !is_interrupt && !board.cpu.is_halt() && !board.cpu.is_after_prefix();
        if begins {
            self.meter.before(pc, board);
            if self.has_probes {
                self.probe(pc, board);
            }
        }
        if !is_interrupt
            && self.interrupts.is_wary()
            && let Some(corruption) = self.interrupts.before(board)
        {
            self.found.push(corruption);
        }
        self.account(&Step::take(board, is_interrupt), begins, board, frame);
    }

    /// The addresses at which something has to be done before the instruction, so that a burst stops.
    pub fn landmarks(&self) -> impl Iterator<Item = u16> {
        let probed = self.visits.iter().map(|(place, _)| place).chain(self.calls.entries());
        let of_cases = self.cases.iter().flat_map(|_| [routine::READ, routine::LET]);
        let in_rom = [routine::LINE_USE, routine::MAIN_4, routine::MASK_INT];
        probed.map(|place| place.address).chain(of_cases).chain(in_rom)
    }

    /// Whether no watcher has to see every instruction before it runs.
    #[inline(always)]
    pub fn is_calm(&self) -> bool {
        !self.meter.is_profiling() && !self.interrupts.is_following_damage()
    }

    pub fn is_tracked(&self) -> bool {
        self.tracker.is_some()
    }

    #[inline(always)]
    pub fn calm(&self) -> Calm {
        let (iy, handler) = self.interrupts.awaited();
        let returns = [handler, self.meter.return_address(), self.calls.return_address()];
        Calm { iy, i: self.unknowns.i(), returns }
    }

    /// A step of a burst. Tells whether another may follow.
    #[inline(always)]
    pub fn step_calmly<const IS_TRACKED: bool>(
        &mut self,
        board: &mut Board<impl Chipset>,
        calm: &Calm,
        frame: u32,
    ) -> bool {
        let begins = !board.cpu.is_after_prefix();
        if begins {
            self.meter.note_entry(board.cpu.get_pc(), board);
        }
        let step = Step::take_calmly(board);
        let ([first, second, third], next) = (calm.returns, Some(step.next));
        let is_unusual = board.bus.traffic.has_used_port
            | (step.action == Action::Halt)
            | (board.cpu.get_index16(Prefix::Yfd) != calm.iy)
            | (board.cpu.get_i() != calm.i)
            | (next == first)
            | (next == second)
            | (next == third);
        // Each arm gets a copy of the accounting, in which all later questions of its action are settled.
        match step.action {
            _ if is_unusual => {
                let traffic = board.bus.traffic.clone();
                self.account(&Step { traffic, ..step }, begins, board, frame);
                return false;
            }
            Action::Other => {
                self.account_calmly::<IS_TRACKED>(&step.settled(Action::Other), begins, board)
            }
            Action::Jump(kind) => {
                self.account_calmly::<IS_TRACKED>(&step.settled(Action::Jump(kind)), begins, board)
            }
            action => self.account_calmly::<IS_TRACKED>(&step.settled(action), begins, board),
        }
        self.found.is_empty()
    }

    /// Begins a trail afresh.
    pub fn track(&mut self) {
        (self.tracker, self.has_probes) = (Some(Box::default()), true);
    }

    pub fn take_trail(&mut self, board: &Board<impl Chipset>) -> Option<Trail> {
        Some(self.tracker.as_mut()?.take(|address| board.peek(address)))
    }

    #[inline(always)]
    fn probe(&mut self, pc: u16, board: &Board<impl Chipset>) {
        self.calls.before(pc, board);
        for (place, count) in &mut self.visits {
            *count += u64::from(place.matches(board.locate(pc)));
        }
        if let Some(cases) = &mut self.cases {
            watch_basic_cases(cases, board.as_48k(pc), board);
        }
    }

    #[inline(never)]
    fn account(&mut self, step: &Step, begins: bool, board: &Board<impl Chipset>, frame: u32) {
        if self.has_probes {
            if step.action == Action::Interrupt {
                self.calls.interrupted(board, step.t_states.start);
            }
            self.calls.after(board);
            if let Some(tracker) = &mut self.tracker {
                track(tracker, step, (begins, self.meter.is_in_main()), board);
            }
        }
        self.interrupts.after(step, board);
        self.follow_stack(step, board);
        self.note_traffic(step, board);
        self.meter.after(step, begins, board);
        self.unknowns.note(step, board, frame);
    }

    /// What is left of that for a step of a burst.
    #[inline(always)]
    fn account_calmly<const IS_TRACKED: bool>(
        &mut self,
        step: &Step,
        begins: bool,
        board: &Board<impl Chipset>,
    ) {
        if IS_TRACKED && let Some(tracker) = &mut self.tracker {
            track(tracker, step, (begins, self.meter.is_in_main()), board);
        }
        self.follow_stack(step, board);
        self.note_traffic(step, board);
        self.meter.note_flow(step, board);
    }

    /// Goes once through what the step read and wrote, for all who want to know.
    #[inline(always)]
    fn note_traffic<C: Chipset>(&mut self, step: &Step, board: &Board<C>) {
        let (read, is_data) = (step.traffic.read.get(), step.action == Action::Other);
        // The other banks have the stack's addresses, but not its bytes.
        let bank = self.stack_bank;
        let is_near = |at: u16| !C::IS_128K || at < PAGED_START || paged_bank(board) == bank;
        let used = read.unwrap_or(step.pc);
        if matches!(step.action, Action::Other | Action::Jump(_))
            && is_near(used)
            && let Some(overrun) = self.stack.read(used, top(step.sp.0), step.pc.into())
        {
            self.overrun(overrun);
        }
        if is_data {
            self.meter.note_ports(step);
        }
        if let Some(address) = read {
            self.cases.iter_mut().for_each(|cases| cases.read(address));
            if is_data {
                self.meter.read(step, address);
                self.interrupts.handler_traffic().into_iter().for_each(|it| it.read(address));
            }
        }
        for written in step.traffic.written {
            let Some(address) = written else { break };
            self.note_value(address, step.pc, board);
            if is_data {
                self.meter.store(step, address);
                self.interrupts.handler_traffic().into_iter().for_each(|it| it.write(address));
                if is_near(address) {
                    self.stack.store(address);
                }
            }
        }
    }

    #[inline(always)]
    fn note_value(&mut self, address: u16, pc: u16, board: &Board<impl Chipset>) {
        self.cases.iter_mut().for_each(|cases| cases.store(address, board.peek(address)));
        let loaded = self.loaded.as_ref().zip(board.ram_offset(address));
        if loaded.is_some_and(|(loaded, offset)| loaded[offset] != board.peek(address)) {
            self.changed.entry(board.locate(address)).or_insert(pc.into());
        }
    }

    #[inline(always)]
    fn follow_stack<C: Chipset>(&mut self, step: &Step, board: &Board<C>) {
        match step.action {
            Action::Interrupt | Action::Call | Action::Push => {
                let (before, is_call) = (top(step.sp.0), step.action != Action::Push);
                if C::IS_128K && before > PAGED_START.into() {
                    self.stack_bank = paged_bank(board);
                }
                if let Some(overrun) =
                    self.stack.push(before.saturating_sub(2)..before, is_call, step.pc.into())
                {
                    self.overrun(overrun);
                }
            }
            Action::LoadStackPointer => self.stack.set_top(top(step.sp.1)),
            Action::Halt | Action::Pop | Action::Jump(_) | Action::Other => {}
        }
    }

    #[cold]
    fn overrun(&mut self, (at, message): Overrun) {
        self.found.push((FaultKind::StackOverflow, at.address, message));
    }
}

fn paged_bank(board: &Board<impl Chipset>) -> Option<u32> {
    board.locate(PAGED_START).rom_offset.map(|offset| offset / BANK_BYTES as u32)
}

/// A stack pointer of 0 is the top of memory.
fn top(stack_pointer: u16) -> u32 {
    u32::from(stack_pointer.wrapping_sub(1)) + 1
}

#[inline(always)]
fn watch_basic_cases(cases: &mut CaseWatch, pc: u16, board: &Board<impl Chipset>) {
    match (pc, &cases.probe.place) {
        (routine::READ, CasePlace::Basic(_)) => cases.read_case(),
        (routine::LET, CasePlace::Basic(array)) => {
            if let Some((index, value)) = basic::element_being_assigned(board, array) {
                cases.store_result(index, value.to_bits());
            }
        }
        _ => {}
    }
}
