//! Results kept under `build/.cache`, each with the state of the disk that it came from. That folder
//! is the tool's own, so its files need no ledger.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Dependencies, Program, Project, files, stamps::RUNNING_TOOL};

/// One program's latest result of one kind. It is found again only while the program's manifest
/// entry, the running tool and every dependency are unchanged.
#[derive(Debug)]
pub struct Slot<'a> {
    project: &'a Project,
    path: Utf8PathBuf,
    /// Absent when nothing may be cached.
    key: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    key: String,
    dependencies: Dependencies,
    /// Outputs are not flushed to the disk, so a crash can leave a damaged entry.
    checksum: u32,
}

impl<'a> Slot<'a> {
    /// `kind` is a plain word such as `verify`. `options` is whatever else changes the result.
    pub fn new(project: &'a Project, program: &Program, kind: &str, options: &str) -> Self {
        let path = project.build_dir().join(format!(".cache/{}.{kind}", program.id()));
        let tool = RUNNING_TOOL.as_ref().filter(|_| project.caches());
        let runs_a_tool = program.route.timeout_seconds().is_some();
        let key = tool.map(|tool| {
            let surroundings = if runs_a_tool { project.surroundings() } else { "" };
            files::sha256(format!("{tool}\n{}\n{options}\n{surroundings}", program.identity))
        });
        Self { project, path, key }
    }

    /// The answer to a question that holds all that the answer depends on, whichever program asks.
    pub fn of_question(project: &'a Project, question: &[u8]) -> Self {
        let name = files::sha256(question);
        let path = project.build_dir().join(format!(".cache/.answers/{name}"));
        let tool = RUNNING_TOOL.as_ref().filter(|_| project.caches());
        Self { project, path, key: tool.map(|tool| format!("{tool}\n{name}")) }
    }

    pub fn get<T: DeserializeOwned>(&self) -> Option<T> {
        let key = self.key.as_ref()?;
        let entry = files::read(&self.path).ok()?;
        let (header, value) = postcard::take_from_bytes::<Header>(&entry).ok()?;
        let current = header.key == *key
            && header.checksum == crc32fast::hash(value)
            && header.dependencies.are_current(self.project.root());
        current.then(|| postcard::from_bytes(value).ok())?
    }

    /// Keeps a result if it can. One that cannot be kept is only worked out again.
    pub fn put<T: Serialize>(&self, dependencies: &Dependencies, value: &T) {
        let entry = || {
            let key = self.key.clone().filter(|_| dependencies.are_complete())?;
            let value = postcard::to_stdvec(value).ok()?;
            let checksum = crc32fast::hash(&value);
            let header = Header { key, dependencies: dependencies.clone(), checksum };
            Some([postcard::to_stdvec(&header).ok()?, value].concat())
        };
        // A file system may wait for the disk before it lets one file replace another.
        _ = files::remove(&self.path);
        _ = entry().map(|entry| files::write_atomic(&self.path, entry));
    }
}
