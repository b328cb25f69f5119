//! The hardware: the library's Z80 and ULA, with a tape recorder plugged in.

use std::any::Any;
use std::borrow::Cow;
use std::cell::Cell;
use std::num::NonZeroU16;
use std::sync::{LazyLock, Mutex};

use spectrusty::clock::{VFrameTsCounter, VideoTs};
use spectrusty::memory::{MemoryKind, ZxMemory};
use spectrusty::video::{Video, VideoFrame};
use spectrusty::z80emu::{Clock, Cpu, CpuDebugFn, Io, Memory, Z80NMOS};

use super::chipset::{BANK_BYTES, Chips48, Chips128, Chipset, PAGED_START, paging};
use super::deck::Deck;
use super::missing_banks::MissingBanks;
use super::rom::{RAM_START, Rom, editor_rom, routine};
use crate::Location;

/// The stock ROM is waiting for a key after 85 frames.
const MAX_BOOT_FRAMES: u64 = 500;
const MIC: u8 = 1 << 3;
pub(super) const SPEAKER: u8 = 1 << 4;
pub(super) const EAR: u8 = 1 << 6;
/// The 128K holds its interrupt for four T-states more than the library does.
const INTERRUPT_T_STATES_128K: i16 = 36;
/// The address lines that the 128K's paging register wants low.
const PAGING_LINES: u16 = 0x8002;
/// A Kempston interface answers when A5 to A7 are low. The ULA has the even ports.
pub(super) const JOYSTICK_LINES: u16 = 0b1110_0001;

pub(super) type Beam<C> = VFrameTsCounter<<C as Video>::VideoFrame, <C as Video>::Contention>;

#[derive(Clone)]
pub(super) struct Board<C: Chipset> {
    pub cpu: Z80NMOS,
    pub bus: Bus<C>,
    /// The position in the frame, which is the clock: it decides memory contention.
    pub beam: Beam<C>,
}

#[derive(Clone, Default)]
pub(super) struct Bus<C> {
    pub ula: C,
    pub deck: Deck,
    pub traffic: Traffic,
    /// Whether the last value sent to the ULA had MIC set and the speaker clear.
    pub has_only_mic: bool,
    /// What the data bus holds while an interrupt is acknowledged.
    pub at_interrupt: u8,
    /// What the Kempston interface gives.
    pub joystick: u8,
    /// On the 48K, once the program has tried to page.
    pub missing_banks: Option<Box<MissingBanks>>,
    /// T-states from power-on to the start of this frame.
    frame_start: u64,
    /// Whether this step used the paging port, which decides what memory is contended.
    has_paged: bool,
}

// SAFETY: the library's paged memory is not `Send` because it has pointers, and may have an `Rc`
// for an add-on's ROM. The pointers lead only into a box that the same value owns, and no such ROM
// is ever attached.
#[expect(unsafe_code)]
unsafe impl<C: Chipset> Send for Bus<C> {}

/// The CPU's latest uses of the bus, opcode fetches aside.
#[derive(Clone, Default)]
pub(super) struct Traffic {
    /// Of a word, the low byte. The library reads through a shared reference.
    pub read: Cell<Option<u16>>,
    /// The latest first.
    pub written: [Option<u16>; 2],
    /// The port, and what it gave.
    pub port_read: Option<(u16, u8)>,
    pub ula_written: Option<u8>,
    pub has_used_port: bool,
}

impl<C: Chipset> Board<C> {
    /// A machine that has been switched on and is waiting for a key, unless its ROM never does.
    pub fn booted(rom: &Rom) -> Option<Self> {
        static STOCK_48K: LazyLock<Mutex<Option<Board<Chips48>>>> =
            LazyLock::new(|| Board::boot(&Rom::stock()).into());
        // The library's paged memory cannot pass between threads.
        thread_local!(static STOCK_128K: Option<Board<Chips128>> = Board::boot(&Rom::stock_128k()));
        let copy = |board: &dyn Any| board.downcast_ref::<Option<Self>>()?.clone();
        match (rom.is_stock(), C::IS_128K) {
            (false, _) => Self::boot(rom),
            (true, false) => copy(&*STOCK_48K.lock().ok()?),
            (true, true) => STOCK_128K.with(|board| copy(board)),
        }
    }

    fn boot(rom: &Rom) -> Option<Self> {
        let mut board = Self::switched_on(rom);
        let waiting = if C::IS_128K { editor_rom::WAIT_KEY } else { routine::KEY_INPUT };
        (0..MAX_BOOT_FRAMES).any(|_| board.run_frame_to(waiting)).then_some(board)
    }

    pub fn switched_on(rom: &Rom) -> Self {
        let mut bus = Bus::<C> { at_interrupt: u8::MAX, ..Bus::default() };
        bus.ula.memory_mut().rom_mut().copy_from_slice(rom.bytes());
        Board { cpu: Z80NMOS::new(), beam: bus.ula.current_video_clock(), bus }
    }

    pub fn run_frame(&mut self) {
        self.begin_frame_if_due();
        while !self.beam.is_eof() {
            self.step();
        }
    }

    /// Runs until `address` is next, or else to the end of the frame, and says whether it is.
    pub fn run_frame_to(&mut self, address: u16) -> bool {
        self.begin_frame_if_due();
        while !self.beam.is_eof() {
            self.step();
            if self.cpu.get_pc() == address {
                return true;
            }
        }
        false
    }

    /// Executes one instruction or index prefix, or takes an interrupt.
    #[inline]
    pub fn step(&mut self) {
        // The breaks that this bus can cause are HALT, which the CPU remembers, and paging.
        let _ = self.cpu.execute_next(&mut self.bus, &mut self.beam, None::<CpuDebugFn>);
        self.follow_paging();
    }

    /// The same for a CPU that is neither halted nor about to be interrupted. Gives the opcode.
    #[inline(always)]
    pub fn execute(&mut self) -> u8 {
        let Self { cpu, bus, beam } = self;
        let pc = cpu.get_pc();
        cpu.inc_r();
        let opcode = bus.read_opcode(pc, cpu.get_ir(), beam.add_m1(pc));
        cpu.set_pc(pc.wrapping_add(1));
        let _ = cpu.execute_instruction(bus, beam, None::<CpuDebugFn>, opcode);
        self.follow_paging();
        opcode
    }

    /// Whether the next step takes an interrupt.
    #[inline]
    pub fn interrupt_due(&mut self) -> bool {
        self.beam.vc == 0 && self.bus.is_irq(self.beam.as_timestamp()) && self.cpu.is_irq_allowed()
    }

    /// The ULA keeps a finished frame's picture until the machine runs again.
    pub fn begin_frame_if_due(&mut self) {
        if self.beam.is_eof() {
            self.beam = self.bus.ula.prepare_next_frame(self.beam);
            self.bus.frame_start += C::FRAME_T_STATES;
        }
    }

    /// T-states since power-on.
    #[inline]
    pub fn now(&self) -> u64 {
        self.bus.time_at(self.beam.as_timestamp())
    }

    /// The 64 KiB as BASIC sees them: on the 128K, with its own ROM and bank 0.
    pub fn basic_memory(&self) -> Cow<'_, [u8]> {
        let memory = self.bus.ula.memory_ref();
        if !C::IS_128K {
            return memory.mem_ref().into();
        }
        let ram = |bank: usize| &memory.ram_ref()[bank * BANK_BYTES..][..BANK_BYTES];
        [&memory.rom_ref()[BANK_BYTES..], ram(5), ram(2), ram(0)].concat().into()
    }

    /// The four quarters of memory as the CPU sees them now.
    pub fn pages(&self) -> [&[u8]; 4] {
        let memory = self.bus.ula.memory_ref();
        std::array::from_fn(|page| match C::IS_128K {
            true => memory.page_ref(page as u8).expect("the 128K has four pages"),
            false => &memory.mem_ref()[page * BANK_BYTES..][..BANK_BYTES],
        })
    }

    /// All the RAM: from `$4000` on the 48K, and in order of bank on the 128K.
    pub fn ram(&self) -> &[u8] {
        self.bus.ula.memory_ref().ram_ref()
    }

    pub fn ram_mut(&mut self) -> &mut [u8] {
        self.bus.ula.memory_mut().ram_mut()
    }

    /// Where in [`Self::ram`] an address is now, unless it is in the ROM.
    #[inline]
    pub fn ram_offset(&self, address: u16) -> Option<usize> {
        if !C::IS_128K {
            return address.checked_sub(RAM_START).map(usize::from);
        }
        let (page, offset) = (address / BANK_BYTES as u16, usize::from(address) % BANK_BYTES);
        match self.bus.ula.memory_ref().page_bank(page as u8) {
            Ok((MemoryKind::Ram, bank)) => Some(bank * BANK_BYTES + offset),
            _ => None,
        }
    }

    /// An address with the bank that is paged in there, where there is a choice.
    #[inline]
    pub fn locate(&self, address: u16) -> Location {
        let is_paged = C::IS_128K && address >= PAGED_START;
        let offset = is_paged.then(|| self.ram_offset(address)).flatten();
        Location { address, rom_offset: offset.map(|offset| offset as u32) }
    }

    /// Whether the ROM that is paged in is the one that both models have.
    #[inline]
    pub fn has_basic_rom(&self) -> bool {
        !C::IS_128K || matches!(self.bus.ula.memory_ref().page_bank(0), Ok((_, 1)))
    }

    /// The address in a 48K that does what this one does here. The 128K's own chores are all in ROM.
    #[inline]
    pub fn as_48k(&self, address: u16) -> u16 {
        let is_editors = C::IS_128K
            && (editor_rom::IN_RAM.contains(&address)
                || address < RAM_START && !self.has_basic_rom());
        if is_editors { editor_rom::counterpart(address) } else { address }
    }

    pub fn write_port(&mut self, port: u16, value: u8) {
        self.bus.write_io(port, value, self.beam.as_timestamp());
        self.follow_paging();
    }

    #[inline]
    fn follow_paging(&mut self) {
        if C::IS_128K && std::mem::take(&mut self.bus.has_paged) {
            self.beam.contention = self.bus.ula.current_video_clock().contention;
        }
    }

    pub fn peek(&self, address: u16) -> u8 {
        self.bus.read_debug(address)
    }

    pub fn peek_word(&self, address: u16) -> u16 {
        self.bus.ula.memory_ref().read16(address)
    }

    pub fn poke(&mut self, address: u16, bytes: &[u8]) {
        for (offset, &byte) in bytes.iter().enumerate() {
            self.bus.ula.memory_mut().write(address.wrapping_add(offset as u16), byte);
        }
    }

    pub fn poke_word(&mut self, address: u16, word: u16) {
        self.poke(address, &word.to_le_bytes());
    }
}

impl<C: Chipset> Bus<C> {
    #[inline]
    pub fn time_at(&self, at: VideoTs) -> u64 {
        let in_frame = <C::VideoFrame as VideoFrame>::vc_hc_to_tstates(at.vc, at.hc);
        self.frame_start.wrapping_add_signed(in_frame.into())
    }
}

impl<C: Chipset> Io for Bus<C> {
    type Timestamp = VideoTs;
    type WrIoBreak = ();
    type RetiBreak = ();

    #[inline]
    fn is_irq(&mut self, at: VideoTs) -> bool {
        if C::IS_128K {
            return at.vc == 0 && (0..INTERRUPT_T_STATES_128K).contains(&at.hc);
        }
        self.ula.is_irq(at)
    }

    fn irq_data(&mut self, _: u16, _: VideoTs) -> (u8, Option<NonZeroU16>) {
        (self.at_interrupt, None)
    }

    fn read_io(&mut self, port: u16, at: VideoTs) -> (u8, Option<NonZeroU16>) {
        let (mut data, wait) = self.ula.read_io(port, at);
        if port & 1 == 0
            && let Some(high) = self.deck.read(self.time_at(at))
        {
            data = if high { data | EAR } else { data & !EAR };
        } else if port & JOYSTICK_LINES == 1 {
            data = self.joystick;
        }
        // The 128K takes a read of its paging port for a write.
        self.has_paged = C::IS_128K && port & PAGING_LINES == 0;
        (self.traffic.port_read, self.traffic.has_used_port) = (Some((port, data)), true);
        (data, wait)
    }

    fn write_io(&mut self, port: u16, data: u8, at: VideoTs) -> (Option<()>, Option<NonZeroU16>) {
        if port & 1 == 0 {
            self.traffic.ula_written = Some(data);
            self.has_only_mic = data & (MIC | SPEAKER) == MIC;
        } else if !C::IS_128K && port & 0x80FF == paging::PORT & 0xFF {
            self.traffic.written = [None; 2];
            let paged = &self.ula.memory_ref().mem_ref()[PAGED_START.into()..];
            self.missing_banks.get_or_insert_with(|| MissingBanks::new(paged).into()).page(data);
        }
        self.has_paged = C::IS_128K && port & PAGING_LINES == 0;
        self.traffic.has_used_port = true;
        self.ula.write_io(port, data, at)
    }
}

impl<C: Chipset> Memory for Bus<C> {
    type Timestamp = VideoTs;

    #[inline]
    fn read_debug(&self, address: u16) -> u8 {
        self.ula.read_debug(address)
    }

    #[inline]
    fn read_mem(&self, address: u16, at: VideoTs) -> u8 {
        self.traffic.read.set(Some(address));
        self.ula.read_mem(address, at)
    }

    #[inline]
    fn read_mem16(&self, address: u16, at: VideoTs) -> u16 {
        self.traffic.read.set(Some(address));
        self.ula.read_mem16(address, at)
    }

    #[inline(always)]
    fn read_opcode(&mut self, pc: u16, ir: u16, at: VideoTs) -> u8 {
        self.ula.read_opcode(pc, ir, at)
    }

    #[inline(always)]
    fn write_mem(&mut self, address: u16, value: u8, at: VideoTs) {
        self.traffic.written = [Some(address), self.traffic.written[0]];
        self.ula.write_mem(address, value, at);
    }
}
