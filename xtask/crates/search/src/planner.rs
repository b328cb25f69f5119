//! Deciding where each job sets out from, and what it does there.

use fastrand::Rng;

use crate::Held;
use crate::archive::Archive;
use crate::census::Roles;
use crate::controls::{below, by_share, up_to, weighted};
use crate::feature::{Class, Feature, Group};
use crate::job::Tactic;
use crate::merit::{Record, earnings_of_code};
use crate::moves::presses;
use crate::route::Spot;
use crate::wanderers::Wanderers;

/// The furthest that a job goes back from a cell.
const MAX_RETRACED: u32 = 400;
const MAX_SUBSTITUTED: usize = 18;
const MAX_RETREAT: u32 = 48;
const FIRST_SPELLING: u64 = 12_000;

/// The part of the effort that goes by fixed shares, whatever they have yielded.
const FIXED: f64 = 0.35;
const SHARE_OF_WANDERING: u64 = 4;
/// While no venture earns more than this in a step, the fixed shares count for more.
const POOR_RATE: f64 = 0.000_03;

/// A way to spend steps: from the cells of a class, or with none by playing on.
pub(crate) type Venture = Option<Class>;

pub(crate) struct Plan {
    pub spot: Spot,
    pub tactic: Tactic,
    /// That of the cell that was chosen.
    pub focus: Option<Feature>,
}

#[derive(Default)]
pub(crate) struct Planner {
    /// By class, and then that of playing on.
    records: [Record; Class::ALL.len() + 1],
    pub wanderers: Wanderers,
    steps: u64,
    /// Spelling is dear and seldom needed, so it is done at ever longer intervals.
    next_spelling: u64,
}

impl Planner {
    /// A job has found new cells that earn so much in each class, and so many new marks.
    pub fn pay(
        &mut self,
        venture: Option<Venture>,
        steps: u64,
        earned: [f64; Class::ALL.len()],
        marks: usize,
    ) {
        self.steps += steps;
        let discovery = earnings_of_code(marks);
        self.record(None).hope_for(discovery);
        let Some(venture) = venture else { return };
        // Playing on meets new values all the time, and they lead nowhere.
        let others = if venture.is_some() { earned.iter().sum() } else { 0.0 };
        self.record(venture).add(steps, discovery + others);
        for (class, earned) in Class::ALL.into_iter().zip(earned) {
            self.record(Some(class)).hope_for(earned);
        }
    }

    fn record(&mut self, venture: Venture) -> &mut Record {
        &mut self.records[venture.map_or(Class::ALL.len(), |class| class as usize)]
    }

    pub fn fade(&mut self, kept: f64) {
        self.records.iter_mut().for_each(|record| record.fade(kept));
    }

    pub fn plan(
        &mut self,
        (archive, roles): (&mut Archive, &Roles),
        start: Spot,
        rng: &mut Rng,
    ) -> (Option<Venture>, Plan) {
        let venture = self.choose(archive, rng);
        if venture == Some(Class::NearMiss)
            && self.steps >= FIRST_SPELLING + self.next_spelling
            && let Some(cell) = archive.choose(Class::NearMiss, roles, rng)
            && matches!(cell.feature.0, Group::NearMiss(_, entry) if entry != 0)
        {
            self.next_spelling = 2 * self.steps;
            let spot = if rng.bool() { &cell.shortest } else { &cell.latest }.clone();
            return (None, Plan { spot, tactic: Tactic::Spell, focus: None });
        }
        let plan = venture.and_then(|class| from_a_cell(class, archive, roles, rng));
        let plan = plan.unwrap_or_else(|| {
            let onward = self.wanderers.take(rng);
            // A start may differ from the others in what no feature shows.
            let rare = || {
                let class = [Class::Code, Class::Code, Class::Flag].get(below(rng, 4))?;
                Some(archive.choose(*class, roles, rng)?.latest.clone())
            };
            let spot = onward.or_else(rare).unwrap_or(start);
            Plan { spot, tactic: Tactic::Wander, focus: None }
        });
        (Some(venture), plan)
    }

    fn choose(&self, archive: &Archive, rng: &mut Rng) -> Venture {
        let ventures = Class::ALL.map(Some).into_iter().chain([None]).zip(self.records);
        let ventures = ventures.filter(|(venture, _)| venture.is_none_or(|it| archive.has(it)));
        let share = |venture: Venture| venture.map_or(SHARE_OF_WANDERING, Class::share) as f64;
        let merit = |record: Record| record.rate() * record.rate();
        let shares: f64 = ventures.clone().map(|it| share(it.0)).sum();
        let merits = ventures.clone().map(|it| merit(it.1)).sum::<f64>() + POOR_RATE * POOR_RATE;
        let weights = ventures.map(|(venture, record)| {
            let steps = FIXED * share(venture) / shares + (1.0 - FIXED) * merit(record) / merits;
            (venture, steps / record.job_steps())
        });
        by_share(rng, weights).flatten()
    }
}

fn from_a_cell(class: Class, archive: &mut Archive, roles: &Roles, rng: &mut Rng) -> Option<Plan> {
    let cell = archive.choose(class, roles, rng)?;
    let (feature, is_mapped, times_chosen) = (cell.feature, cell.is_mapped, cell.times_chosen);
    let spot =
        if times_chosen == 1 || rng.u8(..3) > 0 { &cell.shortest } else { &cell.latest }.clone();
    let (sweep, retrace, substitute) = match class {
        Class::Code | Class::Flag if !archive.is_swept(feature) => (64, 2, 1),
        Class::Code | Class::Flag | Class::Entry => (6, 6, 1),
        Class::Count if times_chosen <= 3 => (2, 12, 24),
        Class::Count | Class::Cost => (2, 16, 1),
        Class::NearMiss => (2, 40, if times_chosen <= 3 { 24 } else { 2 }),
        Class::Place | Class::PlaceInMode | Class::Value | Class::Clock | Class::Detail => {
            (2, 2, 0)
        }
    };
    let map = match (class.is_mappable(), is_mapped) {
        (false, _) => 0,
        (true, false) => 128,
        (true, true) => 24,
    };
    let retraced = 4 + up_to(rng, MAX_RETRACED);
    let (inputs, presses) = (spot.last_inputs(retraced), last_presses(&spot));
    let knack = archive.knack(feature.0);
    let knack = if is_mapped || rng.u8(..8) == 0 { knack.varied(rng) } else { knack.clone() };
    let tactics = [
        (Tactic::Roam, 28),
        (Tactic::Sweep, sweep),
        (Tactic::Retrace(inputs), retrace),
        (Tactic::Substitute(feature, presses), substitute),
        (Tactic::Map(feature, knack), map),
    ];
    let tactic = weighted(rng, tactics.into_iter())?;
    if let Tactic::Sweep = tactic {
        archive.set_swept(feature);
    }
    // By the time that something shows, it may be too late to steer.
    let back = match &tactic {
        Tactic::Retrace(inputs) | Tactic::Substitute(_, inputs) => inputs.len() as u32,
        Tactic::Roam if rng.u8(..3) == 0 => up_to(rng, MAX_RETREAT),
        _ => 0,
    };
    Some(Plan { spot: spot.back(back), tactic, focus: Some(feature) })
}

/// The inputs from the first of the last few presses on.
fn last_presses(spot: &Spot) -> Vec<Held> {
    let mut inputs = spot.last_inputs(MAX_RETRACED);
    let first = presses(&inputs).into_iter().rev().take(MAX_SUBSTITUTED).next_back();
    inputs.split_off(first.map_or(0, |(_, steps)| steps.start))
}
