//! The cost metrics, and the numbers that they take.

use std::fmt;
use std::ops::{Add, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Something that a program or a routine costs. The order is that of the tables.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// PRG bytes of code and data.
    PrgCode,
    /// The same with the six vector bytes.
    PrgOccupied,
    /// The bytes of PRG that are not padding, where no symbol file gives `prg_code`.
    PrgFilled,
    /// Instructions emitted.
    Instructions,
    /// Each instruction once at its base cost.
    StaticCycles,
    /// Bytes allocated in page zero.
    ZeroPage,
    /// Bytes allocated elsewhere, the stack and the OAM page aside.
    Ram,
    /// Bytes allocated for the OAM shadow.
    Oam,
    /// `zero_page + ram + oam`.
    TotalRam,
    /// Height of the deepest expression.
    TreeDepth,
    /// Most temporaries alive at once.
    MaxLiveTemporaries,
    /// Bytes of packed collision map.
    CollisionMap,
    /// Cycles or T-states of work in the average frame.
    FrameCyclesMean,
    /// The same in the slowest frame, at its full length.
    FrameCyclesWorst,
    /// VBlanks or frame interrupts that the work ran through.
    LagFrames,
    /// The most sprites on one scanline.
    SpritesPerLine,
    /// Tile writes lost to a full queue.
    DroppedTileWrites,
    /// Bytes that a Spectrum tape loads.
    PayloadBytes,
    /// Bytes of tokenised BASIC.
    TokenBytes,
    /// Bytes of BASIC variables when a run ends.
    VariableBytes,
    /// A routine's instruction bytes.
    CodeBytes,
    /// The bytes of memory that a routine works on.
    StateBytes,
    /// The stack that a routine needs.
    StackBytes,
    /// A routine's fewest cycles or T-states.
    CyclesBest,
    /// A routine's cycles or T-states on average, over all its inputs.
    CyclesMean,
    /// A routine's most cycles or T-states.
    CyclesWorst,
}

impl Metric {
    /// The parts of [`Self::TotalRam`].
    pub const RAM: [Self; 3] = [Self::ZeroPage, Self::Ram, Self::Oam];

    /// The name in manifests, baselines and tables.
    pub fn name(self) -> String {
        crate::forms::serde_name(&self)
    }

    /// Whether growth fails `bench-diff` by default. The three kinds of RAM count as their total.
    pub fn is_gated(self) -> bool {
        !self.only_informs() && !Self::RAM.contains(&self)
    }

    /// Whether the figure is no cost in itself, so that even `--exact` lets it be.
    pub fn only_informs(self) -> bool {
        matches!(self, Self::TreeDepth | Self::MaxLiveTemporaries | Self::SpritesPerLine)
    }

    /// How many decimals its figures are shown with.
    pub fn decimals(self) -> usize {
        match self {
            Self::FrameCyclesMean => 1,
            Self::CyclesMean => 2,
            _ => 0,
        }
    }

    /// Whether it is a routine's cost, and not a whole program's.
    pub fn is_a_routines(self) -> bool {
        self >= Self::CodeBytes
    }

    /// Whether the figure comes from running the whole machine.
    pub fn needs_a_run(self) -> bool {
        self.is_about_frames()
            || matches!(self, Self::SpritesPerLine | Self::DroppedTileWrites | Self::VariableBytes)
    }

    /// Whether it says how long frames take.
    pub fn is_about_frames(self) -> bool {
        matches!(self, Self::FrameCyclesMean | Self::FrameCyclesWorst | Self::LagFrames)
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name())
    }
}

/// A cost, exact to two decimals. It is held in hundredths, so that equal costs compare equal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
pub struct Amount(#[schemars(with = "f64")] i64);

impl Amount {
    /// No cost.
    pub const ZERO: Self = Self(0);
    /// Far above any real cost, and low enough that sums of amounts cannot overflow.
    const LARGEST: f64 = 1e14;

    /// A whole number.
    pub fn whole(value: impl Into<u64>) -> Self {
        Self::nearest(value.into() as f64)
    }

    /// Rounded to one decimal.
    pub fn nearest(value: f64) -> Self {
        Self(((value * 10.0).round() as i64).saturating_mul(10))
    }

    /// Rounded to two decimals.
    pub fn precise(value: f64) -> Self {
        Self((value * 100.0).round() as i64)
    }

    /// As a plain number.
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / 100.0
    }

    /// The amount, unless it has a fraction.
    pub fn to_whole(self) -> Option<i64> {
        (self.0 % 100 == 0).then_some(self.0 / 100)
    }
}

impl Add for Amount {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Amount {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// Honours `{:+}`, widths and precision.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_f64().fmt(f)
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.to_whole().filter(|_| serializer.is_human_readable()) {
            Some(whole) => serializer.serialize_i64(whole),
            None => serializer.serialize_f64(self.to_f64()),
        }
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = f64::deserialize(deserializer)?;
        if !(0.0..=Self::LARGEST).contains(&value) {
            return Err(de::Error::custom(format!("{value} is not a cost: expected 0 or more")));
        }
        Ok(Self::precise(value))
    }
}
