//! The frames of a run as a GIF file.

use retro_machines::Picture;

/// Browsers slow down any frame that is shorter than this.
const SHORTEST_CENTISECONDS: u32 = 2;
const INFALLIBLE: &str = "a machine's picture fits a GIF, and memory takes any write";

/// Encodes pictures as they come, so that memory grows only with the file.
pub(crate) struct Animation {
    frames_per_second: u32,
    encoder: Option<gif::Encoder<Vec<u8>>>,
    /// The latest picture, which is written once its duration is known.
    shown: Option<Picture>,
    written: Vec<u8>,
    frames: u32,
    written_centiseconds: u32,
}

impl Animation {
    pub fn new(frames_per_second: u32) -> Self {
        let (encoder, shown, written) = (None, None, Vec::new());
        Self { frames_per_second, encoder, shown, written, frames: 0, written_centiseconds: 0 }
    }

    pub fn push(&mut self, picture: Picture) {
        if self.shown.as_ref() != Some(&picture)
            && self.unwritten_centiseconds() >= SHORTEST_CENTISECONDS
        {
            self.write_shown();
        }
        self.shown = Some(picture);
        self.frames += 1;
    }

    /// The file, which rests on its last picture for a second before it starts again.
    pub fn finish(mut self) -> Vec<u8> {
        self.frames += self.frames_per_second;
        self.write_shown();
        self.encoder.map(|encoder| encoder.into_inner().expect(INFALLIBLE)).unwrap_or_default()
    }

    fn unwritten_centiseconds(&self) -> u32 {
        self.frames * 100 / self.frames_per_second - self.written_centiseconds
    }

    /// Writes only the rows that changed, from the first of them to the last.
    fn write_shown(&mut self) {
        let Some(Picture { width, height, pixels, palette }) = self.shown.take() else { return };
        let delay = self.unwritten_centiseconds();
        self.written_centiseconds += delay;
        let encoder = self.encoder.get_or_insert_with(|| {
            let encoder =
                gif::Encoder::new(Vec::new(), width as u16, height as u16, palette.as_flattened());
            let mut encoder = encoder.expect(INFALLIBLE);
            encoder.set_repeat(gif::Repeat::Infinite).expect(INFALLIBLE);
            encoder
        });
        let rows = |from: usize, to: usize| from * width as usize..(to + 1) * width as usize;
        let is_new =
            |row: &usize| self.written.get(rows(*row, *row)) != pixels.get(rows(*row, *row));
        let mut changed = (0..height as usize).filter(is_new);
        let top = changed.next().unwrap_or(0);
        let bottom = changed.next_back().unwrap_or(top);
        let frame = gif::Frame {
            delay: delay.try_into().unwrap_or(u16::MAX),
            dispose: gif::DisposalMethod::Keep,
            top: top as u16,
            width: width as u16,
            height: (bottom - top + 1) as u16,
            buffer: pixels[rows(top, bottom)].into(),
            ..gif::Frame::default()
        };
        encoder.write_frame(&frame).expect(INFALLIBLE);
        self.written = pixels;
    }
}
