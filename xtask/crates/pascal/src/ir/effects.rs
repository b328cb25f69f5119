//! What a call may read and change, other than its arguments and result.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Call, Callee, Function, Op, Program, Value};
use crate::builtins::Effect::{StartsFrames, WaitsForFrame};
use crate::symbols::{Storage, SymbolId, Symbols};

#[derive(Debug, Default)]
pub struct Effects(FxHashMap<SymbolId, Summary>);

/// What a function does, through its callees too.
#[derive(Debug, Default)]
struct Summary {
    touched: FxHashSet<SymbolId>,
    written: FxHashSet<SymbolId>,
    enters_runtime: bool,
    waits: bool,
    follows_any_pointer: bool,
}

impl Effects {
    pub fn of(program: &Program) -> Effects {
        let mut effects = Effects::default();
        for function in &program.functions {
            effects.add(function, &program.symbols);
        }
        effects
    }

    /// Its callees must have been added already.
    pub fn add(&mut self, function: &Function, symbols: &Symbols) {
        let mut summary = Summary::default();
        let mut callees = FxHashSet::default();
        let is_shared =
            |symbol: &SymbolId| symbols[*symbol].storage != Storage::Local || symbols[*symbol].lent;
        for block in &function.blocks {
            summary.follows_any_pointer |= block.places().any(|it| symbols.is_anywhere(it));
            summary.touched.extend(block.exit.operands().flat_map(Value::reads).filter(is_shared));
            for op in block.ops() {
                summary.touched.extend(op.reads().filter(is_shared));
                summary.written.extend(op.targets().map(|place| place.symbol).filter(is_shared));
                let Op::Call(call) = op else { continue };
                summary.written.extend(call.passed_by_address().filter(is_shared));
                summary.waits |= self.waits(call);
                match call.callee {
                    Callee::Function(label) => drop(callees.insert(label)),
                    Callee::Arithmetic(_) => {}
                    _ => summary.enters_runtime = true,
                }
            }
        }
        for callee in callees.iter().map(|label| &self.0[label]) {
            summary.touched.extend(&callee.touched);
            summary.written.extend(&callee.written);
            summary.enters_runtime |= callee.enters_runtime;
            summary.follows_any_pointer |= callee.follows_any_pointer;
        }
        summary.touched.extend(&summary.written);
        self.0.insert(function.label, summary);
    }

    pub fn waits(&self, call: &Call) -> bool {
        match &call.callee {
            Callee::Function(label) => self.0[label].waits,
            Callee::Builtin { id, .. } => id.does(StartsFrames) || id.does(WaitsForFrame),
            Callee::Runtime(routine) => routine.waits,
            Callee::Arithmetic(_) | Callee::Lock | Callee::Unlock => false,
        }
    }

    /// Whether the instruction may reach a volatile variable without naming it.
    pub fn follows_any_pointer(&self, op: &Op, symbols: &Symbols) -> bool {
        op.operands().filter_map(Value::place).chain(op.targets()).any(|it| symbols.is_anywhere(it))
            || matches!(op, Op::Call(call)
                if matches!(call.callee, Callee::Function(it) if self.0[&it].follows_any_pointer))
    }

    pub fn may_write(&self, call: &Call, symbol: SymbolId, symbols: &Symbols) -> bool {
        self.reaches(call, symbol, symbols, |summary| &summary.written)
    }

    pub fn may_touch(&self, call: &Call, symbol: SymbolId, symbols: &Symbols) -> bool {
        self.reaches(call, symbol, symbols, |summary| &summary.touched)
    }

    /// Whether the instruction, or anything that it calls, may read or change the symbol.
    pub fn op_may_touch(&self, op: &Op, symbol: SymbolId, symbols: &Symbols) -> bool {
        op.symbols().any(|used| used == symbol)
            || matches!(op, Op::Call(call) if self.may_touch(call, symbol, symbols))
    }

    pub fn touched_by(&self, function: SymbolId) -> impl Iterator<Item = SymbolId> {
        self.0[&function].touched.iter().copied()
    }

    pub fn function_writes(&self, function: SymbolId, symbol: SymbolId) -> bool {
        self.0[&function].written.contains(&symbol)
    }

    fn reaches(
        &self,
        call: &Call,
        symbol: SymbolId,
        symbols: &Symbols,
        set: impl Fn(&Summary) -> &FxHashSet<SymbolId>,
    ) -> bool {
        let (enters_runtime, named) = match call.callee {
            Callee::Function(label) => {
                (self.0[&label].enters_runtime, set(&self.0[&label]).contains(&symbol))
            }
            Callee::Arithmetic(_) => (false, false),
            _ => (true, call.passed_by_address().any(|passed| passed == symbol)),
        };
        match symbols[symbol].storage {
            Storage::Rom => false,
            Storage::Local => named,
            Storage::Global => named || self.waits(call),
            Storage::Runtime | Storage::Oam | Storage::Fixed(_) => named || enters_runtime,
        }
    }
}

impl Call {
    pub fn passed_by_address(&self) -> impl Iterator<Item = SymbolId> {
        self.arguments.iter().copied().filter_map(Value::address_of)
    }
}
