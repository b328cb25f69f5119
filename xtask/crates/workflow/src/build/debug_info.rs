//! What is known about an image besides its bytes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::includes::SourceFile;
use crate::artifact::{Instruction, Line, Segment, Symbols};

/// What an assembler or its symbol files tell.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct DebugInfo {
    pub symbols: Symbols,
    pub instructions: Option<Vec<Instruction>>,
    pub lines: Vec<Line>,
    pub files: Vec<SourceFile>,
    pub segments: Vec<Segment>,
    /// Those of a banked ROM's map, which gives their sizes but not their banks.
    pub unplaced_segments: Vec<Segment>,
    /// Offsets in the image at which the lines break off, as they do before a library's code.
    pub breaks: BTreeSet<u32>,
}
