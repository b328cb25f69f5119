//! Constant strings of any length, which remember where each character was written.

use rustc_hash::FxHashMap;

use crate::Span;
use crate::hir::TableId;

/// More notes than the ROM could hold.
pub const LONGEST: usize = 1 << 17;

/// A joined string refers to its halves, so no chain of constants takes more room than its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Passage {
    node: usize,
    pub length: usize,
}

#[derive(Default)]
pub struct Passages {
    nodes: Vec<Node>,
    /// The named strings that are short enough to be in ROM too.
    pub of_tables: FxHashMap<TableId, Passage>,
}

pub enum Node {
    Run(Span, Vec<u8>),
    /// Neither is empty.
    Joined(Passage, Passage),
}

impl Passages {
    pub fn characters(&self, passage: Passage) -> Vec<u8> {
        self.runs(passage).flat_map(|(_, run)| run).copied().collect()
    }

    /// Where each character is, or else the name or literal that gave it.
    pub fn spans(&self, passage: Passage, source: &str) -> Vec<Span> {
        let spans = self.runs(passage).flat_map(|(span, run)| {
            let written = source.as_bytes().get(span.range()).unwrap_or_default();
            let is_plain = matches!(written, [b'\'', inside @ .., b'\''] if inside == run);
            (span.start + 1..).take(run.len()).map(move |start| match is_plain {
                true => Span { start, end: start + 1 },
                false => span,
            })
        });
        spans.collect()
    }

    fn runs(&self, passage: Passage) -> impl Iterator<Item = (Span, &[u8])> {
        let mut pending = vec![passage];
        std::iter::from_fn(move || {
            loop {
                match &self.nodes[pending.pop()?.node] {
                    Node::Run(span, run) => return Some((*span, &run[..])),
                    Node::Joined(first, second) => pending.extend([second, first]),
                }
            }
        })
    }

    pub fn add(&mut self, node: Node, length: usize) -> Passage {
        self.nodes.push(node);
        Passage { node: self.nodes.len() - 1, length }
    }
}
