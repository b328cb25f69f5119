//! `init`: each kind of project works at once, and no file is ever overwritten.

use crate::harness::{Project, repository};

#[track_caller]
fn check(arguments: &str, source: &str) {
    let project = Project::empty();
    project.retro(&format!("retro init game {arguments}")).passes().says("`cargo retro verify`");
    assert!(project.has(&format!("game/{source}")));
    project.retro("-C game verify").passes();
    project.retro("bench-diff --exact -C game/src").passes().says("Against v1");
    project.retro("-C game release-check").passes();
}

#[test]
fn spectrum_assembly() {
    check("--machine zx-spectrum-48k", "src/game.asm");
}

#[test]
fn spectrum_basic() {
    check("--machine zx-spectrum-48k --language basic", "src/game.bas");
}

#[test]
fn nes_pascal() {
    check("--machine nes-ntsc", "src/game.nsp");
}

#[test]
fn nes_assembly() {
    check("--machine nes-asm", "src/game.s");
}

#[test]
fn the_other_models() {
    for (machine, languages) in
        [("nes-pal", ["pascal", "asm"]), ("zx-spectrum-128k", ["asm", "basic"])]
    {
        for language in languages {
            let project = Project::empty();
            project.retro(&format!("init --machine {machine} --language {language}")).passes();
            assert!(
                project.read("targets/game.toml").contains(&format!("machine = \"{machine}\""))
            );
            project.retro("release-check").passes();
        }
    }
}

#[test]
fn the_workflow_installs_a_commit_since_git_has_only_its_latest_version() {
    let project = Project::empty();
    project.retro("init --machine spectrum").passes();
    let workflow = project.read(".github/workflows/retro.yml");
    assert!(workflow.contains("--rev \"${CARGO_RETRO_REV") && !workflow.contains("--version"));
    let mut git = std::process::Command::new("git");
    let head = git.current_dir(repository()).args(["rev-parse", "HEAD"]).output().unwrap();
    let pin = match head.status.success() {
        true => str::from_utf8(&head.stdout).unwrap().trim(),
        false => "${{ vars.CARGO_RETRO_REV }}",
    };
    assert!(workflow.contains(&format!("CARGO_RETRO_REV: \"{pin}\"")), "{workflow}");
}

#[test]
fn a_file_in_the_way_stops_everything() {
    for path in ["src/game.asm", "targets/game.toml", "verification/baselines/v1.toml"] {
        let project = Project::with(&[(path, "mine")]);
        project.retro("init . --machine spectrum").is_refused().says(path);
        assert_eq!(project.read(path), "mine");
        assert_eq!(project.root().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_failed_write_takes_back_the_other_files() {
    let project = Project::with(&[("verification", "a file where a folder must go")]);
    project.retro("init . --machine spectrum").is_refused().says("cannot create");
    assert!(!project.has("targets/game.toml") && !project.has("src/game.asm"));
}

#[test]
fn a_repository_keeps_its_own_files() {
    let project = Project::with(&[(".gitignore", "*.bak\n")]);
    let report = project.retro("init . --machine spectrum --format json").passes().json();
    assert_eq!(report["kept"][0], ".gitignore");
    assert_eq!(project.read(".gitignore"), "*.bak\n");
    project.retro("verify").passes();
}

#[test]
fn a_language_must_suit_the_machine() {
    let project = Project::empty();
    project
        .retro("init game --machine nes --language basic")
        .is_refused()
        .reads_as("wrong_language");
    assert!(!project.has("game"));
}

#[test]
#[ignore = "needs actionlint"]
fn actionlint_accepts_the_workflow() {
    let project = Project::empty();
    project.retro("init --machine spectrum").passes();
    crate::toolchains::tool(&project, "actionlint .github/workflows/retro.yml");
}
