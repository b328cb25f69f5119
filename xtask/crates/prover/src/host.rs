//! What the prover's caller can do for a long proof, since the prover does no I/O.

use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Keeps answers from one proof to the next, and hears how far a proof has come. `()` does neither.
pub trait Host: Sync {
    /// The answer that this same build of the prover gave to `keep` for `question`.
    fn recall(&self, _question: &[u8]) -> Option<Vec<u8>> {
        None
    }

    fn keep(&self, _question: &[u8], _answer: Vec<u8>) {}

    /// A long pass over every input has come this far. It is called from any thread, in order.
    fn progress(&self, _pass: Pass, _percent: u8) {}
}

/// What every input is being tried for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Proving,
    /// To count the inputs that fail, or that satisfy `requires`.
    Counting,
    /// To find the best, mean and worst cycles.
    Timing,
}

impl Host for () {}

impl dyn Host + '_ {
    pub(crate) fn recalled<T: DeserializeOwned>(&self, question: &[u8]) -> Option<T> {
        postcard::from_bytes(&self.recall(question)?).ok()
    }

    pub(crate) fn remember(&self, question: &[u8], answer: &impl Serialize) {
        _ = postcard::to_stdvec(answer).map(|answer| self.keep(question, answer));
    }
}

/// A pass of less work, in evaluations of one gate on one vector, is over in half a second.
const WORTH_REPORTING: u64 = 400_000_000;

/// Counts the parts of a pass as they are done, and tells the host of each further percent.
pub(crate) struct Progress<'h> {
    host: &'h dyn Host,
    pass: Pass,
    parts: u64,
    done: Mutex<u64>,
}

impl<'h> Progress<'h> {
    pub fn new(host: &'h dyn Host, pass: Pass, work: u64, parts: u64) -> Self {
        let host = if work < WORTH_REPORTING { &() } else { host };
        Self { host, pass, parts, done: Mutex::new(0) }
    }

    pub fn advance(&self) {
        let Ok(mut done) = self.done.lock() else { return };
        *done += 1;
        let [before, now] = [*done - 1, *done].map(|done| (done * 100 / self.parts) as u8);
        if now > before {
            self.host.progress(self.pass, now);
        }
    }
}
