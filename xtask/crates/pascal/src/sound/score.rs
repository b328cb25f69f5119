//! A piece as it was written, in a musician's terms.

use std::ops::Range;

use super::piece::Voice;

/// Ticks in a whole note. Triplets and 64ths both come out even.
pub const WHOLE_NOTE: u32 = 192;

/// Some bytes of the text.
pub type At = Range<usize>;

/// What is wrong with the text.
#[derive(Debug)]
pub struct Mistake {
    pub at: At,
    pub message: String,
    pub fix: String,
}

pub fn mistake<T>(
    at: At,
    message: impl Into<String>,
    fix: impl Into<String>,
) -> Result<T, Mistake> {
    Err(Mistake { at, message: message.into(), fix: fix.into() })
}

pub struct Score {
    pub tempo: u8,
    /// In the order of their voices. Each has a note or a rest, and its repeats are closed.
    pub staves: Vec<Staff>,
}

pub struct Staff {
    pub voice: Voice,
    /// Where the voice is first named or used.
    pub at: At,
    pub events: Vec<(At, Event)>,
}

pub enum Event {
    Note(Note),
    Rest { ticks: u32 },
    Tempo(u8),
    OpenRepeat,
    CloseRepeat { passes: u8 },
    LoopPoint,
}

pub struct Note {
    /// As MIDI numbers it, or 0 to 15 on the noise.
    pub pitch: u8,
    pub slides_to: Option<u8>,
    pub ticks: u32,
    pub tone: Tone,
    /// The eighths of its length for which it sounds.
    pub gate: u8,
    /// It carries on from the note before, and is not struck.
    pub is_slurred: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Tone {
    pub duty: u8,
    pub volume: u8,
    /// The volume that it moves to.
    pub fade: Option<(u8, FadeTime)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FadeTime {
    WholeOfTheNote,
    Ticks(u32),
    Steps(u8),
}
