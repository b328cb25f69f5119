//! Puts what the prover found into words, with the program's own names for its addresses.

use retro_machines::spectrum::PAGED_START;
use retro_prover::expr::{Expr, Reference};
use retro_prover::{
    BigUint, Breach, Count, Cpu, Failure, Image, Limits, MAX_ADDRESSES, Obstacle, Proof, Slot,
};

use super::Patches;
use crate::Artifact;
use crate::artifact::SymbolKind;
use crate::manifest::{Oracle, Routine};
use crate::wording::{at_most, count, joined};

/// How many undeclared values a message lists.
const MAX_LISTED: usize = 8;
/// A byte further than this past a label is not named after it.
const MAX_OFFSET: i64 = 255;

const MAKE_IT_AN_INPUT: &str = "make that byte an input, and say in `requires` what it can hold";

#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    pub name: &'a str,
    pub entry: &'a str,
    pub artifact: &'a Artifact,
    pub image: &'a Image,
    pub patches: &'a Patches,
}

impl Words<'_> {
    pub fn unit(&self) -> &'static str {
        self.artifact.machine.cpu.cycles()
    }

    pub fn method(&self, proof: &Proof) -> &'static str {
        match (proof.cycles.are_exact, self.image.cpu()) {
            (true, Cpu::Z80) => "exact, uncontended",
            (true, Cpu::Mos6502) => "exact",
            (false, Cpu::Z80) => "bounds, uncontended",
            (false, Cpu::Mos6502) => "bounds",
        }
    }

    pub fn cycles(&self, best: u64, worst: u64) -> String {
        let range = if best == worst { best.to_string() } else { format!("{best} to {worst}") };
        format!("{range} {}", self.unit())
    }

    pub fn worst_case(&self, proof: &Proof) -> Option<String> {
        let inputs = proof.worst_inputs.to_string();
        let parts: Vec<_> = [inputs, self.values(&proof.worst_undeclared)]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect();
        (proof.cycles.best < proof.cycles.worst && !parts.is_empty())
            .then(|| format!("slowest for {}", parts.join(", with ")))
    }

    /// Follows the routine's name.
    pub fn breach(&self, breach: &Breach) -> String {
        match breach {
            Breach::Output { name, actual, expected, .. } => {
                format!("gave {name} = {actual}, expected {expected}")
            }
            Breach::NotPreserved { name, before, after } => {
                format!("changed {name} from {before} to {after}, but must preserve it")
            }
            Breach::Wrote { address, at } => {
                format!(
                    "wrote to {}, outside its outputs, scratch and stack, at {}",
                    self.byte(*address),
                    self.place(*at)
                )
            }
            Breach::Unbalanced { surplus, at } => {
                let bytes = count(surplus.unsigned_abs().into(), "byte");
                let way = if *surplus > 0 { "many" } else { "few" };
                format!("left the stack unbalanced, with {bytes} too {way}, at {}", self.place(*at))
            }
        }
    }

    /// The lines that say when a failure happens.
    pub fn circumstances(&self, failure: &Failure) -> Vec<String> {
        let mut lines = Vec::new();
        if !failure.inputs.0.is_empty() {
            lines.push(format!("for {}", failure.inputs));
        }
        if !failure.undeclared.is_empty() {
            lines.push(format!(
                "with {}, which the contract leaves unknown",
                self.values(&failure.undeclared)
            ));
        }
        lines
            .extend(failure.stack_pointer.map(|at| format!("with the stack pointer at ${at:04X}")));
        let patched: Vec<_> = self.patched(failure).collect();
        let is_patched = !patched.is_empty();
        lines.extend(at_most(MAX_LISTED, patched));
        if !failure.changed_data.is_empty() && !is_patched {
            let data: Vec<_> = failure
                .changed_data
                .iter()
                .map(|(address, value)| (Slot::Memory(*address), *value))
                .collect();
            lines.push(format!("this hangs on data loaded into RAM, which is unknown unless it is under `constants`: {}", self.values(&data)));
        }
        lines
    }

    /// The line that says how many inputs fail, if the routine has any.
    pub fn failing_inputs(failure: &Failure, inputs: Option<&BigUint>) -> Option<String> {
        let failing = failure.failing_inputs.least();
        let share = match inputs {
            Some(inputs) => format!("{} of {}", large(failing), quantity(inputs, "input")),
            None => quantity(failing, "input"),
        };
        (!failure.inputs.0.is_empty()).then(|| match failure.failing_inputs {
            Count::Exactly(_) => format!("it fails on exactly {share}"),
            Count::AtLeast(_) => {
                format!("it fails on at least {share}; an exact count is out of reach")
            }
        })
    }

    pub fn remedy(&self, failure: &Failure) -> Option<String> {
        Some(match (&failure.breach, &failure.changed_data[..], &failure.undeclared[..]) {
            (Breach::Output { name, expected, bits, is_signed, .. }, ..)
                if !expected.fits(*bits, *is_signed) =>
            {
                let wrap = match bits {
                    _ if *is_signed => format!("(...) as i{bits}"),
                    1 => "(...) != 0".to_owned(),
                    _ => format!("(...) & 0x{:X}", (BigUint::from(1_u8) << bits) - 1_u8),
                };
                format!(
                    "`{name}` can never hold {expected}, and oracles do not wrap: write `{wrap}`, or rule such inputs out with `requires`"
                )
            }
            _ if self.patched(failure).next().is_some() => MAKE_IT_AN_INPUT.to_owned(),
            (_, [(address, _), ..], _) => self.declare_constant(*address),
            (Breach::Wrote { address, .. }, _, []) if self.image.is_ram(*address) => {
                let advice =
                    format!("if it is meant to, list `{}` under `scratch`", self.byte(*address));
                match self.label_before(*address) {
                    Some((label, offset @ 1..)) => {
                        format!("{advice}; `{label}[{}]` is all the bytes up to it", offset + 1)
                    }
                    _ => advice,
                }
            }
            (Breach::Wrote { .. }, _, []) => {
                "if that is through a pointer, say in `requires` where it points".to_owned()
            }
            (_, _, [_, ..]) => {
                "set that in the routine, or make it an input and give its value in `requires`"
                    .to_owned()
            }
            _ => return None,
        })
    }

    /// A variable's label in an oracle is easily meant for its value.
    pub fn label_as_number(&self, routine: &Routine, failure: &Failure) -> Option<String> {
        let Breach::Output { name, .. } = &failure.breach else { return None };
        let Oracle::Expression(text) = &routine.outputs.get(name.as_str())?.value else {
            return None;
        };
        Expr::parse(text).ok()?.references().iter().find_map(|Reference { name, steps, .. }| {
            let symbol = self.artifact.symbol(name)?;
            let address = u16::try_from(symbol.value).ok()?;
            let is_variable = symbol.kind == SymbolKind::Label && self.image.is_ram(address);
            (is_variable && steps.is_empty() && !routine.inputs.contains_key(name.as_str())).then(|| {
                format!("in the oracle `{name}` is an address, {address}; for its value, make it an input")
            })
        })
    }

    /// What might turn the obstacle into a proof.
    pub fn way_round(&self, obstacle: Obstacle) -> String {
        if let Obstacle::UnknownOpcode { data: Some(address), .. }
        | Obstacle::UnknownJump { data: Some(address), .. }
        | Obstacle::UnknownAddress { data: Some(address), .. } = obstacle
            && let Some(patch) = self.patch(address)
        {
            return format!("{patch}; {MAKE_IT_AN_INPUT}");
        }
        match obstacle {
            Obstacle::UnknownOpcode { data: Some(address), .. }
            | Obstacle::UnknownJump { data: Some(address), .. }
            | Obstacle::UnknownAddress { data: Some(address), .. } => {
                return format!(
                    "this hangs on data loaded into RAM; {}",
                    self.declare_constant(address)
                );
            }
            Obstacle::Io { address: Some(address), .. } if self.is_switchable(address) => {
                "name the routine by a label in its own bank, and keep what it uses there or in a fixed bank; a proof cannot switch banks"
            }
            Obstacle::Io { .. } | Obstacle::Halt { .. } => {
                "prove the part that only computes as a routine of its own"
            }
            Obstacle::UnknownAddress { .. } => {
                "make the pointer an input and say in `requires` where it points"
            }
            Obstacle::UnknownOpcode { .. } | Obstacle::UnknownJump { .. } => {
                "if it gets there through an index or a vector, make that an input and limit it in `requires`"
            }
            Obstacle::StepLimit { .. } | Obstacle::Stack { .. } => {
                "make whatever ends the loop or recursion an input and bound it in `requires`"
            }
            Obstacle::NoRoomForStack => "keep its pointers and indexes off the stack with `requires`",
            Obstacle::Reference => "give the other routine a contract of its own, and mend what that finds",
            Obstacle::TooHard => "narrow the inputs with `requires`",
            Obstacle::NotConfirmed => "leave what depends on that state out of the contract",
        }
        .to_owned()
    }

    /// A line for each byte that a failure hangs on, and that the program changes.
    fn patched(&self, failure: &Failure) -> impl Iterator<Item = String> {
        failure.changed_data.iter().filter_map(|(address, _)| self.patch(*address))
    }

    fn patch(&self, address: u16) -> Option<String> {
        let by = self.artifact.describe(*self.patches.get(&address)?);
        Some(format!("{} does not keep its assembled value: {by} writes it", self.byte(address)))
    }

    fn declare_constant(&self, address: u16) -> String {
        // A bare label means all up to the next, which must not take in a routine's instructions.
        let place = match self.label_before(address) {
            Some((label, offset))
                if self.image.is_instruction(address - offset as u16) != Some(true) =>
            {
                label.to_owned()
            }
            _ => self.byte(address),
        };
        format!("if nothing changes that data, add `constants = [\"{place}\"]`")
    }

    /// Follows "it".
    pub fn obstacle(&self, obstacle: Obstacle) -> String {
        let (what, at) = match obstacle {
            Obstacle::Io { at, address: None } => ("does I/O through a port".to_owned(), at),
            Obstacle::Io { at, address: Some(address) } if self.is_switchable(address) => {
                if at == address {
                    return format!("runs code at ${at:04X}, where any of several banks may be");
                }
                (format!("uses ${address:04X}, a switchable bank or the mapper,"), at)
            }
            Obstacle::Io { at, address: Some(address) } => {
                (format!("does I/O through ${address:04X}"), at)
            }
            Obstacle::Halt { at } => ("waits for an interrupt".to_owned(), at),
            Obstacle::UnknownOpcode { at, .. } => ("comes to an unknown opcode".to_owned(), at),
            Obstacle::UnknownJump { at, .. } => ("has an unknown jump target".to_owned(), at),
            Obstacle::UnknownAddress { at, .. } => (
                format!(
                    "uses an address that could not be narrowed to {} values",
                    grouped(MAX_ADDRESSES)
                ),
                at,
            ),
            Obstacle::Stack { at } => {
                ("overflows the stack or loses the stack pointer".to_owned(), at)
            }
            Obstacle::StepLimit { at } => (
                format!(
                    "has a path that outlives the step limit of {} instructions",
                    grouped(Limits::default().steps)
                ),
                at,
            ),
            Obstacle::NoRoomForStack => {
                return "may overwrite or read its own stack, wherever that is".to_owned();
            }
            Obstacle::Reference => {
                return "is compared with a routine that is not proved to return".to_owned();
            }
            Obstacle::TooHard => return "is too hard for the solvers' limits".to_owned(),
            Obstacle::NotConfirmed => {
                return "depends on state that is not modelled, such as the R register, an undocumented flag or where the stack is"
                    .to_owned();
            }
        };
        format!("{what} at {}", self.place(at))
    }

    fn is_switchable(&self, address: u16) -> bool {
        self.artifact.machine.region_at(address).is_some_and(|it| it.bank_bytes.is_some())
    }

    fn values(&self, values: &[(Slot, u8)]) -> String {
        let name = |slot: Slot| match slot {
            Slot::Memory(address) => self.byte(address),
            _ => self.image.cpu().name(slot).unwrap_or_else(|| "an undocumented flag".to_owned()),
        };
        joined(
            at_most(
                MAX_LISTED,
                values.iter().map(|(slot, value)| format!("{} = {value}", name(*slot))),
            ),
            ", ",
        )
    }

    /// An instruction, in the routine's own bank.
    fn place(&self, address: u16) -> String {
        self.artifact.describe(self.artifact.in_bank_of(self.entry, address))
    }

    /// A byte as a contract would name it.
    fn byte(&self, address: u16) -> String {
        match self.label_before(address) {
            Some((label, 0)) => label.to_owned(),
            Some((label, offset)) => format!("{label}+{offset}"),
            None => format!("${address:04X}"),
        }
    }

    fn label_before(&self, address: u16) -> Option<(&str, i64)> {
        let globals = self
            .artifact
            .variables
            .iter()
            .map(|global| (global.name.as_str(), i64::from(global.address)));
        let own_bank = self.artifact.symbol(self.entry).and_then(|it| self.artifact.ram_bank(it));
        let labels = self.artifact.symbols.iter().filter(|(_, symbol)| {
            let is_paged = symbol.value >= PAGED_START.into();
            let bank = self.artifact.ram_bank(*symbol).filter(|_| is_paged);
            symbol.kind == SymbolKind::Label && bank.zip(own_bank).is_none_or(|(a, b)| a == b)
        });
        let all = globals.chain(labels.map(|(name, symbol)| (name, symbol.value)));
        let offsets = all.map(|(name, start)| (name, i64::from(address) - start));
        offsets
            .filter(|(_, offset)| (0..=MAX_OFFSET).contains(offset))
            .min_by_key(|(_, offset)| *offset)
    }
}

/// What a proof takes for granted about a 6502's stack.
pub(super) fn assumptions(proof: &Proof) -> impl Iterator<Item = String> {
    let pointers = proof.stack_pointers.iter().map(|range| {
        format!("assuming that S is from ${:02X} to ${:02X} at entry", range.start(), range.end())
    });
    pointers.chain(proof.data_in_stack_page.iter().map(|range| {
        let (first, last) = (range.start(), range.end());
        format!("assuming that the stack stays clear of its data from ${first:04X} to ${last:04X}")
    }))
}

/// `1 input`, `65,536 inputs`.
pub(super) fn quantity(number: &BigUint, noun: &str) -> String {
    format!("{} {noun}{}", large(number), if number.bits() == 1 { "" } else { "s" })
}

/// In full while that is readable, and as a power of two beyond.
fn large(number: &BigUint) -> String {
    let zeros = number.trailing_zeros().unwrap_or(0);
    match number >> zeros {
        _ if number.bits() <= 100 => grouped(number),
        odd if odd.bits() == 1 => format!("2^{zeros}"),
        odd => format!("{} * 2^{zeros}", grouped(odd)),
    }
}

/// With commas between the thousands.
pub(super) fn grouped(number: impl ToString) -> String {
    let digits: Vec<char> = number.to_string().chars().collect();
    joined(digits.rchunks(3).rev().map(String::from_iter), ",")
}
