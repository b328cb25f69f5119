//! Gives every variable its address. Page zero goes to what gains most for each byte it takes.

mod frames;
mod start_values;

pub use frames::Frame;
pub use start_values::fill_start_up;

use std::cmp::Reverse;

use crate::m6502::{Address, Item, Mnemonic, Operand, Register, Unit};
use crate::opt::InitialValues;
use crate::symbols::{Storage, SymbolId, Symbols};

pub const PAGE: usize = 0x100;
/// Page one is the stack.
pub const FIRST_FREE_PAGE: usize = 0x200;
pub const RAM_END: usize = 0x800;

/// Bytes that are placed together, and the symbols in them.
#[derive(Debug, Clone, Default)]
pub struct Allocation {
    pub size: usize,
    /// Each with its offset.
    pub members: Vec<(SymbolId, usize)>,
    needs_page_zero: bool,
}

impl Allocation {
    fn add(&mut self, symbol: SymbolId, offset: usize, symbols: &Symbols) {
        self.size = self.size.max(offset + usize::from(symbols[symbol].size));
        self.needs_page_zero |= symbols[symbol].zero_page;
        self.members.push((symbol, offset));
    }
}

#[derive(Debug)]
pub struct Segment {
    pub name: &'static str,
    pub start: usize,
    pub allocations: Vec<Allocation>,
}

impl Segment {
    pub fn size(&self) -> usize {
        self.allocations.iter().map(|allocation| allocation.size).sum()
    }
}

#[derive(Debug)]
pub struct Ram {
    pub zero_page: Segment,
    pub oam: Segment,
    pub other: Segment,
    addresses: Vec<Option<u16>>,
}

/// The variables do not fit.
pub struct RamOverflow {
    pub allocations: Vec<Allocation>,
    pub capacity: usize,
}

pub fn allocate(
    unit: &Unit,
    frames: &[Frame],
    initial: &InitialValues,
    symbols: &Symbols,
) -> Result<Ram, RamOverflow> {
    let gains = page_zero_gains(unit, symbols);
    let (mut oam, mut allocations) = (Vec::new(), Vec::new());
    for (id, symbol) in symbols.iter() {
        let list = match symbol.storage {
            Storage::Global => &mut allocations,
            Storage::Runtime if gains[id.index()].is_some() => &mut allocations,
            Storage::Oam if gains[id.index()].is_some() => &mut oam,
            _ => continue,
        };
        list.push_mut(Allocation::default()).add(id, 0, symbols);
    }
    allocations.extend(frames::overlay(frames, symbols));
    let oam = Segment { name: "OAM", start: FIRST_FREE_PAGE, allocations: oam };
    let other_start = oam.start + oam.size();

    let gain_per_byte = |allocation: &Allocation| {
        let gain = allocation.members.iter().filter_map(|(member, _)| gains[member.index()]);
        gain.sum::<f32>() / allocation.size as f32
    };
    // When RAM is nearly full, only giving page zero to the largest may pack tightly enough.
    let priorities: [&dyn Fn(&Allocation) -> f32; 2] = [&gain_per_byte, &|each| each.size as f32];
    let room = RAM_END - other_start;
    let Some(chosen) = priorities.iter().find_map(|by| choose_page_zero(&allocations, by, room))
    else {
        return Err(RamOverflow { allocations, capacity: PAGE + room });
    };

    let mut set_bytes = vec![0; symbols.count()];
    initial.iter().for_each(|(place, _)| set_bytes[place.symbol.index()] += 1);
    let segment = |name, start, in_page_zero: bool| {
        let placed = allocations.iter().zip(&chosen).filter(|(_, chosen)| **chosen == in_page_zero);
        let mut allocations: Vec<Allocation> = placed.map(|(each, _)| each.clone()).collect();
        // Bytes with starting values go together, so that one loop can copy them.
        allocations
            .sort_by_key(|each| Reverse(set_bytes[each.members[0].0.index()] * PAGE / each.size));
        Segment { name, start, allocations }
    };
    let (zero_page, other) = (segment("ZEROPAGE", 0, true), segment("BSS", other_start, false));
    let mut addresses: Vec<Option<u16>> = symbols
        .iter()
        .map(|(_, symbol)| match symbol.storage {
            Storage::Fixed(address) => Some(address),
            _ => None,
        })
        .collect();
    for segment in [&zero_page, &oam, &other] {
        let mut start = segment.start;
        for allocation in &segment.allocations {
            for &(member, offset) in &allocation.members {
                addresses[member.index()] = Some((start + offset) as u16);
            }
            start += allocation.size;
        }
    }
    Ok(Ram { zero_page, oam, other, addresses })
}

/// For each symbol that is used, the bytes and cycles that page zero would save.
fn page_zero_gains(unit: &Unit, symbols: &Symbols) -> Vec<Option<f32>> {
    let mut gains = vec![None; symbols.count()];
    for line in unit.routines.iter().flat_map(|routine| &routine.lines) {
        let Item::Instruction(_, operand) = line.item else { continue };
        let Some(symbol) = operand.symbol() else { continue };
        *gains[symbol.index()].get_or_insert(0.0) += match operand {
            Operand::Memory(Address { index: None, .. }) => 1.0 + line.weight,
            Operand::Memory(Address { index: Some(Register::X), .. }) => 1.0,
            _ => 0.0,
        };
    }
    for symbol in unit.tables.iter().flat_map(|table| &table.bytes).filter_map(|byte| byte.symbol())
    {
        gains[symbol.index()].get_or_insert(0.0);
    }
    gains
}

/// Which allocations go in page zero, if the others then fit in `room`.
fn choose_page_zero(
    allocations: &[Allocation],
    priority: &dyn Fn(&Allocation) -> f32,
    mut room: usize,
) -> Option<Vec<bool>> {
    let rank =
        |each: &Allocation| if each.needs_page_zero { f32::INFINITY } else { priority(each) };
    let mut order: Vec<(f32, usize)> = allocations.iter().map(rank).zip(0..).collect();
    order.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (mut chosen, mut free) = (vec![false; allocations.len()], PAGE);
    for (_, position) in order {
        let Allocation { size, needs_page_zero, .. } = allocations[position];
        chosen[position] = needs_page_zero || size <= free;
        let space = if chosen[position] { &mut free } else { &mut room };
        *space = space.checked_sub(size)?;
    }
    Some(chosen)
}

impl Ram {
    /// The address of anything but a label.
    pub fn address(&self, symbol: SymbolId) -> Option<u16> {
        self.addresses.get(symbol.index()).copied().flatten()
    }

    /// The address that an operand starts from, where its symbol is in page zero and it is not.
    /// The assembler would wrongly take such a sum for page zero.
    pub fn address_past_page_zero(&self, address: Address) -> Option<u16> {
        let base = self.address(address.symbol).filter(|&base| usize::from(base) < PAGE)?;
        Some(base.wrapping_add_signed(address.offset)).filter(|&sum| usize::from(sum) >= PAGE)
    }

    /// The bytes that a line assembles to.
    pub fn size_of(&self, item: Item) -> usize {
        let Item::Instruction(mnemonic, operand) = item else { return 0 };
        match operand {
            Operand::None => 1,
            Operand::Immediate(_) | Operand::Indirect(_) => 2,
            Operand::Memory(_) if mnemonic.is_branch() => 2,
            Operand::Memory(address) => {
                let has_short_form = address.index != Some(Register::Y)
                    || matches!(mnemonic, Mnemonic::Ldx | Mnemonic::Stx);
                let in_page_zero =
                    self.address(address.symbol).is_some_and(|base| usize::from(base) < PAGE)
                        && self.address_past_page_zero(address).is_none();
                if has_short_form && in_page_zero { 2 } else { 3 }
            }
        }
    }
}
