//! The two kinds of block that can describe any signal. Each gives `None` if it is malformed.

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::{LEAD_IN_PULSES, MAX_PULSES, Recorder, T_STATES_PER_MILLISECOND, bits, word};

const RUN_LENGTHS: u8 = 1;
const DEFLATED_RUN_LENGTHS: u8 = 2;

impl Recorder {
    /// A CSW recording: the length of every pulse, in samples.
    pub(super) fn square_wave(&mut self, mut body: &[u8]) -> Option<()> {
        let (pause, rate) = (number(&mut body, 2)?, number(&mut body, 3)?);
        let (compression, _count) = (*body.split_off_first()?, number(&mut body, 4)?);
        let runs = match compression {
            RUN_LENGTHS => body.to_vec(),
            DEFLATED_RUN_LENGTHS => decompress_to_vec_zlib_with_limit(body, MAX_PULSES).ok()?,
            _ => return None,
        };
        self.begin(self.gap.is_some_and(|gap| gap > 0));
        let (mut runs, mut remainder) = (runs.as_slice(), 0);
        while let Some(short) = runs.split_off_first().filter(|_| !self.is_full()) {
            let samples = if *short == 0 { number(&mut runs, 4)? } else { (*short).into() };
            let time = samples as u64 * 1000 * T_STATES_PER_MILLISECOND + remainder;
            remainder = time.checked_rem(rate as u64)?;
            match time / rate as u64 {
                0 => self.pulse(0),
                t_states => self.hold(self.is_high(), t_states),
            }
        }
        (self.gap, self.recording.has_raw_sound) = (Some(pause as u64), true);
        Some(())
    }

    /// A lead-in and then data, each spelt in an alphabet of its own.
    pub(super) fn generalised(&mut self, mut body: &[u8]) -> Option<()> {
        let pause = number(&mut body, 2)? as u16;
        let [lead_in, data] = [Spelling::read(&mut body)?, Spelling::read(&mut body)?];
        let alphabet = lead_in.alphabet(&mut body)?;
        let runs = body.split_off(..lead_in.count.checked_mul(3)?)?.chunks(3);
        let runs = runs.map(|run| (usize::from(run[0]), usize::from(word(run, 1))));
        self.begin(runs.clone().next().is_some_and(|(_, count)| 2 * count >= LEAD_IN_PULSES));
        self.spell(&alphabet, runs.flat_map(|(symbol, count)| std::iter::repeat_n(symbol, count)))?;

        let alphabet = data.alphabet(&mut body)?;
        let width = data.symbols.next_power_of_two().ilog2() as usize;
        let bytes = body.get(..data.count.checked_mul(width)?.div_ceil(8))?;
        let mut stream = bits(bytes, 8);
        let mut next =
            || stream.by_ref().take(width).fold(0, |all, bit| all << 1 | usize::from(bit));
        self.spell(&alphabet, (0..data.count).map(|_| next()))?;
        self.end_data(if width == 1 { bytes } else { &[] }, pause);
        self.recording.has_raw_sound = true;
        Some(())
    }

    /// A symbol is a byte that says at which level it starts, and then the lengths of its pulses.
    fn spell(&mut self, alphabet: &[&[u8]], symbols: impl Iterator<Item = usize>) -> Option<()> {
        for symbol in symbols {
            if self.is_full() {
                break;
            }
            let (start, lengths) = alphabet.get(symbol)?.split_first()?;
            self.set_level([self.is_high(), !self.is_high(), false, true][usize::from(start & 3)]);
            let lengths = lengths.chunks(2).map(|pair| word(pair, 0));
            let before = self.pulses;
            lengths.take_while(|length| *length > 0).for_each(|length| self.pulse(length));
            // Silent symbols count towards the limit too, or there could be no end to them.
            self.pulses = self.pulses.max(before + 1);
        }
        Some(())
    }
}

/// How a block's header describes its lead-in, or its data.
struct Spelling {
    count: usize,
    most_pulses: usize,
    symbols: usize,
}

impl Spelling {
    fn read(body: &mut &[u8]) -> Option<Self> {
        let (count, most_pulses, symbols) = (number(body, 4)?, number(body, 1)?, number(body, 1)?);
        Some(Self { count, most_pulses, symbols: if symbols == 0 { 256 } else { symbols } })
    }

    fn alphabet<'a>(&self, body: &mut &'a [u8]) -> Option<Vec<&'a [u8]>> {
        let size = 1 + 2 * self.most_pulses;
        let symbols = if self.count == 0 { 0 } else { self.symbols };
        Some(body.split_off(..symbols * size)?.chunks(size).collect())
    }
}

/// Takes a number of so many bytes from the front.
fn number(body: &mut &[u8], bytes: usize) -> Option<usize> {
    Some(body.split_off(..bytes)?.iter().rfold(0, |high, byte| high << 8 | usize::from(*byte)))
}
