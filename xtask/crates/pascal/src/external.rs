//! What a program and the assembly of its `external` routines have to know of each other.
//!
//! The two are assembled apart, so their names cannot clash. The caller finds what the assembly
//! [`Needs`], compiles the program to get its [`Room`], and assembles it there.

use crate::symbols::{Storage, Symbol, SymbolId, Symbols};

const ZERO_PAGE: &str = "assembly_zero_page";
pub(crate) const RAM: &str = "assembly_ram";
/// The label of the arguments that do not fit in registers.
pub const ARGUMENTS: &str = "pascal_arguments";
/// A, X and Y.
pub(crate) const BYTES_IN_REGISTERS: usize = 3;

/// What the assembly takes of RAM, and which of the program's variables it uses.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// Bytes of page zero.
    pub zero_page: u16,
    /// Bytes anywhere.
    pub ram: u16,
    /// Their labels, such as `variable_Score`.
    pub variables: Vec<String>,
}

/// Where the assembly's own variables go, and the addresses that it may use.
#[derive(Debug, Clone, Default)]
pub struct Room {
    /// The start of its bytes of page zero.
    pub zero_page: u16,
    /// The start of its other bytes.
    pub ram: u16,
    /// The variables that it needs, and the arguments that do not fit in registers.
    pub labels: Vec<(String, u16)>,
}

/// Some of the assembly's bytes, in their place in ROM.
#[derive(Debug, Clone)]
pub struct Stretch {
    /// Its segment's name.
    pub name: String,
    /// Where its first byte is.
    pub address: u16,
    /// What it holds.
    pub bytes: Vec<u8>,
}

/// The label that calls of an external routine go to.
pub(crate) fn entry_label(routine: &str) -> String {
    format!("external_{routine}")
}

/// Where the arguments go that do not fit in registers, with room for `count` of them.
pub(crate) fn arguments(count: usize, symbols: &mut Symbols) -> SymbolId {
    let new = Symbol::new(ARGUMENTS, Storage::Global, 0);
    let symbol = symbols.find(ARGUMENTS).unwrap_or_else(|| symbols.add(new));
    symbols[symbol].size = symbols[symbol].size.max(count as u16);
    symbols[symbol].zero_page = true;
    symbol
}

impl Needs {
    /// The assembly's RAM is two more globals, so it is placed, cleared and counted as they are.
    pub(crate) fn reserve(&self, symbols: &mut Symbols) {
        for (name, size) in [(ZERO_PAGE, self.zero_page), (RAM, self.ram)] {
            if size > 0 {
                let zero_page = name == ZERO_PAGE;
                symbols.add(Symbol { zero_page, ..Symbol::new(name, Storage::Global, size) });
            }
        }
    }

    pub(crate) fn room(&self, address_of: impl Fn(&str) -> Option<u16>) -> Room {
        let names = self.variables.iter().map(String::as_str);
        Room {
            zero_page: address_of(ZERO_PAGE).unwrap_or(0),
            ram: address_of(RAM).unwrap_or(0),
            labels: names.filter_map(|name| Some((name.into(), address_of(name)?))).collect(),
        }
    }
}
