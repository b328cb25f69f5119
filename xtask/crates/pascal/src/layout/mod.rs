//! Gives every variable its address. Page zero goes to what gains most for each byte it takes.

mod frames;
mod page_zero;
mod pages;
mod start_values;

pub use frames::Frame;
pub use pages::{Loads, order_code};
pub use start_values::fill_start_up;

use std::cmp::Reverse;
use std::ops::Range;

use crate::external;
use crate::hir::{Variable, VariableKind};
use crate::m6502::{Address, Item, Operand, Register, Unit};
use crate::opt::InitialValues;
use crate::symbols::{Storage, SymbolId, Symbols};

pub const PAGE: usize = 0x100;
/// Page one is the stack.
pub const FIRST_FREE_PAGE: usize = 0x200;
pub const RAM_END: usize = 0x800;
/// How much less of page zero is asked for at each new try.
const PAGE_ZERO_RETREAT: usize = 8;

/// Bytes that are placed together, and the symbols in them.
#[derive(Debug, Clone, Default)]
pub struct Allocation {
    pub size: usize,
    /// Each with its offset. There are none in a gap.
    pub members: Vec<(SymbolId, usize)>,
    needs_page_zero: bool,
}

impl Allocation {
    fn add(&mut self, symbol: SymbolId, offset: usize, symbols: &Symbols) {
        self.size = self.size.max(offset + usize::from(symbols[symbol].size));
        self.needs_page_zero |= symbols[symbol].zero_page || symbols[symbol].pointer.is_some();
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
    variables: &[Variable],
    symbols: &Symbols,
) -> Result<Ram, RamOverflow> {
    let gains = page_zero_gains(unit, symbols);
    let (mut oam, mut opening, mut allocations) = (Vec::new(), Vec::new(), Vec::new());
    for (id, symbol) in symbols.iter() {
        let list = match symbol.storage {
            Storage::Global if symbol.name == external::RAM => &mut opening,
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

    let taken = absolute_variables(variables);
    let free = |area: Range<usize>| area.filter(|at| !taken[*at]).count();
    let Some(rest_start) = start_on_a_page(&mut opening, other_start, &taken) else {
        let capacity = free(0..PAGE) + free(other_start..RAM_END);
        return Err(RamOverflow { allocations: [opening, allocations].concat(), capacity });
    };
    let (in_page_zero, room) = (free(0..PAGE), free(rest_start..RAM_END));
    let worth: Vec<f32> = (allocations.iter())
        .map(|each| each.members.iter().filter_map(|(member, _)| gains[member.index()]).sum())
        .collect();
    let mut set_bytes = vec![0; symbols.count()];
    initial.iter().for_each(|(place, _)| set_bytes[place.symbol.index()] += 1);
    let loads = Loads::of(unit.routines.iter().flat_map(|routine| &routine.lines));
    let segments = |chosen: Vec<bool>| {
        let segment = |name, area: Range<usize>, in_page_zero: bool| {
            let placed = allocations.iter().zip(&chosen).filter(|(_, it)| **it == in_page_zero);
            let mut placed: Vec<Allocation> = placed.map(|(each, _)| each.clone()).collect();
            // Bytes with starting values go together, so that one loop can copy them.
            placed.sort_by_key(|it| Reverse(set_bytes[it.members[0].0.index()] * PAGE / it.size));
            let set = placed.partition_point(|it| set_bytes[it.members[0].0.index()] > 0);
            let start = area.start + placed[..set].iter().map(|each| each.size).sum::<usize>();
            loads.order_variables(&mut placed[set..], start, symbols);
            Some(Segment { name, start: area.start, allocations: fit(placed, area, &taken)? })
        };
        Some((segment("ZEROPAGE", 0..PAGE, true)?, segment("BSS", rest_start..RAM_END, false)?))
    };
    // An absolute variable can split page zero into stretches that cannot all be filled.
    let placed = (0..=in_page_zero)
        .rev()
        .step_by(PAGE_ZERO_RETREAT)
        .map_while(|capacity| page_zero::choose(&allocations, &worth, capacity, room));
    let Some((zero_page, rest)) = placed.filter_map(segments).next() else {
        let capacity = in_page_zero + free(other_start..RAM_END);
        return Err(RamOverflow { allocations: [opening, allocations].concat(), capacity });
    };
    opening.extend(rest.allocations);
    let other = Segment { start: other_start, allocations: opening, ..rest };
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

/// For each byte of RAM, whether the program has put an absolute variable there.
fn absolute_variables(variables: &[Variable]) -> Vec<bool> {
    let mut taken = vec![false; RAM_END];
    for variable in variables {
        if let VariableKind::Absolute(address) = variable.kind {
            taken.iter_mut().skip(address.into()).take(variable.size).for_each(|it| *it = true);
        }
    }
    taken
}

/// The variables of external routines start on a page, as some sound engines require. Puts a gap
/// before them if that takes one, and gives the address that follows them.
fn start_on_a_page(opening: &mut Vec<Allocation>, first: usize, taken: &[bool]) -> Option<usize> {
    let size: usize = opening.iter().map(|allocation| allocation.size).sum();
    let is_free = |&at: &usize| taken.get(at..at + size).is_some_and(|it| !it.contains(&true));
    let start = (first..RAM_END).step_by(PAGE).find(is_free)?;
    if start > first {
        opening.insert(0, Allocation { size: start - first, ..Allocation::default() });
    }
    Some(start + size)
}

/// Keeps their order, but for those that are put off because what is taken is in their way.
fn fit(
    mut waiting: Vec<Allocation>,
    area: Range<usize>,
    taken: &[bool],
) -> Option<Vec<Allocation>> {
    let (mut placed, mut address) = (Vec::<Allocation>::new(), area.start);
    if taken[area.clone()].contains(&true) {
        waiting.sort_by_key(|each| Reverse(each.size));
    }
    while !waiting.is_empty() {
        let free = taken.get(address..area.end)?.iter().take_while(|&&taken| !taken).count();
        let before = address;
        for fitting in waiting.extract_if(.., |each| {
            let fits = address + each.size <= before + free;
            address += if fits { each.size } else { 0 };
            fits
        }) {
            placed.push(fitting);
        }
        if !waiting.is_empty() {
            let next = (before + free..area.end).find(|&at| !taken[at])?;
            placed.push(Allocation { size: next - address, ..Allocation::default() });
            address = next;
        }
    }
    Some(placed)
}

impl Ram {
    /// The address of anything but a label.
    pub fn address(&self, symbol: SymbolId) -> Option<u16> {
        self.addresses.get(symbol.index()).copied().flatten()
    }

    /// The address that an operand starts from, where its symbol is in page zero and it is not.
    /// X wraps round within the page, which still reaches the symbol. Y does not, and the assembler
    /// would wrongly take such a sum for page zero.
    pub fn address_past_page_zero(&self, address: Address) -> Option<u16> {
        let base = self.address(address.symbol).filter(|&base| usize::from(base) < PAGE)?;
        let sum =
            Some(base.wrapping_add_signed(address.offset)).filter(|&it| usize::from(it) >= PAGE)?;
        Some(if address.index == Some(Register::X) { sum & 0xFF } else { sum })
    }

    /// The bytes that a line assembles to.
    pub fn size_of(&self, item: Item) -> usize {
        let Item::Instruction(mnemonic, operand) = item else { return 0 };
        let in_page_zero = matches!(operand, Operand::Memory(address)
            if self.address(address.symbol).is_some_and(|base| usize::from(base) < PAGE)
                && self.address_past_page_zero(address).is_none_or(|start| usize::from(start) < PAGE));
        if mnemonic.is_branch() { 2 } else { mnemonic.cost(operand, in_page_zero).0.into() }
    }
}
