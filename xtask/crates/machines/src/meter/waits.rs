//! Telling waiting from working.
//!
//! A machine knows some waits for certain, such as `halt`. The others are loops that may call a
//! subroutine or stir a seed, and that look just like short loops of work. What sets a wait apart
//! is how it ends: an interrupt or a device changes something that the loop reads, and it leaves at
//! once. Work ends in its own time.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::interruption::{OpenHandlers, ReturnPoint};
use crate::table::AddressTable;

/// The most bytes, the stack aside, that a wait may keep changing.
const MAX_STIRRED_BYTES: usize = 16;
/// A lap of a wait takes at most this part of a display period: enough to scan a keyboard.
const LAPS_PER_PERIOD: u64 = 16;
/// The same for a loop that nothing is seen to release, where there is less to go by.
const SMALL_LAPS_PER_PERIOD: u64 = 64;
/// Fewer laps say nothing about a loop.
const MIN_LAPS: u32 = 3;
/// A loop that reads a pad bit by bit may need one more whole lap to act on a change.
const MAX_LAPS_TO_LEAVE: u32 = 2;
/// A wait reads the same few bytes over and over. One that was last read longer ago is new data.
const READS_REMEMBERED: u32 = 128;

/// A stretch of time in which the CPU did no work.
#[derive(Debug, Clone)]
pub struct Wait {
    pub cycles: Range<u64>,
    /// An address that stands for the loop, so that a return to it can be recognised.
    pub site: u16,
    /// How many interrupt handlers were under way.
    pub depth: usize,
}

/// All that is known of a run's waiting, in order of time.
pub struct Waiting {
    /// They may overlap.
    pub waits: Vec<Wait>,
    /// When the CPU came to a wait whose signal had been given already, and so went straight on.
    pub passes: Vec<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Always,
    Conditional,
}

#[derive(Clone)]
pub struct WaitFinder {
    certain: Vec<Wait>,
    /// With the site of each one's wait.
    passes: Vec<(u16, u64)>,
    verdicts: Verdicts,
    thread: Thread,
    /// What interrupts have set aside.
    suspended: OpenHandlers<Thread>,
    /// By address, when it was last stored to.
    stored_at: AddressTable<u64>,
    /// By address, its reader's count of reads when it was last read.
    read_as: AddressTable<u32>,
    /// By instruction, when it last read anything, and what a device last gave it.
    read_at: AddressTable<u64>,
    device_gave: AddressTable<u8>,
}

/// The main program, or one run of an interrupt handler.
#[derive(Clone, Default)]
struct Thread {
    loops: Vec<Loop>,
    last_interruption: Range<u64>,
    /// The registers at the last interruption.
    registers: u128,
    /// The site and the start of the certain wait that it has read nothing new since.
    rests_at: Option<(u16, u64)>,
    reads: u32,
    new_reads: u32,
    /// When it last read a byte that it does not keep changing itself.
    last_poll: u64,
    last_device_read: u64,
    /// The addresses that were stored to lately, and how many have ever had to be added.
    recent_stores: [u16; MAX_STIRRED_BYTES],
    new_stores: usize,
}

/// Consecutive short laps from one address back to it.
#[derive(Clone)]
struct Loop {
    head: u16,
    depth: usize,
    /// The jump that closed the last lap, and whether it has fallen through since.
    jump: (u16, Jump),
    fell_through: bool,
    started: u64,
    /// When the lap under way began, moved on by the length of any interrupt in it.
    lap_started: u64,
    laps: u32,
    longest_lap: u64,
    new_stores_before: usize,
    new_reads_before: u32,
    polls: bool,
    reads_device: bool,
    /// Whether it goes through data.
    is_productive: bool,
    /// The count of laps when it last read something that had been changed from outside.
    answered_in: Option<u32>,
    /// The instruction that read it, if it was in memory.
    answered_by: Option<u16>,
    /// Its time, if it turns out to be a wait. A lap with an interrupt or an answer in it is left
    /// out, since that lap may hold all the work of a small program.
    spans: Vec<Range<u64>>,
    span_started: Option<u64>,
}

/// What became of the loops that have ended.
#[derive(Clone)]
struct Verdicts {
    period: u64,
    likely: Vec<Wait>,
    /// By loop, its cycles in runs that ended like a wait, less those in runs that did not. A loop
    /// of work can end just after an interrupt by chance, but not most of the time.
    votes: BTreeMap<u16, i64>,
    /// By instruction, the wait that its read has ended.
    poll_of: AddressTable<Option<u16>>,
}

impl WaitFinder {
    /// `period` is the cycles from one picture to the next.
    pub fn new(period: u64) -> Self {
        Self {
            certain: Vec::new(),
            passes: Vec::new(),
            verdicts: Verdicts {
                period,
                likely: Vec::new(),
                votes: BTreeMap::new(),
                poll_of: AddressTable::default(),
            },
            thread: Thread::default(),
            suspended: OpenHandlers::default(),
            stored_at: AddressTable::default(),
            read_as: AddressTable::default(),
            read_at: AddressTable::default(),
            device_gave: AddressTable::default(),
        }
    }

    pub fn period(&self) -> u64 {
        self.verdicts.period
    }

    /// Roughly the memory that it takes, with room for a machine's other tables and its periods.
    pub fn bytes(&self) -> usize {
        let tables = self.stored_at.bytes() + self.read_as.bytes() + self.read_at.bytes();
        2 * (tables + size_of::<Wait>() * (self.certain.len() + self.verdicts.likely.len()))
    }

    /// How many interrupt handlers are under way.
    pub fn depth(&self) -> usize {
        self.suspended.depth()
    }

    /// Where the innermost of them returns to.
    pub fn return_address(&self) -> Option<u16> {
        self.suspended.return_address()
    }

    pub fn waiting(&self, now: u64) -> Waiting {
        let mut verdicts = self.verdicts.clone();
        self.open_loops(now).into_iter().for_each(|(open, now)| verdicts.cut_short(open, now));
        let mut waits = verdicts.likely;
        waits.retain(|wait| verdicts.votes[&wait.site] >= 0);
        waits.extend_from_slice(&self.certain);
        waits.sort_by_key(|wait| wait.cycles.start);
        let is_wait = |site| verdicts.votes.get(site).is_none_or(|votes| *votes >= 0);
        let mut passes: Vec<_> =
            self.passes.iter().filter(|(site, _)| is_wait(site)).map(|(_, at)| *at).collect();
        passes.retain(|pass| {
            let next = waits.get(waits.partition_point(|wait| wait.cycles.start < *pass));
            next.is_none_or(|wait| wait.cycles.start - pass > self.period() / LAPS_PER_PERIOD)
        });
        Waiting { waits, passes }
    }

    /// In these cycles the CPU was made to drop all that it was doing, and to start again at `pc`.
    pub fn restart(&mut self, pc: u16, cycles: Range<u64>) {
        for (open, now) in self.open_loops(cycles.start) {
            self.verdicts.cut_short(open, now);
        }
        (self.thread, self.suspended) = Default::default();
        self.certain.push(Wait { cycles, site: pc, depth: 0 });
    }

    /// The loops that have not ended, each with the time at which it last ran.
    fn open_loops(&self, now: u64) -> Vec<(Loop, u64)> {
        let suspended = self.suspended.iter().map(|it| (it, it.last_interruption.start));
        let threads = suspended.chain([(&self.thread, now)]);
        threads.flat_map(|(it, now)| it.loops.iter().map(move |open| (open.clone(), now))).collect()
    }

    /// The CPU certainly did nothing in these cycles.
    pub fn rest(&mut self, site: u16, cycles: Range<u64>) {
        match self.certain.last_mut() {
            Some(last) if last.site == site && last.cycles.end == cycles.start => {
                last.cycles.end = cycles.end;
            }
            _ => {
                self.thread.loops.drain(..).for_each(|ended| self.verdicts.ended(ended));
                self.thread.rests_at = Some((site, cycles.start));
                self.certain.push(Wait { cycles, site, depth: self.depth() });
            }
        }
    }

    /// The instruction at `pc`, which ended at `now`, read RAM.
    #[inline(always)]
    pub fn read(&mut self, pc: u16, address: u16, now: u64) {
        let before = std::mem::replace(&mut self.read_at[usize::from(pc)], now);
        let Range { start, end } = self.thread.last_interruption;
        let stored_at = self.stored_at[usize::from(address)];
        self.read_constant(address);
        let rested_at = self.thread.rests_at.take();
        let is_signal = start < stored_at && stored_at <= end;
        let away = if stored_at <= start { end - start } else { 0 };
        if is_signal || now - stored_at > away + self.verdicts.longest_lap() {
            self.thread.last_poll = now;
        }
        if before <= start && start < stored_at {
            let poll_of = &mut self.verdicts.poll_of[usize::from(pc)];
            *poll_of = rested_at.map(|(site, _)| site).or(*poll_of);
            self.passes.extend(poll_of.map(|site| (site, now)));
            if is_signal {
                self.thread.answer(Some(pc), before, None);
            }
        } else {
            // The loop may poll once more between the end of the rest and the interrupt.
            self.thread.rests_at = rested_at.filter(|&(_, since)| since < before);
        }
    }

    /// An instruction read memory that nothing can change.
    #[inline(always)]
    pub fn read_constant(&mut self, address: u16) {
        let Thread { reads, new_reads, .. } = &mut self.thread;
        *reads = reads.wrapping_add(1);
        let before = std::mem::replace(&mut self.read_as[usize::from(address)], *reads);
        *new_reads = new_reads.wrapping_add((reads.wrapping_sub(before) > READS_REMEMBERED).into());
    }

    /// It read a device. `state` has to change whenever what the device has to tell does.
    pub fn read_device(&mut self, pc: u16, state: u8, now: u64) {
        let before = std::mem::replace(&mut self.read_at[usize::from(pc)], now);
        self.thread.last_device_read = now;
        if std::mem::replace(&mut self.device_gave[usize::from(pc)], state) != state {
            self.thread.answer(None, before, Some(now));
        }
    }

    /// An instruction other than a push or a call wrote to RAM.
    #[inline(always)]
    pub fn store(&mut self, address: u16, now: u64) {
        self.stored_at[usize::from(address)] = now;
        let Thread { recent_stores, new_stores, .. } = &mut self.thread;
        // With no early way out, this is two vector comparisons.
        if recent_stores.iter().fold(true, |is_new, recent| is_new & (*recent != address)) {
            recent_stores[*new_stores % MAX_STIRRED_BYTES] = address;
            *new_stores += 1;
        }
    }

    /// The CPU moved data to or from video memory, or moved the loudspeaker, which no wait does.
    #[inline(always)]
    pub fn move_data(&mut self) {
        self.thread.new_stores += MAX_STIRRED_BYTES + 1;
    }

    /// A jump at `pc`, taken or not, led to `next`.
    #[inline(always)]
    pub fn jump(&mut self, pc: u16, kind: Jump, next: u16, now: u64) {
        if next <= pc {
            self.close_lap((pc, kind), next, now);
        } else {
            self.thread.loops.iter_mut().for_each(|open| open.fell_through |= open.jump.0 == pc);
        }
    }

    /// An interrupt is about to push its return address, `pc`.
    pub fn interrupt(&mut self, pc: u16, stack_pointer: u16, registers: u128, now: u64) {
        let mut thread = std::mem::take(&mut self.thread);
        let stopped = thread.loops.extract_if(.., |open| !self.verdicts.is_turning(open, now));
        stopped.collect::<Vec<_>>().into_iter().for_each(|ended| self.verdicts.ended(ended));
        thread.loops.iter_mut().for_each(|open| open.end_span(now));
        if thread.last_interruption.end != now {
            thread.last_interruption.start = now;
        }
        (thread.last_interruption.end, thread.registers) = (now, registers);
        // A handler that never returns ends whatever wait it broke into.
        let abandoned = self.suspended.enter(ReturnPoint { pc, stack_pointer }, thread);
        for open in abandoned.into_iter().flat_map(|thread| thread.loops) {
            let was_turning = !open.fell_through;
            self.verdicts.judge(open, was_turning);
        }
    }

    /// The CPU is about to execute `pc`, which may be where an interrupt's handler returns to.
    #[inline(always)]
    pub fn arrive(&mut self, pc: u16, stack_pointer: u16, registers: impl Fn() -> u128, now: u64) {
        if let Some(thread) = self.suspended.leave(ReturnPoint { pc, stack_pointer }) {
            self.resume(thread, registers(), now);
        }
    }

    fn resume(&mut self, mut thread: Thread, registers: u128, now: u64) {
        // A handler may give its signal in a register.
        if registers != thread.registers {
            thread.answer(None, now, None);
        }
        let away = now - std::mem::replace(&mut thread.last_interruption.end, now);
        thread.loops.iter_mut().for_each(|open| open.lap_started += away);
        let handler = std::mem::replace(&mut self.thread, thread);
        handler.loops.into_iter().for_each(|ended| self.verdicts.ended(ended));
    }

    fn close_lap(&mut self, jump: (u16, Jump), head: u16, now: u64) {
        let Self { thread, verdicts, suspended, .. } = self;
        let mut is_known = false;
        let mut index = 0;
        while let Some(open) = thread.loops.get_mut(index) {
            // A loop with two ways back has not ended by falling through the first.
            let goes_on = now - open.lap_started <= verdicts.longest_lap()
                && (open.head == head || !open.fell_through)
                && (open.answered_in == Some(open.laps)
                    || thread.new_stores - open.new_stores_before <= MAX_STIRRED_BYTES);
            if !goes_on {
                verdicts.ended(thread.loops.swap_remove(index));
                continue;
            }
            if open.head == head {
                is_known = true;
                if open.answered_in == Some(open.laps) {
                    open.new_stores_before = thread.new_stores;
                } else {
                    open.longest_lap = open.longest_lap.max(now - open.lap_started);
                }
                let new_reads = thread.new_reads.wrapping_sub(open.new_reads_before);
                open.is_productive = new_reads > READS_REMEMBERED + open.laps / 4;
                open.polls = thread.last_poll > open.started;
                open.reads_device |= thread.last_device_read > open.started;
                (open.jump, open.fell_through, open.lap_started) = (jump, false, now);
                open.laps = open.laps.saturating_add(1);
                open.span_started.get_or_insert(now);
            }
            index += 1;
        }
        if !is_known {
            thread.loops.push(Loop::new(head, suspended.depth(), jump, now, thread));
        }
    }
}

impl Thread {
    /// An instruction that last ran at `asked` has read something changed from outside. With a
    /// device, the waiting lasted until `now`; otherwise the interrupt has ended it already.
    #[cold]
    fn answer(&mut self, poll: Option<u16>, asked: u64, now: Option<u64>) {
        for open in self.loops.iter_mut().filter(|open| open.started < asked && !open.fell_through)
        {
            (open.answered_in, open.answered_by) = (Some(open.laps), poll);
            match now {
                Some(now) => open.end_span(now),
                None => open.span_started = None,
            }
        }
    }
}

impl Loop {
    fn new(head: u16, depth: usize, jump: (u16, Jump), now: u64, thread: &Thread) -> Self {
        Self {
            head,
            depth,
            jump,
            fell_through: false,
            started: now,
            lap_started: now,
            laps: 0,
            longest_lap: 0,
            new_stores_before: thread.new_stores,
            new_reads_before: thread.new_reads,
            polls: false,
            reads_device: false,
            is_productive: false,
            answered_in: None,
            answered_by: None,
            spans: Vec::new(),
            span_started: Some(now),
        }
    }

    /// The lap under way counts only if it is no longer than the others, for a loop that has been
    /// left by a jump forwards looks like one in the middle of a lap.
    fn end_span(&mut self, now: u64) {
        let is_inside = !self.fell_through && now - self.lap_started <= 2 * self.longest_lap;
        let end = if is_inside { now } else { self.lap_started };
        self.spans.extend(self.span_started.take().map(|start| start..end));
    }
}

impl Verdicts {
    fn longest_lap(&self) -> u64 {
        self.period / LAPS_PER_PERIOD
    }

    fn is_turning(&self, open: &Loop, now: u64) -> bool {
        now - open.lap_started <= self.longest_lap()
    }

    fn is_small(&self, open: &Loop) -> bool {
        open.longest_lap <= self.period / SMALL_LAPS_PER_PERIOD
    }

    fn ended(&mut self, ended: Loop) {
        let was_released =
            ended.answered_in.is_some_and(|lap| ended.laps - lap <= MAX_LAPS_TO_LEAVE);
        let timed_out = ended.reads_device
            && !ended.is_productive
            && self.is_small(&ended)
            && ended.lap_started - ended.started >= self.period;
        self.judge(ended, was_released || timed_out);
    }

    /// The run is over, so nobody will see how this loop ends. Its earlier runs decide. With none,
    /// it is a wait if it is small and can only be ended from outside, if at all.
    fn cut_short(&mut self, mut open: Loop, now: u64) {
        if open.fell_through || !self.is_turning(&open, now) {
            return self.ended(open);
        }
        let is_endless = open.jump.1 == Jump::Always && !open.polls;
        let looks_like_one = self.is_small(&open) && is_endless
            || !open.is_productive
                && (open.reads_device
                    || open.answered_in.is_some()
                    || self.is_small(&open) && open.polls);
        let is_wait = self.votes.get(&open.head).map_or(looks_like_one, |votes| *votes > 0);
        open.end_span(now);
        self.judge(open, is_wait);
    }

    fn judge(&mut self, mut ended: Loop, is_wait: bool) {
        if ended.laps < MIN_LAPS {
            return;
        }
        let (site, cycles) = (ended.head, (ended.lap_started - ended.started) as i64);
        *self.votes.entry(site).or_default() += if is_wait { cycles } else { -cycles };
        if is_wait {
            if let Some(poll) = ended.answered_by {
                self.poll_of[usize::from(poll)] = Some(site);
            }
            ended.end_span(ended.lap_started);
            let spans = ended.spans.into_iter().filter(|span| !span.is_empty());
            self.likely.extend(spans.map(|cycles| Wait { cycles, site, depth: ended.depth }));
        }
    }
}
