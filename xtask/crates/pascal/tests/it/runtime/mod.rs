//! The runtime, tested by compiling programs and running them on the emulated NES.

mod arithmetic;
mod collision;
pub mod console;
mod deadline;
mod levels;
mod metasprites;
mod optimiser;
pub mod paintings;
mod random;
mod screens;
mod service;
mod shared;
mod sound;
mod start_up;
