//! Everything that has an address: variables, tables, registers and code. The IR and the machine
//! code share one table, so a symbol keeps its identity from lowering to the listing.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(NonZeroU32);

impl SymbolId {
    pub fn at(index: usize) -> SymbolId {
        SymbolId(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Two private bytes that hold an address. They are neighbours, here and in page zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pointer(SymbolId);

impl Pointer {
    pub fn starting_at(low: SymbolId) -> Pointer {
        Pointer(low)
    }

    pub fn low(self) -> SymbolId {
        self.0
    }

    pub fn high(self) -> SymbolId {
        SymbolId::at(self.0.index() + 1)
    }

    pub fn bytes(self) -> [SymbolId; 2] {
        [self.low(), self.high()]
    }
}

#[derive(Debug, Clone)]
pub struct Symbol {
    /// The name in the assembly. Empty for temporaries and jump targets, which are numbered last.
    pub name: String,
    pub storage: Storage,
    /// Bytes; 0 for a label.
    pub size: u16,
    /// The NMI, the hardware or an unknown pointer sees it, so each access happens, once and in order.
    pub volatile: bool,
    /// It must be in page zero, as a pointer must. The rest of page zero goes to what is used most.
    pub zero_page: bool,
    /// It is a local that other functions reach, through `var` parameters.
    pub lent: bool,
    /// The pointer that it is a byte of.
    pub pointer: Option<Pointer>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// A variable of the program. Always allocated, and zero at power-on.
    Global,
    /// Private to one call of one function, and overlaid with other functions' locals.
    Local,
    /// A variable of the runtime. Allocated only if code refers to it, and zero at power-on.
    Runtime,
    /// The page that sprite DMA copies. Allocated only if code refers to it.
    Oam,
    /// A hardware register or another address that is known already.
    Fixed(u16),
    /// A label in code or on a table.
    Rom,
}

impl Storage {
    /// What the runtime's reset leaves in the byte at this offset, if it is RAM that reset sets.
    pub fn power_on_value(self, offset: usize) -> Option<u8> {
        match self {
            // Every fourth byte is a sprite's Y, and this one hides it.
            Storage::Oam if offset.is_multiple_of(4) => Some(0xFF),
            Storage::Oam | Storage::Global | Storage::Runtime => Some(0),
            Storage::Local | Storage::Fixed(_) | Storage::Rom => None,
        }
    }
}

impl Symbol {
    /// The runtime's tables have no size, and so have any byte.
    pub fn has_byte(&self, offset: i16) -> bool {
        self.size == 0 || u16::try_from(offset).is_ok_and(|offset| offset < self.size)
    }

    pub fn new(name: impl Into<String>, storage: Storage, size: u16) -> Symbol {
        let volatile = matches!(storage, Storage::Fixed(_));
        Symbol {
            name: name.into(),
            storage,
            size,
            volatile,
            zero_page: false,
            lent: false,
            pointer: None,
        }
    }
}

#[derive(Debug, Default, Clone)]
pub struct Symbols {
    list: Vec<Symbol>,
    by_name: FxHashMap<String, SymbolId>,
}

impl Symbols {
    /// Adds a symbol. A name that is taken gets a number, so users' names can never collide.
    pub fn add(&mut self, mut symbol: Symbol) -> SymbolId {
        let id = SymbolId::at(self.list.len());
        if !symbol.name.is_empty() {
            while self.by_name.contains_key(&symbol.name) {
                symbol.name = format!("{}_{}", symbol.name, id.index());
            }
            self.by_name.insert(symbol.name.clone(), id);
        }
        self.list.push(symbol);
        id
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.by_name.get(name).copied()
    }

    /// The routine or table of this name, whether or not it has been defined yet.
    pub fn label(&mut self, name: &str) -> SymbolId {
        self.find(name).unwrap_or_else(|| self.add(Symbol::new(name, Storage::Rom, 0)))
    }

    /// A jump target with no name of its own.
    pub fn fresh_label(&mut self) -> SymbolId {
        self.add(Symbol::new("", Storage::Rom, 0))
    }

    pub fn temporary(&mut self) -> SymbolId {
        self.add(Symbol::new("", Storage::Local, 1))
    }

    pub fn pointer(&mut self, name: &str) -> Pointer {
        let pointer = Pointer(SymbolId::at(self.list.len()));
        for name in [name.to_owned(), format!("{name}_high")] {
            self.add(Symbol { pointer: Some(pointer), ..Symbol::new(name, Storage::Local, 1) });
        }
        pointer
    }

    /// Whether only the function that owns it can read or change it, and only by name.
    pub fn is_private(&self, id: SymbolId) -> bool {
        matches!(self[id], Symbol { storage: Storage::Local, size: 1, lent: false, .. })
    }

    /// Whether merely reading it may have an effect.
    pub fn is_hardware(&self, id: SymbolId) -> bool {
        matches!(self[id].storage, Storage::Fixed(_))
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        (0..).map(SymbolId::at).zip(&self.list)
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.list[id.index()]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.list[id.index()]
    }
}

/// A byte that is known before the program runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Immediate {
    Number(u8),
    /// The low byte of a symbol's address plus an offset.
    Low(SymbolId, i16),
    /// The high byte of a symbol's address plus an offset.
    High(SymbolId, i16),
}

impl Immediate {
    pub fn symbol(self) -> Option<SymbolId> {
        match self {
            Immediate::Number(_) => None,
            Immediate::Low(symbol, _) | Immediate::High(symbol, _) => Some(symbol),
        }
    }
}

/// Where a piece of code came from. It survives inlining, so costs go to the routine as written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Origin {
    /// The label of the routine.
    pub routine: SymbolId,
    /// The Pascal source line; 0 in the runtime.
    pub line: u32,
}
