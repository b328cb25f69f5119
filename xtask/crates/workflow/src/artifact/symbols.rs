//! A program's labels and constants.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Labels and constants by name. Names are case-sensitive, as they are to the assemblers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbols(BTreeMap<String, Symbol>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub value: i64,
    pub kind: SymbolKind,
    /// Where a label's bytes are in a cartridge's image, if that is known.
    pub file_offset: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolKind {
    /// A place in the program. Symbol files that do not tell the two apart give only these.
    Label,
    /// Defined with `equ` or `=`. It may still be an address.
    Constant,
}

impl Symbols {
    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.0.get(name).copied()
    }

    /// A symbol's value, if it can be an address.
    pub fn address(&self, name: &str) -> Option<u16> {
        self.get(name)?.value.try_into().ok()
    }

    /// In order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Symbol)> {
        self.0.iter().map(|(name, symbol)| (name.as_str(), *symbol))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn insert(&mut self, name: impl Into<String>, symbol: Symbol) {
        self.0.insert(name.into(), symbol);
    }

    pub(crate) fn add_missing(&mut self, other: &Self) {
        for (name, symbol) in other.iter() {
            self.0.entry(name.into()).or_insert(symbol);
        }
    }
}
