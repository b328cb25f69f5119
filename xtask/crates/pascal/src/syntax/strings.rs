//! String literals: quoted runs and `#` codes with nothing between them, as in `'It''s'#10`.

/// What is wrong with a literal, and what to do about it.
pub type Mistake = (&'static str, &'static str);

/// The length of the literal that `text` starts with, and its characters.
pub fn scan(text: &str) -> (usize, Result<Vec<u8>, Mistake>) {
    let (mut rest, mut characters, mut mistake) = (text, Vec::new(), None);
    loop {
        if let Some(quoted) = rest.strip_prefix('\'') {
            let (inside, after) =
                quoted.split_at(quoted.find(['\'', '\n']).unwrap_or(quoted.len()));
            let Some(after) = after.strip_prefix('\'') else {
                let mistake = ("this string has no closing `'`", "close it on the same line");
                return (text.len() - after.len(), Err(mistake));
            };
            if !inside.is_ascii() {
                let fix = "give another character by its code, as in `'CAF'#130`";
                mistake = Some(("this string has a character that is not ASCII", fix));
            }
            characters.extend(inside.bytes());
            characters.extend(after.starts_with('\'').then_some(b'\''));
            rest = after;
        } else if let Some(code) = rest.strip_prefix('#') {
            let (code, radix) = code.strip_prefix('$').map_or((code, 10), |hex| (hex, 16));
            rest = code.trim_start_matches(|digit: char| digit.is_digit(radix));
            match u8::from_str_radix(&code[..code.len() - rest.len()], radix) {
                Ok(character) => characters.push(character),
                Err(_) => mistake = Some(("this is not a character's code", "use `#0` to `#255`")),
            }
        } else {
            return (text.len() - rest.len(), mistake.map_or(Ok(characters), Err));
        }
    }
}
