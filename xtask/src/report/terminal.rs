//! The report for a person at a terminal, printed as results arrive.

use camino::Utf8Path;
use console::{Style, Term};
use retro_workflow::event::{Command, ProgramReport, Status, Verdict};

use super::{
    Detail, Report, cost_tables, coverage, exploration, profile_tables,
    table::{Table, Tone},
    text::printable,
    wording,
};
use crate::invocation::typed_name;

/// What to print as soon as `program` is known. `previous` is the one before it.
pub fn program(
    command: Command,
    program: &ProgramReport,
    previous: Option<&ProgramReport>,
    detail: Detail,
) -> String {
    if reports_tables(command) {
        return String::new();
    }
    let mut text = String::new();
    if previous.is_none_or(|previous| previous.target != program.target) {
        text += &format!("{}\n", Style::new().bold().apply_to(printable(&program.target)));
    }
    if program.passed {
        let cached = if program.cached { Tone::Quiet.paint(" (cached)") } else { String::new() };
        let (name, outcome) = (printable(&program.name), wording::outcome(command, program));
        text += &format!("{} {name}: {outcome}{cached}\n", label(Status::Passed));
    }
    for verdict in &program.verdicts {
        if verdict.status != Status::Passed || (!program.passed && detail == Detail::Everything) {
            text += &verdicts(&program.name, [verdict]);
        } else if program.passed && (wording::is_news(verdict) || detail == Detail::Everything) {
            text += &format!("     {}\n", printable(&verdict.message));
            text.extend(
                wording::explanation(verdict).iter().map(|line| format!("       {line}\n")),
            );
        }
    }
    let remarks = [wording::first_play(program), exploration::lines(program)].concat();
    text.extend(remarks.iter().map(|line| format!("     {line}\n")));
    if command == Command::Run {
        for image in program.runs.iter().flat_map(|run| &run.captures) {
            text += &format!("     saved {}\n", printable(image.path.as_str()));
        }
    }
    text
}

/// What to print at the end: tables, then the failures that they would have scrolled away.
pub fn conclusion(report: &Report, root: &Utf8Path, detail: Detail) -> String {
    let summary = &report.summary;
    let held_back = reports_tables(summary.command);
    let mut text = if held_back { String::new() } else { "\n".to_owned() };
    if held_back || summary.command == Command::Check || detail == Detail::Everything {
        text += &tables(&cost_tables::details(report, detail));
    }
    text += &tables(&cost_tables::means(report));
    text += &tables(&profile_tables::all(report, detail));
    text += &tables(&coverage::tables(report, detail));
    for program in report.programs.iter().filter(|_| held_back) {
        let unusual = program.verdicts.iter().filter(|verdict| verdict.status != Status::Passed);
        text += &verdicts(&report.label(program), unusual);
    }
    for baseline in &report.baselines {
        text += &verdicts(&wording::baseline_subject(baseline), &baseline.verdicts);
    }

    let tone = if summary.exit_status == 0 { Tone::Good } else { Tone::Bad };
    text += &tone.paint(&wording::summary_line(summary));
    if summary.cached > 0 {
        text += &format!(" ({} cached: no input changed)", summary.cached);
    }
    text.push('\n');
    let failed: Vec<_> =
        report.programs.iter().filter(|p| !p.passed).map(|p| report.label(p)).collect();
    // A long report has scrolled them away.
    if !failed.is_empty() && summary.passed > 0 {
        text += &format!("  failed: {}\n", printable(&failed.join(", ")));
    } else if failed.is_empty() && summary.without_evidence > 0 {
        text += &format!("  `{} verify --record` keeps the evidence\n", typed_name());
    }
    text.extend(report.manifests(root).map(|manifest| format!("\n{manifest}")));
    text
}

/// Tables that fit the terminal's width, if there is a terminal.
fn tables(tables: &[Table]) -> String {
    let width = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    tables.iter().map(|table| table.to_text(width)).collect()
}

fn reports_tables(command: Command) -> bool {
    matches!(command, Command::Bench | Command::BenchDiff)
}

fn verdicts<'a>(subject: &str, verdicts: impl IntoIterator<Item = &'a Verdict>) -> String {
    let block = |verdict: &Verdict| {
        format!("{} {}\n", label(verdict.status), wording::verdict_body(subject, verdict))
    };
    verdicts.into_iter().map(block).collect()
}

fn label(status: Status) -> String {
    let (label, tone) = wording::status_label(status);
    tone.paint(&format!("{label:4}"))
}
