//! Cuts a failing program down to what matters.

use super::arithmetic::is_comparison;
use super::tree::{BUSY, Expr, Kind, Pace, Part, Place, Program, Statement, Type};

/// Makes one cut, after passing over so many places for it. Gives whether there were enough.
type Cut = fn(&mut Program, &mut Places) -> bool;

pub fn shrink(mut program: Program, still_fails: impl Fn(&Program) -> bool) -> Program {
    let cuts: [Cut; 6] = [
        |program, places| bodies(program).any(|body| remove(body, places, false)),
        |program, places| bodies(program).any(|body| remove(body, places, true)),
        |program, places| interpreted(program).any(|body| simplify_all(body, places, 0)),
        |program, places| interpreted(program).any(|body| simplify_all(body, places, 1)),
        drop_local,
        drop_global,
    ];
    loop {
        let before = program.text();
        for cut in cuts {
            let mut position = 0;
            loop {
                let mut smaller = program.clone();
                if !cut(&mut smaller, &mut Places(position)) {
                    break;
                }
                match smaller.text().len() < program.text().len() && still_fails(&smaller) {
                    true => program = smaller,
                    false => position += 1,
                }
            }
        }
        if program.text().len() >= before.len() {
            return program;
        }
    }
}

/// How many places are still to be passed over.
struct Places(usize);

impl Places {
    fn is_here(&mut self) -> bool {
        self.0.checked_sub(1).map(|left| self.0 = left).is_none()
    }
}

/// Callers come first, so that a routine is cut when little calls it.
fn bodies(program: &mut Program) -> impl Iterator<Item = &mut Vec<Statement>> {
    // The last routine starts and ends each round, and has to stay whole.
    let kept = usize::from(program.pace == Pace::Rounds);
    let routines = program.routines.iter_mut().rev().skip(kept).map(|routine| &mut routine.body);
    std::iter::once(&mut program.main).chain(routines)
}

/// Leaves out a racing callback and what it calls, where nothing would notice an index gone wild.
fn interpreted(program: &mut Program) -> impl Iterator<Item = &mut Vec<Statement>> {
    let racing = program.on_vblank.filter(|_| program.pace == Pace::Interrupted);
    let count = program.routines.len() + 1 - racing.map_or(0, |last| last + 1);
    bodies(program).take(count)
}

fn remove(block: &mut Vec<Statement>, places: &mut Places, keeps_inside: bool) -> bool {
    for at in (0..block.len()).rev() {
        let is_needed = match &block[at] {
            // The slots and handles were worked out with every `create` call in place.
            Statement::Assign(_, Expr::Constant(text, _)) => text.contains("create"),
            Statement::With(..) => keeps_inside,
            _ => false,
        };
        let mut inner = block[at].blocks_mut().into_iter();
        if !is_needed && places.is_here() {
            let kept = inner.next().filter(|_| keeps_inside).map(std::mem::take);
            block.splice(at..=at, kept.unwrap_or_default());
            return true;
        }
        if inner.any(|block| remove(block, places, keeps_inside)) {
            return true;
        }
    }
    false
}

fn simplify_all(block: &mut [Statement], places: &mut Places, side: usize) -> bool {
    block.iter_mut().any(|statement| {
        let own: Vec<&mut Expr> = match statement {
            Statement::Assign(place, value) => indexes(place).chain([value]).collect(),
            Statement::Step(_, place, amount) => indexes(place).chain(amount).collect(),
            Statement::Copy(to, from) => indexes(to).chain(indexes(from)).collect(),
            Statement::With(_, record, _) => indexes(record).collect(),
            Statement::For { first, last, .. } => vec![first, last],
            Statement::Do(it)
            | Statement::If(it, ..)
            | Statement::Case(_, it, ..)
            | Statement::While(it, _)
            | Statement::Repeat(_, it)
            | Statement::Exit(Some((_, it))) => vec![it],
            _ => Vec::new(),
        };
        own.into_iter().any(|value| simplify(value, places, side))
            || statement.blocks_mut().into_iter().any(|block| simplify_all(block, places, side))
    })
}

/// Puts one operand in the place of its operator.
fn simplify(value: &mut Expr, places: &mut Places, side: usize) -> bool {
    *value = value.chosen().clone();
    let (operands, has_their_type): (Vec<&mut Expr>, _) = match value {
        Expr::Binary(operator, _, left, right) => (vec![left, right], !is_comparison(operator)),
        Expr::Negate(it) | Expr::Not(_, it) => (vec![it], true),
        Expr::Cast(ty, it) => (vec![it], Type::is_integer(*ty)),
        Expr::Standard(name, it) => (vec![it], matches!(*name, "abs" | "succ" | "pred")),
        Expr::Read(place) | Expr::Place(place) => (indexes(place).collect(), false),
        Expr::Call(_, all) | Expr::Builtin(_, all) => (all.iter_mut().collect(), false),
        _ => return false,
    };
    if has_their_type && side < operands.len() && places.is_here() {
        *value = operands[side].clone();
        return true;
    }
    operands.into_iter().any(|operand| simplify(operand, places, side))
}

fn indexes(place: &mut Place) -> impl Iterator<Item = &mut Expr> {
    place.path.iter_mut().filter_map(|it| if let Part::Element(it) = it { Some(it) } else { None })
}

fn is_unused(text: &str, name: &str) -> bool {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| *word == name).count() == 1
}

fn drop_local(program: &mut Program, places: &mut Places) -> bool {
    let text = program.text();
    program.routines.iter_mut().any(|routine| {
        let is_chosen =
            |&id: &usize| is_unused(&text, &program.variables[id].name) && places.is_here();
        routine.locals.iter().position(is_chosen).map(|at| routine.locals.remove(at)).is_some()
    })
}

/// A local that no routine has is not declared.
fn drop_global(program: &mut Program, places: &mut Places) -> bool {
    let text = program.text();
    let chosen = program.variables.iter().position(|it| {
        !matches!(it.kind, Kind::Local | Kind::Reference | Kind::Borrowed)
            && it.name != BUSY
            && is_unused(&text, &it.name)
            && places.is_here()
    });
    let Some(id) = chosen else { return false };
    program.variables[id].kind = Kind::Local;
    program.rounds.iter_mut().for_each(|settings| settings.retain(|setting| setting.0 != id));
    true
}
