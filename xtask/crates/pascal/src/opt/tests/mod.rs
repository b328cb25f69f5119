//! Runs each pass alone on its cases in `tests/passes/`.

mod text;

use super::*;
use crate::ir::Value;
use crate::pass_cases::{CaseNames, check};
use crate::{Input, Source};

/// `run` gives whatever else the case should show: tables, or starting values.
fn check_program(pass: &str, run: impl Fn(&mut Program) -> Vec<(Value, Vec<u8>)>) {
    check(pass, |before| {
        let mut names = CaseNames::default();
        let functions = names.read_functions(before);
        let mut program = Program { symbols: std::mem::take(&mut names.symbols), functions };
        let data = run(&mut program);
        names.symbols = program.symbols;
        let code: String = program.functions.iter().map(|each| names.show_function(each)).collect();
        data.into_iter().fold(code, |text, (place, bytes)| {
            format!("{text}{} holds {bytes:?}\n", names.show_value(place))
        })
    });
}

/// Runs the pass on the case's last function.
fn check_function(pass: &str, run: impl Fn(&mut Function, &mut Symbols, &Effects)) {
    check_program(pass, |program| {
        let effects = Effects::of(program);
        run(program.functions.last_mut().unwrap(), &mut program.symbols, &effects);
        Vec::new()
    });
}

/// Clears away the empty blocks and dead temporaries that a pass may leave for later.
fn sweep(function: &mut Function, symbols: &Symbols) {
    control_flow::run(function);
    dead_code::run(function, symbols);
}

#[test]
fn algebra() {
    check_function("algebra", |function, symbols, effects| simplify(function, symbols, effects));
}

#[test]
fn arguments() {
    check_program("arguments", |program| {
        arguments::run(program);
        program.functions.iter_mut().for_each(|function| _ = control_flow::run(function));
        Vec::new()
    });
}

#[test]
fn arithmetic() {
    let text = "program Empty; begin nes.set_background_color($00); nes.run; end.";
    let source = crate::check(&Input::new(Source::new("empty.nsp", text))).unwrap();
    check_function("arithmetic", |function, symbols, _| {
        let runtime = Runtime::plan(&source, &[], symbols);
        arithmetic::expand(function, symbols, &runtime);
        sweep(function, symbols);
    });
}

#[test]
fn control_flow() {
    check_function("control_flow", |function, _, _| _ = control_flow::run(function));
}

#[test]
fn dead_code() {
    check_function("dead_code", |function, symbols, _| _ = dead_code::run(function, symbols));
}

#[test]
fn handles() {
    check_program("handles", |program| {
        let handles = program.symbols.find("Handle").into_iter().collect();
        handles::run(program, &handles);
        Vec::new()
    });
}

#[test]
fn inline() {
    check_program("inline", |program| {
        inline::run(program);
        program.functions.iter_mut().for_each(|function| _ = control_flow::run(function));
        Vec::new()
    });
}

#[test]
fn lookup() {
    check_program("lookup", |program| {
        let mut tables = Vec::new();
        lookup::run(&mut program.functions[0], &mut program.symbols, &mut tables);
        control_flow::run(&mut program.functions[0]);
        let numbers =
            |bytes: Vec<_>| bytes.into_iter().flat_map(|byte| Value::Immediate(byte).number());
        tables
            .into_iter()
            .map(|table| (table.label.into(), numbers(table.bytes).collect()))
            .collect()
    });
}

#[test]
fn loops() {
    check_function("promote_counters", |function, symbols, effects| {
        loops::promote_counters(function, symbols, effects);
    });
    check_function("scale_counters", |function, symbols, effects| {
        loops::scale_counters(function, symbols, effects);
    });
    check_function("rotate_loops", |function, symbols, effects| {
        loops::rotate(function, symbols, effects);
        control_flow::run(function);
    });
}

#[test]
fn propagate() {
    check_function("propagate", |function, symbols, effects| {
        propagate::run(function, symbols, effects);
    });
}

#[test]
fn start_up() {
    check_program("start_up", |program| {
        let main = program.functions.last_mut().unwrap();
        start_up::state_power_on_values(main, &mut program.symbols);
        simplify_all(program);
        let values = start_up::take_initial_values(program).into_iter();
        values.map(|(place, value)| (place.into(), vec![value])).collect()
    });
}
