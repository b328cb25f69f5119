//! Boolean circuits, and the engines that answer questions about them.

mod bdd;
mod cone;
mod graph;
mod sat;
mod solver;
mod sweep;
mod twins;
mod word;

pub use graph::{Bit, Graph, Rank};
pub use solver::{Answer, Effort, Model, Solver};
pub use word::{Byte, Word, constant, known, split, widen, word};
