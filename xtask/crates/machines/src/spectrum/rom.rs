//! The ROMs, and the places in them and in their system variables that we know by name.

use std::sync::{Arc, LazyLock};

use rustzx_core::host::{self, Duration, FrameBuffer, FrameBufferSource, Host, HostContext};
use rustzx_core::zx::machine::ZXMachine;
use rustzx_core::zx::video::colors::{ZXBrightness, ZXColor};
use rustzx_core::{EmulationMode, Emulator, RustzxSettings};
use sha1::{Digest, Sha1};

use super::chipset::paging;

const ROM_BYTES: u16 = 0x4000;
/// The first address above the ROM.
pub const RAM_START: u16 = ROM_BYTES;
const STOCK_SHA1: &str = "5ea7c2b824672e914525d1d5c419d71b84a426a2";
const STOCK_128K_SHA1: &str = "16375d42ea109b47edded7a16028de7fdb3013a1";

/// A Spectrum's ROM. The 128K's is its editor's ROM, and then BASIC's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rom {
    bytes: Arc<[u8]>,
    is_stock: bool,
}

/// A file that cannot be the model's ROM.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this Spectrum's ROM is {expected} bytes long, and this one is {found}")]
pub struct RomError {
    pub expected: usize,
    pub found: usize,
}

impl Rom {
    /// Sinclair's ROM, byte for byte. Amstrad holds its copyright and allows use with emulators.
    pub fn stock() -> Rom {
        static STOCK: LazyLock<Rom> = LazyLock::new(|| Rom::checked(embedded_48k(), STOCK_SHA1));
        STOCK.clone()
    }

    /// The same for the 128K.
    pub fn stock_128k() -> Rom {
        static STOCK: LazyLock<Rom> =
            LazyLock::new(|| Rom::checked(embedded_128k(), STOCK_128K_SHA1));
        STOCK.clone()
    }

    fn checked(bytes: Vec<u8>, sha1: &str) -> Rom {
        let rom = Rom { bytes: bytes.into(), is_stock: true };
        assert_eq!(rom.sha1(), sha1, "rustzx-core no longer carries the stock ROM");
        rom
    }

    /// The user's own ROM, in place of this one.
    pub fn replaced_by(&self, bytes: &[u8]) -> Result<Rom, RomError> {
        if bytes.len() != self.bytes.len() {
            return Err(RomError { expected: self.bytes.len(), found: bytes.len() });
        }
        Ok(Rom { bytes: bytes.into(), is_stock: self.is_stock && *self.bytes == *bytes })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The 16 KiB that are paged in when BASIC calls machine code.
    pub fn basic(&self) -> &[u8] {
        &self.bytes[self.bytes.len() - usize::from(ROM_BYTES)..]
    }

    /// The identity by which Spectrum ROMs are usually listed.
    pub fn sha1(&self) -> String {
        Sha1::digest(&self.bytes).iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn is_stock(&self) -> bool {
        self.is_stock
    }
}

/// Addresses in the stock ROM, under the names that its published disassembly gives them.
pub(super) mod routine {
    pub const START: u16 = 0x0000;
    pub const MASK_INT: u16 = 0x0038;
    pub const KEY_SCAN: u16 = 0x028E;
    pub const LD_BYTES: u16 = 0x0556;
    /// LD-BYTES, with the routines by which it finds edges.
    pub const LOADER: std::ops::Range<u16> = LD_BYTES..0x0605;
    pub const LD_WAIT: u16 = 0x0574;
    pub const LD_EDGE_1: u16 = 0x05E7;
    pub const LD_SAMPLE: u16 = 0x05ED;
    /// Where LD-BYTES returns when BASIC's LOAD has called it for a block of data.
    pub const BLOCK_LOADED: u16 = 0x0805;
    pub const KEY_INPUT: u16 = 0x10A8;
    /// From `NEW`, through the test that wipes RAM, to the copyright message.
    pub const INITIALISATION: std::ops::RangeInclusive<u16> = 0x11B7..=0x12A1;
    /// The editor's call of the syntax checker, and where that returns, error or not.
    pub const CHECK_LINE: u16 = 0x12B4;
    pub const LINE_CHECKED: u16 = 0x12B7;
    /// Where a program ends up, whatever its report.
    pub const MAIN_4: u16 = 0x1303;
    pub const REPORT_PRINTED: u16 = 0x1362;
    pub const REPORT_MESSAGES: u16 = 0x1392;
    /// The interpreter has finished a statement.
    pub const STMT_RET: u16 = 0x1B76;
    /// The interpreter is about to run a line, or the rest of one.
    pub const LINE_USE: u16 = 0x1BBF;
    /// MAKE-ROOM, RECLAIM, and L-STRING, which adds a string's new value.
    pub const MOVING_VARIABLES: [std::ops::Range<u16>; 3] =
        [0x1655..0x1664, 0x19E5..0x19FB, 0x2BC6..0x2BF1];
    /// The jump by which `IF` leaves its line.
    pub const IF_FALSE: u16 = 0x1CFD;
    pub const READ: u16 = 0x1DED;
    /// Where `PAUSE` looks for a key.
    pub const PAUSE_KEY: u16 = 0x1F49;
    /// Makes every assignment, those of `READ` and `INPUT` too.
    pub const LET: u16 = 0x2AFF;
    /// The instruction that reads the port for BASIC's `IN`.
    pub const IN_FUNCTION: u16 = 0x34A8;
    pub const FONT: u16 = 0x3D00;
}

/// Addresses of the system variables.
pub(super) mod system {
    /// The 128K keeps more of them in what was the printer buffer.
    pub const FIRST_128K: u16 = 0x5B00;
    pub const FIRST: u16 = 0x5C00;
    pub const ERR_NR: u16 = 0x5C3A;
    pub const FLAGS: u16 = 0x5C3B;
    pub const ERR_SP: u16 = 0x5C3D;
    pub const PPC: u16 = 0x5C45;
    pub const SUBPPC: u16 = 0x5C47;
    pub const VARS: u16 = 0x5C4B;
    pub const DEST: u16 = 0x5C4D;
    pub const PROG: u16 = 0x5C53;
    pub const E_LINE: u16 = 0x5C59;
    pub const X_PTR: u16 = 0x5C5F;
    pub const WORKSP: u16 = 0x5C61;
    pub const STKBOT: u16 = 0x5C63;
    pub const STKEND: u16 = 0x5C65;
    pub const FLAGX: u16 = 0x5C71;
    pub const RAMTOP: u16 = 0x5CB2;
}

/// Addresses in the 128K's first ROM, which has its menu and its own loop for running BASIC.
pub(super) mod editor_rom {
    use super::routine;

    pub const WAIT_KEY: u16 = 0x3683;
    /// The routines by which one ROM calls the other.
    pub const IN_RAM: std::ops::Range<u16> = 0x5B00..0x5B58;
    /// Each with the routine of the 48K that does the same job.
    pub const COUNTERPARTS: [(u16, u16); 11] = [
        (0x0000, routine::START),
        (0x0038, routine::MASK_INT),
        // The test of RAM, and `NEW`.
        (0x00C7, routine::START),
        (0x019D, routine::START),
        (0x0321, routine::MAIN_4),
        (0x03BB, routine::REPORT_PRINTED),
        (0x1821, routine::STMT_RET),
        (0x1838, routine::CHECK_LINE),
        (0x1870, routine::LINE_USE),
        (0x197B, routine::IF_FALSE),
        (0x19AB, routine::READ),
    ];

    /// An address with no counterpart gives one where nothing is noted.
    pub fn counterpart(address: u16) -> u16 {
        COUNTERPARTS.iter().find(|pair| pair.0 == address).map_or(routine::FONT, |pair| pair.1)
    }
}

/// `rustzx-core` has mended one jump in the NMI handler, which is put back here.
fn embedded_48k() -> Vec<u8> {
    let mut image = paged_rom(&emulator(ZXMachine::Sinclair48K));
    image[0x006D] = 0x20;
    image
}

/// The second ROM shows only once it is paged in, which a snapshot can ask for.
fn embedded_128k() -> Vec<u8> {
    let mut emulator = emulator(ZXMachine::Sinclair128K);
    let editor = paged_rom(&emulator);
    let mut sna = vec![0; 131_103];
    sna[49_181] = paging::BASIC_ROM;
    let snapshot = host::Snapshot::Sna(host::BufferCursor::new(sna));
    emulator.load_snapshot(snapshot).expect("this is a whole snapshot");
    [editor, paged_rom(&emulator)].concat()
}

fn paged_rom(emulator: &Emulator<NoHost>) -> Vec<u8> {
    (0..ROM_BYTES).map(|address| emulator.peek(address)).collect()
}

/// `rustzx-core` shows its ROMs only through a running machine.
fn emulator(machine: ZXMachine) -> Emulator<NoHost> {
    let settings = RustzxSettings {
        machine,
        emulation_mode: EmulationMode::Max,
        tape_fastload_enabled: false,
        kempston_enabled: false,
        mouse_enabled: false,
        load_default_rom: true,
    };
    Emulator::new(settings, NoHost).expect("these settings load no file")
}

/// A host with no screen and no clock, for a machine that never runs.
struct NoHost;

impl Host for NoHost {
    type Context = NoHost;
    type TapeAsset = host::BufferCursor<Vec<u8>>;
    type FrameBuffer = NoHost;
    type EmulationStopwatch = NoHost;
    type IoExtender = host::StubIoExtender;
    type DebugInterface = host::StubDebugInterface;
}

impl HostContext<NoHost> for NoHost {
    fn frame_buffer_context(&self) {}
}

impl FrameBuffer for NoHost {
    type Context = ();

    fn new(_: usize, _: usize, _: FrameBufferSource, (): ()) -> Self {
        NoHost
    }

    fn set_color(&mut self, _: usize, _: usize, _: ZXColor, _: ZXBrightness) {}
}

impl host::Stopwatch for NoHost {
    fn new() -> Self {
        NoHost
    }

    fn measure(&self) -> Duration {
        Duration::ZERO
    }
}
