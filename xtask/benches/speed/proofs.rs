//! The prover, through `verify`, and beside it an emulator that runs every input.

use std::{num::NonZero, thread, time::Instant};

use anyhow::{Context, Result, ensure};
use retro_workflow::Artifact;
use z80emu::{Cpu, CpuDebugFn, Io, Memory, StkReg16, Z80NMOS, host::TsCounter};

use crate::{
    row::Row,
    scratch::{NES, SPECTRUM, Scratch},
    timing::medians,
};

const EDGES: &str = "max(a[0], b[0]) < min(a[2], b[2]) && max(a[1], b[1]) < min(a[3], b[3])";
const SIZES: &str = "\
    max(a[0], b[0]) < min(a[0] + a[2], b[0] + b[2]) && max(a[0] + a[2], b[0] + b[2]) <= 256 && \
    max(a[1], b[1]) < min(a[1] + a[3], b[1] + b[3]) && max(a[1] + a[3], b[1] + b[3]) <= 256";
const KEPT: [&str; 5] = ["c", "de", "hl", "ix", "iy"];
/// The emulator runs one input in this many, and its time is multiplied by that.
const STRIDE: u32 = 1021;

pub fn rows(scratch: &Scratch) -> Result<Vec<Row>> {
    scratch.write("z80.asm", include_str!("guests/z80.asm"))?;
    scratch.copy("examples/nes/collision")?;
    let verify = |name: &str, machine, source: &str, contract: &str, verdict: &str| {
        let program = format!("[[program]]\nname = '{name}'\nsource = '{source}'");
        scratch.target(name, machine, &format!("{program}\n[[program.routine]]\n{contract}"))?;
        let command = format!("verify {name} --verbose");
        let [usage] = medians([&|| scratch.cold(&command)])?;
        let (_, printed) = scratch.warm(&command)?;
        ensure!(printed.contains(verdict), "`{name}` was meant to be {verdict}:\n{printed}");
        Ok(usage)
    };

    let contract = format!(
        "entry = 'boxes_overlap'\ninputs = {{ a = 'rect_a[4]', b = 'rect_b[4]' }}\n\
         outputs.carry = '{EDGES}'\npreserves = {KEPT:?}"
    );
    let edges = verify("edges", SPECTRUM, "z80.asm", &contract, "proved for all")?;
    let contract = format!(
        "entry = 'collision_rects_overlap'\n\
         inputs = {{ first = 'x', second = 'y', a = 'hero[4]', b = 'crate[4]' }}\n\
         requires = 'first == hero && second == crate'\noutputs.carry = '{SIZES}'"
    );
    let sizes =
        verify("sizes", NES, "examples/nes/collision/queries.s", &contract, "proved for all")?;
    let contract = "name = 'multiply'\nsource = 'z80.asm'\n[[program.routine]]\n\
        entry = 'multiply16'\ninputs = { m = 'bc', n = 'de' }\noutputs = { 'de:hl' = 'm * n' }";
    scratch.target("multiply", SPECTRUM, &format!("[[program]]\n{contract}"))?;
    scratch.empty("build")?;
    let (multiply, printed) = scratch.warm("verify multiply")?;
    ensure!(printed.contains("proved for all 4,294,967,296"), "no proof:\n{printed}");
    let emulated = emulate_every_input(&scratch.build("multiply")?)?;

    let job = "Prove a 16×16 multiply";
    Ok(vec![
        Row::within("Prove `boxes_overlap`", edges.wall, 0.1),
        Row::within("Prove x/y/width/height rectangles", sizes.wall, 1.0),
        Row::within(job, multiply.wall, 30.0).with_cpu(multiply).with_memory(multiply),
        Row::faster(job, multiply.wall, "every input on z80emu", emulated, 2.0),
    ])
}

/// The seconds that all cores would take to call `multiply16` with each input and check its result.
fn emulate_every_input(built: &Artifact) -> Result<f64> {
    let entry = built.address("multiply16").context("no routine")?;
    let mut ram = Ram(vec![0; 1 << 16]);
    for block in &built.memory {
        ram.0[block.address.into()..][..block.bytes.len()].copy_from_slice(&block.bytes);
    }
    let (cores, started) =
        (thread::available_parallelism().map_or(1, NonZero::get), Instant::now());
    let all_right = thread::scope(|scope| {
        let share = |core| {
            let mut inputs = (0..=u32::MAX).step_by(STRIDE as usize).skip(core).step_by(cores);
            let mut ram = ram.clone();
            scope.spawn(move || inputs.all(|input| multiplies(&mut ram, entry, input)))
        };
        let threads: Vec<_> = (0..cores).map(share).collect();
        threads.into_iter().all(|thread| thread.join().is_ok_and(|right| right))
    });
    ensure!(all_right, "the emulator gave a wrong product");
    Ok(started.elapsed().as_secs_f64() * f64::from(STRIDE))
}

fn multiplies(ram: &mut Ram, entry: u16, input: u32) -> bool {
    let (m, n) = ((input >> 16) as u16, input as u16);
    let (mut cpu, mut clock) = (Z80NMOS::default(), TsCounter::<i32>::default());
    cpu.set_reg16(StkReg16::BC, m);
    cpu.set_reg16(StkReg16::DE, n);
    // The stack is all zeros, so the routine returns to address 0.
    cpu.set_sp(0x7000);
    cpu.set_pc(entry);
    while cpu.get_pc() != 0 {
        _ = cpu.execute_next(ram, &mut clock, None::<CpuDebugFn>);
    }
    let [high, low] = [StkReg16::DE, StkReg16::HL].map(|pair| u32::from(cpu.get_reg16(pair)));
    high << 16 | low == u32::from(m) * u32::from(n)
}

#[derive(Clone)]
struct Ram(Vec<u8>);

impl Memory for Ram {
    type Timestamp = i32;

    fn read_mem(&self, address: u16, _: i32) -> u8 {
        self.0[usize::from(address)]
    }

    fn read_mem16(&self, address: u16, _: i32) -> u16 {
        u16::from_le_bytes([address, address.wrapping_add(1)].map(|at| self.read_mem(at, 0)))
    }

    fn read_opcode(&mut self, pc: u16, _: u16, _: i32) -> u8 {
        self.read_mem(pc, 0)
    }
}

impl Io for Ram {
    type Timestamp = i32;
    type WrIoBreak = ();
    type RetiBreak = ();
}
