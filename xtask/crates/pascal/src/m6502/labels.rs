//! Finding the labels in a list of lines, and adding some while positions are still in use.

use rustc_hash::FxHashMap;

use super::Line;
use crate::symbols::{SymbolId, Symbols};

/// Labels to add, each before the line at some position.
#[derive(Default)]
pub struct NewLabels(FxHashMap<usize, SymbolId>);

impl NewLabels {
    /// The same label each time for one position, which may be just past the last line.
    pub fn before(&mut self, position: usize, symbols: &mut Symbols) -> SymbolId {
        *self.0.entry(position).or_insert_with(|| symbols.fresh_label())
    }

    pub fn has(&self, position: usize) -> bool {
        self.0.contains_key(&position)
    }

    /// The lines whose positions are kept, with the labels among them.
    pub fn insert(self, lines: &[Line], is_kept: impl Fn(usize) -> bool) -> Vec<Line> {
        let labelled = (0..=lines.len()).flat_map(|position| {
            let label = self.0.get(&position);
            let label = label.map(|&label| lines[position.min(lines.len() - 1)].with_label(label));
            [label, lines.get(position).copied().filter(|_| is_kept(position))]
        });
        labelled.flatten().collect()
    }
}

pub fn label_positions(lines: &[Line]) -> FxHashMap<SymbolId, usize> {
    (0..).zip(lines).filter_map(|(position, line)| Some((line.label()?, position))).collect()
}
