//! No modules import each other in a circle.
//!
//! The rule holds among the children of each module, the crate's root included: one child imports
//! another if any of its files names something that the other defines. A parent and its own
//! children may use each other, and unit tests may use anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The source folders that are checked, from `xtask`, each with how the descriptions of the circles
/// that it still has begin. These lists may only shrink.
const CRATES: &[(&str, &[&str])] = &[
    ("src", &[]),
    ("crates/art/src", &[]),
    ("crates/diagnostic/src", &[]),
    ("crates/pascal/src", &[]),
    ("crates/workflow/src", &[]),
    ("crates/machines/src", &["model imports nes", "spectrum imports model"]),
    ("crates/prover/src", &[]),
    ("crates/search/src", &[]),
];

/// A module or an item, from its crate's root.
type Route = Vec<String>;

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for (folder, known) in CRATES {
        let mut modules = BTreeMap::new();
        read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &[], &mut modules);
        assert!(modules.len() > 1, "{folder} has no modules");
        let mut circles = circles(&modules);
        circles.retain(|circle| !known.iter().any(|start| circle.starts_with(start)));
        assert!(circles.is_empty(), "in {folder}:\n{}", circles.join("\n"));
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let found = |b: &str, c: &str| {
        let root = "mod a; mod b; pub use a::{inner::Thing as Renamed, Other};";
        let files = [
            ("", root),
            ("a", "use crate::b::B;"),
            ("b", b),
            ("b::c", c),
            ("b::d", "use super::c::C;"),
        ];
        let route = |name: &str| name.split_terminator("::").map(String::from).collect();
        circles(&files.map(|(name, text)| (route(name), text.to_owned())).into())
    };
    for c in [
        "use crate::a::A;",
        "use crate::{b::{self, B}, a::*};",
        "use super::super::a;",
        "use crate::Renamed;",
        "fn f() { g('\"'); crate::a::h() }",
    ] {
        assert_eq!(found("", c), ["a imports b in a; b imports a in b::c"], "{c}");
    }
    assert_eq!(found("pub use d::D;", "use super::D;").len(), 1);
    for c in [
        "// use crate::a;",
        "const S: &str = \"crate::a\";",
        "#[cfg(test)]\nmod tests { use crate::a; }",
    ] {
        assert!(found("", c).is_empty(), "{c}");
    }
}

fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<Route, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let route = match name {
            "tests" => continue,
            "lib" | "main" | "mod" => parent.to_vec(),
            _ => [parent, &[name.to_owned()]].concat(),
        };
        if path.is_dir() {
            read_modules(&path, &route, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            modules.insert(route, fs::read_to_string(path).unwrap());
        }
    }
}

/// Describes one shortest circle through each module that is in any, without repeats.
fn circles(modules: &BTreeMap<Route, String>) -> Vec<String> {
    let imports: BTreeMap<_, _> = modules
        .iter()
        .map(|(module, text)| (module.clone(), imports(module, text, modules)))
        .collect();
    // For each module, the siblings that it imports, each with a file that does so.
    let mut edges: BTreeMap<Route, BTreeMap<Route, &Route>> = BTreeMap::new();
    for (file, named) in &imports {
        for (_, route) in named {
            let target = definition(route.clone(), &imports);
            let shared = file.iter().zip(&target).take_while(|(a, b)| a == b).count();
            if let (Some(from), Some(to)) = (file.get(..=shared), target.get(..=shared)) {
                edges.entry(from.to_vec()).or_default().entry(to.to_vec()).or_insert(file);
            }
        }
    }
    let (mut circles, mut reported) = (Vec::new(), BTreeSet::new());
    for start in edges.keys() {
        let (mut ways, mut seen) =
            (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(way) = ways.pop_front().filter(|_| !reported.contains(start)) {
            for next in edges.get(way[way.len() - 1]).into_iter().flat_map(BTreeMap::keys) {
                let longer = [&way[..], &[next]].concat();
                if next == start {
                    let step = |pair: &[&Route]| {
                        let [from, to, file] =
                            [pair[0], pair[1], edges[pair[0]][pair[1]]].map(|it| it.join("::"));
                        format!("{from} imports {to} in {file}")
                    };
                    circles.push(Vec::from_iter(longer.windows(2).map(step)).join("; "));
                    reported.extend(longer);
                } else if seen.insert(next) {
                    ways.push_back(longer);
                }
            }
        }
    }
    circles
}

/// Follows re-exports, such as `crate::Span` for `crate::source::Span`.
fn definition(route: Route, imports: &BTreeMap<Route, Vec<(String, Route)>>) -> Route {
    let depth = (0..=route.len()).rfind(|&depth| imports.contains_key(&route[..depth])).unwrap();
    let (module, rest) = route.split_at(depth);
    let source = |(name, source): &&(String, Route)| Some(name) == rest.first() && *source != route;
    match imports[module].iter().find(source) {
        Some((_, source)) => definition(source.clone(), imports),
        None => module.to_vec(),
    }
}

/// The paths in a file that lead into its own crate, each with the name that a `use` gives it.
fn imports(module: &Route, text: &str, modules: &BTreeMap<Route, String>) -> Vec<(String, Route)> {
    let tokens = tokens(text.split("#[cfg(test)]\nmod tests {").next().unwrap());
    let (mut found, mut rest) = (Vec::new(), &tokens[..]);
    while let [first, second, ..] = rest {
        let is_child = modules.contains_key(&[&module[..], &[second.to_string()]].concat());
        let is_relative = |word| matches!(word, "crate" | "super" | "self");
        if *first == "use" && (is_child || is_relative(second)) {
            rest = tree(&rest[1..], module.clone(), &mut found);
        } else if is_relative(first) && *second == "::" {
            let start = found.len();
            rest = tree(rest, module.clone(), &mut found);
            found[start..].iter_mut().for_each(|(name, _)| name.clear());
        } else {
            rest = &rest[1..];
        }
    }
    found
}

/// `tree = "{" tree { "," tree } "}" | word [ "::" tree | "as" word ]`. Gives what follows it.
fn tree<'a>(
    tokens: &'a [&'a str],
    mut route: Route,
    found: &mut Vec<(String, Route)>,
) -> &'a [&'a str] {
    let mut rest = &tokens[1..];
    match tokens[0] {
        "{" => {
            while rest[0] != "}" {
                rest = if rest[0] == "," { &rest[1..] } else { tree(rest, route.clone(), found) };
            }
            return &rest[1..];
        }
        "crate" => route.clear(),
        "super" => drop(route.pop()),
        "self" => {}
        word => route.push(word.to_owned()),
    }
    let (name, rest) = match rest {
        ["::", rest @ ..] => return tree(rest, route, found),
        ["as", name, rest @ ..] => (name.to_string(), rest),
        _ => (route.last().cloned().unwrap_or_default(), rest),
    };
    found.push((name, route));
    rest
}

/// Words, `::` and single marks, without the comments, strings and characters.
fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let past = |from: usize, end: &str| {
            rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len())
        };
        let word = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
        let (length, is_token) = match rest.as_bytes() {
            [b'/', b'/', ..] => (past(2, "\n"), false),
            [b'r', b'#', b'"', ..] => (past(3, "\"#"), false),
            [b'r', b'"', ..] => (past(2, "\""), false),
            [b'\'', b'\\', ..] => (past(3, "'"), false),
            [b'\'', _, b'\'', ..] => (3, false),
            [b'"', inside @ ..] => {
                let mut end = 0;
                while inside[end] != b'"' {
                    end += 1 + usize::from(inside[end] == b'\\');
                }
                (end + 2, false)
            }
            [b':', b':', ..] => (2, true),
            _ => (word.max(first.len_utf8()), true),
        };
        tokens.extend(is_token.then_some(&rest[..length]));
        rest = rest[length..].trim_start();
    }
    tokens
}
