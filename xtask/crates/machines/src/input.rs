//! Pad buttons and keys, and their names.

use std::str::FromStr;

/// What is held on one input device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Pad1(Buttons),
    Pad2(Buttons),
    Keys(Keys),
}

/// NES pad buttons: bit n is `Buttons::NAMES[n]`, the order in which the pad reports them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Buttons(pub u8);

impl Buttons {
    pub const NAMES: [&str; 8] = ["a", "b", "select", "start", "up", "down", "left", "right"];
}

/// Spectrum keys: bit n is `Keys::NAMES[n]`, five bits for each half-row from port `$FEFE` up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Keys(pub u64);

impl Keys {
    #[rustfmt::skip]
    pub const NAMES: [&str; 40] = [
        "caps", "z", "x", "c", "v",
        "a", "s", "d", "f", "g",
        "q", "w", "e", "r", "t",
        "1", "2", "3", "4", "5",
        "0", "9", "8", "7", "6",
        "p", "o", "i", "u", "y",
        "enter", "l", "k", "j", "h",
        "space", "symbol", "m", "n", "b",
    ];
}

/// A name that is no button or key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("there is no {device} called `{name}`; use {}, joined by `+`, or `-` for none", known.join(", "))]
pub struct InputError {
    /// "button" or "key".
    pub device: &'static str,
    pub name: String,
    pub known: &'static [&'static str],
}

impl FromStr for Buttons {
    type Err = InputError;

    fn from_str(names: &str) -> Result<Self, InputError> {
        parse_names(names, "button", &Self::NAMES).map(|bits| Self(bits as u8))
    }
}

impl FromStr for Keys {
    type Err = InputError;

    fn from_str(names: &str) -> Result<Self, InputError> {
        parse_names(names, "key", &Self::NAMES).map(Self)
    }
}

fn parse_names(
    names: &str,
    device: &'static str,
    known: &'static [&'static str],
) -> Result<u64, InputError> {
    if names.trim() == "-" {
        return Ok(0);
    }
    names.split('+').map(str::trim).try_fold(0, |bits, name| {
        let bit = known.iter().position(|known| known.eq_ignore_ascii_case(name));
        let bit = bit.ok_or_else(|| InputError { device, name: name.to_owned(), known })?;
        Ok(bits | 1 << bit)
    })
}
