//! Which source lines and branch directions were reached.

use std::collections::BTreeMap;
use std::iter::Sum;

use camino::Utf8PathBuf;

/// One source file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileCoverage {
    /// Relative to the project.
    pub path: Utf8PathBuf,
    /// Its lines that have code, in order.
    pub lines: Vec<LineCoverage>,
    /// All of the file.
    pub text: String,
}

/// One line that has code.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineCoverage {
    /// Counted from 1.
    pub line: u32,
    /// How many runs reached it.
    pub runs: u32,
    /// For each branch on it, how many runs went each way. Taken, or true, comes first.
    pub branches: Vec<Vec<u32>>,
}

/// How many of some things were reached.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Share {
    /// Those that were.
    pub reached: usize,
    /// All of them.
    pub total: usize,
}

impl FileCoverage {
    /// Of its lines.
    pub fn line_share(&self) -> Share {
        self.lines.iter().map(|line| Share::of(&[line.runs])).sum()
    }

    /// Of the directions of its branches.
    pub fn branch_share(&self) -> Share {
        self.lines.iter().map(LineCoverage::branch_share).sum()
    }

    /// Adds up what several programs reached of the files that they share, in order of path.
    pub fn merged<'a>(files: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let mut merged = BTreeMap::new();
        for file in files {
            let (_, lines) = merged.entry(&file.path).or_insert((&file.text, BTreeMap::new()));
            for line in &file.lines {
                let blank = LineCoverage { line: line.line, ..LineCoverage::default() };
                lines.entry(line.line).or_insert(blank).add(line);
            }
        }
        let files = merged.into_iter().map(|(path, (text, lines))| Self {
            path: path.clone(),
            lines: lines.into_values().collect(),
            text: text.clone(),
        });
        files.collect()
    }
}

impl LineCoverage {
    /// Of the directions of its branches.
    pub fn branch_share(&self) -> Share {
        self.branches.iter().map(|ways| Share::of(ways)).sum()
    }

    fn add(&mut self, other: &Self) {
        self.runs += other.runs;
        self.branches.resize(self.branches.len().max(other.branches.len()), Vec::new());
        for (ways, others) in self.branches.iter_mut().zip(&other.branches) {
            ways.resize(ways.len().max(others.len()), 0);
            ways.iter_mut().zip(others).for_each(|(runs, more)| *runs += more);
        }
    }
}

impl Share {
    fn of(runs: &[u32]) -> Self {
        Self { reached: runs.iter().filter(|runs| **runs > 0).count(), total: runs.len() }
    }
}

impl Sum for Share {
    fn sum<I: Iterator<Item = Self>>(shares: I) -> Self {
        shares.fold(Self::default(), |sum, it| Self {
            reached: sum.reached + it.reached,
            total: sum.total + it.total,
        })
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {}", self.reached, self.total)
    }
}
