//! What differs between power-ons or between real machines, and finding results that depend on it.
//!
//! A machine notes each [`Use`] of an [`Unknown`]. The run is then repeated with those unknowns
//! varied, and only what changes a result is blamed. A run with no such use is never repeated.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Fault, FaultKind, Location};

/// How many of the frames at which unknowns were first used have their pictures compared.
const MAX_FRAMES_OF_USE: usize = 8;
/// How many frames after the first use all have their pictures compared.
const FRAMES_ALL_COMPARED: u32 = 32;
/// How often one pattern is played, each time on the further unknowns that it has led to.
const MAX_ROUNDS: usize = 4;
/// The display periods that may go into trying each value of a nibble.
const NIBBLE_SWEEP_PERIODS: u32 = 10_000;

/// Something that a program cannot count on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unknown {
    Ram(u16),
    /// By its offset in the console's nametable RAM.
    Nametable(u16),
    Palette(u8),
    Oam(u8),
    /// By its offset in the cartridge's CHR RAM.
    ChrRam(u32),
    /// A byte of OAM that has gone unrefreshed.
    DecayedOam(u8),
    /// All of the mapper's bank and mirroring registers at power-on.
    MapperRegisters,
    VblankFlag,
    OpenBus(u16),
    /// What the mapper gets from the store that is there.
    BusConflict(Location),
    /// What the read of `$2007` that is there gives.
    ReadWhileDrawing(Location),
    /// The low byte of an IM 2 vector's address.
    InterruptBus,
    /// Whether the board is an issue 2.
    Issue2,
}

/// The first time that a run met an unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Use {
    pub unknown: Unknown,
    /// The address by which the CPU or the PPU reached it.
    pub address: u16,
    /// The instruction to blame; `None` for a [`Machine::peek`](crate::Machine::peek).
    pub location: Option<Location>,
    pub frame: u32,
    /// A value that looks likely to send the program another way.
    pub sought: Option<u8>,
    /// Whether the CPU got the value, so that any test of it may follow.
    pub reaches_cpu: bool,
}

/// The unknowns that have other values than usual in one run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Variation(pub BTreeMap<Unknown, u8>);

impl Variation {
    pub(crate) fn get(&self, unknown: Unknown) -> Option<u8> {
        self.0.get(&unknown).copied()
    }

    /// The byte that RAM at `address` usually holds at power-on: never `$00` or `$FF`.
    pub const fn junk(address: u16) -> u8 {
        (((address as u32 + 1).wrapping_mul(0x9E37_79B1) >> 16) % 254 + 1) as u8
    }
}

/// A way to choose a value for each unknown.
#[derive(Clone, Copy)]
enum Pattern {
    All(u8),
    Junk { inverted: bool },
    Sought,
}

/// For each kind of unknown on which a run's results depend, the use that is to blame.
///
/// `play` repeats the run, and gives its results with the pictures of the listed frames, and its uses.
/// `usual` is its results with no variation and no frames. The run lasts `periods` and ends in `last_frame`.
pub fn find_dependences<Results: PartialEq>(
    uses: &[Use],
    (periods, last_frame): (u32, u32),
    usual: &Results,
    mut play: impl FnMut(&Variation, &[u32]) -> (Results, Vec<Use>),
) -> Vec<Fault> {
    let kinds: BTreeSet<_> = uses.iter().map(|each| each.unknown.fault()).collect();
    let frames = frames_to_compare(uses, last_frame);
    let with_pictures = (!frames.is_empty()).then(|| play(&Variation::default(), &frames).0);
    let usual = with_pictures.as_ref().unwrap_or(usual);
    let mut vary = |pattern: Pattern, uses: &[Use]| {
        let values = uses.iter().map(|each| (each.unknown, pattern.value(each)));
        play(&Variation(values.collect()), &frames)
    };
    let blame = |kind| {
        let is_of_kind = |each: &Use| each.unknown.fault() == kind;
        let first: Vec<_> = uses.iter().copied().filter(is_of_kind).collect();
        let (pattern, uses) = patterns(&first, periods).into_iter().find_map(|pattern| {
            let mut uses = first.clone();
            // Other values can lead the program to more unknowns, which must be varied as well.
            for _ in 0..MAX_ROUNDS {
                let (results, met) = vary(pattern, &uses);
                if results != *usual {
                    return Some((pattern, uses));
                }
                let varied: BTreeSet<_> = uses.iter().map(|each| each.unknown).collect();
                let is_new = |each: &Use| is_of_kind(each) && !varied.contains(&each.unknown);
                // A signature of several bytes is how a program tells a save or a reset from junk,
                // so none is forged.
                uses.extend(met.into_iter().filter(is_new).map(|it| Use { sought: None, ..it }));
                if uses.len() == varied.len() {
                    break;
                }
            }
            None
        })?;
        // Varying none changes no result and varying all does, so one of them tips the balance.
        let counts: Vec<usize> = (1..uses.len()).collect();
        let blamed =
            uses[counts.partition_point(|&count| vary(pattern, &uses[..count]).0 == *usual)];
        let message = blamed.describe(pattern.value(&blamed));
        Some(Fault::new(kind, blamed.location, blamed.frame, message))
    };
    kinds.into_iter().filter_map(blame).collect()
}

/// Unwritten video memory mostly shows in the very frame that uses it. Anything may show at any time
/// after, so later frames are sampled ever more thinly.
fn frames_to_compare(uses: &[Use], last_frame: u32) -> Vec<u32> {
    let mut by_kind = BTreeMap::<_, BTreeSet<u32>>::new();
    for each in uses {
        let shown = each.frame + u32::from(!each.unknown.is_video());
        by_kind.entry(each.unknown.fault()).or_default().insert(shown);
    }
    let at_uses = by_kind.into_values().flat_map(|it| it.into_iter().take(MAX_FRAMES_OF_USE));
    let first = uses.iter().map(|each| each.frame).min().unwrap_or(last_frame);
    let later = (1..FRAMES_ALL_COMPARED).chain((0..13).map(|power| FRAMES_ALL_COMPARED << power));
    let frames: BTreeSet<_> = at_uses.chain(later.map(|after| first + after)).collect();
    frames.into_iter().filter(|frame| (1..=last_frame).contains(frame)).collect()
}

/// The patterns to try on uses of one kind.
fn patterns(uses: &[Use], periods: u32) -> Vec<Pattern> {
    use Pattern::*;
    let junk = [Junk { inverted: true }, Junk { inverted: false }];
    let mut patterns = match uses[0].unknown {
        Unknown::VblankFlag | Unknown::BusConflict(_) | Unknown::Issue2 => vec![All(1)],
        Unknown::MapperRegisters => vec![All(0x55), All(0xAA), All(0xFF)],
        Unknown::InterruptBus => vec![All(0)],
        unknown if unknown.is_video() => vec![junk[0], junk[1], All(0x01)],
        _ => vec![All(0x00), All(0xFF), junk[0]],
    };
    patterns.extend(uses.iter().any(|each| each.sought.is_some()).then_some(Sought));
    let is_tested = uses.iter().any(|each| each.reaches_cpu);
    let sweeps = if is_tested { NIBBLE_SWEEP_PERIODS / periods.max(1) } else { 0 };
    patterns.extend((1..0xF).take(sweeps as usize).map(|nibble| All(nibble * 0x11)));
    patterns
}

impl Pattern {
    fn value(self, each: &Use) -> u8 {
        let junk = Variation::junk(each.address);
        match self {
            Self::All(value) => value,
            Self::Junk { inverted } => junk ^ if inverted { 0xFF } else { 0 },
            Self::Sought => each.sought.unwrap_or(junk),
        }
    }
}

impl Unknown {
    /// The fault that it is to depend on this.
    pub const fn fault(self) -> FaultKind {
        match self {
            Self::Ram(_) => FaultKind::PowerOnRam,
            Self::Nametable(_) => FaultKind::PowerOnNametable,
            Self::Palette(_) => FaultKind::PowerOnPalette,
            Self::Oam(_) => FaultKind::PowerOnOam,
            Self::ChrRam(_) => FaultKind::PowerOnChr,
            Self::DecayedOam(_) => FaultKind::OamDecay,
            Self::MapperRegisters => FaultKind::PowerOnBanks,
            Self::VblankFlag => FaultKind::PowerOnVblank,
            Self::OpenBus(_) => FaultKind::OpenBus,
            Self::BusConflict(_) => FaultKind::BusConflict,
            Self::ReadWhileDrawing(_) => FaultKind::VideoReadWhileDrawing,
            Self::InterruptBus => FaultKind::ShortIm2Table,
            Self::Issue2 => FaultKind::Issue2Keyboard,
        }
    }

    const fn is_video(self) -> bool {
        use Unknown::*;
        matches!(self, Nametable(_) | Palette(_) | Oam(_) | ChrRam(_) | DecayedOam(_))
    }
}

impl Use {
    /// A use that gives the CPU no value to test.
    pub(crate) fn new(unknown: Unknown, address: u16, at: Option<Location>, frame: u32) -> Self {
        Self { unknown, address, location: at, frame, sought: None, reaches_cpu: false }
    }

    /// The results changed when the unknown was `value`.
    fn describe(&self, value: u8) -> String {
        let address = self.address;
        let unwritten = |what: String| {
            let used = if self.unknown.is_video() && !self.reaches_cpu { "shown" } else { "read" };
            format!(
                "{what} is {used} before anything is written to it, and the results change if it \
                 holds ${value:02X} at power-on"
            )
        };
        let changes = |what: String, when: String| format!("{what}, and the results change {when}");
        match self.unknown {
            Unknown::Ram(_) => unwritten(format!("${address:04X}")),
            Unknown::Nametable(_) => unwritten(format!("the nametable byte at ${address:04X}")),
            Unknown::Palette(_) => unwritten(format!("the palette entry at ${address:04X}")),
            Unknown::Oam(byte) => unwritten(format!("byte {} of sprite {}", byte % 4, byte / 4)),
            Unknown::ChrRam(_) => unwritten(format!("the CHR RAM at ${address:04X}")),
            Unknown::DecayedOam(byte) => changes(
                format!(
                    "sprite {} is shown after a whole frame in OAM with rendering off",
                    byte / 4
                ),
                "if OAM has decayed".into(),
            ),
            Unknown::MapperRegisters => changes(
                format!("${address:04X} is used before the mapper is told what to put there"),
                "with what its registers hold at power-on".into(),
            ),
            Unknown::VblankFlag => changes(
                "the first read of $2002 is taken for a VBlank".into(),
                "if that flag is set at power-on, as it often is".into(),
            ),
            Unknown::OpenBus(_) => changes(
                format!("nothing is sure to answer a read of ${address:04X}"),
                format!("if the bus gives ${value:02X}"),
            ),
            Unknown::BusConflict(_) => changes(
                format!("a bank is chosen by writing over a different ROM byte, at ${address:04X}"),
                "if the ROM's zeros win, as they do on this board".into(),
            ),
            Unknown::ReadWhileDrawing(_) => changes(
                "video memory ($2007) is read while the picture is being drawn".into(),
                format!("if that gives ${value:02X}"),
            ),
            Unknown::InterruptBus => changes(
                format!("the IM 2 table at ${address:04X} does not have one vector throughout"),
                format!("if an add-on puts ${value:02X} on the bus"),
            ),
            Unknown::Issue2 => changes(
                "port 254 is read with MIC set".into(),
                "on an issue 2 board, where bit 6 is then 1".into(),
            ),
        }
    }
}
