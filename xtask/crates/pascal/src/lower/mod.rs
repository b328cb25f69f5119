//! From the checked program to the IR: symbols for its names, and a function for each routine.

mod expressions;
mod statements;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::hir::{self, RoutineId, Scalar, VariableKind};
use crate::ir::{self, BlockId, Builder, Callee, Effects, Exit, Function, Returns, Role};
use crate::m6502::Table;
use crate::symbols::{Immediate, Origin, Storage, Symbol, SymbolId, Symbols};
use crate::{Options, Source};

/// Start-up runs once, so only its size matters.
const START_UP_WEIGHT: f32 = 0.001;

/// What the symbols of a lowered program stand for.
#[derive(Debug, Default)]
pub struct Names {
    /// By `VariableId`. A local's is its copy in the main program.
    pub variables: Vec<SymbolId>,
    /// By `RoutineId`; the copy in the main program.
    pub routines: Vec<SymbolId>,
    /// By `TableId`.
    pub tables: Vec<Table>,
    /// The variables that hold one `sprite` or `metasprite`.
    pub handles: FxHashSet<SymbolId>,
    /// The name that a user knows each function by.
    pub declared: FxHashMap<SymbolId, String>,
}

pub fn lower(program: &hir::Program, source: &Source, options: &Options) -> (ir::Program, Names) {
    let mut lowering = Lowering {
        program,
        source,
        output: ir::Program::default(),
        names: Names::default(),
        effects: Effects::default(),
    };
    lowering.declare();
    if let Some(callback) = program.on_vblank {
        lowering.vblank_code(callback);
    }
    for &routine in &program.callees_first {
        let name = &program[routine].name;
        let kept = options.entry_points.iter().any(|entry| entry.eq_ignore_ascii_case(name));
        lowering.routine(routine, if kept { Role::Kept } else { Role::Inner }, false);
    }
    if let Some(callback) = program.on_update {
        lowering.callback("update", callback, false);
    }
    lowering.main();
    (lowering.output, lowering.names)
}

struct Lowering<'a> {
    program: &'a hir::Program,
    source: &'a Source,
    output: ir::Program,
    names: Names,
    effects: Effects,
}

/// The state of lowering one routine.
struct Body<'a> {
    source: &'a Source,
    names: &'a Names,
    effects: &'a Effects,
    builder: Builder<'a>,
    /// Where `continue` and `break` go, innermost loop last.
    loops: Vec<(BlockId, BlockId)>,
    /// Where `exit` goes.
    end: BlockId,
    /// The functions called so far.
    called: Vec<SymbolId>,
}

impl Lowering<'_> {
    fn declare(&mut self) {
        let (program, symbols) = (self.program, &mut self.output.symbols);
        for variable in &program.variables {
            let symbol = variable_symbol(program, variable, symbols);
            self.names.variables.push(symbol);
            if [Scalar::Sprite.into(), Scalar::Metasprite.into()].contains(&variable.ty) {
                self.names.handles.insert(symbol);
            }
        }
        for table in &program.tables {
            let name = format!("table_{}", table.name);
            let size = table.bytes.len();
            let label = symbols.add(Symbol::new(name, Storage::Rom, size as u16));
            let bytes = table.bytes.iter().copied().map(Immediate::Number).collect();
            self.names.tables.push(Table { label, bytes });
        }
        for routine in &program.routines {
            let name = format!("routine_{}", routine.name);
            self.names.routines.push(symbols.add(Symbol::new(name, Storage::Rom, 0)));
        }
    }

    /// The callback can interrupt a procedure that it also calls, so it gets copies of its own.
    fn vblank_code(&mut self, callback: RoutineId) {
        let program = self.program;
        let mut reached = vec![false; program.routines.len()];
        reached[callback.0] = true;
        for &routine in program.callees_first.iter().rev() {
            if reached[routine.0] {
                program[routine].callees.iter().for_each(|callee| reached[callee.0] = true);
            }
        }
        let of_main_program = (self.names.variables.clone(), self.names.routines.clone());
        for &routine in program.callees_first.iter().filter(|routine| reached[routine.0]) {
            let symbols = &mut self.output.symbols;
            let name = format!("vblank_{}", program[routine].name);
            self.names.routines[routine.0] = symbols.add(Symbol::new(name, Storage::Rom, 0));
            for &local in &program[routine].locals {
                self.names.variables[local.0] = variable_symbol(program, &program[local], symbols);
            }
            self.routine(routine, Role::Inner, true);
        }
        let label = self.callback("vblank", callback, true);
        (self.names.variables, self.names.routines) = of_main_program;
        for symbol in self.effects.touched_by(label) {
            let symbol = &mut self.output.symbols[symbol];
            symbol.volatile = symbol.storage == Storage::Global;
        }
    }

    fn routine(&mut self, id: RoutineId, role: Role, in_vblank: bool) {
        let routine = &self.program[id];
        let label = self.names.routines[id.0];
        let result = routine.result.map(|result| self.names.variables[result.0]);
        let returns = match routine.result.map(|result| self.program[result].ty) {
            None => Returns::Nothing,
            Some(ty) if ty == Scalar::Boolean.into() => Returns::Boolean,
            Some(_) => Returns::Byte,
        };
        let parameters = routine.parameters.iter().map(|id| self.names.variables[id.0]).collect();
        let last_line = self.source.line(routine.end);
        let blocks = self.blocks(label, last_line, result, |body| body.block(&routine.body));
        self.add(&routine.name, Function { label, parameters, returns, role, in_vblank, blocks });
    }

    /// The runtime calls a fixed label, which calls the user's procedure.
    fn callback(&mut self, name: &str, id: RoutineId, in_vblank: bool) -> SymbolId {
        let (label, routine) = (self.output.symbols.label(name), &self.program[id]);
        let callee = Callee::Function(self.names.routines[id.0]);
        let blocks = self.blocks(label, self.source.line(routine.end), None, |body| {
            body.builder.call(callee, Vec::new());
        });
        self.add(&routine.name, procedure(label, Role::Callback, in_vblank, blocks));
        label
    }

    fn main(&mut self) {
        let (label, program) = (self.output.symbols.label("main"), self.program);
        let blocks = self.blocks(label, self.source.line(program.end), None, |body| {
            body.builder.weight = START_UP_WEIGHT;
            body.block(&program.main);
        });
        self.add(&program.name, procedure(label, Role::Main, false, blocks));
    }

    fn blocks(
        &mut self,
        label: SymbolId,
        last_line: u32,
        result: Option<SymbolId>,
        emit: impl FnOnce(&mut Body),
    ) -> Vec<ir::Block> {
        let origin = Origin { routine: label, line: last_line };
        let mut builder = Builder::new(&mut self.output.symbols, origin);
        let end = builder.new_block();
        let Lowering { source, names, effects, .. } = self;
        let (loops, called) = Default::default();
        let mut body = Body { source, names, effects, builder, loops, end, called };
        emit(&mut body);
        body.builder.origin = origin;
        body.builder.start(end, body.builder.weight);
        body.builder.close(Exit::Return(result.map(Into::into)));
        body.builder.finish()
    }

    fn add(&mut self, declared: &str, function: Function) {
        self.names.declared.insert(function.label, declared.to_owned());
        self.effects.add(&function, &self.output.symbols);
        self.output.functions.push(function);
    }
}

fn procedure(label: SymbolId, role: Role, in_vblank: bool, blocks: Vec<ir::Block>) -> Function {
    Function { label, parameters: Vec::new(), returns: Returns::Nothing, role, in_vblank, blocks }
}

fn variable_symbol(
    program: &hir::Program,
    variable: &hir::Variable,
    symbols: &mut Symbols,
) -> SymbolId {
    let (name, storage) = match variable.kind {
        VariableKind::Global => (format!("variable_{}", variable.name), Storage::Global),
        VariableKind::Absolute(at) => (format!("variable_{}", variable.name), Storage::Fixed(at)),
        VariableKind::MainLocal => (format!("local_{}", variable.name), Storage::Local),
        VariableKind::Result(_) => (format!("result_{}", variable.name), Storage::Local),
        VariableKind::Parameter(owner)
        | VariableKind::Reference(owner)
        | VariableKind::Local(owner) => {
            (format!("local_{}_{}", program[owner].name, variable.name), Storage::Local)
        }
    };
    symbols.add(Symbol::new(name, storage, u16::try_from(variable.size).unwrap_or(u16::MAX)))
}
