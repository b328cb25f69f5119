//! The `nes.*` builtins. Everything that the compiler knows about one is its entry in [`table`].

mod emit;
mod table;

pub use table::{BUILTINS, BuiltinId};

use crate::check::rules::{self, Rule};
use crate::hir::Scalar;
use crate::ir::{Builder, Value};
use crate::runtime::{BuiltinUse, Part, Runtime};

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
    /// What turns a call into code.
    pub(crate) emitter: Emitter,
    /// The parts of the runtime that a call brings in.
    pub(crate) needs: &'static [Part],
}

/// What turns a call of a builtin into intermediate code.
#[derive(Clone, Copy)]
pub(crate) enum Emitter {
    /// The checker leaves no call: it acts on it, or puts a constant in its place.
    CompileTime,
    Statement(fn(&Runtime, &mut Builder, &BuiltinUse)),
    Query(fn(&Runtime, &mut Builder, &BuiltinUse) -> Value),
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
            emitter: Emitter::CompileTime,
            needs: &[],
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

    const fn does(self, emit: fn(&Runtime, &mut Builder, &BuiltinUse)) -> Builtin {
        Builtin { emitter: Emitter::Statement(emit), ..self }
    }

    const fn computes(self, emit: fn(&Runtime, &mut Builder, &BuiltinUse) -> Value) -> Builtin {
        Builtin { emitter: Emitter::Query(emit), ..self }
    }

    const fn needs(self, needs: &'static [Part]) -> Builtin {
        Builtin { needs, ..self }
    }
}
