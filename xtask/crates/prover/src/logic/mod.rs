//! Boolean circuits, and the engines that answer questions about them.

mod allowance;
mod answer;
mod batch;
mod batching;
mod bdd;
mod block;
mod cone;
mod gate;
mod graph;
mod listing;
mod sat;
mod solver;
mod sweep;
mod table;
mod tally;
mod trials;
mod twins;
mod word;

pub use allowance::Allowance;
pub use answer::{Answer, Model};
pub use batch::{BATCH_LANES, Doubt, Row};
pub use gate::Bit;
pub use graph::{Graph, Rank};
pub use listing::Listing;
pub use solver::{Effort, Solver};
pub use sweep::Sweep;
pub use tally::Tally;
pub use word::{Byte, Word, constant, known, split, widen, word};
