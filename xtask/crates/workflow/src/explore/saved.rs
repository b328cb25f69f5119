//! Writing a script as a `[[program.run]]`, and reading that back as a manifest would.

use camino::Utf8Path;
use retro_machines::Device;
use retro_search::{Game, Held, Script, frames_of};
use serde::Deserialize;

use crate::manifest::Run;
use crate::wording::joined;
use crate::{Diagnostic, Located, parse_toml};

pub(super) const KEYS: [&str; Device::ALL.len()] = ["pad1", "pad2", "keys"];
const WIDTH: usize = 96;

/// A run to write.
pub(super) struct Draft {
    pub name: String,
    /// The run that it starts from.
    pub from: Option<String>,
    pub script: Script,
    /// Whether the program has to be listening at its end.
    pub responds: bool,
}

impl Draft {
    /// It opens with a line end, since the manifest may lack its last.
    pub fn text(&self, game: &Game) -> String {
        let mut lines = vec!["\n[[program.run]]".to_owned(), format!("name = \"{}\"", self.name)];
        lines.extend(self.from.iter().map(|from| format!("from = \"{from}\"")));
        let (inputs, frames) = (&self.script.inputs, frames_of(game, &self.script));
        let is_at_a_frame = |step: usize| match step {
            0 => true,
            _ => frames[step] > frames[step - 1],
        };
        if changes(inputs).all(|(step, ..)| is_at_a_frame(step)) {
            for (device, key) in Device::ALL.into_iter().zip(KEYS) {
                let changes = changes(inputs).filter(|(_, changed, _)| *changed == device);
                let entries =
                    changes.map(|(step, _, held)| format!("{}:{}", frames[step], held.on(device)));
                lines.extend(wrapped(key, entries));
            }
            lines.push(match inputs.len() {
                steps @ 1.. if is_at_a_frame(steps) => {
                    format!("until = {{ frame = {} }}", frames[steps])
                }
                steps => format!("until = {{ pictures = {} }}", steps.max(1)),
            });
        } else {
            lines.push(format!("steps = [\n{}]", self.steps()));
        }
        lines.extend(self.responds.then(|| "responds = true".to_owned()));
        joined(lines, "\n") + "\n"
    }

    /// For a program that reads its buttons while the picture is off, when frames do not count.
    fn steps(&self) -> String {
        let (mut text, mut now) = (String::new(), 0);
        let mut wait_for = |step: usize| match step - std::mem::replace(&mut now, step) {
            0 => String::new(),
            pictures => format!("    {{ wait = {{ pictures = {pictures} }} }},\n"),
        };
        for (step, device, held) in changes(&self.script.inputs) {
            let pad = if device == Device::Pad2 { "pad = 2, " } else { "" };
            text += &format!("{}    {{ {pad}hold = \"{}\" }},\n", wait_for(step), held.on(device));
        }
        text + &wait_for(self.script.inputs.len())
    }
}

pub(super) fn parse(path: &Utf8Path, text: &str) -> Result<Vec<Located<Run>>, Diagnostic> {
    #[derive(Deserialize)]
    struct File {
        program: Entry,
    }
    #[derive(Deserialize)]
    struct Entry {
        run: Vec<Located<Run>>,
    }
    parse_toml(path, text).map(|file: File| file.program.run)
}

/// Each step before which a device changes.
fn changes(inputs: &[Held]) -> impl Iterator<Item = (usize, Device, Held)> {
    let before = [Held::NOTHING].into_iter().chain(inputs.iter().copied());
    before.zip(inputs).enumerate().flat_map(|(step, (before, &now))| {
        let changed = Device::ALL.into_iter().filter(move |it| before.on(*it) != now.on(*it));
        changed.map(move |device| (step, device, now))
    })
}

fn wrapped(key: &str, entries: impl Iterator<Item = String>) -> Option<String> {
    let mut rows: Vec<String> = Vec::new();
    for entry in entries {
        match rows.last_mut().filter(|row| row.len() + entry.len() < WIDTH) {
            Some(row) => *row += &format!(" {entry}"),
            None => rows.push(entry),
        }
    }
    match &rows[..] {
        [] => None,
        [row] => Some(format!("{key} = \"{row}\"")),
        _ => Some(format!("{key} = \"\"\"\n{}\"\"\"", rows.join("\n"))),
    }
}
