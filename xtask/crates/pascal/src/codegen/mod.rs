//! From the IR to 6502 code, one function at a time, callees first.

mod conventions;
mod lines;
mod names;
mod search;
mod select;
mod state;
mod steps;
#[cfg(test)]
mod tests;
mod wants;

pub use conventions::{Conventions, Signature};

use self::names::Names;
use self::search::Search;
use crate::ir::{Callee, Effects, Function, Graph, Program};
use crate::layout::Frame;
use crate::m6502::Mnemonic::Jsr;
use crate::m6502::{self, CallGraph, Flow, Interface, Location, Registers, Routine, Unit};
use crate::symbols::Symbols;

/// Adds the program's routines to the runtime's, and says what each needs in RAM.
pub fn generate(program: &mut Program, unit: &mut Unit) -> (Conventions, Vec<Frame>) {
    let mut conventions = runtime_conventions(program, unit);
    let frequencies = program.frequencies();
    let scale = program.cycle_scale(&frequencies);
    let (effects, mut frames) = (Effects::of(program), Vec::new());
    for function in &program.functions {
        let symbols = &mut program.symbols;
        let (mut routine, signature) = routine(
            function,
            (frequencies[&function.label], scale),
            symbols,
            &effects,
            &conventions,
        );
        let results = signature.results.iter().copied().collect();
        m6502::improve(&mut routine, results, symbols, &conventions.interfaces);

        let callees = routine.instructions().filter(|&(mnemonic, _)| mnemonic == Jsr);
        let callees =
            callees.filter_map(|(_, target)| conventions.interfaces.get(&target.symbol()?));
        let changes = callees.map(|callee| callee.changes).collect::<Registers>();
        let mut interface = Interface::default();
        interface.add_inputs(signature.parameters.iter().flatten().copied());
        let flow = Flow { symbols, interfaces: &conventions.interfaces, results };
        frames.push(Frame::of(function, &routine, &interface.memory_inputs, &flow));
        unit.tables.extend(m6502::use_jump_tables(
            &mut routine,
            results,
            function.in_vblank,
            symbols,
            &conventions.interfaces,
        ));
        interface.changes = changes | routine.writes() | Registers::FLAGS;
        conventions.interfaces.insert(function.label, interface);
        conventions.functions.insert(function.label, signature);
        unit.routines.push(routine);
    }
    (conventions, frames)
}

fn runtime_conventions(program: &Program, runtime: &Unit) -> Conventions {
    let graph = CallGraph::of(runtime);
    let mut conventions = Conventions::default();
    for block in program.functions.iter().flat_map(|function| &function.blocks) {
        for call in block.calls() {
            let Callee::Runtime(routine) = &call.callee else { continue };
            let interface = conventions.interfaces.entry(routine.label).or_insert_with(|| {
                let changes = graph.changes(routine.label) | Registers::FLAGS;
                Interface { changes, ..Default::default() }
            });
            interface.add_inputs(routine.parameters.iter().copied());
        }
    }
    conventions
}

fn routine(
    function: &Function,
    (frequency, scale): (f32, f32),
    symbols: &mut Symbols,
    effects: &Effects,
    conventions: &Conventions,
) -> (Routine, Signature) {
    let (graph, mut names) = (Graph::of(function), Names::of(function));
    let blocks = steps::prepare(function, &mut names, symbols, conventions);
    let chosen =
        Search::new((function, frequency, scale), &graph, &blocks, &names, symbols, effects).run();
    let parameters = function.parameters.iter().map(|&parameter| {
        let name = names.find(parameter).filter(|_| blocks[0].live_on_entry.has(parameter))?;
        Some(
            chosen[0].entry.holder(name).map_or(Location::Memory(parameter, 0), Location::Register),
        )
    });
    let signature = Signature::new(parameters.collect(), function.returns);
    let lines = lines::lay_out((function, frequency * scale), &graph, &chosen, symbols);
    (Routine { label: function.label, lines }, signature)
}
