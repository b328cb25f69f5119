//! What coverage counts.

use retro_machines::{Site, Trail};

/// Something that a program can reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    Site(Site),
    /// A branch, and whether it is taken.
    Way(Site, bool),
}

impl Mark {
    /// Those in a trail. A site is only in the first trail that reaches it.
    pub fn all_in(trail: &Trail) -> impl Iterator<Item = Self> {
        let ways = Self::ways_in(trail).map(|(way, _)| way);
        trail.reached.iter().copied().map(Self::Site).chain(ways)
    }

    /// Each way that a branch went, and how often.
    pub(crate) fn ways_in(trail: &Trail) -> impl Iterator<Item = (Self, u32)> {
        let ways = trail.turns.iter().flat_map(|turn| {
            [
                (Self::Way(turn.site, true), turn.taken),
                (Self::Way(turn.site, false), turn.not_taken),
            ]
        });
        ways.filter(|(_, count)| *count > 0)
    }
}
