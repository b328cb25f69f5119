//! The runtime, tested by compiling programs and running them on the emulated NES.

mod arithmetic;
mod collision;
mod console;
mod metasprites;
mod service;
mod start_up;
