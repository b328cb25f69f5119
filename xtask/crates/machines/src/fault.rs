//! Mistakes that real hardware punishes and most emulators forgive.

use std::fmt;

use crate::Location;

/// A program that has run wild can make one kind of mistake at any number of places.
const MAX_PLACES_OF_A_KIND: usize = 32;

/// One mistake, and where it was first made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The instruction to blame, if there is one.
    pub location: Option<Location>,
    /// The line and statement of the BASIC program to blame, if there is one.
    pub basic_line: Option<(u16, u8)>,
    /// The probe of the [`Twin`](crate::Twin) that saw it, if one did.
    pub probe: Option<u16>,
    /// [`Machine::frame`](crate::Machine::frame) at the time.
    pub frame: u32,
    /// What happened, as a clause in lower case with no full stop.
    pub message: String,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, at: Option<Location>, frame: u32, message: String) -> Self {
        Self { kind, location: at, basic_line: None, probe: None, frame, message }
    }

    /// Whether it is only BASIC's report that the player asked it to stop.
    pub fn is_a_break(&self) -> bool {
        let reports = ["`D BREAK", "`H STOP in INPUT", "`L BREAK"];
        self.kind == FaultKind::BasicError && reports.iter().any(|it| self.message.contains(it))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

/// A run's faults in order, each kind once for each place.
#[derive(Debug, Clone, Default)]
pub(crate) struct FaultLog(pub Vec<Fault>);

impl FaultLog {
    /// Gives the fault as it was first made at that place.
    #[cold]
    pub fn add(&mut self, fault: Fault) -> Fault {
        let of_its_kind = || self.0.iter().filter(|old| old.kind == fault.kind);
        let place = |fault: &Fault| (fault.location, fault.basic_line, fault.probe);
        if let Some(first) = of_its_kind().find(|old| place(old) == place(&fault)) {
            return first.clone();
        }
        if of_its_kind().count() < MAX_PLACES_OF_A_KIND {
            self.0.push(fault.clone());
        }
        fault
    }
}

macro_rules! fault_kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal $advice:literal,)*) => {
        /// The kinds of fault, which a manifest can allow one by one.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum FaultKind {
            $($(#[$doc])* $kind,)*
        }

        impl FaultKind {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$kind),*];

            /// The name that manifests and reports use.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            /// What to do about it.
            pub const fn advice(self) -> &'static str {
                match self {
                    $(Self::$kind => $advice,)*
                }
            }
        }
    };
}

fault_kinds! {
    /// A result depends on what RAM held at power-on.
    PowerOnRam "power-on-ram" "give the variable a value first, or clear RAM at reset",
    /// A picture shows nametable bytes that were never written.
    PowerOnNametable "power-on-nametable"
        "fill every nametable that can be seen, with its attributes, before turning rendering on",
    /// A picture shows a colour that was never set.
    PowerOnPalette "power-on-palette" "write all 32 palette entries before turning rendering on",
    /// A picture shows sprites that were never written.
    PowerOnOam "power-on-oam" "copy all 64 sprites to OAM in the VBlank before the first picture",
    /// A picture shows CHR RAM that was never written.
    PowerOnChr "power-on-chr" "load or clear every tile that can be seen, blank ones too",
    /// A result depends on a mapper register that was never set.
    PowerOnBanks "power-on-banks"
        "at reset, set every bank and the mirroring, from code in the mapper's fixed bank",
    /// A result depends on whether the VBlank flag is set at power-on.
    PowerOnVblank "power-on-vblank" "read $2002 once before waiting for the two VBlanks",
    /// A picture shows sprites that were left in OAM while rendering was off.
    OamDecay "oam-decay" "copy the sprites to OAM again in the VBlank before rendering resumes",
    /// A result depends on a read that nothing answers.
    OpenBus "open-bus" "read only ROM, registers, and RAM that the header declares and the mapper has enabled",
    /// A result depends on a write to a mapper that the ROM fights.
    BusConflict "bus-conflict" "write the bank's number over a ROM byte of the same value, from a table",
    /// A result depends on a read of video memory while the picture is being drawn.
    VideoReadWhileDrawing "video-read-while-drawing" "read during VBlank, or keep a copy in RAM",
    /// Video memory was written while the picture was being drawn.
    VideoWriteWhileDrawing "video-write-while-drawing"
        "write during VBlank, write less in each one, or turn rendering off first",
    /// A PPU register was written while the PPU still ignored writes.
    PpuWarmUp "ppu-warm-up" "after reset, read $2002 once, then wait for two VBlanks",
    /// An interrupt handler changes a register that the interrupted code relies on.
    InterruptRegister "interrupt-register" "save the register as the handler begins, and restore it before it returns",
    /// An interrupt handler disturbs a PPU address that the interrupted code has set.
    InterruptPpuAddress "interrupt-ppu-address"
        "turn NMI off meanwhile, or set a flag that makes the handler leave the PPU alone",
    /// The CPU jammed, or left the program.
    Crash "crash" "check the jump or return that led there, and that pushes match pulls",
    /// The stack ran out, or ran into variables or the screen.
    StackOverflow "stack-overflow"
        "look for endless recursion or a push with no pull, or give the stack more room",
    /// A Pascal array was given an index outside its bounds.
    IndexOutOfRange "index-out-of-range" "test the index first, or make the array longer",
    /// The program has stopped reading its buttons for good. Only a search, or a run that asks, sees this.
    Hang "hang" "find out why the loop there never ends",
    /// The program went back to where it starts at power-on.
    Reset "reset" "check the jump or the interrupt vector that led there",
    /// `halt` with interrupts off, which nothing can end.
    DiHalt "di-halt" "enable interrupts with `ei` first",
    /// The ROM's interrupt handler runs while IY is not at the system variables.
    IyWithInterrupts "iy-with-interrupts" "use `di` until IY is 23610 again, or install a handler of your own",
    /// The I register points into contended memory.
    Snow "snow" "keep I out of contended memory: put the interrupt table between $8000 and $BFFF",
    /// A result depends on the bus holding `$FF` during an IM 2 interrupt.
    ShortIm2Table "short-im2-table" "fill all 257 bytes of the table with one value",
    /// A result differs between issue 2 and issue 3 boards.
    Issue2Keyboard "issue-2-keyboard" "mask the port's value with `and 31` before comparing it",
    /// BASIC stopped with an error report.
    BasicError "basic-error" "mend that line",
    /// The tape loads code over the system variables or the stack.
    LoadOverSystem "load-over-system" "move the code to a higher address",
    /// The tape has loaded, and nothing has started its program.
    NeverStarted "never-started"
        "have the loader start by itself, find all its blocks and call the code; for pasmo, end the source with `end` and the first label",
    /// A program on the 48K Spectrum relies on the 128K's memory.
    Needs128K "needs-128k" "set `machine = \"zx-spectrum-128k\"`",
    /// The palette has colour `$0D`. This is only worth knowing.
    Colour0D "colour-0d" "use $0F for black",
}

impl FaultKind {
    /// Whether it fails a program, and is not just worth knowing.
    pub const fn fails(self) -> bool {
        !matches!(self, Self::Colour0D)
    }

    /// Whether it shows that the program is for another model.
    pub const fn blames_the_model(self) -> bool {
        matches!(self, Self::Needs128K)
    }
}
