//! The cases in `tests/passes/codegen.txt` go from the IR to the routine that it becomes.

use crate::ir::{Graph, Program, Returns, Role};
use crate::m6502::Unit;
use crate::m6502::tests::show;
use crate::pass_cases::{CaseNames, check};

#[test]
fn codegen() {
    check("codegen", |before| {
        let mut names = CaseNames::default();
        let mut functions = names.read_functions(before);
        for function in &mut functions {
            let results = function.blocks.last().map(|last| last.exit.operands().count());
            function.returns = [Returns::Nothing, Returns::Byte, Returns::Word][results.unwrap()];
            function.role = Role::Kept;
            for each in Graph::of(function).loops {
                each.blocks.iter().for_each(|&id| function.blocks[id].weight *= 32.0);
            }
        }
        let mut program =
            Program { symbols: std::mem::take(&mut names.symbols), functions, thrift: 0 };
        let label = program.functions[0].label;
        let mut unit = Unit { routines: Vec::new(), tables: Vec::new(), nmi: label, reset: label };
        super::generate(&mut program, &mut unit);
        names.symbols = program.symbols;
        unit.routines.iter().map(|routine| show(routine, &mut names)).collect()
    });
}
