use memory_rewind::session::*;
use memory_rewind::*;

use crate::game::{Rules, Toy};
use crate::link::*;
use crate::table::{Table, options};

fn limit(name: Limit, limit: u64) -> Parting {
    Parting::Limit { name, limit }
}

#[test]
fn a_full_host_refuses() {
    let mut table = Table::with(Toy::default(), options().max_guests(1), 0);
    table.add(CALM);
    table.add(CALM);
    table.run(50);
    assert_eq!(table.players[1].parting(), Some(&limit(Limit::Guests, 1)));
    table.assert_exact();
}

#[test]
fn the_journal_is_kept_for_a_loading_guest_only_up_to_the_limit() {
    let mut table = Table::with(Toy::with_level(122_000), options().max_backlog(3000), 0);
    table.add(FAR);
    table.add(CALM);
    table.run(500);
    let parting = limit(Limit::Backlog, 3000);
    assert_eq!(table.players[0].parting(), Some(&parting));
    assert_eq!(
        table.events,
        [HostEvent::Joined(1), HostEvent::Refused(0, parting)]
    );
    table.assert_exact();
}

#[test]
fn a_welcome_past_the_limit_is_refused_at_its_first_bytes() {
    let mut table = Table::with(Toy::with_level(122_000), options(), 0);
    table.add_with(Toy::default(), options().max_welcome(100_000), CALM);
    table.run(50);
    assert_eq!(
        table.events,
        [HostEvent::Refused(0, limit(Limit::Welcome, 100_000))]
    );
    assert!(table.players[0].guest.figures().bytes_received < 20_000);
}

#[test]
fn a_message_past_the_limit_is_refused_by_either_side() {
    let mut table = Table::playing(0, &[CALM]);
    table.players[0].talk = (0.0, 1013);
    let unsent = Error::Unsent {
        name: Limit::Message,
        limit: 1024,
    };
    assert_eq!(table.players[0].say(), Err(unsent.clone()));
    assert_eq!(table.host.send(9, (0, vec![0; 1013])), Err(unsent));
    table.players[0].talk.1 = 1012;
    table.players[0].say().unwrap();

    for size in [1013, 5000] {
        table
            .add_with(Toy::default(), options().max_message(9000), CALM)
            .talk = (0.01, size);
        table.until(900, |table| {
            table.players.last().unwrap().parting().is_some()
        });
        assert_eq!(
            table.players.last().unwrap().parting(),
            Some(&limit(Limit::Message, 1024))
        );
    }
    table.assert_exact();
}

#[test]
fn a_flood_is_taken_in_at_the_rate_and_backs_up_to_its_sender() {
    let mut table = Table::playing(0, &[CALM, CALM]);
    for _ in 0..100 {
        while table.players[0].say().is_ok() {}
        table.players[0].talk.0 = 0.0;
        table.frame();
    }
    // Each costs its 12 bytes and 16 more, and 32 ticks' worth were saved up.
    let taken = table.figures(0).messages;
    assert!(
        (100 * 256 / 28..=132 * 256 / 28).contains(&taken),
        "{taken}"
    );
    assert_eq!(table.figures(1).late, 0);
    table.run(300);
    table.assert_exact();
}

#[test]
fn a_guest_that_ignores_the_limit_on_unread_messages_is_dropped() {
    let mut table = Table::new(0);
    table
        .add_with(Toy::default(), options().max_message(60_000), CALM)
        .talk
        .0 = 0.0;
    table.until_all_play(100);
    while table.players[0].say().is_ok() {}
    table.run(20);
    assert_eq!(
        table.players[0].parting(),
        Some(&limit(Limit::Unread, 34_816))
    );
}

#[test]
fn options_out_of_range_are_refused_by_name() {
    for (name, options) in [
        ("game", SessionOptions::new("x".repeat(201))),
        ("first_tick", options().first_tick(1 << 61)),
        ("budget", options().budget(1)),
        ("depth", options().depth(12)),
        ("keep", options().keep(0)),
        ("timeout", options().timeout(0)),
        ("max_message", options().max_message(65_537)),
        ("message_rate", options().message_rate(0)),
        ("cutoff", options().settings(Settings::default().cutoff(0))),
    ] {
        let host = Host::new(Toy::default(), Rules::default(), options.clone()).unwrap_err();
        assert!(
            matches!(host, Error::Invalid { name: found, .. } if found == name),
            "{host}"
        );
        assert_eq!(
            Guest::new(Toy::default(), Rules::default(), options).unwrap_err(),
            host
        );
    }
}

#[test]
fn the_largest_limits_work() {
    let most = usize::MAX;
    let options = options()
        .budget(u32::MAX)
        .keep(most)
        .timeout(u32::MAX)
        .message_rate(most);
    let options = options
        .max_backlog(most)
        .max_welcome(most)
        .max_guests(most)
        .depth(u32::MAX);
    let mut table = Table::with(Toy::default(), options.clone(), 0);
    table.add_with(Toy::default(), options, ROUGH);
    table.run(200);
    table.assert_exact();
}

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
struct Lossy {
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<u8>,
    after: u8,
}

struct Add;

impl TimelineRules for Add {
    type World = Value<u8>;
    type Message = Lossy;
    type Change = Lossy;
    type Effect = ();

    fn change(&mut self, world: &mut Value<u8>, change: &Lossy, _: &mut Step<()>) {
        **world += change.after;
    }
    fn answer(&mut self, _: &mut Value<u8>, _: Participant, _: &Lossy, _: &mut Step<()>) {}
    fn step(&mut self, _: &mut Value<u8>, _: &mut Step<()>) {}
}

#[test]
fn a_change_that_cannot_travel_is_refused_or_followed_by_the_whole_world() {
    let mut host = Host::new(Value::new(0), Add, options()).unwrap();
    let mut guest = Guest::new(Value::new(0), Add, options()).unwrap();
    let (lossy, mut errors) = (
        Lossy {
            before: None,
            after: 5,
        },
        vec![],
    );
    for frame in 0..150 {
        if frame == 50 {
            errors.extend(guest.send(lossy.clone()).err());
            errors.extend(host.change(lossy.clone()).err());
            host.timeline_mut().change(lossy.clone()).unwrap();
        }
        guest
            .packets()
            .for_each(|packet| host.receive(0, &packet.bytes));
        errors.extend(host.advance().err());
        host.packets()
            .for_each(|(_, packet)| guest.receive(&packet.bytes));
        guest.advance().unwrap();
    }
    assert_eq!(errors.len(), 3);
    assert!(
        errors
            .iter()
            .all(|error| error.to_string().contains("`before`")),
        "{errors:?}"
    );
    assert_eq!(
        (**guest.timeline().world(), guest.repairs().count()),
        (5, 0)
    );
    assert!(guest.is_playing() && guest.agreed() > Some(100));
}
