//! The NES, NTSC and PAL, emulated by `tetanes-core`.
//!
//! A [`Console`] executes one instruction at a time and takes the short cuts. Everything else here
//! watches its steps from outside, and none of it changes what the program does.

mod burst;
mod calls;
mod cartridge;
mod checks;
mod console;
mod fast_forward;
mod idle;
mod instruction;
mod interrupts;
mod lazy_ppu;
mod listener;
mod mapper_registers;
mod mappers;
mod meter;
mod pictures;
mod raster;
mod reset;
mod taint;
mod tracking;
mod twin;
mod unknowns;
mod variation;

use calls::CallTimer;
pub use cartridge::rom_sizes;
use checks::Checks;
use console::{Change, Console, Step};
use instruction::{Instruction, ram_address};
use interrupts::Interrupts;
use listener::Listener;
use meter::FrameMeter;
use pictures::Pictures;
use raster::Standard;
use tetanes_core::{cpu::instr::Instr, memory::Src};
use twin::Follower;
use unknowns::Unknowns;

use crate::cases::CaseWatch;
use crate::trail::Tracker;
use crate::{
    Blanking, Boot, BootError, Capability, Cpu, Description, Device, Fault, FaultKind, Input,
    Location, Machine, Measurements, Medium, Model, NesVideo, Picture, Region, RegionKind,
    ResetButton, Sound, Stop, TileVideo, Trail, Unknown, Until, Use, Variation,
};

/// The smallest window by which any common mapper switches PRG.
pub const PRG_WINDOW_BYTES: u32 = 0x2000;

/// What a console takes besides its cartridge and its tables, mostly for its pixels.
const CONSOLE_BYTES: usize = 256 << 10;

pub(crate) static NES_NTSC: Description = NTSC;

pub(crate) static NES_PAL: Description = Description {
    name: "nes-pal",
    timing: Standard::Pal.timing(),
    boot: |model, settings| boot(model, Standard::Pal, settings),
    objection: |boot| cartridge::objection(boot.image, Standard::Pal),
    ..NTSC
};

const NTSC: Description = Description {
    name: "nes-ntsc",
    title: "the NES",
    cpu: Cpu::Mos6502,
    memory: &[
        Region { addresses: 0..=0x1FFF, kind: RegionKind::Ram, bank_bytes: None },
        Region { addresses: 0x6000..=0x7FFF, kind: RegionKind::CartridgeRam, bank_bytes: None },
        Region {
            addresses: 0x8000..=0xFFFF,
            kind: RegionKind::CartridgeRom,
            bank_bytes: Some(PRG_WINDOW_BYTES),
        },
    ],
    timing: Standard::Ntsc.timing(),
    inputs: &[Device::Pad1, Device::Pad2],
    // One frame can fall between two polls.
    frames_per_press: 2,
    medium: Medium::Cartridge,
    images: &["nes"],
    capabilities: &[Capability::TileVideo, Capability::Blanking, Capability::ResetButton],
    patience_seconds: 60,
    system_rom: None,
    emulator: ("tetanes-core", "1.0.0"),
    boot: |model, settings| boot(model, Standard::Ntsc, settings),
    objection: |boot| cartridge::objection(boot.image, Standard::Ntsc),
};

fn boot(model: Model, standard: Standard, boot: &Boot<'_>) -> Result<Box<dyn Machine>, BootError> {
    if boot.rom.is_some() {
        return Err(BootError::Rom("the NES has no system ROM to replace".to_owned()));
    }
    let (mut bus, header) = cartridge::power_on(standard, boot)?;
    variation::power_on(&mut bus, &header, &boot.variation);
    let mut console = Console::new(bus, boot);
    Ok(Box::new(Nes {
        listener: Listener::attach(&mut console, boot),
        pictures: Some(Pictures::new(&console, &boot.probes.pictures)),
        tracker: boot.probes.trail.then(Box::default),
        followers: boot
            .probes
            .twins
            .iter()
            .map(|twin| Follower::new(twin.clone(), &console))
            .collect(),
        checks: Checks::new(console.bus(), boot),
        unknowns: Unknowns::new(console.bus(), &header, boot),
        variation: boot.variation.clone(),
        interrupts: Interrupts::new(),
        console,
        meter: FrameMeter::new(model, boot.probes.profile.clone()),
        cases: boot.probes.cases.as_ref().map(CaseWatch::new),
        calls: CallTimer::new(&boot.probes.calls),
        visits: boot.probes.visits.iter().map(|&location| (location, 0)).collect(),
        stopped_at_cycle: None,
    }))
}

struct Nes {
    console: Console,
    /// A fork has none.
    pictures: Option<Pictures>,
    tracker: Option<Box<Tracker>>,
    followers: Vec<Follower>,
    listener: Option<Box<Listener>>,
    unknowns: Unknowns,
    variation: Variation,
    interrupts: Interrupts,
    checks: Checks,
    meter: FrameMeter,
    cases: Option<CaseWatch>,
    calls: CallTimer,
    visits: Vec<(Location, u64)>,
    /// When a run last stopped at a location, so that the next run does not stop there at once.
    stopped_at_cycle: Option<u64>,
}

impl Nes {
    /// Executes one instruction, or returns the crash that prevents it.
    #[inline(always)]
    fn step(&mut self) -> Result<(), Fault> {
        let frame = self.console.frame();
        let instruction = self.console.next_instruction();
        self.checks.before(&instruction, self.console.bus(), &self.unknowns.ram, frame)?;
        let Location { address, rom_offset } = instruction.location;
        if rom_offset.is_none()
            && let Some(from) = self.checks.last_in_rom()
        {
            self.require_ram(address, "the CPU goes to", from, frame);
        }
        self.unknowns.before(&instruction, self.console.bus(), frame);

        let mut probed = self.calls.before(&instruction, self.console.cycle());
        for (location, count) in &mut self.visits {
            if location.matches(instruction.location) {
                *count += 1;
                probed = true;
            }
        }
        if probed {
            self.console.execute_this_lap();
        }

        let is_tracked = self.is_tracked();
        if is_tracked {
            self.track_before_step(instruction);
        }
        let step = self.console.step(&instruction, u64::MAX);
        if is_tracked {
            self.track_after(instruction, step);
        }
        if step.interrupted {
            self.unknowns.ram.push(step.stack_pointer, 3);
        }
        if instruction
            .operand
            .is_some_and(|it| it.address >= 0x2000 && (it.writes || it.address < 0x8000))
        {
            self.after_device(instruction, step, frame);
        }
        if let Some((kind, at, message)) =
            self.interrupts.note(&instruction, &step, self.console.bus())
        {
            self.checks.report(kind, at, frame, message);
        }
        self.checks.after(&instruction, &step, self.console.bus(), frame);
        self.calls.after(&instruction, &step);
        self.meter.note(&instruction, &step, &self.console);
        if let (Some(cases), Some(operand)) = (&mut self.cases, instruction.operand) {
            let address = ram_address(operand.address).unwrap_or(operand.address);
            if operand.reads {
                cases.read(address);
            }
            if operand.writes {
                cases.store(address, self.console.bus().peek(address));
            }
        }
        if let Some(picture) = step.picture_ended {
            self.picture_ended(picture.drawn.then_some(self.console.frame()));
        }
        Ok(())
    }

    /// Rare work takes copies, here and elsewhere, so that the usual step can stay in registers.
    #[inline(never)]
    fn after_device(&mut self, instruction: Instruction, step: Step, frame: u32) {
        let (Some(operand), bus) = (instruction.operand, self.console.bus()) else { return };
        self.unknowns.after_device(&instruction, &operand, &step, bus, frame);
        self.interrupts.note_device(operand.register(), &step);
        if let Some(listener) = &mut self.listener
            && let Some(value) = instruction.stored_register(&bus.cpu)
        {
            listener.written(operand.address, value, bus);
        }
        if operand.writes {
            self.checks.check_write(operand.register(), instruction.location, &step, bus, frame);
        }
        if instruction.starts_oam_dma()
            && let Some(page) = instruction.stored_register(&bus.cpu)
        {
            self.require_ram(u16::from(page) << 8, "sprite DMA reads", instruction.location, frame);
        }
        // The library ignores MMC3's write protection.
        if let Some(old) = step.byte_under_store
            && self.unknowns.cartridge.is_write_protected(operand.address)
        {
            self.change(Change::Poke(operand.address, old));
        }
        if let Some(at) = self.unknowns.video.blacker_than_black.take() {
            let message =
                "the palette is given colour $0D, which some televisions take for a sync pulse";
            self.checks.report(FaultKind::Colour0D, at, frame, message.to_owned());
        }
    }

    /// No value on an open bus would do for code or for sprites, so nothing need be varied.
    fn require_ram(&mut self, address: u16, what: &str, at: Location, frame: u32) {
        if self.unknowns.cartridge.is_missing_ram(address, self.console.bus()) {
            let message = format!("{what} ${address:04X}, where the cartridge has no RAM enabled");
            self.checks.report(FaultKind::OpenBus, at, frame, message);
        }
    }

    /// `frame` is the picture's number, if it was drawn.
    #[inline(never)]
    fn picture_ended(&mut self, frame: Option<u32>) {
        self.unknowns.picture_ended(self.console.bus(), frame, self.console.cycle());
        self.listener.iter_mut().for_each(|it| it.picture_ended(&mut self.console));
        self.pictures.iter_mut().for_each(|it| it.picture_ended(&self.console, frame));
        for byte in std::mem::take(&mut self.unknowns.video.decayed) {
            if let Some(value) = self.variation.get(Unknown::DecayedOam(byte)) {
                self.change(Change::Oam(byte, value));
            }
        }
    }

    #[inline(always)]
    fn reason_to_stop(&mut self, until: &Until<'_>) -> Option<Stop> {
        if until.frame.is_some_and(|frame| self.console.frame() >= frame) {
            return Some(Stop::Frame);
        }
        if let Some(index) = until.locations.iter().position(|at| at.matches(self.location())) {
            let now = Some(self.console.cycle());
            self.console.execute_this_lap();
            if std::mem::replace(&mut self.stopped_at_cycle, now) != now {
                return Some(Stop::Location(index));
            }
        }
        (self.console.pictures() >= until.deadline).then_some(Stop::OutOfTime)
    }

    fn change(&mut self, change: Change) {
        if let Change::Pad(port, buttons) = change
            && self.console.bus().input.joypads[port].buttons.bits() != buttons.0.into()
        {
            self.checks.has_been_played = true;
            self.meter.pad_changes = self.meter.pad_changes.wrapping_add(1);
        }
        self.followers.iter_mut().for_each(|follower| follower.changed(change));
        self.pictures.iter_mut().for_each(|it| it.changed(self.console.cycle(), change));
        self.console.apply(change);
    }
}

impl Machine for Nes {
    fn run(&mut self, until: &Until<'_>) -> Stop {
        // The lap under way may already have passed one of the new places to stop.
        self.console.execute_this_lap();
        let visited = self.visits.iter().map(|(location, _)| location);
        let watched = until.locations.iter().chain(visited).chain(self.calls.entries());
        let watched: Vec<_> = watched.map(|location| location.address).collect();
        let stop = loop {
            if let Some(stop) = self.reason_to_stop(until) {
                break stop;
            }
            if let Err(crash) = self.step() {
                break Stop::Crashed(crash);
            }
            self.burst(&watched);
        };
        self.console.settle();
        self.hear_from_twins(&stop);
        stop
    }

    fn hold(&mut self, input: Input) {
        match input {
            Input::Pad1(buttons) => self.change(Change::Pad(0, buttons)),
            Input::Pad2(buttons) => self.change(Change::Pad(1, buttons)),
            Input::Keys(_) => {}
        }
    }

    fn frame(&self) -> u32 {
        self.console.frame()
    }

    fn elapsed(&self) -> u32 {
        self.console.pictures()
    }

    fn location(&self) -> Location {
        cartridge::locate(self.console.bus(), self.console.bus().cpu.pc)
    }

    fn peek(&self, address: u16) -> u8 {
        self.unknowns.ram.read(address, self.frame(), |used| used);
        self.console.bus().peek(address)
    }

    fn poke(&mut self, address: u16, value: u8) -> bool {
        let is_ram = address < 0x2000 || self.console.bus().memory.prg_writable(address);
        if is_ram {
            self.unknowns.ram.write(address);
            self.change(Change::Poke(address, value));
        }
        is_ram
    }

    fn picture(&mut self) -> Picture {
        match &mut self.pictures {
            Some(pictures) => pictures.draw(self.console.pictures()),
            None => pictures::last_drawn(&self.console),
        }
    }

    fn take_sound(&mut self) -> Sound {
        self.listener.as_mut().map(|it| it.take(&mut self.console)).unwrap_or_default()
    }

    fn faults(&self) -> &[Fault] {
        &self.checks.faults.0
    }

    fn measurements(&self) -> Measurements {
        Measurements {
            visits: self.visits.iter().map(|&(_, count)| count).collect(),
            calls: self.calls.finished(),
            stored_results: self.cases.as_ref().map(CaseWatch::stored).unwrap_or_default(),
            pictures: self.pictures.iter().flat_map(|it| it.digests.taken.clone()).collect(),
            twin_lost_in: self.followers.iter().filter_map(|follower| follower.lost_in).min(),
            sprites_per_line: Some(self.unknowns.video.most_sprites_on_a_line),
            ..self.meter.measurements(&self.console)
        }
    }

    fn uses(&self) -> Vec<Use> {
        self.unknowns.uses()
    }

    fn take_trail(&mut self) -> Trail {
        let peek = |address| self.console.bus().peek(address);
        self.tracker.as_mut().map(|tracker| tracker.take(peek)).unwrap_or_default()
    }

    fn fork(&self) -> Box<dyn Machine> {
        let mut console = self.console.clone();
        console.apu_mut().skip_mixing = true;
        Box::new(Self {
            console,
            pictures: None,
            tracker: Some(Box::default()),
            followers: self.followers.clone(),
            listener: None,
            unknowns: self.unknowns.clone(),
            variation: self.variation.clone(),
            interrupts: self.interrupts.clone(),
            checks: self.checks.clone(),
            meter: self.meter.clone(),
            cases: None,
            calls: self.calls.clone(),
            visits: self.visits.clone(),
            stopped_at_cycle: self.stopped_at_cycle,
        })
    }

    fn fork_bytes(&self) -> usize {
        CONSOLE_BYTES + cartridge::region(self.console.bus(), Src::Chr).end + self.meter.bytes()
    }

    fn tile_video(&self) -> Option<&dyn TileVideo> {
        Some(self)
    }

    fn blanking(&self) -> Option<&dyn Blanking> {
        Some(self)
    }

    fn reset_button(&mut self) -> Option<&mut dyn ResetButton> {
        Some(self)
    }
}

impl ResetButton for Nes {
    fn press(&mut self) {
        let pressed = self.console.cycle();
        self.change(Change::Reset);
        self.meter.restart(pressed, &self.console);
        self.checks.restart(self.console.bus(), self.console.cycle());
        self.unknowns.video.turn_off();
        self.calls.abandon();
        self.listener.iter_mut().for_each(|listener| listener.reset());
        self.interrupts = Interrupts::new();
    }
}

impl Blanking for Nes {
    fn is_blank(&self) -> bool {
        !self.console.is_drawing()
    }

    fn memory_at_next_frame(&self, periods: u32) -> Option<Vec<u8>> {
        let mut ahead = self.console.clone();
        let deadline = ahead.pictures().saturating_add(periods);
        while ahead.frame() == self.console.frame() {
            let instruction = ahead.next_instruction();
            if ahead.pictures() >= deadline || instruction.kind == Instr::HLT {
                return None;
            }
            ahead.step(&instruction, u64::MAX);
        }
        ahead.settle();
        Some((0..=u16::MAX).map(|address| ahead.bus().peek(address)).collect())
    }

    fn holds_junk(&self, address: u16) -> bool {
        ram_address(address).is_some() && !self.unknowns.ram.is_written(address)
    }
}

impl TileVideo for Nes {
    fn video(&self) -> NesVideo {
        let bus = self.console.bus();
        NesVideo {
            oam: *bus.ppu.oamdata,
            palette: std::array::from_fn(|index| bus.ppu_bus_peek(0x3F00 + index as u16)),
            nametables: (0x2000..0x3000).map(|address| bus.ppu_bus_peek(address)).collect(),
            address: bus.ppu.scroll.v & 0x3FFF,
        }
    }
}
