//! The runtime of one program: which parts of `framework/nes` it needs, and their data.
//!
//! [`Runtime::plan`] sees every builtin call that survives optimisation, and links the runtime's
//! source to suit them. The emitters in [`crate::builtins`] then turn each call into code.

mod deadline;
mod flow;
mod linker;
mod nametable;
mod pads;
mod palette;
mod placeholder_tiles;
mod poses;
mod sprites;

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use self::linker::{Imports, Linked};
pub(crate) use self::palette::{BACKDROP, palette_writes};
use crate::assets::{CHR_SIZE, Mirroring};
use crate::builtins::{BuiltinId, Emitter, Parameter};
use crate::hir;
use crate::ir::{Builder, Operator, Place, RuntimeRoutine, Value};
use crate::m6502::{Location, Register, Unit};
use crate::symbols::{Immediate, SymbolId, Symbols};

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

/// A part of the runtime that a builtin depends on. Its name is a flag in the runtime's source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Part {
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
}

#[derive(Clone, Copy, Default)]
struct Parts(u32);

impl Parts {
    fn needed_by(uses: &[BuiltinUse], program: &hir::Program) -> Parts {
        let needs = uses.iter().map(|call| call.id.entry());
        let needs = needs.filter(|entry| !lacks_instance(entry.parameters, program));
        Parts(needs.flat_map(|entry| entry.needs).fold(0, |bits, &part| bits | 1 << part as u32))
    }

    fn has(self, part: Part) -> bool {
        self.0 & 1 << part as u32 != 0
    }
}

/// A `metasprite` element that was never written can be passed even if nothing was created.
fn lacks_instance(parameters: &[Parameter], program: &hir::Program) -> bool {
    program.instances.is_empty()
        && parameters.first() == Some(&Parameter::Value(hir::Scalar::Metasprite))
}

pub struct Runtime<'a> {
    pub(crate) program: &'a hir::Program,
    pub(crate) pads: pads::Pads,
    pub(crate) palette: palette::Palette,
    pub(crate) poses: poses::Poses,
    parts: Parts,
    linked: Linked,
}

impl<'a> Runtime<'a> {
    pub fn plan(program: &'a hir::Program, uses: &[BuiltinUse], symbols: &mut Symbols) -> Self {
        let parts = Parts::needed_by(uses, program);
        let mut flow = flow::Flow::of(program);
        let never_late = deadline::always_met(program);
        flow.may_never_wait &= !never_late;
        let mut imports = Imports::default();
        for part in Part::iter() {
            imports.flag(part.into(), parts.has(part));
        }
        imports.flag("NEVER_LATE", never_late);
        imports.flag("UPDATE_CALLBACK", program.on_update.is_some());
        imports.flag("VBLANK_CALLBACK", program.on_vblank.is_some());
        imports.flag("VERTICAL_MIRRORING", program.assets.mirroring == Mirroring::Vertical);

        let pads = pads::Pads::plan(uses, &mut imports);
        let palette = palette::Palette::plan(program, &flow, uses, &mut imports);
        let poses = match parts.has(Part::Metasprites) {
            true => poses::Poses::plan(program, uses, symbols, &mut imports),
            false => poses::Poses::default(),
        };
        sprites::plan(program, &flow, uses, parts, &mut imports);
        let needs_lock = plan_whole_changes(uses, parts, &mut imports);
        imports.flag("LOCKS", needs_lock && !never_late);
        if let Some(tiles) = &program.assets.nametable {
            nametable::plan(tiles, &mut imports);
        }
        if let Some(map) = &program.assets.collision_map {
            imports.file("collision_map", map);
        }
        put_rects_in_page_zero(uses, symbols);

        let linked = linker::link(imports, symbols);
        let runtime = Runtime { program, pads, palette, poses, parts, linked };
        if parts.has(Part::Sprites) && runtime.flag("SPRITE_ZERO_WAITS") {
            symbols[runtime.place("oam").symbol].volatile = true;
        }
        runtime
    }

    /// Gives the runtime's variables the starting values that are not 0.
    pub fn prologue(&self, builder: &mut Builder) {
        self.palette.prologue(self, builder);
        if self.parts.has(Part::TileShadow) {
            let low = Immediate::Low(self.place("tile_shadow").symbol, 0);
            builder.store(self.place("tile_shadow_reader"), Value::Immediate(low));
            builder.store(self.place("tile_shadow_writer"), Value::Immediate(low));
        }
        if self.parts.has(Part::Metasprites) {
            for (handle, instance) in (0..).zip(&self.program.instances) {
                let pose = self.poses.of_frame(instance.first_frame.into());
                builder.store(self.element("metasprite_x", handle), 0x80);
                builder.store(self.element("metasprite_y", handle), 0x80);
                builder.store(self.element("metasprite_pose", handle), pose);
            }
        }
    }

    /// Writes the code for one call, and gives its result if it has one.
    pub fn emit(&self, builder: &mut Builder, call: &BuiltinUse) -> Option<Value> {
        let entry = call.id.entry();
        if lacks_instance(entry.parameters, self.program) {
            if entry.parameters.last() == Some(&Parameter::RectOut) {
                (0..4).for_each(|field| builder.store(Place::at(call.rect(1), field), 0));
            }
            return entry.result.map(|_| 0.into());
        }
        match entry.emitter {
            Emitter::CompileTime => unreachable!("nes.{} leaves no call", entry.name),
            Emitter::Statement(emit) => {
                emit(self, builder, call);
                None
            }
            Emitter::Query(emit) => Some(emit(self, builder, call)),
        }
    }

    /// The routine for an operator that the 6502 lacks. It takes the left operand, then the right.
    pub fn arithmetic(&self, operator: Operator) -> RuntimeRoutine {
        let in_registers = [Register::A, Register::X].map(Location::Register);
        let in_memory = ["arithmetic_left", "arithmetic_right"].map(|name| self.memory(name));
        let (name, parameters) = match operator {
            Operator::Multiply => ("multiply", in_memory),
            Operator::Divide => ("divide", in_memory),
            Operator::Remainder => ("remainder", in_memory),
            Operator::ShiftLeft => ("shift_left", in_registers),
            Operator::ShiftRight => ("shift_right", in_registers),
            _ => unreachable!("the 6502 has {operator:?}"),
        };
        self.routine(name, parameters.into(), Some(Location::Register(Register::A)))
    }

    /// The 8 KiB of pattern tables.
    pub fn chr(&self) -> Vec<u8> {
        self.program.assets.chr.clone().unwrap_or_else(|| {
            let mut chr = vec![0; CHR_SIZE];
            if self.program.builtins.contains(&BuiltinId::SetSpriteZero) {
                placeholder_tiles::draw(&mut chr);
            }
            chr
        })
    }

    /// All of the runtime's routines and tables, reachable or not.
    pub fn link(self) -> Unit {
        let (nmi, reset) = (self.place("nmi").symbol, self.place("reset").symbol);
        Unit { routines: self.linked.routines, tables: self.linked.tables, nmi, reset }
    }

    /// The variable, table or routine that has this name in the runtime's source.
    pub(crate) fn place(&self, name: &str) -> Place {
        self.element(name, 0)
    }

    pub(crate) fn element(&self, name: &str, index: i16) -> Place {
        let term = self.linked.names[name];
        Place::at(term.symbol.expect("an address"), term.value as i16 + index)
    }

    pub(crate) fn memory(&self, name: &str) -> Location {
        let place = self.place(name);
        Location::Memory(place.symbol, place.offset)
    }

    /// The constant that has this name in the runtime's source.
    pub(crate) fn constant(&self, name: &str) -> i32 {
        self.linked.names[name].value
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.constant(name) != 0
    }

    pub(crate) fn routine(
        &self,
        name: &str,
        parameters: Vec<Location>,
        result: Option<Location>,
    ) -> RuntimeRoutine {
        let label = self.place(name).symbol;
        RuntimeRoutine { label, parameters, result, waits: false }
    }
}

/// Whether some change that a service must see whole takes several stores. In a program that
/// scrolls along one axis, a scroll takes just one.
fn plan_whole_changes(uses: &[BuiltinUse], parts: Parts, to: &mut Imports) -> bool {
    let scrolls = || uses.iter().filter(|call| call.id == BuiltinId::SetScroll);
    let [x, y] = [0, 1].map(|axis| scrolls().any(|call| call.arguments[axis].number() != Some(0)));
    to.flag("SCROLL_X", x);
    to.flag("SCROLL_Y", y);
    let takes_several_stores = |call: &BuiltinUse| match call.id {
        BuiltinId::SetScroll => x && y,
        BuiltinId::SetSpriteZero => true,
        _ => palette_writes(call).len() > 1,
    };
    let exposed = |call: &&BuiltinUse| !call.before_run && !call.in_vblank;
    parts.has(Part::Queue) || uses.iter().filter(exposed).any(takes_several_stores)
}

fn put_rects_in_page_zero(uses: &[BuiltinUse], symbols: &mut Symbols) {
    let mut room = ZERO_PAGE_RECTS;
    for argument in uses.iter().flat_map(|call| &call.arguments) {
        if let Value::Immediate(Immediate::Low(rect, _)) = *argument
            && room > 0
            && !symbols[rect].zero_page
        {
            symbols[rect].zero_page = true;
            room -= 1;
        }
    }
}
