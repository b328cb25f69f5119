//! What `results.json` holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::costs::bytes_by_file;
use crate::examine::Examination;
use crate::files::sha256;
use crate::manifest::Plan;
use crate::metric::Metric;
use crate::{Artifact, InputKind, Program};

/// The format that this version writes and reads.
pub const EVIDENCE_FORMAT: u32 = 1;

/// The member of `provenance` that tells the runs apart. A record need not have it.
pub(super) const RUNS: &str = "runs";

/// The parts are plain JSON, since all that is ever done with them is to compare them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Record {
    pub format: u32,
    /// The identity and size of the payload.
    pub code: Value,
    /// What each run observed, and what became of each routine's contract.
    pub results: Value,
    /// The program's costs, and apart from them each routine's.
    pub costs: Value,
    /// The file of each capture.
    pub captures: BTreeMap<String, String>,
    /// The identities of the program, its sources, its runs, the machine and its ROM.
    pub provenance: Value,
    /// The identities of the sources that the tool supplies: framework files and case tables.
    pub supplied: Value,
    /// Versions. Another version that gives the same payload and results is no failure.
    pub tools: Value,
    /// A hash of all the above, which shows an edit. It is no signature: anyone can compute it.
    pub seal: String,
}

impl Record {
    pub fn of(
        program: &Program,
        plans: &[Plan],
        artifact: &Artifact,
        examination: &Examination,
    ) -> Self {
        let Examination { observations, contracts, captures, costs, rom_sha256, .. } = examination;
        let payload = artifact.payload.bytes();
        let hashes = |by_the_tool: bool| -> BTreeMap<_, _> {
            let is_the_tools = |kind| matches!(kind, InputKind::Framework | InputKind::Generated);
            let inputs = artifact.inputs.iter().filter(|it| is_the_tools(it.kind) == by_the_tool);
            inputs.map(|input| (&input.path, &input.sha256)).collect()
        };
        // Whether a mean can be had depends on the budget, so only baselines hold it.
        let routines = costs.routines.iter().map(|routine| {
            let mut metrics = routine.metrics.clone();
            metrics.remove(&Metric::CyclesMean);
            (&routine.entry, metrics)
        });
        let routines: BTreeMap<_, _> = routines.collect();
        let by_file = Some(bytes_by_file(artifact)).filter(|files| files.len() > 1);
        let ours = [(crate::TOOL_NAME, crate::TOOL_VERSION), program.machine.emulator];
        let tools = artifact.tools.iter().map(|tool| (tool.name.as_str(), tool.version.as_str()));
        let record = Self {
            format: EVIDENCE_FORMAT,
            code: json!({ "payload_bytes": payload.len(), "payload_sha256": sha256(payload) }),
            results: tidy(json!({ "runs": observations, "contracts": contracts })),
            costs: tidy(
                json!({ "program": costs.metrics, "routines": routines, "bytes_by_file": by_file }),
            ),
            captures: captures.iter().map(|it| (it.name.clone(), it.file_name())).collect(),
            provenance: tidy(json!({
                "program": program.id(),
                "machine": program.machine,
                "rom_sha256": rom_sha256,
                "sources": hashes(false),
                RUNS: super::runs::identities(plans),
            })),
            supplied: json!(hashes(true)),
            tools: json!(tools.chain(ours).collect::<BTreeMap<_, _>>()),
            seal: String::new(),
        };
        Self { seal: record.digest(), ..record }
    }

    /// The provenance apart from the runs, whose changes show in the results if they matter.
    pub fn origin(&self) -> Value {
        let mut origin = self.provenance.clone();
        if let Value::Object(members) = &mut origin {
            members.remove(RUNS);
        }
        origin
    }

    pub fn is_intact(&self) -> bool {
        self.seal == self.digest()
    }

    /// Taken over the leaves in order, so that layout and line ends do not matter.
    fn digest(&self) -> String {
        let Self { format, code, results, costs, captures, provenance, supplied, tools, seal: _ } =
            self;
        let parts = [code, results, costs, provenance, supplied, tools].map(leaves);
        sha256(json!([format, captures, parts]).to_string())
    }
}

/// Leaves out the members that have nothing to say.
fn tidy(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, member| !member.is_null() && *member != json!({}));
    }
    object
}

/// A line for each leaf that differs.
pub(super) fn differences(recorded: &Value, now: &Value) -> Vec<String> {
    let (recorded, now) = (leaves(recorded), leaves(now));
    let changed = now.iter().filter_map(|(path, value)| match recorded.get(path) {
        Some(old) if old == value => None,
        Some(old) => Some(format!("{path} is {value}, recorded as {old}")),
        None => Some(format!("{path} is {value}, and is not in the record")),
    });
    let gone = recorded.iter().filter(|(path, _)| !now.contains_key(*path));
    changed.chain(gone.map(|(path, old)| format!("{path} is gone, recorded as {old}"))).collect()
}

fn leaves(value: &Value) -> BTreeMap<String, String> {
    fn walk(path: &str, value: &Value, leaves: &mut BTreeMap<String, String>) {
        let below = |step: &dyn std::fmt::Display| match path {
            "" => step.to_string(),
            _ => format!("{path} > {step}"),
        };
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| walk(&below(key), member, leaves));
            }
            Value::Array(items) => {
                items
                    .iter()
                    .zip(1..)
                    .for_each(|(item, number)| walk(&below(&number), item, leaves));
            }
            leaf => drop(leaves.insert(path.to_owned(), leaf.to_string())),
        }
    }
    let mut leaves = BTreeMap::new();
    walk("", value, &mut leaves);
    leaves
}
