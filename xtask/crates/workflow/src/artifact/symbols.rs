//! A program's labels and constants.

use std::collections::{BTreeMap, HashMap};

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

/// The smallest bank that a mapper switches.
const BANK_BYTES: i64 = 0x2000;

/// Labels and constants by name. Names are case-sensitive, as they are to the assemblers.
///
/// Modules, banks and symbol files can each give one name another address. Such a name finds
/// nothing, and each of its symbols goes by a qualified name, such as `enemy::count`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbols(BTreeMap<String, Vec<Definition>>);

/// What a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Symbol {
    /// An address, or a constant's value.
    pub value: i64,
    /// What sort of name it is.
    pub kind: SymbolKind,
    /// Where a label's bytes are in a cartridge's image, if that is known.
    pub file_offset: Option<u32>,
    /// The bytes that the declaration at a label reserves or defines. Code has none.
    pub size: Option<u32>,
    /// How many of them make one value: 2 for `dw`, 1 for `db` or if nothing is known, and all
    /// of a reservation.
    pub width: u32,
    /// Whether a value has its high byte first, as with `.dbyt`.
    pub is_big_endian: bool,
}

/// The sorts of name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A place in the program. Symbol files that do not tell the two apart give only these.
    Label,
    /// Defined with `equ` or `=`. It may still be an address.
    Constant,
    /// A number from one of ca65's `.enum`s.
    Member,
}

/// One meaning of a name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub symbol: Symbol,
    pub origin: Option<Origin>,
    /// What tells it from the other meanings, if there are any.
    pub qualified: Option<String>,
}

/// The line of a source or of a symbol file that defines a name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub file: Utf8PathBuf,
    pub line: u32,
}

impl Symbols {
    /// Nothing, for a name with several meanings.
    pub fn get(&self, name: &str) -> Option<Symbol> {
        if let Some(all) = self.0.get(name) {
            return only(all.iter());
        }
        let (qualifier, bare) = name.split_once("::")?;
        let all = self.definitions(bare);
        // A file's name goes on working when the other meaning is gone.
        only(all.iter().filter(|each| each.qualified.as_deref() == Some(name))).or_else(|| {
            only(all.iter().filter(|each| each.qualifiers().any(|known| known == qualifier)))
        })
    }

    /// An enumeration's member, which needs no scope unless two have its name.
    pub(crate) fn member(&self, name: &str) -> Option<i64> {
        let is_named = |known: &str| known.strip_suffix(name).is_some_and(|it| it.ends_with("::"));
        let scoped = self.all().filter(|(known, _)| is_named(known)).map(|(_, each)| each);
        let found = self.get(name).or_else(|| only(scoped))?;
        (found.kind == SymbolKind::Member).then_some(found.value)
    }

    /// A symbol's value, if it can be an address.
    pub fn address(&self, name: &str) -> Option<u16> {
        self.get(name)?.value.try_into().ok()
    }

    /// Every symbol, each by a name that [`Self::get`] takes, in order of their plain names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Symbol)> {
        self.all().map(|(name, each)| (each.qualified.as_deref().unwrap_or(name), each.symbol))
    }

    /// Whether there are no names at all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn definitions(&self, name: &str) -> &[Definition] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Every definition, with its plain name.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&str, &Definition)> {
        self.0.iter().flat_map(|(name, all)| all.iter().map(move |each| (name.as_str(), each)))
    }

    /// Every label, with its plain name.
    pub(crate) fn labels_mut(&mut self) -> impl Iterator<Item = (&str, &mut Symbol)> {
        self.of_kind_mut(SymbolKind::Label)
    }

    pub(crate) fn of_kind_mut(
        &mut self,
        kind: SymbolKind,
    ) -> impl Iterator<Item = (&str, &mut Symbol)> {
        let all = self.0.iter_mut().flat_map(|(name, all)| {
            all.iter_mut().map(move |each| (name.as_str(), &mut each.symbol))
        });
        all.filter(move |(_, symbol)| symbol.kind == kind)
    }

    /// Gives a name a meaning beside those that it has. A repeat only adds what it knows besides.
    pub(crate) fn define(&mut self, name: &str, symbol: Symbol, origin: Option<Origin>) {
        let all = self.0.entry(name.to_owned()).or_default();
        // Kept in this order so that a label file with thousands of `@loop`s reads quickly.
        let key = |symbol: &Symbol| symbol.value % BANK_BYTES;
        let first = all.partition_point(|each| key(&each.symbol) < key(&symbol));
        let end = all.partition_point(|each| key(&each.symbol) <= key(&symbol));
        match all[first..end].iter_mut().find(|each| each.symbol.is_at(&symbol)) {
            Some(Definition { symbol: known, .. }) => {
                known.file_offset = known.file_offset.or(symbol.file_offset);
                if known.size.is_none() {
                    (known.size, known.width) = (symbol.size, symbol.width);
                    known.is_big_endian = symbol.is_big_endian;
                }
            }
            None => all.insert(end, Definition { symbol, origin, qualified: None }),
        }
    }

    /// Gives a name this meaning alone, as `defl` does.
    pub(crate) fn redefine(&mut self, name: String, symbol: Symbol) {
        self.0.insert(name, vec![Definition { symbol, origin: None, qualified: None }]);
    }

    pub(crate) fn add_missing(&mut self, other: Self) {
        for (name, all) in other.0 {
            self.0.entry(name).or_insert(all);
        }
    }

    /// Gives each meaning of a shared name the first of its qualifiers that is its own.
    pub(crate) fn qualify(&mut self) {
        let shared = self.0.iter().filter(|(_, all)| all.len() > 1);
        let chosen = shared.map(|(name, all)| {
            let mut uses = HashMap::<String, u32>::new();
            all.iter().flat_map(Definition::qualifiers).for_each(|qualifier| {
                *uses.entry(qualifier).or_default() += 1;
            });
            let choose = |each: &Definition| {
                let own = each.qualifiers().filter(|qualifier| uses[qualifier] == 1);
                own.map(|own| format!("{own}::{name}")).find(|name| !self.0.contains_key(name))
            };
            all.iter().map(choose).collect::<Vec<_>>()
        });
        let chosen: Vec<_> = chosen.flatten().collect();
        let shared = self.0.values_mut().filter(|all| all.len() > 1).flatten();
        shared.zip(chosen).for_each(|(each, name)| each.qualified = name);
    }
}

fn only<'a>(mut found: impl Iterator<Item = &'a Definition>) -> Option<Symbol> {
    found.next().filter(|_| found.next().is_none()).map(|each| each.symbol)
}

impl Symbol {
    pub(crate) fn new(value: i64, kind: SymbolKind, file_offset: Option<u32>) -> Self {
        Self { value, kind, file_offset, size: None, width: 1, is_big_endian: false }
    }

    /// Whether both mean one place. A file that gives only offsets has to guess a bank's address.
    pub(crate) fn is_at(&self, other: &Self) -> bool {
        let in_rom = self.value.min(other.value) >= 0x8000;
        let same_address = self.value == other.value;
        match (self.file_offset, other.file_offset) {
            (Some(ours), Some(theirs)) => ours == theirs && (same_address || in_rom),
            (None, None) => same_address,
            _ => same_address || in_rom && (self.value - other.value) % BANK_BYTES == 0,
        }
    }
}

impl Definition {
    /// From the most lasting to the most exact: its file, that file's path, its address, and its
    /// offset in the image.
    fn qualifiers(&self) -> impl Iterator<Item = String> {
        let file = self.origin.as_ref().map(|origin| &origin.file);
        let files = file.into_iter().flat_map(|file| [file.file_stem(), Some(file.as_str())]);
        let as_word = |text: &str| {
            let word = text.replace(|c: char| !c.is_alphanumeric(), "_");
            if word.starts_with(|c: char| c.is_ascii_digit()) { format!("_{word}") } else { word }
        };
        let address = format!("at_{:04X}", self.symbol.value as u32);
        let offset = self.symbol.file_offset.map(|offset| format!("offset_{offset:X}"));
        files.flatten().map(as_word).chain([address]).chain(offset)
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
