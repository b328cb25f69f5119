//! Reads the IR from the text that `ir::text` prints.

use crate::ir::text::{CHAINS, COMPARISONS, OPERATORS};
use crate::ir::*;
use crate::pass_cases::CaseNames;
use crate::symbols::{Origin, Pointer};

fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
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
                statements.iter().map(|words| Instruction::new(self.op(words), origin));
            let instructions = instructions.collect();
            Block { instructions, exit: self.exit(&exit), exit_origin: origin, weight: 1.0 }
        });
        let (returns, role, blocks) = (Returns::Byte, Role::Inner, blocks.collect());
        Function { label, parameters, returns, role, lends: Vec::new(), in_vblank: false, blocks }
    }

    fn op(&mut self, words: &[&str]) -> Op {
        let (targets, words) = match words.iter().position(|&word| word == "=") {
            Some(sign) => (&words[..sign], &words[sign + 1..]),
            None => (&[][..], words),
        };
        let targets: Vec<_> =
            targets.iter().map(|&word| (word != "_").then(|| self.place(word))).collect();
        let results = targets.iter().map(|target| target.map(|at| at.symbol)).collect();
        let call = |callee, arguments| Op::Call(Box::new(Call { callee, arguments, results }));
        let expression = match *words {
            ["wait"] => {
                let (label, parameters, results) = (self.code("wait"), Vec::new(), Vec::new());
                let wait = RuntimeRoutine { label, parameters, results, waits: true };
                return call(Callee::Runtime(wait), Vec::new());
            }
            [name, ref arguments @ ..] if let Ok(work) = name.parse() => {
                let arguments = arguments.iter().map(|word| self.value(word)).collect();
                return call(Callee::Arithmetic(work), arguments);
            }
            ["sign", value] => Expression::Sign(self.value(value)),
            ["negative", ref link @ ..] => Expression::Negative(self.link(link)),
            ["carry", ref link @ ..] => Expression::Carry(self.link(link)),
            [chain, ..] if meaning(&CHAINS, chain).is_some() => Expression::Link(self.link(words)),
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
        Op::Assign(targets[0].unwrap(), expression)
    }

    fn link(&mut self, words: &[&str]) -> Link {
        let [left, right, carry] = [1, 2, 3].map(|position| self.value(words[position]));
        Link { chain: meaning(&CHAINS, words[0]).unwrap(), left, right, carry }
    }

    fn exit(&mut self, words: &[&str]) -> Exit {
        let block = |word: &str| word[1..].parse().unwrap();
        match *words {
            ["goto", target] => Exit::Jump(block(target)),
            ["if", ref condition @ .., then, otherwise] => {
                let condition = self.condition(condition);
                Exit::Branch { condition, then: block(then), otherwise: block(otherwise) }
            }
            _ => Exit::Return([1, 2].map(|at| words.get(at).map(|word| self.value(word)))),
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
        let mut base = parts.next().unwrap().split('@');
        let (symbol, offset) = self.sum(base.next().unwrap());
        let pointer = base.next().map(|low| Pointer::starting_at(self.data(low)));
        Place { symbol, offset, index: parts.next().map(|index| self.data(index)), pointer }
    }
}
