//! Numbers a function's values, so that a state of the registers is small and quick to compare.

use std::num::NonZeroU32;
use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, Place, Value};
use crate::symbols::{Storage, SymbolId, Symbols};

/// An array up to this size is likely to be in page zero.
const LARGEST_IN_PAGE_ZERO: u16 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(NonZeroU32);

impl Name {
    pub fn position(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Meaning {
    pub value: Value,
    /// What has to be in X or Y to reach it.
    pub index: Option<Name>,
    pub pointer: Option<[Name; 2]>,
    pub keeping: Keeping,
    pub is_likely_in_page_zero: bool,
}

/// How far a register may stand in for a value's memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    /// It need never be stored.
    Private,
    /// A store can wait until something else may look.
    Deferred,
    /// Each store happens at once, but a load can be left out.
    Cached,
    Volatile,
}

pub struct Names {
    meanings: Vec<Meaning>,
    by_value: FxHashMap<Value, Name>,
    /// The symbols in which one byte may go by two names.
    indexed: FxHashSet<SymbolId>,
}

impl Names {
    pub fn of(function: &Function) -> Names {
        let places = function.blocks.iter().flat_map(|block| block.places());
        let indexed = places.filter(|place| !place.is_fixed()).map(|place| place.symbol).collect();
        Names { meanings: Vec::new(), by_value: FxHashMap::default(), indexed }
    }

    pub fn name(&mut self, value: impl Into<Value>, symbols: &Symbols) -> Name {
        let value = value.into();
        if let Some(&name) = self.by_value.get(&value) {
            return name;
        }
        let mut meaning = Meaning {
            value,
            index: None,
            pointer: None,
            keeping: Keeping::Cached,
            is_likely_in_page_zero: false,
        };
        if let Value::Place(place) = value {
            let after_pointer = place.pointer.map(|_| Value::from(place.offset as u8));
            let index = place.index.map(Value::from).or(after_pointer);
            meaning.index = index.map(|index| self.name(index, symbols));
            meaning.pointer =
                place.pointer.map(|it| it.bytes().map(|byte| self.name(byte, symbols)));
            let symbol = &symbols[place.symbol];
            let is_variable = matches!(symbol.storage, Storage::Global | Storage::Local);
            meaning.keeping = match place {
                _ if symbol.volatile => Keeping::Volatile,
                _ if symbols.is_private(place.symbol) => Keeping::Private,
                _ if is_variable && !self.indexed.contains(&place.symbol) => Keeping::Deferred,
                _ => Keeping::Cached,
            };
            meaning.is_likely_in_page_zero = symbol.size <= LARGEST_IN_PAGE_ZERO
                && (is_variable || symbol.storage == Storage::Runtime);
        }
        let name = Name(NonZeroU32::MIN.saturating_add(self.meanings.len() as u32));
        self.meanings.push(meaning);
        self.by_value.insert(value, name);
        name
    }

    pub fn find(&self, value: impl Into<Value>) -> Option<Name> {
        self.by_value.get(&value.into()).copied()
    }

    pub fn count(&self) -> usize {
        self.meanings.len()
    }
}

impl Meaning {
    /// Whether it can be loaded into any register, with no other's help.
    pub fn is_plain(&self) -> bool {
        self.index.is_none()
    }

    pub fn number(&self) -> Option<u8> {
        self.value.number()
    }

    pub fn place(&self) -> Option<Place> {
        self.value.place()
    }

    /// It must be a place.
    pub fn symbol(&self) -> SymbolId {
        self.place().expect("a constant has no symbol").symbol
    }

    /// The values that it takes to reach it.
    pub fn addressing(&self) -> impl Iterator<Item = Name> + use<> {
        self.index.into_iter().chain(self.pointer.into_iter().flatten())
    }
}

impl Index<Name> for Names {
    type Output = Meaning;

    fn index(&self, name: Name) -> &Meaning {
        &self.meanings[name.position()]
    }
}
