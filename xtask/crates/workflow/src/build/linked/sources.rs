//! The files of one job, as they were written and as the assembler gets them.

use std::{collections::HashMap, rc::Rc};

use crate::{Place, build::includes::SourceFile};

/// The index of a file in [`Sources`], and a line's number.
pub(super) type At = (usize, u32);

/// Text to assemble in place of some prepared lines.
pub(super) type Rewrites = HashMap<At, String>;

/// The files that have been read, beginning with the one that the assembler starts from.
#[derive(Clone, Default)]
pub(super) struct Sources {
    pub files: Vec<Rc<Source>>,
    /// The file that each request was for.
    pub included: HashMap<String, usize>,
    by_name: HashMap<String, usize>,
}

pub(super) struct Source {
    pub written: SourceFile,
    /// As the assembler gets it.
    pub prepared: String,
    /// The number of the written line behind each of those. It is empty if they go line for line.
    pub origins: Vec<u32>,
}

impl Sources {
    pub fn index(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn place(&self, (file, line): At) -> Place {
        let file = &self.files[file].written;
        Place::line(&file.path, &file.text, line)
    }

    pub fn named(&self, name: &str) -> Option<&Source> {
        Some(&self.files[self.index(name)?])
    }

    /// The written line behind the line that the assembler names by these.
    pub fn written_line(&self, name: Option<&String>, number: u32) -> u32 {
        let origins = name.and_then(|name| self.named(name)).map(|file| &file.origins);
        *origins.and_then(|all| all.get((number as usize).wrapping_sub(1))).unwrap_or(&number)
    }

    pub fn add(&mut self, written: SourceFile, (prepared, origins): (String, Vec<u32>)) -> usize {
        self.by_name.insert(written.path.to_string(), self.files.len());
        self.files.push(Rc::new(Source { written, prepared, origins }));
        self.files.len() - 1
    }
}
