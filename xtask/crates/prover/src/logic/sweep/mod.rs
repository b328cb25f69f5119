//! The exhaustive engine: it tries every assignment of a circuit's variables, on all cores.
//!
//! Twelve variables go across the lanes of a block. The others are the digits of a counter, and a
//! gate is evaluated again only when a digit that it depends on has changed.

mod order;
mod packing;
mod program;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use self::order::{Order, Pace};
use self::program::Program;
use super::block;
use super::cone::Cone;
use super::gate::Gate;
use super::table::Table;
use super::{Bit, Graph, Listing, Tally};
use crate::host::Progress;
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

pub struct Sweep {
    cone: Cone,
    order: Order,
    /// Fills the columns that `main` reads.
    columns: Program,
    main: Program,
    /// The assignments to try, unless they are all of them. There is then no counter.
    listing: Option<Listing>,
}

impl Sweep {
    /// Plans a [`Tally`] over the variables that these bits depend on, unless they are too many.
    pub(super) fn of_all(graph: &Graph, given: Bit, fault: Bit, number: &[Bit]) -> Option<Self> {
        let cone = Cone::of(graph, &Tally::roots(given, fault, number), &mut Vec::new());
        if cone.variables.len() > MAX_VARIABLES {
            return None;
        }
        let supports = supports(&cone);
        let order = Order::cheapest(&supports, cone.variables.len());
        let paces: Vec<_> = supports.iter().map(|support| order.pace(*support)).collect();
        Some(Self::new(cone, order, &paces, None))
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
        Self { cone, order, columns, main, listing }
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

    pub(super) fn run(&self, host: &dyn Host, pass: Pass) -> Tally {
        let progress = Progress::new(host, pass, self.cost(), self.blocks().div_ceil(PART_BLOCKS));
        if self.cost() < WORTH_KEEPING {
            return self.tally(&progress);
        }
        // The circuit is the whole question, wherever in memory its routine is.
        let question = self.circuit();
        host.recalled(&question).unwrap_or_else(|| {
            let tally = self.tally(&progress);
            host.remember(&question, &tally);
            tally
        })
    }

    /// Each variable if it is true at a position that a tally gave, and otherwise its inverse.
    pub fn assignment(&self, position: u64) -> Vec<Bit> {
        if let Some(listing) = &self.listing {
            return listing.assignment(position);
        }
        let (variables, (digits, lanes)) =
            (self.variables(), self.order.variables.split_at(self.order.digits));
        let each = lanes.iter().chain(digits).enumerate();
        each.map(|(bit, variable)| variables[*variable].is(position >> bit & 1 == 1)).collect()
    }

    fn blocks(&self) -> u64 {
        self.assignments().div_ceil(Block::LANES as u64)
    }

    fn tally(&self, progress: &Progress) -> Tally {
        let (blocks, level) = (self.blocks(), Level::new());
        let parts = blocks.div_ceil(PART_BLOCKS);
        let part = |core: &mut Core, part: u64| {
            let blocks = part * PART_BLOCKS..blocks.min((part + 1) * PART_BLOCKS);
            let tally = dispatch!(level, simd => self.run_blocks(simd, core, blocks));
            progress.advance();
            tally
        };
        let tally = match parts {
            1 => part(&mut self.core(), 0),
            _ => (0..parts)
                .into_par_iter()
                .map_init(|| self.core(), part)
                .reduce(Tally::default, Tally::with),
        };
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
            tally.add(simd, &core.main, &roots, first);
        }
        tally
    }

    fn core(&self) -> Core {
        let (main, filling) = (self.main.blocks(), self.columns.blocks());
        Core { main, filling, columns: Vec::new(), filled_for: None }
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
