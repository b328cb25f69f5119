//! Tests of both machines through their public interface.

mod nes;
mod spectrum;
