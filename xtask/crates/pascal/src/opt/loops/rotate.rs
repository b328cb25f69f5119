//! Steps a loop's counter at the top, so that a pass ends in one branch.

use super::edges::insert_on_edges;
use super::{counting_loops, first_value};
use crate::ir::{Effects, Expression, Function, Op, Operator, Value};
use crate::symbols::{Immediate, Symbols};

/// The counter then starts one step early.
pub fn rotate(function: &mut Function, symbols: &Symbols, effects: &Effects) {
    let mut on_edges = Vec::new();
    for counting in counting_loops(function) {
        let (counter, back) = (counting.counter, counting.step.wrapping_neg());
        if symbols[counter].volatile {
            continue;
        }
        match first_value(function, &counting, symbols, effects) {
            Some((_, Expression::Copy(Value::Immediate(Immediate::Number(first))))) => {
                *first = first.wrapping_add(back);
            }
            _ => {
                let step_back = Expression::Binary(Operator::Add, counter.into(), back.into());
                let edge = (counting.entry, counting.top);
                on_edges.push((edge, Op::Assign(counter.into(), step_back)));
            }
        }
        let step = function.blocks[counting.latch].instructions.remove(0);
        function.blocks[counting.top].instructions.insert(0, step);
    }
    insert_on_edges(function, on_edges);
}
