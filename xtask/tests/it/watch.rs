//! `--watch` repeats on save, and outlives a mistake.

use std::{
    io::{BufRead, BufReader, pipe},
    path::Path,
    process::{Child, Command},
    sync::mpsc::{self, Receiver},
    thread,
};

use crate::harness::{BINARY, HANG, Project};

#[test]
fn each_save_gives_a_new_result() {
    let project = Project::empty();
    project.retro("init --machine spectrum-asm").passes();
    let watcher = Watcher::start(project.root());
    watcher.wait_for("verify passed");

    project.replace("src/game.asm", "cp 31", "cp 32");
    watcher.wait_for("verify FAILED");
    project.replace("targets/game.toml", "source", "sorce");
    watcher.wait_for("sorce");
    project.replace("src/game.asm", "cp 32", "cp 31");
    project.replace("targets/game.toml", "sorce", "source");
    watcher.wait_for("verify passed");
}

#[test]
fn an_include_outside_the_project_is_watched() {
    let both = Project::with(&[("common/lives.inc", "LIVES equ nonsense\n")]);
    both.retro("init game --machine spectrum-asm").passes();
    both.replace("game/src/game.asm", "ROW ", " include \"../../common/lives.inc\"\nROW ");
    let watcher = Watcher::start(&both.path("game"));
    for (result, next) in [("FAILED", "3"), ("passed", "nonsense")] {
        watcher.wait_for(&format!("verify {result}"));
        watcher.wait_for("Waiting");
        both.write("common/lives.inc", format!("LIVES equ {next}\n"));
    }
    watcher.wait_for("verify FAILED");
}

#[test]
fn a_picture_is_watched() {
    let project = crate::art::with_every_picture();
    let (watcher, picture) = (Watcher::start(project.root()), project.bytes("woods.png"));
    watcher.wait_for("verify passed");
    project.write("woods.png", &picture[..picture.len() / 2]);
    watcher.wait_for("cut short");
    project.write("woods.png", picture);
    watcher.wait_for("verify passed");
}

struct Watcher {
    process: Child,
    lines: Receiver<String>,
}

impl Watcher {
    fn start(folder: &Path) -> Self {
        let (output, input) = pipe().unwrap();
        let process = Command::new(BINARY)
            .args(["verify", "--watch"])
            .current_dir(folder)
            .stdout(input.try_clone().unwrap())
            .stderr(input)
            .spawn()
            .unwrap();
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        Self { process, lines }
    }

    #[track_caller]
    fn wait_for(&self, text: &str) {
        while !self.lines.recv_timeout(HANG).unwrap().contains(text) {}
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
