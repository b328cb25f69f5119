//! The IR as text, a block to a line:
//!
//! ```text
//! function f p q
//!   b0: t1 = p + 1; Row+1[t1] = 3; t2 = call g t1; if t2 < 3 b1 b2
//!   b1: wait; goto b2
//!   b2: return t1
//! ```

use crate::ir::*;
use crate::pass_cases::CaseNames;
use crate::symbols::Origin;

const OPERATORS: [(&str, Operator); 10] = [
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

const COMPARISONS: [(&str, Comparison); 4] = [
    ("is", Comparison::Equal),
    ("<>", Comparison::NotEqual),
    ("<", Comparison::Below),
    (">=", Comparison::AtLeast),
];

fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
}

fn spelling<T: PartialEq>(table: &[(&'static str, T)], meaning: T) -> &'static str {
    table.iter().find(|entry| entry.1 == meaning).unwrap().0
}

impl CaseNames {
    /// The last function is the main block.
    pub fn read_functions(&mut self, text: &str) -> Vec<Function> {
        let mut functions: Vec<Function> =
            text.split("function ").skip(1).map(|text| self.read_function(text)).collect();
        functions.last_mut().unwrap().role = Role::Main;
        functions
    }

    fn read_function(&mut self, text: &str) -> Function {
        let mut lines = text.trim().lines();
        let mut heading = lines.next().unwrap().split_whitespace();
        let label = self.code(heading.next().unwrap());
        let origin = Origin { routine: label, line: 1 };
        let parameters = heading.map(|name| self.data(name)).collect();
        let blocks = lines.map(|line| {
            let statements = line.split_once(':').unwrap().1.split(';');
            let mut statements: Vec<Vec<&str>> =
                statements.map(|statement| statement.split_whitespace().collect()).collect();
            let exit = statements.pop().unwrap();
            let instructions =
                statements.iter().map(|words| Instruction { op: self.op(words), origin });
            let instructions = instructions.collect();
            Block { instructions, exit: self.exit(&exit), exit_origin: origin, weight: 1.0 }
        });
        let (returns, role, blocks) = (Returns::Byte, Role::Inner, blocks.collect());
        Function { label, parameters, returns, role, in_vblank: false, blocks }
    }

    fn op(&mut self, words: &[&str]) -> Op {
        let (target, words) = match words {
            [target, "=", rest @ ..] => (Some(self.place(target)), rest),
            _ => (None, words),
        };
        let call = |callee, arguments| {
            Op::Call(Box::new(Call { callee, arguments, result: target.map(|at| at.symbol) }))
        };
        let expression = match *words {
            ["wait"] => {
                let (label, parameters) = (self.code("wait"), Vec::new());
                let wait = RuntimeRoutine { label, parameters, result: None, waits: true };
                return call(Callee::Runtime(wait), Vec::new());
            }
            ["call", name, ref arguments @ ..] => {
                let arguments = arguments.iter().map(|word| self.value(word)).collect();
                return call(Callee::Function(self.code(name)), arguments);
            }
            [value] => Expression::Copy(self.value(value)),
            [left, word, right] if let Some(operator) = meaning(&OPERATORS, word) => {
                Expression::Binary(operator, self.value(left), self.value(right))
            }
            _ => Expression::Test(self.condition(words)),
        };
        Op::Assign(target.unwrap(), expression)
    }

    fn exit(&mut self, words: &[&str]) -> Exit {
        let block = |word: &str| word[1..].parse().unwrap();
        match *words {
            ["goto", target] => Exit::Jump(block(target)),
            ["if", ref condition @ .., then, otherwise] => {
                let condition = self.condition(condition);
                Exit::Branch { condition, then: block(then), otherwise: block(otherwise) }
            }
            _ => Exit::Return(words.get(1).map(|word| self.value(word))),
        }
    }

    fn condition(&mut self, words: &[&str]) -> Condition {
        let comparison = meaning(&COMPARISONS, words[1]).unwrap();
        Condition::new(self.value(words[0]), comparison, self.value(words[2]))
    }

    fn value(&mut self, word: &str) -> Value {
        word.parse::<u8>().map_or_else(|_| self.place(word).into(), Value::from)
    }

    fn place(&mut self, word: &str) -> Place {
        let mut parts = word.split(['[', ']']);
        let (symbol, offset) = self.sum(parts.next().unwrap());
        Place { symbol, offset, index: parts.next().map(|index| self.data(index)) }
    }

    pub fn show_function(&mut self, function: &Function) -> String {
        let names = [function.label].into_iter().chain(function.parameters.iter().copied());
        let mut text =
            format!("function {}\n", names.map(|id| self.show(id)).collect::<Vec<_>>().join(" "));
        for (id, block) in function.blocks.iter().enumerate() {
            let ops: String = block.ops().map(|op| self.show_op(op) + "; ").collect();
            let exit = match block.exit {
                Exit::Jump(target) => format!("goto b{target}"),
                Exit::Branch { condition, then, otherwise } => {
                    format!(
                        "if {} b{then} b{otherwise}",
                        self.show_expression(Expression::Test(condition))
                    )
                }
                Exit::Return(None) => "return".to_owned(),
                Exit::Return(Some(value)) => format!("return {}", self.show_value(value)),
            };
            text += &format!("  b{id}: {ops}{exit}\n");
        }
        text
    }

    fn show_op(&mut self, op: &Op) -> String {
        let target = op.target().map(|place| self.show_value(place.into()) + " = ");
        let source = match op {
            Op::Assign(_, expression) => self.show_expression(*expression),
            Op::Call(call) => {
                let name = match &call.callee {
                    Callee::Function(label) => format!("call {}", self.show(*label)),
                    Callee::Runtime(routine) => self.show(routine.label),
                    Callee::Builtin { id, .. } => id.entry().name.to_owned(),
                };
                call.arguments
                    .iter()
                    .fold(name, |text, &value| text + " " + &self.show_value(value))
            }
        };
        target.unwrap_or_default() + &source
    }

    fn show_expression(&mut self, expression: Expression) -> String {
        let word = match expression {
            Expression::Copy(_) => "",
            Expression::Binary(operator, ..) => spelling(&OPERATORS, operator),
            Expression::Test(condition) => spelling(&COMPARISONS, condition.comparison),
        };
        let operands: Vec<String> =
            expression.operands().map(|value| self.show_value(value)).collect();
        operands.join(&format!(" {word} "))
    }

    pub fn show_value(&mut self, value: Value) -> String {
        let Some(Place { symbol, offset, index }) = value.place() else {
            return value.number().unwrap().to_string();
        };
        let base = self.show_sum(symbol, offset);
        index.map_or(base.clone(), |index| format!("{base}[{}]", self.show(index)))
    }
}
