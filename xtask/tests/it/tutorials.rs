//! Follows each tutorial in `docs/` as a reader would.
//!
//! A `diff` block edits the file named in its first line. In a `console` block each `$` line is
//! run, and every line under it must be in its output, in order; `…` stands for any text.

use std::fs;

use crate::harness::{Project, Run, repository};

#[test]
fn the_spectrum_tutorial_works() {
    follow("docs/tutorial-spectrum.md");
}

#[test]
fn the_nes_tutorial_works() {
    follow("docs/tutorial-nes.md");
}

fn follow(page: &str) {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let mut reader = Reader { project: Project::empty(), folder: ".".into(), commands: 0 };
    for block in text.split("```").skip(1).step_by(2) {
        let lines: Vec<_> = block.lines().collect();
        match lines[0] {
            "diff" => reader.edit(&lines[1..]),
            "console" => {
                let commands = lines[1..].chunk_by(|_, next| !next.starts_with("$ "));
                commands.for_each(|lines| reader.run(lines[0], &lines[1..]));
            }
            other => panic!("{page} has a `{other}` block, which no test follows"),
        }
    }
    assert!(reader.commands > 5, "{page} has lost its commands");
}

struct Reader {
    project: Project,
    folder: String,
    commands: usize,
}

impl Reader {
    fn edit(&self, diff: &[&str]) {
        let path = diff[0].strip_prefix("--- ").unwrap();
        let without = |sign: char| -> String {
            let kept = diff[1..].iter().filter(|line| !line.starts_with(sign));
            kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
        };
        self.project.replace(&format!("{}/{path}", self.folder), &without('+'), &without('-'));
    }

    fn run(&mut self, command: &str, shown: &[&str]) {
        if let Some(folder) = command.strip_prefix("$ cd ") {
            self.folder = folder.to_owned();
            return;
        }
        if let Some(paths) = command.strip_prefix("$ cp $RETRO/") {
            let (from, to) = paths.split_once(' ').unwrap();
            let name = from.rsplit('/').next().unwrap();
            let bytes = fs::read(repository().join(from)).unwrap();
            self.project.write(&format!("{}/{to}/{name}", self.folder), bytes);
            return;
        }
        let arguments = command.strip_prefix("$ cargo ").unwrap().split(' ');
        let folder = self.project.path(&self.folder);
        let run = Run::of(self.project.command().current_dir(folder).args(arguments));
        let fails = shown.iter().any(|line| line.starts_with("FAIL"));
        let output = run.exits(fails.into()).output();
        let mut rest = output.as_str();
        for piece in shown.iter().flat_map(|line| line.split('…')) {
            match rest.split_once(piece) {
                Some((_, after)) => rest = after,
                None => panic!("`{command}` does not print {piece:?} in its place:\n{output}"),
            }
        }
        self.commands += 1;
    }
}
