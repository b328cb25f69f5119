//! What `explore` did, in sentences.

use retro_diagnostic::wording::{count, joined};
use retro_workflow::event::{Exploration, ProgramReport, SavedRuns};

use super::text::printable;

pub fn lines(program: &ProgramReport) -> Vec<String> {
    let Some(exploration) = &program.exploration else { return Vec::new() };
    let Exploration { frames, seed, starts, buttons, by_runs, with_search: all, .. } = exploration;
    let ends = match starts - 1 {
        0 => String::new(),
        1 => " and the end of 1 run".to_owned(),
        runs => format!(" and the ends of {runs} runs"),
    };
    let played = format!(
        "played {} from power-on{ends}, with seed {seed}",
        count(*frames as usize, "frame")
    );
    let mut lines = vec![played];
    lines.push(match &buttons[..] {
        [] => "it reads no buttons or keys, so there was nothing to try".to_owned(),
        _ => format!("it answers to {}", joined(buttons, "; ")),
    });
    lines.push(match all.lines.total {
        0 => format!(
            "reached {}; the written runs reach {}",
            count(all.places, "instruction"),
            by_runs.places
        ),
        _ => format!(
            "reached {} lines and {} branch directions; the written runs reach {} and {}",
            all.lines, all.branches, by_runs.lines.reached, by_runs.branches.reached
        ),
    });
    if let Some(cycles) = all.slowest_frame {
        let unit = program.profile.as_ref().map_or("cycles", |profile| profile.unit);
        let own =
            by_runs.slowest_frame.map(|own| format!("; the written runs' slowest takes {own}"));
        lines.push(format!(
            "the slowest frame met takes {cycles} {unit}{}",
            own.unwrap_or_default()
        ));
    }
    let saved = [
        (&exploration.found, "to show what failed"),
        (&exploration.slowest, "for the slowest frame"),
        (&exploration.covering, "to reach more"),
    ];
    for (saved, purpose) in saved {
        lines.extend(saved.iter().map(|SavedRuns { path, runs, .. }| {
            format!("{path} has {} {purpose}", count(runs.len(), "run"))
        }));
    }
    lines.iter().map(|line| printable(line)).collect()
}
