//! A function as steps, each of which a few instructions can do. Unlike the IR, steps say when a
//! value travels in the carry flag.

mod carries;
mod chains;

use self::carries::Sequence;
use super::Conventions;
use super::names::{Keeping, Name, Names};
use crate::dataflow::LiveSet;
use crate::ir::{Call, Chain, Comparison, Function, Place};
use crate::m6502::{Mnemonic, Registers};
use crate::symbols::{Origin, Symbols};

/// One for each of A, X and Y.
pub type InRegisters = [Option<Name>; 3];

pub struct Step<'a> {
    pub work: Work<'a>,
    pub origin: Origin,
    /// A later step needs the carry as it is before this one.
    pub keeps_carry: bool,
    /// Its operands, and whatever it takes to reach them and its target.
    pub uses: Vec<Name>,
    /// The variables whose present values no later step reads.
    pub spent: Vec<Name>,
    /// The private variables that it mentions and that are dead after it.
    pub dead: Vec<Name>,
}

#[derive(Clone, Copy)]
pub enum Work<'a> {
    Copy {
        to: Name,
        from: Name,
    },
    /// Stores an argument in the callee's memory.
    Pass {
        to: Place,
        from: Name,
    },
    Logic {
        to: Name,
        mnemonic: Mnemonic,
        left: Name,
        right: Name,
    },
    /// By two bits or more. `carry` is what the last bit out is known to be.
    Shift {
        to: Name,
        is_left: bool,
        from: Name,
        count: u8,
        carry: Option<bool>,
    },
    Sign {
        to: Name,
        from: Name,
    },
    Link(LinkStep),
    /// Adds 1 or 255 if the test holds.
    StepIf {
        place: Name,
        by: u8,
        test: Test,
    },
    /// Sets the carry if the comparison holds, and otherwise clears it.
    Compare(Compared),
    /// Makes a 0 or a 1 of the carry.
    TakeCarry {
        to: Name,
        inverted: bool,
    },
    /// 1 unless it is 0.
    NonZero {
        to: Name,
        from: Name,
    },
    Call {
        call: &'a Call,
        arguments: InRegisters,
        results: InRegisters,
        changes: Registers,
    },
    /// The three that end a block. A branch goes to its first successor if the test holds.
    Branch(Test),
    Jump,
    Return {
        results: InRegisters,
        carry: Option<bool>,
    },
}

#[derive(Clone, Copy)]
pub struct LinkStep {
    pub to: Option<Name>,
    pub chain: Chain,
    pub left: Name,
    pub right: Name,
    /// The carry that it takes, unless that is in the flag.
    pub carry: Option<bool>,
    pub passes: Passes,
    /// What the carry that it gives is known to be.
    pub outcome: Option<bool>,
}

/// What a link leaves in the carry flag for a later step.
#[derive(Clone, Copy, PartialEq)]
pub enum Passes {
    Nothing,
    Carry,
    /// Whether the sum of signed bytes is below zero.
    Sign,
}

#[derive(Clone, Copy)]
pub struct Compared {
    pub left: Name,
    pub comparison: Comparison,
    pub right: Name,
}

#[derive(Clone, Copy)]
pub enum Test {
    Carry(bool),
    Compared(Compared),
    /// `(value and mask) = wanted`, or else the opposite, where the mask is within the top two bits.
    TopBits {
        value: Name,
        mask: u8,
        wanted: u8,
        is_equal: bool,
    },
}

pub struct BlockSteps<'a> {
    /// The last is the exit.
    pub steps: Vec<Step<'a>>,
    pub live_on_entry: LiveSet,
    /// The globals that it soon overwrites, before anything could look at them.
    pub overwritten: Vec<Name>,
}

impl BlockSteps<'_> {
    /// Whether the variable's value has to be kept on the way in.
    pub fn needs(&self, name: Name, names: &Names) -> bool {
        match names[name].keeping {
            Keeping::Private => self.live_on_entry.has(names[name].symbol()),
            _ => !self.overwritten.contains(&name),
        }
    }
}

fn overwritten(steps: &[Step], names: &Names) -> Vec<Name> {
    let is_unseen = |step: &&Step| {
        let mut mentioned =
            step.uses.iter().copied().chain(step.work.targets().into_iter().flatten());
        !matches!(step.work, Work::Call { .. })
            && mentioned.all(|it| names[it].keeping != Keeping::Volatile)
    };
    let (mut read, mut written) = (Vec::new(), Vec::new());
    for step in steps.iter().take(carries::LOOK_AHEAD).take_while(is_unseen) {
        read.extend(&step.uses);
        let targets = step.work.targets().into_iter().flatten();
        written.extend(
            targets.filter(|it| names[*it].keeping == Keeping::Deferred && !read.contains(it)),
        );
    }
    written
}

pub fn prepare<'a>(
    function: &'a Function,
    names: &mut Names,
    symbols: &mut Symbols,
    conventions: &Conventions,
) -> Vec<BlockSteps<'a>> {
    let live_on_entry = function.live_on_entry(symbols);
    let blocks = function.blocks.iter().map(|block| {
        let mut live = LiveSet::default();
        block.exit.successors().for_each(|successor| live.add_all(&live_on_entry[successor]));
        let parts = chains::parts_of(block, &live, symbols);
        let sequence = Sequence { names, symbols, conventions, steps: Vec::new() };
        let mut steps = sequence.of(&parts, block, function.returns, &live);
        steps.iter_mut().rev().for_each(|step| step.note_lives(&mut live, names));
        BlockSteps { overwritten: overwritten(&steps, names), steps, live_on_entry: live }
    });
    blocks.collect()
}

impl Step<'_> {
    /// Turns the private variables alive after the step into those alive before it.
    fn note_lives(&mut self, live: &mut LiveSet, names: &Names) {
        let targets = self.work.targets();
        let operands = self.work.operands().into_iter().flatten();
        let addressing = operands.clone().chain(targets.into_iter().flatten());
        self.uses = operands.chain(addressing.flat_map(|it| names[it].addressing())).collect();
        let is_private = |name: &Name| names[*name].keeping == Keeping::Private;
        let mentioned = self.uses.iter().copied().chain(targets.into_iter().flatten());
        self.dead =
            mentioned.filter(|name| is_private(name) && !live.has(names[*name].symbol())).collect();
        self.spent = self.dead.clone();
        if !matches!(self.work, Work::StepIf { .. }) {
            self.spent.extend(targets.into_iter().flatten());
        }
        targets
            .into_iter()
            .flatten()
            .filter(is_private)
            .for_each(|target| live.remove(names[target].symbol()));
        self.uses
            .iter()
            .copied()
            .filter(is_private)
            .for_each(|name| live.insert(names[name].symbol()));
    }
}

impl Work<'_> {
    pub fn targets(&self) -> InRegisters {
        match *self {
            Work::Copy { to, .. }
            | Work::Logic { to, .. }
            | Work::Shift { to, .. }
            | Work::Sign { to, .. }
            | Work::StepIf { place: to, .. }
            | Work::TakeCarry { to, .. }
            | Work::NonZero { to, .. } => [Some(to), None, None],
            Work::Link(link) => [link.to, None, None],
            Work::Call { results, .. } => results,
            _ => [None; 3],
        }
    }

    pub fn operands(&self) -> [Option<Name>; 3] {
        match *self {
            Work::Copy { from, .. }
            | Work::Pass { from, .. }
            | Work::Shift { from, .. }
            | Work::Sign { from, .. }
            | Work::NonZero { from, .. } => [Some(from), None, None],
            Work::Link(link) if link.is_shift() => [Some(link.left), None, None],
            Work::Logic { left, right, .. }
            | Work::Link(LinkStep { left, right, .. })
            | Work::Compare(Compared { left, right, .. })
            | Work::Branch(Test::Compared(Compared { left, right, .. })) => {
                [Some(left), Some(right), None]
            }
            Work::StepIf { place, test: Test::Compared(compared), .. } => {
                [Some(compared.left), Some(place), None]
            }
            Work::StepIf { place, .. } => [None, Some(place), None],
            Work::Branch(Test::TopBits { value, .. }) => [Some(value), None, None],
            Work::Call { arguments: bytes, .. } | Work::Return { results: bytes, .. } => bytes,
            Work::TakeCarry { .. } | Work::Branch(Test::Carry(_)) | Work::Jump => [None; 3],
        }
    }
}

impl LinkStep {
    pub fn is_shift(&self) -> bool {
        let doubles = self.left == self.right && self.passes != Passes::Sign;
        self.chain == Chain::RotateRight || (self.chain == Chain::Add && doubles)
    }
}
