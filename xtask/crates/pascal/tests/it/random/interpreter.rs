//! What a program means, by the manual. Nothing here is shared with the compiler.

use super::hardware::{Hardware, Screen};
use super::tree::*;

/// There is no clock here, only a generous guess at cycles, to stop short of a frame that lags.
const NODE_CYCLES: usize = 9;
const ARITHMETIC_CYCLES: usize = 180;
const BUILTIN_CYCLES: usize = 120;
const SLOT_CYCLES: usize = 120;
/// What the rest of the service leaves of VBlank.
const CALLBACK_CYCLES: usize = 900;
const FRAME_CYCLES: usize = 24_000;
/// For start-up, and for the work of an interrupted program.
pub const LONG_WORK_FRAMES: usize = 16;

/// The state at a frame's sample point.
pub struct Sample {
    pub memory: Vec<Vec<u8>>,
    pub screen: Screen,
}

/// One sample for each frame, up to the first that might lag or indexes out of range.
pub fn samples(program: &Program) -> Vec<Sample> {
    let start = |(id, variable): (usize, &Variable)| match &variable.kind {
        Kind::Table(values) => values.clone(),
        _ => vec![0; program.size(id)],
    };
    let mut interpreter = Interpreter {
        program,
        memory: program.variables.iter().enumerate().map(start).collect(),
        hardware: Hardware::new(program),
        cycles_left: LONG_WORK_FRAMES * FRAME_CYCLES,
        samples: Vec::new(),
    };
    let _halted = interpreter.main();
    interpreter.samples
}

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
    hardware: Hardware<'a>,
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
        let screen = self.hardware.screen.clone();
        self.samples.push(Sample { memory: self.memory.clone(), screen });
        let &pads = self.program.pads.get(self.samples.len() - 1).ok_or(Leave::Halt)?;
        self.start_frame();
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
        self.cycles_left = FRAME_CYCLES - slots * SLOT_CYCLES;
    }

    fn spend(&mut self, cycles: usize) -> Outcome {
        self.cycles_left = self.cycles_left.checked_sub(cycles).ok_or(Leave::Halt)?;
        Ok(())
    }

    fn block(&mut self, statements: &[Statement]) -> Outcome {
        statements.iter().try_for_each(|statement| self.statement(statement))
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
        match statement {
            Statement::Assign(place, value) => {
                let offset = self.offset(place)?;
                self.memory[place.variable][offset] = self.value(value)?;
            }
            Statement::Step(word, place, amount) => {
                let offset = self.offset(place)?;
                let amount = amount.as_ref().map_or(Ok(1), |amount| self.value(amount))?;
                let byte = &mut self.memory[place.variable][offset];
                *byte = operate(if *word == "inc" { "+" } else { "-" }, *byte, amount);
            }
            Statement::Do(call) => _ = self.value(call)?,
            Statement::If(condition, then, otherwise) => {
                let holds = self.value(condition)? == 1;
                self.block(if holds { then } else { otherwise })?;
            }
            Statement::Case(_, selector, arms, otherwise) => {
                let value = self.value(selector)?;
                self.spend(2 * NODE_CYCLES * arms.len())?;
                let matches = |&(first, last): &(u8, u8)| (first..=last).contains(&value);
                let arm = arms.iter().find(|(labels, _)| labels.iter().any(matches));
                self.block(arm.map_or(otherwise, |(_, body)| body))?;
            }
            Statement::While(condition, body) => {
                while self.value(condition)? == 1 && self.pass(body)? {}
            }
            Statement::Repeat(body, until) => while self.pass(body)? && self.value(until)? == 0 {},
            &Statement::For { counter, ref first, ref last, is_up, ref body } => {
                self.memory[counter][0] = self.value(first)?;
                let limit = self.value(last)?;
                let (within, step) = if is_up { ("<=", "+") } else { (">=", "-") };
                while operate(within, self.memory[counter][0], limit) == 1
                    && self.pass(body)?
                    && self.memory[counter][0] != limit
                {
                    self.memory[counter][0] = operate(step, self.memory[counter][0], 1);
                }
            }
            Statement::Break => return Err(Leave::Break),
            Statement::Continue => return Err(Leave::Continue),
            Statement::Exit(result) => {
                if let Some((variable, value)) = result {
                    self.memory[*variable][0] = self.value(value)?;
                }
                return Err(Leave::Exit);
            }
            Statement::Run => {
                self.hardware.switch_on();
                self.start_frame();
                if self.program.is_interrupted {
                    self.cycles_left *= LONG_WORK_FRAMES;
                }
            }
            Statement::WaitFrame => self.wait()?,
        }
        Ok(())
    }

    fn offset(&mut self, place: &Place) -> Outcome<usize> {
        let stride = self.program.stride(place.variable);
        let mut offset = place.field.unwrap_or(0);
        if let Some(index) = &place.index {
            self.spend(NODE_CYCLES * stride.min(4))?;
            offset += stride * usize::from(self.value(index)?);
        }
        if offset < self.memory[place.variable].len() { Ok(offset) } else { Err(Leave::Halt) }
    }

    fn value(&mut self, expression: &Expr) -> Outcome<u8> {
        self.spend(NODE_CYCLES)?;
        Ok(match expression {
            Expr::Constant(_, value) => *value,
            Expr::Read(place) => {
                let offset = self.offset(place)?;
                self.memory[place.variable][offset]
            }
            Expr::Negate(operand) => self.value(operand)?.wrapping_neg(),
            Expr::Not(Type::Boolean, operand) => 1 - self.value(operand)?,
            Expr::Not(_, operand) => !self.value(operand)?,
            Expr::Binary(operator @ ("and" | "or"), Type::Boolean, left, right) => {
                let left = self.value(left)?;
                if left == u8::from(*operator == "or") { left } else { self.value(right)? }
            }
            Expr::Binary(operator, _, left, right) => {
                if matches!(*operator, "*" | "div" | "mod" | "shl" | "shr") {
                    self.spend(ARITHMETIC_CYCLES)?;
                }
                let right = self.value(right)?;
                operate(operator, self.value(left)?, right)
            }
            Expr::Call(routine, arguments) => self.call(*routine, arguments)?,
            Expr::Builtin(name, arguments) => {
                let slid = self.program.instances.iter().map(|(_, slots)| slots.len()).max();
                let slid = slid.filter(|_| *name == "metasprite_set_position").unwrap_or(0);
                self.spend(BUILTIN_CYCLES + slid * SLOT_CYCLES / 2)?;
                let handle_last = usize::from(name.contains("sprite_set_"));
                let mut values = vec![0; arguments.len()];
                for position in (handle_last..arguments.len()).chain(0..handle_last) {
                    values[position] = self.value(&arguments[position])?;
                }
                self.hardware.builtin(name, arguments, &values, &mut self.memory)
            }
            Expr::Rect(_) | Expr::Frame(_) | Expr::Animation(_) => 0,
        })
    }

    fn call(&mut self, routine: usize, arguments: &[Expr]) -> Outcome<u8> {
        let routine = &self.program.routines[routine];
        let values: Outcome<Vec<u8>> = arguments.iter().map(|each| self.value(each)).collect();
        for (&parameter, value) in routine.parameters.iter().zip(values?) {
            self.memory[parameter][0] = value;
        }
        for &local in &routine.locals {
            self.spend(2 * NODE_CYCLES * self.memory[local].len())?;
            self.memory[local].fill(0);
        }
        match self.block(&routine.body) {
            Err(Leave::Halt) => Err(Leave::Halt),
            _ => Ok(routine.result.map_or(0, |result| self.memory[result][0])),
        }
    }
}

fn operate(operator: &str, left: u8, right: u8) -> u8 {
    match operator {
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "div" => left.checked_div(right).unwrap_or(255),
        "mod" => left.checked_rem(right).unwrap_or(left),
        "shl" => left.checked_shl(right.into()).unwrap_or(0),
        "shr" => left.checked_shr(right.into()).unwrap_or(0),
        "and" => left & right,
        "or" => left | right,
        "xor" => left ^ right,
        "=" => (left == right).into(),
        "<>" => (left != right).into(),
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        _ => unreachable!("{operator}"),
    }
}
