//! Turns a score into the driver's steps: periods for pitches, and settings only where they change.

use super::piece::{Instrument, Length, Part, Periods, Piece, Playing, Slide, Step, Voice};
use super::score::{At, Event, FadeTime, Mistake, Note, Score, Staff, WHOLE_NOTE, mistake};

/// The CPU's cycles in a second, on NTSC and on PAL.
const CLOCKS: [f64; 2] = [1_789_773.0, 1_662_607.0];
/// The driver takes a step in each NTSC frame.
const STEPS_IN_A_MINUTE: f64 = 60.0 * 60.0988;
/// The pitches of MIDI's notes 0 to 11. `powf` may differ between computers.
const LOWEST_OCTAVE_HZ: [f64; 12] = [
    8.175_799, 8.661_957, 9.177_024, 9.722_718, 10.300_861, 10.913_382, 11.562_326, 12.249_857,
    12.978_272, 13.75, 14.567_618, 15.433_853,
];
/// The length counter is stopped, and the volume is the one given.
const HELD: u8 = 0b0011_0000;
const TRIANGLE_ON: u8 = 0xFF;
const TRIANGLE_OFF: u8 = 0x80;
const SHORT_NOISE: u8 = 0x80;
/// A shorter note would lose too much to a frame of silence.
const FEWEST_STEPS_WITH_A_GAP: u32 = 4;

/// The 256ths of a tick that pass in one of the driver's steps.
pub fn speed(tempo: u8) -> u16 {
    (f64::from(u32::from(tempo) * WHOLE_NOTE / 4 * 256) / STEPS_IN_A_MINUTE).round() as u16
}

pub fn arrange(score: &Score, playing: Playing) -> Result<Piece, Mistake> {
    if playing == Playing::Looped {
        check_in_step(&score.staves)?;
    }
    let fastest = score.staves.iter().flat_map(tempos).fold(score.tempo, u8::max);
    let part = |staff: &Staff| {
        let arranger = Arranger {
            voice: staff.voice,
            speed: speed(fastest).into(),
            tempo: tempos(staff).next().map(|_| score.tempo),
            steps: Vec::new(),
            set: Set::default(),
        };
        arranger.part(staff, playing)
    };
    let parts = score.staves.iter().map(part).collect::<Result<_, _>>()?;
    Ok(Piece { is_effect: playing == Playing::Effect, tempo: score.tempo, parts })
}

fn tempos(staff: &Staff) -> impl Iterator<Item = u8> {
    staff.events.iter().filter_map(|(_, event)| match event {
        Event::Tempo(tempo) => Some(*tempo),
        _ => None,
    })
}

/// Each voice loops by itself, so one that is a beat short would slip further on every pass.
fn check_in_step(staves: &[Staff]) -> Result<(), Mistake> {
    let lengths = Vec::from_iter(staves.iter().map(|staff| (looped_ticks(staff), staff)));
    let Some(&(most, longest)) = lengths.iter().max_by_key(|(ticks, _)| ticks) else {
        return Ok(());
    };
    let Some(&(ticks, staff)) = lengths.iter().find(|(ticks, _)| !most.is_multiple_of(*ticks))
    else {
        return Ok(());
    };
    let beats = |ticks: u128| (ticks as f64 * 4000.0 / f64::from(WHOLE_NOTE)).round() / 1000.0;
    let [name, other] = [staff, longest].map(|staff| <&str>::from(staff.voice));
    let message = format!(
        "`{name}` loops after {} beats and `{other}` after {}, so they would drift apart",
        beats(ticks),
        beats(most)
    );
    let fix = "add notes or rests until they are equal, or one goes into the other exactly";
    mistake(staff.at.clone(), message, fix)
}

fn looped_ticks(staff: &Staff) -> u128 {
    let (mut total, mut outer) = (0, Vec::new());
    for (_, event) in &staff.events {
        match *event {
            Event::Note(Note { ticks, .. }) | Event::Rest { ticks } => total += u128::from(ticks),
            Event::OpenRepeat => outer.push(std::mem::take(&mut total)),
            Event::CloseRepeat { passes } => {
                total = outer.pop().unwrap_or(0) + total * u128::from(passes);
            }
            Event::LoopPoint => total = 0,
            Event::Tempo(_) => {}
        }
    }
    total
}

struct Arranger {
    voice: Voice,
    /// At the piece's fastest tempo, so that a slide surely ends within its note.
    speed: u32,
    /// As written so far, if this is the voice that changes it.
    tempo: Option<u8>,
    steps: Vec<Step>,
    set: Set,
}

/// What the driver is known to hold.
#[derive(Default)]
struct Set {
    tempo: Option<u8>,
    length: Option<Length>,
    instrument: Option<Instrument>,
}

impl Arranger {
    fn part(mut self, staff: &Staff, playing: Playing) -> Result<Part, Mistake> {
        let (mut open, mut loop_point) = (Vec::new(), (playing == Playing::Looped).then_some(0));
        for (at, event) in &staff.events {
            match *event {
                Event::Note(ref note) => self.note(note, at)?,
                Event::Rest { ticks } => self.timed(Step::Rest, ticks, 0, at)?,
                Event::Tempo(tempo) => self.tempo = Some(tempo),
                Event::OpenRepeat => open.push(self.landing()),
                Event::CloseRepeat { passes } => {
                    let to = open.pop().unwrap_or(0);
                    self.steps.push(Step::Repeat { to, passes, depth: open.len() });
                }
                Event::LoopPoint if playing == Playing::Once => {}
                Event::LoopPoint => loop_point = Some(self.landing()),
            }
        }
        self.steps.push(loop_point.map_or(Step::End, |to| Step::Jump { to }));
        Ok(Part { voice: self.voice, steps: self.steps })
    }

    /// A place that is jumped to. Its settings are given afresh, so every pass sounds the same.
    fn landing(&mut self) -> usize {
        self.set = Set::default();
        self.steps.len()
    }

    fn note(&mut self, note: &Note, at: &At) -> Result<(), Mistake> {
        let mut gap = note.ticks * u32::from(8 - note.gate) / 8;
        if note.gate < 8 && self.steps_in(note.ticks) >= FEWEST_STEPS_WITH_A_GAP {
            // A PAL frame may take two steps, and must not pass over the gap.
            gap = gap.max((2 * self.speed).div_ceil(256).min(note.ticks / 3));
        }
        let sounding = self.steps_in(note.ticks - gap);
        let from = self.periods(note.pitch, note);
        if let Some(to) = note.slides_to.map(|pitch| self.periods(pitch, note)) {
            let steps = sounding.saturating_sub(1).min(254);
            if steps == 0 {
                let fix = "make it last two frames or more";
                return mistake(at.clone(), "this note is too short to slide", fix);
            }
            let change = [0, 1].map(|region| share(from[region], to[region], steps));
            self.steps.push(Step::Slide(Slide { steps: steps as u8, change }));
        }
        if note.is_slurred {
            return self.timed(Step::Slur(from), note.ticks, gap, at);
        }
        let instrument = self.instrument(note, sounding);
        if self.set.instrument.replace(instrument) != Some(instrument) {
            self.steps.push(Step::Instrument(instrument));
        }
        self.timed(Step::Note(from), note.ticks, gap, at)
    }

    /// Adds a step that takes time. A length is one byte, so a long one is shared among holds.
    fn timed(&mut self, first: Step, ticks: u32, gap: u32, at: &At) -> Result<(), Mistake> {
        if self.steps_in(ticks) == 0 {
            let fix = "lengthen it, or slow the tempo";
            return mistake(at.clone(), "at this tempo, this lasts less than a frame", fix);
        }
        if let Some(tempo) = self.tempo.filter(|&it| self.set.tempo.replace(it) != Some(it)) {
            self.steps.push(Step::Tempo(tempo));
        }
        let (shares, mut left) = (ticks.div_ceil(255), ticks);
        for shares_left in (1..=shares).rev() {
            let ticks = left / shares_left;
            left -= ticks;
            let length =
                Length { ticks: ticks as u8, gap: gap.saturating_sub(left).min(ticks) as u8 };
            if self.set.length.replace(length) != Some(length) {
                self.steps.push(Step::Length(length));
            }
            self.steps.push(if shares_left == shares { first } else { Step::Hold });
        }
        Ok(())
    }

    fn instrument(&self, note: &Note, sounding: u32) -> Instrument {
        let tone = note.tone;
        let control = match self.voice {
            Voice::Triangle if tone.volume == 0 && tone.fade.is_none() => TRIANGLE_OFF,
            Voice::Triangle => TRIANGLE_ON,
            Voice::Noise => HELD | tone.volume,
            Voice::Pulse1 | Voice::Pulse2 => tone.duty << 6 | HELD | tone.volume,
        };
        let Some((to, time)) = tone.fade.filter(|_| self.voice != Voice::Triangle) else {
            return Instrument { control, fade_steps: 0, fade: 0 };
        };
        let steps = match time {
            FadeTime::WholeOfTheNote => sounding,
            FadeTime::Ticks(ticks) => self.steps_in(ticks),
            FadeTime::Steps(steps) => steps.into(),
        };
        let steps = steps.clamp(1, 255);
        let fade = share(tone.volume.into(), to.into(), steps) as i16;
        Instrument { control, fade_steps: steps as u8, fade }
    }

    fn periods(&self, pitch: u8, note: &Note) -> Periods {
        let cycles_in_a_wave = match self.voice {
            Voice::Noise => return [((15 - pitch) | (note.tone.duty * SHORT_NOISE)).into(); 2],
            Voice::Triangle => 32.0,
            Voice::Pulse1 | Voice::Pulse2 => 16.0,
        };
        let hertz = LOWEST_OCTAVE_HZ[usize::from(pitch % 12)] * f64::from(1 << (pitch / 12));
        CLOCKS.map(|clock| (clock / cycles_in_a_wave / hertz).round() as u16 - 1)
    }

    fn steps_in(&self, ticks: u32) -> u32 {
        ticks * 256 / self.speed
    }
}

/// The 256ths by which each of so many steps moves a value.
fn share(from: u16, to: u16, steps: u32) -> i32 {
    ((f64::from(to) - f64::from(from)) * 256.0 / f64::from(steps)).round() as i32
}
