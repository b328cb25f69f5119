//! The manifest that `check` tries, and then offers.

use camino::{Utf8Path, Utf8PathBuf};
use retro_machines::Device;
use toml_edit::Value;

use crate::{Machine, Project, check_name};

/// Time for a title screen to appear.
const TITLE_SECONDS: u32 = 3;
const LONGEST_NAME: usize = 20;

#[derive(Clone)]
pub(super) struct Draft {
    /// Of both the target and the program.
    pub name: String,
    pub machine: Machine,
    /// Relative to the project, like the next.
    pub source: Utf8PathBuf,
    pub symbols: Vec<Utf8PathBuf>,
}

impl Draft {
    pub fn path(&self) -> Utf8PathBuf {
        format!("targets/{}.toml", self.name).into()
    }

    pub fn text(&self) -> String {
        let Self { name, machine, source, symbols } = self;
        let source = Value::from(source.as_str());
        let mut text = format!(
            "machine = \"{machine}\"\n\n[[program]]\nname = \"{name}\"\nsource = {source}\n"
        );
        if !symbols.is_empty() {
            let paths = Value::from_iter(symbols.iter().map(|path| path.as_str()));
            text += &format!("symbols = {paths}\n");
        }
        let second = machine.frames_per_second();
        text += "\n[[program.run]]\nname = \"first-play\"\nsteps = [\n";
        text += &format!("    {{ wait = {} }},\n", TITLE_SECONDS * second);
        let mut input = usual_input(machine.inputs[0]).iter().peekable();
        while let Some((action, buttons)) = input.next() {
            // A key may have set the tape going, and Space would break into its loader. Seconds
            // do not count while a tape plays.
            let precedes_break = input.peek().is_some_and(|(_, next)| *next == "space");
            let wait = if precedes_break { "{ seconds = 1 }".into() } else { second.to_string() };
            text += &format!("    {{ {action} = \"{buttons}\", wait = {wait} }},\n");
        }
        text + "]\n"
    }
}

/// What starts most games, and then moves in them.
fn usual_input(device: Device) -> &'static [(&'static str, &'static str)] {
    match device {
        Device::Keys => &[
            ("press", "enter"),
            ("press", "1"),
            ("press", "0"),
            ("press", "space"),
            ("hold", "p"),
            ("hold", "o+q"),
            ("hold", "-"),
        ],
        // A second press of Start would pause.
        _ => &[
            ("press", "start"),
            ("press", "a"),
            ("press", "a"),
            ("hold", "right"),
            ("hold", "right+a"),
            ("hold", "left+b"),
            ("hold", "-"),
        ],
    }
}

/// A name after the image's, which no target, program or build folder under `root` has.
pub(super) fn free_name(root: &Utf8Path, image: &Utf8Path) -> String {
    let stem = image.file_stem().unwrap_or_default().to_lowercase();
    let words = stem.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
    let name: String = words.collect::<Vec<_>>().join("-").chars().take(LONGEST_NAME).collect();
    let name = name.trim_end_matches('-');
    let name = if check_name(name).is_ok() { name } else { "game" };

    let project = Project::discover(root).ok();
    let programs = || project.iter().flat_map(Project::programs);
    let is_free = |name: &String| {
        let paths = [format!("targets/{name}.toml"), format!("build/{name}")];
        paths.iter().all(|path| root.join(path).symlink_metadata().is_err())
            && programs()
                .all(|it| ![&it.target, &*it.name].iter().any(|it| it.to_lowercase() == *name))
    };
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(is_free).expect("the names never end")
}
