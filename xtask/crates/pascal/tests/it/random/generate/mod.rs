//! Makes a valid program from a seed. Each seed also draws its own mix of constructs and builtins,
//! because the compiler specialises the runtime, and many passes need plain code to act at all.

mod assets;
mod builtins;
mod expressions;
mod statements;

use fastrand::Rng;

use self::builtins::Builtin;
use super::print::frame_name;
use super::tree::*;

const FRAMES: usize = 12;
const LAST_CURSOR: u8 = 3;
/// Several frames of work.
const INTERRUPTED_NODES: usize = 24_000;
/// Leaves room for the runtime, the tile shadow aside.
const GLOBAL_BYTES: usize = 900;

pub fn program(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let is_interrupted = random.u8(..10) == 0;
    let mut generator = Generator {
        builtins: builtins::mix(&mut random, is_interrupted),
        statements: statements::mix(&mut random),
        operators: expressions::mix(&mut random),
        depth: random.usize(1..=3),
        call_percent: random.u8(..30),
        recent_percent: random.u8(..80),
        program: Program { is_interrupted, ..Program::default() },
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
    scope: Scope,
}

/// What is known at the statement being generated.
#[derive(Default)]
struct Scope {
    /// The variables that are surely assigned.
    assigned: Vec<usize>,
    /// Variables that must not be assigned here, with the lowest and highest value of each.
    frozen: Vec<(usize, u8, u8)>,
    is_start_up: bool,
    is_routine: bool,
    result: Option<usize>,
    is_vblank_safe: bool,
    may_call: bool,
    may_wait: bool,
    in_loop: bool,
    /// How often this statement may be repeated by the loops around it, less 1.
    repeats: usize,
    nodes: usize,
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.choice(choices).expect("there is a choice").clone()
    }

    fn plain_type(&mut self) -> Type {
        use Type::*;
        self.one_of(&[Byte, Byte, Byte, Byte, Byte, Boolean, Boolean, Phase])
    }

    fn declare(&mut self, kind: Kind, element: Element, length: Option<usize>) -> usize {
        let id = self.program.variables.len();
        let name = format!("{}{id}", if kind == Kind::Local { "L" } else { "G" });
        self.program.variables.push(Variable { name, element, length, kind });
        id
    }

    fn global(&mut self, element: Element, length: Option<usize>) -> usize {
        let id = self.declare(Kind::Global, element, length);
        self.globals.push(id);
        id
    }

    /// A scalar, a record or an array of either, of at most so many bytes.
    fn any_variable(&mut self, kind: Kind, most_bytes: usize) -> usize {
        let element = match self.chance(25) {
            true => Element::Record(self.random.usize(..self.program.records.len())),
            false => Element::Scalar(self.plain_type()),
        };
        let id = self.declare(kind, element, None);
        if self.chance(if self.program.stride(id) > 1 { 70 } else { 30 }) {
            let length = self.one_of(&[1, 2, 3, 4, 4, 5, 8, 8, 13, 16, 32, 100, 200, 256]);
            let most = most_bytes / self.program.stride(id);
            self.program.variables[id].length = Some(length.min(most).max(1));
        }
        id
    }

    fn add_globals(&mut self) {
        self.program.records.push(vec![Type::Byte; 4]);
        for _ in 0..2 {
            let fields = (0..self.random.usize(1..=9)).map(|_| self.plain_type()).collect();
            self.program.records.push(fields);
        }
        for ty in [Type::Byte, Type::Byte, Type::Byte, Type::Boolean, Type::Phase, Type::Color] {
            self.global(Element::Scalar(ty), None);
        }
        for _ in
            0..if self.uses("bounds") || self.uses("rect") || self.uses("collides") { 3 } else { 0 }
        {
            self.global(Element::Record(0), None);
        }
        let mut room = if self.uses("get_tile") { 60 } else { GLOBAL_BYTES };
        for _ in 0..self.one_of(&[1, 3, 6, 12]) {
            let id = self.any_variable(Kind::Global, room.min(256));
            room = room.saturating_sub(self.program.size(id));
            self.globals.push(id);
        }
        for _ in 0..self.random.usize(..3) {
            let ty =
                self.one_of(&[Type::Byte, Type::Byte, Type::Boolean, Type::Phase, Type::Color]);
            let length = self.one_of(&[1, 4, 7, 16, 256]);
            let values = (0..length).map(|_| self.any_value(ty)).collect();
            let id = self.declare(Kind::Table(values), Element::Scalar(ty), Some(length));
            self.globals.push(id);
        }
        if self.chance(50) {
            self.cursors = (0..2)
                .map(|_| self.declare(Kind::Global, Element::Scalar(Type::Byte), None))
                .collect();
        }
        if self.chance(60) && !self.uses("get_tile") {
            let length = self.random.usize(4..=8);
            self.global(Element::Scalar(Type::Byte), Some(length));
            self.global(Element::Record(1), Some(length));
        }
        self.add_handles();
    }

    /// Shares out the OAM slots as the manual says.
    fn add_handles(&mut self) {
        let mut free = Vec::from_iter(0..64);
        if self.uses("set_sprite_zero") || self.builtins.iter().any(|it| it.0.starts_with("sprite"))
        {
            let mut claimed = vec![self.one_of(&[0, 2, 5, 63]), self.random.u8(..12)];
            claimed.extend(self.uses("set_sprite_zero").then_some(0));
            (self.program.claimed, free) = free.iter().partition(|slot| claimed.contains(slot));
            for slot in Vec::from_iter(free.drain(..self.random.usize(1..4))) {
                let variable = self.global(Element::Scalar(Type::Sprite), None);
                self.creations.push((variable, Expr::Constant("nes.sprite_create()".into(), slot)));
            }
        }
        for handle in 0..if self.uses("metasprite") { self.random.u8(1..5) } else { 0 } {
            let pose = self.pose();
            let frames = self.program.assets[pose.asset].iter().flat_map(|(_, frames)| frames);
            let slots = frames.map(|frame| frame.components.len()).max().unwrap_or(0);
            self.program.instances.push((pose, free.drain(..slots).collect()));
            let variable = self.global(Element::Scalar(Type::Metasprite), None);
            let call = format!("nes.metasprite_create({})", frame_name(pose));
            self.creations.push((variable, Expr::Constant(call, handle)));
        }
        for ty in self.handle_types() {
            if self.chance(50) {
                self.global(Element::Scalar(ty), Some(4));
            }
        }
    }

    fn handle_types(&self) -> Vec<Type> {
        let sprite = (!self.program.claimed.is_empty()).then_some(Type::Sprite);
        sprite.into_iter().chain(self.program.instances.first().map(|_| Type::Metasprite)).collect()
    }

    fn add_routines(&mut self) {
        if self.program.is_interrupted {
            let racing = (0..4).map(|_| self.any_variable(Kind::Racing, 8));
            let mut racing = Vec::from_iter(racing);
            let scalars = [Type::Byte, Type::Boolean, Type::Phase].map(Element::Scalar);
            racing.extend(scalars.map(|element| self.declare(Kind::Racing, element, None)));
            let globals = std::mem::replace(&mut self.globals, racing);
            let builtins = std::mem::take(&mut self.builtins);
            let cursors = std::mem::take(&mut self.cursors);
            self.routine(true, true);
            self.program.on_vblank = Some(self.routine(true, true));
            (self.globals, self.builtins, self.cursors) = (globals, builtins, cursors);
            self.callable.fill((usize::MAX, false));
        } else if self.chance(30) {
            for _ in 0..self.random.usize(1..4) {
                self.program.on_vblank = Some(self.routine(true, true));
            }
        }
        for _ in 0..self.one_of(&[0, 1, 2, 3, 5, 8]) {
            self.routine(false, false);
        }
        if !self.program.is_interrupted && self.chance(75) {
            self.program.on_update = Some(self.routine(true, false));
        }
    }

    fn routine(&mut self, is_callback: bool, is_vblank_safe: bool) -> usize {
        let (number, assigned) = (self.program.routines.len(), self.globals.clone());
        self.scope = Scope {
            assigned,
            is_routine: true,
            is_vblank_safe,
            may_call: true,
            ..Scope::default()
        };
        let mut routine = Routine { is_entry_point: self.chance(10), ..Routine::default() };
        for _ in 0..if is_callback { 0 } else { self.one_of(&[0, 1, 1, 2, 2, 3, 4, 6]) } {
            let handle = self.random.choice(self.handle_types()).filter(|_| self.chance(25));
            let ty = handle.unwrap_or_else(|| self.plain_type());
            routine.parameters.push(self.declare(Kind::Local, Element::Scalar(ty), None));
        }
        self.scope.assigned.extend(&routine.parameters);
        if !is_callback && self.chance(55) {
            let ty = self.one_of(&[Type::Byte, Type::Byte, Type::Boolean]);
            let result = self.declare(Kind::Local, Element::Scalar(ty), None);
            self.program.variables[result].name = format!("R{number}");
            (routine.result, self.scope.result) = (Some(result), Some(result));
        }
        let locals = self.random.usize(..4);
        routine.locals.extend((0..locals).map(|_| self.any_variable(Kind::Local, 8)));
        for &local in &routine.locals {
            routine.body.extend(self.block(0..=1, 1));
            routine.body.extend(self.first_assignment(local));
        }
        let early = routine.result.filter(|_| self.chance(50));
        routine.body.extend(early.into_iter().flat_map(|result| self.first_assignment(result)));
        routine.body.extend(self.block(if is_callback { 2..=10 } else { 0..=4 }, 3));
        if let Some(result) = routine.result.filter(|_| early.is_none() || self.chance(30)) {
            routine.body.extend(self.first_assignment(result));
        }
        self.callable.push((self.scope.nodes, is_vblank_safe));
        self.program.routines.push(routine);
        number
    }

    fn add_main(&mut self) {
        self.scope = Scope { is_start_up: true, ..Scope::default() };
        let mut main = Vec::new();
        let cursors = std::mem::take(&mut self.cursors);
        for id in 0..self.program.variables.len() {
            if self.program.variables[id].kind == Kind::Racing {
                main.extend(self.first_assignment(id));
            }
        }
        self.scope.assigned.clear();
        for &cursor in &cursors {
            let value = Expr::number(self.random.u8(..=LAST_CURSOR));
            main.push(Statement::Assign(Place::whole(cursor), value));
        }
        self.cursors = cursors;
        for (variable, call) in self.creations.clone() {
            main.push(Statement::Assign(Place::whole(variable), call));
            self.scope.assigned.push(variable);
        }
        for id in self.globals.clone() {
            if !self.scope.assigned.contains(&id) {
                main.extend(self.first_assignment(id));
            }
        }
        self.scope.may_call = true;
        main.extend(self.show_handles());
        main.extend(self.block(0..=4, 3));
        let color = self.expression(Type::Color, 1);
        main.push(Statement::Do(Expr::Builtin("set_background_color", vec![color])));
        if self.chance(if self.uses("tile") || self.uses("scroll") { 60 } else { 5 }) {
            main.push(Statement::Do(Expr::Builtin("load_background", Vec::new())));
        }
        main.extend(self.block(0..=2, 2));
        main.push(Statement::Run);
        self.scope.is_start_up = false;
        if self.program.is_interrupted {
            self.scope.nodes = 0;
            let body = self.block(3..=6, 2);
            let passes = (INTERRUPTED_NODES / self.scope.nodes).isqrt().min(255) as u8;
            let body = vec![self.repeated(passes, body)];
            main.push(self.repeated(passes, body));
        } else if self.program.on_update.is_none() || self.chance(25) {
            main.extend(self.waiting_code());
        } else if self.chance(30) {
            main.extend(self.block(1..=3, 2));
        }
        self.program.main = main;
    }

    fn repeated(&mut self, passes: u8, body: Vec<Statement>) -> Statement {
        let counter = self.declare(Kind::Global, Element::Scalar(Type::Byte), None);
        Statement::For {
            counter,
            first: Expr::number(1),
            last: Expr::number(passes),
            is_up: true,
            body,
        }
    }

    fn waiting_code(&mut self) -> Vec<Statement> {
        self.scope.may_wait = self.chance(50);
        let mut code = self.block(0..=2, 2);
        let mut body = self.block(2..=8, 3);
        body.insert(self.random.usize(..=body.len()), Statement::WaitFrame);
        if self.program.on_update.is_none() && self.chance(70) {
            code.push(Statement::While(Expr::Constant("true".into(), 1), body));
        } else {
            let passes = self.random.u8(1..8);
            code.push(self.repeated(passes, body));
            code.extend(self.block(0..=2, 2));
        }
        code
    }

    /// Handles are all assigned, since slot 0 may belong to a metasprite.
    fn first_assignment(&mut self, variable: usize) -> Vec<Statement> {
        let Variable { element, length, kind, .. } = self.program.variables[variable].clone();
        let is_handle = matches!(element, Element::Scalar(Type::Sprite | Type::Metasprite));
        let count =
            if is_handle || self.chance(50) { self.program.size(variable).min(9) } else { 1 };
        let mut statements = Vec::new();
        for offset in (0..count).filter(|_| !matches!(kind, Kind::Table(_))) {
            let stride = self.program.stride(variable);
            let (ty, field) = match element {
                Element::Scalar(ty) => (ty, None),
                Element::Record(n) => {
                    (self.program.records[n][offset % stride], Some(offset % stride))
                }
            };
            let index = length.map(|_| Expr::number((offset / stride) as u8).into());
            let is_literal = !is_handle && kind != Kind::Local && self.chance(80);
            let value =
                if is_literal { self.literal(ty) } else { self.expression(ty, self.depth - 1) };
            statements.push(Statement::Assign(Place { variable, index, field }, value));
        }
        self.scope.assigned.push(variable);
        statements
    }
}
