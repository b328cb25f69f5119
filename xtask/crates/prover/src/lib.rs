//! Routine contracts for the Z80 and the 6502: oracle expressions, sweeps and proofs. No I/O.

pub mod expr;
