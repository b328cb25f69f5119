//! Taking a program's costs from its artifact and its runs.

use std::collections::BTreeMap;

use retro_machines::{FrameSummary, spectrum::Tape};
use retro_pascal::RuntimeName;

use crate::artifact::Payload;
use crate::event::{Amount, Costs, Metric, Metrics, RunCosts};
use crate::manifest::Plan;
use crate::run::Played;
use crate::{Artifact, Language};

impl Costs {
    /// The costs that need no emulation.
    pub(crate) fn of(artifact: &Artifact) -> Self {
        let mut costs = Self::default();
        let on_tape = || Tape::parse(&artifact.image).ok().map(|tape| tape.loaded_bytes() as u32);
        match artifact.payload {
            Payload::Cartridge { .. } => costs.add_cartridge(artifact),
            Payload::Code { .. } => {
                costs.set(Metric::PayloadBytes, artifact.sizes.snapshot.or_else(on_tape))
            }
            Payload::Basic { .. } => {
                costs.set(Metric::PayloadBytes, on_tape());
                costs.set(Metric::TokenBytes, Some(artifact.payload.bytes().len() as u32));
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
        runs: &[(&Plan, &Played)],
    ) {
        let runs = if runs.iter().all(|(_, run)| run.arrived) { runs } else { &[] };
        // Our compiler leaves the label out only of programs that cannot drop a write.
        let has_queue = is_compiled_here
            || artifact.symbols.address(RuntimeName::TileWriteDropped.into()).is_some();
        let all: Vec<_> = runs.iter().map(|(_, played)| *played).collect();
        self.metrics.extend(measured(artifact, has_queue, &all));
        let of_run = |(plan, played): &(&Plan, &Played)| RunCosts {
            name: plan.name.clone(),
            metrics: measured(artifact, has_queue, &[played]),
            worst_frame: played.measurements.frame_summary().map(|summary| summary.worst.frame),
        };
        self.runs = runs.iter().map(of_run).collect();
    }

    fn add_cartridge(&mut self, artifact: &Artifact) {
        let (sizes, instructions) = (artifact.sizes, artifact.instructions.as_ref());
        self.set(Metric::PrgCode, sizes.prg_code);
        self.set(Metric::PrgOccupied, sizes.prg_occupied);
        if sizes.prg_filled.is_some() {
            self.set(Metric::PrgFilled, sizes.prg_filled);
        }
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

/// The figures of these runs together.
fn measured(artifact: &Artifact, has_queue: bool, runs: &[&Played]) -> Metrics {
    let frames: Vec<_> = runs.iter().flat_map(|run| &run.measurements.frames).copied().collect();
    let summary = FrameSummary::of(&frames);
    let mut metrics = Metrics::from([
        (Metric::FrameCyclesMean, summary.map(|it| Amount::nearest(it.mean))),
        (Metric::FrameCyclesWorst, summary.map(|it| Amount::whole(it.worst.cycles))),
        (Metric::LagFrames, summary.map(|it| Amount::whole(it.lag_frames))),
    ]);
    if let Payload::Cartridge { .. } = artifact.payload {
        let most = runs.iter().filter_map(|run| run.measurements.sprites_per_line).max();
        metrics.insert(Metric::SpritesPerLine, most.map(Amount::whole));
    }
    if has_queue {
        let dropped: u64 = runs.iter().flat_map(|run| &run.measurements.visits).sum();
        metrics.insert(Metric::DroppedTileWrites, runs.first().map(|_| Amount::whole(dropped)));
    }
    if let Payload::Basic { .. } = artifact.payload {
        let most = runs.iter().filter_map(|run| run.basic_variable_bytes).max();
        metrics.insert(Metric::VariableBytes, most.map(|bytes| Amount::whole(bytes as u64)));
    }
    metrics
}

/// Whether any instruction of a Pascal program looks at the flag that a lost write sets.
pub(crate) fn asks_about_dropped_writes(artifact: &Artifact) -> bool {
    let Some(flag) = artifact.symbols.address(RuntimeName::QueueOverflowed.into()) else {
        return false;
    };
    artifact.instructions.iter().flatten().any(|instruction| {
        let bytes = artifact.memory.iter().find_map(|block| {
            let offset = instruction.address.checked_sub(block.address)?;
            block.bytes.get(offset.into()..)?.get(..instruction.length.into())
        });
        // The low five bits give the addressing mode, and the top three tell a store.
        let (opcode, operand) = match bytes {
            Some(&[opcode, low]) if opcode & 0x1C == 0x04 => (opcode, low.into()),
            Some(&[opcode, low, high]) => (opcode, u16::from_le_bytes([low, high])),
            _ => return false,
        };
        operand == flag && opcode >> 5 != 0b100
    })
}

/// The payload bytes that each source file gave, which sets an included helper apart from its caller.
pub(crate) fn bytes_by_file(artifact: &Artifact) -> BTreeMap<String, u32> {
    let mut bytes = vec![0; artifact.files.len()];
    artifact.lines.iter().for_each(|line| bytes[line.file as usize] += line.length);
    let files = artifact.files.iter().map(ToString::to_string).zip(bytes);
    files.filter(|(_, bytes)| *bytes > 0).collect()
}
