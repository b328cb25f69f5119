//! Files that the tool makes from the manifest.

use retro_machines::Cpu;

use crate::manifest::{Action, Plan, Wait};
use crate::source::includes::GeneratedInclude;
use crate::{Diagnostic, Language, Program, Project};

/// The program's case tables, which have to follow from the manifest alone.
pub(super) fn generated_includes(
    project: &Project,
    program: &Program,
) -> Result<Vec<GeneratedInclude>, Diagnostic> {
    let table = project.target_of(program).case_table(program);
    let Some((name, table)) = program.cases.as_ref().zip(table) else { return Ok(Vec::new()) };
    let cases = table.cases()?;
    let (extension, text) = match (program.language(), program.machine.cpu) {
        (Language::Basic, _) => ("bas", table.data_lines(cases)),
        (_, Cpu::Z80) => ("inc", table.z80_include(name, cases)),
        (_, Cpu::Mos6502) => ("inc", table.ca65_include(name, cases)),
    };
    Ok(vec![GeneratedInclude { name: format!("{name}.{extension}"), text }])
}

/// The Pascal routines that checks name, which the compiler has to keep callable.
pub(super) fn entry_points(program: &Program) -> Vec<String> {
    let plans = Plan::all(&program.run, program.machine.model()).unwrap_or_default();
    let labels =
        plans.iter().flat_map(|plan| &plan.actions).filter_map(|(action, _)| match action {
            Action::Wait(Wait::Label(label)) => Some(label.to_string()),
            _ => None,
        });
    let entries = program.routine.iter().flat_map(|routine| routine.entries());
    entries.map(|entry| entry.value.clone()).chain(labels).collect()
}
