//! The search: rounds of jobs, each round planned on all that the earlier ones found.

use std::collections::{BTreeSet, VecDeque};

use fastrand::Rng;
use rayon::prelude::*;
use retro_machines::Cpu;

use crate::archive::Archive;
use crate::census::Census;
use crate::controls::Controls;
use crate::job::{Job, Tactic, Yield};
use crate::merit::kept_after;
use crate::planner::{Plan, Planner, Venture};
use crate::route::Spot;
use crate::snapshots::Snapshots;
use crate::trial::{Knowledge, Trial};
use crate::{Game, Held, Mark, Script, Trouble};

/// A round learns nothing from itself, so it is small until much is known.
const JOBS_IN_A_ROUND: std::ops::RangeInclusive<u64> = 4..=32;
const STEPS_PER_JOB_IN_A_ROUND: u64 = 16_000;
const MAX_TRIPS_OF_A_JOB: u64 = 1 << 16;
/// A try that reaches this much new code is worth playing on from.
const MARKS_OF_NEW_GROUND: usize = 24;
/// One bug can show at many places.
const MAX_FINDINGS_OF_A_KIND: usize = 3;
/// The usual effort is this many steps of a program that does nothing. A step that is all work
/// counts as several, as it takes that much longer to emulate.
const USUAL_STEPS: u64 = 800_000;

fn weight_of_a_busy_step(cpu: Cpu) -> u64 {
    match cpu {
        Cpu::Mos6502 => 16,
        Cpu::Z80 => 8,
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub effort: Effort,
    pub seed: u64,
    /// Plays that people wrote. The search follows them first, and may leave them anywhere.
    pub leads: Vec<Script>,
    /// Whether to stop at the first finding.
    pub stops_early: bool,
    /// Whether to press buttons at random from the starts, to have something to compare with.
    pub is_blind: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub enum Effort {
    /// About a minute of one core.
    #[default]
    Usual,
    /// The round that passes this many steps is the last.
    Steps(u64),
}

#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub steps: u64,
    pub percent: u8,
    pub marks: usize,
    pub findings: usize,
}

pub struct Outcome {
    pub steps: u64,
    pub findings: Vec<Finding>,
    /// The cycles of the slowest frame, and a play that ends soon after it.
    pub slowest: Option<(u64, Script)>,
    /// The buttons that the program reads, and those of them that were seen to do something.
    pub polled: Held,
    pub heeded: Held,
    /// The steps that the usual effort comes to in this game.
    pub usual_steps: u64,
    /// After each round that reached more, the steps so far and the length of [`Self::marks`].
    pub growth: Vec<(u64, usize)>,
    /// The addresses of the variables that tell one state of the game from another.
    pub(crate) telling: Vec<u16>,
    pub(crate) archive: Archive,
}

pub struct Finding {
    pub trouble: Trouble,
    pub script: Script,
    /// The steps that the search had taken when it first met it.
    pub after: u64,
}

impl Outcome {
    /// What was reached, in that order.
    pub fn marks(&self) -> &[Mark] {
        &self.archive.marks
    }
}

/// Plays the game, and tells `progress` of each round.
pub fn search(game: &Game, options: &Options, progress: &mut dyn FnMut(Progress)) -> Outcome {
    let mut search = Search::new(game, options);
    loop {
        let jobs = search.plan_round();
        if jobs.is_empty() {
            break;
        }
        let (archive, roles, controls) = (&search.archive, &search.census.roles, &search.controls);
        let knowledge = Knowledge { game, archive, roles, controls };
        let work = |(venture, job): (_, Job)| (venture, job.work(knowledge));
        let yields: Vec<_> = jobs.into_par_iter().with_max_len(1).map(work).collect();
        search.learn(yields);
        let (steps, percent) = (search.steps, search.percent());
        let (marks, findings) = (search.archive.marks.len(), search.findings.len());
        progress(Progress { steps, percent, marks, findings });
        if percent == 100 || options.stops_early && findings > 0 {
            break;
        }
    }
    search.finish()
}

struct Search<'a> {
    game: &'a Game<'a>,
    options: &'a Options,
    rng: Rng,
    archive: Archive,
    census: Census,
    controls: Controls,
    snapshots: Snapshots,
    /// Jobs that come before any choice.
    agenda: VecDeque<(Spot, Tactic)>,
    planner: Planner,
    silences: BTreeSet<u64>,
    /// Where the program fell silent in a new way, until it has been waited for.
    vigils: VecDeque<Spot>,
    jobs: u64,
    steps: u64,
    vigil_steps: u64,
    cycles: u64,
    findings: Vec<(Trouble, Spot, u64)>,
    slowest: Option<(u64, Spot)>,
    growth: Vec<(u64, usize)>,
}

impl<'a> Search<'a> {
    fn new(game: &'a Game, options: &'a Options) -> Self {
        let openings =
            || [Tactic::Sweep, Tactic::Wander].into_iter().take(2 - usize::from(options.is_blind));
        let starts =
            (0..game.starts()).flat_map(|index| openings().map(move |it| (Spot::start(index), it)));
        let leads = options.leads.iter().filter(|_| !options.is_blind);
        let leads = leads.map(|it| (Spot::start(it.start), Tactic::Follow(it.inputs.clone())));
        Self {
            game,
            options,
            rng: Rng::with_seed(options.seed),
            archive: Archive::default(),
            census: Census::default(),
            controls: Controls::default(),
            snapshots: Snapshots::default(),
            agenda: leads.chain(starts).collect(),
            planner: Planner::default(),
            silences: BTreeSet::new(),
            vigils: VecDeque::new(),
            jobs: 0,
            steps: 0,
            vigil_steps: 0,
            cycles: 0,
            findings: Vec::new(),
            slowest: None,
            growth: Vec::new(),
        }
    }

    fn percent(&self) -> u8 {
        let (spent, all) = match self.options.effort {
            Effort::Steps(steps) => (self.steps, steps),
            Effort::Usual => (self.weighed_steps(), USUAL_STEPS),
        };
        (spent * 100 / all.max(1)).min(100) as u8
    }

    fn weighed_steps(&self) -> u64 {
        let busy_steps = self.cycles / self.game.model.cycles_per_frame();
        self.steps + (weight_of_a_busy_step(self.game.model.cpu) - 1) * busy_steps
    }

    /// A job that is done whatever it yields has no venture.
    fn plan_round(&mut self) -> Vec<(Option<Venture>, Job)> {
        let mut agenda: Vec<_> = self.agenda.drain(..self.agenda.len().min(16)).collect();
        let has_input = self.controls.polled != Held::NOTHING;
        if self.vigil_steps * 4 <= self.steps || !has_input {
            agenda.extend(self.vigils.pop_front().map(|spot| (spot, Tactic::Vigil)));
        }
        let mut jobs: Vec<_> = agenda
            .into_iter()
            .map(|(spot, tactic)| (None, self.job(Plan { spot, tactic, focus: None })))
            .collect();
        let count = (self.steps / STEPS_PER_JOB_IN_A_ROUND)
            .clamp(*JOBS_IN_A_ROUND.start(), *JOBS_IN_A_ROUND.end());
        for _ in 0..if has_input { count } else { 0 } {
            let start = Spot::start(self.rng.u32(..self.game.starts() as u32) as usize);
            let (venture, plan) = if self.options.is_blind {
                (None, Plan { spot: start, tactic: Tactic::Blind, focus: None })
            } else {
                self.planner.plan((&mut self.archive, &self.census.roles), start, &mut self.rng)
            };
            jobs.push((venture, self.job(plan)));
        }
        jobs
    }

    fn job(&mut self, Plan { spot, tactic, focus }: Plan) -> Job {
        self.jobs += 1;
        let (id, approach) = (self.jobs * MAX_TRIPS_OF_A_JOB, self.snapshots.approach(&spot));
        Job { id, seed: self.rng.u64(..), spot, approach, tactic, focus }
    }

    fn learn(&mut self, yields: Vec<(Option<Venture>, Yield)>) {
        let earlier_steps = self.steps;
        yields.into_iter().for_each(|(venture, done)| self.learn_from_a_job(venture, done));
        self.census.review(self.steps);
        let roles = &self.census.roles;
        let kept = kept_after(self.steps - earlier_steps, self.steps);
        self.archive.review(roles, kept);
        self.planner.fade(kept);
        self.controls.review(|address| roles.is_meaningful(address));
    }

    fn learn_from_a_job(&mut self, venture: Option<Venture>, done: Yield) {
        let Yield { trials, notes, effects, mapped, knack, snapshots, steps, onward, .. } = done;
        self.steps += steps.max(1);
        self.vigil_steps += done.vigil_steps;
        self.controls.polled = self.controls.polled.union(notes.polled);
        effects.into_iter().for_each(|(button, address)| self.controls.credit(button, address));
        done.own_code.into_iter().for_each(|(key, way)| self.controls.credit_with_code(key, way));
        if let Some((focus, (knack, has_advanced))) = notes.focus.zip(knack) {
            self.archive.knack(focus).learn(knack, has_advanced);
        }
        self.census.add(notes.survey);
        snapshots.into_iter().for_each(|(spot, walker)| self.snapshots.keep(&spot, walker));

        let (mut marks, mut frontier) = (0, None);
        for trial in &trials {
            let known = self.archive.marks.len();
            self.learn_from(trial);
            let new = self.archive.marks.len() - known;
            marks += new;
            if new >= MARKS_OF_NEW_GROUND && trial.can_go_on {
                frontier = Some(trial.end.clone());
            }
        }
        if marks > 0 {
            self.growth.push((self.steps, self.archive.marks.len()));
        }
        match (onward, frontier) {
            (Some(spot), _) => self.planner.wanderers.queue(spot),
            (None, Some(spot)) => self.planner.wanderers.hurry(spot),
            (None, None) => {}
        }
        mapped.into_iter().for_each(|place| self.archive.set_mapped(place));
        let earned = self.archive.settle(notes.focus, steps);
        self.planner.pay(venture, steps, earned, marks);
    }

    fn learn_from(&mut self, trial: &Trial) {
        self.cycles += trial.cycles;
        let first_depth = trial.end.depth - trial.steps;
        for &(feature, class, steps) in &trial.sightings {
            self.archive.visit(feature, class, || trial.spot_after(steps), first_depth + steps);
        }
        for &(trouble, steps) in &trial.troubles {
            self.add_finding(trouble, trial.spot_after(steps));
        }
        if let Some((cycles, steps)) = trial.slowest
            && self.slowest.as_ref().is_none_or(|(known, spot)| {
                cycles > *known || cycles == *known && first_depth + steps < spot.depth
            })
        {
            self.slowest = Some((cycles, trial.spot_after(steps)));
        }
        if trial.silence.is_some_and(|silence| self.silences.insert(silence)) {
            self.vigils.push_back(trial.end.clone());
        }
    }

    fn add_finding(&mut self, trouble: Trouble, spot: Spot) {
        let alike = self.findings.iter().filter(|(known, ..)| known.is_like(trouble)).count();
        match self.findings.iter_mut().find(|(known, ..)| *known == trouble) {
            Some((_, known, _)) if spot.depth < known.depth => *known = spot,
            None if alike < MAX_FINDINGS_OF_A_KIND => {
                self.findings.push((trouble, spot, self.steps))
            }
            _ => {}
        }
    }

    fn finish(self) -> Outcome {
        let finding = |(trouble, spot, after): (_, Spot, _)| Finding {
            trouble,
            script: spot.script(),
            after,
        };
        let usual_steps = self.steps * USUAL_STEPS / self.weighed_steps().max(1);
        Outcome {
            steps: self.steps,
            findings: self.findings.into_iter().map(finding).collect(),
            slowest: self.slowest.map(|(cycles, spot)| (cycles, spot.script())),
            polled: self.controls.polled,
            heeded: self.controls.heeded(),
            usual_steps,
            growth: self.growth,
            telling: self.census.roles.telling,
            archive: self.archive,
        }
    }
}
