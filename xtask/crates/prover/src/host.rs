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
    /// To count the inputs that satisfy `requires`.
    Counting,
    /// To count the inputs that fail, when one is already known to.
    CountingFailures,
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
pub(crate) const WORTH_REPORTING: u64 = 400_000_000;

/// Counts the parts of a pass as they are done, and tells the host of each further percent.
pub(crate) struct Progress<'h> {
    host: &'h dyn Host,
    parts: u64,
    state: Mutex<State<'h>>,
}

/// Shows a failure to the prover's caller.
pub(crate) type Notice<'h> = Box<dyn FnOnce() + Send + 'h>;

struct State<'h> {
    pass: Pass,
    /// It waits until the pass is known to be long.
    untold: Option<Notice<'h>>,
    parts_done: u64,
    work: u64,
    percent_told: u8,
}

impl<'h> Progress<'h> {
    /// `work` is as much as the pass is known beforehand to take.
    pub fn new(host: &'h dyn Host, pass: Pass, work: u64, parts: u64) -> Self {
        let state = Mutex::new(State { pass, untold: None, parts_done: 0, work, percent_told: 0 });
        Self { host, parts, state }
    }

    /// From here on, the pass only counts the inputs that fail.
    pub fn refute(&self, notice: Notice<'h>) {
        if let Ok(mut state) = self.state.lock() {
            (state.pass, state.untold) = (Pass::CountingFailures, Some(notice));
        }
        self.advance_by(0, 0);
    }

    pub fn is_refuted(&self) -> bool {
        self.state.lock().is_ok_and(|state| state.pass == Pass::CountingFailures)
    }

    pub fn advance(&self) {
        self.advance_by(1, 0);
    }

    /// A pass that turns out to be long is reported from then on.
    pub fn advance_by(&self, parts: u64, work: u64) {
        let Ok(mut state) = self.state.lock() else { return };
        state.parts_done += parts;
        state.work = state.work.saturating_add(work);
        let percent = (u128::from(state.parts_done) * 100 / u128::from(self.parts)) as u8;
        if state.work < WORTH_REPORTING {
            return;
        }
        if let Some(notice) = state.untold.take() {
            notice();
        }
        if percent > state.percent_told {
            state.percent_told = percent;
            self.host.progress(state.pass, percent);
        }
    }
}
