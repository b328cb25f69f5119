//! Telling which recorded run each of a program's runs is.
//!
//! A run with no name goes by its position, which changes when another is put before it. So the
//! record keeps a hash of what drives each run: its input and its waits, but none of its checks.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::files::sha256;
use crate::manifest::{Action, Plan};

/// The hash of each run, by its name.
pub(super) fn identities(plans: &[Plan]) -> BTreeMap<String, String> {
    plans.iter().map(|plan| (plan.name.clone(), identity(plan))).collect()
}

/// The recorded name of each run that is in the record, by its present name.
pub(super) fn recorded_names<'a>(
    plans: &'a [Plan],
    recorded_runs: &'a Value,
    recorded_identities: &Value,
) -> BTreeMap<&'a str, &'a str> {
    let names = recorded_runs.as_object().into_iter().flat_map(|runs| runs.keys());
    let mut unclaimed: Vec<_> = names.collect();
    let (now, mut pairs) = (identities(plans), BTreeMap::new());
    for (by_name, by_identity) in [(true, true), (false, true), (true, false)] {
        for Plan { name, .. } in plans {
            let is_it = |old: &&String| {
                (!by_name || *old == name)
                    && (!by_identity || recorded_identities[old.as_str()] == now[name])
            };
            if !pairs.contains_key(name.as_str())
                && let Some(index) = unclaimed.iter().position(is_it)
            {
                pairs.insert(name.as_str(), unclaimed.remove(index).as_str());
            }
        }
    }
    pairs
}

fn identity(plan: &Plan) -> String {
    let held = |input: retro_machines::Input| format!("{}:{}", input.device() as u8, input.bits());
    let script = plan.script.iter().map(|(frame, input)| format!("from {frame} {}", held(*input)));
    let actions = plan.actions.iter().filter_map(|(action, _)| match action {
        Action::Set(name, value) => Some(format!("set {name} {value}")),
        Action::Hold(input) => Some(format!("hold {}", held(*input))),
        Action::Reset => Some("reset".to_owned()),
        Action::Press(input) => Some(format!("press {}", held(*input))),
        Action::Wait(wait) => Some(format!("wait {wait}")),
        Action::Listen | Action::Sound(_) | Action::Responds => None,
        Action::Expect(_) | Action::ScreenText(_) | Action::Picture(_) | Action::Capture(_) => None,
    });
    let start = plan.earlier.iter().map(identity).chain(plan.movie.map(|it| format!("movie {it}")));
    sha256(start.chain(script).chain(actions).collect::<Vec<_>>().join("\n"))
}
