//! Finding text on the screen.

/// The rows that have something on them, without the spaces at their ends.
pub(super) fn rows(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|row| !row.is_empty()).collect()
}

/// Whether the wanted lines are on rows that follow one another. No lines ask for an empty screen.
pub(super) fn shows(screen: &[&str], wanted: &[&str]) -> bool {
    if wanted.is_empty() {
        return screen.is_empty();
    }
    let has_all = |rows: &[&str]| rows.iter().zip(wanted).all(|(row, line)| has_words(row, line));
    screen.windows(wanted.len()).any(has_all)
}

/// Words end at a space, at graphics and at the ends of the row, so `1` is not in `10` or `-1`.
fn has_words(row: &str, words: &str) -> bool {
    let is_gap = |next: Option<char>| next.is_none_or(|c| !c.is_ascii_graphic() && c != '£');
    // The code of `0 OK, 20:1` is not a 0 that the program printed.
    let skipped = usize::from(words.len() == 1 && is_report(row));
    row.char_indices().skip(skipped).any(|(at, _)| {
        let after = row[at..].strip_prefix(words);
        after.is_some_and(|after| is_gap(after.chars().next()))
            && is_gap(row[..at].chars().next_back())
    })
}

fn is_report(row: &str) -> bool {
    let place = row.rsplit_once(", ").and_then(|(_, place)| place.split_once(':'));
    place
        .is_some_and(|(line, statement)| [line, statement].iter().all(|n| n.parse::<u16>().is_ok()))
}

#[cfg(test)]
mod tests {
    use super::{rows, shows};

    #[test]
    fn text_is_matched_as_whole_words() {
        for (screen, wanted, is_shown) in [
            ("1", "1", true),
            ("Result: 44\n\n0 OK, 30:2", "44", true),
            ("\u{FFFD}SCORE 10   LIVES 3", "SCORE 10", true),
            ("11 1 1", "1 1", true),
            ("a\n\nb\nc", "a\nb", true),
            ("0 OK, 30:2", "0 OK, 30:2", true),
            ("", "", true),
            ("10 -1 1.5 £1 21", "1", false),
            ("1\n0 OK, 30:2", "0", false),
            ("0\n9 STOP statement, 40:1", "1", false),
            ("a\nb\nc", "a\nc", false),
            ("a", "", false),
        ] {
            assert_eq!(shows(&rows(screen), &rows(wanted)), is_shown, "{wanted:?} on {screen:?}");
        }
    }
}
