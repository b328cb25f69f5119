//! Where each variable and constant keeps its bytes.

use super::survey::LARGEST_UNROLLED_COPY;
use super::{Body, Lowering};
use crate::hir::{self, Base, Scalar, TableId, Type, VariableId, VariableKind};
use crate::ir::Place;
use crate::m6502::Table;
use crate::symbols::{Immediate, Pointer, Storage, Symbol, SymbolId, Symbols};

#[derive(Debug, Clone)]
pub enum Home {
    /// A symbol for each byte, so that each can be in a register.
    Bytes(Vec<SymbolId>),
    /// One symbol, laid out as declared.
    Block(SymbolId),
    /// An array with the first bytes of all its elements together, then the second bytes, and so
    /// on. An index then needs no scaling.
    Columns { symbol: SymbolId, length: usize, stride: usize },
    /// A reference to the part of `root` that starts as many bytes in as `start` says.
    Offset { root: SymbolId, start: SymbolId },
    /// A reference to the part of `root` that the pointer leads to.
    Pointer { root: SymbolId, pointer: Pointer },
}

/// What one version of a routine knows of a reference. The rest is passed when it is called.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Binding {
    Bytes(Vec<SymbolId>),
    Whole(SymbolId),
    Offset(SymbolId),
    Pointer(SymbolId),
}

impl Lowering<'_> {
    pub(super) fn new_home(&mut self, id: VariableId, symbols: &mut Symbols) -> Home {
        let (variable, base, survey) = (&self.program[id], Base::Variable(id), &self.survey);
        let storage = match variable.kind {
            VariableKind::Global => Storage::Global,
            VariableKind::Absolute(address) => Storage::Fixed(address),
            _ => Storage::Local,
        };
        let (is_local, is_pointed_to) =
            (storage == Storage::Local, survey.pointed_to.contains(&base));
        let can_split = variable.ty.scalar().is_some()
            || (variable.size <= LARGEST_UNROLLED_COPY
                && !survey.indexed.contains(&base)
                && !survey.passed.contains(&base));
        let columns = self.columns(base, variable.ty).filter(|_| is_local);
        let name = symbol_name(self.program, variable);
        if is_local && can_split && !is_pointed_to {
            let bytes = new_bytes(&name, variable.size, symbols);
            self.names.variables.extend(bytes.iter().map(|&byte| (byte, id)));
            return Home::Bytes(bytes);
        }
        let mut symbol = Symbol::new(name, storage, variable.size as u16);
        symbol.volatile |= is_pointed_to;
        let is_handle = [Scalar::Sprite.into(), Scalar::Metasprite.into()].contains(&variable.ty);
        let symbol = symbols.add(symbol);
        self.names.handles.extend((is_handle && !is_pointed_to).then_some(symbol));
        self.names.variables.insert(symbol, id);
        laid_out(symbol, columns)
    }

    pub(super) fn new_table(&mut self, id: TableId, symbols: &mut Symbols) -> Home {
        let table = &self.program[id];
        let columns = self.columns(Base::Table(id), table.ty);
        let stride = columns.map_or(1, |(_, stride)| stride);
        let bytes = (0..stride).flat_map(|column| table.bytes[column..].iter().step_by(stride));
        let bytes = bytes.copied().map(Immediate::Number).collect();
        laid_out(self.add_table(&format!("table_{}", table.name), bytes, symbols), columns)
    }

    pub(super) fn add_table(
        &mut self,
        name: &str,
        bytes: Vec<Immediate>,
        symbols: &mut Symbols,
    ) -> SymbolId {
        let label = symbols.add(Symbol::new(name, Storage::Rom, bytes.len() as u16));
        self.names.tables.push(Table { label, bytes });
        label
    }

    /// The length and the stride, if it is an array that can be stored as columns.
    fn columns(&self, base: Base, ty: Type) -> Option<(usize, usize)> {
        let Type::Array(array) = ty else { return None };
        let (length, stride) = (self.program[array].length(), self.program[array].stride);
        (stride > 1 && length <= 256 && !self.survey.in_order.contains(&base))
            .then_some((length, stride))
    }
}

impl Body<'_, '_> {
    pub(super) fn home(&mut self, base: Base) -> Home {
        match (self.whole.homes.get(&base), base) {
            (Some(home), _) => home.clone(),
            (None, Base::Table(_)) => unreachable!("every constant is declared first"),
            (None, Base::Variable(local)) => {
                let new = || self.whole.new_home(local, self.builder.symbols);
                self.locals.entry(local).or_insert_with(new).clone()
            }
        }
    }

    /// Gives the routine's parameters their homes. Returns the bytes that a call passes.
    pub(super) fn receive(
        &mut self,
        routine: &hir::Routine,
        bindings: &[Binding],
    ) -> Vec<SymbolId> {
        let (mut passed, mut bindings) = (Vec::new(), bindings.iter().cloned());
        for &id in &routine.parameters {
            let (variable, symbols) = (&self.program[id], &mut *self.builder.symbols);
            let name = symbol_name(self.program, variable);
            let is_reference = matches!(variable.kind, VariableKind::Reference(_));
            let home = match is_reference.then(|| bindings.next()).flatten() {
                Some(Binding::Bytes(bytes)) => Home::Bytes(bytes),
                Some(Binding::Whole(root)) => Home::Block(root),
                Some(Binding::Offset(root)) => {
                    let start = symbols.add(Symbol::new(name, Storage::Local, 1));
                    Home::Offset { root, start: *passed.push_mut(start) }
                }
                Some(Binding::Pointer(root)) => {
                    let pointer = symbols.pointer(&name);
                    passed.extend(pointer.bytes());
                    Home::Pointer { root, pointer }
                }
                // What is lent is not private, so it cannot be a parameter itself.
                None if self.whole.survey.passed.contains(&Base::Variable(id)) => {
                    let given = new_bytes(&format!("{name}_given"), variable.size, symbols);
                    for (place, &byte) in self.whole_variable(id).into_iter().zip(&given) {
                        self.builder.store(place, byte);
                    }
                    passed.extend(given);
                    continue;
                }
                None => {
                    passed.extend(self.whole_variable(id).iter().map(|byte| byte.symbol));
                    continue;
                }
            };
            self.locals.insert(id, home);
        }
        passed
    }

    /// Every byte of a variable that is no reference, in no particular order if it is an array.
    pub(super) fn whole_variable(&mut self, id: VariableId) -> Vec<Place> {
        match self.home(Base::Variable(id)) {
            Home::Bytes(bytes) => bytes.into_iter().map(Place::from).collect(),
            Home::Block(symbol) | Home::Columns { symbol, .. } => {
                (0..self.program[id].size).map(|at| Place::at(symbol, at as i16)).collect()
            }
            Home::Offset { .. } | Home::Pointer { .. } => unreachable!("it is no reference"),
        }
    }

    /// Lets other functions reach the symbol, if it is one of this function's locals.
    pub(super) fn lend(&mut self, id: SymbolId) {
        let symbol = &mut self.builder.symbols[id];
        if symbol.storage == Storage::Local && !std::mem::replace(&mut symbol.lent, true) {
            self.lends.push(id);
        }
    }

    /// These stores become the variables' values from power-on, with any others that can.
    pub(super) fn set_initial_values(&mut self) {
        for (id, variable) in self.program.variables.iter().enumerate() {
            let Some(bytes) = &variable.initial else { continue };
            for (place, &byte) in self.whole_variable(VariableId(id)).into_iter().zip(bytes) {
                if byte != 0 {
                    self.builder.store(place, byte);
                }
            }
        }
    }
}

fn laid_out(symbol: SymbolId, columns: Option<(usize, usize)>) -> Home {
    columns.map_or(Home::Block(symbol), |(length, stride)| Home::Columns { symbol, length, stride })
}

fn new_bytes(name: &str, count: usize, symbols: &mut Symbols) -> Vec<SymbolId> {
    let names = (0..count).map(|at| if at == 0 { name.to_owned() } else { format!("{name}_{at}") });
    names.map(|name| symbols.add(Symbol::new(name, Storage::Local, 1))).collect()
}

fn symbol_name(program: &hir::Program, variable: &hir::Variable) -> String {
    match variable.kind {
        VariableKind::Global | VariableKind::Absolute(_) => format!("variable_{}", variable.name),
        VariableKind::MainLocal => format!("local_{}", variable.name),
        VariableKind::Result(_) => format!("result_{}", variable.name),
        VariableKind::Parameter(owner)
        | VariableKind::Reference(owner)
        | VariableKind::Local(owner) => format!("local_{}_{}", program[owner].name, variable.name),
    }
}
