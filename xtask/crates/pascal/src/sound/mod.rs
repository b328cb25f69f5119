//! Music and sound effects: from the text that a program gives, to the steps that the driver in
//! `framework/nes/runtime/sound.s` takes.

mod arrange;
mod notation;
mod piece;
mod score;

pub(crate) use self::arrange::speed;
pub(crate) use self::piece::{FIRST_COMMAND, Step, Vocabulary};
pub use self::piece::{Piece, Playing};
pub(crate) use self::score::Mistake;

/// Reads a tune or an effect.
pub(crate) fn read(text: &[u8], playing: Playing) -> Result<Piece, Mistake> {
    arrange::arrange(&notation::parse(text, playing)?, playing)
}
