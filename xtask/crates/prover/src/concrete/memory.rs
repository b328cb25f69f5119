//! Memory for one call after another: undeclared bytes are made up as they are read, and writes
//! are undone, so a call costs only what it touches.

use std::cell::{Cell, RefCell};

use super::cores::Pins;
use crate::image::{ADDRESSES, Kind};
use crate::{Contract, Image};

/// A byte of memory as it stands in the present call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Set(u8),
    Unknown,
    Device,
}

#[derive(Clone)]
pub(super) struct Memory<'a> {
    image: &'a Image,
    bytes: Box<[Byte; ADDRESSES]>,
    writable: Vec<bool>,
    /// Whether the routine that is running may write all RAM.
    pub is_all_writable: bool,
    undo: Vec<(u16, Byte)>,
    /// Makes up the unknown bytes. Without it they hold what was loaded.
    pub junk_seed: Option<u64>,
    pub device_seed: Cell<u64>,
    /// Whether a device, or an instruction that no proof can follow, has had a say in the call.
    pub doubtful: Cell<bool>,
    /// The unknown bytes that were read.
    pub guessed: RefCell<Vec<(u16, u8)>>,
    /// What the present instruction wrote that only the stack can excuse.
    pub undeclared_writes: Vec<u16>,
}

impl<'a> Memory<'a> {
    pub fn new(contract: &Contract<'a>) -> Self {
        let image = contract.image;
        let mut bytes = Box::new([Byte::Unknown; ADDRESSES]);
        let mut writable = vec![false; ADDRESSES];
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = match image.kind(index as u16) {
                Kind::Io => Byte::Device,
                Kind::Ram | Kind::Data => Byte::Unknown,
                _ => Byte::Set(image.byte(index as u16)),
            };
        }
        // What is unsorted may be code, which junk would wreck.
        let declared = contract.constants.union(&contract.varying);
        for &address in declared.filter(|address| image.kind(**address) != Kind::Unsorted) {
            bytes[usize::from(address)] = contract.known(address).map_or(Byte::Unknown, Byte::Set);
        }
        contract.writable.iter().for_each(|address| writable[usize::from(*address)] = true);
        let (undo, device_seed, doubtful, guessed, undeclared_writes) = Default::default();
        Self {
            image,
            bytes,
            writable,
            is_all_writable: false,
            undo,
            junk_seed: None,
            device_seed,
            doubtful,
            guessed,
            undeclared_writes,
        }
    }

    #[inline]
    pub fn reset(&mut self) {
        self.undo_to(0);
        self.doubtful.set(false);
        self.guessed.get_mut().clear();
        self.undeclared_writes.clear();
    }

    /// How many writes there are to undo.
    pub fn writes(&self) -> usize {
        self.undo.len()
    }

    /// Undoes all but the first `writes`.
    #[inline]
    pub fn undo_to(&mut self, writes: usize) {
        for (address, byte) in self.undo.drain(writes..).rev() {
            self.bytes[usize::from(address)] = byte;
        }
    }

    /// Sets a byte until the next reset, even in ROM.
    #[inline]
    pub fn poke(&mut self, address: u16, value: u8) {
        let before = std::mem::replace(&mut self.bytes[usize::from(address)], Byte::Set(value));
        self.undo.push((address, before));
    }

    /// The byte at an address, if it has a value that could be an instruction.
    #[inline]
    pub fn code(&self, address: u16) -> Option<u8> {
        match self.bytes[usize::from(self.image.canonical(address))] {
            Byte::Set(value) => Some(value),
            Byte::Unknown if self.image.kind(address) == Kind::Code => {
                Some(self.image.byte(address))
            }
            _ => None,
        }
    }

    #[cold]
    fn guess(&self, address: u16) -> u8 {
        let junk = |seed: u64| fastrand::Rng::with_seed(seed ^ u64::from(address)).u8(..);
        let value = self.junk_seed.map_or_else(|| self.image.byte(address), junk);
        let mut guessed = self.guessed.borrow_mut();
        // A loop that waits on a byte would otherwise fill memory with it.
        if guessed.len() < ADDRESSES {
            guessed.push((address, value));
        }
        value
    }
}

impl Pins for Memory<'_> {
    #[inline(always)]
    fn read(&self, address: u16) -> u8 {
        let address = self.image.canonical(address);
        match self.bytes[usize::from(address)] {
            Byte::Set(value) => value,
            Byte::Unknown => self.guess(address),
            Byte::Device => self.read_port(),
        }
    }

    #[inline]
    fn write(&mut self, address: u16, value: u8) {
        let address = self.image.canonical(address);
        match self.image.kind(address) {
            Kind::Io => {}
            Kind::Rom => self.doubtful.set(true),
            kind => {
                self.poke(address, value);
                if !(self.writable[usize::from(address)] || self.is_all_writable && kind.is_ram()) {
                    self.undeclared_writes.push(address);
                }
            }
        }
    }

    #[cold]
    fn read_port(&self) -> u8 {
        self.doubtful.set(true);
        let mut rng = fastrand::Rng::with_seed(self.device_seed.get());
        let value = rng.u8(..);
        self.device_seed.set(rng.get_seed());
        value
    }
}
