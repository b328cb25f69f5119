//! Reading the results that a guest stored for its case table.

use retro_machines::Model;
use retro_prover::expr::Path;

use super::player::Player;
use super::spec::Value;
use super::variables::Unreadable;
use crate::Diagnostic;
use crate::cases::{Case, CaseTable};
use crate::event::Check;
use crate::wording::{count, joined};

/// How many case results the evidence keeps on one line.
const RESULTS_PER_LINE: usize = 32;
/// The bytes of a result that is yet to be stored: the first, unless that is the right result.
const MARKS: [u8; 2] = [0xA5, 0x5A];

impl Player<'_, '_> {
    /// Puts a wrong value in each result before the program starts, and gives those values.
    ///
    /// A NES program clears its RAM and BASIC makes its own array, so only Spectrum code is marked.
    pub(super) fn mark_results(&mut self, table: &CaseTable, cases: &[Case]) -> Option<Vec<f64>> {
        let scalar = table.result_type;
        let marks = expected(cases).map(|right| {
            let is_right = f64::from(scalar.decode(&[MARKS[0]; 2])) == right;
            [MARKS[usize::from(is_right)]; 2]
        });
        let marks: Vec<_> = marks.collect();
        let bytes: Vec<_> = marks.iter().flat_map(|mark| &mark[..scalar.bytes()]).collect();
        let variables = (self.stage.model() == Model::Spectrum).then(|| self.variables())?;
        let start = variables.address(&table.results).ok()?;
        // Anything but reserved space is in use, as when each result replaces its inputs.
        let before = variables.bytes(&table.results, bytes.len()).ok()?;
        if before.iter().any(|byte| *byte != before[0]) {
            return None;
        }
        let mut writes = (start..=u16::MAX).zip(bytes);
        let is_ram = writes.all(|(address, byte)| self.machine.poke(address, *byte));
        is_ram.then(|| marks.iter().map(|mark| scalar.decode(mark).into()).collect())
    }

    pub(super) fn check_cases(&mut self, table: &CaseTable, cases: &[Case], marks: Option<&[f64]>) {
        let verdict = self.case_results(table, cases).map(|results| {
            let lines = results.chunks(RESULTS_PER_LINE).zip((1..).step_by(RESULTS_PER_LINE));
            let lines =
                lines.map(|(line, first)| format!("results from {first}: {}", joined(line, " ")));
            self.played.observations.extend(lines);
            table.judge(cases, &results, marks)
        });
        let at = if verdict.is_ok() { table.oracle.with(()) } else { table.results.with(()) };
        self.conclude(Check::Cases, verdict, &at);
    }

    fn case_results(&self, table: &CaseTable, cases: &[Case]) -> Result<Vec<f64>, Unreadable> {
        let (variables, name) = (self.variables(), table.results.as_str());
        let wanted = expected(cases).count();
        if variables.is_basic(name) {
            return match variables.basic(Path { id: 0, name, steps: &[] })? {
                Value::List(results) if results.len() >= wanted => Ok(results[..wanted].to_vec()),
                _ => Err(Unreadable::Absent(format!(
                    "`{name}` is not an array of {}",
                    count(wanted, "number")
                ))),
            };
        }
        let scalar = table.result_type;
        let (low, high) = scalar.range().into_inner();
        if let Some(right) = expected(cases).find(|it| !(low.into()..=high.into()).contains(it)) {
            let message = format!("the oracle gives {right}, and a result holds {low} to {high}");
            let help = "set `result_type`, or make the oracle wrap, as in `(x + y) % 256`";
            return Err(Diagnostic::error(message).with_help(help).into());
        }
        let bytes = variables.bytes(name, wanted * scalar.bytes())?;
        Ok(bytes.chunks(scalar.bytes()).map(|it| scalar.decode(it).into()).collect())
    }
}

fn expected(cases: &[Case]) -> impl Iterator<Item = f64> {
    cases.iter().flat_map(|case| &case.expected).copied()
}
