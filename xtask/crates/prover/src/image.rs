//! What is at each address when a routine is called.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::Cpu;

pub(crate) const ADDRESSES: usize = 0x10000;

/// A machine's memory with a program in it.
#[derive(Clone)]
pub struct Image {
    cpu: Cpu,
    kinds: Vec<Kind>,
    bytes: Vec<u8>,
    instructions: Option<Vec<bool>>,
    labels: BTreeSet<u16>,
    changing: BTreeSet<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    /// A device, a bank that can be switched, or nothing.
    Io,
    /// RAM that nothing was loaded into.
    Ram,
    /// Data loaded into RAM, which the program may since have changed.
    Data,
    /// Instructions loaded into RAM.
    Code,
    /// Loaded into RAM by a build that does not say which bytes are instructions.
    Unsorted,
    /// The program's own ROM. A write to it goes to the cartridge's mapper.
    Rom,
    /// The machine's ROM, which is no part of a routine's size.
    SystemRom,
}

impl Image {
    /// A 48K Spectrum with this ROM.
    pub fn spectrum(rom: &[u8]) -> Self {
        let mut image = Self::empty(Cpu::Z80);
        image.add_ram(0x4000..=0xFFFF);
        image.load(0, rom, Kind::SystemRom);
        image
    }

    /// A NES with no cartridge.
    pub fn nes() -> Self {
        let mut image = Self::empty(Cpu::Mos6502);
        image.add_ram(0..=0x1FFF);
        image
    }

    pub fn add_ram(&mut self, range: RangeInclusive<u16>) {
        range.for_each(|address| self.kinds[usize::from(address)] = Kind::Ram);
    }

    pub fn load_rom(&mut self, address: u16, bytes: &[u8]) {
        self.load(address, bytes, Kind::Rom);
    }

    pub fn load_ram(&mut self, address: u16, bytes: &[u8]) {
        self.load(address, bytes, Kind::Unsorted);
    }

    /// Says, after loading, which bytes are instructions. Without this, a loaded byte counts as an
    /// instruction once it is executed.
    pub fn set_instructions(&mut self, addresses: impl IntoIterator<Item = u16>) {
        let mut instructions = vec![false; ADDRESSES];
        addresses.into_iter().for_each(|address| instructions[usize::from(address)] = true);
        for (kind, is_instruction) in self.kinds.iter_mut().zip(&instructions) {
            if *kind == Kind::Unsorted {
                *kind = if *is_instruction { Kind::Code } else { Kind::Data };
            }
        }
        self.instructions = Some(instructions);
    }

    /// Says, last of all, which loaded bytes the program writes. They are unknown, even if they are
    /// instructions or a contract calls them constants.
    pub fn set_changing(&mut self, addresses: impl IntoIterator<Item = u16>) {
        for address in addresses {
            if matches!(self.kind(address), Kind::Code | Kind::Unsorted | Kind::Data) {
                self.kinds[usize::from(address)] = Kind::Data;
                self.changing.insert(address);
            }
        }
    }

    pub(crate) fn is_changing(&self, address: u16) -> bool {
        self.changing.contains(&address)
    }

    /// Labels mark where one routine or table ends and the next begins.
    pub fn set_labels(&mut self, addresses: impl IntoIterator<Item = u16>) {
        self.labels = addresses.into_iter().collect();
    }

    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    pub fn is_ram(&self, address: u16) -> bool {
        self.kind(address).is_ram()
    }

    /// The NES has its 2 KiB of RAM four times over.
    #[inline]
    pub(crate) fn canonical(&self, address: u16) -> u16 {
        if self.cpu == Cpu::Mos6502 && address < 0x2000 { address & 0x7FF } else { address }
    }

    #[inline]
    pub(crate) fn kind(&self, address: u16) -> Kind {
        self.kinds[usize::from(address)]
    }

    /// What was loaded, or 0.
    pub(crate) fn byte(&self, address: u16) -> u8 {
        self.bytes[usize::from(address)]
    }

    /// Whether the byte is part of one of the program's instructions, if the build says.
    pub fn is_instruction(&self, address: u16) -> Option<bool> {
        self.instructions.as_ref().map(|instructions| instructions[usize::from(address)])
    }

    pub(crate) fn is_label(&self, address: u16) -> bool {
        self.labels.contains(&address)
    }

    /// The addresses from this one to the next label, or to the end of what was loaded.
    pub(crate) fn extent(&self, address: u16) -> impl Iterator<Item = u16> {
        let continues = |next: &u16| !self.is_label(*next) && self.kind(*next).is_loaded();
        std::iter::once(address).chain((address..=u16::MAX).skip(1).take_while(continues))
    }

    fn empty(cpu: Cpu) -> Self {
        let (kinds, bytes) = (vec![Kind::Io; ADDRESSES], vec![0; ADDRESSES]);
        Self {
            cpu,
            kinds,
            bytes,
            instructions: None,
            labels: BTreeSet::new(),
            changing: BTreeSet::new(),
        }
    }

    fn load(&mut self, address: u16, bytes: &[u8], kind: Kind) {
        for (address, byte) in (usize::from(address)..ADDRESSES).zip(bytes) {
            (self.kinds[address], self.bytes[address]) = (kind, *byte);
        }
    }
}

impl Kind {
    pub(crate) fn is_loaded(self) -> bool {
        !matches!(self, Self::Io | Self::Ram)
    }

    pub(crate) fn is_ram(self) -> bool {
        !matches!(self, Self::Io | Self::Rom | Self::SystemRom)
    }

    pub(crate) fn is_loaded_data(self) -> bool {
        matches!(self, Self::Data | Self::Unsorted)
    }
}
