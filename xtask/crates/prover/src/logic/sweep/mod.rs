//! The exhaustive engine: it tries every assignment of a circuit's variables, on all cores.
//!
//! Twelve variables go across the lanes of a block. The others are the digits of a counter, and a
//! gate is evaluated again only when a digit that it depends on has changed.

mod guesses;
mod order;
mod packing;
mod program;

use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use self::order::{Order, Pace};
use self::program::Program;
use super::block;
use super::cone::Cone;
use super::gate::Gate;
use super::table::Table;
use super::{Bit, Graph, Listing, Tally};
use crate::host::{Notice, Progress};
use crate::{Host, Pass};

/// Larger blocks fall out of the nearest cache, and smaller ones take longer to decode than to run.
const VECTORS: usize = 8;
type Block = block::Block<VECTORS>;
const LANE_VARIABLES: usize = Block::LANES.ilog2() as usize;

/// No budget reaches further.
const MAX_VARIABLES: usize = 40;
/// Filling a block from a listing takes about as long as this many gates.
const LISTING_COST: u64 = 1000;
/// The most gates whose values are kept for every value of the fast digits.
const MAX_COLUMNS: usize = 512;
/// A core takes this many blocks at a time.
const PART_BLOCKS: u64 = 1 << 8;
/// A sweep of less work is done sooner than it is looked up.
const WORTH_KEEPING: u64 = 20_000_000;
/// One of less is over before guesses would have been made.
const WORTH_GUESSING: u64 = 2_000_000_000;

pub struct Sweep {
    cone: Cone,
    order: Order,
    /// Fills the columns that `main` reads.
    columns: Program,
    main: Program,
    /// The assignments to try, unless they are all of them. There is then no counter.
    listing: Option<Listing>,
    /// If `main` rests on guesses, the gates for the blocks in which its last root says that one is wrong.
    fallback: Option<Program>,
}

impl Sweep {
    /// Plans a [`Tally`] over the variables that these bits depend on, unless they are too many.
    pub(super) fn of_all(graph: &Graph, given: Bit, fault: Bit, number: &[Bit]) -> Option<Self> {
        let cone = Cone::of(graph, &Tally::roots(given, fault, number), &mut Vec::new());
        (cone.variables.len() <= MAX_VARIABLES).then(|| Self::of_cone(cone))
    }

    fn of_cone(cone: Cone) -> Self {
        let supports = supports(&cone);
        let order = Order::cheapest(&supports, cone.variables.len());
        let paces: Vec<_> = supports.iter().map(|support| order.pace(*support)).collect();
        Self::new(cone, order, &paces, None)
    }

    /// The same over the assignments of a listing, which has every variable that is needed.
    pub(super) fn of_listed(graph: &Graph, listing: Listing, fault: Bit, number: &[Bit]) -> Self {
        let roots = Tally::roots(Bit::TRUE, fault, number);
        let mut cone = Cone::of(graph, &[&roots[..], &listing.variables].concat(), &mut Vec::new());
        cone.roots.truncate(roots.len());
        let place = |bit: &Bit| cone.variables.binary_search(&graph.variable_of(*bit)?).ok();
        let order = Order::without_digits(listing.variables.iter().filter_map(place).collect());
        let paces = vec![order.pace(0); cone.gates.len()];
        Self::new(cone, order, &paces, Some(listing))
    }

    fn new(cone: Cone, order: Order, paces: &[Pace], listing: Option<Listing>) -> Self {
        let tables = packing::pack(&cone, paces);
        let program = |roots: &[Bit], reads_columns| {
            Program::new(&cone, &tables, paces, &order, roots, reads_columns)
        };
        let main = Some(program(&cone.roots, true)).filter(|it| it.columns.len() <= MAX_COLUMNS);
        let main = main.unwrap_or_else(|| program(&cone.roots, false));
        let columns = program(&main.columns, false);
        Self { cone, order, columns, main, listing, fallback: None }
    }

    /// A sweep with the same tally, which guesses may make quicker.
    fn with_guesses(&self) -> Self {
        let quick = Self::of_cone(guesses::guessed(&self.cone));
        let paces: Vec<_> = supports(&self.cone).iter().map(|it| quick.order.pace(*it)).collect();
        let tables = packing::pack(&self.cone, &paces);
        let plain =
            Program::new(&self.cone, &tables, &paces, &quick.order, &self.cone.roots, false);
        Self { fallback: Some(plain), ..quick }
    }

    /// Its work, in evaluations of one gate on one vector.
    pub fn cost(&self) -> u64 {
        let Order { digits, fast, middle, .. } = self.order;
        let tallying = (self.main.roots.len() as u64 * 2) << digits;
        let gates = self.main.cost(digits) + (self.columns.cost(fast) << (digits - fast - middle));
        let work = match self.listing {
            Some(_) => (gates + tallying + LISTING_COST).saturating_mul(self.blocks()),
            None => gates + tallying,
        };
        work.saturating_mul(VECTORS as u64)
    }

    pub(super) fn assignments(&self) -> u64 {
        self.listing.as_ref().map_or_else(|| 1 << self.cone.variables.len(), Listing::length)
    }

    /// The variables that its counts range over.
    pub fn variables(&self) -> Vec<Bit> {
        let gates = self.cone.gates.iter().zip(&self.cone.nodes);
        let variables = gates.filter(|(gate, _)| matches!(gate, Gate::Variable(_)));
        variables.map(|(_, node)| Bit::of(*node)).collect()
    }

    /// As soon as any position has a fault, `explain` is asked for a notice of it.
    pub fn run<'h>(
        &self,
        host: &'h dyn Host,
        pass: Pass,
        explain: impl FnOnce(u64) -> Option<Notice<'h>>,
    ) -> Tally {
        let progress = Progress::new(host, pass, self.cost(), self.blocks().div_ceil(PART_BLOCKS));
        if self.cost() < WORTH_KEEPING {
            return self.tally(&progress, |_| None);
        }
        // The circuit is the whole question, wherever in memory its routine is.
        let question = self.circuit();
        host.recalled(&question).unwrap_or_else(|| {
            let may_guess = self.listing.is_none() && self.cost() >= WORTH_GUESSING;
            let quick = may_guess.then(|| self.with_guesses());
            let tally = match quick.filter(|it| it.cost() < self.cost() / 4 * 3) {
                Some(quick) => self.tally_by(&quick, &progress, explain),
                None => self.tally(&progress, explain),
            };
            host.remember(&question, &tally);
            tally
        })
    }

    /// The tally of a sweep that has the same variables in another order.
    fn tally_by<'h>(
        &self,
        other: &Self,
        progress: &Progress<'h>,
        explain: impl FnOnce(u64) -> Option<Notice<'h>>,
    ) -> Tally {
        let own = |position: u64| {
            let values = other.order.by_position().enumerate();
            let set: u64 = values.map(|(bit, variable)| (position >> bit & 1) << variable).sum();
            self.order.by_position().enumerate().map(|(bit, it)| (set >> it & 1) << bit).sum()
        };
        let tally = other.tally(progress, |position| explain(own(position)));
        let [least, most] = [tally.least, tally.most].map(|it| it.map(|(n, at)| (n, own(at))));
        Tally { first_fault: tally.first_fault.map(own), least, most, ..tally }
    }

    /// Each variable if it is true at a position that a tally gave, and otherwise its inverse.
    pub fn assignment(&self, position: u64) -> Vec<Bit> {
        if let Some(listing) = &self.listing {
            return listing.assignment(position);
        }
        let (variables, each) = (self.variables(), self.order.by_position().enumerate());
        each.map(|(bit, variable)| variables[variable].is(position >> bit & 1 == 1)).collect()
    }

    fn blocks(&self) -> u64 {
        self.assignments().div_ceil(Block::LANES as u64)
    }

    fn tally<'h>(
        &self,
        progress: &Progress<'h>,
        explain: impl FnOnce(u64) -> Option<Notice<'h>>,
    ) -> Tally {
        let (blocks, level) = (self.blocks(), Level::new());
        let parts = blocks.div_ceil(PART_BLOCKS);
        let part = |core: &mut Core, part: u64| {
            let blocks = part * PART_BLOCKS..blocks.min((part + 1) * PART_BLOCKS);
            let tally = dispatch!(level, simd => self.run_blocks(simd, core, blocks));
            progress.advance();
            tally
        };
        // Gives the parts that were not run, too.
        let run = |parts: Vec<u64>, stops_at_a_fault: bool| {
            let is_stopped = AtomicBool::new(false);
            let each = parts.into_par_iter().map_init(
                || self.core(),
                |core, number| {
                    if is_stopped.load(Ordering::Relaxed) {
                        return (Tally::default(), vec![number]);
                    }
                    let tally = part(core, number);
                    is_stopped.fetch_or(stops_at_a_fault && tally.faults > 0, Ordering::Relaxed);
                    (tally, Vec::new())
                },
            );
            each.reduce(Default::default, |a, b| (a.0.with(b.0), [a.1, b.1].concat()))
        };
        let (mut tally, left) = match parts {
            1 => (part(&mut self.core(), 0), Vec::new()),
            _ => run((0..parts).collect(), true),
        };
        if !left.is_empty() {
            if let Some(notice) = tally.first_fault.and_then(explain) {
                progress.refute(notice);
            }
            tally = tally.with(run(left, false).0);
        }
        // With too few variables to fill a block, it has each assignment several times.
        let variables = if self.listing.is_some() { usize::MAX } else { self.cone.variables.len() };
        let copies = LANE_VARIABLES.saturating_sub(variables);
        let (given, faults) = (tally.given >> copies, tally.faults >> copies);
        Tally { given, faults, total: tally.total >> copies, ..tally }
    }

    #[inline(always)]
    fn run_blocks<S: Simd>(&self, simd: S, core: &mut Core, blocks: std::ops::Range<u64>) -> Tally {
        let (mut tally, rows) = (Tally::default(), 1 << self.order.fast);
        let (width, mut roots) = (self.columns.roots.len(), self.main.roots.clone());
        for counter in blocks.clone() {
            let slow_digits = counter & u64::MAX << (self.order.fast + self.order.middle);
            if width > 0 && core.filled_for.replace(slow_digits) != Some(slow_digits) {
                core.columns.clear();
                for row in 0..rows {
                    self.columns.step(simd, &mut core.filling, slow_digits | row, row == 0, &[]);
                    core.columns
                        .extend(self.columns.roots.iter().map(|it| core.filling[it.node()]));
                }
            }
            let row = &core.columns[(counter % rows) as usize * width..][..width];
            let first = counter << LANE_VARIABLES;
            if let Some(listing) = &self.listing {
                let spare = core.main.len() - 1;
                core.main[spare] =
                    listing.write(&mut core.main[1..=listing.variables.len()], first);
                roots[0] = Bit::of(spare);
            }
            self.main.step(simd, &mut core.main, counter, counter == blocks.start, row);
            match (&self.fallback, &roots[..]) {
                (Some(plain), [.., is_wrong])
                    if core.main[is_wrong.node()].uniform() != Some(is_wrong.is_inverted()) =>
                {
                    plain.step(simd, &mut core.fallback, counter, true, &[]);
                    tally.add(simd, &core.fallback, &plain.roots, first);
                }
                (fallback, roots) => {
                    let roots = &roots[..roots.len() - usize::from(fallback.is_some())];
                    tally.add(simd, &core.main, roots, first);
                }
            }
        }
        tally
    }

    fn core(&self) -> Core {
        let (main, filling) = (self.main.blocks(), self.columns.blocks());
        let fallback = self.fallback.iter().flat_map(Program::blocks).collect();
        Core { main, filling, fallback, columns: Vec::new(), filled_for: None }
    }

    fn circuit(&self) -> Vec<u8> {
        let gates = self.cone.gates.iter().map(|gate| Table::of(*gate));
        let gates: Vec<_> = gates.map(|table| (table.operands, table.rows)).collect();
        let roots: Vec<_> =
            self.cone.roots.iter().map(|it| (it.node(), it.is_inverted())).collect();
        postcard::to_stdvec(&("sweep", gates, roots, &self.order.variables, &self.listing))
            .expect("numbers can be written")
    }
}

/// One core's working space.
struct Core {
    main: Vec<Block>,
    filling: Vec<Block>,
    fallback: Vec<Block>,
    /// A row for each value of the fast digits.
    columns: Vec<Block>,
    /// The slow digits that the columns are right for.
    filled_for: Option<u64>,
}

/// For each gate, a bit for each of the cone's variables that it depends on.
fn supports(cone: &Cone) -> Vec<u64> {
    let (mut supports, mut variables) = (Vec::with_capacity(cone.gates.len()), 0);
    for gate in &cone.gates {
        supports.push(match gate {
            Gate::False => 0,
            Gate::Variable(_) => {
                variables += 1;
                1 << (variables - 1)
            }
            _ => gate.operands().iter().fold(0, |support, bit| support | supports[bit.node()]),
        });
    }
    supports
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::logic::{Model, Rank, Solver};

    /// Random gates, among which are some that change too seldom to be seen beforehand.
    #[test]
    fn wrong_guesses_change_no_tally() {
        for seed in 0..30 {
            let (graph, mut rng) = (Graph::default(), fastrand::Rng::with_seed(seed));
            let variables: [Bit; 24] = std::array::from_fn(|_| graph.variable(Rank::Bulk));
            let mut bits = variables.to_vec();
            for _ in 0..3 {
                let rare =
                    graph.all(variables[rng.usize(..3)..].iter().map(|it| it.is(rng.bool())));
                for round in 0..20 {
                    let [a, b, c] = [(); 3].map(|()| rng.choice(&bits).unwrap().is(rng.bool()));
                    let first = if round < 3 { rare.is(rng.bool()) } else { a };
                    let gates = [graph.and(first, b), graph.xor(first, b), graph.mux(first, b, c)];
                    bits.push(rng.choice(gates).unwrap());
                }
                bits.push(rare);
            }
            let [.., given, fault] = bits[..] else { unreachable!() };
            let (given, number) = (graph.or(given, fault), &bits[bits.len() - 30..]);
            let plain = Sweep::of_all(&graph, given, fault, number).unwrap();
            let progress = Progress::new(&(), Pass::Proving, 0, u64::MAX);
            let right = plain.tally(&progress, |_| None);
            let guessed = plain.tally_by(&plain.with_guesses(), &progress, |_| None);

            // Each finds the first in its own order, which need not be the same assignment.
            let mut solver = Solver::new(&graph, Limits::default(), &());
            let mut value = |bits: &[Bit], position| {
                let mut model = Model::default();
                model.grant(&graph, &plain.assignment(position));
                solver.number(&model, bits)
            };
            let [right, guessed] = [right, guessed].map(|it| {
                let extremes =
                    [it.least, it.most].map(|it| it.map(|(n, at)| (n, value(number, at))));
                let fault = it.first_fault.map(|at| value(&[fault], at));
                (it.given, it.faults, it.total, extremes, fault)
            });
            assert_eq!(guessed, right, "seed {seed}");
            assert!(right.1 > 0);
        }
    }
}
