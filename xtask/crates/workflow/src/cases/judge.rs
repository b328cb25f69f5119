//! Holding a guest's results against the oracle.

use super::{Case, CaseTable};
use crate::event::{Check, Verdict};
use crate::wording::{count, list_or_one};

/// How many wrong results a failure spells out.
const SHOWN: usize = 3;

impl CaseTable {
    /// `marks` are what the results held before the run. Without them, a result that was never
    /// stored is taken to be 0.
    pub(crate) fn judge(&self, cases: &[Case], results: &[f64], marks: Option<&[f64]>) -> Verdict {
        let width = self.oracle.len();
        let of_case = |index: usize| index * width..(index + 1) * width;
        let is_wrong = |index: &usize| cases[*index].expected != results[of_case(*index)];
        let wrong: Vec<_> = (0..cases.len()).filter(is_wrong).collect();
        let zeros_from = |index: usize| results[index * width..].iter().all(|it| *it == 0.0);
        let all = count(cases.len(), "case");
        let Some(&first) = wrong.first() else {
            if marks.is_none() && zeros_from(0) {
                let message = "every result is meant to be 0, which would pass with none stored";
                return Verdict::failed(Check::Cases, message)
                    .with_next("add a case with another result");
            }
            return Verdict::passed(Check::Cases, format!("the oracle agrees on {all}"));
        };

        let details = wrong.iter().take(SHOWN).map(|&index| {
            let Case { name, values, expected } = &cases[index];
            format!(
                "case {} ({name}) gave {}, expected {}, for {}",
                index + 1,
                list_or_one(&results[of_case(index)]),
                list_or_one(expected),
                self.describe(values),
            )
        });
        let message = format!("the oracle disagrees on {} of {all}", wrong.len());
        let verdict = Verdict::failed(Check::Cases, message).with_details(details);
        let unstored = match marks {
            Some(marks) => (wrong.iter().all(|&it| results[of_case(it)] == marks[of_case(it)]))
                .then(|| "the program stored no result for them".to_owned()),
            None => zeros_from(first).then(|| {
                format!("from case {} on every result is 0, as if none was stored", first + 1)
            }),
        };
        // With no values to its name, a failure does not count as catching the program.
        match unstored {
            Some(why) => verdict
                .with_detail(why)
                .with_next("store a result for every case, and end the run after the last"),
            None => verdict
                .with_values(
                    list_or_one(&results[of_case(first)]),
                    list_or_one(&cases[first].expected),
                )
                .with_next("mend the routine, or the oracle if the routine is right"),
        }
    }
}
