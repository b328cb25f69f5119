//! What shows in a routine's instructions without running them: its size, and where its loops end.

use std::collections::BTreeSet;

use super::Footprint;
use crate::cpu::{Bus, Executed, Flow, register};
use crate::image::Kind;
use crate::logic::{Bit, Byte, Graph, Word, constant, known};
use crate::{Contract, Image};

/// How many instructions after a jump back are searched for another.
const MAX_LOOK_AHEAD: usize = 32;

/// The addresses of the routine's instruction bytes. It `ran_everything` if no path was stuck.
pub fn code_bytes(
    contract: &Contract,
    footprint: &Footprint,
    ran_everything: bool,
) -> BTreeSet<u16> {
    let (image, graph) = (contract.image, Graph::default());
    let mut pending: Vec<u16> =
        footprint.instructions.iter().copied().chain([contract.callee.entry]).collect();
    let (mut seen, mut bytes): (BTreeSet<u16>, BTreeSet<u16>) =
        (pending.iter().copied().collect(), BTreeSet::new());
    while let Some(at) = pending.pop() {
        if matches!(image.kind(at), Kind::SystemRom) || !image.kind(at).is_loaded() {
            continue;
        }
        for taken in [false, true] {
            let mut bus = Decoder { image, next: at, taken };
            let flow =
                image.cpu().execute(&graph, &mut [[Bit::FALSE; 8]; register::COUNT], &mut bus);
            bytes.extend((0..bus.next.wrapping_sub(at)).map(|offset| at.wrapping_add(offset)));
            // A branch that is always taken often ends a routine, with the next one's label after it.
            let after = Some(bus.next).filter(|after| !(ran_everything && image.is_label(*after)));
            let successors = match flow.map_or(Flow::Next, |executed| executed.flow) {
                Flow::Next => [after, None],
                Flow::Jump(target) => [known(&target), None],
                Flow::Call(target) => [known(&target), after],
                Flow::Indirect(_) => [None, None],
            };
            let is_code = |address: &u16| image.is_instruction(*address).unwrap_or(!ran_everything);
            pending.extend(
                successors
                    .into_iter()
                    .flatten()
                    .filter(is_code)
                    .filter(|address| seen.insert(*address)),
            );
        }
    }
    bytes
}

/// The last jump back of the loop in which the instruction at `at` jumps back to `target`. A later
/// jump to before `target` belongs to an outer loop.
pub(super) fn loop_end(image: &Image, at: u16, target: u16) -> u16 {
    let (graph, mut bus, mut end) =
        (Graph::default(), Decoder { image, next: at, taken: true }, at);
    for _ in 0..MAX_LOOK_AHEAD {
        let here = bus.next;
        match image.cpu().execute(&graph, &mut [[Bit::FALSE; 8]; register::COUNT], &mut bus) {
            Ok(Executed { flow: Flow::Jump(to), .. })
                if known(&to).is_some_and(|to| (target..=end).contains(&to)) =>
            {
                end = end.max(here);
            }
            Ok(_) => {}
            Err(_) => break,
        }
    }
    end
}

/// Gives an instruction its own bytes and nothing else.
struct Decoder<'a> {
    image: &'a Image,
    next: u16,
    taken: bool,
}

impl Bus for Decoder<'_> {
    fn opcode(&mut self) -> u8 {
        let opcode = self.image.byte(self.next);
        self.next = self.next.wrapping_add(1);
        opcode
    }

    fn operand(&mut self) -> Byte {
        constant(self.opcode())
    }

    fn pc(&self) -> u16 {
        self.next
    }

    fn decide(&mut self, _: Bit) -> bool {
        self.taken
    }

    fn read(&mut self, _: Word) -> Byte {
        constant(0_u8)
    }

    fn write(&mut self, _: Word, _: Byte) {}

    fn push(&mut self, _: Byte) {}

    fn pop(&mut self) -> Byte {
        constant(0_u8)
    }

    fn stack_pointer(&mut self) -> Word {
        constant(0_u8)
    }

    fn set_stack_pointer(&mut self, _: Word) {}

    fn unknown(&mut self) -> Bit {
        Bit::FALSE
    }
}
