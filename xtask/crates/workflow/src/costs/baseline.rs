//! Reading a baseline: `verification/baselines/NAME.toml`.

use std::collections::BTreeMap;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use serde::de::{self, IgnoredAny, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use crate::event::{Amount, Metric, Metrics};
use crate::{Diagnostic, Located, Place, Program, Project, check_name, parse_toml};

/// The format that this version writes. It reads the earlier ones too: 2 only adds `runs`.
pub const BASELINE_FORMAT: u32 = 2;

#[derive(Debug)]
pub(crate) struct Baseline {
    pub name: String,
    /// Relative to the project. It is empty for a revision, which has a `commit` instead.
    pub path: Utf8PathBuf,
    pub commit: Option<String>,
    pub recorded_with: Option<String>,
    format: Option<u32>,
    /// Whether a cost above its figure fails. If not, the comparison is only shown.
    pub is_gated: bool,
    /// What each program costs here that its figures leave out.
    pub overhead: BTreeMap<Metric, Amount>,
    /// By a program's name, or by `TARGET/NAME`.
    pub programs: IndexMap<Located<String>, Entry>,
}

/// What one program cost.
#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub source_sha256: Option<String>,
    pub metrics: BTreeMap<Metric, Amount>,
    pub runs: IndexMap<String, BTreeMap<Metric, Amount>>,
    pub routines: IndexMap<String, BTreeMap<Metric, Amount>>,
    pub routine_bytes: BTreeMap<String, u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Option<IgnoredAny>,
    recorded_with: Option<String>,
    gated: Option<bool>,
    overhead: Option<Located<BTreeMap<Metric, Amount>>>,
    #[serde(default)]
    programs: IndexMap<Located<String>, Entry>,
    end: Option<IgnoredAny>,
}

/// Read first and alone, since a newer format may have keys that this version would refuse.
#[derive(Deserialize)]
struct Format {
    format: Option<Located<u32>>,
}

impl Baseline {
    pub fn path(name: &str) -> Result<Utf8PathBuf, Diagnostic> {
        check_name(name)?;
        Ok(format!("verification/baselines/{name}.toml").into())
    }

    pub fn load(project: &Project, name: &str) -> Result<Self, Diagnostic> {
        let path = Self::path(name)?;
        let text = project.reader().text(&path).map_err(|error| match error.help {
            Some(_) => error,
            None => error.with_help(format!("record it with `cargo retro bench --record {name}`")),
        })?;
        Self::parse(name, &path, &text)
    }

    pub(super) fn parse(name: &str, path: &Utf8Path, text: &str) -> Result<Self, Diagnostic> {
        let format = parse_toml::<Format>(path, text)?.format;
        if let Some(format) =
            format.as_ref().filter(|it| !(1..=BASELINE_FORMAT).contains(&it.value))
        {
            let message = format!(
                "baseline {name} has format {format}, and this version reads formats 1 to {BASELINE_FORMAT}"
            );
            return Err(format.error(message).with_help("upgrade cargo-retro"));
        }
        let File { recorded_with, gated, overhead, programs, end, .. } = parse_toml(path, text)?;
        let baseline = Self {
            name: name.to_owned(),
            path: path.to_owned(),
            commit: None,
            recorded_with,
            format: format.map(|it| it.value),
            is_gated: gated.unwrap_or(true),
            overhead: overhead.as_ref().map(|it| it.value.clone()).unwrap_or_default(),
            programs,
        };
        if let Some(overhead) = overhead.filter(|_| baseline.is_ours()) {
            let message = "recorded figures leave nothing out, so `overhead` would hide growth";
            return Err(overhead.error(message).with_help("take it out of the baseline"));
        }
        if baseline.programs.is_empty() || (baseline.is_ours() && end.is_none()) {
            let lacks = if baseline.programs.is_empty() { "programs" } else { "`[end]`" };
            return Err(Diagnostic::error(format!(
                "baseline {name} is cut short: it has no {lacks}"
            ))
            .at(Place::line(path, text, text.lines().count() as u32))
            .with_help("restore the file, or delete it and record it again"));
        }
        let is_bare = |entry: &Entry| {
            entry.metrics.is_empty() && entry.runs.is_empty() && entry.routines.is_empty()
        };
        match baseline.programs.iter().find(|(_, entry)| is_bare(entry)) {
            Some((program, _)) => {
                Err(program.error(format!("`{program}` has no costs to compare")))
            }
            None => Ok(baseline),
        }
    }

    /// One that no file holds.
    pub(super) fn unstored(
        name: &str,
        commit: &str,
        programs: IndexMap<Located<String>, Entry>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            path: Utf8PathBuf::new(),
            commit: Some(commit.to_owned()),
            recorded_with: None,
            format: None,
            is_gated: true,
            overhead: BTreeMap::new(),
            programs,
        }
    }

    /// One of today's costs, counted as this baseline counts it.
    pub fn net(&self, metrics: &Metrics, metric: Metric) -> Option<Amount> {
        Some((*metrics.get(&metric)?)? - self.overhead.get(&metric).copied().unwrap_or_default())
    }

    /// Its file, if it has one.
    pub fn place(&self) -> Option<Place> {
        self.commit.is_none().then(|| Place::file(&self.path))
    }

    /// Whether this tool recorded it, and so may record over it.
    pub fn is_ours(&self) -> bool {
        self.recorded_with.as_ref().is_some_and(|tool| tool.starts_with(crate::TOOL_NAME))
    }

    pub fn entry(&self, program: &Program) -> Option<&Entry> {
        let by_name = || self.programs.get(program.name.as_str());
        self.programs.get(program.id().as_str()).or_else(by_name)
    }

    /// The keys that name no program of the project.
    pub fn strays(&self, project: &Project) -> Vec<&Located<String>> {
        let keys = project.programs().flat_map(|program| [program.id(), program.name.to_string()]);
        let known: std::collections::HashSet<_> = keys.collect();
        self.programs.keys().filter(|key| !known.contains(key.as_str())).collect()
    }

    /// A line for a metric that may have grown only because format 1 measured less of it.
    pub fn other_method(&self, metric: Metric) -> Option<String> {
        let left_out = match metric {
            Metric::PayloadBytes => "all but one block of a tape that was not packaged here",
            _ if metric.is_about_frames() => "any work after a frame's first wait",
            _ => return None,
        };
        (self.format == Some(1)).then(|| format!("a baseline of format 1 leaves out {left_out}"))
    }

    pub fn how_to_accept(&self) -> String {
        match self.is_ours() {
            true => {
                format!("if the change is meant, run `cargo retro bench --record {}`", self.name)
            }
            false => "if the change is meant, give the metric a `tolerance`".into(),
        }
    }
}

/// A key of an entry. Most are metrics, and serde's `flatten` would lose a wrong one's line.
#[derive(Deserialize)]
#[serde(try_from = "String")]
enum Key {
    Source,
    Runs,
    Routines,
    RoutineBytes,
    Metric(Metric),
}

impl TryFrom<String> for Key {
    type Error = de::value::Error;

    fn try_from(key: String) -> Result<Self, Self::Error> {
        Ok(match key.as_str() {
            "source_sha256" => Self::Source,
            "runs" => Self::Runs,
            "routines" => Self::Routines,
            "routine_bytes" => Self::RoutineBytes,
            _ => Self::Metric(Metric::deserialize(key.into_deserializer())?),
        })
    }
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> de::Visitor<'de> for Entry {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of costs")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut table: A) -> Result<Self, A::Error> {
        while let Some(key) = table.next_key()? {
            match key {
                Key::Source => self.source_sha256 = Some(table.next_value()?),
                Key::Runs => self.runs = table.next_value()?,
                Key::Routines => self.routines = table.next_value()?,
                Key::RoutineBytes => self.routine_bytes = table.next_value()?,
                Key::Metric(metric) => _ = self.metrics.insert(metric, table.next_value()?),
            }
        }
        Ok(self)
    }
}
