//! What checking a routine can come to.

use std::fmt;
use std::ops::RangeInclusive;

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use crate::Slot;
use crate::expr::{ExprError, Int};

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub verdict: Verdict,
    /// How many inputs satisfy `requires`, unless that is too dear to count.
    pub inputs: Option<BigUint>,
    /// The instruction bytes of the routine and of all that it calls, the machine's ROM aside.
    pub code_bytes: u32,
    /// The bytes of RAM that it declares or touches, the stack and instructions aside.
    pub state_bytes: u32,
    /// What the routine that it must equal comes to alone, on the same inputs.
    pub reference: Option<Box<Self>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Proved(Proof),
    Failed(Failure),
    NotProved(Obstacle, Samples),
}

/// The costs of a routine that keeps its contract.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// Bytes of stack below the return address.
    pub stack_bytes: u32,
    pub cycles: Cycles,
    /// An input that takes the worst cycles.
    pub worst_inputs: Inputs,
    /// Undeclared state that the worst case also needs.
    pub worst_undeclared: Vec<(Slot, u8)>,
    /// If a 6502 routine reads S, the values at entry that the proof covers.
    pub stack_pointers: Option<RangeInclusive<u8>>,
    /// The span of a 6502 routine's own data in page 1, which the stack is taken to stay clear of.
    pub data_in_stack_page: Option<RangeInclusive<u16>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycles {
    pub best: u64,
    pub worst: u64,
    /// Over every allowed input and all undeclared state, unless that is too dear to work out.
    pub mean: Option<f64>,
    /// If not, no call is outside `best` and `worst`, but none is known to take them.
    pub are_exact: bool,
}

/// A call that breaks the contract on the independent emulator.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub breach: Breach,
    pub inputs: Inputs,
    /// Undeclared state whose value changes what goes wrong.
    pub undeclared: Vec<(Slot, u8)>,
    /// Loaded data that must differ from its assembled value for this call to fail.
    pub changed_data: Vec<(u16, u8)>,
    /// The stack pointer at entry, if the call does not fail with the stack in its usual place.
    pub stack_pointer: Option<u16>,
    /// How many inputs can fail.
    pub failing_inputs: Count,
}

impl Failure {
    /// Takes a count, if it tells more than the one so far.
    pub(crate) fn learn(&mut self, count: Option<Count>) {
        if let Some(count) = count.filter(|it| it.tells_as_much_as(&self.failing_inputs)) {
            self.failing_inputs = count;
        }
    }
}

/// A number of inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Count {
    /// Every input is accounted for.
    Exactly(BigUint),
    /// The others were too many to try, went where no proof can follow, or were not tried with all
    /// undeclared state.
    AtLeast(BigUint),
}

impl Count {
    pub(crate) fn new(number: impl Into<BigUint>, is_exact: bool) -> Self {
        if is_exact { Self::Exactly(number.into()) } else { Self::AtLeast(number.into()) }
    }

    /// The number, unless it is only a bound.
    pub fn exact(&self) -> Option<&BigUint> {
        if let Self::Exactly(number) = self { Some(number) } else { None }
    }

    /// The number, or the bound on it.
    pub fn least(&self) -> &BigUint {
        let (Self::Exactly(number) | Self::AtLeast(number)) = self;
        number
    }

    pub(crate) fn tells_as_much_as(&self, other: &Self) -> bool {
        (self.least(), self.exact().is_some()) >= (other.least(), other.exact().is_some())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Breach {
    Output {
        name: String,
        actual: Int,
        expected: Int,
        /// How wide the output is.
        bits: usize,
        /// Whether the place is read in two's complement.
        is_signed: bool,
    },
    NotPreserved {
        name: String,
        before: Int,
        after: Int,
    },
    /// The instruction at `at` wrote outside the outputs, the scratch memory and the stack.
    Wrote {
        address: u16,
        at: u16,
    },
    /// It left through the instruction at `at` with this many bytes too many on the stack.
    Unbalanced {
        surplus: i16,
        at: u16,
    },
}

/// Why there is no proof. `at` is the instruction's address. `data` is a byte loaded into RAM
/// that what is unknown hangs on, and that is not among the contract's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// A port, or an address that is neither RAM nor fixed ROM.
    Io {
        at: u16,
        address: Option<u16>,
    },
    Halt {
        at: u16,
    },
    /// An undocumented instruction, or bytes whose values are not known.
    UnknownOpcode {
        at: u16,
        data: Option<u16>,
    },
    UnknownJump {
        at: u16,
        data: Option<u16>,
    },
    /// A memory access with more than [`crate::MAX_ADDRESSES`] addresses, or ones that could not be listed.
    UnknownAddress {
        at: u16,
        data: Option<u16>,
    },
    /// The stack pointer took an unknown value, or the stack grew past its limit.
    Stack {
        at: u16,
    },
    /// Wherever the stack is, the routine may use it as ordinary memory.
    NoRoomForStack,
    StepLimit {
        at: u16,
    },
    /// The routine that it must equal is not proved to return, as [`Outcome::reference`] says.
    Reference,
    /// The circuit or the solvers ran out of their [`crate::Limits`].
    TooHard,
    /// The emulator did not confirm what the prover found, as when a result depends on the Z80's
    /// R register or its undocumented flags.
    NotConfirmed,
}

impl Obstacle {
    /// Whether more work might get past it.
    pub(crate) fn is_a_limit(self) -> bool {
        matches!(self, Self::TooHard | Self::StepLimit { .. })
    }
}

/// Seeded random calls, none of which was a definite failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Samples {
    pub tried: u64,
    /// The others did not return, or went wrong after a device, opcode or jump that is unknown.
    pub passed: u64,
    /// The fewest and most cycles among those that passed.
    pub cycles: Option<(u64, u64)>,
    /// Further samples that passed on the routine's circuit, which is many times faster.
    pub simulated: u64,
}

/// Each input's name and value, written as in an expression.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs(pub Vec<(String, String)>);

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each: Vec<String> =
            self.0.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        f.write_str(&each.join(", "))
    }
}

/// A contract that says nothing, or that has no meaning for some input.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ContractError {
    #[error("no input satisfies `requires`")]
    Unsatisfiable,
    /// `output` is `None` for `requires`.
    #[error("{error} for {inputs}")]
    Undefined { output: Option<String>, error: ExprError, inputs: Inputs },
}
