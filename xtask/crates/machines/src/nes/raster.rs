//! Where the PPU is in its picture, counted in dots from the top left.

use tetanes_core::ppu::Ppu;

/// The library times both chips by the master clock.
pub const CLOCKS_PER_DOT: u32 = 4;
pub const CLOCKS_PER_CYCLE: u32 = 12;
pub const DOTS_PER_LINE: u32 = 341;
pub const DOTS_PER_CYCLE: u32 = 3;
/// Scanline 240: the picture is complete, and a frame is sampled.
pub const PICTURE_END: u32 = 240 * DOTS_PER_LINE;
pub const VBLANK_START: u32 = 241 * DOTS_PER_LINE + 1;
/// The pre-render line, where the PPU starts to fetch the next picture.
pub const VBLANK_END: u32 = 261 * DOTS_PER_LINE;
/// Every other picture that is drawn is one dot shorter.
pub const DOTS_PER_PICTURE: u32 = 262 * DOTS_PER_LINE;

pub fn position(ppu: &Ppu) -> u32 {
    u32::from(ppu.scanline) * DOTS_PER_LINE + u32::from(ppu.cycle)
}

/// The dots from `from` forwards to `to`.
pub fn distance(from: u32, to: u32) -> u32 {
    (to + DOTS_PER_PICTURE - from) % DOTS_PER_PICTURE
}
