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

type Events = Receiver<notify::Result<Event>>;

/// Returns only if the project cannot be watched.
pub fn forever(root: &Utf8Path, job: impl Fn()) -> Outcome {
    let unwatchable = |error| Error::io("watch", root, error);
    let (sender, events) = mpsc::channel();
    let mut watcher =
        notify::recommended_watcher(sender).map_err(io::Error::other).map_err(unwatchable)?;
    let root = root.as_std_path();
    let mut written_last_time = BTreeSet::new();
    loop {
        watch_sources(&mut watcher, root).map_err(unwatchable)?;
        job();
        output::print_error("Waiting for a change; Ctrl-C stops.");

        // A file that changed meanwhile was either saved by the user or written by the job's own
        // tools. Only the second kind changes again when the job is repeated.
        let mut written = changes_until_quiet(&events, root);
        written.retain(|path| path.is_file());
        if written.is_subset(&written_last_time) {
            events.iter().find(|event| !changed_sources(event, root).is_empty());
            changes_until_quiet(&events, root);
        }
        written_last_time = written;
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
