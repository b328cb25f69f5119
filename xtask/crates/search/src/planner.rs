//! Deciding where each job sets out from, and what it does there.

use fastrand::Rng;

use crate::Held;
use crate::archive::Archive;
use crate::census::Roles;
use crate::controls::{up_to, weighted};
use crate::feature::{Class, Group};
use crate::job::Tactic;
use crate::moves::presses;
use crate::route::Spot;

/// The furthest that a job goes back from a cell.
const MAX_RETRACED: u32 = 192;
const MAX_SUBSTITUTED: usize = 14;
const MAX_RETREAT: u32 = 48;

/// Gives the group of the cell that it chose, too.
pub(crate) fn plan(
    archive: &mut Archive,
    roles: &Roles,
    rng: &mut Rng,
) -> Option<(Spot, Tactic, Group)> {
    let (class, cell) = archive.choose(roles, rng)?;
    let (group, is_first) = (cell.feature.0, cell.times_chosen == 1);
    let spot = if is_first || rng.u8(..3) > 0 { &cell.shortest } else { &cell.latest };
    let (sweep, retrace, substitute) = match class {
        Class::Code | Class::Flag if is_first => (32, 2, 1),
        Class::Code | Class::Flag | Class::Entry => (8, 6, 1),
        Class::Count if cell.times_chosen <= 8 => (2, 12, 6),
        Class::Count | Class::Cost => (2, 16, 1),
        Class::Place | Class::PlaceInMode | Class::Value | Class::Clock | Class::Detail => {
            (2, 2, 0)
        }
    };
    let retraced = 4 + up_to(rng, MAX_RETRACED);
    let (inputs, presses) = (spot.last_inputs(retraced), last_presses(spot));
    let tactics = [
        (Tactic::Roam, 28),
        (Tactic::Sweep, sweep),
        (Tactic::Retrace(inputs), retrace),
        (Tactic::Substitute(presses), substitute),
    ];
    let map = match group {
        Group::Tuple(tuple) if class != Class::Detail => {
            Some((Tactic::Map(tuple), if cell.is_mapped { 8 } else { 96 }))
        }
        _ => None,
    };
    let tactic = weighted(rng, tactics.into_iter().chain(map))?;
    // By the time that something shows, it may be too late to steer.
    let back = match &tactic {
        Tactic::Retrace(inputs) | Tactic::Substitute(inputs) => inputs.len() as u32,
        Tactic::Roam if rng.u8(..3) == 0 => up_to(rng, MAX_RETREAT),
        _ => 0,
    };
    Some((spot.back(back), tactic, group))
}

/// The inputs from the first of the last few presses on.
fn last_presses(spot: &Spot) -> Vec<Held> {
    let mut inputs = spot.last_inputs(MAX_RETRACED);
    let first = presses(&inputs).into_iter().rev().take(MAX_SUBSTITUTED).next_back();
    inputs.split_off(first.map_or(0, |(_, steps)| steps.start))
}
