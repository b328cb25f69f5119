//! Finds the local arrays that a routine fills before it does anything else with them, which need
//! not be cleared first.

use std::slice;

use super::survey::{Node, visit};
use crate::hir::{Direction, ExprKind, Index, Program, Statement, StatementKind};
use crate::hir::{VariableId, VariableKind};

/// A loop's counter, and its lowest and highest values.
type Counter = (VariableId, i32, i32);

/// Whether the first of the statements to mention the array writes all of it, and reads none.
pub fn is_filled_first(array: VariableId, statements: &[Statement], program: &Program) -> bool {
    let mut counted = statements.iter().map(|statement| (statement, mentions(array, statement)));
    counted.find(|&(_, count)| count > 0).is_some_and(|(first, count)| {
        count == 1 && !leaves_loop(first) && fills(array, first, &[], program)
    })
}

fn mentions(array: VariableId, statement: &Statement) -> usize {
    let mut count = 0;
    visit(slice::from_ref(statement), &mut |node| {
        if let Node::Read(place) | Node::Written(place) | Node::Passed(place) = node {
            count += usize::from(place.variable() == Some(array));
        }
    });
    count
}

fn leaves_loop(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Break | StatementKind::Continue)
        || statement.kind.blocks().into_iter().flatten().any(leaves_loop)
}

/// `counters` are those of the loops around the statement, outermost first.
fn fills(
    array: VariableId,
    statement: &Statement,
    counters: &[Counter],
    program: &Program,
) -> bool {
    match &statement.kind {
        StatementKind::For { variable, first, last, direction, body } => {
            let (low, high) =
                if *direction == Direction::Up { (first, last) } else { (last, first) };
            let (Some(low), Some(high)) = (low.constant(), high.constant()) else { return false };
            let counters = [counters, &[(*variable, low, high)]].concat();
            // A routine that the body calls could change a global counter.
            program[*variable].kind != VariableKind::Global
                && body.iter().any(|inner| fills(array, inner, &counters, program))
        }
        StatementKind::Assign { place, .. } | StatementKind::Copy { to: place, .. } => {
            let is_swept = |(index, &(counter, low, high)): (&Index, &Counter)| {
                let ExprKind::Read(read) = &index.value.kind else { return false };
                (read.variable(), read.ty) == (Some(counter), program[counter].ty)
                    && index.bounds == (low..=high)
            };
            let count: usize = place.indexes.iter().map(|it| it.bounds.clone().count()).product();
            place.variable() == Some(array)
                && place.indexes.len() == counters.len()
                && place.indexes.iter().zip(counters).all(is_swept)
                && count * program.size_of(place.ty) == program[array].size
        }
        _ => false,
    }
}
