//! The ZX Spectrum and the NES behind one interface: boot an image, run it, observe it.
//!
//! This crate knows addresses, not symbols or manifests. [`Machine`] is a trait object so that the
//! emulators, which are generic, are compiled here and nowhere else.

mod boot;
mod cases;
mod fault;
mod input;
mod interruption;
mod measure;
mod meter;
mod model;
pub mod nes;
mod observe;
mod sound;
pub mod spectrum;
mod stack;
mod table;
mod trail;
mod twin;
mod unknown;

pub use boot::{Boot, BootError, Emulation, Probes};
pub use cases::{CasePlace, CaseProbe};
pub use fault::{Fault, FaultKind};
pub use input::{Buttons, Device, Input, InputError, Keys};
pub use measure::{
    CallCycles, CyclesByLocation, FrameCost, FrameSummary, Measurements, Profile, Spent, Timeline,
};
pub use model::{Capability, Cpu, Description, Medium, Model, Region, RegionKind, Timing};
pub use observe::{BasicReport, BasicValue, Location, NesVideo, Picture};
pub use sound::{Listening, SAMPLE_RATE, Sound};
pub use stack::Reserved;
pub use trail::{NearMiss, Site, Trail, Turn};
pub use twin::{Counterpart, IndexProbe, Twin};
pub use unknown::{Unknown, Use, Variation, find_dependences};

/// A machine that is switched on. Get one from [`Model::boot`].
pub trait Machine: Send {
    /// Runs until the first of the things in `until` happens, or the program crashes.
    fn run(&mut self, until: &Until<'_>) -> Stop;

    /// From now on holds just these buttons (on that pad) or keys.
    ///
    /// A device that is not among the model's [`Description::inputs`] is ignored.
    fn hold(&mut self, input: Input);

    /// The number of the last frame whose sample point has passed; 0 before the first.
    ///
    /// NES frame k is sampled at scanline 240 of the k-th picture drawn with rendering on. Spectrum
    /// frames count from the end of the tape. Either way start-up time does not move them.
    fn frame(&self) -> u32;

    /// The emulated time used so far, in display periods, on the scale of [`Until::deadline`].
    fn elapsed(&self) -> u32;

    /// Whether frames count already, though the program has yet to set itself up.
    fn is_starting(&self) -> bool {
        false
    }

    /// The instruction that the CPU will execute next.
    fn location(&self) -> Location;

    /// Reads a byte as the CPU would see it, with no side effect.
    fn peek(&self, address: u16) -> u8;

    /// Writes a byte of RAM. Returns `false`, and changes nothing, if `address` is not RAM.
    #[must_use]
    fn poke(&mut self, address: u16, value: u8) -> bool;

    /// Whether a tape is playing to the program, or has only paused between two blocks.
    fn is_loading(&self) -> bool {
        false
    }

    /// The blocks of a tape that have not been played.
    fn blocks_left(&self) -> usize {
        0
    }

    /// As [`Machine::peek`], but from the bank of RAM that `at` names, paged in or not.
    fn peek_at(&self, at: Location) -> u8 {
        self.peek(at.address)
    }

    /// The same for [`Machine::poke`].
    #[must_use]
    fn poke_at(&mut self, at: Location, value: u8) -> bool {
        self.poke(at.address, value)
    }

    /// The last complete picture. Pixels are only computed when this is called.
    fn picture(&mut self) -> Picture;

    /// What has been played since the last call. It is empty without [`Boot::listening`].
    fn take_sound(&mut self) -> Sound;

    /// The faults seen so far, in order; each kind at most once for each location.
    fn faults(&self) -> &[Fault];

    /// Frame costs, and what the [`Probes`] have counted so far.
    fn measurements(&self) -> Measurements;

    /// The first use of each [`Unknown`], in order within each kind. A [`Machine::peek`] counts as
    /// a read. Hand these to [`find_dependences`].
    fn uses(&self) -> Vec<Use>;

    /// What the program has done since the last call. It is empty without [`Probes::trail`].
    fn take_trail(&mut self) -> Trail;

    /// A copy that goes on by itself from here. It leaves a trail, and has no pictures or sound.
    fn fork(&self) -> Box<dyn Machine>;

    /// Roughly how much memory a fork takes. The figure is the same on any computer.
    fn fork_bytes(&self) -> usize;

    /// Present if the model has [`Capability::Basic`], and so on for the others.
    fn basic(&self) -> Option<&dyn Basic> {
        None
    }

    fn basic_mut(&mut self) -> Option<&mut dyn Basic> {
        None
    }

    fn text_screen(&self) -> Option<&dyn TextScreen> {
        None
    }

    fn tile_video(&self) -> Option<&dyn TileVideo> {
        None
    }

    fn blanking(&self) -> Option<&dyn Blanking> {
        None
    }

    fn reset_button(&mut self) -> Option<&mut dyn ResetButton> {
        None
    }
}

/// Sinclair BASIC, in a running machine.
pub trait Basic {
    /// A variable, such as `result` or `a$`, if it exists.
    fn variable(&self, name: &str) -> Option<BasicValue>;

    /// Changes a numeric variable. Returns `false` if it does not exist.
    #[must_use]
    fn set_variable(&mut self, name: &str, value: i32) -> bool;

    /// The number of the line that is running, or that ran last.
    fn line(&self) -> Option<u16>;

    /// Whether the program is over, so that keys go to the editor.
    fn has_stopped(&self) -> bool;

    /// Whether it is over and the stock ROM only waits for a key, so that nothing of the program can
    /// run again until one is pressed.
    fn is_at_rest(&self) -> bool;

    /// The memory that the variables take.
    fn variable_bytes(&self) -> usize;
}

/// A screen whose font is known.
pub trait TextScreen {
    /// The picture read as text, a line for each character row.
    fn text(&self) -> String;
}

/// A picture that is made of tiles and sprites.
pub trait TileVideo {
    /// Sprite memory, palette and nametables.
    fn video(&self) -> NesVideo;
}

/// A picture that the program can turn off, which stops the count of frames.
pub trait Blanking {
    /// Whether the picture is off now.
    fn is_blank(&self) -> bool;

    /// All that the CPU will see at the next frame, if that comes within so many display periods
    /// with the input as it is. The machine does not move.
    fn memory_at_next_frame(&self, periods: u32) -> Option<Vec<u8>>;

    /// Whether this is RAM that nothing has written since power-on.
    fn holds_junk(&self, address: u16) -> bool;
}

pub trait ResetButton {
    /// Starts the program again with memory as it is. Frames and time go on counting.
    fn press(&mut self);
}

/// When [`Machine::run`] returns: at the first of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Until<'a> {
    /// The sample point of this frame. If it has passed, the machine does not run.
    pub frame: Option<u32>,
    /// The CPU is about to execute one of these. Running again from there goes on to the next
    /// arrival.
    pub locations: &'a [Location],
    /// [`Basic`] stops with a report.
    pub basic_stop: bool,
    /// The limit in emulated time: the value of [`Machine::elapsed`] at which to give up. It counts
    /// display periods (1/60 s or 1/50 s) whether or not anything is drawn, but not those during
    /// which a tape plays, since a tape ends by itself.
    pub deadline: u32,
}

impl Until<'_> {
    /// Nothing but the deadline; fill in the rest with `..`.
    pub const fn deadline(deadline: u32) -> Self {
        Self { frame: None, locations: &[], basic_stop: false, deadline }
    }
}

/// Why [`Machine::run`] returned. [`Machine::location`] tells where the CPU is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    /// [`Until::frame`] was reached.
    Frame,
    /// The CPU reached the entry of [`Until::locations`] with this index.
    Location(usize),
    /// BASIC stopped, with any report: an error report is also among [`Machine::faults`].
    Basic(BasicReport),
    /// The program cannot go on. The fault is also among [`Machine::faults`].
    Crashed(Fault),
    /// [`Until::deadline`] came first.
    OutOfTime,
}
