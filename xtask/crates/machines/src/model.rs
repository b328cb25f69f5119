//! The one description of each machine. Other crates ask it, and never ask which machine it is.

use std::fmt;
use std::ops::{Deref, RangeInclusive};

use crate::{Boot, BootError, Device, Machine, nes, spectrum};

/// A machine that can be emulated. It dereferences to its [`Description`].
#[derive(Clone, Copy)]
pub struct Model(&'static Description);

impl Model {
    pub const SPECTRUM: Self = Self(&spectrum::SPECTRUM_48K);
    pub const SPECTRUM_128K: Self = Self(&spectrum::SPECTRUM_128K);
    pub const NES: Self = Self(&nes::NES_NTSC);
    pub const NES_PAL: Self = Self(&nes::NES_PAL);
    pub const ALL: [Self; 4] = [Self::SPECTRUM, Self::SPECTRUM_128K, Self::NES, Self::NES_PAL];

    /// Switches the machine on with the cartridge in, or types `LOAD ""` and plays the tape. When
    /// this returns the program is in memory, and none of it has run.
    pub fn boot(self, boot: &Boot<'_>) -> Result<Box<dyn Machine>, BootError> {
        (self.boot)(self, boot)
    }

    /// Why the image is not for this model, if it says itself that it is for another.
    pub fn objection(self, boot: &Boot<'_>) -> Option<String> {
        (self.objection)(boot)
    }
}

/// Everything that is known about a model without running it.
pub struct Description {
    /// Its name in manifests and records.
    pub name: &'static str,
    /// What a sentence calls it, such as "the NES".
    pub title: &'static str,
    pub cpu: Cpu,
    /// What the CPU sees, in order of address. Devices are left out.
    pub memory: &'static [Region],
    pub timing: Timing,
    /// A step's `hold` and `press` use the first unless they say otherwise.
    pub inputs: &'static [Device],
    /// For how many frames a button has to be down, and then up, for a program to notice.
    pub frames_per_press: u32,
    pub medium: Medium,
    /// The extensions of the images that it runs. A build from source writes the first.
    pub images: &'static [&'static str],
    pub capabilities: &'static [Capability],
    /// The emulated seconds that one wait of a run may take, unless the manifest says otherwise.
    pub patience_seconds: u32,
    /// The ROM that is built into it, if it has one.
    pub system_rom: Option<fn() -> spectrum::Rom>,
    /// The library that emulates it and its version, for the evidence.
    pub emulator: (&'static str, &'static str),
    pub(crate) boot: PowerSwitch,
    pub(crate) objection: fn(&Boot<'_>) -> Option<String>,
}

type PowerSwitch = fn(Model, &Boot<'_>) -> Result<Box<dyn Machine>, BootError>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cpu {
    Z80,
    /// The NES's, which has no decimal mode.
    Mos6502,
}

/// How a program reaches the machine, which decides how it is packaged and sized.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Tape,
    Cartridge,
}

/// Something that only some machines have. Each but the last is a trait of a running [`Machine`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Capability {
    /// [`Basic`](crate::Basic)
    Basic,
    /// [`TextScreen`](crate::TextScreen)
    TextScreen,
    /// [`TileVideo`](crate::TileVideo)
    TileVideo,
    /// [`Blanking`](crate::Blanking). Programs for such a machine are written to finish every frame
    /// in time.
    Blanking,
    /// [`ResetButton`](crate::ResetButton)
    ResetButton,
    /// Its pad is a joystick, with only [`Buttons::JOYSTICK`](crate::Buttons::JOYSTICK).
    Joystick,
}

pub struct Region {
    pub addresses: RangeInclusive<u16>,
    pub kind: RegionKind,
    /// The smallest part of it that can be switched for another, if any can.
    pub bank_bytes: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RegionKind {
    Ram,
    SystemRom,
    /// Present on some cartridges.
    CartridgeRam,
    CartridgeRom,
}

/// In ticks of the master clock, from which both the CPU and the picture are timed.
pub struct Timing {
    pub clocks_per_second: u32,
    pub clocks_per_cycle: u32,
    pub clocks_per_frame: u32,
}

impl Description {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// `None` for a device, or for nothing.
    pub fn region_at(&self, address: u16) -> Option<&Region> {
        self.memory.iter().find(|region| region.addresses.contains(&address))
    }

    pub fn kind_at(&self, address: u16) -> Option<RegionKind> {
        self.region_at(address).map(|region| region.kind)
    }

    /// Whether some of its RAM can be switched for other RAM.
    pub fn has_ram_banks(&self) -> bool {
        self.memory.iter().any(|it| it.kind == RegionKind::Ram && it.bank_bytes.is_some())
    }

    /// Display periods in a second, rounded.
    pub const fn frames_per_second(&self) -> u32 {
        let Timing { clocks_per_second, clocks_per_frame, .. } = self.timing;
        (clocks_per_second + clocks_per_frame / 2) / clocks_per_frame
    }

    /// The CPU's cycles in a display period, rounded down.
    pub const fn cycles_per_frame(&self) -> u64 {
        (self.timing.clocks_per_frame / self.timing.clocks_per_cycle) as u64
    }
}

impl Cpu {
    /// What its programmers call its cycles.
    pub const fn cycles(self) -> &'static str {
        match self {
            Self::Z80 => "T-states",
            Self::Mos6502 => "cycles",
        }
    }
}

impl Deref for Model {
    type Target = Description;

    fn deref(&self) -> &Description {
        self.0
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Model {}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
