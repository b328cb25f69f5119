//! The NTSC NES.

use crate::{Boot, BootError, Machine};

pub(crate) fn boot(_boot: &Boot<'_>) -> Result<Box<dyn Machine>, BootError> {
    todo!()
}
