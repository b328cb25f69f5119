//! What is played, and what counts as breaking it.

use std::sync::Mutex;

use retro_machines::{Fault, FaultKind, Location, Machine, Model};

/// A program, in each of the states that a search may start from.
pub struct Game<'a> {
    pub model: Model,
    starts: Vec<Mutex<Box<dyn Machine>>>,
    /// The faults that are no trouble.
    pub allowed: Vec<FaultKind>,
    /// The most that each cost may be.
    pub limits: Vec<(Limit, u64)>,
    /// Whether a slower frame is worth looking for.
    pub has_frame_costs: bool,
    /// Asked at each frame for the number of a rule that the program breaks.
    pub broken_rule: &'a (dyn Fn(&dyn Machine) -> Option<usize> + Sync),
}

/// A cost of one run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    FrameCycles,
    LagFrames,
    SpritesPerLine,
    /// Executions of the machine's [`Probes::visits`](retro_machines::Probes::visits).
    Visits,
}

/// One way in which a program breaks. The same bug gives the same trouble, however it is reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Rule(usize),
    Fault { kind: FaultKind, at: Option<Location>, line: Option<u16>, probe: Option<u16> },
    Hang,
    Over(Limit),
}

impl Game<'_> {
    /// A game with no rules but the machine's own. The first start is power-on.
    pub fn new(model: Model, starts: Vec<Box<dyn Machine>>) -> Self {
        Self {
            model,
            starts: starts.into_iter().map(Mutex::new).collect(),
            allowed: Vec::new(),
            limits: Vec::new(),
            has_frame_costs: true,
            broken_rule: &|_| None,
        }
    }

    pub fn starts(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn start(&self, index: usize) -> Box<dyn Machine> {
        self.starts[index].lock().expect("a fork does not panic").fork()
    }

    pub(crate) fn trouble_in(&self, fault: &Fault) -> Option<Trouble> {
        let &Fault { kind, location: at, probe, .. } = fault;
        let counts = kind.fails() && !self.allowed.contains(&kind) && !fault.is_a_break();
        counts.then_some(Trouble::Fault { kind, at, line: fault.basic_line.map(|it| it.0), probe })
    }
}

impl Trouble {
    /// Whether all that follows it is suspect.
    pub(crate) fn spoils_the_game(self) -> bool {
        use FaultKind::*;
        match self {
            Self::Fault { kind, .. } => {
                matches!(kind, Crash | Reset | StackOverflow | IndexOutOfRange | DiHalt)
            }
            Self::Rule(_) | Self::Hang => true,
            Self::Over(_) => false,
        }
    }

    pub(crate) fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Fault { kind, .. }, Self::Fault { kind: other, .. }) => kind == other,
            _ => self == other,
        }
    }
}
