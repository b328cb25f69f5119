//! The two analyses that the IR and the machine code share. Both take time in proportion to the
//! code, because a whole game may be inlined into one function.

mod facts;
mod liveness;

pub use facts::{Edges, Facts, solve_forward};
pub use liveness::{LiveSet, Usage, live_out};
