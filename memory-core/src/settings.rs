//! Reads the JSON files in which people write settings.

use std::fmt;

use serde::de::{DeserializeOwned, Visitor};
use serde_path_to_error::{Segment, Track};

/// Reads a JSON object, in UTF-8 or, after a byte order mark, UTF-16.
///
/// A refusal has its cause and quotes its line. If the cause lies in the value of one setting,
/// `blame(name, cause)` words it.
pub fn read_settings<T: DeserializeOwned>(
    file: &[u8],
    blame: fn(&str, &str) -> String,
) -> Result<T, String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(file);
    // Tools add a mark to a file that has one, and half a character to the end of UTF-16.
    let text = text.trim_start_matches('\u{feff}');
    let text = text.strip_suffix('\u{fffd}').unwrap_or(text);
    if is_malformed && text.contains('\u{fffd}') {
        return Err("the file is not Unicode text: write it as UTF-8".into());
    }
    let expected = "expected an object of settings by name";
    match text.trim_start().chars().next() {
        None => return Err(format!("the file is empty: {expected}")),
        // Serde would read it as the settings in their order of declaration.
        Some('[') => return Err(format!("the file is a list: {expected}")),
        Some(_) => {}
    }

    let (mut json, mut track) = (serde_json::Deserializer::from_str(text), Track::new());
    let read = T::deserialize(serde_path_to_error::Deserializer::new(
        &mut json, &mut track,
    ));
    let read = read.and_then(|settings| json.end().map(|()| settings));
    read.map_err(|error| {
        let message = error.to_string();
        let place = format!(" at line {} column {}", error.line(), error.column());
        let Some(cause) = message.strip_suffix(&place) else {
            return message;
        };
        let cause = match track.path().iter().next_back() {
            Some(Segment::Map { key }) if !cause.starts_with("unknown field") => blame(key, cause),
            _ if error.is_syntax() || error.is_eof() => format!("not plain JSON: {cause}"),
            _ => cause.into(),
        };
        let line = text.lines().take(error.line()).last().unwrap_or_default();
        let line = line.trim().chars().filter(|c| !c.is_control()).take(120);
        format!("{cause}{place}, in `{}`", String::from_iter(line))
    })
}

/// Reads a number however it is spelled: `5`, `5.0` or `1e6`.
pub struct AnyNumber;

impl Visitor<'_> for AnyNumber {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }
}
