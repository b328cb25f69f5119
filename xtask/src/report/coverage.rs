//! What `coverage` found, as a table and as LCOV.

use std::fmt::Write;

use retro_diagnostic::wording::at_most;
use retro_workflow::event::{FileCoverage, LineCoverage, Share};

use super::{
    Detail, Report,
    table::{Cell, Column, Table, Tone},
};

const USUAL_RANGES: usize = 6;

/// All the programs' files together.
pub fn files(report: &Report) -> Vec<FileCoverage> {
    FileCoverage::merged(report.programs.iter().flat_map(|it| it.coverage.iter().flatten()))
}

pub fn tables(report: &Report, detail: Detail) -> Vec<Table> {
    let files = files(report);
    let figures = ["lines", "%", "branches", "%"].map(Column::number);
    let missed = ["lines not reached", "branches not gone every way"].map(Column::text);
    let mut table =
        Table::new("Coverage", [Column::text("file")].into_iter().chain(figures).chain(missed));
    let mut add = |name: &str, shares: [Share; 2], missed: [String; 2]| {
        let figures = shares.into_iter().flat_map(|it| [Cell::new(it.to_string()), percent(it)]);
        let cells = [Cell::new(name)].into_iter().chain(figures).chain(missed.map(Cell::new));
        table.rows.push(cells.collect());
    };
    for file in &files {
        let missed =
            [ranges(file, |line| line.runs == 0, detail), ranges(file, is_partial, detail)];
        add(file.path.as_str(), [file.line_share(), file.branch_share()], missed);
    }
    if files.len() > 1 {
        let shares = [FileCoverage::line_share, FileCoverage::branch_share];
        add("all", shares.map(|share| files.iter().map(share).sum()), Default::default());
    }
    if files.is_empty() { Vec::new() } else { vec![table] }
}

/// Whether it was reached, but has a branch that did not go every way.
pub fn is_partial(line: &LineCoverage) -> bool {
    line.runs > 0 && line.branch_share().reached < line.branch_share().total
}

/// A count is that of the runs that reached the line. Paths are from the project's folder.
pub fn lcov(report: &Report) -> String {
    let mut text = String::new();
    for file in files(report) {
        let path = file.path.as_str().replace(['\n', '\r'], " ");
        _ = writeln!(text, "TN:\nSF:{path}");
        for LineCoverage { line, runs, branches, .. } in &file.lines {
            for (block, ways) in branches.iter().enumerate() {
                for (way, count) in ways.iter().enumerate() {
                    let count = if *runs == 0 { "-".to_owned() } else { count.to_string() };
                    _ = writeln!(text, "BRDA:{line},{block},{way},{count}");
                }
            }
        }
        let (lines, branches) = (file.line_share(), file.branch_share());
        _ = writeln!(text, "BRF:{}\nBRH:{}", branches.total, branches.reached);
        file.lines.iter().for_each(|it| _ = writeln!(text, "DA:{},{}", it.line, it.runs));
        _ = writeln!(text, "LF:{}\nLH:{}\nend_of_record", lines.total, lines.reached);
    }
    text
}

/// Rounded down, so that only all is 100.
fn percent(Share { reached, total, .. }: Share) -> Cell {
    match (100 * reached).checked_div(total) {
        None => Cell::toned("-", Tone::Quiet),
        Some(100) => Cell::toned("100", Tone::Good),
        Some(percent) => Cell::new(percent.to_string()),
    }
}

/// As `3, 10-14`. Lines with no code do not break a range.
fn ranges(file: &FileCoverage, is_missed: fn(&LineCoverage) -> bool, detail: Detail) -> String {
    let stretches = file.lines.chunk_by(|a, b| is_missed(a) == is_missed(b));
    let ranges = stretches.filter(|lines| is_missed(&lines[0])).map(|lines| match lines {
        [first, .., last] => format!("{}-{}", first.line, last.line),
        _ => lines[0].line.to_string(),
    });
    let shown = if detail == Detail::Everything { file.lines.len() } else { USUAL_RANGES };
    at_most(shown, ranges).join(", ")
}
