//! Runs each pass alone on its cases in `tests/passes/`.

mod text;

use super::*;
use crate::ir::{self, Value};
use crate::pass_cases::{CaseNames, check};
use crate::{Input, Options, Source};

/// `run` gives whatever else the case should show: tables, or starting values.
fn check_program(pass: &str, run: impl Fn(&mut Program) -> Vec<(Value, Vec<u8>)>) {
    check(pass, |before| {
        let mut names = CaseNames::default();
        let functions = names.read_functions(before);
        let mut program =
            Program { symbols: std::mem::take(&mut names.symbols), functions, thrift: 0 };
        let data = run(&mut program);
        verifier().program(pass, &program);
        names.symbols = program.symbols;
        let name = &mut |id| names.show(id);
        let code: String =
            program.functions.iter().map(|each| ir::text::function(each, name)).collect();
        data.into_iter().fold(code, |text, (place, bytes)| {
            format!("{text}{} holds {bytes:?}\n", ir::text::value(place, name))
        })
    });
}

fn verifier() -> Inspector {
    Inspector::new(&Options { verify_ir: true, ..Options::default() })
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
    check_function("algebra", |function, symbols, effects| {
        Passes { function, symbols, effects, inspector: &mut verifier() }.simplify();
    });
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
        let runtime = Runtime::plan(&source, &[], false, symbols);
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
    check_loop_pass("promote_counters", |f, s, e| _ = loops::promote_counters(f, s, e));
    check_loop_pass("scale_counters", |f, s, e| _ = loops::scale_counters(f, s, e));
    check_loop_pass("hoist", |f, s, e| loops::hoist(f, s, e));
    check_loop_pass("peel", |f, _, _| _ = loops::peel_tests(f));
    check_loop_pass("flatten", |f, s, e| _ = loops::flatten(f, s, e));
    check_loop_pass("shape_loops", |f, s, e| loops::shape(f, s, e, 0.0));
    check_loop_pass("unroll", |f, s, e| loops::shape(f, s, e, 1.2));
}

/// A block runs eight times as often for each loop that it is in.
fn check_loop_pass(pass: &str, run: impl Fn(&mut Function, &mut Symbols, &Effects)) {
    check_function(pass, |function, symbols, effects| {
        for each in Graph::of(function).loops {
            each.blocks.iter().for_each(|&id| function.blocks[id].weight *= 8.0);
        }
        loops::add_preheaders(function);
        run(function, symbols, effects);
        sweep(function, symbols);
    });
}

#[test]
fn choices() {
    check_function("choices", |function, symbols, _| {
        choices::store_tests(function);
        choices::search_cases(function, symbols);
        control_flow::run(function);
    });
}

#[test]
fn coalesce() {
    check_function("coalesce", |function, symbols, effects| {
        coalesce::run(function, symbols, effects)
    });
}

#[test]
fn dead_stores() {
    check_function("dead_stores", |f, s, e| _ = dead_stores::run(f, s, e));
}

#[test]
fn division() {
    check_function("division", |function, symbols, effects| {
        division::as_calls(function, symbols);
        share::run(function, symbols, effects);
        Passes { function, symbols, effects, inspector: &mut verifier() }.simplify();
        let tables = TableBounds::of(&[]);
        let dividends =
            division::largest_dividends(function, surroundings(symbols, effects, &tables));
        division::by_constants(function, symbols, dividends, 0.0);
        sweep(function, symbols);
    });
}

#[test]
fn reciprocals() {
    check_function("reciprocals", |function, symbols, effects| {
        division::as_calls(function, symbols);
        sweep(function, symbols);
        let dividends = division::largest_dividends(
            function,
            surroundings(symbols, effects, &TableBounds::of(&[])),
        );
        division::by_constants(function, symbols, dividends, 1.0);
        Passes { function, symbols, effects, inspector: &mut verifier() }.sweep();
    });
}

#[test]
fn covered_tests() {
    check_function("covered_tests", |function, symbols, _| {
        covered_tests::run(function, symbols);
        control_flow::run(function);
    });
}

#[test]
fn short_shifts() {
    check_function("short_shifts", |function, symbols, effects| {
        let tables = TableBounds::of(&[]);
        let counts = indexes::shift_counts(function, surroundings(symbols, effects, &tables));
        short_shifts::run(function, symbols, counts, 1.0);
        control_flow::run(function);
    });
}

#[test]
fn masks() {
    check_function("masks", |function, symbols, _| {
        masks::run(function, symbols);
        sweep(function, symbols);
    });
}

#[test]
fn heads() {
    check_function("heads", |function, symbols, _| heads::run(function, symbols));
}

#[test]
fn high_bytes() {
    check_function("high_bytes", |function, symbols, _| {
        high_bytes::run(function, symbols, 2.0);
        sweep(function, symbols);
    });
}

#[test]
fn narrow_calls() {
    check_function("narrow_calls", |function, symbols, _| {
        arithmetic::narrow(function, symbols);
        control_flow::run(function);
    });
}

#[test]
fn placement() {
    check_function("placement", |function, _, _| placement::run(function));
}

#[test]
fn records() {
    check_function("records", |function, symbols, _| records::split(function, symbols));
}

#[test]
fn signs() {
    check_function("signs", |function, symbols, _| {
        signs::of_sums(function, symbols);
        signs::of_comparisons(function, symbols);
        sweep(function, symbols);
    });
}

#[test]
fn sink() {
    check_function("sink", |function, symbols, _| {
        function.blocks[0].weight = 2.0;
        sink::run(function, symbols);
    });
}

#[test]
fn indexes() {
    let no_tables = &TableBounds::of(&[]);
    check_function("offsets", |function, symbols, effects| {
        indexes::move_offsets(function, surroundings(symbols, effects, no_tables));
        sweep(function, symbols);
    });
    check_function("shifts", |function, symbols, effects| {
        let counts = indexes::shift_counts(function, surroundings(symbols, effects, no_tables));
        indexes::look_up_shifts(function, symbols, &mut Vec::new(), counts);
        sweep(function, symbols);
    });
}

#[test]
fn raise() {
    check_function("raise", |function, symbols, _| {
        raise::run(function, symbols);
        sweep(function, symbols);
    });
}

#[test]
fn ranges() {
    check_function("ranges", |function, symbols, effects| {
        ranges::narrow(function, surroundings(symbols, effects, &TableBounds::of(&[])));
    });
}

#[test]
fn share() {
    check_function("share", |function, symbols, effects| {
        _ = share::run(function, symbols, effects)
    });
}

#[test]
fn shifted_bit() {
    check_function("shifted_bit", |function, symbols, _| shifted_bit::run(function, symbols));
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
        simplify_all(program, &mut verifier());
        let values = start_up::take_initial_values(program).into_iter();
        values.map(|(place, value)| (place.into(), vec![value])).collect()
    });
}

#[test]
fn the_verifier_refuses_malformed_code() {
    for (code, problem) in [
        ("b0: goto b1", "jumps to the entry, or nowhere"),
        ("b0: Row+8 = 1; return", "leaves its symbol"),
        ("b0: Row[Shared] = 1; return", "an index is not a plain byte"),
        ("b0: f = 1; return", "stores to ROM"),
        ("b0: A = call g 1; return", "result is not private"),
        ("b0: call g; return", "wrong arity"),
        ("b0: call f; return", "does not come before it"),
        ("b0: if A < 1 b1 b2\n b1: t1 = 1; goto b2\n b2: return t1", "read before it is written"),
    ] {
        let mut names = CaseNames::default();
        let functions =
            names.read_functions(&format!("function g p\n b0: return\nfunction f\n{code}"));
        let program = Program { symbols: names.symbols, functions, thrift: 0 };
        let panic = std::panic::catch_unwind(|| verifier().program("test", &program)).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains(problem), "{code}");
    }
}
