//! Finding the loop that changes nothing: the same PC and registers twice with no store between.

use rustc_hash::FxHashMap;
use tetanes_core::cpu::Cpu;

/// Stores are rarely further apart than this, and so short a list is quicker to search than a map.
const SHORT_TRAIL: usize = 16;
/// An interrupt that is due makes the finder start again, an instruction or two before it is taken.
const FORGETFUL_CYCLES: u64 = 16;

/// What the CPU is doing as it starts an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Working,
    /// It is back where it was at the cycle `since`. `site` is the loop's lowest address.
    FoundIdle {
        since: u64,
        site: u16,
    },
    /// It is still in that loop.
    Idle,
}

#[derive(Debug, Clone, Default)]
pub struct IdleFinder {
    /// The registers and the cycle at each instruction since the last store. While the CPU is idle,
    /// one lap of its loop.
    trail: Vec<(u64, u64)>,
    /// A bit for the low six of each address in the short trail, which mostly saves searching it.
    addresses: u64,
    /// Where to find the registers that are beyond `SHORT_TRAIL`.
    far: FxHashMap<u64, usize>,
    /// While the CPU is idle, the place in `trail` that should come next.
    next_in_loop: Option<usize>,
}

/// Knows when the CPU is in an idle loop that reads nothing, which only its registers can end.
#[derive(Clone, Default)]
pub struct RegisterWait {
    loop_reads: bool,
    until: u64,
}

impl RegisterWait {
    /// An instruction began at `cycle`.
    #[inline(always)]
    pub fn note(&mut self, activity: Activity, has_operand: bool, cycle: u64) {
        let is_same_loop = activity == Activity::Idle;
        self.loop_reads = has_operand || self.loop_reads && is_same_loop;
        if has_operand {
            self.until = 0;
        } else if is_same_loop && !self.loop_reads {
            self.until = cycle + FORGETFUL_CYCLES;
        }
    }

    pub fn holds_at(&self, cycle: u64) -> bool {
        cycle < self.until
    }
}

impl IdleFinder {
    #[inline(always)]
    pub fn before(&mut self, cpu: &Cpu, cycle: u64) -> Activity {
        let now = registers(cpu);
        if let Some(next) = self.next_in_loop {
            if self.trail[next].0 == now {
                self.advance_from(next);
                return Activity::Idle;
            }
            self.reset();
        }
        if self.before_work(cpu, cycle) {
            return Activity::Working;
        }
        self.found(self.find_near(now).unwrap_or_else(|| self.far[&now]))
    }

    /// Notes the instruction if it is work, and tells whether it did.
    #[inline(always)]
    pub fn before_work(&mut self, cpu: &Cpu, cycle: u64) -> bool {
        let (now, bit) = (registers(cpu), 1 << (cpu.pc & 63));
        let is_short = self.trail.len() < SHORT_TRAIL;
        let is_new = (self.addresses & bit == 0 || self.find_near(now).is_none())
            && (is_short || self.add_far(now));
        if is_new {
            self.addresses |= if is_short { bit } else { 0 };
            self.trail.push((now, cycle));
        }
        is_new
    }

    pub fn is_idle(&self) -> bool {
        self.next_in_loop.is_some()
    }

    #[inline(never)]
    fn found(&mut self, first: usize) -> Activity {
        self.trail.drain(..first);
        self.advance_from(0);
        let site = self.trail.iter().fold(u16::MAX, |lowest, &(then, _)| lowest.min(then as u16));
        Activity::FoundIdle { since: self.trail[0].1, site }
    }

    /// Whether the CPU is idle and about to start its loop again.
    pub fn lap_is_complete(&self, cpu: &Cpu) -> bool {
        self.next_in_loop == Some(0) && self.trail[0].0 == registers(cpu)
    }

    /// Forgets everything, because something has changed.
    #[inline(always)]
    pub fn reset(&mut self) {
        self.trail.clear();
        self.addresses = 0;
        self.next_in_loop = None;
        if !self.far.is_empty() {
            self.far.clear();
        }
    }

    fn advance_from(&mut self, index: usize) {
        self.next_in_loop = Some(if index + 1 == self.trail.len() { 0 } else { index + 1 });
    }

    fn find_near(&self, now: u64) -> Option<usize> {
        self.trail.iter().take(SHORT_TRAIL).position(|&(then, _)| then == now)
    }

    /// Tells whether the registers are new.
    #[inline(never)]
    fn add_far(&mut self, now: u64) -> bool {
        *self.far.entry(now).or_insert(self.trail.len()) == self.trail.len()
    }
}

#[inline(always)]
fn registers(cpu: &Cpu) -> u64 {
    let [low, high] = cpu.pc.to_le_bytes();
    u64::from_le_bytes([low, high, cpu.acc, cpu.x, cpu.y, cpu.sp, cpu.status.bits(), 0])
}
