//! `.tzx` files, whose blocks give their own pulse lengths.

mod framing;
mod generalised;

use format198x_sinclair_zx_spectrum_tap::TapBlock;
use spectrusty::formats::tap::pulse::ReadEncPulseIter;

use super::{MAX_TAPE_BLOCKS, MAX_TAPE_BYTES, TapeError};

const T_STATES_PER_MILLISECOND: u64 = 3500;
/// What the longest `.tap` has, in pulses and in time.
const MAX_PULSES: usize = 16 * MAX_TAPE_BYTES + 8192 * MAX_TAPE_BLOCKS;
const MAX_T_STATES: u64 = 3 * 3600 * 1000 * T_STATES_PER_MILLISECOND;
/// Loops and jumps can play a block many times over, or for ever.
const MAX_PLAYED_BLOCKS: usize = 1 << 18;
/// A tone this long is a lead-in, which a loader can join at any point.
const LEAD_IN_PULSES: usize = 256;

/// What a `.tzx` holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Recording {
    /// The blocks that are made of bytes.
    pub blocks: Vec<TapBlock>,
    /// The pulses of each stretch that has to play without a break. The first is low.
    pub stretches: Vec<Vec<u16>>,
    /// Whether some of it is only known as sound, and so might hold anything.
    pub has_raw_sound: bool,
    /// Whether its list of hardware says that it does not run on a 48K.
    pub refuses_48k: bool,
}

/// The lengths of the pulses for a 0 and for a 1.
type BitPulses = [u16; 2];

pub(super) fn decode(file: &[u8]) -> Result<Recording, TapeError> {
    let blocks = framing::blocks(file).map_err(|error| TapeError::Tzx(error.to_string()))?;
    let mut recorder = Recorder::default();
    // Where a loop starts and its turns to come; and where the calls under way lead next.
    let (mut repeat, mut calls) = ((0, 0), Vec::new());
    let mut next = 0;
    for _ in 0..MAX_PLAYED_BLOCKS {
        let Some((id, body)) = blocks.get(next) else { return Ok(recorder.finish()) };
        let (here, body) = (next, body.as_slice());
        let malformed = || TapeError::Tzx(format!("block {} is malformed", here + 1));
        let target = |at| {
            let target = here.checked_add_signed(word(body, at).cast_signed().into());
            let astray = || TapeError::Tzx(format!("block {} jumps off the tape", here + 1));
            target.filter(|target| *target <= blocks.len()).ok_or_else(astray)
        };
        next += 1;
        match *id {
            framing::SQUARE_WAVE => recorder.square_wave(body).ok_or_else(malformed)?,
            framing::GENERALISED => recorder.generalised(body).ok_or_else(malformed)?,
            0x23 => next = target(0)?,
            0x24 => repeat = (next, word(body, 0).saturating_sub(1)),
            0x25 if repeat.1 > 0 => (next, repeat.1) = (repeat.0, repeat.1 - 1),
            0x26 => {
                let targets = (2..body.len()).step_by(2).rev().map(target);
                calls = [Ok(next)].into_iter().chain(targets).collect::<Result<_, _>>()?;
                next = calls.pop().unwrap_or(next);
            }
            0x27 => next = calls.pop().unwrap_or(next),
            id => recorder.add(id, body),
        }
        if recorder.is_full() {
            break;
        }
    }
    Err(TapeError::TooLong)
}

/// Bytes as the ROM saves them, with their lead-in.
pub(super) fn standard_pulses(bytes: &[u8]) -> impl Iterator<Item = u16> {
    ReadEncPulseIter::new(bytes).map(|pulse| pulse.get() as u16)
}

#[derive(Default)]
struct Recorder {
    recording: Recording,
    stretch: Vec<u16>,
    /// The milliseconds of silence since the last pulse, if that ended some data or a pause followed.
    gap: Option<u64>,
    pulses: usize,
    t_states: u64,
}

impl Recorder {
    /// The library has checked that `body` is as long as its kind of block needs.
    fn add(&mut self, id: u8, body: &[u8]) {
        let word = |at| word(body, at);
        match id {
            // Standard speed.
            0x10 => {
                self.begin(true);
                standard_pulses(&body[4..]).for_each(|length| self.pulse(length));
                self.end_data(&body[4..], word(0));
            }
            // Turbo speed.
            0x11 => {
                self.tone(word(0), word(10));
                [word(2), word(4)].into_iter().for_each(|length| self.pulse(length));
                self.data([word(6), word(8)], &body[18..], body[12], word(13));
            }
            0x12 => self.tone(word(0), word(2)),
            // A sequence of pulses.
            0x13 => {
                self.begin(false);
                (1..body.len()).step_by(2).for_each(|at| self.pulse(word(at)));
                self.recording.has_raw_sound = true;
            }
            // Data with no lead-in.
            0x14 => {
                self.begin(false);
                self.data([word(0), word(2)], &body[10..], body[4], word(5));
            }
            // Samples.
            0x15 => {
                self.begin(self.gap.is_some_and(|gap| gap > 0));
                let samples: Vec<_> = bits(&body[8..], body[4]).collect();
                for run in samples.chunk_by(|first, second| first == second) {
                    self.hold(run[0], run.len() as u64 * u64::from(word(0)));
                }
                (self.gap, self.recording.has_raw_sound) = (Some(word(2).into()), true);
            }
            // A pause of 0 stops the tape.
            0x20 if word(0) == 0 => self.cut(),
            0x20 => *self.gap.get_or_insert(0) += u64::from(word(0)),
            // The level of the next pulse.
            0x2B if body.len() > 4 => {
                self.begin(false);
                self.set_level(body[4] != 0);
            }
            // Hardware, in threes: a computer, the 48K, on which it does not run.
            0x33 => self.recording.refuses_48k |= body[1..].chunks(3).any(|it| it == [0, 1, 3]),
            // The rest only describe the tape.
            _ => {}
        }
    }

    fn is_full(&self) -> bool {
        self.pulses > MAX_PULSES
            || self.t_states > MAX_T_STATES
            || self.recording.stretches.len() > MAX_TAPE_BLOCKS
    }

    /// Whether the next pulse is high.
    fn is_high(&self) -> bool {
        self.stretch.len() % 2 == 1
    }

    /// The tape can wait for the program before a lead-in. Any other gap lasts as long as it says.
    fn begin(&mut self, has_lead_in: bool) {
        match self.gap.take() {
            Some(_) if has_lead_in => self.cut(),
            Some(gap @ 1..) if !self.stretch.is_empty() => {
                // The last pulse needs its edge before the level drops.
                self.pulse(T_STATES_PER_MILLISECOND as u16);
                self.hold(false, (gap - 1) * T_STATES_PER_MILLISECOND);
                self.set_level(false);
            }
            _ => {}
        }
    }

    fn tone(&mut self, length: u16, count: u16) {
        self.begin(usize::from(count) >= LEAD_IN_PULSES);
        (0..count).for_each(|_| self.pulse(length));
    }

    fn data(&mut self, lengths: BitPulses, bytes: &[u8], bits_in_last: u8, pause: u16) {
        for bit in bits(bytes, bits_in_last) {
            self.pulse(lengths[usize::from(bit)]);
            self.pulse(lengths[usize::from(bit)]);
        }
        self.end_data(bytes, pause);
    }

    fn end_data(&mut self, bytes: &[u8], pause: u16) {
        if let [flag, data @ .., _parity] = bytes {
            let mut block = TapBlock::data(data.to_vec());
            block.flag = *flag;
            self.recording.blocks.push(block);
        }
        self.gap = Some(pause.into());
    }

    /// Keeps one level for longer than a pulse can last.
    fn hold(&mut self, high: bool, mut t_states: u64) {
        while t_states > 0 && self.t_states <= MAX_T_STATES {
            let length = u16::try_from(t_states).unwrap_or(u16::MAX);
            self.set_level(high);
            self.pulse(length);
            t_states -= u64::from(length);
        }
    }

    /// A pulse of no length turns the level over unheard.
    fn set_level(&mut self, high: bool) {
        if self.is_high() != high {
            self.pulse(0);
        }
    }

    fn pulse(&mut self, length: u16) {
        self.stretch.push(length);
        self.pulses += 1;
        self.t_states += u64::from(length);
    }

    fn cut(&mut self) {
        let stretch = std::mem::take(&mut self.stretch);
        if stretch.iter().any(|length| *length > 0) {
            self.recording.stretches.push(stretch);
        }
    }

    fn finish(mut self) -> Recording {
        self.cut();
        self.recording
    }
}

/// The highest bit of each byte comes first, and the last byte may have fewer than eight.
fn bits(bytes: &[u8], in_last: u8) -> impl Iterator<Item = bool> {
    let count = (8 * bytes.len()).saturating_sub(8_u8.saturating_sub(in_last).into());
    (0..count).map(|index| bytes[index / 8] << (index % 8) & 0x80 != 0)
}

fn word(body: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([body[at], body[at + 1]])
}
