//! Sprite sheets and fonts, as a manifest or a flag gives them: a path, or a table that says more.

use std::str::FromStr;

use indexmap::IndexMap;
use retro_art::{AnimationLayout, SheetLayout};
use schemars::JsonSchema;
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_untagged::UntaggedEnumVisitor;

use crate::forms::OneOrMany;

/// A PNG file of sprites, and how to cut it up. Places count from a frame's top left corner.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpriteSheet {
    /// The picture. Its stem is the asset's name in the program.
    pub file: String,
    /// The width and height of a frame. The default is the whole picture.
    frame: Option<[u16; 2]>,
    /// The point that a position means, and that flips turn about. The default is the centre.
    anchor: Option<[u16; 2]>,
    /// The collision box: left, top, width and height. The default fits what an animation draws.
    #[serde(rename = "box")]
    collision_box: Option<[u16; 4]>,
    /// A colour that stands for no colour, such as `"#00ff00"`.
    transparent: Option<Rgb>,
    /// The animations, by name. The default is one called `all`.
    #[serde(default)]
    animations: IndexMap<String, AnimationEntry>,
}

/// A PNG file of letters, each 8×8 pixels.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FontSheet {
    /// The picture.
    pub file: String,
    /// The characters of its cells, in reading order. The default is ASCII from the space.
    pub characters: Option<String>,
}

/// A file's path, or a table with the path as `file`.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged)]
pub enum PathOr<T> {
    /// The file, with nothing said about it.
    Path(String),
    /// The file, with more keys.
    Table(T),
}

/// The numbers of an animation's frames, or a table that says more.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged)]
enum AnimationEntry {
    Frames(OneOrMany<u16>),
    Table(Animation),
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Animation {
    /// The sheet's frames, counted from 0 in reading order.
    frames: OneOrMany<u16>,
    /// How many passes of the frame loop a frame lasts: one number, or one for each. The default is 8.
    duration: Option<OneOrMany<u8>>,
    /// Whether it returns to its first frame, as it does by default.
    #[serde(rename = "loop")]
    looping: Option<bool>,
}

#[derive(Debug, Clone, Copy, JsonSchema)]
struct Rgb(#[schemars(with = "String")] [u8; 3]);

impl PathOr<SpriteSheet> {
    /// The picture's path, and how it is cut up.
    pub fn into_parts(self) -> (String, SheetLayout) {
        match self {
            Self::Path(file) => (file, SheetLayout::default()),
            Self::Table(SpriteSheet {
                file,
                frame,
                anchor,
                collision_box,
                transparent,
                animations,
            }) => {
                let transparent = transparent.map(|color| color.0);
                let animations = animations.into_iter().map(|(name, it)| it.layout(name)).collect();
                (file, SheetLayout { frame, anchor, collision_box, transparent, animations })
            }
        }
    }
}

impl PathOr<FontSheet> {
    /// The picture's path, and the characters of its cells if they are given.
    pub fn into_parts(self) -> (String, Option<String>) {
        match self {
            Self::Path(file) => (file, None),
            Self::Table(FontSheet { file, characters }) => (file, characters),
        }
    }
}

impl AnimationEntry {
    fn layout(self, name: String) -> AnimationLayout {
        let Animation { frames, duration, looping } = match self {
            Self::Frames(frames) => Animation { frames, duration: None, looping: None },
            Self::Table(animation) => animation,
        };
        let durations = duration.map(|it| it.to_vec()).unwrap_or_default();
        AnimationLayout {
            name,
            frames: frames.to_vec(),
            durations,
            looping: looping.unwrap_or(true),
        }
    }
}

/// On the command line, a table is written as it is in a manifest.
impl<T: de::DeserializeOwned> FromStr for PathOr<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.trim_start().starts_with('{') {
            return Ok(Self::Path(text.into()));
        }
        let table = text.trim().parse::<toml_edit::de::ValueDeserializer>();
        table.and_then(T::deserialize).map(Self::Table).map_err(|error| error.message().to_owned())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for PathOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting("a path, or a table with `file`")
            .string(|path| Ok(Self::Path(path.into())))
            .map(|table| table.deserialize().map(Self::Table))
            .deserialize(deserializer)
    }
}

impl<'de> Deserialize<'de> for AnimationEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting("a frame's number, a list of them, or a table with `frames`")
            .i64(|frame| OneOrMany::deserialize(frame.into_deserializer()).map(Self::Frames))
            .seq(|frames| frames.deserialize().map(Self::Frames))
            .map(|table| table.deserialize().map(Self::Table))
            .deserialize(deserializer)
    }
}

impl<'de> Deserialize<'de> for Rgb {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (text, mut rgb) = (String::deserialize(deserializer)?, [0; 3]);
        match hex::decode_to_slice(text.strip_prefix('#').unwrap_or(&text), &mut rgb) {
            Ok(()) => Ok(Rgb(rgb)),
            Err(_) => Err(de::Error::custom("expected a colour such as \"#00ff00\"")),
        }
    }
}
