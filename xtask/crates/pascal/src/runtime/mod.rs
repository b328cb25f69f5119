//! The runtime of one program: which parts of `framework/nes` it needs, and their data.
//!
//! [`Runtime::plan`] sees every builtin call that survives optimisation, and links the runtime's
//! source to suit them. The module `emit` then turns each call into code.

mod deadline;
mod flow;
mod levels;
mod linker;
mod names;
mod nametable;
mod packing;
mod pads;
mod palette;
mod poses;
mod screens;
mod sound;
mod sprites;

use std::cell::Cell;

use strum::IntoEnumIterator;

pub use self::deadline::always_met;
use self::linker::{Imports, Linked};
pub use self::names::Name;
pub(crate) use self::palette::{BACKDROP, palette_writes};
pub(crate) use self::screens::SIGN_POSITION;
use crate::Mirroring;
use crate::assets::CHR_SIZE;
use crate::builtins::{BuiltinId, Effect, Parameter, Part};
use crate::ir::{Arithmetic, Builder, Operator, Place, RuntimeRoutine, Value};
use crate::m6502::{Location, Register, Unit};
use crate::symbols::{Immediate, Storage, SymbolId, Symbols};
use crate::{Code, Diagnostic, hir};

const ROOT: &str = "framework/nes/runtime/runtime.s";
const PLACEHOLDERS: &str = "framework/nes/runtime/placeholder_tiles.s";
/// How many `nes_rect` variables may be put in page zero, where the queries want them.
const ZERO_PAGE_RECTS: usize = 16;

/// One call of a builtin that is left after inlining and the removal of dead code.
#[derive(Debug, Clone)]
pub struct BuiltinUse {
    pub id: BuiltinId,
    /// Immediates or private temporaries. A `nes_rect` is `Immediate::Low(variable, 0)`.
    pub arguments: Vec<Value>,
    /// It is written in the main block before `nes.run`.
    pub before_run: bool,
    /// It runs inside the VBlank callback.
    pub in_vblank: bool,
    /// It is in start-up code that surely runs exactly once, in the order of the uses.
    pub once: bool,
    /// How often it is expected to run in a frame.
    pub weight: f32,
}

impl BuiltinUse {
    /// An argument that the checker has made sure is a constant.
    pub(crate) fn fixed(&self, position: usize) -> u8 {
        self.arguments[position].number().expect("the argument is a constant")
    }

    pub(crate) fn rect(&self, position: usize) -> SymbolId {
        match self.arguments[position] {
            Value::Immediate(Immediate::Low(variable, _)) => variable,
            _ => unreachable!("a rectangle is passed by address"),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Parts(u32);

impl Parts {
    fn needed_by(uses: &[BuiltinUse], program: &hir::Program) -> Parts {
        let needs = uses.iter().map(|call| call.id.entry());
        let needs = needs.filter(|entry| !lacks_instance(entry.parameters, program));
        let parts = needs.flat_map(|entry| entry.needs).copied().fold(Parts(0), Parts::with);
        if parts.splits(program) { parts.with(Part::Sprites) } else { parts }
    }

    fn with(self, part: Part) -> Parts {
        Parts(self.0 | 1 << part as u32)
    }

    /// Whether sprite 0 marks the end of a status bar.
    fn splits(self, program: &hir::Program) -> bool {
        self.has(Part::Levels) && !program.assets.splits.is_empty()
    }

    fn has(self, part: Part) -> bool {
        self.0 & 1 << part as u32 != 0
    }
}

/// A `metasprite` element that was never written can be passed even if nothing was created.
pub fn lacks_instance(parameters: &[Parameter], program: &hir::Program) -> bool {
    program.instances.is_empty()
        && parameters.first() == Some(&Parameter::Value(hir::Scalar::Metasprite))
}

pub struct Runtime<'a> {
    pub(crate) program: &'a hir::Program,
    pub(crate) pads: pads::Pads,
    pub(crate) palette: palette::Palette,
    pub(crate) poses: poses::Poses,
    pub(crate) sound: sound::Sound,
    pub(crate) screens: screens::Screens,
    /// Whether the program scrolls along X, and along Y.
    pub(crate) scrolls: [bool; 2],
    /// Whether a change of several bytes has to take the lock.
    pub(crate) locks: bool,
    pub(crate) sprite_zero_waits: bool,
    parts: Parts,
    linked: Linked,
    /// The first name that was asked for and not linked, and what such a name is given.
    missing: Cell<Option<Name>>,
    stand_in: SymbolId,
}

impl<'a> Runtime<'a> {
    /// `shares_words` says that the program and its VBlank callback use the same wide variable.
    pub fn plan(
        program: &'a hir::Program,
        uses: &[BuiltinUse],
        shares_words: bool,
        symbols: &mut Symbols,
    ) -> Self {
        let parts = Parts::needed_by(uses, program);
        let mut flow = flow::Flow::of(program);
        // The ring of writes is served by an NMI that the main program can wait for.
        let never_late = !parts.has(Part::Writes)
            && program.is_never_late.unwrap_or_else(|| always_met(program));
        flow.may_never_wait &= !never_late;
        let mut imports = Imports::default();
        for part in Part::iter() {
            imports.flag(part.into(), parts.has(part));
        }
        imports.flag("NEVER_LATE", never_late);
        imports.flag("MAY_NEVER_WAIT", flow.may_never_wait);
        imports.flag("SPLITS", parts.splits(program));
        imports.flag("SPRITE_TILES", program.assets.sprites_have_own_tiles);
        imports.flag("UPDATE_CALLBACK", program.on_update.is_some());
        imports.flag("AFTER_VBLANK", program.after_vblank.is_some());
        imports.flag("VBLANK_CALLBACK", program.on_vblank.is_some());
        imports.flag("VERTICAL_MIRRORING", program.assets.mirroring == Mirroring::Vertical);

        let pads = pads::Pads::plan(uses, &mut imports);
        let palette = palette::Palette::plan(program, &flow, uses, &mut imports);
        let poses = match parts.has(Part::Metasprites) {
            true => poses::Poses::plan(program, uses, symbols, &mut imports),
            false => poses::Poses::default(),
        };
        let sounds = [Part::Music, Part::Effects].map(|part| parts.has(part));
        let sound = sound::Sound::plan(program, uses, sounds, symbols, &mut imports);
        sprites::plan(program, &flow, uses, parts, &mut imports);
        let scroll_calls = || uses.iter().filter(|call| call.id.does(Effect::SetsScroll));
        let scrolls = [0, 1].map(|axis| scroll_calls().any(|it| it.arguments[axis] != 0.into()));
        let locks = (shares_words || needs_lock(uses, parts, scrolls)) && !never_late;
        let sprite_zero_waits = sprites::zero_waits(uses);
        imports.flag("SCROLL_X", scrolls[0]);
        imports.flag("SCROLL_Y", scrolls[1]);
        imports.flag("LOCKS", locks);
        imports.flag("SPRITE_ZERO_WAITS", sprite_zero_waits);
        let screens = screens::Screens::plan(&program.assets, uses, parts, symbols, &mut imports);
        if parts.has(Part::Levels) {
            levels::plan(&program.assets, symbols, &mut imports);
        }
        if let Some(tiles) = &program.assets.nametable {
            nametable::plan(tiles, &mut imports);
        }
        if let Some(map) = &program.assets.collision_map {
            imports.file("collision_map", map);
        }
        for call in uses.iter().filter(|call| call.id.does(Effect::Draws)) {
            symbols[call.rect(0)].zero_page = true;
        }
        put_rects_in_page_zero(uses, symbols);

        let runtime = Runtime {
            program,
            pads,
            palette,
            poses,
            sound,
            screens,
            scrolls,
            locks,
            sprite_zero_waits,
            parts,
            linked: linker::link(ROOT, imports, symbols),
            missing: Cell::new(None),
            stand_in: symbols.label("main"),
        };
        if sprite_zero_waits {
            symbols[runtime.place(Name::Oam).symbol].volatile = true;
        }
        runtime
    }

    /// Gives the runtime's variables the starting values that are not 0.
    pub fn prologue(&self, builder: &mut Builder) {
        self.palette.prologue(self, builder);
        if self.parts.has(Part::TileShadow) {
            let low = Immediate::Low(self.place(Name::TileShadow).symbol, 0);
            builder.store(self.place(Name::TileShadowReader), Value::Immediate(low));
            builder.store(self.place(Name::TileShadowWriter), Value::Immediate(low));
        }
        if self.parts.has(Part::Metasprites) {
            for (handle, instance) in (0..).zip(&self.program.instances) {
                let pose = self.poses.of_frame(instance.first_frame.into());
                builder.store(self.element(Name::MetaspriteX, handle), 0x80);
                builder.store(self.element(Name::MetaspriteY, handle), 0x80);
                builder.store(self.element(Name::MetaspritePose, handle), pose);
            }
        }
    }

    /// The routine for an operator that the 6502 lacks. It takes the left operand, then the right.
    pub fn arithmetic(&self, operator: Operator) -> RuntimeRoutine {
        let in_registers = [Register::A, Register::X].map(Location::Register);
        let in_memory = [Name::ArithmeticLeft, Name::ArithmeticRight].map(|name| self.memory(name));
        let (name, parameters) = match operator {
            Operator::Multiply => (Name::Multiply, in_memory),
            Operator::ShiftLeft => (Name::ShiftLeft, in_registers),
            Operator::ShiftRight => (Name::ShiftRight, in_registers),
            _ => unreachable!("the 6502 has {operator:?}"),
        };
        self.routine(name, parameters.into(), Some(Location::Register(Register::A)))
    }

    /// The routine that does this work, with its operands and results in the IR's order.
    pub fn long_arithmetic(&self, work: Arithmetic) -> RuntimeRoutine {
        use Name::{ArithmeticLeft, ArithmeticLeftHigh, ArithmeticRight, ArithmeticRightHigh};
        let [left, left_high, right, right_high] =
            [ArithmeticLeft, ArithmeticLeftHigh, ArithmeticRight, ArithmeticRightHigh]
                .map(|name| self.memory(name));
        let [a, x, y] = Register::ALL.map(Location::Register);
        let words = vec![left, left_high, right, right_high];
        let (name, parameters, results) = match work {
            Arithmetic::MultiplyBytes => (Name::MultiplyBytes, vec![left, right], vec![left, a]),
            Arithmetic::MultiplySigned => (Name::MultiplySigned, vec![y, right], vec![left, a]),
            Arithmetic::MultiplyByteByWord => {
                (Name::MultiplyByteByWord, vec![left, right, right_high], vec![x, y])
            }
            Arithmetic::MultiplyWords => (Name::MultiplyWords, words, vec![x, y]),
            Arithmetic::DivideBytes => (Name::DivideBytes, vec![left, right], vec![left, a]),
            Arithmetic::DivideWordByByte => {
                (Name::DivideWordByByte, vec![left, left_high, right], vec![left, left_high, a])
            }
            Arithmetic::DivideWords => {
                let rest_high = self.memory(Name::ArithmeticRestHigh);
                (Name::DivideWords, words, vec![left, left_high, a, rest_high])
            }
        };
        RuntimeRoutine { results, ..self.routine(name, parameters, None) }
    }

    /// The 8 KiB of pattern tables.
    pub fn chr(&self) -> Vec<u8> {
        self.program.assets.chr.clone().unwrap_or_else(|| {
            let mut chr = placeholder_tiles(self.program);
            chr.resize(CHR_SIZE, 0);
            chr
        })
    }

    /// All of the runtime's routines and tables, reachable or not.
    pub fn link(self) -> Result<Unit, Diagnostic> {
        let (nmi, reset) = (self.place(Name::Nmi).symbol, self.place(Name::Reset).symbol);
        self.check_names()?;
        Ok(Unit { routines: self.linked.routines, tables: self.linked.tables, nmi, reset })
    }

    /// Fails if code has used a name from a part that was not linked, as the code of a builtin
    /// whose entry leaves out a part would.
    pub fn check_names(&self) -> Result<(), Diagnostic> {
        let Some(name) = self.missing.get().map(<&str>::from) else { return Ok(()) };
        let fix = "this is a fault in the compiler; please report it";
        Err(Diagnostic::unplaced(
            Code::CompilerFault,
            format!("the runtime was linked without `{name}`"),
            fix,
        ))
    }

    pub(crate) fn has(&self, part: Part) -> bool {
        self.parts.has(part)
    }

    pub(crate) fn place(&self, name: Name) -> Place {
        self.element(name, 0)
    }

    pub(crate) fn element(&self, name: Name, index: i16) -> Place {
        let term = self.linked.names.get(<&str>::from(name));
        let place = term.and_then(|term| Some(Place::at(term.symbol?, term.value as i16 + index)));
        self.or_missing(name, place, self.stand_in.into())
    }

    pub(crate) fn constant(&self, name: Name) -> u8 {
        self.or_missing(
            name,
            self.linked.names.get(<&str>::from(name)).map(|term| term.value as u8),
            0,
        )
    }

    fn or_missing<T>(&self, name: Name, found: Option<T>, stand_in: T) -> T {
        self.missing.update(|earlier| earlier.or(found.is_none().then_some(name)));
        found.unwrap_or(stand_in)
    }

    pub(crate) fn memory(&self, name: Name) -> Location {
        let place = self.place(name);
        Location::Memory(place.symbol, place.offset)
    }

    pub(crate) fn routine(
        &self,
        name: Name,
        parameters: Vec<Location>,
        result: Option<Location>,
    ) -> RuntimeRoutine {
        let label = self.place(name).symbol;
        RuntimeRoutine { label, parameters, results: Vec::from_iter(result), waits: false }
    }
}

/// The first tiles of a program that has none of its own.
pub fn placeholder_tiles(program: &hir::Program) -> Vec<u8> {
    if !program.mentions(Effect::SetsSpriteZero) {
        return Vec::new();
    }
    let tiles = linker::link(PLACEHOLDERS, Imports::default(), &mut Symbols::default());
    let bytes = tiles.tables.iter().flat_map(|table| &table.bytes);
    bytes.filter_map(|&byte| Value::Immediate(byte).number()).collect()
}

/// Whether some change that a service must see whole takes several stores. In a program that
/// scrolls along one axis, a scroll takes just one.
fn needs_lock(uses: &[BuiltinUse], parts: Parts, scrolls: [bool; 2]) -> bool {
    let takes_several_stores = |call: &BuiltinUse| match call.id.entry().effect {
        Effect::SetsScroll => scrolls == [true; 2],
        Effect::SetsSpriteZero => true,
        _ => palette_writes(call).len() > 1,
    };
    let exposed = |call: &&BuiltinUse| !call.before_run && !call.in_vblank;
    parts.has(Part::Queue) || uses.iter().filter(exposed).any(takes_several_stores)
}

fn put_rects_in_page_zero(uses: &[BuiltinUse], symbols: &mut Symbols) {
    let mut room = ZERO_PAGE_RECTS;
    let on_rects = uses.iter().filter(|call| call.id.entry().needs.contains(&Part::Rectangles));
    for argument in on_rects.flat_map(|call| &call.arguments) {
        if let Value::Immediate(Immediate::Low(rect, _)) = *argument
            && room > 0
            && symbols[rect].storage != Storage::Rom
            && !symbols[rect].zero_page
        {
            symbols[rect].zero_page = true;
            room -= 1;
        }
    }
}
