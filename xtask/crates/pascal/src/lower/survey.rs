//! How the whole program uses each variable, which decides how it can be stored and passed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::hir::{
    Argument, Base, BuiltinCall, Call, Expr, ExprKind, Place, Program, RoutineId, Statement,
    StatementKind, Type, VariableId, VariableKind,
};

/// What the copies of one routine may add up to, in statements, operators and operands.
const MOST_COPIED_NODES: usize = 240;
/// Up to this size, reading through a pointer would take as much code as the copy does.
const ALWAYS_COPIED_NODES: usize = 16;
/// So that a chain of routines cannot double the copies at each link for ever.
const MOST_COPIES: usize = 64;
/// A larger record is copied by a loop, which needs its bytes in a row.
pub const LARGEST_UNROLLED_COPY: usize = 6;

#[derive(Default)]
pub struct Survey {
    /// By `RoutineId`: a contract calls it.
    pub is_kept: Vec<bool>,
    /// By `RoutineId`: its references are pointers, to any variable.
    pub takes_pointers: Vec<bool>,
    /// Given to a routine or a builtin as a place.
    pub passed: FxHashSet<Base>,
    /// A pointer to any variable may lead to it.
    pub pointed_to: FxHashSet<Base>,
    /// Used with an index that is worked out at run time.
    pub indexed: FxHashSet<Base>,
    /// Used in some way that needs its bytes in the declared order.
    pub in_order: FxHashSet<Base>,
}

/// A part of a routine.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    Read(&'a Place),
    Written(&'a Place),
    Passed(&'a Place),
    Call(&'a Call),
    Builtin(&'a BuiltinCall),
    Other,
}

impl Survey {
    pub fn of(program: &Program, is_kept: Vec<bool>) -> Survey {
        let mut survey = Survey { takes_pointers: is_kept.clone(), is_kept, ..Survey::default() };
        let routines = program.callees_first.iter().map(|&id| (Some(id), &program[id].body));
        let bodies: Vec<_> = (routines.chain([(None, &program.main)]))
            .map(|(routine, body)| {
                let (mut calls, mut size) = (Vec::new(), 0);
                visit(body, &mut |node| {
                    size += 1;
                    survey.note(node, program);
                    if let Node::Call(call) = node {
                        calls.push(call);
                    }
                });
                (routine, calls, size)
            })
            .collect();

        let mut given: FxHashMap<RoutineId, FxHashMap<Vec<Base>, usize>> = FxHashMap::default();
        for (routine, calls, size) in bodies.iter().rev() {
            let mut copies = 1;
            if let Some(routine) = routine {
                let wanted: usize = given.get(routine).map_or(1, |sets| sets.values().sum());
                let is_cheap =
                    *size <= ALWAYS_COPIED_NODES || (wanted - 1) * size <= MOST_COPIED_NODES;
                survey.takes_pointers[routine.0] |=
                    program[*routine].external.is_some() || !is_cheap || wanted > MOST_COPIES;
                copies = if survey.takes_pointers[routine.0] { 1 } else { wanted };
            }
            for call in calls {
                let bases: Vec<Base> = places(&call.arguments).map(|place| place.base).collect();
                let is_own = |base: &Base| matches!(base, Base::Variable(id) if program[*id].kind.owner().is_some());
                let count = if bases.iter().any(is_own) { copies } else { 1 };
                given.entry(call.routine).or_default().insert(bases, count);
            }
        }
        for (routine, calls, _) in &bodies {
            let takes_pointers = routine.filter(|routine| survey.takes_pointers[routine.0]);
            let pointers = takes_pointers.into_iter().flat_map(|id| references(program, id));
            survey.pointed_to.extend(pointers.map(Base::Variable));
            for call in calls {
                for (reference, place) in
                    references(program, call.routine).zip(places(&call.arguments))
                {
                    if survey.pointed_to.contains(&Base::Variable(reference)) {
                        survey.pointed_to.insert(place.base);
                    }
                }
            }
        }
        survey
    }

    fn note(&mut self, node: Node, program: &Program) {
        let (Node::Read(place) | Node::Written(place) | Node::Passed(place)) = node else { return };
        let is_passed = matches!(node, Node::Passed(_));
        self.passed.extend(is_passed.then_some(place.base));
        self.indexed.extend(place.indexes.first().map(|_| place.base));
        let declared = match place.base {
            Base::Variable(variable) => program[variable].ty,
            Base::Table(table) => program[table].ty,
        };
        // Through `absolute`, a number may be seen as an array, which needs its bytes in a row.
        if declared.scalar().is_some() && (place.ty.scalar().is_none() || !place.indexes.is_empty())
        {
            self.passed.insert(place.base);
            self.pointed_to.insert(place.base);
        }
        let Type::Array(array) = declared else { return };
        let (array, size) = (&program[array], program.size_of(place.ty));
        let is_in_one_element = usize::from(place.offset) % array.stride + size <= array.stride;
        let picks_element = match &place.indexes[..] {
            [] => true,
            [index] => usize::from(index.stride) == array.stride && index.bounds == array.bounds,
            _ => false,
        };
        if is_passed || !picks_element || !is_in_one_element || size > LARGEST_UNROLLED_COPY {
            self.in_order.insert(place.base);
        }
    }
}

/// The routine's parameters that stand for a place.
pub fn references(program: &Program, routine: RoutineId) -> impl Iterator<Item = VariableId> {
    let parameters = program[routine].parameters.iter().copied();
    parameters.filter(|&id| matches!(program[id].kind, VariableKind::Reference(_)))
}

fn places(arguments: &[Argument]) -> impl Iterator<Item = &Place> {
    arguments.iter().filter_map(|argument| match argument {
        Argument::Place(place) => Some(place),
        _ => None,
    })
}

/// Shows every node of the block, at any depth.
pub fn visit<'a>(block: &'a [Statement], see: &mut impl FnMut(Node<'a>)) {
    for statement in block {
        match &statement.kind {
            StatementKind::Assign { place, .. } | StatementKind::Step { place, .. } => {
                see(Node::Written(place))
            }
            StatementKind::Copy { to, from } => {
                see(Node::Written(to));
                see(Node::Read(from));
            }
            StatementKind::Call(call) => visit_call(Node::Call(call), &call.arguments, see),
            StatementKind::Builtin(call) => visit_call(Node::Builtin(call), &call.arguments, see),
            _ => see(Node::Other),
        }
        statement.kind.values().into_iter().for_each(|value| visit_value(value, see));
        statement.kind.blocks().into_iter().for_each(|inner| visit(inner, see));
    }
}

fn visit_value<'a>(value: &'a Expr, see: &mut impl FnMut(Node<'a>)) {
    match &value.kind {
        ExprKind::Read(place) => see(Node::Read(place)),
        ExprKind::Call(call) => visit_call(Node::Call(call), &call.arguments, see),
        ExprKind::Builtin(call) => visit_call(Node::Builtin(call), &call.arguments, see),
        _ => see(Node::Other),
    }
    value.kind.values().into_iter().for_each(|operand| visit_value(operand, see));
}

fn visit_call<'a>(call: Node<'a>, arguments: &'a [Argument], see: &mut impl FnMut(Node<'a>)) {
    see(call);
    places(arguments).for_each(|place| see(Node::Passed(place)));
}
