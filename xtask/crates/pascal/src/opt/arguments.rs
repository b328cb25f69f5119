//! A parameter that every call gives the same constant is set by the function itself, where the
//! constant can be used, and is no longer passed.

use rustc_hash::FxHashMap;

use crate::ir::{Callee, Program, Role};
use crate::symbols::SymbolId;

pub fn run(program: &mut Program) {
    let mut constants: FxHashMap<SymbolId, Vec<Option<u8>>> = FxHashMap::default();
    let blocks = program.functions.iter().flat_map(|function| &function.blocks);
    for call in blocks.flat_map(|block| block.calls()) {
        let Callee::Function(label) = call.callee else { continue };
        let passed = call.arguments.iter().map(|argument| argument.number());
        let so_far = constants.entry(label).or_insert_with(|| passed.clone().collect());
        so_far
            .iter_mut()
            .zip(passed)
            .for_each(|(known, new)| *known = known.filter(|_| *known == new));
    }
    for function in program.functions.iter_mut().filter(|function| function.role == Role::Inner) {
        let fixed = function.parameters.iter().zip(&constants[&function.label]);
        let fixed: Vec<_> =
            fixed.filter_map(|(&parameter, &value)| Some((parameter, value?))).collect();
        if !fixed.is_empty() {
            function.prepend(&mut program.symbols, |builder| {
                fixed.into_iter().for_each(|(parameter, value)| builder.store(parameter, value));
            });
        }
    }
}
