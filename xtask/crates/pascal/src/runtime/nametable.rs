//! Stores the nametable that reset loads in whichever way is smallest, its decoder counted.

use super::Imports;
use super::packing::{self, Packed};

/// What the decoder grows by, in bytes: to unpack at all, to read more than a page, to escape.
const UNPACKING_SIZE: usize = 28;
const POINTER_SIZE: usize = 12;
const ESCAPE_SIZE: usize = 5;

pub fn plan(nametable: &[u8], imports: &mut Imports) {
    let best = packing::cheapest(&[nametable], total_size);
    let is_smaller = total_size(&best) < nametable.len() + POINTER_SIZE;
    imports.flag("PACKED", is_smaller);
    imports.number("PACKED_TILES", best.tokens.count);
    imports.number("PACKED_BIAS", best.tokens.first.into());
    imports.flag("PACKED_ESCAPES", best.escapes);
    let data = if is_smaller { best.bytes } else { nametable.to_vec() };
    imports.number("NAMETABLE_DATA_SIZE", data.len());
    imports.bytes("nametable_data", data);
}

fn total_size(packed: &Packed) -> usize {
    let pointer = usize::from(packed.bytes.len() > 256) * POINTER_SIZE;
    packed.bytes.len() + UNPACKING_SIZE + pointer + usize::from(packed.escapes) * ESCAPE_SIZE
}
