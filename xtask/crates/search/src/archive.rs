//! Every feature that has been seen, with ways to see it again.

use fastrand::Rng;
use retro_machines::Site;
use rustc_hash::FxHashMap;

use crate::Mark;
use crate::census::Roles;
use crate::controls::{below, weighted};
use crate::feature::{Class, Feature, Group};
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
    /// Of a tuple's cell, whether each button has been tried from it.
    pub is_mapped: bool,
}

/// The cells of one group.
struct Family {
    group: Group,
    /// In the order found, or of their values where only the highest matter.
    cells: Vec<u32>,
    choices_since_news: u64,
    /// How often, of late, setting out from it has paid.
    merit: u64,
}

#[derive(Default)]
struct Standing {
    families: Vec<u32>,
    /// Its cells in the order found.
    found: Vec<u32>,
    choices_since_news: u64,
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
            Group::Count(_) => cells.last().is_none_or(|top| self.value(*top) < value),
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

    pub fn is_mapped(&self, feature: Feature) -> bool {
        self.cell_of.get(&feature).is_some_and(|cell| self.cells[*cell as usize].is_mapped)
    }

    pub fn set_mapped(&mut self, feature: Feature) {
        self.cell_of
            .get(&feature)
            .into_iter()
            .for_each(|it| self.cells[*it as usize].is_mapped = true);
    }

    pub fn shortest_way_to(&self, mark: Mark) -> &Spot {
        &self.cells[self.cell_of[&(Group::Code(mark), 0)] as usize].shortest
    }

    /// Sorts the groups into classes by what is now known of the variables.
    pub fn review(&mut self, roles: &Roles) {
        self.classes.iter_mut().for_each(|class| class.families.clear());
        for (index, family) in (0..).zip(&self.families) {
            let class = match family.group {
                Group::Code(Mark::Site(Site::Code(_))) | Group::Tuple(_) => {
                    continue;
                }
                Group::Value(address) if roles.is_noise(address) => continue,
                Group::Value(address) => roles.class_of_value(address),
                Group::Code(_) => Class::Code,
                Group::Count(_) => Class::Count,
                Group::Entry(_) => Class::Entry,
                Group::Cost => Class::Cost,
            };
            self.classes[class as usize].families.push(index);
        }
        for (tuple, class) in &roles.tuples {
            self.classes[*class as usize]
                .families
                .extend(self.family_of.get(&Group::Tuple(*tuple)));
        }
    }

    /// A cell to go on from: most often one that few tries have seen, of a class that still grows.
    pub fn choose(&mut self, roles: &Roles, rng: &mut Rng) -> Option<(Class, &Cell)> {
        let weights = Class::ALL.into_iter().zip(&self.classes).map(|(class, standing)| {
            let weight = class.share() * freshness(standing.choices_since_news);
            (class, if standing.families.is_empty() { 0 } else { weight })
        });
        let class = weighted(rng, weights)?;
        Some((class, self.choose_in(class, roles, rng)?))
    }

    pub fn choose_in(&mut self, class: Class, roles: &Roles, rng: &mut Rng) -> Option<&Cell> {
        self.classes[class as usize].families.first()?;
        let tuple = class.is_of_tuples().then(|| self.choose_tuple(class, rng)).flatten();
        let candidates = (0..CANDIDATES).map(|_| self.candidate(class, tuple, roles, rng));
        let mut candidates: Vec<_> = candidates.collect();
        if let Some(tuple) = tuple.filter(|_| class != Class::Detail && rng.u8(..4) > 0) {
            let newest_first = self.families[tuple as usize].cells.iter().rev();
            let unmapped = newest_first.filter(|cell| !self.cells[**cell as usize].is_mapped);
            candidates.splice(..0, unmapped.take(CANDIDATES).copied());
            candidates.truncate(candidates.len().saturating_sub(CANDIDATES - 1));
        }
        let rarity =
            |cell: u32| (1 << 40) / (3 + u64::from(self.cells[cell as usize].visits)).pow(2);
        let chosen = weighted(rng, candidates.into_iter().map(|cell| (cell, 1 + rarity(cell))))?;
        self.classes[class as usize].choices_since_news += 1;
        let cell = &mut self.cells[chosen as usize];
        cell.visits = cell.visits.saturating_add(2);
        cell.times_chosen += 1;
        Some(cell)
    }

    /// A job that set out from this group has found something outside it, or has not.
    pub fn credit(&mut self, group: Group, has_gained: bool) {
        if let Some(&family) = self.family_of.get(&group) {
            let merit = &mut self.families[family as usize].merit;
            *merit = *merit * 7 / 8 + if has_gained { 16 } else { 0 };
        }
    }

    /// Any two bytes that vary make ever more pairs, so news alone is no sign of a good tuple.
    fn choose_tuple(&mut self, class: Class, rng: &mut Rng) -> Option<u32> {
        let ranked = self.classes[class as usize].families.iter().zip(1..);
        let weights = ranked.map(|(&index, rank)| {
            let family = &self.families[index as usize];
            let prior = 2 + 64 / (rank * rank);
            (index, (prior + family.merit) * freshness(family.choices_since_news))
        });
        let chosen = weighted(rng, weights)?;
        self.families[chosen as usize].choices_since_news += 1;
        Some(chosen)
    }

    fn candidate(&self, class: Class, family: Option<u32>, roles: &Roles, rng: &mut Rng) -> u32 {
        let Standing { families, found, .. } = &self.classes[class as usize];
        let recent = |cells: &[u32], count: usize, rng: &mut Rng| {
            cells[cells.len() - 1 - below(rng, cells.len().min(count))]
        };
        if family.is_none() && !found.is_empty() && class != Class::Cost && rng.u8(..4) == 0 {
            let cell = recent(found, RECENT, rng);
            match self.cells[cell as usize].feature.0 {
                Group::Value(it) if roles.is_noise(it) || roles.class_of_value(it) != class => {}
                Group::Code(Mark::Site(Site::Code(_))) => {}
                _ => return cell,
            }
        }
        let family = family.unwrap_or_else(|| families[below(rng, families.len())]);
        let cells = &self.families[family as usize].cells;
        match class {
            Class::Count => recent(cells, 1, rng),
            Class::Cost => recent(cells, 1 << rng.u8(..5), rng),
            _ if rng.bool() => recent(cells, RECENT, rng),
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
                choices_since_news: 0,
                merit: 0,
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
        self.families[family as usize].choices_since_news = 0;
        if let Group::Code(mark) = group {
            self.marks.push(mark);
        }
        let standing = &mut self.classes[class as usize];
        standing.found.push(cell);
        if is_news {
            standing.choices_since_news = 0;
        }
    }

    fn cells_of(&self, group: Group) -> &[u32] {
        self.family_of.get(&group).map_or(&[], |family| &self.families[*family as usize].cells)
    }

    fn value(&self, cell: u32) -> u32 {
        self.cells[cell as usize].feature.1
    }
}

fn freshness(choices_since_news: u64) -> u64 {
    (384 / (3 + choices_since_news)).max(8)
}
