//! Lays the chosen code out as a routine's lines, with the code on the edges among the blocks.

use super::search::Chosen;
use super::select::Code;
use crate::ir::{Function, Graph, Role};
use crate::m6502::{Item, Line, Mnemonic, Placeholder};
use crate::symbols::{SymbolId, Symbols};

pub fn lay_out(
    (function, frequency): (&Function, f32),
    graph: &Graph,
    chosen: &[Chosen],
    symbols: &mut Symbols,
) -> Vec<Line> {
    let labels: Vec<SymbolId> = chosen.iter().map(|_| symbols.fresh_label()).collect();
    // For each block, the lines before it, and then its own.
    let mut runs: Vec<[Vec<Line>; 2]> = vec![Default::default(); chosen.len()];
    for (id, (block, chosen)) in function.blocks.iter().zip(chosen).enumerate() {
        let (origin, weight) = (block.exit_origin, frequency * block.weight);
        let label = Line { item: Item::Label(labels[id]), origin, weight };
        let mut own = vec![label];
        if id == 0 && function.role == Role::Main {
            let origin = chosen.code.first().map_or(origin, |first| first.1);
            own.push(Line { item: Item::Placeholder(Placeholder::InitialValues), origin, weight });
        }
        let (mut targets, mut after) = (Vec::new(), Vec::new());
        for (&(to, weight), code) in graph.successors[id].iter().zip(&chosen.crossings) {
            let start = if code.is_empty() { labels[to] } else { symbols.fresh_label() };
            targets.push(start);
            if code.is_empty() {
                continue;
            }
            let line = Line { weight: frequency * weight, ..label.with_label(start) };
            let mut lines = vec![line];
            append(&mut lines, code.iter().map(|&code| (code, line)), &[], symbols);
            lines.push(line.with(Mnemonic::Jmp, labels[to]));
            let is_branch = chosen.crossings.len() > 1;
            match to {
                // The way round a loop runs on into its top, as does the only way to a block.
                _ if is_branch && (to <= id || graph.predecessors[to].len() == 1) => {
                    runs[to][0].extend(lines);
                }
                _ if to == id + 1 => after.extend(lines),
                _ => drop(after.splice(..0, lines)),
            }
        }
        let code = chosen.code.iter().map(|&(code, origin)| (code, Line { origin, ..label }));
        let mut code: Vec<_> = code.collect();
        // If neither successor comes next, the likelier should take the branch and not the jump.
        if let [.., (Code::Leave(branch, taken), _), (Code::Leave(_, other), _)] = &mut code[..]
            && graph.successors[id][*other].1 > graph.successors[id][*taken].1
            && let Some(opposite) = branch.opposite()
        {
            (*branch, *taken, *other) = (opposite, *other, *taken);
        }
        append(&mut own, code.into_iter(), &targets, symbols);
        own.extend(matches!(targets[..], [_]).then(|| label.with(Mnemonic::Jmp, targets[0])));
        own.extend(after);
        runs[id][1] = own;
    }
    runs.into_iter().flatten().flatten().collect()
}

/// Each piece of code comes with a line that says where it is from.
fn append(
    lines: &mut Vec<Line>,
    code: impl Iterator<Item = (Code, Line)>,
    successors: &[SymbolId],
    symbols: &mut Symbols,
) {
    let mut skipped_to = None;
    for (code, line) in code {
        match code {
            Code::Instruction(mnemonic, operand) => {
                lines.push(line.with(mnemonic, operand));
                lines.extend(skipped_to.take().map(|label| line.with_label(label)));
            }
            Code::Skip(branch) => {
                lines.push(line.with(branch, *skipped_to.insert(symbols.fresh_label())))
            }
            Code::Leave(branch, side) => lines.push(line.with(branch, successors[side])),
        }
    }
}
