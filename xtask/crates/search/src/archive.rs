//! Every feature that has been seen, with ways to see it again.

use fastrand::Rng;
use retro_machines::Site;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Mark;
use crate::census::Roles;
use crate::controls::{below, by_share, up_to, weighted};
use crate::feature::{Class, Feature, Group};
use crate::knack::Knack;
use crate::merit::{Record, earnings};
use crate::route::Spot;

/// Past this, only code is new.
const MAX_CELLS: usize = 600_000;
const MAX_ENTRIES_OF_A_TABLE: usize = 1024;
const MAX_CELLS_OF_A_TUPLE: usize = 16_384;
/// How many cells are held against each other for one choice.
const CANDIDATES: usize = 32;
const RECENT: usize = 24;

#[derive(Default)]
pub(crate) struct Archive {
    cells: Vec<Cell>,
    cell_of: FxHashMap<Feature, u32>,
    families: Vec<Family>,
    family_of: FxHashMap<Group, u32>,
    classes: [Standing; Class::ALL.len()],
    /// By [`Spot::key`], since many cells share a spot.
    swept: FxHashSet<(u64, u32)>,
    /// The family of each cell since the last [`Self::settle`].
    news: Vec<u32>,
    /// Every instruction and branch direction that has been reached, in that order.
    pub marks: Vec<Mark>,
}

pub(crate) struct Cell {
    pub feature: Feature,
    pub shortest: Spot,
    /// Other variables differ from those of the shortest way, which may be a doomed one.
    pub latest: Spot,
    /// The tries that have come to it or set out from it.
    visits: u32,
    pub times_chosen: u32,
    /// Whether each action has been tried from it.
    pub is_mapped: bool,
}

/// The cells of one group.
struct Family {
    group: Group,
    /// In the order found, or of their values where only the highest matter.
    cells: Vec<u32>,
    class: Class,
    /// How many cells it has lately got.
    growth: f64,
    /// Of the jobs that set out from it.
    record: Record,
    knack: Knack,
    /// How many of its cells are not mapped.
    open: usize,
}

#[derive(Default)]
struct Standing {
    families: Vec<u32>,
    /// Its cells in the order found.
    found: Vec<u32>,
    /// About how many of its families have lately grown.
    growing: f64,
}

impl Archive {
    pub fn is_new(&self, feature @ (group, value): Feature) -> bool {
        if self.cell_of.contains_key(&feature) {
            return false;
        }
        let cells = self.cells_of(group);
        match group {
            Group::Code(_) | Group::Cost => true,
            _ if self.cells.len() >= MAX_CELLS => false,
            Group::Count(_) | Group::NearMiss(..) => {
                cells.last().is_none_or(|top| self.value(*top) < value)
            }
            Group::Entry(_) => cells.len() < MAX_ENTRIES_OF_A_TABLE,
            Group::Tuple(_) => cells.len() < MAX_CELLS_OF_A_TUPLE,
            Group::Value(_) => true,
        }
    }

    /// A try has seen the feature at a spot.
    pub fn visit(&mut self, feature: Feature, class: Class, spot: impl Fn() -> Spot, depth: u32) {
        if let Some(&known) = self.cell_of.get(&feature) {
            let cell = &mut self.cells[known as usize];
            cell.visits = cell.visits.saturating_add(1);
            if depth < cell.shortest.depth {
                cell.shortest = spot();
            } else if cell.visits < 16 || cell.visits.is_multiple_of(16) {
                cell.latest = spot();
            }
        } else if self.is_new(feature) {
            self.add(feature, class, spot());
        }
    }

    /// Whether it equals or beats the best of its comparison, which has not yet been met.
    pub fn is_as_near(&self, (group, value): Feature) -> bool {
        let best = self.cells_of(group).last().map_or(0, |top| self.value(*top));
        best <= value && best < u8::MAX.into()
    }

    pub fn visits(&self, feature: Feature) -> u32 {
        self.cell_of.get(&feature).map_or(0, |cell| self.cells[*cell as usize].visits)
    }

    /// Whether a walk over its group should go through it.
    pub fn is_open(&self, feature: Feature) -> bool {
        match self.cell_of.get(&feature) {
            Some(cell) => !self.cells[*cell as usize].is_mapped,
            None => self.is_new(feature),
        }
    }

    pub fn set_mapped(&mut self, feature: Feature) {
        if let Some(&cell) = self.cell_of.get(&feature)
            && !std::mem::replace(&mut self.cells[cell as usize].is_mapped, true)
        {
            self.families[self.family_of[&feature.0] as usize].open -= 1;
        }
    }

    /// Whether a job has set out to press each button at its shortest way's end.
    pub fn is_swept(&self, feature: Feature) -> bool {
        self.swept.contains(&self.cells[self.cell_of[&feature] as usize].shortest.key())
    }

    pub fn set_swept(&mut self, feature: Feature) {
        self.swept.insert(self.cells[self.cell_of[&feature] as usize].shortest.key());
    }

    pub fn knack(&mut self, group: Group) -> &mut Knack {
        &mut self.families[self.family_of[&group] as usize].knack
    }

    pub fn shortest_way_to(&self, mark: Mark) -> &Spot {
        &self.cells[self.cell_of[&(Group::Code(mark), 0)] as usize].shortest
    }

    /// Sorts the groups into classes by what is now known of the variables, and lets the past fade.
    pub fn review(&mut self, roles: &Roles, kept: f64) {
        self.classes.iter_mut().for_each(|class| class.families.clear());
        let is_met = |top: &u32| self.cells[*top as usize].feature.1 == u32::from(u8::MAX);
        for (index, family) in (0..).zip(&mut self.families) {
            family.record.fade(kept);
            family.growth *= kept;
            match family.group {
                Group::Code(Mark::Site(Site::Code(_))) | Group::Tuple(_) => continue,
                Group::Value(address) if roles.is_noise(address) => continue,
                // Its branch has gone the other way too.
                Group::NearMiss(..) if family.cells.last().is_some_and(is_met) => continue,
                Group::Value(address) => family.class = roles.class_of_value(address),
                _ => {}
            }
            self.classes[family.class as usize].families.push(index);
        }
        for (tuple, class) in &roles.tuples {
            self.classes[*class as usize]
                .families
                .extend(self.family_of.get(&Group::Tuple(*tuple)));
        }
        for Standing { families, growing, .. } in &mut self.classes {
            *growing = families.iter().map(|it| self.families[*it as usize].growth.min(1.0)).sum();
        }
    }

    pub fn has(&self, class: Class) -> bool {
        !self.classes[class as usize].families.is_empty()
    }

    /// Gives what a job of so many steps has earned by the cells that it added, by class.
    pub fn settle(&mut self, focus: Option<Group>, steps: u64) -> [f64; Class::ALL.len()] {
        let mut news = std::mem::take(&mut self.news);
        news.sort_unstable();
        let mut earned = [0.0; Class::ALL.len()];
        for same in news.chunk_by(PartialEq::eq) {
            let family = &mut self.families[same[0] as usize];
            let growing = &mut self.classes[family.class as usize].growing;
            *growing += 1.0 - family.growth.min(1.0);
            family.growth += same.len() as f64;
            // Any two bytes that vary make ever more pairs.
            let is_first = family.cells.len() == same.len();
            if !family.class.is_of_tuples() || is_first || focus == Some(family.group) {
                let earnings = earnings(family.class, same.len() as f64, family.growth, *growing);
                family.record.hope_for(earnings);
                earned[family.class as usize] += earnings;
            }
        }
        if let Some(&family) = focus.and_then(|group| self.family_of.get(&group)) {
            self.families[family as usize].record.add(steps, earned.iter().sum());
        }
        earned
    }

    /// A cell to go on from: of a family that has paid, or else one that few tries have seen.
    pub fn choose(&mut self, class: Class, roles: &Roles, rng: &mut Rng) -> Option<&Cell> {
        self.classes[class as usize].families.first()?;
        let family = self.choose_family(class, rng);
        let candidates = (0..CANDIDATES).map(|_| self.candidate(class, family, roles, rng));
        let mut candidates: Vec<_> = candidates.collect();
        if let Some(family) = family.map(|it| &self.families[it as usize])
            && family.open > 0
            && class.is_mappable()
            && rng.u8(..4) > 0
        {
            let newest_first = family.cells.iter().rev();
            let open = newest_first.filter(|cell| !self.cells[**cell as usize].is_mapped);
            candidates = open.take(family.open.min(CANDIDATES)).copied().collect();
        }
        let rarity = |cell: u32| {
            let Cell { visits, feature, .. } = self.cells[cell as usize];
            // Passing through says little of what each button would do there.
            let visits = if class == Class::Flag && !self.is_swept(feature) {
                visits.isqrt()
            } else {
                visits
            };
            (1 << 40) / (3 + u64::from(visits)).pow(2)
        };
        let chosen = weighted(rng, candidates.into_iter().map(|cell| (cell, 1 + rarity(cell))))?;
        let cell = &mut self.cells[chosen as usize];
        cell.visits = cell.visits.saturating_add(2);
        cell.times_chosen += 1;
        Some(cell)
    }

    fn choose_family(&self, class: Class, rng: &mut Rng) -> Option<u32> {
        let families = self.classes[class as usize].families.iter().copied();
        let record = |index: u32| self.families[index as usize].record;
        if rng.u8(..3) > 0 {
            let best = families.clone().map(|it| record(it).rate()).fold(0.0, f64::max);
            let merit = |index| (record(index).rate() / best) * (record(index).rate() / best);
            let paid = families.clone().filter(|_| best > 0.0).map(|it| (it, merit(it)));
            if let Some(family) = by_share(rng, paid) {
                return Some(family);
            }
        }
        // The census lists the likeliest tuples first.
        let ranked = families.zip(1..).map(|(index, rank)| (index, 2 + 64 / (rank * rank)));
        weighted(rng, ranked.filter(|_| class.is_of_tuples()))
    }

    fn candidate(&self, class: Class, family: Option<u32>, roles: &Roles, rng: &mut Rng) -> u32 {
        let Standing { families, found, .. } = &self.classes[class as usize];
        let recent = |cells: &[u32], count: usize, rng: &mut Rng| {
            cells[cells.len() - up_to(rng, cells.len().min(count) as u32) as usize]
        };
        let any = match (class, rng.u8(..4)) {
            _ if family.is_some() || found.is_empty() => None,
            (Class::Cost | Class::NearMiss, _) => None,
            (_, 0) => Some(recent(found, RECENT, rng)),
            // Most bytes are only set at the start, and would crowd out those that vary.
            (Class::Flag, 1 | 2) => Some(found[below(rng, found.len())]),
            _ => None,
        };
        if let Some(cell) = any {
            match self.cells[cell as usize].feature.0 {
                Group::Value(it) if roles.is_noise(it) || roles.class_of_value(it) != class => {}
                Group::Code(Mark::Site(Site::Code(_))) => {}
                _ => return cell,
            }
        }
        let family = family.unwrap_or_else(|| families[below(rng, families.len())]);
        let cells = &self.families[family as usize].cells;
        match class {
            Class::Count | Class::NearMiss => recent(cells, 1, rng),
            Class::Cost => recent(cells, 16, rng),
            _ if rng.bool() => recent(cells, usize::MAX, rng),
            _ => cells[below(rng, cells.len())],
        }
    }

    fn add(&mut self, feature @ (group, value): Feature, class: Class, spot: Spot) {
        let cell = self.cells.len() as u32;
        let (shortest, latest) = (spot.clone(), spot);
        self.cells.push(Cell {
            feature,
            shortest,
            latest,
            visits: 0,
            times_chosen: 0,
            is_mapped: false,
        });
        self.cell_of.insert(feature, cell);
        let family = *self.family_of.entry(group).or_insert_with(|| {
            self.families.push(Family {
                group,
                cells: Vec::new(),
                class,
                growth: 0.0,
                record: Record::default(),
                knack: Knack::default(),
                open: 0,
            });
            self.families.len() as u32 - 1
        });
        let cells = self.cells_of(group);
        let position = match group {
            Group::Cost => cells.partition_point(|other| self.value(*other) < value),
            _ => cells.len(),
        };
        let is_news = position == cells.len();
        self.families[family as usize].cells.insert(position, cell);
        self.families[family as usize].open += 1;
        if let Group::Code(mark) = group {
            self.marks.push(mark);
        }
        self.classes[class as usize].found.push(cell);
        // An instruction comes with the branch that led to it.
        if is_news && !matches!(group, Group::Code(Mark::Site(Site::Code(_)))) {
            self.news.push(family);
        }
    }

    fn cells_of(&self, group: Group) -> &[u32] {
        self.family_of.get(&group).map_or(&[], |family| &self.families[*family as usize].cells)
    }

    fn value(&self, cell: u32) -> u32 {
        self.cells[cell as usize].feature.1
    }
}
