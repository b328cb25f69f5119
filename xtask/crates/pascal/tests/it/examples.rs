//! The front end on the example programs.

use std::fs;

use toml_edit::DocumentMut;

use crate::inputs::{accepted, in_repository, input};

fn document(path: &str) -> DocumentMut {
    fs::read_to_string(in_repository(path)).unwrap().parse().unwrap()
}

#[test]
fn all_are_accepted_with_the_tree_depth_of_their_baseline() {
    let baseline = document("verification/baselines/0.5.13.toml");
    let mut compared = 0;
    for target in ["nes-workloads", "nes-games", "nes-conformance"] {
        let manifest = document(&format!("targets/{target}.toml"));
        for program in manifest["program"].as_array_of_tables().unwrap() {
            let mut flags = Vec::new();
            for (key, flag) in [
                ("chr", "--chr"),
                ("nametable", "--nametable"),
                ("collision_map", "--collision-map"),
            ] {
                flags.extend(
                    program.get(key).into_iter().flat_map(|path| [flag, path.as_str().unwrap()]),
                );
            }
            for path in
                program.get("metasprites").into_iter().flat_map(|list| list.as_array().unwrap())
            {
                flags.extend(["--metasprite", path.as_str().unwrap()]);
            }
            let text = fs::read(in_repository(program["source"].as_str().unwrap())).unwrap();
            let checked = accepted(&input(text, &in_repository(""), &flags));
            let name = program["name"].as_str().unwrap();
            if let Some(costs) = baseline["programs"].get(name) {
                assert_eq!(
                    costs["tree_depth"].as_integer(),
                    Some(checked.tree_depth.into()),
                    "{name}"
                );
                compared += 1;
            }
        }
    }
    assert_eq!(compared, 24);
}
