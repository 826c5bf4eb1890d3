//! A value arrives and rolls back as itself, or is refused.

use std::fmt::Debug;

use memory_sync::{Client, Error, Memory, Server, SyncOptions, Synced};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Kit {
    #[serde(skip_serializing_if = "Option::is_none")]
    shield: Option<u8>,
    ammo: Option<u16>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Gait {
    #[default]
    Stand,
    #[serde(skip)]
    #[expect(dead_code)]
    Debug,
    Walk,
    Run,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Inner {
    Sword { edge: u8 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "with")]
enum Adjacent {
    Fist,
    Bow(u8),
}

/// Each way in which a value is encoded either fails, naming the place, or gives that value.
#[track_caller]
fn assert_same_or_refused<T: Debug + PartialEq>(place: &str, got: Result<T, Error>, value: &T) {
    match got {
        Ok(got) => assert_eq!(&got, value, "{place}"),
        Err(error) => assert!(error.to_string().contains(place), "{place}: {error}"),
    }
}

macro_rules! never_another_value {
    ($test:ident: $type:ty = $value:expr) => {
        #[test]
        fn $test() {
            type Value = Option<$type>;

            fn value() -> Value {
                Some($value)
            }

            #[derive(Default, Synced)]
            #[sync(server, name = "Hero")]
            struct Hero {
                #[sync(writable)]
                one: Value,
                #[sync(list, writable)]
                many: Vec<Value>,
                unmarked: Value,
            }

            #[derive(Default, Synced)]
            #[sync(client, name = "Hero")]
            struct View {
                #[sync]
                one: Value,
                #[sync(list)]
                many: Vec<Value>,
            }

            #[derive(Default, Synced)]
            #[sync(server, name = "First")]
            struct Sends {
                #[sync(send_first = |_| value())]
                sent: Value,
            }

            #[derive(Default, Synced)]
            #[sync(client, name = "First")]
            struct Gets {
                #[sync]
                sent: Value,
            }

            #[derive(Default, Synced)]
            #[sync(server, name = "First")]
            struct Hints {
                #[sync(send_first = |_| ())]
                made: Value,
            }

            #[derive(Default, Synced)]
            #[sync(client, name = "First")]
            struct Makes {
                #[sync(receive_first = |()| Ok(value()))]
                made: Value,
            }

            #[memory_sync::function]
            fn show(seen: &mut Value, value: Value) {
                *seen = value;
            }

            let on_server = |write: &dyn Fn(&mut Server<Hero>) -> Result<(), Error>| {
                let mut server = Server::new(SyncOptions::default())?;
                Hero::default().attach(&mut server, None)?;
                write(&mut server)?;
                let mut other = Server::<Hero>::new(SyncOptions::default())?;
                other.take(&server.hold().unwrap()).unwrap();
                let hero = other.get::<Hero>(None).unwrap();
                let all = hero.many.iter().chain([&hero.one, &hero.unmarked]);
                Ok(all.flatten().next().cloned())
            };
            let attach = |server: &mut Server<Hero>| {
                let mut hero = Hero::default();
                hero.one = value();
                hero.attach(server, None)
            };
            let on_client = || {
                let mut client = Client::<View>::new(SyncOptions::default())?;
                View::default().attach(&mut client, None)?;
                client.edit::<View>(None)?.set_one(value())?;
                Ok(client.get::<View>(None).unwrap().one.clone())
            };
            let called = || {
                let (mut server, mut seen) = (Server::<show>::new(SyncOptions::default())?, None);
                show::call(&mut server, value())?;
                server.run_calls::<Value>(&mut seen);
                Ok(seen)
            };
            let sent = || {
                Ok(joined::<Sends, Gets>()?
                    .get::<Gets>(None)
                    .unwrap()
                    .sent
                    .clone())
            };
            let made = || {
                Ok(joined::<Hints, Makes>()?
                    .get::<Makes>(None)
                    .unwrap()
                    .made
                    .clone())
            };
            for (place, got) in [
                ("`Hero.", on_server(&attach)),
                (
                    "`Hero.",
                    on_server(&|s| s.edit::<Hero>(None)?.set_one(value())),
                ),
                (
                    "`Hero.",
                    on_server(&|s| s.edit::<Hero>(None)?.set_unmarked(value())),
                ),
                (
                    "`Hero.",
                    on_server(&|s| s.edit::<Hero>(None)?.push_many(value())),
                ),
                (
                    "`Hero.",
                    on_server(&|s| s.edit::<Hero>(None)?.set_many(vec![value()])),
                ),
                ("`Hero.", on_client()),
                ("`show`", called()),
                ("`First.sent`", sent()),
                ("`First.made`", made()),
            ] {
                assert_same_or_refused(place, got, &value());
            }
        }
    };
}

/// A client that has joined a server with a default `S`.
fn joined<S, C>() -> Result<Client<C>, Error>
where
    S: Synced<Side = memory_sync::OnServer> + memory_sync::Schema<memory_sync::OnServer>,
    C: memory_sync::Schema<memory_sync::OnClient>,
{
    let mut server = Server::<S>::new(SyncOptions::default())?;
    let mut client = Client::new(SyncOptions::default())?;
    server.attach(None, S::default())?;
    client.receive(&server.join(1)?[0])?;
    client.begin_frame(0).into_result()?;
    Ok(client)
}

never_another_value!(a_field_that_serde_left_out: Kit = Kit { shield: None, ammo: Some(5) });
never_another_value!(a_variant_after_a_skipped_one: Gait = Gait::Walk);
never_another_value!(the_last_variant_after_a_skipped_one: Gait = Gait::Run);
never_another_value!(an_enum_with_a_tag: Inner = Inner::Sword { edge: 1 });
never_another_value!(an_enum_with_a_tag_and_content: Adjacent = Adjacent::Bow(1));
never_another_value!(a_tag_without_content: Adjacent = Adjacent::Fist);

#[test]
fn the_values_of_such_a_type_that_do_come_back_are_accepted() {
    #[derive(Default, Synced)]
    #[sync(server)]
    struct Hero {
        #[sync]
        kit: Option<Kit>,
        #[sync]
        gait: Gait,
    }
    let mut server = Server::<Hero>::new(SyncOptions::default()).unwrap();
    let (shield, ammo, gait) = (Some(1), None, Gait::Stand);
    let kit = Some(Kit { shield, ammo });
    let expected = kit.clone();
    Hero { kit, gait }.attach(&mut server, None).unwrap();
    assert_eq!(server.get::<Hero>(None).unwrap().kit, expected);
}
