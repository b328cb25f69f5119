//! Refuses a program that does not fit in RAM, ROM or the stack, and says what is using the space.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::hir;
use crate::layout::{Allocation, RamOverflow};
use crate::lower::Names;
use crate::m6502::{CallGraph, Unit};
use crate::output::{Image, PRG_CAPACITY};
use crate::symbols::{Storage, SymbolId, Symbols};
use crate::{Code, Diagnostic};

const STACK_BYTES: usize = 256;
/// The return address and the flags.
const INTERRUPT_BYTES: usize = 3;
const LARGEST_SHOWN: usize = 6;
const OTHER_LOCALS: &str = "locals and temporaries";

pub fn ram(
    overflow: RamOverflow,
    program: &hir::Program,
    names: &Names,
    symbols: &Symbols,
) -> Diagnostic {
    let variables: FxHashMap<SymbolId, &hir::Variable> =
        names.variables.iter().map(|(&symbol, &id)| (symbol, &program[id])).collect();
    let largest_member = |allocation: &Allocation| {
        allocation
            .members
            .iter()
            .map(|&(member, _)| member)
            .max_by_key(|&member| symbols[member].size)
    };
    let mut users: Vec<(SymbolId, usize)> = (overflow.allocations.iter())
        .filter_map(|allocation| Some((largest_member(allocation)?, allocation.size)))
        .collect();
    // What the user did not declare counts first, so that the error points at a declaration.
    users.sort_by_key(|&(symbol, _)| {
        (variables.contains_key(&symbol), symbols[symbol].storage == Storage::Local)
    });
    let (mut total, mut span) = (0, program.end);
    for (symbol, size) in &users {
        total += size;
        if let Some(variable) = variables.get(symbol) {
            span = variable.span;
            if total > overflow.capacity {
                break;
            }
        }
    }
    let needed: usize = users.iter().map(|(_, size)| size).sum();
    let named = users.iter().flat_map(|&(symbol, size)| {
        let name = match variables.get(&symbol) {
            Some(variable) => variable.name.as_str(),
            None if symbols[symbol].storage == Storage::Local => OTHER_LOCALS,
            None => purpose(&symbols[symbol].name),
        };
        // Locals are laid out together, under the name of the largest.
        let own = size.min(symbols[symbol].size.into());
        [(name, own), (OTHER_LOCALS, size - own)].into_iter().filter(|&(_, size)| size > 0)
    });
    let capacity = overflow.capacity;
    let declared = users.iter().filter_map(|(symbol, size)| Some((variables.get(symbol)?, size)));
    let message = match declared.max_by_key(|&(_, size)| size).filter(|_| needed <= capacity) {
        Some((variable, _)) => {
            span = variable.span;
            format!(
                "the variables do not fit in RAM: they need {needed} of its {capacity} bytes, but each needs its bytes in a row, and the stack and any `absolute` variables break RAM up"
            )
        }
        None => format!(
            "the variables do not fit in RAM: they need {needed} bytes, and there are {capacity}, of which 256 lie apart in page zero"
        ),
    };
    let fix =
        format!("make them smaller, or move constant data to a `const` array; {}", largest(named));
    Diagnostic::new(Code::RamFull, span, message, fix)
}

/// The runtime's large variables go by what brings them in.
fn purpose(label: &str) -> &str {
    match label {
        "tile_shadow" => "`nes.get_tile`",
        "writes_ring" | "text_line" => "the buffer for text and rows",
        other => other,
    }
}

pub fn check_rom(image: &Image, program: &hir::Program) -> Result<(), Diagnostic> {
    let pieces = image.pieces();
    let needed: usize = pieces.iter().map(|&(_, _, size)| size).sum();
    if needed <= PRG_CAPACITY {
        return Ok(());
    }
    let named = pieces.iter().map(|&(origin, _, size)| (image.owner(origin.routine), size));
    let message = format!(
        "the program does not fit in ROM: it needs {needed} bytes, and there are {PRG_CAPACITY}"
    );
    let fix = format!("share repeated code in a routine, or shrink the data; {}", largest(named));
    Err(Diagnostic::new(Code::RomFull, program.end, message, fix))
}

/// Gives the bytes of stack that are never used.
pub fn check_stack(
    unit: &Unit,
    program: &hir::Program,
    names: &Names,
) -> Result<usize, Diagnostic> {
    let graph = CallGraph::of(unit);
    let [main, nmi] = [unit.reset, unit.nmi].map(|vector| graph.stack_use(vector));
    let needed = main.bytes + INTERRUPT_BYTES + nmi.bytes;
    STACK_BYTES.checked_sub(needed).ok_or_else(|| {
        let deepest = if main.bytes >= nmi.bytes { main.calls } else { nmi.calls };
        let mut chain: Vec<&str> =
            deepest.iter().filter_map(|label| Some(names.declared.get(label)?.as_str())).collect();
        let (depth, outermost) = (chain.len(), chain.first().copied());
        let routine = program.routines.iter().find(|routine| Some(&*routine.name) == outermost);
        if depth > LARGEST_SHOWN {
            chain.splice(LARGEST_SHOWN / 2..depth - LARGEST_SHOWN / 2, ["..."]);
        }
        let message = format!("the calls do not fit on the stack: they need {needed} bytes, and there are {STACK_BYTES}");
        let fix = format!("shorten this chain of {depth} calls: {}", chain.join(" > "));
        Diagnostic::new(Code::StackFull, routine.map_or(program.end, |routine| routine.span), message, fix)
    })
}

fn largest<'a>(pieces: impl Iterator<Item = (&'a str, usize)>) -> String {
    let mut totals: BTreeMap<&str, usize> = BTreeMap::new();
    pieces.for_each(|(name, size)| *totals.entry(name).or_default() += size);
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|&(_, size)| Reverse(size));
    let listed = totals.iter().take(LARGEST_SHOWN).map(|(name, size)| format!("{name} {size}"));
    format!("the most bytes go to {}", listed.collect::<Vec<_>>().join(", "))
}
