//! Costs, changes against a baseline and geometric means, as tables.

use std::collections::BTreeSet;

use retro_workflow::event::{
    Amount, BaselineReport, Change, Command, Comparison, Gate, Metric, Metrics, ProgramReport,
};

use super::{
    Detail, Report,
    table::{Cell, Column, Table, Tone},
    wording,
};

/// A comparison with no more rows than this also shows what did not change.
const SHORT_COMPARISON: usize = 40;

/// Each program's figures: its changes if the command compared them, and otherwise its costs.
pub fn details(report: &Report, detail: Detail) -> Vec<Table> {
    match report.summary.command {
        Command::Bench | Command::Check => costs(report),
        _ => report.baselines.iter().filter_map(|to| changes(report, to, detail)).collect(),
    }
}

/// The summary of each baseline that was compared.
pub fn means(report: &Report) -> Vec<Table> {
    let compared = report.baselines.iter().filter(|to| comparisons(report, to).next().is_some());
    // A baseline that held nothing says so in a failure of its own.
    let compared =
        compared.filter(|to| to.programs > 0 || to.verdicts.iter().all(|it| !it.is_failure()));
    compared.map(|baseline| baseline_means(report, baseline)).collect()
}

/// For each target, what its programs cost, and then their runs and routines.
pub fn costs(report: &Report) -> Vec<Table> {
    let mut tables = Vec::new();
    for (target, programs) in report.targets() {
        let costs = || programs.iter().filter_map(|p| Some((&p.name, p.costs.as_ref()?)));
        let rows: Vec<_> = costs().map(|(name, costs)| (name.clone(), &costs.metrics)).collect();
        tables.push(metrics_table(&format!("Costs of {target}"), "program", &rows));

        // A single run's figures are the program's.
        let rows: Vec<_> = (costs().filter(|(_, costs)| costs.runs.len() > 1))
            .flat_map(|(name, costs)| costs.runs.iter().map(move |run| (name, run)))
            .map(|(name, run)| (format!("{name}: {}", run.name), &run.metrics))
            .collect();
        tables.push(metrics_table(&format!("Runs of {target}"), "run", &rows));

        let routines: Vec<_> = costs()
            .flat_map(|(name, costs)| costs.routines.iter().map(move |routine| (name, routine)))
            .collect();
        let rows: Vec<_> = routines
            .iter()
            .map(|(name, routine)| (format!("{name}: {}", routine.entry), &routine.metrics))
            .collect();
        let mut table = metrics_table(&format!("Routines of {target}"), "routine", &rows);
        table.columns.push(Column::text("cycles are"));
        for (row, (_, routine)) in table.rows.iter_mut().zip(&routines) {
            row.push(Cell::new(&routine.method));
        }
        tables.push(table);
    }
    tables.retain(|table| !table.rows.is_empty());
    tables
}

fn metrics_table(title: &str, subject: &str, rows: &[(String, &Metrics)]) -> Table {
    let shown: BTreeSet<Metric> = rows.iter().flat_map(|(_, row)| row.keys().copied()).collect();
    let columns = [Column::text(subject)].into_iter().chain(shown.iter().map(Column::number));
    let mut table = Table::new(title, columns);
    for (name, metrics) in rows {
        let cells = shown.iter().map(|metric| {
            metrics
                .get(metric)
                .map_or(Cell::toned("-", Tone::Quiet), |&value| amount(*metric, value))
        });
        table.rows.push([Cell::new(name)].into_iter().chain(cells).collect());
    }
    table
}

fn amount(metric: Metric, value: Option<Amount>) -> Cell {
    let figure = |value| Cell::new(format!("{value:.*}", metric.decimals()));
    value.map_or(Cell::toned("unavailable", Tone::Quiet), figure)
}

/// Old, new and change for each program that was compared with `baseline`, if any was.
fn changes(report: &Report, baseline: &BaselineReport, detail: Detail) -> Option<Table> {
    let compared: Vec<_> = comparisons(report, baseline).collect();
    let rows: usize = compared.iter().map(|(_, comparison)| comparison.changes.len()).sum();
    let shows_all = detail == Detail::Everything || rows <= SHORT_COMPARISON;
    let columns = [Column::text("program")].into_iter().chain(change_columns());
    let mut table = Table::new(&format!("Against {}", baseline.name), columns);
    for (program, comparison) in &compared {
        let label = report.label(program);
        for change in comparison.changes.iter().filter(|c| shows_all || c.gate != Gate::Same) {
            table.rows.push([Cell::new(&label)].into_iter().chain(cells(change)).collect());
        }
    }
    if !shows_all && table.rows.len() < rows {
        table.note("Unchanged metrics are left out; --verbose shows them.");
    }
    (rows > 0).then_some(table)
}

/// One program against one baseline.
pub fn program_changes(comparison: &Comparison) -> Table {
    let mut table = Table::new(&format!("Against {}", comparison.baseline), change_columns());
    table.rows.extend(comparison.changes.iter().map(|change| cells(change).to_vec()));
    table
}

fn change_columns() -> [Column; 6] {
    let [old, new, change, percent] = ["old", "new", "change", "%"].map(Column::number);
    [Column::text("metric"), old, new, change, percent, Column::text("gate")]
}

fn cells(change: &Change) -> [Cell; 6] {
    let (gate, tone) = gate_label(change.gate);
    let differs = change.gate != Gate::Same;
    let difference = change.change.map(|by| {
        if differs { format!("{by:+.*}", change.metric.decimals()) } else { by.to_string() }
    });
    let percent = change.percent.filter(|_| differs).map(|percent| format!("{percent:+.1}%"));
    [
        Cell::new(match change.owner() {
            Some(owner) => format!("{owner}: {}", change.metric),
            None => change.metric.to_string(),
        }),
        amount(change.metric, Some(change.old)),
        amount(change.metric, change.new),
        Cell::toned(difference.unwrap_or_default(), tone),
        Cell::toned(percent.unwrap_or_default(), tone),
        Cell::toned(gate, tone),
    ]
}

fn gate_label(gate: Gate) -> (&'static str, Tone) {
    match gate {
        Gate::Same => ("same", Tone::Quiet),
        Gate::Better => ("better", Tone::Good),
        Gate::Tolerated => ("tolerated", Tone::Notable),
        Gate::Informs => ("not gated", Tone::Quiet),
        Gate::Failed => ("FAIL", Tone::Bad),
    }
}

/// The geometric means against a baseline, with a count of what changed.
fn baseline_means(report: &Report, baseline: &BaselineReport) -> Table {
    let [ratio, programs] = ["old ÷ new", "programs"].map(Column::number);
    let columns = [Column::text("target"), Column::text("metric"), ratio, programs];
    let mut table = Table::new(&format!("Geometric means against {}", baseline.name), columns);
    let mut changed = Vec::new();
    for means in baseline.means.chunk_by(|a, b| a.target == b.target) {
        if means.len() > 1 && means.iter().all(|mean| mean.ratio == 1.0) {
            let (target, programs) = (Cell::new(&means[0].target), Cell::new(means[0].programs));
            table.rows.push(vec![
                target,
                Cell::new("all"),
                Cell::toned("1.00×", Tone::Quiet),
                programs,
            ]);
        } else {
            changed.extend(means);
        }
    }
    for mean in &changed {
        let tone = match mean.ratio {
            ratio if ratio > 1.0 => Tone::Good,
            ratio if ratio < 1.0 => Tone::Notable,
            _ => Tone::Quiet,
        };
        let ratio = Cell::toned(format!("{:.2}×", mean.ratio), tone);
        let row =
            [Cell::new(&mean.target), Cell::new(mean.metric), ratio, Cell::new(mean.programs)];
        table.rows.push(row.to_vec());
    }
    let omissions: Vec<_> = changed.iter().filter(|m| !m.left_out.is_empty()).collect();
    for means in omissions.chunk_by(|a, b| a.left_out == b.left_out) {
        let metrics: Vec<_> = means.iter().map(|mean| mean.metric.name()).collect();
        let programs = means[0].left_out.join(", ");
        table.note(&format!("Left out of {}: {programs}.", metrics.join(", ")));
    }
    if changed.iter().any(|mean| mean.metric == Metric::FrameCyclesMean) {
        table.note(
            "Where a program has sprites, OAM DMA is taken off both sides of a frame's cycles.",
        );
    }
    if !baseline.overhead.is_empty() {
        let parts = baseline.overhead.iter().map(|(metric, amount)| format!("{metric} {amount}"));
        let parts = Vec::from_iter(parts).join(", ");
        table.note(&format!("The baseline's overhead is taken off each new figure: {parts}."));
    }
    let changes = || comparisons(report, baseline).flat_map(|(_, compared)| &compared.changes);
    if changes().any(|change| change.routine.is_some() && change.gate != Gate::Same) {
        table.note("The costs of routines have changed, and are in no mean.");
    }
    table.note(&format!("{}.", wording::baseline_description(baseline)));

    let tally: Vec<_> = [Gate::Failed, Gate::Tolerated, Gate::Better, Gate::Same, Gate::Informs]
        .into_iter()
        .map(|gate| (changes().filter(|change| change.gate == gate).count(), gate_label(gate).0))
        .filter(|(number, _)| *number > 0)
        .map(|(number, label)| format!("{number} {label}"))
        .collect();
    if !tally.is_empty() {
        table.note(&format!("Metrics: {}.", tally.join(", ")));
    }
    table
}

fn comparisons<'a>(
    report: &'a Report,
    baseline: &BaselineReport,
) -> impl Iterator<Item = (&'a ProgramReport, &'a Comparison)> {
    report.programs.iter().filter_map(|program| {
        Some((program, program.comparisons.iter().find(|c| c.baseline == baseline.name)?))
    })
}
