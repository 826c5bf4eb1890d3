use memory_sync::{SyncOptions, memory_core::codec};

use crate::game::*;

const FILE: &str = "{\n  \"throttles\": {\"Torch.fuel\": 8},\n  \"max_packet_bytes\": 100000\n}\n";

#[test]
fn a_file_reads_the_same_however_it_was_written() {
    let mut expected = SyncOptions::default();
    expected.throttles.insert("Torch.fuel".into(), 8);
    expected.max_packet_bytes = 100_000;
    let marked = format!("\u{feff}{FILE}");
    let files: [Vec<u8>; 7] = [
        FILE.into(),
        FILE.replace('\n', "\r\n").into(),
        FILE.replace('8', "8.0").replace("100000", "1e5").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        serde_json::to_vec(&expected).unwrap(),
    ];
    for file in files {
        assert_eq!(SyncOptions::from_json(file).unwrap(), expected);
    }
    assert_eq!(
        codec::decode::<SyncOptions>(&codec::encode(&expected).unwrap()).unwrap(),
        expected
    );
}

#[test]
fn a_mistake_is_refused_with_its_name_or_line() {
    let cases = [
        (
            "max_packet_bytes",
            "maxPacketBytes",
            "unknown field `maxPacketBytes`, expected one of",
        ),
        ("100000", "\"100 KB\"", "max_packet_bytes: invalid type"),
        ("100000", "null", "max_packet_bytes: invalid type: null"),
        (
            "100000",
            "100",
            "found 100, expected a whole number from 256",
        ),
        ("100000", "1e30", "max_packet_bytes: invalid value"),
        ("100000", "100_000", ": 100_000"),
        (
            "100000",
            "1e8",
            "`max_queued_bytes` (67108864) must be at least `max_packet_bytes`",
        ),
        (
            "100000",
            "1000, \"max_packet_bytes\": 2000",
            "duplicate field `max_packet_bytes`",
        ),
        ("100000", "100000,", "trailing comma at line 4 column 1"),
        ("100000", "100000 // large", "100000 // large"),
        ("\"throttles\"", "“throttles”", "“throttles”"),
        ("8", "NaN", "Torch.fuel: expected value at line 2"),
        ("8", "-1", "Torch.fuel: invalid value"),
        ("8", "0.5", "Torch.fuel: invalid value"),
        (
            "8",
            "8, \"Torch.fuel\": 9",
            "duplicate throttle `Torch.fuel`",
        ),
        (FILE, "", "EOF"),
        (FILE, "[]", "options by name"),
        (FILE, "5", "options by name"),
    ];
    for (from, to, expected) in cases {
        let error = SyncOptions::from_json(FILE.replace(from, to))
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_file_in_a_code_page_is_refused() {
    let error = SyncOptions::from_json(b"{\"throttles\": {\"Caf\xe9.open\": 1}}").unwrap_err();
    assert!(error.to_string().contains("not Unicode"), "{error}");
}

#[test]
fn serde_alone_refuses_a_number_that_is_out_of_range() {
    let read = serde_json::from_str::<SyncOptions>;
    assert_eq!(
        read(r#"{"history_ticks": 3e2}"#).unwrap(),
        SyncOptions::default()
    );
    for file in [
        r#"{"max_list_bytes": 1073741825}"#,
        r#"{"throttles": {"Torch.fuel": 1073741825}}"#,
    ] {
        assert!(read(file).is_err(), "{file}");
    }
}

#[test]
fn each_side_checks_the_settings_against_its_schema() {
    let load = |json| SyncOptions::from_json(json).unwrap();
    let misspelled = load(r#"{"throttles": {"torch.fuel": 1}}"#);
    let error = GameServer::new(misspelled.clone()).unwrap_err().to_string();
    assert!(
        error.contains("names `torch.fuel`") && error.contains(", Torch.fuel,"),
        "{error}"
    );
    assert!(GameClient::new(misspelled).is_ok());
    assert!(GameClient::new(load(r#"{"client_throttles": {"Flame.flicker": 1}}"#)).is_err());
    let error = GameServer::new(load(r#"{"max_packet_bytes": 256}"#))
        .unwrap_err()
        .to_string();
    assert!(error.ends_with("to carry the schema"), "{error}");
    let mut zero = SyncOptions::default();
    zero.max_queued_packets = 0;
    assert!(
        GameServer::new(zero)
            .unwrap_err()
            .to_string()
            .contains("`max_queued_packets`")
    );
}

#[test]
fn each_builder_method_sets_the_field_of_its_name() {
    let built = SyncOptions::default()
        .throttles([("Torch.heat", 9)])
        .throttles([("Torch.fuel", 1)])
        .client_throttles([("Flame.lit".to_owned(), 2)])
        .max_packet_bytes(300)
        .max_list_bytes(4)
        .max_queued_packets(5)
        .max_queued_bytes(600)
        .max_queued_calls(7)
        .history_ticks(8);
    let file = r#"{
        "throttles": {"Torch.fuel": 1}, "client_throttles": {"Flame.lit": 2},
        "max_packet_bytes": 300, "max_list_bytes": 4, "max_queued_packets": 5,
        "max_queued_bytes": 600, "max_queued_calls": 7, "history_ticks": 8
    }"#;
    assert_eq!(SyncOptions::from_json(file), Ok(built));
}
