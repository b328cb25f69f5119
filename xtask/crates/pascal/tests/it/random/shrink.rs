//! Cuts a failing program down to the statements that matter.

use super::tree::{Expr, Program, Statement};

pub fn shrink(mut program: Program, still_fails: impl Fn(&Program) -> bool) -> Program {
    loop {
        let before = program.text();
        for keeps_inside in [false, true] {
            let mut position = 0;
            while let Some(smaller) = without(&program, position, keeps_inside) {
                match smaller.text() != program.text() && still_fails(&smaller) {
                    true => program = smaller,
                    false => position += 1,
                }
            }
        }
        if program.text() == before {
            return program;
        }
    }
}

/// The program less one statement, counting from the end, or nothing if there are not that many.
fn without(program: &Program, mut position: usize, keeps_inside: bool) -> Option<Program> {
    let mut program = program.clone();
    let routines = program.routines.iter_mut().rev().map(|routine| &mut routine.body);
    let mut blocks = std::iter::once(&mut program.main).chain(routines);
    blocks.any(|block| remove(block, &mut position, keeps_inside)).then_some(program)
}

fn remove(block: &mut Vec<Statement>, position: &mut usize, keeps_inside: bool) -> bool {
    for at in (0..block.len()).rev() {
        // The slots and handles were worked out with every `create` call in place.
        if matches!(&block[at], Statement::Assign(_, Expr::Constant(text, _)) if text.contains("create"))
        {
            continue;
        }
        let mut inner = block[at].blocks_mut().into_iter();
        if *position == 0 {
            let kept = inner.next().filter(|_| keeps_inside).map(std::mem::take);
            block.splice(at..=at, kept.unwrap_or_default());
            return true;
        }
        *position -= 1;
        if inner.any(|block| remove(block, position, keeps_inside)) {
            return true;
        }
    }
    false
}
