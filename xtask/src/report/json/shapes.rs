//! The keys of the JSON reports, in order. A field of the library's types appears in a report only
//! if it is listed here, so those types can change while the format stays.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use retro_workflow::{Diagnostic, Place, Severity, artifact::Sizes, event::*};
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::report::Report;

/// A value as the reports write it.
pub struct Json<'a, T>(pub &'a T);

pub trait Shape {
    fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error>;
}

impl<T: Shape> Serialize for Json<'_, T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.write(to)
    }
}

macro_rules! shape {
    ($type:ty, |$value:ident, $to:ident| $body:expr) => {
        impl Shape for $type {
            fn write<S: Serializer>(&self, $to: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $body
            }
        }
    };
}

/// A key takes the field of its name, or what a function gives: nothing leaves the key out.
macro_rules! objects {
    ($($type:ty { $($key:ident $(= $of:expr)?),* })*) => {$(
        shape!($type, |value, to| {
            let mut object = to.serialize_map(None)?;
            $(if let Some(entry) = objects!(@entry value, $key $(, $of)?) {
                object.serialize_entry(stringify!($key), &entry)?;
            })*
            object.end()
        });
    )*};
    (@entry $value:ident, $key:ident) => { Some(Json(&$value.$key)) };
    (@entry $value:ident, $key:ident, $of:expr) => { $of(&$value.$key) };
}

macro_rules! scalars {
    ($($type:ty),*) => { $(shape!($type, |value, to| value.serialize(to));)* };
}

objects! {
    Report { summary, programs, baselines }
    Summary {
        command, passed, failed, cached, without_evidence, without_baseline, baseline_failures,
        exit_status
    }
    ProgramReport {
        target, name, passed, cached, output, verdicts, runs, costs, comparisons, evidence,
        profile = if_any, manifest = if_any, coverage = if_any, exploration = if_any
    }
    FileCoverage { path, lines }
    LineCoverage { line, runs, branches }
    Exploration {
        frames, seed, starts, buttons, by_runs, with_search, growth, found, found_after, slowest,
        covering
    }
    Reach { lines, branches, places, slowest_frame }
    Share { reached, total }
    Milestone { frames, reached }
    SavedRuns { path, runs }
    Proposal { path, text, machine, symbols }
    Output { path, payload_bytes }
    Verdict { check, status, message, expected, actual, details, place = file_and_line, next, images }
    Image { name, path }
    RunReport { name, frames, frame_cycles, whole_frame, captures }
    Costs { metrics, runs, routines, routine_bytes, causes }
    RunCosts { name, metrics, worst_frame }
    RoutineCosts { entry, metrics, method }
    Comparison { baseline, is_new, changes, grown }
    Change { routine, run, metric, old, new, change, percent, gate }
    Growth { routine, old, new }
    BaselineReport { name, path, recorded_with, programs, new_programs, means, verdicts, overhead, commit = if_any }
    Mean { target, metric, ratio, programs, left_out }
    ProfileReport {
        run, unit, frames, cycles, start_up_cycles, lag_frames, routines, lines, worst_frame, notes
    }
    Entry {
        name, source, bytes, cycles, cycles_per_frame, percent, worst_frame_cycles, start_up_cycles
    }
    SourceLine { file, line, text }
    WorstFrame { frame, cycles, mean_cycles, routines, lines }
    Diagnostic { severity, code, message, place, help }
    Box<Place> { file, line, column, width, source_line }
    Sizes {
        prg_code, prg_occupied, zero_page, ram, oam, collision_map, tree_depth, max_live_temporaries
    }
}

scalars!(bool, u8, u32, u64, usize, f64, &'static str, String, Utf8PathBuf, Amount);
scalars!(Check, Command, EvidenceState, Gate, Metric, Severity, Status);

fn if_any<T>(value: &Option<T>) -> Option<Json<'_, T>> {
    value.as_ref().map(Json)
}

/// A verdict's place has no line if it is a whole file.
fn file_and_line(place: &Option<Place>) -> Option<serde_json::Value> {
    let object = |Place { file, line, .. }: &Place| serde_json::json!({ "file": file, "line": (*line > 0).then_some(line) });
    Some(place.as_ref().map(object).into())
}

impl<T: Shape> Shape for Option<T> {
    fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(Json).serialize(to)
    }
}

impl<T: Shape> Shape for Vec<T> {
    fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.iter().map(Json))
    }
}

impl<K: Serialize, V: Shape> Shape for BTreeMap<K, V> {
    fn write<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter().map(|(key, value)| (key, Json(value))))
    }
}
