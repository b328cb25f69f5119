//! Runs a routine on unknown values, along all of its paths at once.

mod bounds;
mod bus;
mod definitions;
mod entry;
mod explore;
mod explorer;
mod footprint;
mod halving;
mod oracle;
mod order;
mod promises;
mod state;
mod survey;

pub use definitions::{Definition, define, definitions};
pub use entry::Entry;
pub use explore::explore;
pub use explorer::Exploration;
pub use footprint::Footprint;
pub use halving::list_by_halving;
pub use oracle::{Circuit, Products};
pub use promises::{broken, requirements};
pub use state::Counter;
pub use survey::code_bytes;
