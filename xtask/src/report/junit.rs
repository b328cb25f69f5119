//! The report as JUnit XML: a suite for each target and a test case for each program.

use std::io;

use camino::Utf8Path;
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};
use retro_workflow::event::Verdict;

use super::{Report, text::printable, wording};

struct Suite<'a> {
    name: &'a str,
    cases: Vec<Case<'a>>,
}

struct Case<'a> {
    name: &'a str,
    verdicts: &'a [Verdict],
    /// The one that `check` offers.
    manifest: Option<String>,
}

pub fn render(report: &Report, root: &Utf8Path) -> String {
    let mut suites = Vec::new();
    for (name, programs) in report.targets() {
        let cases = programs.iter().map(|p| Case {
            name: &p.name,
            verdicts: &p.verdicts,
            manifest: wording::manifest(p, root),
        });
        suites.push(Suite { name, cases: cases.collect() });
    }
    if !report.baselines.is_empty() {
        let cases = report.baselines.iter().map(|b| Case {
            name: &b.name,
            verdicts: &b.verdicts,
            manifest: None,
        });
        suites.push(Suite { name: "baselines", cases: cases.collect() });
    }
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_suites(&mut writer, report.summary.command.name(), &suites)
        .expect("writing to memory cannot fail");
    String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
}

fn write_suites(writer: &mut Writer<Vec<u8>>, command: &str, suites: &[Suite]) -> io::Result<()> {
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let cases: Vec<_> = suites.iter().flat_map(|suite| &suite.cases).collect();
    write_group(writer, "testsuites", command, &cases, |writer| {
        suites.iter().try_for_each(|suite| {
            let cases: Vec<_> = suite.cases.iter().collect();
            write_group(writer, "testsuite", suite.name, &cases, |writer| {
                cases.iter().try_for_each(|case| write_case(writer, suite.name, case))
            })
        })
    })
}

fn write_group(
    writer: &mut Writer<Vec<u8>>,
    tag: &str,
    name: &str,
    cases: &[&Case],
    content: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
) -> io::Result<()> {
    let failures = cases.iter().filter(|case| case.verdicts.iter().any(Verdict::is_failure));
    writer
        .create_element(tag)
        .with_attribute(("name", printable(name).as_str()))
        .with_attribute(("tests", cases.len().to_string().as_str()))
        .with_attribute(("failures", failures.count().to_string().as_str()))
        .with_attribute(("errors", "0"))
        .write_inner_content(content)?;
    Ok(())
}

/// Many readers show one `failure` element only, so it holds all of a program's failures.
fn write_case(writer: &mut Writer<Vec<u8>>, suite: &str, case: &Case) -> io::Result<()> {
    let (failures, others): (Vec<_>, Vec<_>) = case.verdicts.iter().partition(|v| v.is_failure());
    let text = |verdicts: &[&Verdict]| {
        let blocks: Vec<_> = verdicts.iter().map(|v| wording::verdict_text(case.name, v)).collect();
        blocks.join("\n")
    };
    writer
        .create_element("testcase")
        .with_attribute(("classname", printable(suite).as_str()))
        .with_attribute(("name", printable(case.name).as_str()))
        .write_inner_content(|writer| {
            if let Some(first) = failures.first() {
                writer
                    .create_element("failure")
                    .with_attribute(("message", printable(&first.message).as_str()))
                    .write_text_content(BytesText::new(&text(&failures)))?;
            }
            let said = (!others.is_empty()).then(|| text(&others));
            let said: Vec<_> = said.into_iter().chain(case.manifest.clone()).collect();
            if !said.is_empty() {
                let output = writer.create_element("system-out");
                output.write_text_content(BytesText::new(&said.join("\n")))?;
            }
            Ok(())
        })?;
    Ok(())
}
