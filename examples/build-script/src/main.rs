//! Writes the tape that `build.rs` made to standard output.

use std::io::{self, Write};

const TAPE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/spectrum/border.tap"));

fn main() -> io::Result<()> {
    io::stdout().write_all(TAPE)
}
