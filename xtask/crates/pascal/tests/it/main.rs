//! The compiler's tests, one module per topic.

mod examples;
mod inputs;
mod rejected;
