//! What differs between the models' boards. The emulator is compiled once for each, so the 48K pays
//! nothing for paging.

use spectrusty::audio::{Blep, EarMicOutAudioFrame, FTs};
use spectrusty::bus::VFNullDevice;
use spectrusty::bus::ay::Ay3_891xMelodik;
use spectrusty::chip::ula::{UlaControlExt, UlaPAL};
use spectrusty::chip::ula128::{Ula128, Ula128VidFrame};
use spectrusty::chip::{ControlUnit, EarIn, MemoryAccess};
use spectrusty::clock::VideoTs;
use spectrusty::memory::Memory48k;
use spectrusty::peripherals::KeyboardInterface;
use spectrusty::peripherals::ay::AyRegister;
use spectrusty::video::{Video, VideoFrame};
use spectrusty::z80emu::{Io, Memory};

use crate::Timing;

pub type Chips48 = UlaPAL<Memory48k>;
/// The library calls an AY on the 128K's ports a Melodik, after the add-on that copied them.
pub type Ay = Ay3_891xMelodik<VFNullDevice<Ula128VidFrame>>;
pub type Chips128 = Ula128<Ay>;

/// The size of a bank of RAM, and of ROM.
pub const BANK_BYTES: usize = 0x4000;
/// Where the 128K shows the bank of RAM that is paged in.
pub const PAGED_START: u16 = 0xC000;

/// The bits of the 128K's paging register.
pub(super) mod paging {
    pub const PORT: u16 = 0x7FFD;
    pub const BANK: u8 = 0b111;
    pub const SHADOW_SCREEN: u8 = 1 << 3;
    pub const BASIC_ROM: u8 = 1 << 4;
    pub const LOCK: u8 = 1 << 5;
}

/// The ULA with its memory, and the AY if there is one.
pub trait Chipset:
    Io<Timestamp = VideoTs, WrIoBreak = (), RetiBreak = ()>
    + Memory<Timestamp = VideoTs>
    + Video<VideoFrame: Send + 'static, Contention: Send + 'static>
    + UlaControlExt
    + MemoryAccess
    + KeyboardInterface
    + EarIn
    + EarMicOutAudioFrame<Steps>
    + Clone
    + Default
    + 'static
{
    const IS_128K: bool;
    /// The model's name in manifests.
    const NAME: &'static str;
    const TIMING: Timing;
    const FRAME_LINES: i16 = <Self::VideoFrame as VideoFrame>::VSL_COUNT;
    const LINE_T_STATES: u64 = <Self::VideoFrame as VideoFrame>::HTS_COUNT as u64;
    const FRAME_T_STATES: u64 = <Self::VideoFrame as VideoFrame>::FRAME_TSTATES_COUNT as u64;

    fn ay(&mut self) -> Option<&mut Ay> {
        None
    }

    fn restore_ay(&mut self, _selected: AyRegister, _values: [u8; 16]) {}
}

impl Chipset for Chips48 {
    const IS_128K: bool = false;
    const NAME: &'static str = "zx-spectrum-48k";
    const TIMING: Timing = Timing {
        clocks_per_second: 14_000_000,
        clocks_per_cycle: 4,
        clocks_per_frame: 4 * Self::FRAME_T_STATES as u32,
    };
}

impl Chipset for Chips128 {
    const IS_128K: bool = true;
    const NAME: &'static str = "zx-spectrum-128k";
    const TIMING: Timing = Timing {
        clocks_per_second: 17_734_475,
        clocks_per_cycle: 5,
        clocks_per_frame: 5 * Self::FRAME_T_STATES as u32,
    };

    fn ay(&mut self) -> Option<&mut Ay> {
        Some(self.bus_device_mut())
    }

    fn restore_ay(&mut self, selected: AyRegister, values: [u8; 16]) {
        let ay = self.bus_device_mut();
        for (register, value) in AyRegister::enumerate().zip(values) {
            ay.ay_io.set(register, value);
        }
        for (register, value) in ay.ay_io.iter_sound_gen_regs() {
            ay.ay_sound.update_register(register, value);
        }
        ay.ay_io.select_port_write(selected.into());
    }
}

/// Each change in the level of the sound, with its time in the frame.
#[derive(Default)]
pub struct Steps(pub Vec<(FTs, i64)>);

impl Blep for Steps {
    type SampleDelta = i16;

    fn add_step(&mut self, _channel: usize, at: FTs, step: i16) {
        self.0.push((at, step.into()));
    }

    // The library's renderers call neither of these.
    fn ensure_frame_time(&mut self, _: u32, _: f64, _: FTs, _: FTs) {}

    fn end_frame(&mut self, _: FTs) -> usize {
        0
    }
}
