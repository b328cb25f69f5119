//! The compiler's tests, one module per topic.

mod assets;
mod builtins;
mod capacity;
mod checking;
mod errors;
mod examples;
mod fuzz;
mod inputs;
mod language;
mod manual;
mod power_on;
mod random;
mod rejected;
mod runtime;
