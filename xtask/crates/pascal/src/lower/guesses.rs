//! Guesses at how many passes a loop makes, when its bounds do not say.

use super::survey::{Node, visit};
use crate::hir::{self, ExprKind, StatementKind, VariableId};

/// The passes that a loop is taken to make when nothing is known of it.
pub const USUAL_PASSES: f32 = 4.0;

/// A loop whose counter is an index makes more passes if the array is longer. With no `counter`,
/// each variable that the body steps is taken for one.
pub fn passes(body: &hir::Block, counter: Option<VariableId>) -> f32 {
    let stepped = body.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Step { place, .. } if place.indexes.is_empty() => place.variable(),
        _ => None,
    });
    let counters = counter.map_or_else(|| stepped.collect(), |counter| vec![counter]);
    let is_counter = |place: &hir::Place| place.variable().is_some_and(|it| counters.contains(&it));
    let mut shortest = None;
    visit(body, &mut |node| {
        let (Node::Read(place) | Node::Written(place) | Node::Passed(place)) = node else { return };
        for index in &place.indexes {
            if matches!(&index.value.kind, ExprKind::Read(it) if is_counter(it)) {
                let length = index.bounds.clone().count();
                shortest = Some(shortest.map_or(length, |known| length.min(known)));
            }
        }
    });
    // Short arrays tend to be gone through whole, and long ones only in part.
    shortest.map_or(USUAL_PASSES, |length| (2.0 * (length as f32).sqrt()).max(USUAL_PASSES))
}
