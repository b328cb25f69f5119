//! Describes the routines that stay callable, so that a contract can call them.

use crate::codegen::Conventions;
use crate::lower::Names;
use crate::m6502::{Access, CallGraph, Location, Register, Unit};
use crate::output::Image;
use crate::symbols::{Storage, SymbolId};
use crate::{EntryPoint, Passed, hir};

/// The symbols that a call may store to.
pub fn stored_by(label: SymbolId, unit: &Unit) -> Vec<SymbolId> {
    let routines = CallGraph::of(unit).reachable([label]).into_iter();
    let instructions = routines.flat_map(|position| unit.routines[position].instructions());
    instructions
        .filter_map(|(mnemonic, operand)| Some(Access::of(mnemonic, operand).stores?.symbol))
        .collect()
}

pub fn describe(
    label: SymbolId,
    stored: &[SymbolId],
    image: &Image,
    program: &hir::Program,
    names: &Names,
    conventions: &Conventions,
) -> Option<EntryPoint> {
    let routine = &program.routines[names.routines.iter().position(|&each| each == label)?];
    let signature = &conventions.functions[&label];
    let passed = |location: Option<Location>| match location? {
        Location::Register(Register::A) => Some(Passed::A),
        Location::Register(Register::X) => Some(Passed::X),
        Location::Register(Register::Y) => Some(Passed::Y),
        Location::Carry => Some(Passed::Carry),
        Location::Memory(symbol, _) => image.ram.address(symbol).map(Passed::Memory),
    };
    let is_scratch = |symbol: &&SymbolId| {
        matches!(image.symbols[**symbol].storage, Storage::Local | Storage::Runtime)
    };
    let bytes_of = |&symbol: &SymbolId| {
        image.ram.address(symbol).map(|start| start..start + image.symbols[symbol].size)
    };
    let mut scratch: Vec<u16> =
        stored.iter().filter(is_scratch).filter_map(bytes_of).flatten().collect();
    scratch.sort_unstable();
    scratch.dedup();
    let mut bytes = signature.parameters.iter().map(|&at| passed(at));
    let parameters = routine.parameters.iter().map(|&id| {
        let is_address = matches!(program[id].kind, hir::VariableKind::Reference(_));
        (id, bytes.by_ref().take(if is_address { 2 } else { program[id].size }).collect())
    });
    Some(EntryPoint {
        name: routine.name.clone(),
        address: image.address_of(label),
        parameters: parameters.collect(),
        result: signature.results.iter().filter_map(|&at| passed(Some(at))).collect(),
        scratch,
    })
}
