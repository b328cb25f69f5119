//! What a build gives: the image, and everything known about what is in it.

mod banks;
pub(crate) mod flow;
mod names;
mod places;
mod probed;
mod symbols;
mod variables;

use std::ops::Range;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

pub(crate) use banks::{RAM_BANKS, bank_at, bank_offset};
pub(crate) use probed::Probed;
pub(crate) use symbols::{Definition, Origin};
pub use symbols::{Symbol, SymbolKind, Symbols};
pub(crate) use variables::{Constant, MAX_NUMBER_BYTES};
pub use variables::{Field, Type, Variable};

use crate::{Dependencies, Diagnostic, Input, Language, Machine};

/// A built program. What its inputs cannot tell is `None` or empty.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Artifact {
    /// The machine that it is for.
    pub machine: Machine,
    /// What its source is written in.
    pub language: Language,
    /// Where the image was written, relative to the project if it is inside.
    pub path: Utf8PathBuf,
    /// The bytes of the image's file.
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
    /// The extension of that file's format.
    pub(crate) format: String,
    /// Whether the source has its own way into memory: a snapshot, or a tape that it lays out.
    pub(crate) loads_itself: bool,
    /// The program inside the image.
    pub payload: Payload,
    /// What the CPU sees once the program is loaded. Switchable banks and BASIC are left out.
    pub memory: Vec<Block>,
    /// All the banks of RAM once it is loaded, if its labels name any.
    #[serde(with = "serde_bytes")]
    pub(crate) banks: Vec<u8>,

    /// Its labels and constants.
    pub symbols: Symbols,
    /// A Pascal program's globals, by their names in the source.
    pub variables: Vec<Variable>,
    /// A Pascal program's constants, and its enumerations' members.
    pub(crate) constants: Vec<Constant>,
    /// A Pascal program's font, to read its screen with.
    pub(crate) glyphs: Vec<(char, retro_art::Pattern)>,
    /// In order of address, like `lines`, `routines` and `segments`.
    pub instructions: Option<Vec<Instruction>>,
    /// The source line of each stretch of bytes.
    pub lines: Vec<Line>,
    /// The files that `lines` refers to.
    pub files: Vec<Utf8PathBuf>,
    /// Everything from one non-local label to the next, data too. For Pascal, its own routines.
    pub(crate) routines: Vec<Extent>,
    pub(crate) segments: Vec<Segment>,
    /// What it takes of a cartridge and of RAM.
    pub sizes: Sizes,

    /// The identity of the manifest's `source`, with line ends read as LF.
    pub(crate) source_sha256: Option<String>,
    /// Every file that was read, in order of path.
    pub inputs: Vec<Input>,
    pub(crate) tools: Vec<Tool>,
    /// What the build had to say, though it succeeded.
    pub warnings: Vec<Diagnostic>,
    /// For the cache of anything worked out from this artifact.
    pub(crate) dependencies: Dependencies,
    /// Whether nothing had changed, so nothing was built.
    #[serde(skip)]
    pub cached: bool,
}

/// The program without its packaging.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Payload {
    /// Spectrum machine code; for a tape with several code blocks, the largest. For a snapshot,
    /// the RAM that the CPU sees, and then the other banks.
    Code {
        /// Where it loads.
        origin: u16,
        /// The code and its data.
        bytes: Vec<u8>,
    },
    /// A tokenised BASIC listing.
    Basic {
        /// As the ROM stores them.
        bytes: Vec<u8>,
    },
    /// A cartridge's PRG and CHR.
    Cartridge {
        /// The PRG, then the CHR.
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
}

/// Bytes at a CPU address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// Where the first byte is.
    pub address: u16,
    /// What is there.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Otherwise it is RAM that was loaded, which the program can change.
    pub rom: bool,
}

/// One machine instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    /// Where it starts.
    pub address: u16,
    /// In bytes.
    pub length: u8,
    /// The base cost: a branch untaken, no page crossed.
    pub cycles: u8,
}

/// The bytes that one source line produced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Line {
    /// Where the first byte is.
    pub address: u16,
    /// How many bytes there are.
    pub length: u32,
    /// Where the bytes are in the image, which tells banks apart. Only cartridges have one,
    /// and the 128K Spectrum's paged addresses.
    pub file_offset: Option<u32>,
    /// An index into [`Artifact::files`].
    pub file: u32,
    /// Counted from 1.
    pub line: u32,
}

/// A named stretch of code or data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub name: String,
    pub address: u16,
    pub length: u32,
    /// As for [`Line`].
    pub file_offset: Option<u32>,
    /// How to call it, if it is a Pascal routine that a contract names.
    pub signature: Option<Signature>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Signature {
    pub parameters: Vec<Parameter>,
    /// For a function. Its name is the routine's.
    pub result: Option<Parameter>,
    /// The RAM that it uses for its locals and temporaries.
    pub scratch: Vec<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub name: String,
    pub ty: Type,
    /// Of each byte, the lowest first. One that the routine never reads has none.
    pub locations: Vec<Option<Location>>,
}

/// Where a byte is passed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Location {
    /// A register or flag, named as in a contract: `a`, `x`, `y`, `carry`.
    Register(String),
    Memory(u16),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Segment {
    pub name: String,
    pub address: u16,
    pub length: u32,
    /// Where its bytes are in the image; nothing for RAM that is only reserved.
    pub file_offset: Option<u32>,
}

/// The static figures of a NES program, as `docs/costs.md` defines them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sizes {
    /// PRG bytes of code and data.
    pub prg_code: Option<u32>,
    /// The same with the six vector bytes.
    pub prg_occupied: Option<u32>,
    /// PRG bytes that are not padding, if nothing tells the exact sizes.
    pub prg_filled: Option<u32>,
    /// The bytes of the program in a snapshot.
    pub snapshot: Option<u32>,
    /// Bytes allocated in page zero.
    pub zero_page: Option<u32>,
    /// Bytes allocated elsewhere, the stack and the OAM page aside.
    pub ram: Option<u32>,
    /// Bytes allocated for the OAM shadow.
    pub oam: Option<u32>,
    /// Bytes of packed collision map.
    pub collision_map: Option<u32>,
    /// The height of the deepest expression.
    pub tree_depth: Option<u32>,
    /// The most temporaries that are alive at once.
    pub max_live_temporaries: Option<u32>,
}

/// A tool that took part in a build.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tool {
    pub name: String,
    pub version: String,
}

impl Payload {
    /// Its bytes, whatever its kind.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Code { bytes, .. } | Self::Basic { bytes } | Self::Cartridge { bytes } => bytes,
        }
    }
}

impl Block {
    /// The addresses that it covers.
    pub fn range(&self) -> Range<u32> {
        range(self.address, self.bytes.len() as u32)
    }
}

impl Segment {
    /// A number that the segments of one bank share: how far the file is from the addresses.
    pub(crate) fn bank(&self) -> Option<u32> {
        Some(self.file_offset?.wrapping_sub(self.address.into()))
    }

    /// Whether both have bytes in one of the 8 KiB windows by which mappers switch PRG.
    pub(crate) fn shares_window(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(Self::range);
        let window = |address: u32| address / retro_machines::nes::PRG_WINDOW_BYTES;
        !ours.is_empty()
            && !theirs.is_empty()
            && window(ours.start.max(theirs.start)) <= window(ours.end.min(theirs.end) - 1)
    }

    /// Its bytes in a cartridge's `image`, at its address.
    pub(crate) fn rom_block(&self, image: &[u8]) -> Option<Block> {
        let bytes = image.get(self.file_offset? as usize..)?.get(..self.length as usize)?;
        Some(Block { address: self.address, bytes: bytes.into(), rom: true })
    }

    pub fn range(&self) -> Range<u32> {
        range(self.address, self.length)
    }
}

fn range(address: u16, length: u32) -> Range<u32> {
    address.into()..u32::from(address).saturating_add(length)
}
