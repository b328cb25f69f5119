//! The 48K and 128K ZX Spectrums, their tapes and snapshots, and their BASIC.

pub mod basic;
mod beeps;
mod board;
mod calls;
mod chipset;
mod deck;
mod faults;
mod interrupts;
mod keyboard;
mod listener;
mod listing;
mod machine;
mod meter;
mod missing_banks;
mod patches;
mod rom;
mod sandbox;
mod screen;
mod shortcuts;
mod snapshot;
mod step;
mod tape;
mod tracking;
mod unknowns;
mod watch;

pub use chipset::{BANK_BYTES, PAGED_START};
pub use patches::find_stores;
pub use rom::{RAM_START, Rom, RomError};
pub use snapshot::{Snapshot, SnapshotError};
pub use tape::{Load, LoadKind, MAX_TAPE_BLOCKS, MAX_TAPE_BYTES, SYSTEM_AREA, Tape, TapeError};

use self::chipset::{Chips48, Chips128, Chipset};
use crate::{Boot, Capability, Cpu, Description, Device, Medium, Region, RegionKind};

/// A running 48K Spectrum.
pub type Spectrum = machine::Spectrum<Chips48>;
/// A running 128K Spectrum.
pub type Spectrum128 = machine::Spectrum<Chips128>;

pub(crate) static SPECTRUM_48K: Description = Description {
    name: Chips48::NAME,
    title: "the Spectrum",
    cpu: Cpu::Z80,
    memory: &[
        Region { addresses: 0..=0x3FFF, kind: RegionKind::SystemRom, bank_bytes: None },
        Region { addresses: rom::RAM_START..=0xFFFF, kind: RegionKind::Ram, bank_bytes: None },
    ],
    timing: Chips48::TIMING,
    inputs: &[Device::Keys, Device::Pad1],
    // The ROM takes a key for the same press until it has been up for five frames.
    frames_per_press: 5,
    medium: Medium::Tape,
    images: &["tap", "tzx", "sna", "z80"],
    capabilities: &[Capability::Basic, Capability::TextScreen, Capability::Joystick],
    // BASIC is slow, and the Spectrum is quick to emulate.
    patience_seconds: 300,
    system_rom: Some(Rom::stock),
    emulator: ("spectrusty", "0.4"),
    boot: |_, boot| Ok(Box::new(Spectrum::boot(boot)?)),
    objection: objection::<Chips48>,
};

pub(crate) static SPECTRUM_128K: Description = Description {
    name: Chips128::NAME,
    title: "the 128K Spectrum",
    memory: &[
        Region { addresses: 0..=0x3FFF, kind: RegionKind::SystemRom, bank_bytes: None },
        Region { addresses: rom::RAM_START..=0xBFFF, kind: RegionKind::Ram, bank_bytes: None },
        Region {
            addresses: PAGED_START..=0xFFFF,
            kind: RegionKind::Ram,
            bank_bytes: Some(BANK_BYTES as u32),
        },
    ],
    timing: Chips128::TIMING,
    system_rom: Some(Rom::stock_128k),
    boot: |_, boot| Ok(Box::new(Spectrum128::boot(boot)?)),
    objection: objection::<Chips128>,
    ..SPECTRUM_48K
};

fn objection<C: Chipset>(boot: &Boot<'_>) -> Option<String> {
    match Snapshot::parse(boot.image, boot.extension) {
        Some(snapshot) => Some(snapshot.ok()?.require_model(C::NAME).err()?.to_string()),
        None => Some(Tape::parse(boot.image).ok()?.for_model(C::NAME).err()?.to_string()),
    }
}
