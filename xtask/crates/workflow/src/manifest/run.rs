//! `[[program.run]]` as a manifest writes it.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_untagged::UntaggedEnumVisitor;

use crate::Located;
use crate::forms::Expression;

/// The whole machine from power-on: the steps, then `until`, then the checks.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// The name in reports and captures. The default is `run-1`, `run-2` and so on.
    pub name: Option<Located<String>>,
    /// The name of another run. This one starts where that ends, and counts its frames from there.
    pub from: Option<Located<String>>,
    /// An FCEUX `.fm2` recording, as the run's input.
    pub movie: Option<Located<String>>,
    /// `"1:right 30:right+a 40:-"`: from each frame on, hold just these buttons.
    pub pad1: Option<Located<String>>,
    /// The same for the second pad.
    pub pad2: Option<Located<String>>,
    /// The same for the Spectrum's keys.
    pub keys: Option<Located<String>>,
    /// What a player does, in order.
    #[serde(default)]
    pub steps: Vec<Located<Step>>,
    /// Where the run ends. Without it, the run ends after its steps, its trace and its movie.
    pub until: Option<Located<Goal>>,
    /// The emulated seconds that each wait may take: 60 on the NES and 300 on the Spectrum by default.
    pub limit_seconds: Option<Located<u32>>,
    /// What variables hold at the end.
    pub expect: Option<Located<Expect>>,
    /// Whole words on the screen at the end, read with the Spectrum's font or a NES Pascal program's.
    pub screen_text: Option<Located<String>>,
    /// A PNG file that the last picture must equal.
    pub picture: Option<Located<String>>,
    /// `true` has the program look at its buttons again after the end, or else it has hung.
    pub responds: Option<Located<bool>>,
    /// A JSON file with what the NES must hold at given frames.
    pub trace: Option<Located<String>>,
    /// The parts of the trace to compare. The default is all of them.
    pub trace_parts: Option<Located<Vec<TracePart>>>,
}

/// One step. Its keys take effect in the order in which they are listed here.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Writes variables.
    #[serde(default)]
    pub set: IndexMap<String, Located<Value>>,
    /// The pad that `hold` and `press` use: 1, the default, or 2.
    pub pad: Option<Located<u8>>,
    /// From now on holds just these buttons or keys, joined by `+`, or `-` for none.
    pub hold: Option<Located<String>>,
    /// `true` presses the NES's Reset button, which starts the program again and keeps RAM.
    pub reset: Option<Located<bool>>,
    /// Presses these buttons or keys, and lets them go again.
    pub press: Option<Located<String>>,
    /// Runs the machine.
    pub wait: Option<Located<Goal>>,
    /// Whether there is sound, or silence, during `press` and `wait`. The evidence keeps the tune.
    pub sound: Option<Located<bool>>,
    /// What variables hold now.
    pub expect: Option<Located<Expect>>,
    /// Whole words on the screen, read with the Spectrum's font or a NES Pascal program's.
    pub screen_text: Option<Located<String>>,
    /// A PNG file that the picture must equal.
    pub picture: Option<Located<String>>,
    /// Keeps the picture under this name.
    pub capture: Option<Located<String>>,
}

/// What to run until.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged)]
pub enum Goal {
    /// This many more frames.
    Frames(u32),
    /// The first frame at which this expression holds.
    Holds(Expression),
    Reach(Landmark),
}

/// A point in a run.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Landmark {
    /// This frame, counted from the start.
    Frame(u32),
    /// This many more frames.
    Frames(u32),
    /// This many more emulated seconds, whether or not anything is drawn.
    Seconds(u32),
    /// This many more display periods, whether or not anything is drawn.
    Pictures(u32),
    /// The CPU is about to execute the instruction at this label.
    Label(String),
    Basic(BasicEvent),
}

/// Something that Sinclair BASIC does.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BasicEvent {
    /// It stops with a report.
    Stop,
}

/// What must be true of the program's variables.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged)]
pub enum Expect {
    /// An expression that must hold.
    Holds(Expression),
    /// The value of each variable.
    Values(IndexMap<String, Value>),
}

/// The value of a variable.
#[derive(Debug, Clone, PartialEq, JsonSchema)]
#[schemars(untagged)]
pub enum Value {
    Boolean(bool),
    Number(f64),
    /// Several bytes, or the elements of a BASIC array.
    List(Vec<f64>),
    /// A BASIC string, or text in memory.
    Text(String),
}

/// One of the things that a trace holds for a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TracePart {
    Variables,
    Sprites,
    Palette,
    Nametable,
    Picture,
}

impl<'de> Deserialize<'de> for Goal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting("a number of frames, an expression, or a table such as `{ frame = 60 }`")
            .u32(|frames| Ok(Self::Frames(frames)))
            .string(|text| Expression::parse(text).map(Self::Holds))
            .map(|map| {
                let table: serde_json::Map<_, _> = map.deserialize()?;
                if table.len() != 1 {
                    let keys = "`frame`, `frames`, `seconds`, `pictures`, `label` and `basic`";
                    return Err(serde::de::Error::custom(format!("give exactly one of {keys}")));
                }
                serde_json::from_value(table.into())
                    .map(Self::Reach)
                    .map_err(serde::de::Error::custom)
            })
            .deserialize(deserializer)
    }
}

impl<'de> Deserialize<'de> for Expect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting("a table of variables and their values, or an expression")
            .string(|text| Expression::parse(text).map(Self::Holds))
            .map(|map| match map.deserialize::<IndexMap<_, _>>()? {
                values if values.is_empty() => Err(serde::de::Error::custom(
                    "an empty `expect` can never fail: name a variable, or leave it out",
                )),
                values => Ok(Self::Values(values)),
            })
            .deserialize(deserializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting(
                "a number, a boolean, a list of numbers or a string \
                 (a name with a dot in it needs quotes: `\"Hero.X\" = 1`)",
            )
            .bool(|value| Ok(Self::Boolean(value)))
            .i64(|value| Ok(Self::Number(value as f64)))
            .f64(|value| Ok(Self::Number(value)))
            .seq(|list| list.deserialize().map(Self::List))
            .string(|text| Ok(Self::Text(text.to_owned())))
            .deserialize(deserializer)
    }
}
