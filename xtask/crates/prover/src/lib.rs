//! Routine contracts for the Z80 and the 6502: oracle expressions, sweeps and proofs. No I/O.
//!
//! [`prove`] runs a routine's assembled bytes on unknown values and asks whether any of them
//! breaks the [`Contract`]. Whatever it finds is run again on an independent emulator before it is
//! reported. Its [`Limits`] count work and not time, so an [`Outcome`] is the same everywhere.
//!
//! ```
//! use retro_prover::{ContractBuilder, Image, Limits, Symbols, Verdict, prove};
//!
//! let mut image = Image::nes();
//! image.load_rom(0x8000, &[0x69, 0x01, 0x60]); // adc #1 : rts, with no clc
//! let symbols = Symbols::default();
//! let mut contract = ContractBuilder::new(&image, &symbols, 0x8000);
//! contract.input("n", "a")?;
//! contract.output("a", "(n + 1) % 256")?;
//! let Verdict::Failed(failure) = prove(&contract.build(), Limits::default())?.verdict else {
//!     panic!("the carry is unknown");
//! };
//! assert_eq!(failure.undeclared[0].1, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod concrete;
mod contract;
mod cpu;
pub mod expr;
mod foregone;
mod host;
mod image;
mod logic;
mod outcome;
mod proof;
mod symbolic;

pub use concrete::sample;
pub use contract::{Contract, ContractBuilder, Mistake, Place, Scope, Slot, Symbol, Symbols};
pub use cpu::Cpu;
pub use foregone::{Foregone, Quantity};
pub use host::{Host, Pass};
pub use image::Image;
pub use num_bigint::BigUint;
pub use outcome::{
    Breach, ContractError, Count, Cycles, Failure, Inputs, Obstacle, Outcome, Proof, Samples,
    Verdict,
};
pub use proof::{Refuted, prove, prove_with};

/// The most addresses that one memory access or jump may have.
pub const MAX_ADDRESSES: usize = 8192;

/// A routine with no more inputs than this may have each one tried.
pub const MAX_INPUTS: u64 = 1 << 32;

/// Samples are split into this many seeded batches, however many cores run them.
const BATCHES: u64 = 32;

/// How much work one routine may take.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Limits {
    /// Instructions, over all paths of a circuit or in one sample.
    pub steps: u64,
    /// Instructions in one call, when each input is run.
    pub call_steps: u64,
    /// Gates in the circuit that stands for the routine.
    pub gates: usize,
    /// Evaluations of one gate on 512 inputs.
    pub evaluations: u64,
    /// The same, or work that takes as long, in passes over every input.
    pub sweeps: u64,
    /// Nodes of decision diagrams.
    pub diagram_nodes: usize,
    /// Nodes of the diagrams that count inputs.
    pub counting_nodes: usize,
    /// Unit propagations in the SAT solver.
    pub propagations: u64,
    /// Seeded samples on the circuit, if there is one but no proof.
    pub simulations: u64,
    /// Seeded samples on the emulator, if there is no proof.
    pub samples: u64,
    /// Instructions over all samples, after which no new one starts.
    pub sample_steps: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            steps: 500_000,
            call_steps: 4_000_000,
            gates: 1_500_000,
            evaluations: 500_000_000,
            sweeps: 2_000_000_000_000,
            diagram_nodes: 3_000_000,
            counting_nodes: 1_500_000,
            propagations: 30_000_000,
            simulations: 100_000_000,
            samples: 1_000_000,
            sample_steps: 48_000_000,
        }
    }
}
