//! From the checked program to the IR: symbols for its names, and a function for each routine.
//!
//! A routine with `var` parameters gets a function for each set of variables that it is given, so
//! that it reaches them without a pointer.

mod calls;
mod comparisons;
mod copies;
mod expressions;
mod externals;
mod fills;
mod guesses;
mod homes;
mod loops;
mod numbers;
mod places;
mod products;
mod statements;
mod survey;

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use self::homes::{Binding, Home};
use self::survey::Survey;
use crate::hir::{self, Base, RoutineId, Scalar, VariableId, VariableKind};
use crate::ir::{self, BlockId, Builder, Callee, Effects, Exit, Function, Returns, Role};
use crate::m6502::Table;
use crate::symbols::{Origin, Pointer, Storage, Symbol, SymbolId, Symbols};
use crate::{Options, Source};

/// Start-up runs once, so only its size matters.
const START_UP_WEIGHT: f32 = 0.001;

/// What the symbols of a lowered program stand for.
#[derive(Debug, Default)]
pub struct Names {
    /// The variable that each symbol is, or is a byte of.
    pub variables: FxHashMap<SymbolId, VariableId>,
    /// By `RoutineId`; its first function in the main program.
    pub routines: Vec<SymbolId>,
    /// The program's constants, and the tables that the compiler has made.
    pub tables: Vec<Table>,
    /// The variables that hold one `sprite` or `metasprite`.
    pub handles: FxHashSet<SymbolId>,
    /// The name that a user knows each function by.
    pub declared: FxHashMap<SymbolId, String>,
}

pub fn lower(program: &hir::Program, source: &Source, options: &Options) -> (ir::Program, Names) {
    let is_kept = |routine: &hir::Routine| {
        options.entry_points.iter().any(|entry| entry.eq_ignore_ascii_case(&routine.name))
    };
    let mut symbols = Symbols::default();
    let mut lowering = Lowering {
        program,
        source,
        survey: Survey::of(program, program.routines.iter().map(is_kept).collect()),
        anywhere: symbols.add(Symbol::new("anywhere", Storage::Fixed(0), 0)),
        names: Names::default(),
        effects: Effects::default(),
        functions: Vec::new(),
        homes: FxHashMap::default(),
        versions: FxHashMap::default(),
        shared: FxHashSet::default(),
        row_tables: FxHashMap::default(),
    };
    lowering.declare(&mut symbols);
    lowering.share_with_assembly(&options.external, &mut symbols);
    if let Some(callback) = program.after_vblank {
        lowering.callback("after_vblank", callback, true, &mut symbols);
    }
    if let Some(callback) = program.on_vblank {
        lowering.vblank_code(callback, &mut symbols);
    }
    for &routine in &program.callees_first {
        let references = survey::references(program, routine).count();
        if references == 0 || lowering.survey.is_kept[routine.0] {
            let bindings = vec![Binding::Pointer(lowering.anywhere); references];
            lowering.function(Version { routine, bindings, in_vblank: false }, &mut symbols);
        }
    }
    if let Some(callback) = program.on_update {
        lowering.callback("update", callback, false, &mut symbols);
    }
    lowering.main(&mut symbols);
    (ir::Program { symbols, functions: lowering.functions, thrift: 0 }, lowering.names)
}

struct Lowering<'a> {
    program: &'a hir::Program,
    source: &'a Source,
    survey: Survey,
    /// What a pointer that could be to any variable points into.
    anywhere: SymbolId,
    names: Names,
    effects: Effects,
    functions: Vec<Function>,
    /// Those of the globals and the constants.
    homes: FxHashMap<Base, Home>,
    versions: FxHashMap<Version, SymbolId>,
    /// What the VBlank callback uses.
    shared: FxHashSet<SymbolId>,
    row_tables: FxHashMap<places::Rows, [SymbolId; 2]>,
}

/// What one function is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Version {
    routine: RoutineId,
    /// One for each reference.
    bindings: Vec<Binding>,
    /// The callback can interrupt a procedure that it also calls, so it gets copies of its own.
    in_vblank: bool,
}

/// The state of lowering one function.
struct Body<'a, 'b> {
    program: &'a hir::Program,
    whole: &'b mut Lowering<'a>,
    builder: Builder<'b>,
    in_vblank: bool,
    locals: FxHashMap<VariableId, Home>,
    lends: Vec<SymbolId>,
    /// The values that the counters of the loops around here can have.
    counters: FxHashMap<VariableId, RangeInclusive<i64>>,
    pointers: FxHashMap<places::PointerUse, Pointer>,
    /// Innermost last.
    loops: Vec<loops::Jumps>,
    /// Where `exit` goes.
    end: BlockId,
}

impl<'a> Lowering<'a> {
    fn declare(&mut self, symbols: &mut Symbols) {
        let program = self.program;
        for (id, variable) in program.variables.iter().enumerate() {
            if matches!(variable.kind, VariableKind::Global | VariableKind::Absolute(_)) {
                let home = self.new_home(VariableId(id), symbols);
                self.homes.insert(Base::Variable(VariableId(id)), home);
            }
        }
        for id in (0..program.tables.len()).map(hir::TableId) {
            let home = self.new_table(id, symbols);
            self.homes.insert(Base::Table(id), home);
        }
        for routine in &program.routines {
            let name = format!("routine_{}", routine.name);
            self.names.routines.push(symbols.add(Symbol::new(name, Storage::Rom, 0)));
        }
    }

    fn vblank_code(&mut self, callback: RoutineId, symbols: &mut Symbols) {
        let program = self.program;
        let mut reached = vec![false; program.routines.len()];
        reached[callback.0] = true;
        for &routine in program.callees_first.iter().rev() {
            if reached[routine.0] {
                program[routine].callees.iter().for_each(|callee| reached[callee.0] = true);
            }
        }
        for &routine in program.callees_first.iter().filter(|routine| reached[routine.0]) {
            self.function(Version { routine, bindings: Vec::new(), in_vblank: true }, symbols);
        }
        let label = self.callback("vblank", callback, true, symbols);
        for symbol in self.effects.touched_by(label) {
            if symbols[symbol].storage != Storage::Rom {
                // It is volatile already if a pointer may lead to it.
                self.shared.extend(symbols[symbol].volatile.then_some(self.anywhere));
                self.shared.insert(symbol);
                symbols[symbol].volatile = true;
            }
        }
    }

    /// The label of the version's function, which is made now if it is new.
    fn function(&mut self, version: Version, symbols: &mut Symbols) -> SymbolId {
        if let Some(&label) = self.versions.get(&version) {
            return label;
        }
        let (program, id) = (self.program, version.routine);
        let (routine, first) = (&program[id], self.names.routines[id.0]);
        let label = match (version.in_vblank, self.names.declared.contains_key(&first)) {
            (false, false) => first,
            (in_vblank, _) => {
                let kind = if in_vblank { "vblank" } else { "routine" };
                symbols.add(Symbol::new(format!("{kind}_{}", routine.name), Storage::Rom, 0))
            }
        };
        let is_kept = self.survey.is_kept[id.0] && label == first;
        let result_type = routine.result.and_then(|result| program[result].ty.scalar());
        let mut body = self.body(label, routine.end, version.in_vblank, symbols);
        let parameters = body.receive(routine, &version.bindings);
        match routine.external {
            Some(_) => body.call_assembly(routine, &parameters),
            None => body.block(&routine.body),
        }
        let function = Function {
            parameters,
            role: if is_kept { Role::Kept } else { Role::Inner },
            returns: match result_type {
                None => Returns::Nothing,
                Some(Scalar::Boolean) => Returns::Boolean,
                Some(ty) if ty.size() == 1 => Returns::Byte,
                Some(_) => Returns::Word,
            },
            ..body.finish(label, routine.end, routine.result)
        };
        self.add(&routine.name, function, symbols);
        self.versions.insert(version, label);
        label
    }

    /// The runtime calls a fixed label, which calls the user's procedure.
    fn callback(
        &mut self,
        name: &str,
        routine: RoutineId,
        in_vblank: bool,
        symbols: &mut Symbols,
    ) -> SymbolId {
        let callee = self.function(Version { routine, bindings: Vec::new(), in_vblank }, symbols);
        let (label, routine) = (symbols.label(name), &self.program[routine]);
        let mut body = self.body(label, routine.end, in_vblank, symbols);
        body.builder.call(Callee::Function(callee), Vec::new());
        let function = Function { role: Role::Callback, ..body.finish(label, routine.end, None) };
        self.add(&routine.name, function, symbols);
        label
    }

    fn main(&mut self, symbols: &mut Symbols) {
        let (label, program) = (symbols.label("main"), self.program);
        let mut body = self.body(label, program.end, false, symbols);
        body.builder.weight = START_UP_WEIGHT;
        body.set_initial_values();
        body.block(&program.main);
        let function = Function { role: Role::Main, ..body.finish(label, program.end, None) };
        self.add(&program.name, function, symbols);
    }

    fn body<'b>(
        &'b mut self,
        label: SymbolId,
        end: crate::Span,
        in_vblank: bool,
        symbols: &'b mut Symbols,
    ) -> Body<'a, 'b> {
        let mut builder = Builder::new(symbols, self.origin(label, end));
        Body {
            program: self.program,
            whole: self,
            end: builder.new_block(),
            builder,
            in_vblank,
            locals: FxHashMap::default(),
            lends: Vec::new(),
            counters: FxHashMap::default(),
            pointers: FxHashMap::default(),
            loops: Vec::new(),
        }
    }

    fn origin(&self, routine: SymbolId, span: crate::Span) -> Origin {
        Origin { routine, line: self.source.line(span) }
    }

    fn add(&mut self, declared: &str, function: Function, symbols: &Symbols) {
        self.names.declared.insert(function.label, declared.to_owned());
        self.effects.add(&function, symbols);
        self.functions.push(function);
    }
}

impl Body<'_, '_> {
    /// Gives an inner function with no parameters.
    fn finish(mut self, label: SymbolId, end: crate::Span, result: Option<VariableId>) -> Function {
        self.builder.origin = self.whole.origin(label, end);
        self.builder.start(self.end, self.builder.weight);
        let bytes = result.map(|result| self.whole_variable(result)).unwrap_or_default();
        self.builder.close(Exit::Return([0, 1].map(|at| bytes.get(at).map(|&it| it.into()))));
        Function {
            label,
            parameters: Vec::new(),
            returns: Returns::Nothing,
            role: Role::Inner,
            lends: self.lends,
            in_vblank: self.in_vblank,
            blocks: self.builder.finish(),
        }
    }

    fn new_blocks<const N: usize>(&mut self) -> [BlockId; N] {
        std::array::from_fn(|_| self.builder.new_block())
    }
}
