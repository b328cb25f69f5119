//! Plays a program to find the input that breaks it.
//!
//! [`search`] keeps the moments at which the program did something new, and plays on from those
//! that few tries have reached. [`shrink`] makes what it found short enough to read. This crate
//! knows machines, but no symbols or manifests, and does no I/O.
//!
//! Time is counted in *steps*: display periods, whether or not anything is drawn in them. No result
//! depends on the clock or on the number of threads.

mod archive;
mod census;
mod controls;
mod cover;
mod feature;
mod game;
mod job;
mod knack;
mod mark;
mod merit;
mod moves;
mod planner;
mod route;
mod search;
mod shrink;
mod silence;
mod snapshots;
mod trial;
mod walker;
mod wanderers;

pub use controls::Held;
pub use cover::cover;
pub use game::{Game, Limit, Trouble};
pub use mark::Mark;
pub use route::Script;
pub use search::{Effort, Finding, Options, Outcome, Progress, search};
pub use shrink::{Aim, shrink};
pub use silence::{hang_seconds, hung};
pub use walker::frames_of;
