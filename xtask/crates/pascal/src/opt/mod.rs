//! Passes over the IR. Each keeps the program's meaning, and each is a file.
//!
//! Globals are never assumed to keep a value across a wait for a frame, because a test may set
//! one then. The exception is a handle that is only ever given one value.

mod arguments;
mod arithmetic;
mod builtins;
mod choices;
mod coalesce;
mod control_flow;
mod covered_tests;
mod dead_code;
mod dead_stores;
mod division;
mod handles;
mod heads;
mod high_bytes;
mod indexes;
mod inline;
mod lookup;
mod loops;
mod masks;
mod placement;
mod propagate;
mod raise;
mod ranges;
mod records;
mod share;
mod shifted_bit;
mod short_shifts;
mod signs;
mod sink;
mod start_up;
#[cfg(test)]
mod tests;
mod variables;

pub use start_up::InitialValues;

use self::ranges::{Surroundings, TableBounds};
use crate::ir::{Effects, Function, Graph, Inspector, Program};
use crate::lower::Names;
use crate::runtime::Runtime;
use crate::symbols::Symbols;
use crate::{Diagnostic, hir};

/// Later rounds find next to nothing.
const MOST_ROUNDS: usize = 3;

/// Leaves only what the code generator knows: no builtins, and no operator but addition,
/// subtraction, the bitwise ones and constant shifts.
pub fn optimise<'a>(
    program: &mut Program,
    source: &'a hir::Program,
    names: &mut Names,
    inspector: &mut Inspector,
) -> Result<(Runtime<'a>, InitialValues), Diagnostic> {
    inspector.program("lower", program);
    simplify_all(program, inspector);
    // A routine that is one long chain of tests may then be small enough to inline.
    for function in &mut program.functions {
        lookup::run(function, &mut program.symbols, &mut names.tables);
        control_flow::run(function);
    }
    inspector.program("lookup", program);
    program.be_thrifty_if_large();
    inline::run(program);
    inspector.program("inline", program);
    handles::run(program, &names.handles);
    inspector.program("handles", program);
    arguments::run(program);
    inspector.program("arguments", program);
    for function in &mut program.functions {
        records::split(function, &mut program.symbols);
    }
    inspector.program("records", program);
    simplify_all(program, inspector);

    let runtime = builtins::expand(program, source);
    runtime.check_names()?;
    inspector.program("builtins", program);
    let effects = &simplify_all(program, inspector);
    let (frequencies, tables) = (program.frequencies(), &TableBounds::of(&names.tables));
    let cycle_worth = program.cycle_worth(&frequencies);
    for function in &mut program.functions {
        let worth = cycle_worth * frequencies[&function.label];
        let mut passes = Passes { function, symbols: &mut program.symbols, effects, inspector };
        let mut changed = passes.run("lookup", |f, s, _| lookup::run(f, s, &mut names.tables));
        passes.run("store_tests", |function, _, _| choices::store_tests(function));
        passes.run("divisions", |function, symbols, _| division::as_calls(function, symbols));
        passes.run("control_flow", |function, _, _| control_flow::run(function));
        passes.run("shifts", |function, symbols, effects| {
            let counts = indexes::shift_counts(function, surroundings(symbols, effects, tables));
            changed |= !counts.is_empty();
            indexes::look_up_shifts(function, symbols, &mut names.tables, counts);
        });
        passes.run("control_flow", |function, _, _| control_flow::run(function));
        if passes.run("signs_of_sums", |f, s, _| signs::of_sums(f, s))
            | passes.run("high_bytes", |f, s, _| high_bytes::run(f, s, worth))
        {
            changed |= passes.sweep();
        }
        changed |= passes.run("share", share::run);
        changed |= passes.run("narrow", |f, s, e| ranges::narrow(f, surroundings(s, e, tables)));
        changed |=
            passes.run("offsets", |f, s, e| indexes::move_offsets(f, surroundings(s, e, tables)));
        if changed {
            passes.simplify();
        }
        if passes.run("narrow_calls", |f, s, _| arithmetic::narrow(f, s)) {
            passes.simplify();
        }
        passes.improve_loops(worth);
        passes.fit_to_the_6502(&runtime, tables, worth);
    }
    let initial = start_up::take_initial_values(program);
    inspector.program("start_up", program);
    Ok((runtime, initial))
}

fn surroundings<'a>(
    symbols: &'a Symbols,
    effects: &'a Effects,
    tables: &'a TableBounds,
) -> Surroundings<'a> {
    Surroundings { symbols, effects, tables, trusts_indexes: false }
}

fn simplify_all(program: &mut Program, inspector: &mut Inspector) -> Effects {
    let mut effects = Effects::default();
    for function in &mut program.functions {
        Passes { function, symbols: &mut program.symbols, effects: &effects, inspector }.simplify();
        effects.add(function, &program.symbols);
    }
    inline::drop_uncalled(program);
    effects
}

/// Runs passes over one function, and shows the inspector what each leaves.
struct Passes<'a> {
    function: &'a mut Function,
    symbols: &'a mut Symbols,
    effects: &'a Effects,
    inspector: &'a mut Inspector,
}

impl Passes<'_> {
    fn run<T>(
        &mut self,
        name: &str,
        pass: impl FnOnce(&mut Function, &mut Symbols, &Effects) -> T,
    ) -> T {
        let outcome = pass(self.function, self.symbols, self.effects);
        self.inspector.function(name, self.function, self.symbols);
        outcome
    }

    fn simplify(&mut self) {
        self.sweep();
        for _ in 0..MOST_ROUNDS {
            if !self.run("propagate", |f, s, e| propagate::run(f, s, e)) || !self.sweep() {
                break;
            }
        }
    }

    /// `worth` is that of a cycle saved in each call of the function, in bytes.
    fn improve_loops(&mut self, worth: f32) {
        if Graph::of(self.function).loops.is_empty() {
            return;
        }
        let preheaders =
            |function: &mut Function, _: &mut Symbols, _: &Effects| loops::add_preheaders(function);
        self.run("preheaders", preheaders);
        if self.run("peel_tests", |f, _, _| loops::peel_tests(f)) {
            self.simplify();
            self.run("preheaders", preheaders);
        }
        let promoted = self.run("promote_counters", loops::promote_counters);
        if self.run("dead_stores", |f, s, e| dead_stores::run(f, s, e)) || promoted {
            self.simplify();
            self.run("preheaders", preheaders);
        }
        self.run("hoist", |f, s, e| loops::hoist(f, s, e));
        if self.run("flatten", |f, s, e| loops::flatten(f, s, e)) {
            self.simplify();
            self.run("preheaders", preheaders);
        }
        // A counter may be scaled, and then have a base added.
        for _ in 0..2 {
            if !self.run("scale_counters", loops::scale_counters) {
                break;
            }
            self.simplify();
            self.run("preheaders", preheaders);
        }
        self.run("shape_loops", |f, s, e| loops::shape(f, s, e, worth));
        self.simplify();
        self.run("share", share::run);
        self.sweep();
    }

    /// These leave forms that `propagate` would undo.
    fn fit_to_the_6502(&mut self, runtime: &Runtime, tables: &TableBounds, worth: f32) {
        self.run("constant_divisors", |function, symbols, effects| {
            let dividends =
                division::largest_dividends(function, surroundings(symbols, effects, tables));
            division::by_constants(function, symbols, dividends, worth);
        });
        self.run("short_shifts", |function, symbols, effects| {
            let counts = indexes::shift_counts(function, surroundings(symbols, effects, tables));
            short_shifts::run(function, symbols, counts, worth);
        });
        self.run("covered_tests", |function, symbols, _| covered_tests::run(function, symbols));
        self.run("signs_of_comparisons", |f, s, _| signs::of_comparisons(f, s));
        self.run("masks", |function, symbols, _| masks::run(function, symbols));
        self.run("arithmetic", |f, s, _| arithmetic::expand(f, s, runtime));
        self.run("control_flow", |function, _, _| control_flow::run(function));
        self.run("shifted_bit", |function, symbols, _| shifted_bit::run(function, symbols));
        self.run("search_cases", |function, symbols, _| choices::search_cases(function, symbols));
        self.run("raise", |function, symbols, _| raise::run(function, symbols));
        self.sweep();
        self.run("sink", |function, symbols, _| sink::run(function, symbols));
        self.run("heads", |function, symbols, _| heads::run(function, symbols));
        self.run("coalesce", |f, s, e| coalesce::run(f, s, e));
        self.run("control_flow", |function, _, _| control_flow::run(function));
        self.run("placement", |function, _, _| placement::run(function));
        self.run("carries", |f, s, e| ranges::note_carries(f, surroundings(s, e, tables)));
    }

    /// Clears away empty blocks and dead temporaries. Returns whether there were any.
    fn sweep(&mut self) -> bool {
        let reshaped = self.run("control_flow", |function, _, _| control_flow::run(function));
        self.run("dead_code", |function, symbols, _| dead_code::run(function, symbols)) || reshaped
    }
}
