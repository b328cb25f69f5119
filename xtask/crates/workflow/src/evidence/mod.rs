//! The record of what a program did, under `verification/evidence/`.

mod audit;
mod lock;
mod record;
mod strays;

use camino::Utf8PathBuf;
use serde::Deserialize;

pub(crate) use self::lock::Lock;
pub use self::record::EVIDENCE_FORMAT;
use self::record::Record;
pub(crate) use self::strays::stray_records;
use crate::event::{Check, EvidenceState, Verdict};
use crate::examine::Examination;
use crate::forms::parse_json;
use crate::run::{Capture, Gallery};
use crate::{Artifact, Diagnostic, Place, Program, Project, files};

const FOLDER: &str = "verification/evidence";
const RESULTS: &str = "results.json";

/// What a program has just done, and the place where its record is kept.
pub(crate) struct Evidence<'a> {
    project: &'a Project,
    program: &'a Program,
    artifact: &'a Artifact,
    examination: &'a Examination,
    /// Relative to the project.
    folder: Utf8PathBuf,
}

impl<'a> Evidence<'a> {
    pub fn new(
        project: &'a Project,
        program: &'a Program,
        artifact: &'a Artifact,
        examination: &'a Examination,
    ) -> Self {
        let folder = format!("{FOLDER}/{}", program.id()).into();
        Self { project, program, artifact, examination, folder }
    }

    /// Compares with the record. The images of a capture that differs go to `gallery`.
    pub fn verify(&self, gallery: &mut Gallery) -> (EvidenceState, Vec<Verdict>) {
        if !self.project.root().join(self.results()).exists() {
            return (EvidenceState::Absent, Vec::new());
        }
        let verdicts = Lock::shared(self.project).and_then(|_lock| {
            let text = self.project.reader().text(self.results())?;
            self.check_format(&text)?;
            let recorded = parse_json(&self.results(), &text)
                .map_err(|error| error.with_help(self.how_to_record()))?;
            Ok(self.audit(&recorded, gallery))
        });
        let verdicts =
            verdicts.unwrap_or_else(|error| vec![Verdict::of_diagnostic(Check::Evidence, &error)]);
        let differs = verdicts.iter().any(Verdict::is_failure);
        (if differs { EvidenceState::Differs } else { EvidenceState::Agrees }, verdicts)
    }

    /// A capture's file is named after its pixels, so new ones go in beside the old, and the one
    /// rename of `results.json` moves from the old record to the new.
    pub fn record(&self) -> Result<(), Diagnostic> {
        let _lock = Lock::exclusive(self.project)?;
        if let Some(text) = self.project.reader().optional_text(self.results())? {
            self.check_format(&text)?;
        }
        let folder = self.project.root().join(&self.folder);
        let record = self.fresh_record();
        for capture in &self.examination.captures {
            if self
                .capture_difference(capture, &capture.file_name(), &mut Gallery::default())
                .is_some()
            {
                files::write_durable(&folder.join(capture.file_name()), &capture.png)?;
            }
        }
        let json = serde_json::to_string_pretty(&record).expect("a record has only string keys");
        files::write_durable(&folder.join(RESULTS), json + "\n")?;
        for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let is_leftover = Capture::is_file_name(name) || name.starts_with(".tmp");
            if is_leftover && !record.captures.values().any(|kept| kept == name) {
                files::remove(entry.path())?;
            }
        }
        Ok(())
    }

    fn fresh_record(&self) -> Record {
        Record::of(self.program, self.artifact, self.examination)
    }

    /// Refuses a record from a later version, whatever else is in it.
    fn check_format(&self, text: &str) -> Result<(), Diagnostic> {
        #[derive(Deserialize)]
        struct Format {
            format: u32,
        }
        match serde_json::from_str(text) {
            Ok(Format { format }) if format > EVIDENCE_FORMAT => Err(Diagnostic::error(format!(
                "the record has format {format}, and this version reads only format {EVIDENCE_FORMAT}"
            ))
            .at(Place::file(self.results()))
            .with_help("upgrade cargo-retro")),
            _ => Ok(()),
        }
    }

    fn results(&self) -> Utf8PathBuf {
        format!("{}/{RESULTS}", self.folder).into()
    }

    fn how_to_record(&self) -> String {
        let label = &self.program.label;
        format!("if the program is right as it is now, run `cargo retro verify --record {label}`")
    }
}
