//! Choosing programs by name, glob, target and shard.

use std::str::FromStr;

use globset::{Glob, GlobMatcher};

use super::Project;
use crate::{Diagnostic, Program};

/// Which programs a command works on. The default is all of them.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Names or globs. One with a slash is matched against `TARGET/NAME`.
    pub names: Vec<String>,
    /// Names or globs of targets.
    pub targets: Vec<String>,
    /// A part of what the others choose.
    pub shard: Option<Shard>,
}

impl Selection {
    /// Whether it may leave any program out.
    pub fn is_narrowed(&self) -> bool {
        !self.names.is_empty() || !self.targets.is_empty() || self.shard.is_some()
    }

    /// Whether this command answers for what concerns no one program. The first shard does.
    pub(crate) fn covers_the_project(&self) -> bool {
        let is_first = self.shard.is_none_or(|shard| shard.index == 0);
        self.names.is_empty() && self.targets.is_empty() && is_first
    }
}

/// `K/N`: every Nth of the chosen programs, from the Kth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((k, count)) if (1..=count).contains(&k) => Ok(Self { index: k - 1, count }),
            _ => Err("expected K/N with K from 1 to N, such as 2/4".into()),
        }
    }
}

impl Project {
    /// The chosen programs, in the project's order. A name that matches nothing is an error, and
    /// so is choosing nothing.
    pub fn select(&self, selection: &Selection) -> Result<Vec<&Program>, Diagnostic> {
        let mut programs: Vec<_> = self.programs().collect();
        if programs.is_empty() {
            return Err(Diagnostic::error("no manifest in `targets` has a [[program]]"));
        }
        narrow(&mut programs, "target", &selection.targets, |program, _| program.target.clone())?;
        narrow(&mut programs, "program", &selection.names, |program, pattern| {
            if pattern.contains('/') { program.id() } else { program.name.value.clone() }
        })?;
        let Some(Shard { index, count }) = selection.shard else { return Ok(programs) };
        if index >= programs.len() {
            let (shard, chosen) = (index + 1, programs.len());
            let message = format!("shard {shard}/{count} is empty: {chosen} selected in all");
            return Err(Diagnostic::error(message).with_help("use fewer shards"));
        }
        Ok(programs.into_iter().skip(index).step_by(count).collect())
    }

    /// The one program that a selection means, for commands that look at a single program.
    pub fn select_one(&self, selection: &Selection) -> Result<&Program, Diagnostic> {
        match self.select(selection)?.as_slice() {
            [program] => Ok(program),
            several => {
                let labels: Vec<_> = several.iter().map(|each| each.label.as_str()).collect();
                Err(Diagnostic::error(format!(
                    "{} programs match, and one is needed",
                    labels.len()
                ))
                .with_help(format!("name one of: {}", labels.join(", "))))
            }
        }
    }
}

fn narrow(
    programs: &mut Vec<&Program>,
    noun: &str,
    patterns: &[String],
    name_of: impl Fn(&Program, &str) -> String,
) -> Result<(), Diagnostic> {
    let mut matchers: Vec<(&str, GlobMatcher)> = Vec::new();
    for pattern in patterns {
        let glob = Glob::new(pattern).map_err(|error| Diagnostic::error(error.to_string()))?;
        let matcher = glob.compile_matcher();
        let mut names: Vec<_> = programs.iter().map(|each| name_of(each, pattern)).collect();
        if !names.iter().any(|name| matcher.is_match(name)) {
            names.dedup();
            return Err(Diagnostic::error(format!("no {noun} matches `{pattern}`"))
                .with_help(format!("choose from: {}", names.join(", ")))
                .suggesting(pattern, names.iter().map(String::as_str)));
        }
        matchers.push((pattern, matcher));
    }
    programs.retain(|program| {
        let matches =
            |(pattern, glob): &(&str, GlobMatcher)| glob.is_match(name_of(program, pattern));
        matchers.is_empty() || matchers.iter().any(matches)
    });
    Ok(())
}
