//! The mistakes in a manifest's checks that show without building anything.

use retro_machines::Capability;

use super::{Budgets, Language, Plan, Program, Route, Target, routine::repeated_names};
use crate::{Diagnostic, Located};

/// The highest line number of Sinclair BASIC.
const LAST_BASIC_LINE: usize = 9999;

pub(super) fn mistakes(target: &Target) -> Vec<Diagnostic> {
    let mut found = budget_mistakes(&target.budget);
    for (name, table) in &target.cases {
        let is_label = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_label || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            found.push(name.error("a table's name becomes a label: use letters, digits and `_`"));
        }
        found.extend(table.check().err());
    }
    for program in target.programs() {
        found.extend(budget_mistakes(&program.budget));
        found.extend(repeated_names(&program.routine));
        found.extend(Plan::all(&program.run, target.machine.model()).err());
        found.extend(text_without_a_font(program));
        found.extend(program.cases.as_ref().and_then(|name| case_mistake(target, program, name)));
        found.extend(
            program.same_payload_as.as_ref().and_then(|name| twin_mistake(target, program, name)),
        );
    }
    found
}

fn budget_mistakes(budgets: &Budgets) -> Vec<Diagnostic> {
    let misplaced = budgets.iter().filter(|(metric, _)| metric.is_a_routines());
    let help = "give the [[program.routine]] a `budget`";
    misplaced
        .map(|(metric, at)| at.error(format!("`{metric}` is a routine's cost")).with_help(help))
        .collect()
}

/// Text is read with the machine's own font, or with the one that the Pascal compiler gave it.
fn text_without_a_font(program: &Program) -> Option<Diagnostic> {
    let model = program.machine.model();
    if model.has(Capability::TextScreen) || matches!(program.route, Route::Pascal(_)) {
        return None;
    }
    let steps = program.run.iter().flat_map(|run| &run.steps).map(|step| &step.screen_text);
    let text = steps.chain(program.run.iter().map(|run| &run.screen_text)).flatten().next()?;
    let message = format!("{} has no font to read text with; use `picture`", model.title);
    Some(text.error(message).with_help("only a NES Pascal `source` brings a font of its own"))
}

fn case_mistake(target: &Target, program: &Program, name: &Located<String>) -> Option<Diagnostic> {
    let Some(table) = target.case_table(program) else {
        let error = name.error(format!("this manifest has no [cases.{name}]"));
        return Some(error.suggesting(name, target.cases.keys().map(|known| known.as_str())));
    };
    let last_line = usize::from(table.first_data_line()) + table.len();
    let why = match program.language() {
        _ if program.run.is_empty() => "a case table needs a [[program.run]] to walk it".to_owned(),
        Language::Pascal => {
            let help = "give the routine a [[program.routine]] with the oracle as its output, \
                        which checks every input";
            return Some(name.error("Pascal cannot include a case table").with_help(help));
        }
        Language::Basic if last_line > LAST_BASIC_LINE => {
            format!(
                "its DATA would run to line {last_line}, past {LAST_BASIC_LINE}: lower `data_line`"
            )
        }
        Language::Assembly | Language::Image if !table.invalid.is_empty() => {
            "this table has `invalid` cases, which only BASIC's DATA can hold".to_owned()
        }
        _ => return None,
    };
    Some(name.error(why))
}

fn twin_mistake(target: &Target, program: &Program, name: &Located<String>) -> Option<Diagnostic> {
    let others =
        || target.programs().map(|other| other.name.as_str()).filter(|it| *it != *program.name);
    let error = || name.error(format!("this target has no other program `{name}`"));
    others().all(|other| other != **name).then(|| error().suggesting(name, others()))
}
