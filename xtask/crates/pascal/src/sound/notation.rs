//! Reads the notation, a dialect of MML.

use std::ops::RangeInclusive;

use strum::IntoEnumIterator;

use super::piece::{Playing, Voice};
use super::score::{At, Event, FadeTime, Mistake, Note, Score, Staff, Tone, WHOLE_NOTE, mistake};

const DEFAULT_TEMPO: u8 = 120;
const DEEPEST_REPEAT: usize = 4;
const LONGEST_NOTE: u32 = 64 * WHOLE_NOTE;
/// The semitones from C up to each of A to G.
const SEMITONES: [i32; 7] = [9, 11, 0, 2, 4, 5, 7];
/// Each drum's letter, its pitch of noise, and the sixtieths of a second in which it dies away.
const DRUMS: [(u8, u8, u8); 4] = [(b'k', 3, 5), (b's', 8, 10), (b'h', 13, 3), (b'x', 11, 40)];

/// piece = { voice ":" | setting | note | rest | tie | "[" | "]" [ number ] | "$" | "|" }
pub fn parse(text: &[u8], playing: Playing) -> Result<Score, Mistake> {
    check_voice_names(text)?;
    let mut parser = Parser {
        text,
        position: 0,
        start: 0,
        playing,
        tempo: None,
        conductor: None,
        opening: Settings::DEFAULT,
        writers: Vec::new(),
        current: None,
    };
    while let Some(letter) = parser.next_item() {
        parser.item(letter)?;
    }
    parser.finish()
}

/// A misspelt voice would otherwise be read as notes, up to some letter that is none.
fn check_voice_names(text: &[u8]) -> Result<(), Mistake> {
    for colon in (0..text.len()).filter(|&at| text[at] == b':') {
        let named = |name: &str| {
            let start = colon.checked_sub(name.len());
            start.is_some_and(|start| text[start..colon].eq_ignore_ascii_case(name.as_bytes()))
        };
        if !Voice::iter().map(<&str>::from).any(named) {
            let word = text[..colon].iter().rev().take_while(|it| it.is_ascii_alphanumeric());
            let fix = "write `pulse1:`, `pulse2:`, `triangle:` or `noise:`";
            return mistake(colon - word.count()..colon + 1, "this is not a voice's name", fix);
        }
    }
    Ok(())
}

struct Parser<'a> {
    text: &'a [u8],
    position: usize,
    /// Where the item that is being read starts.
    start: usize,
    playing: Playing,
    tempo: Option<u8>,
    /// The voice that changes the tempo.
    conductor: Option<Voice>,
    /// Those given before any voice, with which every voice starts.
    opening: Settings,
    writers: Vec<Writer>,
    current: Option<usize>,
}

#[derive(Clone, Copy)]
struct Settings {
    octave: i32,
    ticks: u32,
    gate: u8,
    tone: Tone,
    /// What `@` last gave. Its default depends on the voice.
    duty: Option<u8>,
}

impl Settings {
    const DEFAULT: Settings = Settings {
        octave: 4,
        ticks: WHOLE_NOTE / 4,
        gate: 7,
        tone: Tone { duty: 0, volume: 12, fade: None },
        duty: None,
    };
}

/// A staff that is being written.
struct Writer {
    staff: Staff,
    settings: Settings,
    /// The position of each `[` that is open.
    open: Vec<usize>,
    /// An `&` that waits for its second note.
    joining: Option<At>,
    /// The position of the last note or rest.
    last_sound: Option<usize>,
    loop_point: Option<usize>,
}

impl Parser<'_> {
    fn item(&mut self, letter: u8) -> Result<(), Mistake> {
        let rest = &self.text[self.start..];
        let is_named = |voice: &Voice| {
            let name = <&str>::from(voice).as_bytes();
            rest.get(name.len()) == Some(&b':') && rest[..name.len()].eq_ignore_ascii_case(name)
        };
        if let Some(voice) = Voice::iter().find(is_named) {
            self.position = self.start + <&str>::from(voice).len() + 1;
            self.select(voice);
            return Ok(());
        }
        match letter {
            b'a'..=b'g' | b'n' => self.note(letter)?,
            b'r' => {
                let ticks = self.length()?;
                self.push(Event::Rest { ticks })?;
            }
            b'^' => self.lengthen()?,
            b'&' if self.peek().is_some_and(|next| next.is_ascii_digit()) => self.lengthen()?,
            b'&' => self.join()?,
            b'o' | b'<' | b'>' => self.octave(letter)?,
            b'l' => {
                self.require_digit("`l` needs a length", "write `l8` for eighth notes")?;
                self.settings().ticks = self.length()?;
            }
            b'q' => self.settings().gate = self.number(1..=8, "`q`")?,
            b'v' => self.volume()?,
            b'@' => self.duty()?,
            b't' => self.tempo()?,
            b'[' | b']' | b'$' => self.mark(letter)?,
            _ => match DRUMS.iter().find(|drum| drum.0 == letter) {
                Some(&(_, pitch, steps)) => self.drum(pitch, steps)?,
                None => return self.stray(letter),
            },
        }
        Ok(())
    }

    fn stray(&self, letter: u8) -> Result<(), Mistake> {
        let fix = match letter {
            b'0'..=b'9' | b'.' => "a length goes straight after its note, as in `c8.`",
            b'+' | b'#' | b'-' => "a sharp or flat goes straight after its letter, as in `c#8`",
            b'_' => "a slide goes straight after its note, as in `c4_g`",
            _ => "write a note from `a` to `g`, `r` for a rest, or a setting such as `o4` or `l8`",
        };
        mistake(self.at(), "this means nothing here in a tune or an effect", fix)
    }

    /// note = pitch length [ "_" { "<" | ">" | "o" number } pitch length ], with one length at most
    fn note(&mut self, letter: u8) -> Result<(), Mistake> {
        let (start, pitch) = (self.start, self.pitch(letter)?);
        let before_length = self.position;
        let mut ticks = self.length()?;
        let (has_length, mut slides_to) = (self.position > before_length, None);
        if self.eat(b'_') {
            let underscore = self.position - 1..self.position;
            slides_to = Some(loop {
                match self.next_item() {
                    Some(letter @ (b'o' | b'<' | b'>')) => self.octave(letter)?,
                    Some(letter @ (b'a'..=b'g' | b'n')) => break self.pitch(letter)?,
                    _ => {
                        let fix = "write the note that it ends on, as in `c4_g`";
                        return mistake(underscore, "this slide goes nowhere", fix);
                    }
                }
            });
            if !has_length {
                ticks = self.length()?;
            }
        }
        self.start = start;
        let is_noise = self.writer().staff.voice == Voice::Noise;
        let Settings { gate, tone, duty, .. } = *self.settings();
        let tone = Tone { duty: duty.unwrap_or(if is_noise { 0 } else { 2 }), ..tone };
        self.sound(Note { pitch, slides_to, ticks, tone, gate, is_slurred: false })
    }

    /// pitch = letter { "+" | "#" | "-" } | "n" number [ "," ]
    fn pitch(&mut self, letter: u8) -> Result<u8, Mistake> {
        if letter == b'n' {
            self.require_noise()?;
            let pitch = self.number(0..=15, "`n`")?;
            self.eat(b',');
            return Ok(pitch);
        }
        let voice = self.writer().staff.voice;
        let mut pitch = 12 * (self.settings().octave + 1) + SEMITONES[usize::from(letter - b'a')];
        while let Some(sign @ (b'+' | b'#' | b'-')) = self.peek() {
            self.position += 1;
            pitch += if sign == b'-' { -1 } else { 1 };
        }
        let (range, names) = match voice {
            Voice::Pulse1 | Voice::Pulse2 => (33..=119, "`o1 a` to `o8 b`"),
            Voice::Triangle => (21..=107, "`o0 a` to `o7 b`"),
            Voice::Noise => {
                let fix = "write the drums `k`, `s`, `h` and `x`, or `n0` (low) to `n15` (high)";
                return mistake(self.at(), "the noise has no named notes", fix);
            }
        };
        if !range.contains(&pitch) {
            let (name, octave) = (<&str>::from(voice), self.settings().octave);
            let message = format!("`{name}` cannot play this note in octave {octave}");
            return mistake(self.at(), message, format!("its notes are {names}"));
        }
        Ok(pitch as u8)
    }

    fn drum(&mut self, pitch: u8, steps: u8) -> Result<(), Mistake> {
        self.require_noise()?;
        let (ticks, volume) = (self.length()?, self.settings().tone.volume);
        let tone = Tone { duty: 0, volume, fade: Some((0, FadeTime::Steps(steps))) };
        self.sound(Note { pitch, slides_to: None, ticks, tone, gate: 8, is_slurred: false })
    }

    fn require_noise(&mut self) -> Result<(), Mistake> {
        if self.writer().staff.voice == Voice::Noise {
            return Ok(());
        }
        mistake(self.at(), "only the noise can play this", "write `noise:` before it")
    }

    /// Adds a note, which an `&` ties or slurs to the one before.
    fn sound(&mut self, mut note: Note) -> Result<(), Mistake> {
        let writer = self.writer();
        let is_next = writer.last_sound.is_some_and(|last| last + 1 == writer.staff.events.len());
        if writer.joining.take().is_some()
            && let Some((_, Event::Note(before))) = writer.last_sound()
        {
            note.is_slurred = before.tone == note.tone;
            let is_level = before.slides_to.is_none() && note.slides_to.is_none();
            if note.is_slurred && is_next && is_level && before.pitch == note.pitch {
                return self.lengthen_by(note.ticks);
            }
            before.gate = 8;
        }
        self.push(Event::Note(note))
    }

    fn join(&mut self) -> Result<(), Mistake> {
        let at = self.at();
        let writer = self.writer();
        if !matches!(writer.staff.events.last(), Some((_, Event::Note(_)))) {
            return mistake(at, "this `&` does not follow a note", "write it as in `c4&c8`");
        }
        writer.joining = Some(at);
        Ok(())
    }

    fn lengthen(&mut self) -> Result<(), Mistake> {
        let ticks = self.length()?;
        self.lengthen_by(ticks)
    }

    fn lengthen_by(&mut self, more: u32) -> Result<(), Mistake> {
        let at = self.at();
        let Some((_, Event::Note(Note { ticks, .. }) | Event::Rest { ticks })) =
            self.writer().staff.events.last_mut()
        else {
            return mistake(
                at,
                "this tie does not follow a note or a rest",
                "write it as in `c4^8`",
            );
        };
        *ticks += more;
        match *ticks {
            ..=LONGEST_NOTE => Ok(()),
            _ => mistake(at, "this makes a note of over 64 whole notes", "strike it again"),
        }
    }

    /// length = [ number ] { "." }
    fn length(&mut self) -> Result<u32, Mistake> {
        let start = self.position;
        let mut ticks = match self.digits() {
            None => self.settings().ticks,
            Some(fraction) if WHOLE_NOTE.is_multiple_of(fraction) => WHOLE_NOTE / fraction,
            Some(_) => {
                let fix = "write 1, 2, 4, 8, 16, 32 or 64, or for triplets 3, 6, 12, 24, 48 or 96; \
                           an octave goes before its note, as in `o5 c`";
                return mistake(start..self.position, "no note has this length", fix);
            }
        };
        let mut added = ticks;
        while self.eat(b'.') {
            if !added.is_multiple_of(2) {
                let at = self.position - 1..self.position;
                return mistake(at, "this dot adds too little to be counted", "remove it");
            }
            added /= 2;
            ticks += added;
        }
        Ok(ticks)
    }

    fn octave(&mut self, letter: u8) -> Result<(), Mistake> {
        self.settings().octave = match letter {
            b'o' => self.number(0..=8, "`o`")?.into(),
            b'<' => self.settings().octave - 1,
            _ => self.settings().octave + 1,
        };
        Ok(())
    }

    /// volume = "v" number [ "~" number [ "," length ] ]
    fn volume(&mut self) -> Result<(), Mistake> {
        let (volume, mut fade) = (self.number(0..=15, "`v`")?, None);
        if self.eat(b'~') {
            let (to, mut time) = (self.number(0..=15, "`~`")?, FadeTime::WholeOfTheNote);
            if self.eat(b',') {
                self.require_digit("this fade has no length", "write one, as in `v15~0,8`")?;
                time = FadeTime::Ticks(self.length()?);
            }
            if self.voice() == Some(Voice::Triangle) {
                let fix = "shorten its notes with `q`";
                return mistake(self.at(), "the triangle has only one volume, so cannot fade", fix);
            }
            fade = Some((to, time));
        }
        self.settings().tone = Tone { volume, fade, ..self.settings().tone };
        Ok(())
    }

    fn duty(&mut self) -> Result<(), Mistake> {
        self.settings().duty = Some(match self.voice() {
            Some(Voice::Triangle) => {
                return mistake(self.at(), "the triangle has only one tone", "remove this `@`");
            }
            Some(Voice::Noise) => self.number(0..=1, "`@` on the noise")?,
            _ => self.number(0..=3, "`@`")?,
        });
        Ok(())
    }

    fn tempo(&mut self) -> Result<(), Mistake> {
        let tempo = self.number(32..=255, "`t`")?;
        let is_start = self.current.is_none_or(|it| self.writers[it].staff.events.is_empty());
        let (message, fix) = if is_start {
            if *self.tempo.get_or_insert(tempo) == tempo {
                return Ok(());
            }
            ("the piece already starts at another tempo", "all voices share one, so give it once")
        } else if self.playing == Playing::Effect {
            ("an effect cannot change its tempo", "give one `t`, before the first note")
        } else if self.conductor.is_some_and(|voice| Some(voice) != self.voice()) {
            ("another voice changes the tempo too", "all voices share one, so change it in one")
        } else {
            self.conductor = self.voice();
            let at = self.at();
            self.writer().staff.events.push((at, Event::Tempo(tempo)));
            return Ok(());
        };
        mistake(self.at(), message, fix)
    }

    fn mark(&mut self, letter: u8) -> Result<(), Mistake> {
        let has_count = letter == b']' && self.peek().is_some_and(|next| next.is_ascii_digit());
        let passes = if has_count { self.number(1..=255, "`]`")? } else { 2 };
        let at = self.at();
        let writer = self.writer();
        let position = writer.staff.events.len();
        let event = match letter {
            b'[' if writer.open.len() == DEEPEST_REPEAT => {
                let message = format!("repeats nest at most {DEEPEST_REPEAT} deep");
                return mistake(at, message, "write one of them out");
            }
            b'[' => {
                writer.open.push(position);
                Event::OpenRepeat
            }
            b']' => match writer.open.pop() {
                None => return mistake(at, "this `]` has no `[`", "mark where the repeat starts"),
                open if writer.last_sound < open => {
                    return mistake(at, "this repeat has no note or rest", "remove it");
                }
                _ => Event::CloseRepeat { passes },
            },
            _ if !writer.open.is_empty() || writer.loop_point.is_some() => {
                let fix = "give a voice one `$`, outside its repeats";
                return mistake(at, "the voice cannot go back to here", fix);
            }
            _ => {
                writer.loop_point = Some(position);
                Event::LoopPoint
            }
        };
        self.push(event)
    }

    fn push(&mut self, event: Event) -> Result<(), Mistake> {
        let at = self.at();
        let writer = self.writer();
        writer.check_joined()?;
        if matches!(event, Event::Note(_) | Event::Rest { .. }) {
            writer.last_sound = Some(writer.staff.events.len());
        }
        writer.staff.events.push((at, event));
        Ok(())
    }

    fn finish(mut self) -> Result<Score, Mistake> {
        for writer in &self.writers {
            writer.check_joined()?;
            let at = |position: usize| writer.staff.events[position].0.clone();
            if let Some(&open) = writer.open.last() {
                return mistake(at(open), "this `[` has no `]`", "end the repeat, as in `[c d]2`");
            }
            if let Some(point) = writer.loop_point.filter(|&it| writer.last_sound < Some(it)) {
                let fix = "put it before the notes that are to be played again";
                return mistake(at(point), "nothing follows this `$`", fix);
            }
        }
        self.writers.retain(|writer| writer.last_sound.is_some());
        if self.writers.is_empty() {
            return mistake(0..self.text.len(), "there are no notes here", "write some: `c d e`");
        }
        let mut staves = Vec::from_iter(self.writers.into_iter().map(|writer| writer.staff));
        staves.sort_by_key(|staff| staff.voice as u8);
        Ok(Score { tempo: self.tempo.unwrap_or(DEFAULT_TEMPO), staves })
    }

    fn select(&mut self, voice: Voice) -> usize {
        let known = self.writers.iter().position(|writer| writer.staff.voice == voice);
        let position = known.unwrap_or_else(|| {
            let duty = self.opening.duty.filter(|_| voice != Voice::Noise);
            self.writers.push(Writer {
                staff: Staff { voice, at: self.at(), events: Vec::new() },
                settings: Settings { duty, ..self.opening },
                open: Vec::new(),
                joining: None,
                last_sound: None,
                loop_point: None,
            });
            self.writers.len() - 1
        });
        *self.current.insert(position)
    }

    /// An effect that names no voice leaves the first pulse to the melody.
    fn writer(&mut self) -> &mut Writer {
        let unnamed = if self.playing == Playing::Effect { Voice::Pulse2 } else { Voice::Pulse1 };
        let position = self.current.unwrap_or_else(|| self.select(unnamed));
        &mut self.writers[position]
    }

    fn voice(&self) -> Option<Voice> {
        self.current.map(|position| self.writers[position].staff.voice)
    }

    fn settings(&mut self) -> &mut Settings {
        match self.current {
            Some(position) => &mut self.writers[position].settings,
            None => &mut self.opening,
        }
    }

    fn number(&mut self, range: RangeInclusive<u8>, owner: &str) -> Result<u8, Mistake> {
        let start = self.position;
        let number = self.digits().and_then(|number| u8::try_from(number).ok());
        if let Some(number) = number.filter(|number| range.contains(number)) {
            return Ok(number);
        }
        let message = format!("{owner} takes a number from {} to {}", range.start(), range.end());
        match self.position - start {
            0 => mistake(start - 1..start, message, "write one straight after it"),
            _ => mistake(start..self.position, message, "change this number"),
        }
    }

    fn require_digit(&self, message: &str, fix: &str) -> Result<(), Mistake> {
        match self.peek() {
            Some(b'0'..=b'9') => Ok(()),
            _ => mistake(self.position - 1..self.position, message, fix),
        }
    }

    fn digits(&mut self) -> Option<u32> {
        let mut number = None;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            self.position += 1;
            let tens = number.unwrap_or(0u32).saturating_mul(10);
            number = Some(tens.saturating_add(u32::from(digit - b'0')));
        }
        number
    }

    /// Passes over spaces and bar lines, and takes the first letter of what follows.
    fn next_item(&mut self) -> Option<u8> {
        while self.peek().is_some_and(|next| next.is_ascii_whitespace() || next == b'|') {
            self.position += 1;
        }
        let letter = self.peek()?;
        self.start = self.position;
        self.position += 1;
        Some(letter)
    }

    fn eat(&mut self, expected: u8) -> bool {
        let is_there = self.peek() == Some(expected);
        self.position += usize::from(is_there);
        is_there
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.position).map(u8::to_ascii_lowercase)
    }

    fn at(&self) -> At {
        self.start..self.position
    }
}

impl Writer {
    fn last_sound(&mut self) -> Option<&mut (At, Event)> {
        self.staff.events.get_mut(self.last_sound?)
    }

    fn check_joined(&self) -> Result<(), Mistake> {
        let Some(at) = self.joining.clone() else { return Ok(()) };
        let fix = "put one after it; a tie cannot cross a `[`, a `]` or a `$`";
        mistake(at, "no note follows this `&`", fix)
    }
}
