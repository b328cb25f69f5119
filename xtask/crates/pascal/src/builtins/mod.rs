//! The `nes.*` builtins. Everything that the compiler knows about one is its entry in [`table`].

mod table;

pub use table::{BUILTINS, BuiltinId};

use crate::check::rules::{self, Rule};
use crate::hir::Scalar;

/// A builtin's entry in the registry.
pub struct Builtin {
    /// Its stable id.
    pub id: BuiltinId,
    /// Its name after `nes.`.
    pub name: &'static str,
    /// What it takes.
    pub parameters: &'static [Parameter],
    /// What it gives, unless it is a statement.
    pub result: Option<Scalar>,
    /// The error code for a wrong number of arguments.
    pub arity_error: u16,
    /// Whether the VBlank callback may use it.
    pub vblank_safe: bool,
    /// Whether its first argument is evaluated after all the others.
    pub handle_last: bool,
    /// What is checked beyond the signature.
    pub(crate) rule: Rule,
}

/// What an argument has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// Any expression of this type.
    Value(Scalar),
    /// Any `nes_color`, in a builtin that sets a palette.
    PaletteColor,
    /// A fixed 0 to 3; anything else is the error with this code.
    PaletteIndex(u16),
    /// A fixed 1 or 2.
    Pad,
    /// A `nes.button_*` name.
    Button,
    /// A frame symbol.
    Frame,
    /// An animation symbol.
    Animation,
    /// A `nes_rect` variable that is read.
    Rect,
    /// A `nes_rect` variable whose four fields are all written.
    RectOut,
    /// The name of a procedure or asset. A builtin that takes one acts at compile time.
    Name,
}

impl BuiltinId {
    /// Its entry in the registry.
    pub fn entry(self) -> &'static Builtin {
        &BUILTINS[self as usize]
    }

    /// The builtin with this name, in any letter case.
    pub fn named(name: &str) -> Option<BuiltinId> {
        BUILTINS.iter().find(|entry| entry.name.eq_ignore_ascii_case(name)).map(|entry| entry.id)
    }
}

impl Builtin {
    const fn new(
        id: BuiltinId,
        name: &'static str,
        parameters: &'static [Parameter],
        arity_error: u16,
    ) -> Builtin {
        Builtin {
            id,
            name,
            parameters,
            result: None,
            arity_error,
            vblank_safe: false,
            handle_last: false,
            rule: rules::none,
        }
    }

    const fn gives(self, result: Scalar) -> Builtin {
        Builtin { result: Some(result), ..self }
    }

    const fn vblank_safe(self) -> Builtin {
        Builtin { vblank_safe: true, ..self }
    }

    const fn handle_last(self) -> Builtin {
        Builtin { handle_last: true, ..self }
    }

    const fn rule(self, rule: Rule) -> Builtin {
        Builtin { rule, ..self }
    }
}
