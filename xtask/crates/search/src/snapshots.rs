//! Saved machines, so that a spot need not be played again from its start.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::route::Spot;
use crate::walker::Walker;
use crate::{Game, Held};

const MAX_BYTES: usize = 400 << 20;

type Key = (u64, u32);

#[derive(Default)]
pub(crate) struct Snapshots {
    kept: BTreeMap<Key, Snapshot>,
    by_last_use: BTreeMap<u64, Key>,
    uses: u64,
    bytes: usize,
}

struct Snapshot {
    walker: Arc<Mutex<Walker>>,
    depth: u32,
    bytes: usize,
    last_use: u64,
}

/// How to get to a spot.
pub(crate) struct Approach {
    saved: Option<Arc<Mutex<Walker>>>,
    start: usize,
    pub inputs: Vec<Held>,
}

impl Snapshots {
    pub fn keep(&mut self, spot: &Spot, walker: Walker) {
        if self.kept.contains_key(&spot.key()) {
            return;
        }
        let (bytes, walker) = (walker.bytes(), Arc::new(Mutex::new(walker)));
        self.uses += 1;
        self.bytes += bytes;
        self.by_last_use.insert(self.uses, spot.key());
        self.kept
            .insert(spot.key(), Snapshot { walker, depth: spot.depth, bytes, last_use: self.uses });
        while self.bytes > MAX_BYTES
            && let Some((_, key)) = self.by_last_use.pop_first()
        {
            self.bytes -= self.kept.remove(&key).map_or(0, |old| old.bytes);
        }
    }

    /// From the nearest snapshot on the way there.
    pub fn approach(&mut self, spot: &Spot) -> Approach {
        let nearest = spot.lineage().find_map(|left| {
            let (trip, steps) = left.key();
            self.kept.range((trip, 0)..=(trip, steps)).next_back().map(|(key, _)| *key)
        });
        let Some((key, snapshot)) = nearest.and_then(|key| Some((key, self.kept.get_mut(&key)?)))
        else {
            let inputs = spot.last_inputs(spot.depth);
            return Approach { saved: None, start: spot.start_index(), inputs };
        };
        self.uses += 1;
        self.by_last_use.remove(&std::mem::replace(&mut snapshot.last_use, self.uses));
        self.by_last_use.insert(self.uses, key);
        let inputs = spot.last_inputs(spot.depth - snapshot.depth);
        Approach { saved: Some(snapshot.walker.clone()), start: 0, inputs }
    }
}

impl Approach {
    pub fn walk(&self, game: &Game) -> Walker {
        let mut walker = match &self.saved {
            Some(saved) => saved.lock().expect("a fork does not panic").fork(),
            None => Walker::at_start(game, self.start),
        };
        self.inputs.iter().for_each(|held| drop(walker.step(game, *held)));
        walker
    }
}
