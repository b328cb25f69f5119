//! The report as GitHub-flavoured Markdown, for a pull request or a job summary.

use camino::Utf8Path;
use retro_workflow::event::{Command, Status};

use super::{
    Detail, Report, cost_tables, coverage, exploration, profile_tables,
    table::{Cell, Column, Table, Tone},
    wording,
};

pub fn render(report: &Report, root: &Utf8Path, detail: Detail) -> String {
    let mut text = format!("## {}\n\n", escape(&wording::summary_line(&report.summary)));
    for (subject, verdict) in report.verdicts() {
        if verdict.status == Status::Failed {
            text += &code_block("text", &wording::verdict_text(&subject, verdict));
        }
    }
    text += &tables(&cost_tables::means(report));
    text += &tables(&cost_tables::details(report, detail));
    text += &tables(&profile_tables::all(report, detail));
    text += &tables(&coverage::tables(report, detail));
    if !matches!(report.summary.command, Command::Bench | Command::BenchDiff) {
        text += &tables(&[programs(report)]);
    }
    let remarks =
        report.programs.iter().flat_map(|it| [wording::first_play(it), exploration::lines(it)]);
    text.extend(remarks.flatten().map(|line| format!("- {}\n", escape(&line))));
    for manifest in report.manifests(root) {
        text += &format!("\n{}", code_block("toml", manifest.trim_end()));
    }
    text.trim_end().to_owned() + "\n"
}

fn programs(report: &Report) -> Table {
    let mut table = Table::new("Programs", ["result", "target", "program", ""].map(Column::text));
    for program in &report.programs {
        let (label, tone) = wording::program_label(program);
        let outcome = wording::outcome(report.summary.command, program);
        let cells = [&program.target, &program.name, &outcome].map(Cell::new);
        table.rows.push([Cell::toned(label, tone)].into_iter().chain(cells).collect());
    }
    table
}

fn tables(tables: &[Table]) -> String {
    let mut text = String::new();
    for table in tables {
        text += &format!("### {}\n\n", escape(&table.title));
        if !table.rows.is_empty() {
            let rule = |column: &Column| if column.is_numeric { "---:" } else { "---" }.to_owned();
            text += &row(table.columns.iter().map(|column| escape(&column.heading)));
            text += &row(table.columns.iter().map(rule));
            text.extend(table.rows.iter().map(|cells| row(cells.iter().map(cell))));
            text.push('\n');
        }
        text.extend(table.notes.iter().map(|note| escape(note) + "\n\n"));
    }
    text
}

fn row(cells: impl Iterator<Item = String>) -> String {
    cells.fold("|".to_owned(), |row, cell| row + " " + &cell + " |") + "\n"
}

fn cell(cell: &Cell) -> String {
    match escape(&cell.text) {
        text if cell.tone == Tone::Bad && !text.is_empty() => format!("**{text}**"),
        text => text,
    }
}

/// Its fence is longer than any run of backticks inside, so the text cannot close it.
fn code_block(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).fold(2, usize::max);
    let fence = "`".repeat(longest_run + 1);
    format!("{fence}{language}\n{text}\n{fence}\n\n")
}

/// Text for the middle of a line. An underscore inside a word is no markup, and names are full
/// of them, so those are left readable.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, character) in text.char_indices() {
        let is_markup = match character {
            '_' => {
                !(text[..index].ends_with(char::is_alphanumeric)
                    && text[index + 1..].starts_with(char::is_alphanumeric))
            }
            _ => "\\`*[]<>&|~#$@".contains(character),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
