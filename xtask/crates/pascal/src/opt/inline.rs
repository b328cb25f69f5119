//! Puts a function's body in the place of its call: always if there is only one, and otherwise
//! where the cycles saved are worth the bytes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Builder, Call, Callee, Effects, Exit, Function, Op, Program, Role};
use crate::symbols::{Storage, SymbolId, Symbols};

/// `jsr` and `rts`, and what the caller must then load again.
const CALL_CYCLES: f32 = 14.0;
/// A long chain of calls would copy a growing body at every link. Above this size the linker
/// does the inlining instead, in one pass.
const LARGEST_INLINED_BYTES: f32 = 1500.0;
/// Local arrays share RAM by function, so a function with a large one keeps its own frame.
const LARGEST_INLINED_LOCAL: u16 = 4;

pub fn run(program: &mut Program) {
    let frequencies = program.frequencies();
    let worth = program.inlining_worth(&frequencies);
    let mut call_counts: FxHashMap<SymbolId, usize> = FxHashMap::default();
    for block in program.functions.iter().flat_map(|function| &function.blocks) {
        block.callees().for_each(|callee| *call_counts.entry(callee).or_default() += 1);
    }
    let mut candidates: FxHashMap<SymbolId, (usize, f32)> = FxHashMap::default();
    let mut effects = Effects::default();
    for position in 0..program.functions.len() {
        let (callees, rest) = program.functions.split_at_mut(position);
        let caller = &mut rest[0];
        let frequency = frequencies[&caller.label];
        let mut lends = Vec::new();
        caller.rewrite(&mut program.symbols, |builder, op| {
            if let Op::Call(call) = &op
                && let Callee::Function(label) = call.callee
                && let Some(&(callee, bytes)) = candidates.get(&label)
            {
                let callee = &mut callees[callee];
                if call_counts[&label] == 1 {
                    let blocks = std::mem::take(&mut callee.blocks);
                    lends.append(&mut callee.lends);
                    return splice(builder, call, Function { blocks, ..callee.clone() });
                }
                if callee.lends.is_empty()
                    && is_worthwhile(call, bytes, worth * frequency * builder.weight)
                {
                    let copy = with_own_locals(callee, builder.symbols);
                    copy.blocks.iter().flat_map(|block| block.callees()).for_each(|callee| {
                        *call_counts.entry(callee).or_default() += 1;
                    });
                    return splice(builder, call, copy);
                }
            }
            builder.push(op);
        });
        caller.lends.extend(lends);
        effects.add(caller, &program.symbols);
        take_back_locals(caller, &effects, &mut program.symbols);
        let bytes = caller.estimated_bytes();
        if caller.role == Role::Inner
            && bytes <= LARGEST_INLINED_BYTES
            && !has_large_local(caller, &program.symbols)
        {
            candidates.insert(caller.label, (position, bytes));
        }
    }
    drop_uncalled(program);
}

/// A local is the function's own again once every function that it was lent to is inlined.
fn take_back_locals(function: &mut Function, effects: &Effects, symbols: &mut Symbols) {
    let calls: Vec<&Call> = function.blocks.iter().flat_map(|block| block.calls()).collect();
    let is_reached = |&local: &SymbolId| {
        symbols[local].volatile || calls.iter().any(|call| effects.may_touch(call, local, symbols))
    };
    let (lent, own): (Vec<_>, Vec<_>) = function.lends.iter().copied().partition(is_reached);
    own.into_iter().for_each(|local| symbols[local].lent = false);
    function.lends = lent;
}

pub fn drop_uncalled(program: &mut Program) {
    let mut called = FxHashSet::default();
    for function in program.functions.iter().rev() {
        if function.role != Role::Inner || called.contains(&function.label) {
            called.insert(function.label);
            called.extend(function.blocks.iter().flat_map(|block| block.callees()));
        }
    }
    program.functions.retain(|function| called.contains(&function.label));
}

/// `worth` is that of a cycle saved at this call, in bytes.
fn is_worthwhile(call: &Call, body_bytes: f32, worth: f32) -> bool {
    let arguments = call.arguments.len() as f32;
    body_bytes - (3.0 + 2.0 * arguments) <= worth * (CALL_CYCLES + 3.0 * arguments)
}

fn has_large_local(function: &Function, symbols: &Symbols) -> bool {
    let mut used = function.ops().flat_map(Op::symbols).map(|symbol| &symbols[symbol]);
    let is_large = |&local: &SymbolId| symbols[local].size > LARGEST_INLINED_LOCAL;
    function.lends.iter().any(is_large)
        || used.any(|symbol| {
            symbol.storage == Storage::Local && !symbol.lent && symbol.size > LARGEST_INLINED_LOCAL
        })
}

fn with_own_locals(function: &Function, symbols: &mut Symbols) -> Function {
    let mut copies = FxHashMap::default();
    let mut copy_of = |symbol: SymbolId| {
        let original = symbols[symbol].clone();
        if original.storage != Storage::Local || original.lent {
            return symbol;
        }
        if let Some(pointer) = original.pointer.filter(|_| !copies.contains_key(&symbol)) {
            copies.extend(pointer.bytes().into_iter().zip(symbols.pointer("pointer").bytes()));
        }
        *copies.entry(symbol).or_insert_with(|| symbols.add(original))
    };
    let mut copy = function.clone();
    copy.parameters.iter_mut().for_each(|parameter| *parameter = copy_of(*parameter));
    copy.blocks.iter_mut().for_each(|block| block.rename(&mut copy_of));
    copy
}

fn splice(builder: &mut Builder, call: &Call, callee: Function) {
    let (origin, weight, after) = (builder.origin, builder.weight, builder.new_block());
    for (&parameter, &argument) in callee.parameters.iter().zip(&call.arguments) {
        builder.store(parameter, argument);
    }
    builder.copy_blocks(
        callee.blocks,
        |builder, op| builder.push(op),
        |builder, bytes| {
            for (&result, byte) in call.results.iter().zip(bytes) {
                result.zip(byte).inspect(|&(result, byte)| builder.store(result, byte));
            }
            builder.close(Exit::Jump(after));
        },
    );
    builder.origin = origin;
    builder.start(after, weight);
}
