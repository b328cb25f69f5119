//! What the runtime needs to know about the main block as it was written.

use crate::builtins::Effect;
use crate::hir::{BuiltinCall, Call, Expr, ExprKind, Program, Statement, StatementKind};

pub struct Flow {
    /// The main block itself sets a sprite palette before `nes.run`.
    pub sets_sprite_palette_first: bool,
    /// The main block, or something that it calls, uses a metasprite setter after `nes.run`.
    pub changes_metasprites_after_run: bool,
    /// After `nes.run` it may go round a loop for a long time without waiting for a frame.
    pub may_never_wait: bool,
}

impl Flow {
    pub fn of(program: &Program) -> Flow {
        let rest = after_run(program);
        let before = Walk::through(program, &program.main[..program.main.len() - rest.len()]);
        let after = Walk::through(program, rest);
        let is_setter = |call: &&BuiltinCall| {
            call.builtin.does(Effect::MovesMetasprite)
                || call.builtin.does(Effect::ChangesMetasprite)
        };
        Flow {
            sets_sprite_palette_first: (before.builtins.iter())
                .any(|call| call.before_run && call.builtin.does(Effect::SetsSpriteColors)),
            changes_metasprites_after_run: after.builtins.iter().any(is_setter),
            may_never_wait: after.may_never_wait,
        }
    }
}

/// The statements of the main block that follow `nes.run`.
pub fn after_run(program: &Program) -> &[Statement] {
    let run = program.main.iter().position(|each| does(each, Effect::StartsFrames));
    &program.main[run.expect("the main block runs") + 1..]
}

/// Visits some statements, and once each the routines that they reach.
struct Walk<'a> {
    program: &'a Program,
    builtins: Vec<&'a BuiltinCall>,
    may_never_wait: bool,
    /// The statements are inside a loop that waits for a frame on every pass.
    paced: bool,
    /// For each routine, whether it has been queued for a visit: unpaced, and paced.
    queued: Vec<[bool; 2]>,
    queue: Vec<(&'a [Statement], bool)>,
}

impl<'a> Walk<'a> {
    fn through(program: &'a Program, statements: &'a [Statement]) -> Walk<'a> {
        let mut walk = Walk {
            program,
            builtins: Vec::new(),
            may_never_wait: false,
            paced: false,
            queued: vec![[false; 2]; program.routines.len()],
            queue: vec![(statements, false)],
        };
        while let Some((statements, paced)) = walk.queue.pop() {
            walk.paced = paced;
            walk.block(statements);
        }
        walk
    }

    fn block(&mut self, statements: &'a [Statement]) {
        use StatementKind::*;
        for Statement { kind, .. } in statements {
            match kind {
                Call(call) => self.call(call),
                Builtin(call) => self.builtins.push(call),
                _ => {}
            }
            kind.values().into_iter().for_each(|value| self.expression(value));
            match kind {
                While { body, .. } | Repeat { body, .. } => self.loop_body(body, false),
                For { body, .. } => self.loop_body(body, true),
                _ => kind.blocks().into_iter().for_each(|block| self.block(block)),
            }
        }
    }

    /// A counted loop inside a paced one is taken for part of one frame's work.
    fn loop_body(&mut self, body: &'a [Statement], counted: bool) {
        let wait = body.iter().position(|statement| does(statement, Effect::WaitsForFrame));
        let waits = wait.is_some_and(|wait| !may_continue(&body[..wait]));
        self.may_never_wait |= !(waits || counted && self.paced);
        let outer = self.paced;
        self.paced |= waits;
        self.block(body);
        self.paced = outer;
    }

    fn expression(&mut self, expression: &'a Expr) {
        match &expression.kind {
            ExprKind::Call(call) => self.call(call),
            ExprKind::Builtin(call) => self.builtins.push(call),
            _ => {}
        }
        expression.kind.values().into_iter().for_each(|value| self.expression(value));
    }

    fn call(&mut self, call: &'a Call) {
        let queued = &mut self.queued[call.routine.0][usize::from(self.paced)];
        if !std::mem::replace(queued, true) {
            self.queue.push((&self.program[call.routine].body, self.paced));
        }
    }
}

fn does(statement: &Statement, effect: Effect) -> bool {
    matches!(&statement.kind, StatementKind::Builtin(call) if call.builtin.does(effect))
}

/// Whether they hold a `continue` of the loop that they are in.
fn may_continue(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::Continue => true,
        StatementKind::If { then, otherwise, .. } => may_continue(then) || may_continue(otherwise),
        StatementKind::Case { arms, otherwise, .. } => {
            arms.iter().any(|arm| may_continue(&arm.body)) || may_continue(otherwise)
        }
        _ => false,
    })
}
