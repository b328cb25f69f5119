//! Where a program has been and what it has touched, for coverage and for guiding a search.

use crate::table::AddressTable;
use crate::{Device, Location};

/// A place in a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Site {
    /// An instruction outside the system ROM.
    Code(Location),
    /// A statement counts from 1. The line as a whole is statement 0.
    Basic { line: u16, statement: u8 },
    /// A probe of the [`Twin`](crate::Twin), by its number.
    Probe(u16),
}

/// How often a conditional jump, call or return went each way. BASIC's `IF` is taken when true.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Turn {
    pub site: Site,
    /// Laps of an idle loop that were stepped over are not counted.
    pub taken: u32,
    pub not_taken: u32,
    /// Whether it ran outside interrupt handlers.
    pub in_main: bool,
}

/// How near the two sides of a comparison came to being equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NearMiss {
    pub instruction: u16,
    /// The address that was last looked up since a branch, or 0. It tells one table entry from the next.
    pub entry: u16,
    /// 255 if they were equal.
    pub nearness: u8,
}

/// What happened since the last trail was taken. A *first* is the first on this machine, which a
/// fork starts afresh.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Trail {
    /// The sites that were reached for the first time.
    pub reached: Vec<Site>,
    pub turns: Vec<Turn>,
    /// The first read of each address by each instruction that computes its address, as
    /// `(instruction, address)`. A few may be missing.
    pub entries: Vec<(u16, u16)>,
    /// Each that is nearer than any before it on this machine. A few may be missing.
    pub near_misses: Vec<NearMiss>,
    /// The bytes that were stored to, with their values now. The stack and the screen are left out.
    pub stored: Vec<(u16, u8)>,
    /// The bytes that, for the first time, were read before they were stored to. A byte that never
    /// is holds nothing from one trail to the next.
    pub carried: Vec<u16>,
    /// By [`Device`], the buttons that the program could have seen.
    pub polled: [u64; Device::ALL.len()],
    /// Whether code outside interrupt handlers looked at any of them, or at what a handler stored.
    pub main_heeds: bool,
}

/// Gathers a [`Trail`].
#[derive(Clone, Default)]
pub(crate) struct Tracker {
    trail: Trail,
    /// How many trails have been taken.
    taken: u32,
    /// Addresses, BASIC lines, probes, and then each 64 KiB of banked memory.
    sites: Vec<AddressTable<SiteUse>>,
    bytes: AddressTable<ByteUse>,
    /// A bit for each hash of an entry.
    entries: AddressTable<u8>,
    last_entry: u16,
    /// By a hash of the instruction and the entry.
    nearest: AddressTable<u8>,
}

#[derive(Clone, Copy, Default)]
struct SiteUse {
    is_reached: bool,
    /// Its place in the trail's turns, counted from 1.
    turn: u32,
}

#[derive(Clone, Copy, Default)]
struct ByteUse {
    /// The last trail that stored to it, counted from 1.
    stored_in: u32,
    is_carried: bool,
    is_from_handler: bool,
}

impl Tracker {
    pub fn take(&mut self, peek: impl Fn(u16) -> u8) -> Trail {
        let mut trail = std::mem::take(&mut self.trail);
        trail.turns.iter().for_each(|turn| self.use_of(turn.site).turn = 0);
        trail.stored.iter_mut().for_each(|(address, value)| *value = peek(*address));
        self.trail.turns.reserve(trail.turns.len());
        self.trail.stored.reserve(trail.stored.len());
        self.taken += 1;
        trail
    }

    #[inline(always)]
    pub fn reach(&mut self, site: Site) {
        if !std::mem::replace(&mut self.use_of(site).is_reached, true) {
            self.trail.reached.push(site);
        }
    }

    #[inline(always)]
    pub fn turn(&mut self, site: Site, is_taken: bool, in_main: bool) {
        self.last_entry = 0;
        let known = match site {
            // A line may have several.
            Site::Basic { .. } => self.trail.turns.iter().position(|turn| turn.site == site),
            _ => (self.use_of(site).turn as usize).checked_sub(1),
        };
        let index = known.unwrap_or_else(|| {
            self.trail.turns.push(Turn { site, taken: 0, not_taken: 0, in_main });
            self.use_of(site).turn = self.trail.turns.len() as u32;
            self.trail.turns.len() - 1
        });
        let turn = &mut self.trail.turns[index];
        let count = if is_taken { &mut turn.taken } else { &mut turn.not_taken };
        *count = count.saturating_add(1);
        turn.in_main |= in_main;
    }

    #[inline(always)]
    pub fn look_up(&mut self, pc: u16, address: u16) {
        self.last_entry = address;
        // Neighbouring entries share a page of the table.
        let hash = (usize::from(pc).wrapping_mul(0x9E37_79B1) >> 7) + usize::from(address);
        let (byte, bit) = (&mut self.entries[hash / 8], 1 << (hash % 8));
        if *byte & bit == 0 {
            *byte |= bit;
            self.trail.entries.push((pc, address));
        }
    }

    #[inline(always)]
    pub fn compare(&mut self, instruction: u16, distance: u8) {
        let (entry, nearness) = (self.last_entry, !distance);
        let nearest = &mut self.nearest[usize::from(instruction) + 7 * usize::from(entry)];
        if nearness > *nearest {
            *nearest = nearness;
            self.trail.near_misses.push(NearMiss { instruction, entry, nearness });
        }
    }

    #[inline(always)]
    pub fn read(&mut self, address: u16, in_main: bool) {
        let byte = &mut self.bytes[address.into()];
        self.trail.main_heeds |= in_main & byte.is_from_handler;
        if !byte.is_carried && byte.stored_in <= self.taken {
            byte.is_carried = true;
            self.trail.carried.push(address);
        }
    }

    #[inline(always)]
    pub fn store(&mut self, address: u16, in_main: bool) {
        let byte = &mut self.bytes[address.into()];
        byte.is_from_handler = !in_main;
        if std::mem::replace(&mut byte.stored_in, self.taken + 1) <= self.taken {
            self.trail.stored.push((address, 0));
        }
    }

    pub fn poll(&mut self, device: Device, buttons: u64, in_main: bool) {
        self.trail.polled[device as usize] |= buttons;
        self.trail.main_heeds |= in_main && buttons != 0;
    }

    #[inline(always)]
    fn use_of(&mut self, site: Site) -> &mut SiteUse {
        let (table, index) = match site {
            Site::Code(Location { address, rom_offset: None }) => (0, address.into()),
            Site::Basic { line, .. } => (1, line.into()),
            Site::Probe(number) => (2, number.into()),
            Site::Code(Location { rom_offset: Some(at), .. }) => (3 + (at >> 16), at as usize),
        };
        if table as usize >= self.sites.len() {
            self.add_tables(table as usize + 1);
        }
        &mut self.sites[table as usize][index]
    }

    #[cold]
    #[inline(never)]
    fn add_tables(&mut self, count: usize) {
        self.sites.resize_with(count, AddressTable::default);
    }
}
