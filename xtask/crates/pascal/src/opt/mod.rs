//! Passes over the IR. Each keeps the program's meaning, and each is a file.
//!
//! Globals are never assumed to keep a value across a wait for a frame, because a test may set
//! one then. The exception is a handle that is only ever given one value.

mod algebra;
mod arguments;
mod arithmetic;
mod builtins;
mod control_flow;
mod dead_code;
mod handles;
mod inline;
mod lookup;
mod loops;
mod propagate;
mod start_up;
#[cfg(test)]
mod tests;

pub use start_up::InitialValues;

use crate::hir;
use crate::ir::{Effects, Function, Program};
use crate::lower::Names;
use crate::runtime::Runtime;
use crate::symbols::Symbols;

/// Later rounds find next to nothing.
const MOST_ROUNDS: usize = 3;

/// Leaves only what the code generator knows: no builtins, and no operator but addition,
/// subtraction, the bitwise ones and constant shifts.
pub fn optimise<'a>(
    program: &mut Program,
    source: &'a hir::Program,
    names: &mut Names,
) -> (Runtime<'a>, InitialValues) {
    simplify_all(program);
    inline::run(program);
    handles::run(program, &names.handles);
    arguments::run(program);
    simplify_all(program);

    let runtime = builtins::expand(program, source);
    let effects = simplify_all(program);
    for function in &mut program.functions {
        let symbols = &mut program.symbols;
        let has_lookup = lookup::run(function, symbols, &mut names.tables);
        if loops::promote_counters(function, symbols, &effects) || has_lookup {
            simplify(function, symbols, &effects);
        }
        if loops::scale_counters(function, symbols, &effects) {
            simplify(function, symbols, &effects);
        }
        loops::rotate(function, symbols, &effects);
        arithmetic::expand(function, symbols, &runtime);
        control_flow::run(function);
        dead_code::run(function, symbols);
    }
    (runtime, start_up::take_initial_values(program))
}

fn simplify_all(program: &mut Program) -> Effects {
    let mut effects = Effects::default();
    for function in &mut program.functions {
        simplify(function, &program.symbols, &effects);
        effects.add(function, &program.symbols);
    }
    inline::drop_uncalled(program);
    effects
}

fn simplify(function: &mut Function, symbols: &Symbols, effects: &Effects) {
    control_flow::run(function);
    dead_code::run(function, symbols);
    for _ in 0..MOST_ROUNDS {
        if !propagate::run(function, symbols, effects) {
            break;
        }
        let reshaped = control_flow::run(function);
        if !dead_code::run(function, symbols) && !reshaped {
            break;
        }
    }
}
