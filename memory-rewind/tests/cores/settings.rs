use memory_rewind::*;

use crate::toy::{Diary, Writer};

const FILE: &str = r#"{
  "cutoff": 12,
  "epsilon": 0.01,
  "halflife": 100,
  "snap": 2,
  "below": 0.001
}"#;

fn refusal(file: &str) -> String {
    Settings::from_json(file).unwrap_err().to_string()
}

#[test]
fn a_file_reads_the_same_however_an_editor_wrote_it() {
    let marked = format!("\u{feff}{}\r\n", FILE.replace('\n', "\r\n"));
    for file in [
        FILE.into(),
        FILE.replace("12", "12.0").replace("0.001", "1E-3").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
    ] {
        assert_eq!(Settings::from_json(file), Ok(Settings::default()));
    }
}

#[test]
fn settings_come_back_from_text_and_from_bincode() {
    let mut settings = Settings::default();
    (settings.cutoff, settings.epsilon) = (1, 0.0);
    let json = serde_json::to_string(&settings).unwrap();
    assert_eq!(serde_json::from_str(&json).ok(), Some(settings));
    let bytes = bincode::serialize(&settings).unwrap();
    assert_eq!(bincode::deserialize(&bytes).ok(), Some(settings));
}

#[test]
fn a_missing_unknown_repeated_or_invalid_setting_is_refused_by_name() {
    let good: serde_json::Value = serde_json::from_str(FILE).unwrap();
    for (name, value) in good.as_object().unwrap() {
        let mut without = good.clone();
        without.as_object_mut().unwrap().remove(name);
        let says = |file: &str, words: &str| assert!(refusal(file).contains(words), "{file}");
        says(&without.to_string(), &format!("missing field `{name}`"));
        let twice = FILE.replace('{', &format!("{{\"{name}\": {value},"));
        says(&twice, &format!("duplicate field `{name}`"));
        says(&FILE.replace(name, "Other"), "unknown field `Other`");
        for bad in ["-1", "1e39", "1e999", "null", "true", "\"1\"", "[1]", "NaN"] {
            let file = without.to_string();
            let file = file.replace('{', &format!("{{\"{name}\": {bad},"));
            let refusal = refusal(&file);
            let (cause, _line) = refusal.split_once(", in \"").unwrap_or((&refusal, ""));
            assert!(cause.contains(name), "{refusal}");
        }
    }
    for (old, new, name) in [
        ("12", "0", "`cutoff`"),
        ("12", "1.5", "cutoff: invalid value"),
        ("100", "0", "`halflife`"),
        ("100", "100ms", ": 100ms"),
        ("0.01,", "0,01,", ": 0,01"),
    ] {
        assert!(refusal(&FILE.replace(old, new)).contains(name), "{new}");
    }
    assert!(refusal("[12, 0.01, 100, 2, 0.001]").contains("by name"));
    assert!(refusal("12").contains("by name"));
    assert!(refusal(&format!("\u{feff}\u{feff}{FILE}")).contains(r"\u{feff}"));
    let half = Settings::from_json(b"\xff\xfe{\0}\0\n").unwrap_err();
    assert!(half.to_string().contains("not Unicode"));
}

#[test]
fn numbers_set_in_code_are_checked_too() {
    let options = TimelineOptions::server(Settings::default().cutoff(0));
    let error = Timeline::new(Diary::default(), Writer::default(), options).unwrap_err();
    assert!(matches!(error, Error::Invalid { name: "cutoff", .. }));
    let error = Smoother::<u8, 1>::new(Settings::default().snap(f32::NAN)).unwrap_err();
    assert!(matches!(error, Error::Invalid { name: "snap", .. }));
}

#[test]
fn each_builder_method_sets_the_field_of_its_name() {
    let built = Settings::default()
        .cutoff(1)
        .epsilon(2.0)
        .halflife(3.0)
        .snap(4.0)
        .below(5.0);
    let file = r#"{"cutoff": 1, "epsilon": 2, "halflife": 3, "snap": 4, "below": 5}"#;
    assert_eq!(Settings::from_json(file), Ok(built));
}
