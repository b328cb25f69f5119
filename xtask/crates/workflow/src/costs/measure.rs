//! Taking a program's costs from its artifact and its runs.

use std::collections::BTreeMap;

use retro_machines::Measurements;

use super::{Amount, Costs, Metric};
use crate::artifact::Payload;
use crate::run::Played;
use crate::{Artifact, Language};

/// The instruction at this label runs once for each tile write that a full queue loses.
pub(crate) const DROPPED_WRITE_LABEL: &str = "runtime_tile_write_dropped";

impl Costs {
    /// The costs that need no emulation.
    pub fn of(artifact: &Artifact) -> Self {
        let mut costs = Self::default();
        let payload = Some(artifact.payload.bytes().len() as u32);
        match artifact.payload {
            Payload::Cartridge { .. } => costs.add_cartridge(artifact),
            Payload::Code { .. } => costs.set(Metric::PayloadBytes, payload),
            Payload::Basic { .. } => {
                costs.set(Metric::PayloadBytes, payload);
                costs.set(Metric::TokenBytes, payload);
                costs.routine_bytes = bytes_by_file(artifact);
                return costs;
            }
        }
        for routine in &artifact.routines {
            *costs.routine_bytes.entry(routine.name.clone()).or_default() += routine.length;
        }
        costs
    }

    /// Adds what the runs measured. If one did not arrive, the figures are unavailable.
    pub(crate) fn add_runs(
        &mut self,
        artifact: &Artifact,
        is_compiled_here: bool,
        runs: &[Played],
    ) {
        let runs = if runs.iter().all(|run| run.arrived) { runs } else { &[] };
        match artifact.payload {
            Payload::Code { .. } => {}
            Payload::Basic { .. } => {
                let most = runs.iter().filter_map(|run| run.basic_variable_bytes).max();
                self.set(Metric::VariableBytes, most.map(|bytes| bytes as u32));
            }
            Payload::Cartridge { .. } => {
                let frames =
                    runs.iter().flat_map(|run| &run.measurements.frames).copied().collect();
                let summary = Measurements { frames, ..Measurements::default() }.frame_summary();
                self.metrics
                    .insert(Metric::FrameCyclesMean, summary.map(|it| Amount::nearest(it.mean)));
                self.set(Metric::FrameCyclesWorst, summary.map(|it| it.worst.cycles));
                self.set(Metric::LagFrames, summary.map(|it| it.lag_frames));
                // Our compiler leaves the label out only of programs that cannot drop a write.
                if is_compiled_here || artifact.symbols.address(DROPPED_WRITE_LABEL).is_some() {
                    let dropped: u64 = runs.iter().flat_map(|run| &run.measurements.visits).sum();
                    let dropped = (!runs.is_empty()).then(|| Amount::whole(dropped));
                    self.metrics.insert(Metric::DroppedTileWrites, dropped);
                }
            }
        }
    }

    fn add_cartridge(&mut self, artifact: &Artifact) {
        let (sizes, instructions) = (artifact.sizes, artifact.instructions.as_ref());
        self.set(Metric::PrgCode, sizes.prg_code);
        self.set(Metric::PrgOccupied, sizes.prg_occupied);
        self.set(Metric::Instructions, instructions.map(|all| all.len() as u32));
        let cycles = instructions.map(|all| all.iter().map(|one| u32::from(one.cycles)).sum());
        self.set(Metric::StaticCycles, cycles);
        let ram = [sizes.zero_page, sizes.ram, sizes.oam];
        Metric::RAM.into_iter().zip(ram).for_each(|(metric, bytes)| self.set(metric, bytes));
        self.set(Metric::TotalRam, ram.into_iter().sum());
        if artifact.language == Language::Pascal {
            self.set(Metric::TreeDepth, sizes.tree_depth);
            self.set(Metric::MaxLiveTemporaries, sizes.max_live_temporaries);
            self.set(Metric::CollisionMap, sizes.collision_map);
        }
    }

    fn set(&mut self, metric: Metric, value: Option<u32>) {
        self.metrics.insert(metric, value.map(Amount::whole));
    }
}

/// The payload bytes that each source file gave, which sets an included helper apart from its caller.
pub(crate) fn bytes_by_file(artifact: &Artifact) -> BTreeMap<String, u32> {
    let mut bytes = vec![0; artifact.files.len()];
    artifact.lines.iter().for_each(|line| bytes[line.file as usize] += line.length);
    let files = artifact.files.iter().map(ToString::to_string).zip(bytes);
    files.filter(|(_, bytes)| *bytes > 0).collect()
}
