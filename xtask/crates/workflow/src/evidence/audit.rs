//! Holding a record against what the program has just done.

use super::Evidence;
use super::record::{Record, differences};
use crate::event::{Check, Place, Verdict};
use crate::run::{Capture, Gallery, Pixels};
use crate::wording::at_most;

/// How many differences in one part of a record are spelled out.
const SHOWN: usize = 6;

impl Evidence<'_> {
    /// A verdict for each part that differs, or one that passes.
    pub(super) fn audit(&self, recorded: &Record, gallery: &mut Gallery) -> Vec<Verdict> {
        let now = self.fresh_record();
        let tools = differences(&recorded.tools, &now.tools);
        let mut results = differences(&recorded.results, &now.results);
        let mut costs = differences(&recorded.costs, &now.costs);
        let mut provenance = differences(&recorded.provenance, &now.provenance);
        let mut supplied = differences(&recorded.supplied, &now.supplied);
        // Another version may measure more, or reword its own files. The same one has no such excuse.
        if tools.is_empty() || !recorded.is_intact() {
            results.append(&mut costs);
            provenance.append(&mut supplied);
        }
        let mut verdicts = Vec::new();
        if !recorded.is_intact() {
            provenance.extend_from_slice(&tools);
            verdicts.push(failure("the record was edited: its seal does not match its content"));
        }
        let parts = [
            ("the code differs from the record", differences(&recorded.code, &now.code)),
            ("the results differ from the record", results),
            ("the provenance differs from the record", provenance),
        ];
        for (message, lines) in parts.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            verdicts.push(failure(message).with_details(at_most(SHOWN, lines)));
        }
        verdicts.extend(self.audit_captures(recorded, &now, gallery));

        match verdicts.last_mut() {
            Some(last) => {
                last.place = Some(Place::file(self.results()));
                last.next = Some(self.how_to_record());
            }
            None if tools.is_empty() => {
                verdicts.push(Verdict::passed(
                    Check::Evidence,
                    format!("it agrees with {}", self.results()),
                ));
            }
            None => verdicts.push(
                Verdict::note(
                    Check::Evidence,
                    "other tool versions give the recorded payload and results",
                )
                .with_details(at_most(SHOWN, tools.into_iter().chain(costs).chain(supplied))),
            ),
        }
        verdicts
    }

    fn audit_captures(
        &self,
        recorded: &Record,
        now: &Record,
        gallery: &mut Gallery,
    ) -> Vec<Verdict> {
        let kept = self.examination.captures.iter().filter_map(|capture| {
            let Some(file) = recorded.captures.get(&capture.name) else {
                return Some(failure(format!(
                    "the capture `{}` is not in the record",
                    capture.name
                )));
            };
            self.capture_difference(capture, file, gallery)
        });
        let gone = recorded.captures.keys().filter(|name| !now.captures.contains_key(*name));
        kept.chain(
            gone.map(|name| failure(format!("the recorded capture `{name}` is no longer made"))),
        )
        .collect()
    }

    /// What is wrong with `file` as the record of this capture, if anything is.
    pub(super) fn capture_difference(
        &self,
        capture: &Capture,
        file: &str,
        gallery: &mut Gallery,
    ) -> Option<Verdict> {
        let differs = |why: &str| {
            failure(format!("the capture `{}` differs from the record: {why}", capture.name))
        };
        let misnamed = (file != capture.file_name())
            .then(|| differs(&format!("it is {}, recorded as {file}", capture.file_name())));
        // An edited record must not lead to a file elsewhere.
        if !Capture::is_file_name(file) {
            return misnamed;
        }
        let path = format!("{}/{file}", self.folder);
        let png = match self.project.reader().bytes(&path) {
            Ok(png) if png == capture.png => return misnamed,
            Ok(png) => png,
            Err(error) => return Some(differs(&error.message)),
        };
        match (Pixels::decode(&png), Pixels::decode(&capture.png)) {
            (Ok(expected), Ok(actual)) => {
                let Some(difference) = actual.difference_from(&expected) else { return misnamed };
                let images = gallery.add_difference(&capture.name, &expected, &actual, &difference);
                Some(Verdict { images, ..differs(&difference.summary) })
            }
            (Err(why), _) | (_, Err(why)) => Some(differs(&format!("cannot use `{path}`: {why}"))),
        }
    }
}

fn failure(message: impl Into<String>) -> Verdict {
    Verdict::failed(Check::Evidence, message)
}
