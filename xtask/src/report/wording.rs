//! The sentences that all reporters share. Everything returned is [`printable`].

use camino::Utf8Path;
use retro_diagnostic::wording::{at_most, count, joined};
use retro_workflow::event::{
    BaselineReport, Check, Command, ProgramReport, Proposal, Share, Status, Summary, Verdict,
};

use super::{
    table::Tone,
    text::{printable, printable_lines},
};
use crate::invocation::typed_name;

/// How many of the programs that a baseline lacks are named.
const NEW_PROGRAMS_SHOWN: usize = 8;

pub fn status_label(status: Status) -> (&'static str, Tone) {
    match status {
        Status::Passed => ("ok", Tone::Good),
        Status::Failed => ("FAIL", Tone::Bad),
        Status::Caught => ("caught", Tone::Good),
        Status::Note => ("note", Tone::Notable),
    }
}

pub fn program_label(program: &ProgramReport) -> (&'static str, Tone) {
    status_label(if program.passed { Status::Passed } else { Status::Failed })
}

/// What a command did with a program, in a few words.
pub fn outcome(command: Command, program: &ProgramReport) -> String {
    let Some(output) = &program.output else { return "not built".to_owned() };
    let checks: Vec<_> = program.verdicts.iter().filter(|v| v.status != Status::Note).collect();
    let caught = checks.iter().filter(|check| check.status == Status::Caught).count();
    let mut parts = Vec::new();
    match (command, program.failures().count()) {
        (Command::Verify | Command::ReleaseCheck, 0) => parts.push(match checks[..] {
            [] => "built, with nothing to check".to_owned(),
            [only] if !is_news(only) => printable(&only.message),
            _ if caught > 0 => {
                format!("{}, {caught} caught as intended", count(checks.len(), "check"))
            }
            _ => count(checks.len(), "check"),
        }),
        (Command::Check, 0) => parts.push("no faults".to_owned()),
        (Command::Explore, 0) => parts.push("no failure in what the search reached".to_owned()),
        (Command::Coverage, 0) => {
            let lines: Share = program.coverage.iter().flatten().map(|it| it.line_share()).sum();
            parts.push(format!("{lines} lines"));
        }
        (_, 0) => {
            parts.push(printable(output.path.as_str()));
            parts.push(count(output.payload_bytes, "byte") + " of payload");
        }
        (_, failures) => parts.push(count(failures, "failure")),
    }
    parts.extend(program.evidence.map(|state| state.description().to_owned()));
    parts.join(", ")
}

/// What `check` did, which no manifest of the user's tells.
pub fn first_play(program: &ProgramReport) -> Vec<String> {
    let (Some(manifest), Some(run)) = (&program.manifest, program.runs.first()) else {
        return Vec::new();
    };
    let (frames, machine) = (count(run.frames as usize, "frame"), &manifest.machine);
    let symbols = match &manifest.symbols[..] {
        [] => "no symbols were found beside the image".to_owned(),
        paths => format!("symbols are from {}", joined(paths, ", ")),
    };
    let played =
        format!("played {frames} on {machine}, where a frame has {} cycles", run.whole_frame);
    let pictures = run.captures.iter().map(|image| format!("the last picture is {}", image.path));
    [played, symbols].into_iter().chain(pictures).map(|line| printable(&line)).collect()
}

/// The manifest that `check` offers, under a comment that says what to do with it.
pub fn manifest(program: &ProgramReport, root: &Utf8Path) -> Option<String> {
    let Proposal { path, text, .. } = program.manifest.as_ref()?;
    let is_here = same_folder(root, ".".as_ref());
    let path = if is_here { path.clone() } else { root.join(path) };
    let advice =
        format!("# To go on checking, save this as {path} and run `{} verify`.", typed_name());
    Some(
        [printable(&advice)].into_iter().chain(printable_lines(text)).map(|it| it + "\n").collect(),
    )
}

fn same_folder(a: &Utf8Path, b: &Utf8Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Whether a verdict is worth a line of its own even when it passed: a proof or a case table
/// says what was established.
pub fn is_news(verdict: &Verdict) -> bool {
    verdict.status != Status::Passed || matches!(verdict.check, Check::Routine | Check::Cases)
}

/// A verdict as one block of text: its headline, then its explanation, indented.
pub fn verdict_text(subject: &str, verdict: &Verdict) -> String {
    let (label, _) = status_label(verdict.status);
    format!("{label} {}", verdict_body(subject, verdict))
}

/// [`verdict_text`] without the label in front.
pub fn verdict_body(subject: &str, verdict: &Verdict) -> String {
    let headline = printable(&format!("{subject}: {}", verdict.message));
    explanation(verdict).iter().fold(headline, |text, line| text + "\n  " + line)
}

/// The lines that follow a verdict's message: what happened, where, and what to do next.
pub fn explanation(verdict: &Verdict) -> Vec<String> {
    let mut lines: Vec<_> = verdict.details.iter().flat_map(|text| printable_lines(text)).collect();
    let mut add = |label: &str, text: &str| lines.push(printable(&format!("{label}: {text}")));
    for image in &verdict.images {
        add(&image.name, image.path.as_str());
    }
    if let Some(place) = verdict.place.as_ref().filter(|_| verdict.status != Status::Passed) {
        // A source excerpt begins with its place.
        let pointer = format!("--> {place}");
        if !verdict.details.iter().any(|text| text.contains(&pointer)) {
            let label = if verdict.check == Check::Routine { "contract" } else { "at" };
            add(label, &place.to_string());
        }
    }
    if let Some(next) = &verdict.next {
        add("next", next);
    }
    lines
}

/// What a baseline is, and how much of the selection it covers.
pub fn baseline_description(baseline: &BaselineReport) -> String {
    let origin =
        baseline.commit.as_ref().map_or(baseline.path.to_string(), |it| format!("commit {it}"));
    let mut text = format!("{} compared with {origin}", count(baseline.programs, "program"));
    if let Some(tool) = &baseline.recorded_with {
        text += &format!(", recorded with {tool}");
    }
    if !baseline.new_programs.is_empty() {
        let new = at_most(NEW_PROGRAMS_SHOWN, baseline.new_programs.iter().cloned());
        text += &format!("; new: {}", new.join(", "));
    }
    printable(&text)
}

pub fn baseline_subject(baseline: &BaselineReport) -> String {
    format!("baseline {}", baseline.name)
}

/// The whole command in a line. It leaves out the cache, so that a report file depends on the
/// project alone.
pub fn summary_line(summary: &Summary) -> String {
    let verdict = if summary.exit_status == 0 { "passed" } else { "FAILED" };
    let mut line = format!("{} {verdict}: ", summary.command.name());
    line += &match summary.failed - summary.stray_records {
        0 => format!("{} ok", count(summary.passed, "program")),
        failed => format!("{} failed, {} ok", count(failed, "program"), summary.passed),
    };
    if summary.stray_records > 0 {
        line += &format!(", {} with no program", count(summary.stray_records, "record"));
    }
    if summary.baseline_failures > 0 {
        line += &format!(", {}", count(summary.baseline_failures, "baseline failure"));
    }
    if summary.without_evidence > 0 {
        line += &format!(", {} with no recorded evidence", summary.without_evidence);
    }
    if summary.without_baseline > 0 {
        line += &format!(", {} with no baseline (only budgets apply)", summary.without_baseline);
    }
    line
}
