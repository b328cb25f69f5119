//! Where several ways to one place end in the same instructions, keeps them once.

use rustc_hash::FxHashMap;

use super::Mnemonic::{Jmp, Rts};
use super::labels::NewLabels;
use super::{Item, Line, Routine};
use crate::symbols::{SymbolId, Symbols};

const JUMP_CYCLES: f32 = 3.0;

pub fn merge(routine: &mut Routine, symbols: &mut Symbols) {
    let lines = &routine.lines;
    let mut labels = NewLabels::default();
    let (mut result, mut kept) = (lines.clone(), vec![true; lines.len()]);
    // By where it goes and its last instruction, the end of the copy that stays. That is the last
    // in the routine, so the one that runs straight on is preferred.
    let mut keepers: FxHashMap<(Option<SymbolId>, Item), usize> = FxHashMap::default();
    for end in (1..lines.len()).rev().filter(|&end| lines[end - 1].is_straight()) {
        let last = lines[end - 1].item;
        for label in lines[end..].iter().map_while(Line::label) {
            keepers.insert((Some(label), last), end);
        }
        if !matches!(lines[end].mnemonic(), Some(Jmp | Rts)) {
            continue;
        }
        let keeper = *keepers.entry((lines[end].target(), last)).or_insert(end);
        let pairs = lines[..end].iter().rev().zip(lines[..keeper].iter().rev());
        let shared =
            pairs.take_while(|(one, other)| one.is_straight() && one.item == other.item).count();
        // Sizes are not known yet; most instructions take two bytes.
        let saving = match lines[keeper].mnemonic() {
            None => 1.0,
            Some(Rts) => 2.0 * (shared as f32 - 1.0) - JUMP_CYCLES * lines[end].weight,
            Some(_) => 2.0 * shared as f32 - JUMP_CYCLES * lines[end].weight,
        };
        if keeper != end && saving > 0.0 {
            kept[end - shared..end].fill(false);
            result[end] = lines[end].with(Jmp, labels.before(keeper - shared, symbols));
        }
    }
    routine.lines = labels.insert(&result, |position| kept[position]);
}
