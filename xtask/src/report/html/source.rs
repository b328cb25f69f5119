//! A source file with its lines marked by what the runs reached.

use maud::{Markup, html};
use retro_workflow::event::{FileCoverage, LineCoverage};

use crate::report::{coverage::is_partial, text::printable};

pub fn marked(file: &FileCoverage) -> Markup {
    let coverage_of = |number: u32| {
        file.lines.binary_search_by_key(&number, |it| it.line).ok().map(|index| &file.lines[index])
    };
    html! {
        article {
            details open {
                summary {
                    b { (printable(file.path.as_str())) } ": " (file.line_share()) " lines, "
                    (file.branch_share()) " branch directions"
                }
                table.source {
                    tr { th.number { "line" } th.number { "runs" } th { "branches" } th {} }
                    @for (text, number) in file.text.lines().zip(1..) {
                        @let line = coverage_of(number);
                        tr class=[line.map(class)] {
                            td.number { (number) }
                            td.number { @if let Some(line) = line { (line.runs) } }
                            td { @if let Some(line) = line { (branches(line)) } }
                            td { (printable(&text.replace('\t', "        "))) }
                        }
                    }
                }
            }
        }
    }
}

fn class(line: &LineCoverage) -> &'static str {
    match line.runs {
        0 => "bad",
        _ if is_partial(line) => "notable",
        _ => "good",
    }
}

/// As `[+ -]`: a sign for each way of each branch.
fn branches(line: &LineCoverage) -> String {
    let signs = |ways: &Vec<u32>| {
        let signs: Vec<_> = ways.iter().map(|runs| if *runs > 0 { "+" } else { "-" }).collect();
        format!("[{}]", signs.join(" "))
    };
    line.branches.iter().map(signs).collect()
}
