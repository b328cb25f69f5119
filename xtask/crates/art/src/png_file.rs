//! Decoding a PNG file of any colour type, depth and interlace.

use std::io::Cursor;

use png::{ColorType, DecodingError, Transformations};

use crate::color::Rgb;
use crate::refusal::{Result, Rule};

/// The most pixels that a file may have, which is a little more than the longest level has.
pub const MAX_PIXELS: u64 = 1 << 22;

const SIGNATURE: &[u8] = b"\x89PNG";

/// A decoded file, in its own colours.
#[derive(Clone, Debug)]
pub struct Png {
    pub(crate) name: String,
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// Row by row. A transparent pixel has no colour.
    pub(crate) pixels: Vec<Option<Rgb>>,
    /// Each pixel's place in the file's own palette, if it has one.
    pub(crate) indices: Option<Vec<u8>>,
}

impl Png {
    /// Whether a file that may also be `raw_size` raw bytes is meant as a PNG.
    pub fn is_meant(name: &str, bytes: &[u8], raw_size: usize) -> bool {
        bytes.starts_with(SIGNATURE)
            || bytes.len() != raw_size && name.to_ascii_lowercase().ends_with(".png")
    }

    /// `name` is what refusals call the file.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Png> {
        let malformed = |problem: String| {
            Rule::Format.broken_by(name, problem, "export it again from its editor, as a PNG")
        };
        let damaged = |error| match error {
            DecodingError::IoError(_) => malformed("this PNG file is cut short".into()),
            _ => {
                let cause = error.to_string();
                malformed(format!("this PNG file is damaged: {}", cause.trim_end_matches('.')))
            }
        };
        if !bytes.starts_with(SIGNATURE) {
            return Err(malformed("this is not a PNG file".into()));
        }
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let header = decoder.read_header_info().map_err(damaged)?;
        let (size, is_indexed) = (header.size(), header.color_type == ColorType::Indexed);
        if u64::from(size.0) * u64::from(size.1) > MAX_PIXELS {
            let problem =
                format!("it is {}×{} pixels, over the limit of {MAX_PIXELS}", size.0, size.1);
            return Err(Rule::Size.broken_by(name, problem, "export it at its real size"));
        }
        if !is_indexed {
            decoder.set_transformations(Transformations::normalize_to_color8());
        }
        let mut reader = decoder.read_info().map_err(damaged)?;
        let mut data = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let frame = reader.next_frame(&mut data).map_err(damaged)?;
        reader.finish().map_err(damaged)?;
        data.truncate(frame.buffer_size());

        let (width, height) = (frame.width as usize, frame.height as usize);
        let indices = is_indexed.then(|| unpack(&data, &frame));
        let palette = reader.info().palette.as_deref().unwrap_or_default().as_chunks().0;
        let alphas = reader.info().trns.as_deref().unwrap_or_default();
        let samples = frame.color_type.samples();
        let color_and_alpha = |at: usize| match &indices {
            Some(indices) => {
                let index = usize::from(indices[at]);
                Some((*palette.get(index)?, alphas.get(index).copied().unwrap_or(u8::MAX)))
            }
            None => Some(match data[at * samples..][..samples] {
                [red, green, blue, alpha] => ([red, green, blue], alpha),
                [red, green, blue] => ([red, green, blue], u8::MAX),
                [grey, alpha] => ([grey; 3], alpha),
                _ => ([data[at]; 3], u8::MAX),
            }),
        };
        let mut pixels = Vec::with_capacity(width * height);
        for at in 0..width * height {
            let refusal = match color_and_alpha(at) {
                Some((color, alpha @ (0 | u8::MAX))) => {
                    pixels.push((alpha != 0).then_some(color));
                    continue;
                }
                Some((_, alpha)) => Rule::Colors.broken_by(
                    name,
                    format!("it is half transparent (alpha {alpha}), and the NES cannot blend"),
                    "make it opaque or transparent, and draw with anti-aliasing off",
                ),
                None => malformed("its colour is not in the file's own palette".into()),
            };
            return Err(refusal.at((at % width, at / width)));
        }
        Ok(Png { name: name.into(), width, height, pixels, indices })
    }

    /// Makes every pixel of one colour transparent. Gives whether there was any.
    pub(crate) fn erase(&mut self, color: Rgb) -> bool {
        let erased = self.pixels.iter_mut().filter_map(|pixel| pixel.take_if(|it| *it == color));
        erased.count() > 0
    }
}

/// One byte for each pixel, from rows of 1, 2, 4 or 8 bits a pixel.
fn unpack(data: &[u8], frame: &png::OutputInfo) -> Vec<u8> {
    let bits = frame.bit_depth as usize;
    let rows = data.chunks(frame.line_size);
    let index = |row: &[u8], x: usize| row[x * bits / 8] << (x * bits % 8) >> (8 - bits);
    rows.flat_map(|row| (0..frame.width as usize).map(move |x| index(row, x))).collect()
}
