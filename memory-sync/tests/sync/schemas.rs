use std::collections::{BTreeMap, HashMap};

use memory_sync::{
    Client, Error, NeverIterated, OnClient, OnServer, Schema, Server, SyncOptions, Synced,
};
use serde::{Deserialize, Serialize};

/// Connects two builds, and returns what both find to differ.
fn difference<S: Schema<OnServer>, C: Schema<OnClient>>() -> Option<String> {
    let mut server = Server::<S>::new(SyncOptions::default()).unwrap();
    let mut client = Client::<C>::new(SyncOptions::default()).unwrap();
    client.receive(&server.join(1).unwrap()[0]).unwrap();
    let on_client = client.begin_frame(0).into_result().err();
    client
        .flush()
        .iter()
        .for_each(|packet| server.receive(1, packet).unwrap());
    let on_server = server.begin_frame(0).into_result().err();
    assert_eq!(
        on_client.as_ref().map(Error::cause),
        on_server.as_ref().map(Error::cause)
    );
    assert_eq!(
        (client.is_joined(), server.clients().len() == 1),
        (on_client.is_none(), on_client.is_none())
    );
    on_client.map(|error| {
        error
            .cause()
            .to_string()
            .replace("the schemas differ at ", "")
    })
}

/// Connects a server and a client whose struct `Door` has these fields.
macro_rules! doors {
    ({ $($server:tt)* } { $($client:tt)* }) => {{
        #[derive(Default, Synced)]
        #[sync(server, name = "Door")]
        struct A { $($server)* }
        #[derive(Default, Synced)]
        #[sync(client, name = "Door")]
        struct B { $($client)* }
        difference::<A, B>().unwrap_or_default()
    }};
}

#[test]
fn the_order_of_declaration_does_not_show_in_packets() {
    #[derive(Default, Synced)]
    #[sync(server, name = "Door")]
    struct One {
        #[sync]
        open: bool,
        #[sync]
        r#type: u8,
    }
    #[derive(Default, Synced)]
    #[sync(server, name = "Door")]
    struct Other {
        #[sync]
        r#type: u8,
        hidden: u8,
        #[sync]
        open: bool,
    }
    use crate::game::{Chat, burst, note};
    let mut one = Server::<(One, Chat, note, burst)>::new(SyncOptions::default()).unwrap();
    let mut other = Server::<(burst, Chat, note, Other)>::new(SyncOptions::default()).unwrap();
    One {
        open: true,
        r#type: 7,
    }
    .attach(&mut one, None)
    .unwrap();
    Other {
        open: true,
        r#type: 7,
        hidden: 1,
    }
    .attach(&mut other, None)
    .unwrap();
    assert_eq!(one.join(1), other.join(1));
}

#[test]
fn both_sides_name_the_field_that_differs() {
    assert_eq!(
        doors!({ #[sync] a: u8, #[sync] b: u8 } { #[sync] b: u8, #[sync] a: u8, own: u8 }),
        ""
    );
    assert_eq!(
        doors!({ #[sync] a: u8, #[sync] b: u8 } { #[sync] a: u8, b: u8 }),
        "`Door.b`: only the server has it"
    );
    assert_eq!(
        doors!({} { #[sync] a: u8 }),
        "`Door.a`: only the client has it"
    );
    assert_eq!(
        doors!({ #[sync(counterpart = "Gate")] a: u8 } { #[sync] a: u8 }),
        "`Door.a`: only the server has it"
    );
    assert_eq!(
        doors!({ #[sync] a: f32 } { #[sync] a: u32 }),
        "`Door.a`: it is `f32` on the server and `u32` on the client"
    );
    assert!(doors!({ #[sync(list)] a: Vec<u8> } { #[sync] a: Vec<u8> }).ends_with("as a `list`"));
    assert!(doors!({ #[sync(lazy)] a: u8 } { #[sync] a: u8 }).ends_with("as `lazy`"));
    assert!(
        doors!({ #[sync(send_first = |_| ())] a: u8 } { #[sync] a: u8 })
            .contains("the server's `send_first`")
    );
    assert!(
        doors!({ #[sync] a: u8 } { #[sync(receive_first = |a: u8| Ok(a))] a: u8 })
            .contains("`receive_first`")
    );
}

/// Defines a recursive `Pose` with this type deep inside it.
macro_rules! pose {
    ($module:ident, $deep:ty) => {
        mod $module {
            #[derive(Default, serde::Serialize, serde::Deserialize)]
            pub enum Pose {
                Blend(Box<Pose>, Box<Pose>),
                #[default]
                Idle,
                Wave {
                    next: Option<Box<Pose>>,
                    hands: Vec<Hand>,
                },
            }

            #[derive(serde::Serialize, serde::Deserialize)]
            pub enum Hand {
                Empty,
                Holding(std::num::NonZeroU8, $deep),
            }
        }
    };
}
pose!(old, u16);
pose!(same, u16);
pose!(new, i16);

#[test]
fn types_are_compared_by_what_they_send_however_deep() {
    assert_eq!(
        doors!({ #[sync] a: old::Pose } { #[sync] a: same::Pose }),
        ""
    );
    assert_eq!(
        doors!({ #[sync] a: NeverIterated<HashMap<u8, String>> } { #[sync] a: BTreeMap<u8, Box<str>> }),
        ""
    );
    assert!(doors!({ #[sync] a: old::Pose } { #[sync] a: new::Pose }).starts_with("`Door.a`"));
    assert!(doors!({ #[sync] a: [f32; 2] } { #[sync] a: [f32; 3] }).starts_with("`Door.a`"));
}

#[test]
fn functions_are_compared_too() {
    use crate::game::{burst, note};
    mod other {
        #[memory_sync::function]
        pub fn note(_: &mut (), _: u16) {}
    }
    assert_eq!(
        difference::<(note, burst), note>().unwrap(),
        "`burst`: only the server has it"
    );
    assert_eq!(
        difference::<note, (note, burst)>().unwrap(),
        "`burst`: only the client has it"
    );
    assert_eq!(
        difference::<(), note>().unwrap(),
        "`note`: only the client has it"
    );
    assert!(
        difference::<note, other::note>()
            .unwrap()
            .starts_with("`note`: it is `(u8)` on the server")
    );
}

#[test]
fn a_schema_that_cannot_work_is_refused_at_the_start() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Loose {
        Number(u8),
    }
    #[derive(Default, Synced)]
    #[sync(server)]
    struct Bag {
        #[sync]
        thing: Option<Loose>,
    }
    let error = Server::<Bag>::new(SyncOptions::default())
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("`Bag.thing` has a type that bincode's format cannot read back"),
        "{error}"
    );
    let error = Server::<(Bag, Bag)>::new(SyncOptions::default())
        .unwrap_err()
        .to_string();
    assert!(error.starts_with("`Bag` is in the schema twice"), "{error}");
}

#[test]
fn a_hash_map_is_refused_since_its_order_would_not_come_back() {
    #[derive(Default, Synced)]
    #[sync(server)]
    struct Bag {
        counts: HashMap<u8, u8>,
    }
    let attached = Server::<Bag>::new(SyncOptions::default()).and_then(|mut server| {
        let counts = HashMap::from([(1, 1), (2, 2)]);
        Bag { counts }.attach(&mut server, None)
    });
    let error = attached.unwrap_err().to_string();
    assert!(
        error.contains("`Bag.counts`") && error.contains("BTreeMap"),
        "{error}"
    );
}

/// The packets are those of the versions before, with an empty schema and one entity.
#[test]
fn a_side_of_an_earlier_protocol_is_refused_by_name() {
    for (version, count, records) in [(1, 3, &[7, 2, 47]), (2, 1, &[1, 7, 2])] {
        let schema = [&[17, version][..], &[0; 16]].concat();
        let welcome = [&[count, 39, 1][..], &schema, records].concat();
        let hello = [&[55][..], &schema].concat();
        let mut server = Server::<()>::new(SyncOptions::default()).unwrap();
        let mut client = Client::<()>::new(SyncOptions::default()).unwrap();
        // Version 1 reads all the records of the count before it judges the version.
        assert_eq!(server.join(1).unwrap()[0][..5], [1, 39, 1, 25, 3]);
        server.receive(1, &hello).unwrap();
        client.receive(&welcome).unwrap();
        for report in [server.begin_frame(0), client.begin_frame(0)] {
            assert_eq!(
                report.errors[0].cause().to_string(),
                format!(
                    "the schemas differ at `memory-sync`: \
                     the other side speaks version {version}, and this one 3"
                )
            );
        }
        assert_eq!((server.clients().len(), client.is_joined()), (0, false));
        // They refuse a packet with anything after the schema, and not by name.
        let answer = client.flush().remove(0);
        assert_eq!((&answer[..3], answer.len()), (&[55, 25, 3][..], 2 + 25));
    }
}
