//! Writes a function's blocks in order. Lowering, inlining and the builtins all go through it.

use super::{
    Block, BlockId, Call, Callee, Chain, Condition, Exit, Expression, Instruction, Link, Op,
    Operator, Place, Value,
};
use crate::symbols::{Origin, SymbolId, Symbols};

pub struct Builder<'a> {
    pub symbols: &'a mut Symbols,
    /// Given to each instruction from now on.
    pub origin: Origin,
    /// How often the open block is expected to run for each call of the function.
    pub weight: f32,
    open: Vec<Instruction>,
    closed: Vec<Block>,
    /// Where each block that was handed out ended up.
    positions: Vec<BlockId>,
    /// The position of the block that was started last.
    started: BlockId,
}

impl<'a> Builder<'a> {
    pub fn new(symbols: &'a mut Symbols, origin: Origin) -> Builder<'a> {
        let (open, closed, positions) = Default::default();
        Builder { symbols, origin, weight: 1.0, open, closed, positions, started: 0 }
    }

    pub fn push(&mut self, op: Op) {
        self.open.push(Instruction::new(op, self.origin));
    }

    pub fn store(&mut self, place: impl Into<Place>, value: impl Into<Value>) {
        self.push(Op::Assign(place.into(), Expression::Copy(value.into())));
    }

    /// Evaluates the expression now, into a new temporary.
    pub fn compute(&mut self, expression: Expression) -> SymbolId {
        let temporary = self.symbols.temporary();
        self.push(Op::Assign(temporary.into(), expression));
        temporary
    }

    /// The value as it is now, whatever is stored later.
    pub fn load(&mut self, value: impl Into<Value>) -> Value {
        match value.into() {
            place @ Value::Place(_) => self.compute(Expression::Copy(place)).into(),
            immediate => immediate,
        }
    }

    pub fn binary(
        &mut self,
        left: impl Into<Value>,
        operator: Operator,
        right: impl Into<Value>,
    ) -> Value {
        let (left, right) = (left.into(), right.into());
        match (left.number(), right.number()) {
            (Some(left), Some(right)) => operator.apply(left, right).into(),
            _ => self.compute(Expression::Binary(operator, left, right)).into(),
        }
    }

    /// `place = place operator right`.
    pub fn update(&mut self, place: impl Into<Place>, operator: Operator, right: impl Into<Value>) {
        let place = place.into();
        self.push(Op::Assign(place, Expression::Binary(operator, place.into(), right.into())));
    }

    pub fn test(&mut self, condition: Condition) -> Value {
        self.compute(Expression::Test(condition)).into()
    }

    /// The byte `index` bytes after `base`, which has no index itself.
    pub fn indexed(&mut self, base: impl Into<Place>, index: Value) -> Place {
        let base = base.into();
        let offset = index.number().map(|number| base.offset + i16::from(number));
        // An index out of range may be in code that never runs, and must still assemble.
        match offset.filter(|&offset| self.symbols[base.symbol].has_byte(offset)) {
            Some(offset) => Place::at(base.symbol, offset),
            None => Place { index: Some(self.compute(Expression::Copy(index))), ..base },
        }
    }

    /// Gives the result, which is meaningless if the callee has none.
    pub fn call(&mut self, callee: Callee, arguments: Vec<Value>) -> Value {
        let [result] = self.call_for(callee, arguments);
        result
    }

    /// Gives the bytes of the results.
    pub fn call_for<const N: usize>(
        &mut self,
        callee: Callee,
        arguments: Vec<Value>,
    ) -> [Value; N] {
        let temporaries = [(); N].map(|()| self.symbols.temporary());
        let results = temporaries.map(Some).into();
        self.push(Op::Call(Box::new(Call { callee, arguments, results })));
        temporaries.map(Value::from)
    }

    /// One byte of wide work, and the carry that it passes on.
    pub fn link(
        &mut self,
        chain: Chain,
        left: Value,
        right: Value,
        carry: Value,
    ) -> (Value, Value) {
        if let [Some(left), Some(right), Some(carry)] = [left, right, carry].map(Value::number) {
            let (byte, carry) = chain.apply(left, right, carry != 0);
            return (byte.into(), u8::from(carry).into());
        }
        let link = Link { chain, left, right, carry };
        let carry = self.compute(Expression::Carry(link));
        (self.compute(Expression::Link(link)).into(), carry.into())
    }

    /// Runs what `body` emits only if the condition holds.
    pub fn when(&mut self, condition: Condition, body: impl FnOnce(&mut Self)) {
        let (then, after, weight) = (self.new_block(), self.new_block(), self.weight);
        self.close(Exit::Branch { condition, then, otherwise: after });
        self.start(then, weight * 0.5);
        body(self);
        self.start(after, weight);
    }

    /// Emits existing blocks from here on, scaled to the present weight. The two closures emit each
    /// instruction and each return.
    pub fn copy_blocks(
        &mut self,
        blocks: Vec<Block>,
        mut emit: impl FnMut(&mut Self, Op),
        mut emit_return: impl FnMut(&mut Self, [Option<Value>; 2]),
    ) {
        let scale = self.weight / blocks[0].weight;
        let copies: Vec<BlockId> = blocks.iter().map(|_| self.new_block()).collect();
        for (id, mut block) in blocks.into_iter().enumerate() {
            self.start(copies[id], block.weight * scale);
            for instruction in block.instructions {
                self.origin = instruction.origin;
                emit(self, instruction.op);
            }
            self.origin = block.exit_origin;
            block.exit.successors_mut().for_each(|target| *target = copies[*target]);
            match block.exit {
                Exit::Return(value) => emit_return(self, value),
                exit => self.close(exit),
            }
        }
    }

    /// The instructions that have been emitted since `mark` gave this.
    pub fn since(&self, mark: usize) -> impl Iterator<Item = &Op> {
        let open = self.open.iter().map(|instruction| &instruction.op);
        self.closed[mark..].iter().flat_map(Block::ops).chain(open)
    }

    /// Whether the last instruction of the open block writes this place.
    pub fn is_just_after(&self, place: Place) -> bool {
        self.open.last().is_some_and(|last| last.op.targets().any(|target| target == place))
    }

    /// Marks the start of the open block.
    pub fn mark(&self) -> usize {
        self.closed.len()
    }

    /// A block to jump to. It takes its place in the layout when it is started.
    pub fn new_block(&mut self) -> BlockId {
        self.positions.push(BlockId::MAX);
        self.positions.len() - 1
    }

    /// Opens a block. The one that was open falls into it.
    pub fn start(&mut self, block: BlockId, weight: f32) {
        if self.started == self.closed.len() {
            self.close(Exit::Jump(block));
        }
        self.open.clear();
        self.positions[block] = self.closed.len();
        self.started = self.closed.len();
        self.weight = weight.clamp(f32::EPSILON, Block::MOST_WEIGHT);
    }

    /// Ends the open block. Whatever is emitted before the next `start` is unreachable.
    pub fn close(&mut self, exit: Exit) {
        let instructions = std::mem::take(&mut self.open);
        let (exit_origin, weight) = (self.origin, self.weight);
        self.closed.push(Block { instructions, exit, exit_origin, weight });
    }

    /// The closed blocks, numbered in layout order.
    pub fn finish(mut self) -> Vec<Block> {
        for target in self.closed.iter_mut().flat_map(|block| block.exit.successors_mut()) {
            *target = self.positions[*target];
        }
        self.closed
    }
}
