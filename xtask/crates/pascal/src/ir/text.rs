//! The IR as text, a block to a line. The cases in `tests/passes/` are written the same way.
//!
//! ```text
//! function f p q
//!   b0: t1 = p + 1; Row+1[t1] = 3; t2 = call g t1; if t2 < 3 b1 b2
//!   b1: wait; goto b2
//!   b2: t3 = carry adc p q 0; t4 = adc t1 0 t3; t5 = sign t4; return Page@ptr[q] t5
//! ```
//!
//! `Page@ptr[q]` is the byte of `Page` that lies `q` bytes past where `ptr` points.

use super::{Callee, Chain, Comparison, Exit, Expression, Function, Op, Operator, Place, Value};
use crate::symbols::{Immediate, SymbolId};

pub const OPERATORS: [(&str, Operator); 10] = [
    ("+", Operator::Add),
    ("-", Operator::Subtract),
    ("and", Operator::And),
    ("or", Operator::Or),
    ("xor", Operator::Xor),
    ("shl", Operator::ShiftLeft),
    ("shr", Operator::ShiftRight),
    ("*", Operator::Multiply),
    ("div", Operator::Divide),
    ("mod", Operator::Remainder),
];

pub const COMPARISONS: [(&str, Comparison); 4] = [
    ("is", Comparison::Equal),
    ("<>", Comparison::NotEqual),
    ("<", Comparison::Below),
    (">=", Comparison::AtLeast),
];

pub const CHAINS: [(&str, Chain); 3] =
    [("adc", Chain::Add), ("sbc", Chain::Subtract), ("ror", Chain::RotateRight)];

/// Gives what a symbol is called.
type Namer<'a> = &'a mut dyn FnMut(SymbolId) -> String;

pub fn function(function: &Function, name: Namer) -> String {
    let heading = [&function.label].into_iter().chain(&function.parameters);
    let mut text = format!("function {}\n", Vec::from_iter(heading.map(|&id| name(id))).join(" "));
    for (id, block) in function.blocks.iter().enumerate() {
        let ops: String = block.ops().map(|each| op(each, name) + "; ").collect();
        let exit = match block.exit {
            Exit::Jump(target) => format!("goto b{target}"),
            Exit::Branch { condition, then, otherwise } => {
                format!("if {} b{then} b{otherwise}", expression(Expression::Test(condition), name))
            }
            exit @ Exit::Return(_) => words("return", exit.operands(), name),
        };
        text += &format!("  b{id}: {ops}{exit}\n");
    }
    text
}

fn op(op: &Op, name: Namer) -> String {
    let target = |place: Option<Place>| place.map_or("_".into(), |at| value(at.into(), name));
    let targets: Vec<String> = match op {
        Op::Assign(place, _) => [Some(*place)].map(target).into(),
        Op::Call(_) if op.targets().next().is_none() => Vec::new(),
        Op::Call(call) => call.results.iter().map(|it| it.map(Place::from)).map(target).collect(),
    };
    let source = match op {
        Op::Assign(_, source) => expression(*source, name),
        Op::Call(call) => {
            let callee = match &call.callee {
                Callee::Function(label) => format!("call {}", name(*label)),
                Callee::Runtime(routine) => name(routine.label),
                Callee::Builtin { id, .. } => format!("nes.{}", id.entry().name),
                Callee::Arithmetic(work) => <&str>::from(work).to_owned(),
                Callee::Lock => "lock".to_owned(),
                Callee::Unlock => "unlock".to_owned(),
            };
            words(&callee, op.operands(), name)
        }
    };
    if targets.is_empty() { source } else { format!("{} = {source}", targets.join(" ")) }
}

fn expression(expression: Expression, name: Namer) -> String {
    let operands = expression.operands();
    let word = match expression {
        Expression::Copy(_) => "",
        Expression::Binary(operator, ..) => spelling(&OPERATORS, operator),
        Expression::Test(condition) => spelling(&COMPARISONS, condition.comparison),
        Expression::Sign(_) => return words("sign", operands, name),
        Expression::Link(link) => return words(spelling(&CHAINS, link.chain), operands, name),
        Expression::Negative(link) => {
            return format!("negative {}", self::expression(Expression::Link(link), name));
        }
        Expression::Carry(link) => {
            return format!("carry {}", self::expression(Expression::Link(link), name));
        }
    };
    Vec::from_iter(operands.map(|each| value(each, name))).join(&format!(" {word} "))
}

fn words(first: &str, values: impl Iterator<Item = Value>, name: Namer) -> String {
    values.fold(first.to_owned(), |text, each| text + " " + &value(each, name))
}

fn spelling<T: PartialEq>(table: &[(&'static str, T)], meaning: T) -> &'static str {
    table.iter().find(|entry| entry.1 == meaning).map_or("?", |entry| entry.0)
}

pub fn value(value: Value, name: Namer) -> String {
    let mut sum = |symbol, offset: i16| match offset {
        0 => name(symbol),
        _ => format!("{}{offset:+}", name(symbol)),
    };
    match value {
        Value::Immediate(Immediate::Number(number)) => number.to_string(),
        Value::Immediate(Immediate::Low(symbol, offset)) => format!("<{}", sum(symbol, offset)),
        Value::Immediate(Immediate::High(symbol, offset)) => format!(">{}", sum(symbol, offset)),
        Value::Place(Place { symbol, offset, index, pointer }) => {
            let pointer = pointer.map(|pointer| format!("@{}", sum(pointer.low(), 0)));
            let index = index.map(|index| format!("[{}]", sum(index, 0)));
            sum(symbol, offset) + &pointer.unwrap_or_default() + &index.unwrap_or_default()
        }
    }
}
