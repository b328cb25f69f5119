//! Replaces each builtin call with the IR that `emit` gives it. This waits until
//! constants have been propagated, so the runtime is planned for the calls as they really are.

use super::start_up::{blocks_run_once, state_power_on_values};
use crate::builtins::Effect;
use crate::ir::{Callee, Function, Op, Program, Role};
use crate::runtime::{BuiltinUse, Runtime};
use crate::{emit, hir};

pub fn expand<'a>(program: &mut Program, source: &'a hir::Program) -> Runtime<'a> {
    let frequencies = program.frequencies();
    let uses = program.functions.iter().flat_map(|it| uses_in(it, frequencies[&it.label]));
    let uses: Vec<BuiltinUse> = uses.collect();
    let is_lock = |op: &Op| matches!(op, Op::Call(call) if call.callee == Callee::Lock);
    let shares_words = program.functions.iter().flat_map(Function::ops).any(is_lock);
    let runtime = Runtime::plan(source, &uses, shares_words, &mut program.symbols);
    let mut uses = uses.into_iter();
    for function in &mut program.functions {
        function.rewrite(&mut program.symbols, |builder, op| {
            if let Op::Call(call) = &op
                && let Callee::Builtin { .. } = call.callee
                && let Some(mut call_site) = uses.next()
            {
                call_site.arguments.iter_mut().for_each(|value| *value = builder.load(*value));
                let values = emit::builtin(&runtime, builder, &call_site);
                for (&result, value) in call.results.iter().zip(values) {
                    result.into_iter().for_each(|result| builder.store(result, value));
                }
            } else if let Op::Call(call) = &op
                && matches!(call.callee, Callee::Lock | Callee::Unlock)
            {
                emit::set_lock(&runtime, builder, call.callee == Callee::Lock);
            } else {
                builder.push(op);
            }
        });
        if function.role == Role::Main {
            function.prepend(&mut program.symbols, |builder| runtime.prologue(builder));
            state_power_on_values(function, &mut program.symbols);
        }
    }
    runtime
}

fn uses_in(function: &Function, frequency: f32) -> Vec<BuiltinUse> {
    let runs_once = blocks_run_once(function);
    let mut starting = function.role == Role::Main;
    let mut uses = Vec::new();
    for (block, runs_once) in function.blocks.iter().zip(runs_once) {
        for call in block.calls() {
            let Callee::Builtin { id, before_run } = call.callee else { continue };
            uses.push(BuiltinUse {
                id,
                arguments: call.arguments.clone(),
                before_run,
                in_vblank: function.in_vblank,
                once: starting && runs_once,
                weight: frequency * block.weight,
            });
            starting &= !id.does(Effect::StartsFrames);
        }
    }
    uses
}
