//! Every opcode, on seeded random states, against the emulator libraries.

use std::array::from_fn;
use std::collections::BTreeMap;

use fastrand::Rng;

use super::{Bus, Cpu, Flow, Registers, register};
use crate::Limits;
use crate::concrete::{Core, Mos6502, Pins, Z80};
use crate::logic::{Bit, Byte, Graph, Model, Rank, Solver, Word};

const STATES_PER_OPCODE: u64 = 64;

#[test]
fn the_6502_agrees_with_its_library_on_all_151_documented_opcodes() {
    assert_eq!(supported::<Mos6502>(Cpu::Mos6502, |opcode| vec![opcode]), 151);
}

#[test]
fn the_z80_agrees_with_its_library_on_every_opcode_but_io_and_halt() {
    let count = |bytes: &dyn Fn(u8) -> Vec<u8>| supported::<Z80>(Cpu::Z80, bytes);
    // Less HALT, IN, OUT and the prefixes, which have their own counts.
    let unprefixed = |prefix: &[u8], opcode| {
        [prefix, &[if [0xCB, 0xDD, 0xED, 0xFD].contains(&opcode) { 0x76 } else { opcode }]].concat()
    };
    assert_eq!(count(&|opcode| unprefixed(&[], opcode)), 249);
    assert_eq!(count(&|opcode| vec![0xCB, opcode]), 256);
    assert_eq!(count(&|opcode| vec![0xED, opcode]), 36);
    for prefix in [0xDD, 0xFD] {
        assert_eq!(count(&|opcode| unprefixed(&[prefix], opcode)), 249);
        assert_eq!(count(&|opcode| vec![prefix, 0xCB, opcode.wrapping_mul(37), opcode]), 32);
    }
}

#[test]
fn decimal_adjust_agrees_on_many_more_states() {
    assert!((0..8000).all(|seed| agrees::<Z80>(Cpu::Z80, &[0x27], seed)));
}

/// Checks the 256 instructions that `bytes` gives, and counts those that the prover has.
fn supported<C: Core>(cpu: Cpu, bytes: impl Fn(u8) -> Vec<u8>) -> usize {
    let seeds =
        |opcode: u8| (0..STATES_PER_OPCODE).map(move |state| state << 8 | u64::from(opcode));
    (0..=255)
        .filter(|opcode| seeds(*opcode).all(|seed| agrees::<C>(cpu, &bytes(*opcode), seed)))
        .count()
}

/// Runs the instruction on variables, so that its gates are tested and not just folded away.
fn agrees<C: Core>(cpu: Cpu, bytes: &[u8], seed: u64) -> bool {
    let mut rng = Rng::with_seed(seed);
    let mut before: Registers<u8> = from_fn(|number| edgy(&mut rng) & cpu.mask(number));
    before[register::F] = rng.u8(..) & cpu.mask(register::F);
    let (pc, stack_pointer) = (rng.u16(..), cpu.stack_address(rng.u16(..), 0));
    let code = (0..).map(|offset| pc.wrapping_add(offset)).zip(bytes.iter().copied()).collect();
    let mut memory = Memory { seed: rng.u64(..), bytes: code };

    let graph = Graph::default();
    let solver = Solver::new(&graph, Limits::default(), &());
    let (model, unknown) = (Model::default(), graph.variable(Rank::Bulk));
    let mut bus = Witnessed {
        cpu,
        graph: &graph,
        solver,
        model,
        unknown,
        memory: memory.clone(),
        pc,
        stack_pointer,
    };
    let mut registers = before.map(|value| bus.variables(value.into()));
    let Ok(executed) = cpu.execute(&graph, &mut registers, &mut bus) else { return false };

    let mut core = C::new(&before, stack_pointer, pc);
    let cycles = core.step(&mut memory);
    let mut expected = before;
    core.save(&mut expected);
    let modelled = registers.map(|bits| bus.value(&bits.map(|bit| (bit != unknown).into())) as u8);
    let masked = |values: Registers<u8>| -> Registers<u8> {
        from_fn(|number| values[number] & modelled[number])
    };
    let next = match executed.flow {
        Flow::Next => bus.pc,
        Flow::Jump(target) | Flow::Call(target) | Flow::Indirect(target) => bus.value(&target),
    };
    let context = format!("{bytes:02X?} from {before:02X?}");
    // All that `ld a,r` promises is some value, and flags to match.
    if bytes != [0xED, 0x5F] {
        assert_eq!(
            masked(registers.map(|bits| bus.value(&bits) as u8)),
            masked(expected),
            "{context}"
        );
        assert_eq!(modelled[register::F] | 0x28, 0xFF, "{context}");
    }
    assert_eq!((next, bus.stack_pointer), (core.pc(), core.stack_pointer()), "{context}");
    assert_eq!(
        Some(executed.cycles + u32::from(bus.value(&[executed.penalty]))),
        cycles,
        "{context}"
    );
    assert_eq!(bus.memory.bytes, memory.bytes, "{context}");
    true
}

fn edgy(rng: &mut Rng) -> u8 {
    [0, 0, 1, 0x0F, 0x7F, 0x80, 0xFF].get(rng.usize(..16)).copied().unwrap_or_else(|| rng.u8(..))
}

#[derive(Clone)]
struct Memory {
    seed: u64,
    bytes: BTreeMap<u16, u8>,
}

impl Pins for Memory {
    fn read(&self, address: u16) -> u8 {
        self.bytes
            .get(&address)
            .copied()
            .unwrap_or_else(|| edgy(&mut Rng::with_seed(self.seed ^ u64::from(address))))
    }

    fn write(&mut self, address: u16, value: u8) {
        self.bytes.insert(address, value);
    }

    fn read_port(&self) -> u8 {
        unreachable!("the prover has no instruction that reads a port")
    }
}

/// A bus on which every value is a variable, with a model that says what it is this time.
struct Witnessed<'g> {
    cpu: Cpu,
    graph: &'g Graph,
    solver: Solver<'g>,
    model: Model,
    unknown: Bit,
    memory: Memory,
    pc: u16,
    stack_pointer: u16,
}

impl Witnessed<'_> {
    fn variables<const N: usize>(&mut self, value: u16) -> [Bit; N] {
        let bits = self.graph.operand();
        self.model.grant(
            self.graph,
            &from_fn::<_, N, _>(|index| bits[index].is(value >> index & 1 == 1)),
        );
        bits
    }

    fn value(&mut self, bits: &[Bit]) -> u16 {
        self.solver.number(&self.model, bits) as u16
    }

    fn top(&self) -> u16 {
        self.cpu.stack_address(self.stack_pointer, self.cpu.stack_top())
    }
}

impl Bus for Witnessed<'_> {
    fn opcode(&mut self) -> u8 {
        self.pc = self.pc.wrapping_add(1);
        self.memory.read(self.pc.wrapping_sub(1))
    }

    fn operand(&mut self) -> Byte {
        let value = self.opcode();
        self.variables(value.into())
    }

    fn pc(&self) -> u16 {
        self.pc
    }

    fn decide(&mut self, condition: Bit) -> bool {
        self.value(&[condition]) == 1
    }

    fn read(&mut self, address: Word) -> Byte {
        let address = self.value(&address);
        self.variables(self.memory.read(address).into())
    }

    fn write(&mut self, address: Word, value: Byte) {
        let (address, value) = (self.value(&address), self.value(&value));
        self.memory.write(address, value as u8);
    }

    fn push(&mut self, value: Byte) {
        self.stack_pointer = self.cpu.stack_address(self.stack_pointer, -1);
        let value = self.value(&value);
        self.memory.write(self.top(), value as u8);
    }

    fn pop(&mut self) -> Byte {
        let value = self.memory.read(self.top());
        self.stack_pointer = self.cpu.stack_address(self.stack_pointer, 1);
        self.variables(value.into())
    }

    fn stack_pointer(&mut self) -> Word {
        self.variables(self.stack_pointer)
    }

    fn set_stack_pointer(&mut self, address: Word) {
        self.stack_pointer = self.value(&address);
    }

    fn unknown(&mut self) -> Bit {
        self.unknown
    }
}
