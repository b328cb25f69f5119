//! Measuring an image that nothing describes, by leaving out its padding.

/// A shorter run is more likely part of a table.
pub(super) const SHORTEST_FILL: usize = 32;

/// The bytes that are in no long run of `$00` or of `$FF`.
pub(super) fn used_bytes(bytes: &[u8]) -> u32 {
    let is_fill = |run: &&[u8]| run.len() >= SHORTEST_FILL && matches!(run[0], 0 | 0xFF);
    let fill: usize = bytes.chunk_by(u8::eq).filter(is_fill).map(<[u8]>::len).sum();
    (bytes.len() - fill) as u32
}
