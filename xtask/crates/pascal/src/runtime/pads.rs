//! Where a poll puts each button that the program asks about.

use super::{BuiltinUse, Imports};
use crate::builtins::Parameter;

/// Up to this many buttons get a byte each, where they are quickest to test.
const SEPARATE_BUTTONS: usize = 6;
/// A byte holds two polls of this many.
const BUTTONS_IN_A_BYTE: usize = 4;

/// A button's byte of `pad_history`, and its bits in that.
#[derive(Clone, Copy, Default)]
pub struct History {
    pub byte: i16,
    pub now: u8,
    pub before: u8,
}

pub struct Pads([[History; 8]; 2]);

impl Pads {
    pub fn plan(uses: &[BuiltinUse], imports: &mut Imports) -> Pads {
        let mut asked = [0u8; 2];
        for call in uses.iter().filter(|call| call.id.entry().parameters.contains(&Parameter::Pad))
        {
            asked[usize::from(call.fixed(0) - 1)] |= call.fixed(1);
        }
        let count = (asked[0].count_ones() + asked[1].count_ones()) as usize;
        let sharing = if count <= SEPARATE_BUTTONS { 1 } else { BUTTONS_IN_A_BYTE };

        let mut histories = [[History::default(); 8]; 2];
        let mut size = 0;
        let names = [("PAD1_BUTTONS", "PAD1_BYTES"), ("PAD2_BUTTONS", "PAD2_BYTES")];
        for (pad, (buttons_name, bytes_name)) in names.into_iter().enumerate() {
            let buttons: Vec<_> = (0..8).filter(|button| asked[pad] >> button & 1 != 0).collect();
            let mut bytes = 0;
            for group in buttons.chunks(sharing) {
                for (later, &button) in group.iter().rev().enumerate() {
                    let now = 0x80 >> later;
                    let before = now >> group.len();
                    histories[pad][button] = History { byte: size as i16, now, before };
                    bytes |= size << (3 * button);
                }
                size += 1;
            }
            imports.number(buttons_name, asked[pad].into());
            imports.number(bytes_name, bytes);
        }
        imports.number("PAD_HISTORY_SIZE", size);
        Pads(histories)
    }

    /// For the pad and button that a call names.
    pub fn history(&self, call: &BuiltinUse) -> History {
        self.0[usize::from(call.fixed(0) - 1)][call.fixed(1).trailing_zeros() as usize]
    }
}
