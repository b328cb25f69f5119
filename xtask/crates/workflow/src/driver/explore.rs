//! `explore`: letting the tool play each program.

use retro_search::{Effort, Options};

use super::job::add_build;
use super::{Sink, Stream};
use crate::event::{Check, Command, Event, ProgramReport, Summary, Verdict};
use crate::explore::{self, Quest};
use crate::{Diagnostics, Project, Selection};

/// How long to search, and for what.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ExploreOptions {
    /// The frames to play in each program, by all shards together. The default goes by how hard
    /// the program works, and is for each shard.
    pub frames: Option<u64>,
    /// Another seed gives another search.
    pub seed: u64,
    /// Stop at the first failure.
    pub fail_fast: bool,
    /// Also save a few runs that reach what the written ones miss.
    pub cover: bool,
    /// Press buttons at random and learn nothing, for comparison.
    pub blind: bool,
}

/// Searches each program in turn, on every core. A shard is a part of each search, and not some of
/// the programs.
pub fn explore(
    project: &Project,
    selection: &Selection,
    options: &ExploreOptions,
    sink: Sink,
) -> Result<Summary, Diagnostics> {
    let programs = project.select(&Selection { shard: None, ..selection.clone() })?;
    let (shard, shards) = selection.shard.map_or((0, 1), |it| (it.index as u64, it.count as u64));
    let effort = options.frames.map_or(Effort::Usual, |it| Effort::Steps(it.div_ceil(shards)));
    let quest = Quest {
        options: Options {
            effort,
            seed: options.seed.wrapping_mul(shards).wrapping_add(shard),
            stops_early: options.fail_fast,
            is_blind: options.blind,
            leads: Vec::new(),
        },
        covers: options.cover,
    };
    let mut stream = Stream::start(Command::Explore, programs.len(), sink);
    for program in programs {
        let mut report = ProgramReport::new(program);
        let (removed, built) =
            (explore::remove_old(project, program), crate::build(project, program));
        let mut progress = |it: retro_search::Progress| {
            let (percent, frames, failures) = (it.percent, it.steps, it.findings);
            (stream.sink)(Event::Searching { percent, frames, failures });
        };
        let explored = removed.and_then(|()| match add_build(&mut report, &built) {
            Some(artifact) => {
                explore::explore((project, program, artifact), &quest, &mut progress, &mut report)
            }
            None => Ok(()),
        });
        report.verdicts.extend(explored.err().map(|it| Verdict::of_diagnostic(Check::Output, &it)));
        report.cached = false;
        stream.program(report);
    }
    Ok(stream.finish())
}
