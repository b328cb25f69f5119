//! `meant_to_fail` and `allow`: what a program does wrong on purpose.

use std::borrow::Cow;

use retro_machines::FaultKind;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de::IntoDeserializer};
use serde_untagged::UntaggedEnumVisitor;

use crate::forms::{choice, choice_schema};

/// The checks that must catch a program.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged)]
pub enum MeantToFail {
    /// Its case table or, if it has none, any of its expectations or contracts.
    Any(bool),
    One(Catcher),
    /// Each of these.
    Each(Vec<Catcher>),
}

/// A check that can catch a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Catcher {
    Cases,
    Expect,
    Always,
    ScreenText,
    Picture,
    Sound,
    Trace,
    Routine,
}

/// A kind of fault that does not fail the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AllowedFault(pub FaultKind);

impl<'de> Deserialize<'de> for MeantToFail {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting("true, or the names of the checks that must fail")
            .bool(|is_meant| Ok(Self::Any(is_meant)))
            .string(|name| Catcher::deserialize(name.into_deserializer()).map(Self::One))
            .seq(|names| names.deserialize().map(Self::Each))
            .deserialize(deserializer)
    }
}

impl<'de> Deserialize<'de> for AllowedFault {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        choice(deserializer, &FaultKind::ALL, FaultKind::name).map(Self)
    }
}

impl JsonSchema for AllowedFault {
    fn schema_name() -> Cow<'static, str> {
        "Fault".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        choice_schema(FaultKind::ALL.map(FaultKind::name))
    }
}
