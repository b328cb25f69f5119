//! Runs a routine on unknown values, along all of its paths at once.

mod bus;
mod entry;
mod explore;
mod explorer;
mod footprint;
mod oracle;
mod order;
mod promises;
mod state;
mod survey;

pub use entry::Entry;
pub use explore::explore;
pub use explorer::Exploration;
pub use footprint::Footprint;
pub use oracle::{Circuit, Products};
pub use promises::{broken, requirements};
pub use state::Counter;
pub use survey::code_bytes;
