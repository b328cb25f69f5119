//! Random routines that read undeclared state, against the emulator on every value of it.

use fastrand::Rng;
use retro_prover::Cpu::Z80;
use retro_prover::{Count, Limits, Verdict, prove};
use z80emu::{Cpu, CpuDebugFn, Io, Memory, StkReg16, Z80NMOS, host::TsCounter};

use crate::exhaustive::BY_RUNNING;
use crate::random::{Z80_STEPS, body, seeds};
use crate::support::Program;

/// Enough for a batch to give up its gates on undeclared state.
const LONG_PAUSE: u64 = 17;
/// `djnz` on the spot, 256 times.
const CYCLES_OF_WAIT: u64 = 255 * 13 + 8;
/// The flags, without the two that are undocumented.
const FLAGS: u8 = 0b1101_0111;

#[test]
fn running_each_input_covers_every_value_of_undeclared_state() {
    for seed in seeds(40) {
        let mut rng = Rng::with_seed(seed);
        let (body, avoided) = (body(&mut rng, Z80_STEPS), rng.u8(..));
        let source = |waits: u64| {
            let pause = "djnz $ / ".repeat(waits as usize);
            format!(
                "ld (cell),a / ld e,a / call body / exx / ld b,0 / {pause}exx / call body
                cp {avoided} / ret\nbody: ld b,4\n{body}s12: ret
                helper: add a,e / ret c / cpl / ret / cell: db 0"
            )
        };
        // An input that is not read leaves fewer lanes for undeclared state, or none.
        let (copies, values) = (rng.choice([1_u64, 1, 7, 100, 3000]).unwrap(), rng.u8(1..5));
        let waits = if copies < 100 { LONG_PAUSE } else { 0 };
        let has_promise = rng.bool();
        let promise = if has_promise { "out zero = 0" } else { "" };
        let clauses = format!(
            "in n = a; in k = hl; requires n < {values} && k < {copies}; scratch cell; {promise}"
        );

        let program = Program::new(Z80, &source(0));
        let calls: Vec<_> = (0..values).map(|n| every_call(&program, n)).collect();
        let failing = calls.iter().filter(|it| has_promise && it.iter().any(|call| call.0)).count();
        let cycles: Vec<_> =
            calls.concat().iter().map(|it| it.1 + waits * CYCLES_OF_WAIT).collect();

        let program = Program::new(Z80, &source(waits));
        let (image, context) = (program.image(), format!("{}\n{clauses}", source(0)));
        let contract = program.contract(&image, "start", &clauses).unwrap();
        let limits = Limits { sweeps: u64::MAX, ..BY_RUNNING };
        match prove(&contract, limits).unwrap().verdict {
            Verdict::Proved(proof) => {
                let (found, mean) = (proof.cycles, proof.cycles.mean.unwrap());
                let (best, worst) = (cycles.iter().min(), cycles.iter().max());
                assert_eq!(failing, 0, "{context}");
                assert_eq!((Some(&found.best), Some(&found.worst)), (best, worst), "{context}");
                let total: u64 = cycles.iter().sum();
                assert!((mean - total as f64 / cycles.len() as f64).abs() < 1e-6, "{context}");
            }
            Verdict::Failed(failure) => {
                let expected = Count::Exactly((failing as u64 * copies).into());
                assert_eq!(failure.failing_inputs, expected, "{context}");
            }
            verdict => panic!("{context}: {verdict:?}"),
        }
    }
}

/// The zero flag and the cycles, for each value of C and of the flags.
fn every_call(program: &Program, a: u8) -> Vec<(bool, u64)> {
    let mut ram = Ram(vec![0; 1 << 16]);
    ram.0[0x8000..][..program.bytes.len()].copy_from_slice(&program.bytes);
    let states = (0..=u16::MAX).map(u16::to_le_bytes).filter(|[flags, _]| flags & !FLAGS == 0);
    let call = |[flags, c]: [u8; 2]| {
        let (mut cpu, mut clock) = (Z80NMOS::default(), TsCounter::<i32>::default());
        cpu.set_reg16(StkReg16::AF, u16::from_be_bytes([a, flags]));
        cpu.set_reg16(StkReg16::BC, c.into());
        // The top of the stack is zeros, so the routine returns to address 0.
        cpu.set_sp(0x7000);
        cpu.set_pc(0x8000);
        while cpu.get_pc() != 0 {
            _ = cpu.execute_next(&mut ram, &mut clock, None::<CpuDebugFn>);
        }
        (cpu.get_flags().zf(), clock.0.0 as u64)
    };
    states.map(call).collect()
}

struct Ram(Vec<u8>);

impl Memory for Ram {
    type Timestamp = i32;

    fn read_mem(&self, address: u16, _: i32) -> u8 {
        self.0[usize::from(address)]
    }

    fn read_mem16(&self, address: u16, _: i32) -> u16 {
        u16::from_le_bytes([address, address + 1].map(|at| self.read_mem(at, 0)))
    }

    fn read_opcode(&mut self, pc: u16, _: u16, _: i32) -> u8 {
        self.read_mem(pc, 0)
    }

    fn write_mem(&mut self, address: u16, value: u8, _: i32) {
        self.0[usize::from(address)] = value;
    }
}

impl Io for Ram {
    type Timestamp = i32;
    type WrIoBreak = ();
    type RetiBreak = ();
}
