//! The tunes and effects that a program plays, as the driver's tables.

use std::collections::{BTreeMap, BTreeSet};

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::{BuiltinUse, Imports};
use crate::builtins::Parameter;
use crate::hir;
use crate::sound::{FIRST_COMMAND, Piece, Step, Vocabulary, speed};
use crate::symbols::{Immediate, SymbolId, Symbols};

const DATA: &str = "sound_data";
const VOICES: usize = 4;

/// The codes from [`FIRST_COMMAND`] up. The driver relies on a rest being the first.
#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(prefix = "CODE_", serialize_all = "UPPERCASE")]
enum Command {
    Rest,
    Hold,
    Slur,
    Slide,
    Tempo,
    Repeat,
    Jump,
}

impl Command {
    fn code(self) -> usize {
        FIRST_COMMAND + self as usize
    }
}

#[derive(Default)]
pub struct Sound {
    /// The number of each piece's first part, by its position in the program's list.
    pub first_parts: BTreeMap<u8, u8>,
}

impl Sound {
    pub fn plan(
        program: &hir::Program,
        uses: &[BuiltinUse],
        [has_music, has_effects]: [bool; 2],
        symbols: &mut Symbols,
        imports: &mut Imports,
    ) -> Sound {
        let mut sound = Sound::default();
        if !(has_music || has_effects) {
            return sound;
        }
        let plays =
            |call: &&BuiltinUse| matches!(call.id.entry().parameters, [Parameter::Piece(_)]);
        let played = BTreeSet::from_iter(uses.iter().filter(plays).map(|call| call.fixed(0)));
        let pieces = || played.iter().map(|&number| (number, &program.pieces[usize::from(number)]));
        let mut words = Vocabulary::default();
        pieces().for_each(|(_, piece)| words.add(piece));
        import_vocabulary(&words, imports);

        let music_tracks = VOICES * usize::from(has_effects);
        let mut encoder = Encoder {
            words: &words,
            tracks: music_tracks + VOICES * usize::from(has_music),
            label: symbols.label(DATA),
            bytes: Vec::new(),
        };
        let mut rows = Vec::new();
        for (number, piece) in pieces() {
            sound.first_parts.insert(number, rows.len() as u8 + 1);
            rows.extend(encoder.piece(piece, if piece.is_effect { 0 } else { music_tracks }));
        }
        let columns = ["part_tracks", "part_lows", "part_highs", "part_tempos", "part_follows"];
        for (column, name) in columns.into_iter().enumerate() {
            imports.table(name, 1, rows.iter().map(|row| row[column]));
        }
        imports.table(DATA, 0, encoder.bytes);
        sound
    }
}

fn import_vocabulary(words: &Vocabulary, imports: &mut Imports) {
    let first_length = words.pitches.len();
    let first_instrument = first_length + words.lengths.len();
    imports.number("FIRST_LENGTH", first_length);
    imports.number("FIRST_INSTRUMENT", first_instrument);
    Command::iter().for_each(|command| imports.number(command.into(), command.code()));
    imports.flag("FADES", words.instruments.iter().any(|it| it.fade_steps > 0));
    imports.flag("SLIDES", !words.slides.is_empty());
    imports.flag("TEMPO_CHANGES", words.changes_tempo);
    imports.number("REPEAT_DEPTH", words.repeat_depth);

    // Each name gets one byte of every value, the lowest first.
    let mut columns = |names: &[&'static str], first: usize, values: Vec<i32>| {
        for (position, &name) in names.iter().enumerate() {
            let bytes = values.iter().map(|value| Immediate::Number(value.to_le_bytes()[position]));
            imports.table(name, first as u8, bytes);
        }
    };
    let speeds = words.tempos.iter().map(|&tempo| speed(tempo).into());
    columns(&["tempo_lows", "tempo_highs"], 0, speeds.collect());
    let periods = words.pitches.iter().flatten().map(|&period| period.into());
    columns(&["period_lows", "period_highs"], 0, periods.collect());
    let lengths = words.lengths.iter().map(|it| i32::from_le_bytes([it.ticks, it.gap, 0, 0]));
    columns(&["length_ticks", "length_gaps"], first_length, lengths.collect());
    let instruments = (words.instruments.iter())
        .map(|it| i32::from_le_bytes([it.control, it.fade_steps, 0, 0]) | i32::from(it.fade) << 16);
    let names = ["instrument_controls", "fade_steps", "fade_fractions", "fade_wholes"];
    columns(&names, first_instrument, instruments.collect());
    let slides = (words.slides.iter())
        .flat_map(|it| it.change.map(|change| change << 8 | (i32::from(it.steps) + 1)));
    columns(&["slide_steps", "slide_fractions", "slide_lows", "slide_highs"], 0, slides.collect());
}

struct Encoder<'a> {
    words: &'a Vocabulary,
    tracks: usize,
    label: SymbolId,
    bytes: Vec<Immediate>,
}

impl Encoder<'_> {
    /// Gives each part's entries in the tables of parts.
    fn piece(&mut self, piece: &Piece, first_track: usize) -> Vec<[Immediate; 5]> {
        let tempo = position(&self.words.tempos, &piece.tempo);
        let rows = (1..).zip(&piece.parts).map(|(count, part)| {
            let track = first_track + part.voice as usize;
            let [low, high] = self.address(self.bytes.len());
            self.part(&part.steps, track);
            [byte(track), low, high, byte(tempo), byte((count < piece.parts.len()).into())]
        });
        rows.collect()
    }

    fn part(&mut self, steps: &[Step], track: usize) {
        let Vocabulary { pitches, lengths, instruments, slides, tempos, .. } = self.words;
        let mut offsets = Vec::new();
        for step in steps {
            offsets.push(self.bytes.len());
            let codes: &[usize] = match step {
                Step::Note(pitch) => &[position(pitches, pitch)],
                Step::Length(length) => &[pitches.len() + position(lengths, length)],
                Step::Instrument(instrument) => {
                    &[pitches.len() + lengths.len() + position(instruments, instrument)]
                }
                Step::Rest => &[Command::Rest.code()],
                Step::Hold => &[Command::Hold.code()],
                Step::Slur(pitch) => &[Command::Slur.code(), position(pitches, pitch)],
                Step::Slide(slide) => &[Command::Slide.code(), 2 * position(slides, slide)],
                Step::Tempo(tempo) => &[Command::Tempo.code(), position(tempos, tempo)],
                &Step::Repeat { passes, depth, .. } => {
                    &[Command::Repeat.code(), self.tracks * depth + track, passes.into()]
                }
                Step::Jump { .. } => &[Command::Jump.code()],
                Step::End => &[Command::Jump.code(), 0, 0],
            };
            self.bytes.extend(codes.iter().copied().map(byte));
            if let Step::Repeat { to, .. } | Step::Jump { to } = *step {
                self.bytes.extend(self.address(offsets[to]));
            }
        }
    }

    /// An offset that does not fit is in a program that does not fit in ROM.
    fn address(&self, offset: usize) -> [Immediate; 2] {
        [Immediate::Low(self.label, offset as i16), Immediate::High(self.label, offset as i16)]
    }
}

fn position<T: Ord>(all: &BTreeSet<T>, one: &T) -> usize {
    all.range(..one).count()
}

fn byte(number: usize) -> Immediate {
    Immediate::Number(number as u8)
}
