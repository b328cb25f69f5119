//! Makes a valid program from a seed. Each seed also draws its own mix of types, constructs and
//! builtins, because the compiler specialises the runtime, and many passes need plain code to act.

mod assets;
mod builtins;
mod expressions;
mod idioms;
mod loops;
mod main_block;
mod places;
mod statements;
mod variables;

use fastrand::Rng;

use self::builtins::Builtin;
use super::tree::*;

const FRAMES: usize = 12;
const LAST_CURSOR: i32 = 3;

pub fn program(seed: u64) -> Program {
    let pace = match seed % 20 {
        0 => Pace::Interrupted,
        1..8 => Pace::Frames,
        _ => Pace::Rounds,
    };
    generate(seed, Program { pace, ..Program::default() })
}

pub fn portable_program(seed: u64) -> Program {
    generate(seed, Program { pace: Pace::Rounds, is_portable: true, ..Program::default() })
}

fn generate(seed: u64, program: Program) -> Program {
    let mut random = Rng::with_seed(seed);
    let mut generator = Generator {
        builtins: builtins::mix(&mut random, program.pace),
        statements: statements::mix(&mut random),
        operators: expressions::mix(&mut random),
        integers: variables::mix(&mut random),
        is_flat: random.u8(..4) == 0,
        depth: random.usize(1..=3),
        call_percent: random.u8(..30),
        recent_percent: random.u8(..80),
        program,
        random,
        ..Generator::default()
    };
    generator.add_assets();
    generator.add_globals();
    generator.add_routines();
    generator.add_main();
    generator.program
}

#[derive(Default)]
struct Generator {
    random: Rng,
    program: Program,
    builtins: Vec<Builtin>,
    statements: Vec<statements::Form>,
    operators: Vec<&'static str>,
    /// The integer types in use, each as often as it should come up.
    integers: Vec<Type>,
    /// Whether it keeps to flat records, small arrays from 0 and scalar value parameters.
    is_flat: bool,
    /// Of expressions.
    depth: usize,
    call_percent: u8,
    /// The globals and tables that routines may use.
    globals: Vec<usize>,
    /// Globals that stay within `LAST_CURSOR`, so that they can be indexes as they are.
    cursors: Vec<usize>,
    /// The variables used last. Faults of aliasing show only if these come up again.
    recent: Vec<usize>,
    recent_percent: u8,
    /// The variables that hold the handles, and the calls that create them, in text order.
    creations: Vec<(usize, Expr)>,
    /// For each finished routine, the nodes that a call may evaluate, and whether it is VBlank-safe.
    callable: Vec<(usize, bool)>,
    /// The routines that something calls.
    called: Vec<usize>,
    scope: Scope,
}

/// What is known at the statement being generated.
#[derive(Default)]
struct Scope {
    /// The variables that are surely assigned.
    assigned: Vec<usize>,
    /// Variables that must not be assigned here, with the lowest and highest value of each.
    frozen: Vec<(usize, i32, i32)>,
    /// Whether the statement keeps to bytes where it can.
    is_narrow: bool,
    is_start_up: bool,
    is_routine: bool,
    result: Option<usize>,
    is_vblank_safe: bool,
    /// Whether only the routine's own variables may change.
    is_pure: bool,
    may_call: bool,
    may_wait: bool,
    jumps: Jumps,
    /// How often this statement may be repeated by the loops around it, less 1.
    repeats: usize,
    nodes: usize,
}

/// What may leave a pass of the innermost loop.
#[derive(Clone, Copy, Default, PartialEq)]
enum Jumps {
    #[default]
    None,
    /// A `continue` would skip the loop's step.
    Break,
    BreakAndContinue,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Called,
    Update,
    Vblank,
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.choice(choices).expect("there is a choice").clone()
    }

    fn add_routines(&mut self) {
        let pace = self.program.pace;
        if pace == Pace::Interrupted {
            self.add_racing_callback();
        } else if pace == Pace::Frames && self.chance(30) {
            for _ in 0..self.random.usize(1..4) {
                self.program.on_vblank = Some(self.routine(Role::Vblank));
            }
        }
        for _ in 0..self.one_of(&[0, 1, 2, 2, 3, 4, 7]) {
            self.routine(Role::Called);
        }
        if pace == Pace::Rounds || pace == Pace::Frames && self.chance(75) {
            self.program.on_update = Some(self.routine(Role::Update));
        }
    }

    fn add_racing_callback(&mut self) {
        let mut shapes = Vec::from_iter((0..4).map(|_| self.any_shape(8)));
        shapes.extend([Type::Byte, Type::Boolean, Type::Phase].map(Shape::from));
        let racing = shapes.into_iter().map(|shape| self.declare(Kind::Racing, shape)).collect();
        let globals = std::mem::replace(&mut self.globals, racing);
        let builtins = std::mem::take(&mut self.builtins);
        let cursors = std::mem::take(&mut self.cursors);
        self.routine(Role::Vblank);
        self.program.on_vblank = Some(self.routine(Role::Vblank));
        (self.globals, self.builtins, self.cursors) = (globals, builtins, cursors);
        self.callable.fill((usize::MAX, false));
    }

    fn routine(&mut self, role: Role) -> usize {
        let (number, assigned) = (self.program.routines.len(), self.globals.clone());
        let is_function = role == Role::Called && self.chance(55);
        self.scope = Scope {
            assigned,
            is_routine: true,
            is_vblank_safe: role == Role::Vblank,
            is_pure: is_function && (self.program.is_portable || self.chance(30)),
            may_call: true,
            ..Scope::default()
        };
        let mut routine = Routine { is_entry_point: self.chance(10), ..Routine::default() };
        for _ in 0..if role == Role::Called { self.one_of(&[0, 1, 1, 2, 2, 3, 4, 6]) } else { 0 } {
            routine.parameters.push(self.parameter());
        }
        let is_string =
            |id: &usize| matches!(self.program.variables[*id].shape, Shape::Array(STRING, _));
        let (strings, others): (Vec<_>, Vec<_>) =
            routine.parameters.iter().copied().partition(is_string);
        self.scope.assigned.extend(others);
        if is_function {
            let ty = if self.chance(20) { Type::Boolean } else { self.plain_type() };
            let result = self.declare(Kind::Local, ty.into());
            self.program.variables[result].name = format!("R{number}");
            (routine.result, self.scope.result) = (Some(result), Some(result));
        }
        routine.locals = self.locals();
        for &local in &routine.locals {
            if self.chance(30) {
                routine.body.extend(self.block(1..=1, 1));
            }
            routine.body.extend(self.first_assignment(local));
        }
        routine.body.extend(strings.into_iter().filter_map(|text| self.spell_out(text)));
        let early = routine.result.filter(|_| self.chance(50));
        routine.body.extend(early.into_iter().flat_map(|result| self.first_assignment(result)));
        routine.body.extend(self.block(if role == Role::Called { 0..=4 } else { 2..=10 }, 3));
        if let Some(result) = routine.result.filter(|_| early.is_none() || self.chance(30)) {
            routine.body.extend(self.first_assignment(result));
        }
        if role == Role::Update && self.program.pace == Pace::Rounds {
            routine.body.extend(self.call_the_rest());
        }
        routine.body.extend(self.publish(&routine.locals));
        self.callable.push((self.scope.nodes, role == Role::Vblank));
        self.program.routines.push(routine);
        number
    }

    /// A routine that nothing calls would test nothing.
    fn call_the_rest(&mut self) -> Vec<Statement> {
        let count = self.callable.len();
        let call = |routine: usize| {
            if self.called.contains(&routine) {
                return None;
            }
            let call = self.call_of(routine, 1)?;
            Some(match self.program.result_of(routine) {
                Some(ty) => Statement::Assign(self.place(&ty.into(), 0, true)?, call),
                None => Statement::Do(call),
            })
        };
        (0..count).rev().filter_map(call).collect()
    }

    /// A wrong value in a local shows only if it reaches a global.
    fn publish(&mut self, locals: &[usize]) -> Vec<Statement> {
        let publish = |local: usize| {
            let ty = self.program.variables[local].shape.scalar().filter(|ty| ty.is_integer())?;
            let global = |it: &Place| it.variable < locals[0];
            let place = self.place(&ty.into(), 0, true).filter(global)?;
            let value = Expr::Read(place.clone()).with("xor", Expr::variable(local));
            self.chance(60).then_some(Statement::Assign(place, value))
        };
        locals.iter().copied().filter_map(publish).collect()
    }
}
