//! Pad buttons and keys, and their names.

/// What is held on one input device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Pad1(Buttons),
    Pad2(Buttons),
    Keys(Keys),
}

/// Something with buttons or keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Pad1,
    Pad2,
    Keys,
}

impl Device {
    pub const ALL: [Self; 3] = [Self::Pad1, Self::Pad2, Self::Keys];

    /// Parses names joined by `+`, or `-` for nothing.
    pub fn parse(self, names: &str) -> Result<Input, InputError> {
        let (device, known) = (if self == Self::Keys { "key" } else { "button" }, self.names());
        let mut names = names.split('+').map(str::trim).filter(|_| names.trim() != "-");
        let bits = names.try_fold(0, |bits, name| {
            let bit = known.iter().position(|known| known.eq_ignore_ascii_case(name));
            Ok(bits
                | 1 << bit.ok_or_else(|| InputError { device, name: name.to_owned(), known })?)
        });
        bits.map(|bits| self.holding(bits))
    }

    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Pad1 | Self::Pad2 => &Buttons::NAMES,
            Self::Keys => &Keys::NAMES,
        }
    }

    /// Bit n is the nth of the device's names.
    pub fn holding(self, bits: u64) -> Input {
        match self {
            Self::Pad1 => Input::Pad1(Buttons(bits as u8)),
            Self::Pad2 => Input::Pad2(Buttons(bits as u8)),
            Self::Keys => Input::Keys(Keys(bits)),
        }
    }
}

impl Input {
    pub fn device(self) -> Device {
        match self {
            Self::Pad1(_) => Device::Pad1,
            Self::Pad2(_) => Device::Pad2,
            Self::Keys(_) => Device::Keys,
        }
    }

    /// As [`Device::holding`] takes them.
    pub fn bits(self) -> u64 {
        match self {
            Self::Pad1(buttons) | Self::Pad2(buttons) => buttons.0.into(),
            Self::Keys(keys) => keys.0,
        }
    }
}

/// As [`Device::parse`] reads it.
impl std::fmt::Display for Input {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = self.device().names().iter().enumerate();
        let held = names.filter(|(bit, _)| self.bits() >> bit & 1 == 1).map(|(_, name)| *name);
        match held.collect::<Vec<_>>().join("+").as_str() {
            "" => formatter.write_str("-"),
            names => formatter.write_str(names),
        }
    }
}

/// NES pad buttons: bit n is `Buttons::NAMES[n]`, the order in which the pad reports them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Buttons(pub u8);

impl Buttons {
    pub const NAMES: [&str; 8] = ["a", "b", "select", "start", "up", "down", "left", "right"];
    /// Those that a Kempston joystick has, in the order of its bits. Fire is `a`.
    pub const JOYSTICK: [&str; 5] = ["right", "left", "down", "up", "a"];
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
