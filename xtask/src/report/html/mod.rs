//! The report as one page that needs no other file, no network and no script.

mod plot;
mod source;

use std::fs;

use base64::{Engine, engine::general_purpose::STANDARD};
use camino::Utf8Path;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use retro_diagnostic::wording::count;
use retro_workflow::event::{Command, Image, ProgramReport, Status, Verdict};

use super::{
    Detail, Report, cost_tables, coverage, exploration, profile_tables,
    table::{Table, Tone},
    text::printable,
    wording,
};

const STYLE: &str = include_str!("style.css");
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// `root` is the project, where the captures are.
pub fn render(report: &Report, root: &Utf8Path) -> String {
    let summary = &report.summary;
    let title = wording::summary_line(summary);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header.bad[summary.exit_status != 0] {
                    h1 { (title) }
                    (index(report))
                }
                (failures(report, root))
                (tables_section("Against the baselines", &cost_tables::means(report)))
                (tables_section("Costs", &cost_tables::costs(report)))
                (tables_section("Profile", &profile_tables::all(report, Detail::Usual)))
                (tables_section("Coverage", &coverage::tables(report, Detail::Usual)))
                @for file in coverage::files(report) { (source::marked(&file)) }
                @for (target, programs) in report.targets() {
                    section {
                        h2 { (printable(target)) }
                        @for each in programs { (program(each, summary.command, root)) }
                    }
                }
                @for manifest in report.manifests(root) {
                    section { h2 { "Manifest" } pre { (manifest) } }
                }
                footer { "cargo-retro " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string() + "\n"
}

fn index(report: &Report) -> Markup {
    html! {
        @for (target, programs) in report.targets() {
            nav {
                b { (printable(target)) }
                div {
                    @for program in programs {
                        a.bad[!program.passed] href={ "#" (anchor(program)) } {
                            (printable(&program.name))
                        }
                    }
                }
            }
        }
    }
}

fn anchor(program: &ProgramReport) -> String {
    printable(&format!("{}/{}", program.target, program.name))
}

fn failures(report: &Report, root: &Utf8Path) -> Markup {
    let failures: Vec<_> = report.verdicts().filter(|(_, verdict)| verdict.is_failure()).collect();
    html! {
        @if !failures.is_empty() {
            section {
                h2 { (count(failures.len(), "failure")) }
                @for failures in failures.chunk_by(|a, b| a.0 == b.0) {
                    article.failure {
                        h3 { (printable(&failures[0].0)) }
                        @for (_, failure) in failures {
                            h4 { (printable(&failure.message)) }
                            (explanation(failure))
                            (pictures(&failure.images, root))
                        }
                    }
                }
            }
        }
    }
}

fn program(program: &ProgramReport, command: Command, root: &Utf8Path) -> Markup {
    let compared = program.comparisons.iter().filter(|comparison| !comparison.changes.is_empty());
    let changes: Vec<_> = compared.map(cost_tables::program_changes).collect();
    html! {
        article #(anchor(program)) {
            h3 {
                (badge(wording::program_label(program))) " " (printable(&program.name)) " "
                small { (wording::outcome(command, program)) }
            }
            @for line in exploration::lines(program) { div { (line) } }
            @for run in &program.runs {
                div.run {
                    (pictures(&run.captures, root))
                    (plot::frame_cycles(run))
                }
            }
            @if !program.verdicts.is_empty() {
                details open[program.verdicts.iter().any(|v| v.status != Status::Passed)] {
                    summary { "Checks" }
                    @for verdict in &program.verdicts {
                        div.check {
                            (badge(wording::status_label(verdict.status)))
                            div { (printable(&verdict.message)) (explanation(verdict)) }
                        }
                    }
                }
            }
            @if !changes.is_empty() {
                details open[!program.passed || command == Command::BenchDiff] {
                    summary { "Costs against the baselines" }
                    (tables(&changes))
                }
            }
        }
    }
}

fn badge((label, tone): (&str, Tone)) -> Markup {
    html! { span.badge.(class(tone)) { (label) } }
}

fn explanation(verdict: &Verdict) -> Markup {
    let lines = wording::explanation(verdict);
    html! { @if !lines.is_empty() { pre { (lines.join("\n")) } } }
}

fn pictures(images: &[Image], root: &Utf8Path) -> Markup {
    html! {
        @for image in images {
            @let name = printable(&image.name);
            @let kind = if image.path.extension() == Some("gif") { "gif" } else { "png" };
            figure.picture {
                @match fs::read(root.join(&image.path)) {
                    Ok(bytes) if bytes.starts_with(b"RIFF") => {
                        audio controls src={ "data:audio/wav;base64," (STANDARD.encode(bytes)) } {}
                    }
                    Ok(bytes) => {
                        img alt=(name) src={ "data:image/" (kind) ";base64," (STANDARD.encode(bytes)) };
                    }
                    Err(error) => p.bad { (printable(&format!("{}: {error}", image.path))) }
                }
                figcaption { (name) }
            }
        }
    }
}

fn tables_section(heading: &str, content: &[Table]) -> Markup {
    html! { @if !content.is_empty() { section { h2 { (heading) } article { (tables(content)) } } } }
}

fn tables(tables: &[Table]) -> Markup {
    html! { div.tables { @for each in tables { (table(each)) } } }
}

fn table(table: &Table) -> Markup {
    html! {
        div {
            h4 { (table.title) }
            @if !table.rows.is_empty() {
                table {
                    tr {
                        @for column in &table.columns {
                            th.number[column.is_numeric] {
                                @for word in column.heading.split_inclusive('_') { (word) wbr; }
                            }
                        }
                    }
                    @for row in &table.rows {
                        tr {
                            @for (cell, column) in row.iter().zip(&table.columns) {
                                td.(class(cell.tone)).number[column.is_numeric] { (cell.text) }
                            }
                        }
                    }
                }
            }
            @for note in &table.notes { p.note { (note) } }
        }
    }
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Quiet => "quiet",
        Tone::Good => "good",
        Tone::Notable => "notable",
        Tone::Bad => "bad",
    }
}
