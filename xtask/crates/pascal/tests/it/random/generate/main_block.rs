//! The main block, which sets the program's pace.

use super::{Generator, Scope};
use crate::random::tree::*;

/// Several frames of work.
const INTERRUPTED_NODES: usize = 24_000;
const ROUNDS: usize = 3;

impl Generator {
    pub fn add_main(&mut self) {
        self.scope = Scope { is_start_up: true, ..Scope::default() };
        let mut main = self.first_values();
        self.scope.may_call = true;
        main.extend(self.show_handles());
        let pace = self.program.pace;
        let most = if pace == Pace::Rounds { self.one_of(&[0, 0, 2]) } else { 4 };
        main.extend(self.block(0..=most, 3));
        let color = self.expression(Type::Color, 1);
        main.push(Statement::Do(Expr::Builtin("set_background_color", vec![color])));
        let percent = if self.uses("tile") || self.uses("scroll") { 60 } else { 5 };
        if pace != Pace::Rounds && self.chance(percent) {
            main.push(Statement::Do(Expr::Builtin("load_background", Vec::new())));
        }
        main.extend(self.block(0..=most / 2, 2));
        self.scope.is_start_up = false;
        let (before, after) = match pace {
            Pace::Rounds => (self.add_rounds(), Vec::new()),
            Pace::Interrupted => self.long_work(),
            Pace::Frames if self.program.on_update.is_none() || self.chance(25) => {
                (Vec::new(), self.waiting_code())
            }
            Pace::Frames if self.chance(30) => (Vec::new(), self.block(1..=3, 2)),
            Pace::Frames => (Vec::new(), Vec::new()),
        };
        self.program.main = [main, before, vec![Statement::Run], after].concat();
    }

    fn first_values(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        let cursors = std::mem::take(&mut self.cursors);
        for id in 0..self.program.variables.len() {
            if self.program.variables[id].kind == Kind::Racing {
                statements.extend(self.first_assignment(id));
            }
        }
        self.scope.assigned.clear();
        self.cursors = cursors;
        statements.extend(self.first_cursors());
        for (variable, call) in self.creations.clone() {
            statements.push(Statement::set(variable, call));
            self.scope.assigned.push(variable);
        }
        for id in self.globals.clone() {
            if !self.scope.assigned.contains(&id) {
                statements.extend(self.first_assignment(id));
            }
        }
        statements
    }

    /// Puts the update callback behind `BUSY`, and gives what the main block must do for that.
    fn add_rounds(&mut self) -> Vec<Statement> {
        let busy = self.declare(Kind::Global, Type::Boolean.into());
        self.program.variables[busy].name = BUSY.into();
        let rest = Statement::set(busy, Expr::literal(Type::Boolean, 0));
        let work = self.program.on_update.replace(self.program.routines.len());
        let work = work.map(|routine| Statement::Do(Expr::Call(routine, Vec::new())));
        let body = vec![Statement::when(
            Expr::variable(busy),
            work.into_iter().chain([rest.clone()]).collect(),
        )];
        self.program.routines.push(Routine { body, ..Routine::default() });
        for round in 0..ROUNDS {
            let mut settings = vec![(busy, vec![1])];
            for id in self.globals.clone() {
                let Variable { shape, kind, .. } = self.program.variables[id].clone();
                if kind == Kind::Global && self.chance(if round == 0 { 90 } else { 60 }) {
                    settings.push((id, self.any_bytes(&shape)));
                }
            }
            self.program.rounds.push(settings);
        }
        vec![rest]
    }

    /// What goes before `nes.run`, and what goes after it.
    fn long_work(&mut self) -> (Vec<Statement>, Vec<Statement>) {
        self.scope.nodes = 0;
        let mut body = self.block(3..=6, 2);
        let (before, probe) = if self.has_wide() { self.tear_probe() } else { Default::default() };
        body.extend(probe);
        let passes = (INTERRUPTED_NODES / self.scope.nodes).isqrt().min(255) as u8;
        let body = vec![self.repeated(passes, body)];
        (before, vec![self.repeated(passes, body)])
    }

    /// The callback and the main block each keep both bytes of a word equal, and read the other's.
    /// `torn` stays 0 unless one of them sees a word half written.
    fn tear_probe(&mut self) -> (Vec<Statement>, Vec<Statement>) {
        let [theirs, ours, seen] = [0; 3].map(|_| self.racing_word());
        let torn = [0; 2].map(|_| self.declare(Kind::Global, Type::Byte.into()));
        let read = |place: &Place| Expr::Read(place.clone());
        let change =
            |it: &Place| Statement::Assign(it.clone(), read(it).with("xor", Expr::number(0x5A5A)));
        let look = |torn, place| {
            let [low, high] = ["lo", "hi"].map(|it| Expr::Standard(it, read(place).into()));
            Statement::set(torn, Expr::variable(torn).with("or", low.with("xor", high)))
        };
        let callback = self.program.on_vblank.expect("it is interrupted");
        self.program.routines[callback].body.splice(..0, [change(&theirs), look(torn[0], &ours)]);
        // A step of $0101 carries nothing, so it too keeps the bytes equal.
        let step = |word| Statement::Step(word, ours.clone(), Some(Expr::number(0x0101)));
        let mut body = if self.chance(50) { vec![step("inc"), step("dec")] } else { Vec::new() };
        body.extend([change(&ours), Statement::Assign(seen.clone(), read(&theirs))]);
        body.push(look(torn[1], &seen));
        let passes = (self.scope.nodes / 8).clamp(4, 255);
        self.scope.nodes += 8 * passes;
        let cleared = [theirs, ours].into_iter().chain(torn.map(Place::whole));
        let cleared = cleared.map(|place| Statement::Assign(place, Expr::number(0))).collect();
        (cleared, vec![self.repeated(passes as u8, body)])
    }

    /// A whole variable, or an element of one.
    fn racing_word(&mut self) -> Place {
        if self.chance(60) {
            return Place::whole(self.declare(Kind::Racing, Type::Word.into()));
        }
        let shape = self.array_of(Type::Word.into(), 3);
        let Shape::Array(_, array) = &shape else { unreachable!("it is an array") };
        let path = vec![Part::Element(Expr::literal(array.index, array.last))];
        Place { variable: self.declare(Kind::Racing, shape), path }
    }

    fn repeated(&mut self, passes: u8, body: Vec<Statement>) -> Statement {
        let counter = self.declare(Kind::Global, Type::Byte.into());
        let [first, last] = [1, passes].map(Expr::number);
        Statement::For { counter, first, last, is_up: true, body }
    }

    fn waiting_code(&mut self) -> Vec<Statement> {
        self.scope.may_wait = self.chance(50);
        let mut code = self.block(0..=2, 2);
        let mut body = self.block(2..=8, 3);
        body.insert(self.random.usize(..=body.len()), Statement::WaitFrame);
        if self.program.on_update.is_none() && self.chance(70) {
            code.push(Statement::While(Expr::literal(Type::Boolean, 1), body));
        } else {
            let passes = self.random.u8(1..8);
            code.push(self.repeated(passes, body));
            code.extend(self.block(0..=2, 2));
        }
        code
    }
}
