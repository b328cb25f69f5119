//! The second build of a Pascal program, whose probes check indexes and mark lines.

use std::collections::BTreeMap;
use std::sync::Arc;

use retro_machines::Twin;

/// A position in [`Artifact::files`](super::Artifact::files), and a line of that file.
type SourceLine = (u32, u32);

#[derive(Debug, Default)]
pub(crate) struct Probed {
    /// Between them they have every probe.
    pub twins: Vec<Arc<Twin>>,
    /// The line of each probe that checks an index.
    pub indexes: BTreeMap<u16, SourceLine>,
    /// Probes that show that a line was reached.
    pub lines: Vec<(SourceLine, u16)>,
    /// A probe for each way of each branch.
    pub branches: Vec<(SourceLine, Vec<u16>)>,
    /// Why there are no probes, if there should be.
    pub obstacle: Option<String>,
}
