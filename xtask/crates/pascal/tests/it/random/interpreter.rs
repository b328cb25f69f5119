//! What a program means, by the manual. Nothing here is shared with the compiler.

use std::ops::RangeInclusive;

use super::arithmetic::{Value, is_comparison, narrow, wide};
use super::hardware::{Hardware, Screen};
use super::tree::*;

/// There is no clock here, only a generous guess at cycles, to stop short of a frame that lags.
const NODE_CYCLES: usize = 9;
const ARITHMETIC_CYCLES: usize = 180;
const WIDE_FACTOR: usize = 4;
const BUILTIN_CYCLES: usize = 120;
const SLOT_CYCLES: usize = 120;
/// What the rest of the service leaves of VBlank.
const CALLBACK_CYCLES: usize = 900;
const FRAME_CYCLES: usize = 24_000;
/// For start-up, for a round, and for the work of an interrupted program.
pub const LONG_WORK_FRAMES: usize = 40;

/// The state at a frame's sample point, or between two rounds.
pub struct Sample {
    /// By variable.
    pub memory: Vec<Vec<u8>>,
    pub screen: Screen,
}

/// The samples up to the first work that might take too long, or is not defined. This also settles
/// each `Expr::Either`, so it comes before the program is printed.
pub fn samples(program: &Program) -> Vec<Sample> {
    let start = |variable: &Variable| match variable.kind {
        Kind::Reference | Kind::Borrowed | Kind::Overlay(_) | Kind::Opened => Vec::new(),
        _ if variable.initial.is_empty() => vec![0; variable.shape.size()],
        _ => variable.initial.clone(),
    };
    let home = |(id, variable): (usize, &Variable)| match variable.kind {
        Kind::Overlay(under) => (under, 0),
        _ => (id, 0),
    };
    let hardware = Hardware::new(program);
    loop {
        let mut interpreter = Interpreter {
            program,
            memory: program.variables.iter().map(start).collect(),
            homes: program.variables.iter().enumerate().map(home).collect(),
            hardware: hardware.clone(),
            is_wide: false,
            has_retreated: false,
            cycles_left: LONG_WORK_FRAMES * FRAME_CYCLES,
            samples: Vec::new(),
        };
        let _halted = interpreter.main();
        if !interpreter.has_retreated {
            return interpreter.samples;
        }
    }
}

/// A variable, and an offset in it.
pub type Address = (usize, usize);

enum Leave {
    Break,
    Continue,
    Exit,
    Halt,
}

type Outcome<T = ()> = Result<T, Leave>;

struct Interpreter<'a> {
    program: &'a Program,
    /// By variable.
    memory: Vec<Vec<u8>>,
    /// Where each variable is. A `var` parameter or the record of a `with` is in another one.
    homes: Vec<Address>,
    hardware: Hardware<'a>,
    /// Whether the statement at hand involves a wide or signed value.
    is_wide: bool,
    /// The program has changed under way, so this run counts for nothing.
    has_retreated: bool,
    cycles_left: usize,
    samples: Vec<Sample>,
}

impl Interpreter<'_> {
    fn main(&mut self) -> Outcome {
        self.block(&self.program.main)?;
        loop {
            self.wait()?;
            self.hardware.step_animations();
            if let Some(update) = self.program.on_update {
                self.call(update, &[])?;
            }
        }
    }

    fn wait(&mut self) -> Outcome {
        let (screen, position) = (self.hardware.screen.clone(), self.samples.len());
        self.samples.push(Sample { memory: self.memory.clone(), screen });
        self.start_frame();
        if self.program.pace == Pace::Rounds {
            for (variable, bytes) in self.program.rounds.get(position).ok_or(Leave::Halt)? {
                self.memory[*variable].clone_from(bytes);
            }
            return Ok(());
        }
        let &pads = self.program.pads.get(position).ok_or(Leave::Halt)?;
        self.hardware.serve();
        let before = self.cycles_left;
        if let Some(callback) = self.program.on_vblank {
            self.call(callback, &[])?;
        }
        self.hardware.finish_service(pads, before - self.cycles_left <= CALLBACK_CYCLES);
        Ok(())
    }

    fn start_frame(&mut self) {
        let slots: usize = self.program.instances.iter().map(|(_, slots)| 2 + slots.len()).sum();
        let frames = if self.program.pace == Pace::Frames { 1 } else { LONG_WORK_FRAMES };
        self.cycles_left = frames * (FRAME_CYCLES - slots * SLOT_CYCLES);
    }

    fn spend(&mut self, cycles: usize) -> Outcome {
        self.cycles_left = self.cycles_left.checked_sub(cycles).ok_or(Leave::Halt)?;
        Ok(())
    }

    fn block(&mut self, statements: &[Statement]) -> Outcome {
        let outer = self.is_wide;
        let outcome = statements.iter().try_for_each(|statement| self.statement(statement));
        self.is_wide = outer;
        outcome
    }

    /// Gives whether the loop goes on.
    fn pass(&mut self, body: &[Statement]) -> Outcome<bool> {
        self.spend(2 * NODE_CYCLES)?;
        match self.block(body) {
            Ok(()) | Err(Leave::Continue) => Ok(true),
            Err(Leave::Break) => Ok(false),
            Err(other) => Err(other),
        }
    }

    fn statement(&mut self, statement: &Statement) -> Outcome {
        self.spend(NODE_CYCLES)?;
        self.is_wide = self.program.is_wide(statement);
        match statement {
            Statement::Assign(place, value) => self.assign(place, value)?,
            Statement::Copy(to, from) => {
                let (target, source) = (self.address(to)?, self.address(from)?);
                self.copy(target, source, self.program.shape_of(to).size())?;
            }
            Statement::Step(word, place, amount) => {
                let (address, ty) = (self.address(place)?, self.program.type_of(place));
                let amount = amount.as_ref().map_or(Ok(1), |amount| self.bits(amount))?;
                let change = if *word == "inc" { amount } else { -amount };
                self.store(address, ty, self.load(address, ty) + change);
            }
            Statement::Do(call) => _ = self.value(call)?,
            Statement::If(condition, then, otherwise) => {
                let holds = self.bits(condition)? == 1;
                self.block(if holds { then } else { otherwise })?;
            }
            Statement::Case(_, selector, arms, otherwise) => {
                let value = self.exact(selector)?;
                self.spend(2 * NODE_CYCLES * arms.len())?;
                let matches = |&(first, last): &(i32, i32)| (first..=last).contains(&value);
                let arm = arms.iter().find(|(labels, _)| labels.iter().any(matches));
                self.block(arm.map_or(otherwise, |(_, body)| body))?;
            }
            Statement::With(opened, record, body) => {
                self.homes[*opened] = self.address(record)?;
                self.block(body)?;
            }
            Statement::While(condition, body) => {
                while self.bits(condition)? == 1 && self.pass(body)? {}
            }
            Statement::Repeat(body, until) => while self.pass(body)? && self.bits(until)? == 0 {},
            Statement::For { counter, first, last, is_up, body } => {
                self.assign(&Place::whole(*counter), first)?;
                self.count(*counter, last, if *is_up { 1 } else { -1 }, body)?;
            }
            Statement::Break => return Err(Leave::Break),
            Statement::Continue => return Err(Leave::Continue),
            Statement::Exit(result) => {
                if let Some((variable, value)) = result {
                    self.assign(&Place::whole(*variable), value)?;
                }
                return Err(Leave::Exit);
            }
            Statement::Run => {
                self.hardware.switch_on();
                self.start_frame();
            }
            Statement::WaitFrame => self.wait()?,
        }
        Ok(())
    }

    fn count(&mut self, counter: usize, last: &Expr, step: i32, body: &[Statement]) -> Outcome {
        let (address, ty) = (self.homes[counter], self.program.type_of(&Place::whole(counter)));
        let limit = ty.wrap(self.bits(last)?);
        while (limit - self.load(address, ty)) * step >= 0 {
            let before = self.load(address, ty);
            let goes_on = self.pass(body)?;
            let after = self.load(address, ty);
            // Free Pascal does not define a loop whose counter a call changes.
            if after != before && self.program.is_portable {
                return Err(Leave::Halt);
            }
            if !goes_on || after == limit {
                break;
            }
            // A call may have left an enumeration with no next value.
            if !ty.is_integer() && !ty.values().contains(&(after + step)) {
                return Err(Leave::Halt);
            }
            self.store(address, ty, after + step);
        }
        Ok(())
    }

    fn load(&self, (variable, offset): Address, ty: Type) -> i32 {
        ty.load(&self.memory[variable][offset..])
    }

    fn store(&mut self, (variable, offset): Address, ty: Type, number: i32) {
        ty.store(number, &mut self.memory[variable][offset..]);
    }

    fn assign(&mut self, place: &Place, value: &Expr) -> Outcome {
        let (address, number) = (self.address(place)?, self.bits(value)?);
        self.store(address, self.program.type_of(place), number);
        Ok(())
    }

    fn copy(&mut self, to: Address, from: Address, size: usize) -> Outcome {
        let bytes = self.memory[from.0][from.1..][..size].to_vec();
        self.memory[to.0][to.1..][..size].copy_from_slice(&bytes);
        self.spend(2 * NODE_CYCLES * (size + 2))
    }

    fn address(&mut self, place: &Place) -> Outcome<Address> {
        let (variable, mut offset) = self.homes[place.variable];
        let mut shape = &self.program.variables[place.variable].shape;
        if variable != place.variable {
            self.spend(2 * NODE_CYCLES)?;
        }
        for part in &place.path {
            offset += match (shape, part) {
                (Shape::Record(_, fields), &Part::Field(field)) => {
                    fields[..field].iter().map(Shape::size).sum()
                }
                (Shape::Array(_, array), Part::Element(index)) => {
                    let stride = array.element.size();
                    let is_far = stride * array.length() > 256;
                    self.spend(NODE_CYCLES * stride.min(4) * if is_far { WIDE_FACTOR } else { 1 })?;
                    stride * (self.within(index, array.first..=array.last)? - array.first) as usize
                }
                _ => unreachable!("it has no such part"),
            };
            shape = Part::of(shape, part);
        }
        Ok((variable, offset))
    }

    fn bits(&mut self, expression: &Expr) -> Outcome<i32> {
        self.value(expression).map(Value::bits)
    }

    fn exact(&mut self, expression: &Expr) -> Outcome<i32> {
        self.such_that(expression, |_| true)
    }

    fn within(&mut self, expression: &Expr, range: RangeInclusive<i32>) -> Outcome<i32> {
        self.such_that(expression, |number| range.contains(&number))
    }

    /// For a use that is defined only on some exact values.
    fn such_that(&mut self, expression: &Expr, is_defined: impl Fn(i32) -> bool) -> Outcome<i32> {
        loop {
            match self.value(expression)?.exact() {
                Some(number) if is_defined(number) => return Ok(number),
                _ if expression.retreat() => self.has_retreated = true,
                _ => return Err(Leave::Halt),
            }
        }
    }

    fn value(&mut self, expression: &Expr) -> Outcome<Value> {
        self.spend(if self.is_wide { 2 * NODE_CYCLES } else { NODE_CYCLES })?;
        let operate = if self.is_wide { wide } else { narrow };
        Ok(Value::Exact(match expression.chosen() {
            Expr::Constant(_, number) => *number,
            Expr::Read(place) => {
                let address = self.address(place)?;
                self.load(address, self.program.type_of(place))
            }
            Expr::Negate(operand) => {
                return Ok(operate("-", Value::Exact(0), self.value(operand)?));
            }
            Expr::Not(Type::Boolean, operand) => 1 - self.bits(operand)?,
            Expr::Not(_, operand) => {
                let ones =
                    Value::Exact(self.program.own_type(operand).map_or(-1, |ty| ty.wrap(-1)));
                return Ok(operate("xor", ones, self.value(operand)?));
            }
            Expr::Binary(operator @ ("and" | "or"), Type::Boolean, left, right) => {
                let left = self.bits(left)?;
                if left == i32::from(*operator == "or") { left } else { self.bits(right)? }
            }
            Expr::Binary(operator, _, left, right) => return self.binary(operator, left, right),
            Expr::Cast(ty, operand) => ty.wrap(self.bits(operand)?),
            Expr::Standard(name, operand) => self.standard(name, operand)?,
            Expr::Call(routine, arguments) => self.call(*routine, arguments)?,
            Expr::Builtin(name, arguments) => self.builtin(name, arguments)?.into(),
            Expr::Frame(_) | Expr::Animation(_) => 0,
            Expr::Place(_) | Expr::Either(..) => unreachable!("it is not a value"),
        }))
    }

    fn standard(&mut self, name: &str, operand: &Expr) -> Outcome<i32> {
        let ty = self.program.own_type(operand).unwrap_or(Type::Smallint);
        let half = if ty == Type::Byte { 4 } else { 8 };
        Ok(match (name, operand) {
            ("length", Expr::Place(text)) => self.memory[self.homes[text.variable].0].len() as i32,
            ("abs", _) => self.exact(operand)?.abs(),
            ("lo", _) => self.bits(operand)? & ((1 << half) - 1),
            ("hi", _) => self.bits(operand)? >> half & 255,
            ("odd", _) => self.bits(operand)? & 1,
            ("chr", _) => self.bits(operand)? & 255,
            ("succ", _) => ty.wrap(self.bits(operand)? + 1),
            ("pred", _) => ty.wrap(self.bits(operand)? - 1),
            ("ord", _) => self.bits(operand)?,
            _ => unreachable!("{name}"),
        })
    }

    fn binary(&mut self, operator: &str, left: &Expr, right: &Expr) -> Outcome<Value> {
        let (is_wide, is_portable) = (self.is_wide, self.program.is_portable);
        if matches!(operator, "*" | "div" | "mod" | "shl" | "shr") {
            self.spend(ARITHMETIC_CYCLES * if is_wide { WIDE_FACTOR } else { 1 })?;
        }
        let may_be_zero = !is_portable && (!is_wide || operator == "mod");
        // Free Pascal takes only the low five bits of a count.
        let most_places = if is_portable { 16 } else { i32::MAX };
        let right = match operator {
            "div" | "mod" => Value::Exact(self.such_that(right, |it| it != 0 || may_be_zero)?),
            "shl" | "shr" => Value::Exact(self.within(right, 0..=most_places)?),
            _ if is_comparison(operator) => Value::Exact(self.exact(right)?),
            _ => self.value(right)?,
        };
        let left = match matches!(operator, "div" | "mod" | "shr") || is_comparison(operator) {
            true => Value::Exact(self.exact(left)?),
            false => self.value(left)?,
        };
        let value = if is_wide { wide } else { narrow }(operator, left, right);
        // Free Pascal shifts zeros in, at the top of 32 or 64 bits.
        let has_lost_sign = is_portable && operator == "shr" && left.bits() < 0;
        Ok(if has_lost_sign { Value::Low(value.bits() as u16) } else { value })
    }

    fn builtin(&mut self, name: &str, arguments: &[Expr]) -> Outcome<u8> {
        let slid = self.program.instances.iter().map(|(_, slots)| slots.len()).max();
        let slid = slid.filter(|_| name == "metasprite_set_position").unwrap_or(0);
        self.spend(BUILTIN_CYCLES + slid * SLOT_CYCLES / 2)?;
        let handle_last = usize::from(name.contains("sprite_set_"));
        let (mut values, mut rects) = (vec![0; arguments.len()], vec![(0, 0); arguments.len()]);
        for position in (handle_last..arguments.len()).chain(0..handle_last) {
            match &arguments[position] {
                Expr::Place(rect) => rects[position] = self.address(rect)?,
                value => values[position] = self.bits(value)? as u8,
            }
        }
        Ok(self.hardware.builtin(name, arguments, &values, &rects, &mut self.memory))
    }

    fn call(&mut self, number: usize, arguments: &[Expr]) -> Outcome<i32> {
        let Program { routines, variables, .. } = self.program;
        let routine = &routines[number];
        // An argument may call the same routine, so none is stored before all are known.
        let (mut values, mut places) = (Vec::new(), Vec::new());
        for (&parameter, argument) in routine.parameters.iter().zip(arguments) {
            match argument {
                Expr::Place(place) => places.push((parameter, self.address(place)?)),
                value => values.push((parameter, self.bits(value)?)),
            }
        }
        for (parameter, value) in values {
            self.store((parameter, 0), self.program.type_of(&Place::whole(parameter)), value);
        }
        for (parameter, address) in places {
            self.spend(4 * NODE_CYCLES)?;
            match variables[parameter].kind {
                Kind::Reference | Kind::Borrowed => self.homes[parameter] = address,
                _ => self.copy((parameter, 0), address, variables[parameter].shape.size())?,
            }
        }
        for &local in routine.locals.iter().chain(&routine.result) {
            self.spend(2 * NODE_CYCLES * self.memory[local].len())?;
            self.memory[local].fill(0);
        }
        if let Err(Leave::Halt) = self.block(&routine.body) {
            return Err(Leave::Halt);
        }
        let result = routine.result.zip(self.program.result_of(number));
        Ok(result.map_or(0, |(result, ty)| self.load((result, 0), ty)))
    }
}
