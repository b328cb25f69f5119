//! Types, variables and their first values.

use fastrand::Rng;

use super::{Generator, LAST_CURSOR};
use crate::random::print::frame_name;
use crate::random::tree::*;

/// Leaves room for the runtime and the locals, the tile shadow aside.
const GLOBAL_BYTES: usize = 850;
const EDGES: [i32; 14] = [0, 0, 1, 1, 2, 3, 7, 8, 16, 127, 128, 248, 254, 255];
const WIDE_EDGES: [i32; 12] =
    [255, 256, 257, 511, 1000, 0x7F00, 0x7FFF, 0x8000, 0x8001, 0xFF00, 0xFFFE, 0xFFFF];

pub fn mix(random: &mut Rng) -> Vec<Type> {
    let mut integers = vec![Type::Byte; random.usize(1..=4)];
    let is_wide = random.u8(..4) > 0;
    for ty in [Type::Shortint, Type::Word, Type::Smallint].into_iter().filter(|_| is_wide) {
        integers.extend(std::iter::repeat_n(ty, random.usize(..=2)));
    }
    integers
}

impl Generator {
    pub fn has_wide(&self) -> bool {
        self.integers.iter().any(|ty| ty.is_wide())
    }

    pub fn integer_type(&mut self) -> Type {
        *self.random.choice(&self.integers).expect("there are always bytes")
    }

    pub fn plain_type(&mut self) -> Type {
        match self.random.u8(..20) {
            0..3 => Type::Boolean,
            3..5 => Type::Phase,
            5 if !self.is_flat => Type::Char,
            _ => self.integer_type(),
        }
    }

    pub fn any_value(&mut self, ty: Type) -> i32 {
        let byte = match self.chance(50) {
            true => self.one_of(&EDGES),
            false => self.random.i32(0..256) >> self.one_of(&[0, 0, 2, 4]),
        };
        match ty {
            Type::Sprite => self.one_of(&self.program.claimed.clone()).into(),
            Type::Boolean | Type::Phase | Type::Color => self.random.i32(ty.values()),
            _ if !ty.is_wide() => byte,
            _ => ty.wrap(match self.random.u8(..6) {
                0 | 1 => byte,
                2 => -byte,
                3 => self.one_of(&WIDE_EDGES),
                _ => self.random.i32(0..65536) >> self.one_of(&[0, 0, 1, 4, 6]),
            }),
        }
    }

    pub fn any_bytes(&mut self, shape: &Shape) -> Vec<u8> {
        match shape {
            &Shape::Scalar(ty) => self.any_value(ty).to_le_bytes()[..ty.size()].to_vec(),
            Shape::Record(_, fields) => fields.iter().flat_map(|it| self.any_bytes(it)).collect(),
            Shape::Array(_, array) => {
                (0..array.length()).flat_map(|_| self.any_bytes(&array.element)).collect()
            }
        }
    }

    fn record(&mut self) -> Shape {
        let field = |it: &mut Self| match !it.is_flat && it.chance(20) {
            true => it.any_shape(8),
            false => it.plain_type().into(),
        };
        let count = self.one_of(&[1, 2, 2, 3, 3, 4, 5, 6, 9]);
        let fields = (0..count).map(|_| field(self)).collect();
        self.named(Shape::Record(self.program.shapes.len(), fields))
    }

    pub fn array_of(&mut self, element: Shape, length: usize) -> Shape {
        let span = length as i32 - 1;
        let (index, first, span) = match self.random.u8(..20) {
            _ if self.is_flat => (Type::Byte, 0, span),
            0 | 1 if (PHASES - 1..16).contains(&span) => (Type::Phase, 0, PHASES - 1),
            2 if span < 26 => (Type::Char, b'a'.into(), span),
            3 if span == 1 => (Type::Boolean, 0, span),
            4..8 => (Type::Byte, self.one_of(&[1, 1, 1, 2, 100, 250]), span),
            8..10 if self.has_wide() => {
                (Type::Byte, self.one_of(&[-1, -span / 2, -130, 1000, 32760]), span)
            }
            _ => (Type::Byte, 0, span),
        };
        let array = Array { index, first, last: first + span, element };
        self.named(Shape::Array(self.program.shapes.len(), array.into()))
    }

    fn named(&mut self, shape: Shape) -> Shape {
        self.program.shapes.push(shape.clone());
        shape
    }

    /// A record or array that is already declared, and takes at most so many bytes.
    fn known_shape(&mut self, most_bytes: usize, only_records: bool) -> Option<Shape> {
        let special = [Type::Color, Type::Sprite, Type::Metasprite].map(Shape::from);
        let fits = |shape: &&Shape| {
            shape.size() <= most_bytes
                && (matches!(shape, Shape::Record(..)) || !only_records)
                && special.iter().all(|it| !shape.contains(it))
        };
        self.random.choice(Vec::from_iter(self.program.shapes.iter().filter(fits))).cloned()
    }

    pub fn any_shape(&mut self, most_bytes: usize) -> Shape {
        let only_records = self.is_flat || self.chance(60);
        let known = self.known_shape(most_bytes, only_records).filter(|_| self.chance(35));
        let mut shape = known.unwrap_or_else(|| self.plain_type().into());
        let percent = if matches!(shape, Shape::Record(..)) { 70 } else { 35 };
        let dimensions = if !self.is_flat && self.chance(25) { 2 } else { 1 };
        for _ in 0..if self.chance(percent) { dimensions } else { 0 } {
            let lengths = [1, 2, 3, 4, 5, 8, 8, 13, 16, 32, 100, 129, 200, 256, 257, 300, 600];
            let length = self.one_of(&lengths[..if dimensions == 2 { 10 } else { lengths.len() }]);
            let most = if self.is_flat { most_bytes.min(256) } else { most_bytes } / shape.size();
            shape = self.array_of(shape, length.min(most).max(1));
        }
        shape
    }

    pub fn declare(&mut self, kind: Kind, shape: Shape) -> usize {
        let id = self.program.variables.len();
        let name = match kind {
            Kind::Local | Kind::Reference | Kind::Borrowed => format!("L{id}"),
            _ => format!("G{id}"),
        };
        self.program.variables.push(Variable { name, shape, kind, initial: Vec::new() });
        id
    }

    fn global(&mut self, shape: impl Into<Shape>) -> usize {
        let id = self.declare(Kind::Global, shape.into());
        self.globals.push(id);
        id
    }

    fn fill(&mut self, id: usize) {
        let shape = self.program.variables[id].shape.clone();
        self.program.variables[id].initial = self.any_bytes(&shape);
    }

    pub fn add_globals(&mut self) {
        use Type::*;
        self.named(Shape::rect());
        let records = [0; 2].map(|_| self.record());
        for ty in [Byte, Byte, Boolean, Phase, Char, Color].into_iter().chain(self.integers.clone())
        {
            self.global(ty);
        }
        if self.uses("bounds") || self.uses("rect") || self.uses("collides") {
            (0..3).for_each(|_| _ = self.global(Shape::rect()));
        }
        let mut room = if self.uses("get_tile") { 40 } else { GLOBAL_BYTES };
        if self.chance(70) && !self.uses("get_tile") {
            let length = self.one_of(&[4, 5, 6, 7, 8, 12, 20]);
            for element in [self.integer_type().into(), records[0].clone()] {
                let shape = self.array_of(element.clone(), length.min(250 / element.size()));
                room -= shape.size();
                self.global(shape);
            }
        }
        if !self.is_flat && self.chance(40) && !self.uses("get_tile") {
            let (element, [columns, rows]) =
                (self.integer_type(), [0; 2].map(|_| self.one_of(&[2, 3, 4, 7, 8])));
            let row = self.array_of(element.into(), columns);
            let grid = self.array_of(row, rows);
            room -= grid.size();
            self.global(grid);
        }
        for _ in 0..self.one_of(&[1, 3, 6, 12]) {
            let shape = self.any_shape(room);
            room = room.saturating_sub(shape.size());
            self.global(shape);
        }
        for id in self.globals.clone() {
            if !self.is_flat && self.chance(25) {
                self.fill(id);
            }
        }
        if !self.is_flat && self.chance(15) {
            self.add_overlays();
        }
        self.add_constants();
        if self.chance(50) {
            self.cursors = (0..2).map(|_| self.declare(Kind::Global, Byte.into())).collect();
        }
        self.add_handles();
    }

    fn add_constants(&mut self) {
        for _ in 0..self.random.usize(..4) {
            let mut shape =
                if self.is_flat { self.plain_type().into() } else { self.any_shape(600) };
            if shape.scalar().is_some() {
                let element = if self.chance(15) { Type::Color.into() } else { shape };
                let length = self.one_of(&[1, 4, 7, 16, 256]);
                shape = self.array_of(element, length);
            }
            let id = self.declare(Kind::Table, shape);
            self.fill(id);
            self.globals.push(id);
        }
        if !self.is_flat && self.chance(30) {
            (0..2).for_each(|_| self.add_string());
        }
        for _ in 0..if self.is_flat { 0 } else { self.random.usize(..3) } {
            let most = if self.has_wide() { 255 } else { 15 };
            self.program.products.push([0; 2].map(|_| self.random.i32(1..=most)));
        }
    }

    fn add_string(&mut self) {
        let length = self.one_of(&[2, 5, 5, 16, 16, 40, 255]);
        let id = self.declare(Kind::Text, Shape::string(length));
        let text = (0..length).map(|_| self.random.u8(b' '..=b'~')).collect();
        self.program.variables[id].initial = text;
        self.globals.push(id);
    }

    /// Three names, of different types, for the same bytes.
    fn add_overlays(&mut self) {
        let [under, over] = [4, 2].map(|length| {
            let element = self.integer_type();
            self.array_of(element.into(), length)
        });
        let under = self.global(under);
        for shape in [over, self.integer_type().into()] {
            let id = self.declare(Kind::Overlay(under), shape);
            self.globals.push(id);
        }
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
                let call = Expr::Constant("nes.sprite_create()".into(), slot.into());
                let variable = self.global(Type::Sprite);
                self.creations.push((variable, call));
            }
        }
        for handle in 0..if self.uses("metasprite") { self.random.i32(1..5) } else { 0 } {
            let pose = self.pose();
            let frames = self.program.assets[pose.asset].iter().flat_map(|(_, frames)| frames);
            let slots = frames.map(|frame| frame.components.len()).max().unwrap_or(0);
            self.program.instances.push((pose, free.drain(..slots).collect()));
            let variable = self.global(Type::Metasprite);
            let call = format!("nes.metasprite_create({})", frame_name(pose));
            self.creations.push((variable, Expr::Constant(call, handle)));
        }
        for ty in self.handle_types() {
            if self.chance(50) {
                let shape = self.array_of(ty.into(), 4);
                self.global(shape);
            }
        }
    }

    pub fn handle_types(&self) -> Vec<Type> {
        let sprite = (!self.program.claimed.is_empty()).then_some(Type::Sprite);
        sprite.into_iter().chain(self.program.instances.first().map(|_| Type::Metasprite)).collect()
    }

    pub fn parameter(&mut self) -> usize {
        if let Some(handle) = self.random.choice(self.handle_types()).filter(|_| self.chance(25)) {
            return self.declare(Kind::Local, handle.into());
        }
        if !self.is_flat && self.chance(15) {
            let texts =
                self.globals.iter().filter(|&&id| self.program.variables[id].kind == Kind::Text);
            let text = (texts.count() > 0 && self.chance(60)).then(|| Shape::string(255));
            if let Some(shape) = text.or_else(|| self.held_shape(usize::MAX, Kind::Table)) {
                return self.declare(Kind::Borrowed, shape);
            }
        }
        let is_reference = !self.is_flat && self.chance(40);
        let (percent, most_bytes) = if is_reference { (50, usize::MAX) } else { (8, 12) };
        let shape = self.held_shape(most_bytes, Kind::Global).filter(|_| self.chance(percent));
        let shape = shape.unwrap_or_else(|| self.plain_type().into());
        self.declare(if is_reference { Kind::Reference } else { Kind::Local }, shape)
    }

    /// A record or array that a caller will find in a global, or else in a variable of this kind.
    fn held_shape(&mut self, most_bytes: usize, kind: Kind) -> Option<Shape> {
        self.known_shape(most_bytes, false).filter(|shape| {
            let mut globals = self.globals.iter().map(|&id| &self.program.variables[id]);
            let holds =
                |it: &Variable| [Kind::Global, kind].contains(&it.kind) && it.shape.contains(shape);
            !self.is_flat && globals.any(holds)
        })
    }

    /// The plain ones come first, to be counters.
    pub fn locals(&mut self) -> Vec<usize> {
        let is_roomy = self.program.pace == Pace::Rounds;
        let counters = self.random.usize(..if is_roomy { 4 } else { 2 });
        let mut shapes = Vec::from_iter((0..counters).map(|_| self.integer_type().into()));
        for _ in 0..self.random.usize(..3) {
            let most_bytes = if is_roomy && self.chance(20) { 40 } else { 6 };
            shapes.push(self.any_shape(most_bytes));
        }
        shapes.into_iter().map(|shape| self.declare(Kind::Local, shape)).collect()
    }

    pub fn first_cursors(&mut self) -> Vec<Statement> {
        let set = |&cursor| Statement::set(cursor, Expr::number(self.random.i32(0..=LAST_CURSOR)));
        self.cursors.iter().map(set).collect()
    }

    /// Handles are all assigned, since slot 0 may belong to a metasprite.
    pub fn first_assignment(&mut self, variable: usize) -> Vec<Statement> {
        let Variable { shape, kind, initial, .. } = self.program.variables[variable].clone();
        let is_handle = self.handle_types().iter().any(|&ty| shape.contains(&ty.into()));
        let is_set_later = self.program.pace == Pace::Rounds && kind == Kind::Global;
        let count = match initial.is_empty() {
            true if is_handle || !is_set_later && self.chance(50) => 9,
            true => 1,
            false => 0,
        };
        let mut statements = Vec::new();
        for path in first_paths(&shape, count) {
            let place = Place { variable, path };
            let ty = self.program.type_of(&place);
            let is_literal = is_set_later || !is_handle && kind != Kind::Local && self.chance(80);
            let value =
                if is_literal { self.literal(ty) } else { self.expression(ty, self.depth - 1) };
            statements.push(Statement::Assign(place, value));
        }
        self.scope.assigned.push(variable);
        statements
    }
}

/// The ways to the first `count` scalars.
fn first_paths(shape: &Shape, count: usize) -> Vec<Vec<Part>> {
    let parts: Vec<Part> = match shape {
        Shape::Scalar(_) => return vec![Vec::new(); count.min(1)],
        Shape::Record(_, fields) => (0..fields.len()).map(Part::Field).collect(),
        Shape::Array(_, array) => {
            let indexes = (array.first..=array.last).take(count);
            indexes.map(|index| Part::Element(Expr::literal(array.index, index))).collect()
        }
    };
    let through = |part: &Part| {
        let rests = first_paths(Part::of(shape, part), count).into_iter();
        Vec::from_iter(rests.map(|rest| [vec![part.clone()], rest].concat()))
    };
    parts.iter().flat_map(through).take(count).collect()
}
