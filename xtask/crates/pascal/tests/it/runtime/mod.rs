//! The runtime, tested by compiling programs and running them on the emulated NES.

mod arithmetic;
mod collision;
pub mod console;
mod deadline;
mod metasprites;
mod random;
mod service;
mod shared;
mod sound;
mod start_up;
