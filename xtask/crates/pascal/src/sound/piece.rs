//! A piece in the driver's terms, and the tables that all of a program's pieces share.

use std::collections::BTreeSet;

use strum::{EnumIter, IntoStaticStr};

/// The codes from here up are the driver's commands.
pub const FIRST_COMMAND: usize = 249;
/// A request is one byte, and two of its values are not parts.
const MOST_PARTS: usize = 254;
/// Each has two entries in tables that a byte indexes.
const MOST_SLIDES: usize = 128;

/// How a builtin plays its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Playing {
    /// As music that starts again when it ends.
    Looped,
    /// As music that ends.
    Once,
    /// Over the music.
    Effect,
}

/// A tune or an effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub(crate) is_effect: bool,
    /// Beats in a minute, at the start.
    pub(crate) tempo: u8,
    /// At least one, in the order of their voices.
    pub(crate) parts: Vec<Part>,
}

/// In the order of their registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Voice {
    Pulse1,
    Pulse2,
    Triangle,
    Noise,
}

/// What one voice plays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub voice: Voice,
    pub steps: Vec<Step>,
}

/// `to` is the position of an earlier step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Note(Periods),
    Slur(Periods),
    Hold,
    Rest,
    Length(Length),
    Instrument(Instrument),
    Slide(Slide),
    Tempo(u8),
    Repeat { to: usize, passes: u8, depth: usize },
    Jump { to: usize },
    End,
}

/// What a voice's period registers hold for one pitch, on NTSC and on PAL.
pub type Periods = [u16; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Length {
    pub ticks: u8,
    /// How many of them, at the end, are silent.
    pub gap: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instrument {
    /// What the voice's first register holds as a note starts.
    pub control: u8,
    pub fade_steps: u8,
    /// The change of volume in each step, in 256ths.
    pub fade: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slide {
    pub steps: u8,
    /// The change of period in each step, in 256ths, on NTSC and on PAL.
    pub change: [i32; 2],
}

/// Each different thing that some pieces use.
#[derive(Clone, Default)]
pub struct Vocabulary {
    pub pitches: BTreeSet<Periods>,
    pub lengths: BTreeSet<Length>,
    pub instruments: BTreeSet<Instrument>,
    pub slides: BTreeSet<Slide>,
    pub tempos: BTreeSet<u8>,
    pub changes_tempo: bool,
    pub repeat_depth: usize,
    parts: usize,
}

impl Vocabulary {
    pub fn add(&mut self, piece: &Piece) {
        self.tempos.insert(piece.tempo);
        self.parts += piece.parts.len();
        for &step in piece.parts.iter().flat_map(|part| &part.steps) {
            match step {
                Step::Note(pitch) | Step::Slur(pitch) => _ = self.pitches.insert(pitch),
                Step::Length(length) => _ = self.lengths.insert(length),
                Step::Instrument(instrument) => _ = self.instruments.insert(instrument),
                Step::Slide(slide) => _ = self.slides.insert(slide),
                Step::Tempo(tempo) => {
                    self.tempos.insert(tempo);
                    self.changes_tempo = true;
                }
                Step::Repeat { depth, .. } => self.repeat_depth = self.repeat_depth.max(depth + 1),
                Step::Hold | Step::Rest | Step::Jump { .. } | Step::End => {}
            }
        }
    }

    /// What there is more of than the driver can number, and its limit.
    pub fn excess(&self) -> Option<(&'static str, usize)> {
        let codes = self.pitches.len() + self.lengths.len() + self.instruments.len();
        let counts = [
            ("different pitches, lengths and volume settings", codes, FIRST_COMMAND),
            ("different slides", self.slides.len(), MOST_SLIDES),
            ("voices", self.parts, MOST_PARTS),
        ];
        counts.into_iter().find(|(_, count, most)| count > most).map(|(what, _, most)| (what, most))
    }
}
