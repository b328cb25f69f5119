//! The guest routines in this folder, embedded so that an installed tool works anywhere.

include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The text of one file, by its path inside `framework/`, such as `spectrum/boxes_overlap.inc`.
pub fn file(path: &str) -> Option<&'static str> {
    FILES.iter().find(|(name, _)| *name == path).map(|(_, text)| *text)
}
