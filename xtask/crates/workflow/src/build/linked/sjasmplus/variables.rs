//! Names whose values change, which the library does not have.
//!
//! A repeat that changes one is written out in full, and then each value gets a name of its own. A
//! name that cannot be followed in that way stays as it is, and the library refuses its second value.

use std::collections::HashMap;

use super::statements::Statement;
use super::{OURS, Refusal, lacks};
use crate::Diagnostic;
use crate::build::tokens::{Dialect, number, replace_words};

/// Room for a statement to each byte of memory, and one to count it.
const MAX_WRITTEN_OUT: usize = 1 << 17;

pub(super) fn settle(statements: Vec<Statement>) -> Result<Vec<Statement>, Refusal> {
    let mut statements = write_out_repeats(statements)?;
    let changing = changing_names(&statements);
    let (mut current, mut in_macro) = (HashMap::<String, String>::new(), false);
    for (index, statement) in statements.iter_mut().enumerate().filter(|_| !changing.is_empty()) {
        match &*statement.name() {
            "macro" => in_macro = true,
            "endm" => in_macro = false,
            "module" | "endmodule" | "endmod" => current.clear(),
            // A macro's lines take the values of wherever it is used.
            _ if in_macro => {}
            _ => {
                replace(statement, |word| current.get(word).map(String::as_str));
                if is_assignment(statement) && changing.contains(&statement.label) {
                    let name = format!("{}_{OURS}{index}", statement.label);
                    current.insert(std::mem::replace(&mut statement.label, name.clone()), name);
                }
            }
        }
    }
    Ok(statements)
}

/// The name that the source has for one of those values.
pub(super) fn written_name(symbol: &str) -> Option<&str> {
    symbol.split_once(OURS)?.0.strip_suffix('_')
}

/// The names that get several values, all in one block that runs once or not at all.
fn changing_names(statements: &[Statement]) -> Vec<String> {
    // Each open block's first statement, and whether it runs at most once.
    let mut blocks = vec![(0, true)];
    let mut assigned = HashMap::<_, Vec<_>>::new();
    let mut module = 0;
    for (statement, index) in statements.iter().zip(1..) {
        let (name, (block, runs_once)) = (statement.name(), blocks[blocks.len() - 1]);
        if statement.opens_a_block() {
            blocks.push((index, runs_once && name.starts_with("if")));
        } else if statement.closes_a_block() || name.starts_with("else") {
            blocks.truncate((blocks.len() - 1).max(1));
            blocks.extend(name.starts_with("else").then_some((index, runs_once)));
        } else if name.starts_with("endmod") || name == "module" {
            module += 1;
        } else if is_assignment(statement) && !statement.label.starts_with(['.', '@']) {
            assigned
                .entry(&statement.label)
                .or_default()
                .push(runs_once.then_some((module, block)));
        }
    }
    assigned.retain(|_, at| at.len() > 1 && at.iter().all(|it| it.is_some() && *it == at[0]));
    assigned.into_keys().cloned().collect()
}

fn write_out_repeats(statements: Vec<Statement>) -> Result<Vec<Statement>, Refusal> {
    let limit = statements.len() + MAX_WRITTEN_OUT;
    let (mut done, mut open) = (Vec::<Statement>::new(), Vec::new());
    let mut constants = HashMap::new();
    for statement in statements {
        let name = statement.name();
        if name == "equ"
            && let Some(value) = number(statement.rest())
        {
            constants.insert(statement.label.clone(), value);
        } else if matches!(&*name, "dup" | "rept") {
            open.push(done.len());
        } else if let Some(start) = open.pop_if(|_| matches!(&*name, "edup" | "endr")) {
            let head = done[start].clone();
            let (count, counter) = match head.operands()[..] {
                [count] => (count, None),
                [count, counter] => (count, Some(counter)),
                _ => ("", None),
            };
            let (written, known) = (count, constants.get(count).copied());
            let count = number(count).or(known).and_then(|count| usize::try_from(count).ok());
            if let Some(count) = count
                && (counter.is_some() || done[start..].iter().any(is_assignment))
            {
                let body = done.split_off(start + 1);
                if count.saturating_mul(body.len().max(1)).saturating_add(done.len()) > limit {
                    let message = format!("this repeats more than {MAX_WRITTEN_OUT} statements");
                    return Err((head.line, Diagnostic::error(message).with_help(super::USE_REAL)));
                }
                // A name can mean something else here than where it was seen.
                done[start].text = format!("assert ({written})=={count}");
                for turn in 0..count {
                    let set = |counter: &str| Statement {
                        label: counter.into(),
                        text: format!("= {turn}"),
                        line: head.line,
                    };
                    done.extend(counter.map(set).into_iter().chain(body.iter().cloned()));
                }
                done.push(Statement { text: String::new(), ..statement });
                continue;
            } else if counter.is_some() {
                return Err((head.line, lacks(&head.text)));
            }
        }
        done.push(statement);
    }
    Ok(done)
}

fn is_assignment(statement: &Statement) -> bool {
    !statement.label.is_empty() && matches!(&*statement.name(), "=" | "defl")
}

/// The first word is left, since it names an instruction and no value.
fn replace<'a>(statement: &mut Statement, replacement: impl Fn(&str) -> Option<&'a str>) {
    let rest = statement.rest();
    if let Some(replaced) = replace_words(rest, Dialect::Sjasmplus, replacement) {
        statement.text.replace_range(statement.text.len() - rest.len().., &replaced);
    }
}
