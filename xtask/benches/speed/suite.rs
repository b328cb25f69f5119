//! This repository's own programs: from the cache, and ten times over.

use anyhow::{Result, ensure};
use retro_workflow::Project;

use crate::{row::Row, scratch::Scratch, timing::medians};

const COPIES: usize = 10;

pub fn rows(scratch: &Scratch) -> Result<Vec<Row>> {
    ["examples", "targets", "verification"].iter().try_for_each(|path| scratch.copy(path))?;
    let programs = Project::discover(&scratch.root)?.programs().count();
    let [once] = medians([&|| scratch.cold("verify")])?;

    let cached = |command| {
        let (usage, printed) = scratch.warm(command)?;
        let hits = printed.matches("(cached)").count();
        ensure!(hits == programs, "`{command}` took {hits} of {programs} programs from the cache");
        Ok(usage)
    };
    let [build, verify] = medians([&|| cached("build"), &|| cached("verify")])?;

    let targets: Vec<_> =
        scratch.root.join("targets").read_dir_utf8()?.collect::<Result<_, _>>()?;
    for target in targets {
        let manifest = scratch.read(target.path().as_str())?;
        for copy in 1..COPIES {
            scratch.write(&format!("targets/copy{copy}-{}", target.file_name()), &manifest)?;
        }
    }
    // Once is enough for a job this long.
    let all = scratch.cold("verify")?;
    let (job, smaller) =
        (format!("`verify` of {} programs", programs * COPIES), format!("our {programs}"));
    Ok(vec![
        Row::within(&format!("`build` of our {programs} programs, cached"), build.wall, 0.1),
        Row::within(&format!("`verify` of our {programs} programs, cached"), verify.wall, 0.1),
        Row::linear(&job, all.wall, &smaller, once.wall, COPIES as f64).with_memory(all),
    ])
}
