//! Cutting a `.tzx` into its blocks. The library does so for all but two kinds.

use format198x_tzx::{Error, decode};

pub(super) const SQUARE_WAVE: u8 = 0x18;
pub(super) const GENERALISED: u8 = 0x19;
const HEADER_BYTES: usize = 10;

/// Each block's kind and its body. Those two kinds lose the length that they open with.
pub(super) fn blocks(file: &[u8]) -> Result<Vec<(u8, Vec<u8>)>, Error> {
    let (mut copy, mut start, mut blocks) = (file.to_vec(), 0, Vec::new());
    loop {
        let rest = &copy[start..];
        let (known, other) = match decode(rest) {
            Err(Error::UnknownBlock { id: id @ (SQUARE_WAVE | GENERALISED), at }) => {
                (decode(&rest[..at])?, Some((id, start + at + 1)))
            }
            Err(mut error) => {
                if let Error::UnknownBlock { at, .. } | Error::Truncated { at, .. } = &mut error {
                    *at += start;
                }
                return Err(error);
            }
            Ok(all) => (all, None),
        };
        blocks.extend(known.blocks.iter().map(|block| (block.id(), block.payload().to_vec())));
        let Some((id, at)) = other else { return Ok(blocks) };
        let length = file[at..].first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
        let (need, available) = ((length as usize).saturating_add(4), file.len() - at);
        let body = file[at..].get(4..need).ok_or(Error::Truncated { id, at, need, available })?;
        blocks.push((id, body.to_vec()));
        // With a header just before it, the rest is a file of its own.
        start = at + need - HEADER_BYTES;
        copy[start..][..HEADER_BYTES].copy_from_slice(&file[..HEADER_BYTES]);
    }
}
