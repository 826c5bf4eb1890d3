use memory_core::adapter::{Engine, Live};
use memory_rewind::session::*;
use memory_rewind::*;

use crate::game::{Rules, Say, Toy};
use crate::link::*;
use crate::table::{Table, options};

#[test]
fn a_guest_that_leaves_has_its_last_messages_answered() {
    for seed in 0..6 {
        let mut table = Table::playing(seed, &[ROUGH, CALM]);
        table.run(100);
        table.players[0].say().unwrap();
        table.players[0].guest.leave();
        assert_eq!(table.players[0].say(), Err(Error::Ended(Parting::Left)));
        table.until(100, |table| table.events.len() == 3);
        assert_eq!(table.events[2], HostEvent::Left(0, Parting::Left));
        assert_eq!(table.answered(0).len(), table.players[0].sent.len());
        assert_eq!(table.host.guests().count(), 1);
        table.assert_exact();
    }
}

#[test]
fn so_has_one_whose_connection_is_gone() {
    for (leaves, parting) in [(true, Parting::Left), (false, Parting::Disconnected)] {
        let mut table = Table::playing(0, &[CALM]);
        table.run(50);
        table.players[0].talk.0 = 0.0;
        table.players[0].say().unwrap();
        if leaves {
            table.players[0].guest.leave();
        }
        // It has just arrived, and waits for its tick.
        table.run(4);
        assert!(table.answered(0).len() < table.players[0].sent.len());
        table.host.disconnected(0);
        table.run(10);
        assert_eq!(table.events[1..], [HostEvent::Left(0, parting)]);
        assert_eq!(table.answered(0).len(), table.players[0].sent.len());
    }
}

#[test]
fn a_guest_may_say_hello_again_before_it_is_answered() {
    for wait in 0..8 {
        let mut table = Table::new(0);
        table.add(CALM);
        table.run(wait);
        table.players[0].guest.reconnect();
        table.until_all_play(100);
        table.assert_exact();
    }
}

#[test]
fn a_dismissed_guest_is_told() {
    let mut table = Table::playing(0, &[ROUGH]);
    table.run(50);
    table.host.dismiss(0);
    table.host.dismiss(0);
    table.run(100);
    assert_eq!(table.events[1..], [HostEvent::Left(0, Parting::Dismissed)]);
    assert_eq!(table.players[0].parting(), Some(&Parting::Dismissed));
}

#[test]
fn both_sides_time_out_and_the_guest_can_come_back() {
    let mut table = Table::playing(0, &[CALM, CALM]);
    table.run(50);
    table.players[0].link.weather = DOWN;
    table.run(595);
    assert_eq!((table.events.len(), table.players[0].parting()), (2, None));
    table.run(15);
    let timed_out = Parting::TimedOut { ticks: 600 };
    assert_eq!(table.players[0].parting(), Some(&timed_out));
    assert_eq!(table.events[2..], [HostEvent::Left(0, timed_out)]);

    // What it said into the void is handed back, and not sent again.
    let heard = table.answered(0).len();
    let player = &mut table.players[0];
    player.sent.truncate(heard);
    player.link.weather = ROUGH;
    player.guest.reconnect();
    table.until_all_play(200);
    table.run(100);
    table.assert_exact();
    assert_eq!(table.events[3..], [HostEvent::Joined(0)]);
    let figures = table.players[0].guest.figures();
    assert_eq!((figures.joins, figures.repairs), (2, 0));
}

#[test]
fn a_guest_that_nobody_answers_times_out() {
    let mut table = Table::new(0);
    table.add_with(Toy::default(), options().timeout(50), DOWN);
    table.run(51);
    assert_eq!(
        table.players[0].parting(),
        Some(&Parting::TimedOut { ticks: 50 })
    );
}

#[test]
fn a_new_connection_goes_on_where_the_old_one_broke() {
    for seed in 0..30 {
        let mut table = Table::with(Toy::with_level(30_000), options(), seed);
        table.add(ROUGH);
        // Before the answer, within the welcome, and in play.
        for wait in [5 + seed, 2 * seed, 300] {
            table.run(wait);
            table.players[0].link = Link::new(ROUGH, seed);
            table.run(seed % 3);
            table.players[0].guest.reconnect();
        }
        table.run(200);
        table.assert_exact();
        assert_eq!(table.players[0].guest.figures().joins, 1);
        let of_a_player = |event: &&HostEvent| !matches!(event, HostEvent::Refused(..));
        assert_eq!(table.events.iter().filter(of_a_player).count(), 1);
    }
}

#[test]
fn a_guest_that_starts_again_replaces_its_old_self() {
    let mut table = Table::playing(0, &[ROUGH]);
    let mut recorder = replay::Recorder::new(Vec::new(), Default::default()).unwrap();
    table.host.timeline_mut().record(&mut recorder).unwrap();
    table.run(100);
    table.players[0].guest = Guest::new(Toy::default(), Rules::default(), options()).unwrap();
    table.until(200, |table| table.events.len() == 3);
    let replaced = HostEvent::Left(0, Parting::Replaced);
    assert_eq!(table.events[1..], [replaced, HostEvent::Joined(0)]);
    table.run(100);
    table.quiet_down();
    assert_eq!(table.players[0].guest.figures().repairs, 0);
    let file = table
        .host
        .timeline_mut()
        .finish_recording(recorder)
        .unwrap();
    let replay = replay::Replay::read(&file[..], &Default::default()).unwrap();
    let events = replay
        .ticks()
        .flat_map(|tick| replay.inputs::<Vec<Event<Say, u64>>>(tick).unwrap());
    let ids = Vec::from_iter(events.filter_map(|event| match event {
        Event::Message(id, _) => Some(id),
        _ => None,
    }));
    assert!(ids.len() > 30 && ids.is_sorted_by(|before, after| before < after));
}

#[test]
fn a_guest_can_leave_and_come_back_at_once() {
    for wait in 0..40 {
        let mut table = Table::playing(0, &[CALM]);
        table.players[0].talk.0 = 0.0;
        table.run(wait);
        table.players[0].guest.leave();
        table.players[0].guest.reconnect();
        table.run(1);
        table.until_all_play(100);
        table.assert_exact();
    }
}

#[test]
fn a_guest_of_an_earlier_game_is_told_to_start_anew() {
    let mut table = Table::playing(0, &[CALM]);
    table.run(300);
    let mut next = Table::new(0);
    next.players = table.players;
    next.players[0].link = Link::new(CALM, 0);
    next.players[0].guest.reconnect();
    next.run(50);
    let parting = next.players[0].parting().unwrap();
    assert!(
        parting.to_string().contains("a new game needs a new guest"),
        "{parting}"
    );
    assert_eq!(next.events, [HostEvent::Refused(0, parting.clone())]);
}

/// A world of a kind and a build of an engine.
struct Built(&'static str, u128);

impl Live for Built {
    fn engine(&self) -> Option<Engine> {
        let mut engine = Engine::default();
        (engine.name, engine.behaviour) = ("toy".into(), self.1 << 96);
        Some(engine)
    }
}

impl Memory for Built {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        let live = std::sync::Arc::new(Self(self.0, self.1));
        Ok(Held::from_sections(self.0, Vec::new(), Some(live)))
    }

    fn take(&mut self, _: &Held) -> Result<(), memory_core::Error> {
        Ok(())
    }
}

struct Idle;

impl TimelineRules for Idle {
    type World = Built;
    type Message = ();
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Built, _: &(), _: &mut Step<()>) {}
    fn answer(&mut self, _: &mut Built, _: Participant, _: &(), _: &mut Step<()>) {}
    fn step(&mut self, _: &mut Built, _: &mut Step<()>) {}
}

/// What both sides say when such a guest, whose hello is changed so, meets the host.
fn refusal(game: &str, world: Built, change: impl Fn(&mut Vec<u8>)) -> Option<String> {
    let mut host = Host::new(Built("toy", 1), Idle, options()).unwrap();
    let mut guest = Guest::new(world, Idle, SessionOptions::new(game)).unwrap();
    for mut packet in guest.packets() {
        change(&mut packet.bytes);
        host.receive(4, &packet.bytes);
    }
    host.packets()
        .for_each(|(_, packet)| guest.receive(&packet.bytes));
    let Err(Error::Ended(parting)) = guest.advance() else {
        return None;
    };
    assert!(host.events().eq([HostEvent::Refused(4, parting.clone())]));
    assert_eq!(host.guests().count(), 0);
    Some(parting.to_string())
}

#[test]
fn a_guest_of_another_game_build_or_protocol_is_refused_by_name() {
    assert_eq!(refusal("toy 1", Built("toy", 1), |_| {}), None);
    assert_eq!(
        refusal("toy\n2", Built("toy", 1), |_| {}).unwrap(),
        r#"the host plays "toy 1", and the guest "toy\n2""#
    );
    assert_eq!(
        refusal("toy 1", Built("flat", 1), |_| {}).unwrap(),
        r#"the host plays "toy", and the guest "flat""#
    );
    let build = refusal("toy 1", Built("toy", 2), |_| {}).unwrap();
    assert!(build.contains("behaviour 00000001") && build.contains("behaviour 00000002"));
    assert_eq!(
        refusal("toy 1", Built("toy", 1), |hello| hello[1] = 1).unwrap(),
        "the host speaks version 5 of the protocol, and the guest version 1"
    );
}
