//! The tables of `profile`.

use retro_workflow::event::{Entry, ProfileReport, WorstFrame};

use super::{
    Detail, Report,
    table::{Cell, Column, Table},
};

const USUAL_ROWS: usize = 15;
const USUAL_WORST_ROWS: usize = 5;
/// Longer source lines are cut, so that the figures stay in view.
const SOURCE_WIDTH: usize = 48;

pub fn all(report: &Report, detail: Detail) -> Vec<Table> {
    let tables = report.programs.iter().filter_map(|program| {
        let profile = program.profile.as_ref()?;
        Some(match program.exploration {
            Some(_) => of_worst_frame(&report.label(program), profile, detail),
            None => of_one(profile, detail),
        })
    });
    tables.flatten().collect()
}

fn of_worst_frame(program: &str, profile: &ProfileReport, detail: Detail) -> Vec<Table> {
    let Some(WorstFrame { frame, cycles, .. }) = &profile.worst_frame else { return Vec::new() };
    let ProfileReport { run, unit, .. } = profile;
    let title = format!("The slowest frame of {program}: {frame} of `{run}`, with {cycles} {unit}");
    let parts =
        [(&*title, Kind::Routine, &profile.routines), ("Its lines", Kind::Line, &profile.lines)];
    let tables = parts.into_iter().map(|(title, kind, entries)| {
        let mut entries: Vec<_> =
            entries.iter().filter(|it| it.worst_frame_cycles > 0).cloned().collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.worst_frame_cycles));
        table(title, kind, &[WORST, PER_FRAME], shown(&entries, USUAL_WORST_ROWS, detail))
    });
    tables.filter(|table| !table.rows.is_empty()).collect()
}

fn of_one(profile: &ProfileReport, detail: Detail) -> Vec<Table> {
    let ProfileReport { run, unit, frames, .. } = profile;
    let mut routines = costs(profile, Kind::Routine, &profile.routines, detail);
    routines.title = format!("{} of `{run}`, in {unit}", routines.title);
    let mean = profile.cycles as f64 / f64::from(*frames).max(1.0);
    let lag = match profile.lag_frames {
        0 => String::new(),
        lag_frames => format!(", of which {lag_frames} lagged"),
    };
    routines
        .note(&format!("{} {unit} in all: {mean:.1} a frame over {frames}{lag}.", profile.cycles));
    profile.notes.iter().for_each(|note| routines.note(note));

    let mut tables = vec![routines, costs(profile, Kind::Line, &profile.lines, detail)];
    if let Some(worst) = &profile.worst_frame {
        let WorstFrame { frame, cycles, mean_cycles, .. } = worst;
        let title = format!("Worst frame: {frame}, with {cycles} {unit} against {mean_cycles:.1}");
        tables.push(excesses(&title, Kind::Routine, &worst.routines, detail));
        tables.push(excesses("The lines that took longer in it", Kind::Line, &worst.lines, detail));
    }
    tables.retain(|table| !table.rows.is_empty() || !table.notes.is_empty());
    tables
}

#[derive(Clone, Copy)]
enum Kind {
    Routine,
    Line,
}

fn costs(profile: &ProfileReport, kind: Kind, entries: &[Entry], detail: Detail) -> Table {
    let mut figures: Vec<Figure> = vec![
        ("bytes", |entry| entry.bytes.map_or("-".into(), |bytes| bytes.to_string())),
        ("total", |entry| entry.cycles.to_string()),
        ("%", |entry| format!("{:.1}", entry.percent)),
        PER_FRAME,
    ];
    figures.extend(profile.worst_frame.as_ref().map(|_| WORST));
    if profile.start_up_cycles > 0 {
        figures.push(("start-up", |entry| entry.start_up_cycles.to_string()));
    }
    let title = match kind {
        Kind::Routine => "Routines",
        Kind::Line => "Lines",
    };
    let shown = shown(entries, USUAL_ROWS, detail);
    let mut table = table(title, kind, &figures, shown);
    if shown.len() < entries.len() {
        table.note(&format!("{} more: `--verbose` shows all.", entries.len() - shown.len()));
    }
    table
}

fn excesses(title: &str, kind: Kind, entries: &[Entry], detail: Detail) -> Table {
    let figures = [EXTRA, WORST, PER_FRAME];
    table(title, kind, &figures, shown(entries, USUAL_WORST_ROWS, detail))
}

/// A column's heading, and how to fill it.
type Figure = (&'static str, fn(&Entry) -> String);

const PER_FRAME: Figure = ("per frame", |entry| format!("{:.1}", entry.cycles_per_frame));
const WORST: Figure = ("worst", |entry| entry.worst_frame_cycles.to_string());
const EXTRA: Figure = ("extra", |entry| format!("{:+.1}", entry.excess()));

fn shown(entries: &[Entry], usual: usize, detail: Detail) -> &[Entry] {
    if detail == Detail::Everything { entries } else { &entries[..entries.len().min(usual)] }
}

fn table(title: &str, kind: Kind, figures: &[Figure], entries: &[Entry]) -> Table {
    let (first, last) = match kind {
        Kind::Routine => ("routine", "at"),
        Kind::Line => ("line", "source"),
    };
    let numbers = figures.iter().map(|(heading, _)| Column::number(heading));
    let columns = [Column::text(first)].into_iter().chain(numbers).chain([Column::text(last)]);
    let mut table = Table::new(title, columns);
    for entry in entries {
        let source = entry.source.as_ref().map_or(String::new(), |source| match kind {
            Kind::Routine => format!("{}:{}", source.file, source.line),
            Kind::Line => console::truncate_str(&source.text, SOURCE_WIDTH, "…").into_owned(),
        });
        let numbers = figures.iter().map(|(_, figure)| figure(entry));
        let texts = [entry.name.clone()].into_iter().chain(numbers).chain([source]);
        table.rows.push(texts.map(Cell::new).collect());
    }
    table
}
