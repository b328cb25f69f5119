//! A built program, with everything else that its runs need.

use std::collections::{HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use retro_machines::spectrum::Rom;
use retro_machines::spectrum::basic::PROGRAM_START;
use retro_machines::{Fault, Location, Measurements, Model, Probes, Reserved, Variation};

use super::movie::Movie;
use super::picture::Pixels;
use super::trace::{Checkpoint, Trace};
use super::{Played, Watcher, reserved};
use crate::Place;
use crate::artifact::Probed;
use crate::event::{Check, Finding, Status, Verdict};
use crate::manifest::{Action, Case, CaseTable, Plan, check_length};
use crate::{Artifact, Diagnostic, Program, Project, Reader};

/// How many faults of one run are spelled out.
const SHOWN: usize = 10;

pub(crate) struct Stage<'a> {
    pub(super) project: &'a Project,
    pub program: &'a Program,
    pub artifact: &'a Artifact,
    /// The ROM that is built into the machine, if it has one.
    pub rom: Option<Rom>,
    /// Has read whatever the results depend on.
    pub reader: Reader,
    /// Empty, until a command that wants it has built it.
    pub probed: Probed,
    pub(super) variables: Vec<Reserved>,
    pictures: HashMap<Utf8PathBuf, Vec<u8>>,
    /// By the name of the run.
    pub(super) traces: HashMap<String, Vec<Checkpoint>>,
    pub(super) movies: HashMap<String, Movie>,
}

/// What to do in one play of a run, besides its plan.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub probes: &'a Probes,
    pub cases: Option<(&'a CaseTable, &'a [Case])>,
    pub variation: &'a Variation,
}

impl<'a> Stage<'a> {
    /// Reads the ROM, and the traces, movies and pictures that the plans name.
    pub fn new(
        project: &'a Project,
        program: &'a Program,
        artifact: &'a Artifact,
        plans: &[Plan],
    ) -> Result<Self, Diagnostic> {
        let mut reader = project.reader();
        reader.depend_on(&artifact.dependencies);
        let stock = program.machine.system_rom.map(|stock| stock());
        let rom = match (&project.target_of(program).rom, stock) {
            (Some(path), Some(stock)) => {
                let bytes = reader.bytes(path.as_str()).map_err(|error| path.blame(error))?;
                let own = stock.replaced_by(&bytes);
                Some(own.map_err(|error| path.error(format!("`{path}`: {error}")))?)
            }
            (_, stock) => stock,
        };
        let (mut pictures, mut traces) = (HashMap::new(), HashMap::new());
        let mut movies = HashMap::new();
        // A run that is played for itself has all its checks, so it comes first.
        let mut seen = HashSet::new();
        let all = plans.iter().chain(plans.iter().flat_map(|plan| &plan.earlier));
        for plan in all.filter(|plan| seen.insert(&plan.name)) {
            if let Some(path) = plan.movie {
                let text = reader.text(path.as_str()).map_err(|error| path.blame(error))?;
                let movie = Movie::parse(path.as_ref(), &text, program.machine.model())?;
                movies.insert(plan.name.clone(), movie);
            }
            for (action, at) in &plan.actions {
                if let Action::Picture(path) = action {
                    let png = reader.bytes(path).map_err(|error| at.blame(error))?;
                    pictures.insert(path.to_path_buf(), png);
                }
            }
            if let Some(path) = plan.trace {
                let trace = read_trace(
                    &mut reader,
                    Utf8Path::new(path.as_str()),
                    plan,
                    program.machine.model(),
                );
                traces.insert(plan.name.clone(), trace.map_err(|error| path.blame(error))?);
            }
        }
        let variables = reserved::variables(artifact);
        let probed = Probed::default();
        Ok(Self {
            project,
            program,
            artifact,
            rom,
            reader,
            probed,
            variables,
            pictures,
            traces,
            movies,
        })
    }

    /// Plays a run with all its checks, and reports the faults that the program does not allow.
    pub fn verify(
        &self,
        plan: &Plan,
        probes: &Probes,
        cases: Option<(&CaseTable, &[Case])>,
    ) -> Played {
        let setting = Setting { probes, cases, variation: &Variation::default() };
        let mut played = self.play_with(plan, setting, None);
        played.faults.extend(self.dependences(plan, setting, &played));
        self.report_faults(plan, &mut played);
        if played.verdicts.iter().all(|verdict| verdict.status == Status::Note) {
            let message = format!("{} ran to its end, in frame {}", plan.name, played.frames);
            played.verdicts.push(Verdict::passed(Check::Arrival, message));
        }
        played
    }

    /// Plays a run once, to look at it.
    pub fn play(&self, plan: &Plan, probes: &Probes, watcher: Option<Watcher>) -> Played {
        let setting = Setting { probes, cases: None, variation: &Variation::default() };
        let mut played = self.play_with(plan, setting, watcher);
        self.report_faults(plan, &mut played);
        played
    }

    /// Plays a run again, to charge the work that was `measured` to its instructions.
    pub fn profile(&self, plan: &Plan, measured: &Measurements) -> Measurements {
        let probes = Probes { profile: Some(measured.timeline.clone()), ..Probes::default() };
        self.play(plan, &probes, None).measurements
    }

    fn report_faults(&self, plan: &Plan, played: &mut Played) {
        let faults = played.faults.iter().filter(|fault| !self.program.allows(fault.kind));
        let mut seen = HashMap::new();
        for fault in faults {
            let of_this_kind = seen.entry(fault.kind).or_insert(0);
            *of_this_kind += 1;
            if *of_this_kind > SHOWN {
                continue;
            }
            let (kind, advice) = (fault.kind.name(), fault.kind.advice());
            let at = fault.location.map(|at| format!("at {}, ", self.artifact.describe(at)));
            let status = if fault.kind.fails() { Status::Failed } else { Status::Note };
            let finding =
                if fault.kind.blames_the_model() { Finding::WrongModel } else { Finding::Other };
            played.verdicts.push(
                Verdict {
                    finding,
                    ..Verdict::new(Check::Fault, status, format!("{kind}: {fault}"))
                }
                .with_detail(format!(
                    "{}in frame {} of {}",
                    at.unwrap_or_default(),
                    fault.frame,
                    plan.name
                ))
                .at(self.source_of(fault).unwrap_or_else(|| (&plan.place).into()))
                .with_next(format!(
                    "{advice}; if it is meant, add `allow = [\"{kind}\"]` to the program"
                )),
            );
        }
    }

    /// A note of what the probes could not see in these runs.
    pub fn blind_spot<'p>(
        &self,
        runs: impl IntoIterator<Item = (&'p Plan<'p>, &'p Played)>,
    ) -> Option<Verdict> {
        let note = |message: String| Verdict::note(Check::Fault, message).at(&self.program.name);
        if let Some(obstacle) = &self.probed.obstacle {
            let note = note(
                "array indexes are not checked, and lines are as the optimiser left them".into(),
            );
            return Some(note.with_detail(format!("with probes, {obstacle}")));
        }
        runs.into_iter().find_map(|(plan, played)| {
            let frame = played.measurements.twin_lost_in?.saturating_sub(played.origin);
            let message =
                format!("indexes and lines are not watched after frame {frame} of {}", plan.name);
            Some(
                note(message)
                    .with_detail("there the probed build stops doing what the real one does"),
            )
        })
    }

    fn source_of(&self, fault: &Fault) -> Option<Place> {
        if let Some(&(file, line)) = fault.probe.and_then(|probe| self.probed.indexes.get(&probe)) {
            return Some(Place::line(self.artifact.files.get(file as usize)?, "", line));
        }
        let in_listing = fault.basic_line.and_then(|(line, _)| self.address_of_basic_line(line));
        let at = in_listing.map(Location::from).or(fault.location)?;
        let (file, line) = self.artifact.source_at(at)?;
        Some(Place::line(file, "", line))
    }

    /// Each line of a listing starts with its number, high byte first, and then its length.
    pub fn address_of_basic_line(&self, number: u16) -> Option<u16> {
        let crate::artifact::Payload::Basic { bytes } = &self.artifact.payload else { return None };
        let mut offset = 0;
        loop {
            let [high, low, length @ ..] = *bytes.get(offset..)?.first_chunk::<4>()?;
            if u16::from_be_bytes([high, low]) == number {
                return PROGRAM_START.checked_add(offset as u16);
            }
            offset += 4 + usize::from(u16::from_le_bytes(length));
        }
    }

    pub fn model(&self) -> Model {
        self.program.machine.model()
    }

    /// A label, or a Pascal routine.
    pub fn label(&self, name: &str) -> Result<Location, Diagnostic> {
        let address =
            self.artifact.address(name).ok_or_else(|| self.artifact.unknown_symbol(name))?;
        // Only a routine's place in the image tells it from those at its address in other banks.
        let routine = self.artifact.routine(name).filter(|routine| routine.address == address);
        Ok(routine.map_or(self.artifact.in_bank_of(name, address), |routine| routine.location()))
    }

    pub(super) fn expected_picture(&self, path: &Utf8Path) -> Result<Pixels, Diagnostic> {
        Pixels::decode(self.pictures.get(path).map_or(&[], Vec::as_slice))
            .map_err(|why| Diagnostic::error(format!("cannot use `{path}`: {why}")))
    }
}

fn read_trace(
    reader: &mut Reader,
    path: &Utf8Path,
    plan: &Plan,
    model: Model,
) -> Result<Vec<Checkpoint>, Diagnostic> {
    let trace: Trace = crate::forms::parse_json(path, &reader.text(path)?)?;
    let mut checkpoints = trace.checkpoints.0;
    if let Some(parts) = plan.trace_parts {
        checkpoints.iter_mut().for_each(|checkpoint| checkpoint.keep(parts));
    }
    checkpoints.retain(|checkpoint| !checkpoint.is_empty());
    let last = checkpoints
        .last()
        .ok_or_else(|| Diagnostic::error(format!("`{path}` has nothing to compare")))?;
    check_length(last.frame, model).map_err(Diagnostic::error)?;
    Ok(checkpoints)
}
