//! The decision-diagram engine: good at arithmetic on few operands, and the only one that counts.

use num_bigint::BigUint;
use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::util::num::Natural;
use oxidd::util::{OptBool, SatCountCache};
use oxidd::{BooleanFunction, BooleanFunctionQuant, Function, Manager, ManagerRef, VarNo};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::cone::Cone;
use super::gate::Gate;
use super::{Answer, Bit, Graph, Listing, Rank};

/// The library recurses once for each variable, on the caller's stack.
const MAX_VARIABLES: usize = 3000;
/// The library collects garbage in the background when it is 95% full. The limit on nodes stays this
/// far short of its capacity, so that timing can never decide whether a diagram fits.
const SPARE_NODES: usize = 300_000;
const MAX_CACHE_ENTRIES: usize = 1 << 18;
/// An operation that makes no node still counts as making this many.
const NODES_PER_OPERATION: usize = 4;

pub(super) struct Diagrams {
    /// By the gate's number in the graph.
    functions: FxHashMap<usize, BCDDFunction>,
    manager: BCDDManagerRef,
    /// The graph's variables from the top down, and each one's position.
    order: Vec<usize>,
    positions: FxHashMap<usize, VarNo>,
    /// It may be raised, as far as it was at first.
    pub max_nodes: usize,
}

impl Diagrams {
    pub fn new(graph: &Graph, max_nodes: usize) -> Self {
        let cache = max_nodes.next_power_of_two().clamp(1 << 10, MAX_CACHE_ENTRIES * 4) / 4;
        let manager = oxidd::bcdd::new_manager(max_nodes + SPARE_NODES, cache, 1);
        let (functions, order, positions) = Default::default();
        let mut diagrams = Self { functions, manager, order, positions, max_nodes };
        let ranks = graph.ranks();
        let operands = (0..ranks.len()).filter(|variable| ranks[*variable] != Rank::Bulk);
        diagrams.place(graph, operands.take(MAX_VARIABLES / 3));
        diagrams
    }

    /// Decides `root`, or gives `None` if it does not fit.
    pub fn satisfy(&mut self, graph: &Graph, cone: &Cone, root: Bit) -> Option<Answer> {
        let function = self.build(graph, cone, root)?;
        let Some(cube) = function.pick_cube(|_, _, _| false) else { return Some(Answer::No) };
        let set = self.order.iter().zip(cube).filter(|(_, value)| *value == OptBool::True);
        Some(Answer::Yes(set.map(|(variable, _)| *variable).collect()))
    }

    /// How many assignments of `counted` can be completed to make `root` true.
    pub fn count(
        &mut self,
        graph: &Graph,
        cone: &Cone,
        root: Bit,
        counted: &FxHashSet<usize>,
    ) -> Option<BigUint> {
        let function = self.build(graph, cone, root)?;
        let others = self.manager.with_manager_shared(|manager| {
            let mut others = cone.variables.iter().filter(|variable| !counted.contains(variable));
            others.try_fold(BCDDFunction::t(manager), |cube, variable| {
                cube.and(&BCDDFunction::var(manager, self.positions[variable])?)
            })
        });
        let projected = function.exists(&others.ok()?).ok().filter(|_| self.fits())?;
        let mut cache = SatCountCache::<Natural, FxBuildHasher>::default();
        projected.sat_count(counted.len() as u32, &mut cache).to_string().parse().ok()
    }

    /// The assignments of `listed` that make `root` true. It must depend on no other variable.
    pub fn list(
        &mut self,
        graph: &Graph,
        cone: &Cone,
        root: Bit,
        listed: &[Bit],
    ) -> Option<Listing> {
        let function = self.build(graph, cone, root)?;
        let position = |bit: &Bit| {
            let variable = graph.variable_of(*bit).filter(|it| cone.variables.contains(it));
            variable.map_or(VarNo::MAX, |variable| self.positions[&variable])
        };
        let mut variables = listed.to_vec();
        variables.sort_by_cached_key(position);
        let levels = variables.iter().map(position).zip(0..).collect();
        let mut listing = Listing::of_all(variables);
        copy(&function, &levels, &mut FxHashMap::default(), &mut listing);
        Some(listing)
    }

    /// Gives new variables their places, below those that have one.
    fn place(&mut self, graph: &Graph, variables: impl Iterator<Item = usize>) {
        let mut new: Vec<usize> =
            variables.filter(|variable| !self.positions.contains_key(variable)).collect();
        new.sort_by_key(|variable| graph.ranks()[*variable]);
        let added =
            self.manager.with_manager_exclusive(|manager| manager.add_vars(new.len() as VarNo));
        self.positions.extend(new.iter().copied().zip(added));
        self.order.extend(new);
    }

    fn build(&mut self, graph: &Graph, cone: &Cone, root: Bit) -> Option<BCDDFunction> {
        if cone.variables.len().max(self.order.len()) > MAX_VARIABLES || !self.fits() {
            return None;
        }
        self.place(graph, cone.variables.iter().copied());
        self.manager.clone().with_manager_shared(|manager| {
            for &node in &cone.nodes {
                if self.functions.contains_key(&node) {
                    continue;
                }
                let function = match graph.gates()[node] {
                    Gate::False => Ok(BCDDFunction::f(manager)),
                    Gate::Variable(variable) => {
                        BCDDFunction::var(manager, self.positions[&(variable as usize)])
                    }
                    Gate::And(a, b) => self.function(a)?.and(&self.function(b)?),
                    Gate::Xor(a, b) => self.function(a)?.xor(&self.function(b)?),
                    Gate::Mux(select, a, b) => {
                        self.function(select)?.ite(&self.function(a)?, &self.function(b)?)
                    }
                };
                self.functions.insert(node, function.ok()?);
                if !self.fits() {
                    return None;
                }
            }
            self.function(root)
        })
    }

    fn function(&self, bit: Bit) -> Option<BCDDFunction> {
        let plain = &self.functions[&bit.node()];
        if bit.is_inverted() { plain.not().ok() } else { Some(plain.clone()) }
    }

    /// Its work so far.
    pub fn nodes(&self) -> usize {
        self.manager.with_manager_shared(|manager| match manager.gc_count() {
            0 => manager.num_inner_nodes() + self.functions.len() * NODES_PER_OPERATION,
            _ => usize::MAX,
        })
    }

    fn fits(&self) -> bool {
        self.nodes() <= self.max_nodes
    }
}

/// Gives the node of `listing` that is `function`.
#[expect(
    clippy::mutable_key_type,
    reason = "a function is hashed by its node, which never changes"
)]
fn copy(
    function: &BCDDFunction,
    levels: &FxHashMap<VarNo, usize>,
    copied: &mut FxHashMap<BCDDFunction, usize>,
    listing: &mut Listing,
) -> usize {
    if let Some(node) = copied.get(function) {
        return *node;
    }
    let Some((high, low)) = function.cofactors() else { return function.valid().into() };
    let branches = [low, high].map(|branch| copy(&branch, levels, copied, listing));
    let position = function.with_manager_shared(|manager, edge| manager.get_node(edge).level());
    let node = listing.add(levels[&position], branches);
    copied.insert(function.clone(), node);
    node
}
