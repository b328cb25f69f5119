//! Joins each sum to the carry that it gives, and orders a block's work so that a value is made
//! just before it is needed.

use crate::dataflow::LiveSet;
use crate::ir::{Block, Call, Chain, Expression, Link, Op, Operator, Place, Value, algebra};
use crate::symbols::{Origin, SymbolId, Symbols};

/// How many instructions one may move past.
const REACH: usize = 8;

/// An instruction of the IR, or two that one of the 6502's can do.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub task: Task<'a>,
    pub origin: Origin,
    pub known_carry: Option<bool>,
}

#[derive(Clone, Copy)]
pub enum Task<'a> {
    Assign(Place, Expression),
    /// If it `is_signed`, what it passes on is the sum's true sign, and not its carry.
    Link {
        to: Option<Place>,
        carry_to: Option<Place>,
        link: Link,
        is_signed: bool,
    },
    Call(&'a Call),
}

pub fn parts_of<'a>(block: &'a Block, live: &LiveSet, symbols: &Symbols) -> Vec<Part<'a>> {
    let parts = block.instructions.iter().map(|instruction| {
        let task = match instruction.op {
            Op::Call(ref call) => Task::Call(call),
            Op::Assign(to, flag @ (Expression::Carry(link) | Expression::Negative(link))) => {
                let is_signed = flag == Expression::Negative(link);
                Task::Link { to: None, carry_to: Some(to), link, is_signed }
            }
            Op::Assign(to, expression) => match expression.as_link() {
                Some(link) => Task::Link { to: Some(to), carry_to: None, link, is_signed: false },
                None => Task::Assign(to, expression),
            },
        };
        Part { task, origin: instruction.origin, known_carry: instruction.known_carry }
    });
    let mut parts: Vec<Part> = parts.collect();
    join_carries(&mut parts, symbols);
    let is_read_later = |symbol| {
        live.has(symbol) || block.exit.operands().flat_map(Value::reads).any(|it| it == symbol)
    };
    for position in (0..parts.len()).rev() {
        if let Some(user) = later_place(&parts, position, symbols, &is_read_later) {
            parts[position..user].rotate_left(1);
        }
    }
    parts
}

fn join_carries(parts: &mut Vec<Part>, symbols: &Symbols) {
    let mut joined = vec![false; parts.len()];
    for position in 0..parts.len() {
        let (place, carry) = match parts[position].task {
            Task::Assign(
                place,
                test @ (Expression::Test(_) | Expression::Binary(Operator::And, ..)),
            ) => (place, test),
            Task::Link { to: None, carry_to: Some(place), link, is_signed } => (
                place,
                if is_signed { Expression::Negative(link) } else { Expression::Carry(link) },
            ),
            _ => continue,
        };
        let task = parts[position].task;
        if !symbols.is_private(place.symbol) || task.is_volatile(symbols) {
            continue;
        }
        for later in parts.iter_mut().skip(position + 1).take(REACH) {
            if let Task::Link { to: Some(to), carry_to: carry_to @ None, link, is_signed } =
                &mut later.task
                && (carry == Expression::Negative(*link)
                    || carry == algebra::expression(Expression::Carry(*link), &|_| None))
                && !to.depends_on(place)
                && !Expression::Link(*link).depends_on(place)
            {
                (*carry_to, joined[position]) = (Some(place), true);
                *is_signed = carry == Expression::Negative(*link);
                break;
            }
            if !task.commutes_with(later.task) {
                break;
            }
        }
    }
    let mut joined = joined.into_iter();
    parts.retain(|_| joined.next() == Some(false));
}

/// The position of the part's first user, if it is better done just before that.
fn later_place(
    parts: &[Part],
    position: usize,
    symbols: &Symbols,
    is_read_later: &dyn Fn(SymbolId) -> bool,
) -> Option<usize> {
    let task = parts[position].task;
    let [Some(target), None] = task.targets() else { return None };
    let follows = |earlier: usize, later: Task| {
        let made = parts[earlier].task.targets()[0];
        made.filter(|&made| later.carry_in() != Some(made))
            .is_some_and(|made| later.operands().any(|operand| operand == made.into()))
    };
    if !symbols.is_private(target.symbol)
        || task.is_volatile(symbols)
        || task.carry_in().is_some()
        || (position > 0 && follows(position - 1, task))
    {
        return None;
    }
    let end = parts.len().min(position + 1 + REACH);
    let user = (position + 1..end).find(|&later| !task.commutes_with(parts[later].task));
    let user = match user {
        Some(user) if parts[user].task.reads(target) && !follows(user - 1, parts[user].task) => {
            user
        }
        // A test that the exit decides on can then stay in the flag.
        None if end == parts.len() && is_read_later(target.symbol) && task.is_test() => end,
        _ => return None,
    };
    let is_in_chain = parts[user..]
        .iter()
        .find(|part| !part.task.keeps_carry())
        .and_then(|part| part.task.carry_in())
        .is_some_and(|carry| carry != target);
    (task.keeps_carry() || !is_in_chain).then_some(user)
}

impl Task<'_> {
    pub fn targets(self) -> [Option<Place>; 2] {
        match self {
            Task::Assign(to, _) => [Some(to), None],
            Task::Link { to, carry_to, .. } => [to, carry_to],
            Task::Call(_) => [None; 2],
        }
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        let (expression, arguments) = match self {
            Task::Assign(_, expression) => (Some(expression), &[][..]),
            Task::Link { link, .. } => (Some(Expression::Link(link)), &[][..]),
            Task::Call(call) => (None, &call.arguments[..]),
        };
        expression.into_iter().flat_map(Expression::operands).chain(arguments.iter().copied())
    }

    /// Whether what it does depends on this place.
    pub fn reads(self, place: Place) -> bool {
        let mut addressing = self.targets().into_iter().flatten().flat_map(Place::addressing);
        self.operands().any(|operand| operand.depends_on(place))
            || addressing.any(|symbol| symbol == place.symbol)
    }

    pub fn writes(self, place: Place) -> bool {
        match self {
            Task::Call(call) => call.results.contains(&Some(place.symbol)),
            _ => self.targets().into_iter().flatten().any(|target| target.overlaps(place)),
        }
    }

    /// The variable that it takes its carry from.
    pub fn carry_in(self) -> Option<Place> {
        match self {
            Task::Link { link, .. } => link.carry.place(),
            _ => None,
        }
    }

    /// Whether it can be done without touching the carry.
    pub fn keeps_carry(self) -> bool {
        use Operator::{And, Or, Xor};
        match self {
            Task::Assign(_, expression) => matches!(
                expression,
                Expression::Copy(_) | Expression::Sign(_) | Expression::Binary(And | Or | Xor, ..)
            ),
            Task::Link { to: Some(to), carry_to: None, link, .. } => {
                (link.chain, link.carry) == (Chain::Add, 0.into())
                    && matches!(link.right.number(), Some(1 | 0xFF))
                    && to.is_fixed()
                    && link.left.place().is_some_and(Place::is_fixed)
            }
            _ => false,
        }
    }

    fn is_test(self) -> bool {
        matches!(self, Task::Assign(_, Expression::Test(_)))
    }

    pub fn is_volatile(self, symbols: &Symbols) -> bool {
        let places = self.operands().filter_map(Value::place);
        places.chain(self.targets().into_iter().flatten()).any(|it| symbols[it.symbol].volatile)
    }

    /// Whether the two can change places, if no more than one of them is volatile.
    pub fn commutes_with(self, other: Task) -> bool {
        let disturbs = |one: Task, other: Task| {
            matches!(one, Task::Call(_))
                || one.targets().into_iter().flatten().any(|it| other.reads(it) || other.writes(it))
        };
        !disturbs(self, other) && !disturbs(other, self)
    }
}
