//! The Pascal compiler. NES Pascal 0.5.13 is not run here: its two times are given figures.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{generate, row::Row, scratch::Scratch, timing::medians};

const ORIGINAL: &str = "NES Pascal (given, not measured)";
const ORIGINAL_GAME_SECONDS: f64 = 0.3;
const ORIGINAL_TABLE_SECONDS: f64 = 0.58;

const COMPILE_GAME: &str = "pascal examples/nes/games/collect_and_respond.nsp -o build/game.nes \
    --chr assets/cellar.chr --nametable assets/cellar.nam --collision-map assets/cellar.cmap \
    --metasprite assets/miner.json --metasprite assets/slime.json";

/// The last fills most of the 32 KiB.
const PROCEDURES: [usize; 3] = [32, 128, 512];

pub fn rows(scratch: &Scratch) -> Result<Vec<Row>> {
    ["examples/nes", "targets/nes-workloads.toml"]
        .iter()
        .try_for_each(|path| scratch.copy(path))?;
    let [table, game] =
        medians([&|| scratch.cold("bench --static"), &|| scratch.cold(COMPILE_GAME)])?;
    let table_job = "Static cost table of the 23 workloads";
    let mut rows = vec![
        Row::faster(table_job, table.wall, ORIGINAL, ORIGINAL_TABLE_SECONDS, 5.0).with_cpu(table),
        Row::faster("`pascal` on the game", game.wall, ORIGINAL, ORIGINAL_GAME_SECONDS, 5.0),
    ];

    let compile =
        |count: usize| format!("pascal steps{count}.nsp -o build/steps.nes --format json");
    let mut sizes = Vec::new();
    for count in PROCEDURES {
        scratch.write(&format!("steps{count}.nsp"), generate::pascal(count))?;
        // Standard output alone, since warnings go to standard error.
        let report: Value =
            serde_json::from_slice(&scratch.retro(&compile(count)).output()?.stdout)?;
        sizes.push(report["sizes"]["prg_code"].as_f64().context("no size")? / 1024.0);
    }
    let jobs = PROCEDURES.map(|count| move || scratch.cold(&compile(count)));
    let times = medians(jobs.each_ref().map(|job| job as _))?;
    for large in 1..PROCEDURES.len() {
        let job = format!("`pascal` on a generated program of {:.1} KiB", sizes[large]);
        let (small, growth) = (large - 1, (PROCEDURES[large] / PROCEDURES[large - 1]) as f64);
        let smaller = format!("{:.1} KiB", sizes[small]);
        rows.push(Row::linear(&job, times[large].wall, &smaller, times[small].wall, growth));
    }
    Ok(rows)
}
