//! What is known about each `nes.*` builtin. Every phase reads this table, and it imports none.
//!
//! A phase asks a builtin's entry, never which builtin it is. The exception is `emit`, whose
//! exhaustive match gives each one its code.

mod table;

use strum::{EnumIter, IntoStaticStr};
pub use table::{BUILTINS, BuiltinId};

use crate::Code;
use crate::sound::Playing;
use crate::types::Scalar;

/// A builtin's entry in the table.
pub struct Builtin {
    /// Its stable id.
    pub id: BuiltinId,
    /// Its name after `nes.`.
    pub name: &'static str,
    /// What it takes.
    pub parameters: &'static [Parameter],
    /// What it gives, unless it is a statement.
    pub result: Option<Scalar>,
    /// The error for a wrong number of arguments.
    pub arity_error: Code,
    /// What a call does.
    pub effect: Effect,
    /// The parts of the runtime that a call brings in.
    pub needs: &'static [Part],
    /// The longest that a call takes.
    pub cycles: Cycles,
    /// What sets it apart from a plain call.
    pub rules: &'static [Rule],
}

/// What an argument has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// Any expression of this type; for an integer type, any integer.
    Value(Scalar),
    /// Any `nes_color`, in a builtin that sets a palette.
    PaletteColor,
    /// A fixed 0 to 3; anything else is this error.
    PaletteIndex(Code),
    /// A fixed 1 or 2.
    Pad,
    /// A `nes.button_*` name.
    Button,
    /// A frame symbol.
    Frame,
    /// An animation symbol.
    Animation,
    /// A `nes_rect` that is read.
    Rect,
    /// A `nes_rect` variable whose four fields are all written.
    RectOut,
    /// A string of notes. The call is given its position in the program's pieces.
    Piece(Playing),
    /// `RandSeed`, which the checker supplies.
    Seed,
    /// Any integer, to be printed. It is passed as two bytes, and a third whose top bit is its sign.
    Number,
    /// Any string, to be shown in the font. It is passed as its address.
    Printed,
    /// Any array of bytes. It is passed as its address and its length.
    Tiles,
    /// The name of a procedure.
    Procedure,
    /// The name of a metasprite asset.
    Asset,
    /// The name of a screen, passed as its index in `Assets::screens`.
    Screen,
    /// The name of a level, passed as its index in `Assets::levels`.
    Level,
}

impl Parameter {
    /// Whether the runtime reads it through a pointer, wherever it is.
    pub fn is_read_in_place(self) -> bool {
        matches!(self, Parameter::Printed | Parameter::Tiles)
    }
}

/// What a call does, besides giving its result and filling a [`Parameter::RectOut`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The checker leaves no call: it acts on it, or puts a handle in its place.
    CompileTime,
    /// It changes nothing.
    Reads,
    /// It turns the screen on, which takes a wait for a frame.
    StartsFrames,
    /// It waits for a frame, when anything may read or change any global.
    WaitsForFrame,
    SetsBackdrop,
    SetsBackgroundColors,
    SetsSpriteColors,
    SetsScroll,
    ChangesBackground,
    /// It replaces the background, and its colours too.
    LoadsPicture,
    ChangesSprite,
    SetsSpriteZero,
    /// It deals with the sound driver, whose state each NMI changes.
    Sounds,
    /// It changes `RandSeed`, or depends on the last call that did.
    Draws,
    MovesMetasprite,
    /// It changes something of a metasprite other than its position.
    ChangesMetasprite,
}

/// A part of the runtime. Its name is a flag in the runtime's source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Part {
    WaitFrame,
    Scroll,
    Nametable,
    Queue,
    Attributes,
    TileShadow,
    Sprites,
    Metasprites,
    FlipX,
    FlipY,
    Animations,
    Finished,
    Rectangles,
    MetaspriteBounds,
    CollisionMap,
    Writes,
    Runs,
    Screens,
    Levels,
    BlockChanges,
    Music,
    Effects,
    Random,
    FrameCount,
}

/// A bound on a call's CPU cycles, its arguments aside. A program whose bounds fit in a frame runs
/// without the NMI's lock, so a bound that is too low is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycles {
    AtMost(usize),
    /// So many, and so many more for each OAM slot of the largest metasprite.
    PlusPerSlot(usize, usize),
    Unbounded,
}

/// Something that the front end does for a builtin beyond checking its signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// It is the work of a standard routine, and has no name after `nes.`.
    Standard,
    /// The VBlank callback may use it.
    VblankSafe,
    /// Its first argument is evaluated after all the others.
    HandleLast,
    /// It is called once, at top level before `nes.run`.
    LoadsOnce,
    RegistersUpdate,
    RegistersVblank,
    RegistersAfterVblank,
    Imports,
    CreatesSprite,
    CreatesMetasprite,
    /// A fixed column and row may be at most these; more is this error.
    Coordinates([u8; 2], Code),
    /// Its second argument, if fixed, is a palette.
    NamesPalette,
    /// Its frame or animation belongs to the asset of its handle.
    SameAsset,
    /// If there is a status bar, it takes OAM slot 0.
    ShowsStatusBar,
}

/// The builtins that a program calls as `nes.name`.
pub fn with_names() -> impl Iterator<Item = &'static Builtin> + Clone {
    BUILTINS.iter().filter(|entry| !entry.id.has(Rule::Standard))
}

impl BuiltinId {
    /// Its entry in the table.
    pub fn entry(self) -> &'static Builtin {
        &BUILTINS[self as usize]
    }

    /// The builtin with this name, in any letter case.
    pub fn named(name: &str) -> Option<BuiltinId> {
        with_names().find(|entry| entry.name.eq_ignore_ascii_case(name)).map(|entry| entry.id)
    }

    /// Whether a call has this effect.
    pub fn does(self, effect: Effect) -> bool {
        self.entry().effect == effect
    }

    /// Whether this rule applies to it.
    pub fn has(self, rule: Rule) -> bool {
        self.entry().rules.contains(&rule)
    }
}
