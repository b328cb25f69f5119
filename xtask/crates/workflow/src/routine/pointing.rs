//! Finds the place in a manifest of a mistake in a contract.

use retro_prover::Mistake;

use crate::{Diagnostic, Located};

/// Points a mistake at the value that holds it and, in a one-line expression, at the very spot.
pub(super) fn at<T>(value: &Located<T>) -> impl Fn(Mistake) -> Diagnostic {
    |Mistake { message, help, span }| {
        let mut place = value.place();
        let written: String =
            place.source_line.chars().skip(place.column.saturating_sub(1) as usize).collect();
        let text = written.strip_prefix(['"', '\'']).filter(|text| !text.starts_with(['"', '\'']));
        if let (Some(span), Some(text)) = (span, text)
            && let (Some(before), Some(part)) = (text.get(..span.start), text.get(span))
        {
            let column = place.column + 1 + before.chars().count() as u32;
            place = place.columns(column, part.chars().count() as u32);
        }
        Diagnostic { help, ..Diagnostic::error(message).at(place) }
    }
}
