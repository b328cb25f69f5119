//! `same_as`: matching two routines' places, and setting their costs side by side.

use retro_prover::{ContractBuilder, Outcome, Verdict};

use super::pointing::at;
use crate::artifact::Signature;
use crate::manifest::{Routine, SameAs};
use crate::{Diagnostic, Located};

/// Adds `other` to the contract in `ours`. The builder in `theirs` only reads the other's places.
pub(super) fn declare(
    routine: &Routine,
    other: &Located<SameAs>,
    (ours, our_signature): (&mut ContractBuilder, Option<&Signature>),
    (theirs, their_signature): (&ContractBuilder, Option<&Signature>),
) -> Result<(), Diagnostic> {
    if other.outputs.is_empty() {
        let help = "list the places that must end alike, as in `outputs = [\"hl\"]`";
        return Err(other.error("`same_as` has no outputs to compare").with_help(help));
    } else if other.entry.value == routine.entry.value && other.inputs.is_empty() {
        return Err(other.entry.error("a routine is always the same as itself"));
    }
    let parameters = |signature: Option<&Signature>| -> Vec<String> {
        signature.iter().flat_map(|it| &it.parameters).map(|it| it.name.clone()).collect()
    };
    let (our_parameters, their_parameters) =
        (parameters(our_signature), parameters(their_signature));
    for (name, place) in &other.inputs {
        let parameter = our_parameters.iter().find(|it| it.eq_ignore_ascii_case(name));
        let Some(own) = routine.inputs.get(name.as_str()).map(|it| &it.value).or(parameter) else {
            return Err(name.error(format!("`{name}` is not an input of `{}`", routine.name())));
        };
        let (own, their) =
            (ours.find(own).map_err(at(name))?, theirs.find(place).map_err(at(place))?);
        ours.pass(name, &own, &their).map_err(at(place))?;
    }
    if other.inputs.is_empty() && (our_signature.is_some() || their_signature.is_some()) {
        if our_parameters.len() != their_parameters.len() {
            let message =
                format!("`{}` does not have the parameters of `{}`", other.entry, routine.entry);
            let help = "say under `same_as.inputs` where it takes each input";
            return Err(other.entry.error(message).with_help(help));
        }
        for (own, their) in our_parameters.iter().zip(&their_parameters) {
            let places = ours.find(own).and_then(|place| Ok((place, theirs.find(their)?)));
            places.and_then(|(from, to)| ours.pass(own, &from, &to)).map_err(at(&other.entry))?;
        }
    }
    let is_output = |name: &str| other.outputs.iter().any(|output| output.as_str() == name);
    if let Some(stray) = other.outputs_at.keys().find(|name| !is_output(name)) {
        return Err(stray.error(format!("`{stray}` is not among the `outputs` of `same_as`")));
    }
    for output in &other.outputs {
        let place = other.outputs_at.get(output.as_str()).unwrap_or(output);
        let their = theirs.find(place).map_err(at(place))?;
        ours.same_output(output, their).map_err(at(output))?;
    }
    Ok(())
}

/// A table of the costs of the routines that are proved.
pub(super) fn side_by_side(routines: [(&str, &Outcome); 2]) -> Vec<String> {
    let rows = routines.into_iter().filter_map(|(name, outcome)| {
        let Verdict::Proved(proof) = &outcome.verdict else { return None };
        let (cycles, mean) = (proof.cycles, proof.cycles.mean.map(|mean| format!("{mean:.2}")));
        let [bytes, best, worst] =
            [outcome.code_bytes.into(), cycles.best, cycles.worst].map(|it| it.to_string());
        Some([name.to_owned(), bytes, best, mean.unwrap_or_else(|| "-".to_owned()), worst])
    });
    let heading = ["routine", "bytes", "best", "mean", "worst"].map(str::to_owned);
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; 5]| {
        let figures = (1..row.len()).map(|at| format!("  {:>1$}", row[at], width(at)));
        format!("{:1$}{2}", row[0], width(0), figures.collect::<String>())
    };
    rows.iter().map(line).collect()
}
