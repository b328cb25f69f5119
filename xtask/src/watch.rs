//! `--watch`: does a job again whenever a file in the project is saved.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use camino::Utf8Path;
use notify::{Event, RecursiveMode, Watcher};

use crate::{
    error::{Error, Outcome},
    output,
};

/// An editor's save is several events. They count as one when this long has passed in quiet.
const SETTLE: Duration = Duration::from_millis(100);
/// Our outputs and cargo's, at the top of the project.
const OUTPUT_FOLDERS: [&str; 2] = ["build", "target"];
/// A file that changes in this many runs on end is taken for a tool's output after all.
const MOST_SAVES_IN_A_ROW: usize = 10;

type Events = Receiver<notify::Result<Event>>;

/// Returns only if the project cannot be watched.
pub fn forever(root: &Utf8Path, job: impl Fn()) -> Outcome {
    let unwatchable = |error| Error::io("watch", root, error);
    let (sender, events) = mpsc::channel();
    let mut watcher =
        notify::recommended_watcher(sender).map_err(io::Error::other).map_err(unwatchable)?;
    let root = root.as_std_path();
    let mut history = History::default();
    loop {
        watch_sources(&mut watcher, root).map_err(unwatchable)?;
        job();
        output::print_error("Waiting for a change; Ctrl-C stops.");

        let mut changed = changes_until_quiet(&events, root);
        changed.retain(|path| path.is_file());
        if !history.calls_for_a_repeat(changed) {
            let mut changes = events.iter().map(|event| changed_sources(&event, root));
            history.saved.extend(changes.find(|paths| !paths.is_empty()).unwrap_or_default());
            history.saved.extend(changes_until_quiet(&events, root));
        }
    }
}

/// Tells a save made while the job ran, which must not be missed, from a file that the job's own
/// tools wrote, which must not repeat it for ever.
#[derive(Default)]
struct History {
    /// Files that changed while no job ran, and so are the user's.
    saved: BTreeSet<PathBuf>,
    changed_last_time: BTreeSet<PathBuf>,
    repeats: usize,
}

impl History {
    fn calls_for_a_repeat(&mut self, changed: BTreeSet<PathBuf>) -> bool {
        let is_tools_work = changed.is_subset(&self.changed_last_time);
        let repeats = !is_tools_work || !changed.is_disjoint(&self.saved);
        self.changed_last_time = changed;
        self.repeats = if repeats { self.repeats + 1 } else { 0 };
        // The user may have run the same tools by hand.
        if self.repeats == MOST_SAVES_IN_A_ROW {
            self.saved.clear();
        }
        repeats
    }
}

/// Watches folder by folder, since `target/` and `.git/` can hold more than the system allows.
fn watch_sources(watcher: &mut impl Watcher, root: &Path) -> io::Result<()> {
    watcher.watch(root, RecursiveMode::NonRecursive).map_err(io::Error::other)?;
    for entry in root.read_dir()? {
        let path = entry?.path();
        if path.is_dir() && is_source(&path, root) {
            watcher.watch(&path, RecursiveMode::Recursive).map_err(io::Error::other)?;
        }
    }
    Ok(())
}

fn changes_until_quiet(events: &Events, root: &Path) -> BTreeSet<PathBuf> {
    let mut changed = BTreeSet::new();
    while let Ok(event) = events.recv_timeout(SETTLE) {
        changed.extend(changed_sources(&event, root));
    }
    changed
}

fn changed_sources(event: &notify::Result<Event>, root: &Path) -> Vec<PathBuf> {
    let changes = event.iter().filter(|event| !event.kind.is_access());
    changes.flat_map(|event| &event.paths).filter(|path| is_source(path, root)).cloned().collect()
}

/// Leaves out outputs, hidden files and editors' backups.
fn is_source(path: &Path, root: &Path) -> bool {
    let path = path.strip_prefix(root).unwrap_or(path);
    let mut names = path.iter().map(|name| name.to_string_lossy());
    !OUTPUT_FOLDERS.iter().any(|folder| path.starts_with(folder))
        && !names.any(|name| name.starts_with(['.', '#']) || name.ends_with('~'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often the job is repeated if `path` changes during every run.
    fn repeats(history: &mut History, path: &str) -> usize {
        (0..100).take_while(|_| history.calls_for_a_repeat([path.into()].into())).count()
    }

    #[test]
    fn saves_during_runs_repeat_the_job_and_a_tools_output_does_not() {
        let mut history = History { saved: ["game.s".into()].into(), ..History::default() };
        assert_eq!(repeats(&mut history, "game.o"), 1);
        assert_eq!(repeats(&mut history, "game.o"), 0);
        assert_eq!(repeats(&mut history, "game.s"), MOST_SAVES_IN_A_ROW);
    }
}
