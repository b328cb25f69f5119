//! From what a machine reached to the lines and branches of the source.

mod basic;
mod code;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use retro_machines::Site;
use retro_search::Mark;

use crate::artifact::Probed;
use crate::event::{FileCoverage, LineCoverage};
use crate::{Artifact, Language, Project, files};

/// What shows that each line and each branch direction was reached.
pub(crate) struct Map<'a> {
    artifact: &'a Artifact,
    /// By their position in the artifact's. Those that are not the project's own have no text.
    files: Vec<(Utf8PathBuf, Option<String>)>,
    /// By file and line.
    lines: BTreeMap<(u32, u32), Signs>,
}

/// Of one line.
#[derive(Default)]
struct Signs {
    /// Any of these will do.
    reached: Vec<Mark>,
    branches: Vec<Vec<Mark>>,
}

impl<'a> Map<'a> {
    pub fn new(project: &Project, artifact: &'a Artifact, probed: &Probed) -> Self {
        let mut reader = project.reader();
        let files = artifact.files.iter().map(|path| {
            let full = project.root().join(path);
            let is_own = !full.starts_with(project.build_dir()) && files::read(&full).is_ok();
            (path.clone(), reader.text(path).ok().filter(|_| is_own))
        });
        let mut map = Self { artifact, files: files.collect(), lines: BTreeMap::new() };
        match artifact.language {
            Language::Basic => map.add_basic(),
            _ => map.add_code(),
        }
        map.add_probes(probed);
        let files = &map.files;
        map.lines.retain(|(file, _), _| files.get(*file as usize).is_some_and(|it| it.1.is_some()));
        map
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Those of the marks that `earlier` lacks and that a report would show. With no lines, all.
    pub fn news(&self, marks: &[Mark], earlier: &BTreeSet<Mark>) -> BTreeSet<Mark> {
        let earlier = self.as_mapped(earlier);
        let is_missed = |marks: &[Mark]| !marks.iter().any(|mark| earlier.contains(mark));
        let missed = self.lines.values().flat_map(|signs| {
            let line = signs.reached.iter().filter(|_| is_missed(&signs.reached));
            line.chain(signs.branches.iter().flatten())
        });
        let missed: BTreeSet<_> = missed.collect();
        let is_new = |mark: &Mark| {
            let mark = self.as_linked(*mark);
            !earlier.contains(&mark) && (self.is_empty() || missed.contains(&mark))
        };
        marks.iter().copied().filter(is_new).collect()
    }

    /// The files that have code, given what each run reached.
    pub fn report(&self, runs: &[&BTreeSet<Mark>]) -> Vec<FileCoverage> {
        let runs: Vec<_> = runs.iter().map(|marks| self.as_mapped(marks)).collect();
        let reaching = |marks: &[Mark]| {
            runs.iter().filter(|run| marks.iter().any(|mark| run.contains(mark))).count() as u32
        };
        let files = (0..).zip(&self.files).filter_map(|(file, (path, text))| {
            let lines = self.lines.range((file, 0)..(file + 1, 0)).map(|((_, line), signs)| {
                let ways = |ways: &Vec<Mark>| ways.iter().map(|way| reaching(&[*way])).collect();
                let branches = signs.branches.iter().map(ways).collect();
                LineCoverage { line: *line, runs: reaching(&signs.reached), branches }
            });
            Some(FileCoverage { path: path.clone(), lines: lines.collect(), text: text.clone()? })
        });
        let files: Vec<_> = files.filter(|file| !file.lines.is_empty()).collect();
        FileCoverage::merged(&files)
    }

    /// They know better than the instructions, in the files that have any.
    fn add_probes(&mut self, probed: &Probed) {
        let files: BTreeSet<_> = probed.lines.iter().map(|((file, _), _)| file).collect();
        self.lines.retain(|(file, _), _| !files.contains(file));
        let mark = |probe: &u16| Mark::Site(Site::Probe(*probe));
        for (line, probe) in &probed.lines {
            self.lines.entry(*line).or_default().reached.push(mark(probe));
        }
        for (line, ways) in &probed.branches {
            self.lines.entry(*line).or_default().branches.push(ways.iter().map(mark).collect());
        }
    }

    fn as_mapped(&self, marks: &BTreeSet<Mark>) -> BTreeSet<Mark> {
        marks.iter().map(|mark| self.as_linked(*mark)).collect()
    }
}
