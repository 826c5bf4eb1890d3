//! `cargo run --release --example tavern [SETTINGS.json]`: an evening with a server and two
//! clients over loopback, one of which comes late. It fails if any side ends up different.
//!
//! In a project of your own, this folder needs `memory-sync`, and `serde` with its `derive` feature.

mod game;
mod link;

use std::error::Error;
use std::net::{Ipv4Addr, TcpListener};
use std::process::ExitCode;

use game::*;
use link::Link;
use memory_sync::{Entity, History, Participant, Scene, SyncOptions, Tick};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const HEARTH: Entity = Entity(1);
const BARD: Entity = Entity(2);
const LUTE: Entity = Entity(3);
const LEDGER: Entity = Entity(4);

const EARLY: Participant = 1;
const LATE: Participant = 2;

/// The tick after which the hour stands still, and the last of all.
const CLOSING: Tick = 90;
const END: Tick = 150;

/// What happens on the server in one tick. It is the same however often the tick is played.
fn host_tick(host: &mut Host, tick: Tick) -> Result {
    for error in host.begin_frame(tick).errors {
        println!("{tick:3}  server: {error}");
    }
    host.edit::<Room>(None)?
        .set_hour(20.0 + tick.min(CLOSING) as f32 / 30.0)?;
    match tick {
        5 | 70 => {
            host.edit::<Fire>(HEARTH)?.set_lit(tick == 5)?;
            play_sound::call(host, if tick == 5 { "kindling" } else { "steam" }.into())?;
            burst::call(host, HEARTH, 40)?;
        }
        10 => {
            let mut bard = host.edit::<Patron>(BARD)?;
            bard.set_speech(Some("A song!".into()))?;
            bard.set_animation(Animation::Strumming)?;
            host.set_attribute(LUTE, "played by", BARD)?;
        }
        20 | 44 | 48 => play_note::call(host, LUTE, 20 + tick as u8)?,
        60 => {
            let mut bard = host.edit::<Patron>(BARD)?;
            bard.set_speech(Some("Thank you.".into()))?;
            bard.set_animation(Animation::Bowing)?;
            host.edit::<Room>(None)?
                .push_chat("The bard takes a bow.".into())?;
            host.despawn(LUTE);
        }
        _ => {}
    }
    Ok(())
}

fn guest_tick(guest: &mut Guest, id: Participant, tick: Tick) -> Result {
    guest.begin_frame(tick).into_result()?;
    match (id, tick) {
        (EARLY, 8) => guest
            .edit::<RoomView>(None)?
            .push_chat("Anyone here?".into())?,
        (EARLY, 15) => guest
            .edit::<BookView>(LEDGER)?
            .set_text("One more ale. ".repeat(500))?,
        (LATE, 45) => guest
            .edit::<RoomView>(None)?
            .push_chat("Sorry I am late.".into())?,
        (LATE, 52) => {
            if guest
                .get::<BookView>(LEDGER)
                .ok_or("no book")?
                .text()
                .is_some()
            {
                return Err("the book came before it was asked for".into());
            }
            guest.edit::<BookView>(LEDGER)?.fetch_text();
        }
        // The server refuses these two, and puts the client right.
        (LATE, 75) => guest.edit::<Flames>(HEARTH)?.set_lit(true)?,
        (LATE, 80) => guest
            .edit::<BookView>(LEDGER)?
            .set_text("All paid.".into())?,
        _ => {}
    }
    Ok(())
}

/// All that the sides must agree on.
#[derive(Debug, PartialEq)]
struct Seen<'a> {
    entities: Vec<Entity>,
    chat: &'a [String],
    hour: f32,
    lit: bool,
    speech: &'a Option<String>,
    animation: Animation,
    book: &'a str,
}

fn seen_by_host(scene: &Scene) -> Option<Seen<'_>> {
    let (room, bard) = (scene.get::<Room>(None)?, scene.get::<Patron>(BARD)?);
    Some(Seen {
        entities: scene.entities().collect(),
        chat: room.chat(),
        hour: room.hour(),
        lit: scene.get::<Fire>(HEARTH)?.lit(),
        speech: bard.speech(),
        animation: *bard.animation(),
        book: scene.get::<Book>(LEDGER)?.text(),
    })
}

fn seen_by_guest(scene: &Scene) -> Option<Seen<'_>> {
    let room = scene.get::<RoomView>(None)?;
    Some(Seen {
        entities: scene.entities().collect(),
        chat: room.chat(),
        hour: room.hour(),
        lit: scene.get::<Flames>(HEARTH)?.lit(),
        speech: scene.get::<Bubble>(BARD)?.speech(),
        animation: *scene.get::<Animator>(BARD)?.animation(),
        book: scene.get::<BookView>(LEDGER)?.text()?,
    })
}

/// A client, and both ends of its connection.
struct Seat {
    id: Participant,
    guest: Guest,
    stage: Stage,
    /// How many effects there had been when it joined.
    missed: usize,
    host_end: Link,
    guest_end: Link,
}

fn run() -> Result {
    let settings = match std::env::args().nth(1) {
        Some(path) => SyncOptions::from_json(
            std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?,
        )?,
        None => SyncOptions::default(),
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mut host = Host::new(settings.clone())?;
    Room::default().attach(&mut host, None)?;
    Fire::default().attach(&mut host, HEARTH)?;
    Patron::default().attach(&mut host, BARD)?;
    Book {
        text: String::new(),
        quill: EARLY,
    }
    .attach(&mut host, LEDGER)?;
    host.spawn(LUTE);

    let (mut stage, mut seats, mut history) =
        (Stage::default(), Vec::<Seat>::new(), History::new(10));
    let mut sent = 0;
    for tick in 0..=END {
        history.hold(tick, &host)?;
        host_tick(&mut host, tick)?;
        if tick == 50 {
            println!(
                "{tick:3}  server: goes back to tick 42, and plays two notes and a chat line again"
            );
            history.take(42, &mut host)?;
            (42..=tick).try_for_each(|tick| host_tick(&mut host, tick))?;
        }
        let heard = stage.0.len();
        host.run_calls(&mut stage);
        stage.0[heard..]
            .iter()
            .for_each(|effect| println!("{tick:3}  {effect}"));

        let mut packets = host.flush();
        if let 0 | 40 = tick {
            let id = if tick == 0 { EARLY } else { LATE };
            println!("{tick:3}  client {id} joins");
            packets.extend(host.join(id)?.into_iter().map(|packet| (id, packet)));
            let [host_end, guest_end] = Link::pair(&listener, settings.max_packet_bytes)?;
            let (guest, missed) = (Guest::new(settings.clone())?, stage.0.len());
            seats.push(Seat {
                id,
                guest,
                stage: Stage::default(),
                missed,
                host_end,
                guest_end,
            });
        }
        sent += packets
            .iter()
            .map(|(_, packet)| packet.len())
            .sum::<usize>();
        for seat in &mut seats {
            let own = packets.extract_if(.., |(to, _)| *to == seat.id);
            seat.host_end
                .send(&own.map(|(_, packet)| packet).collect::<Vec<_>>())?;
            while let Some(packet) = seat.guest_end.next_packet()? {
                seat.guest.receive(&packet)?;
            }
            guest_tick(&mut seat.guest, seat.id, tick)?;
            seat.guest.run_calls(&mut seat.stage);
            seat.guest_end.send(&seat.guest.flush())?;
            while let Some(packet) = seat.host_end.next_packet()? {
                host.receive(seat.id, &packet)?;
            }
        }
        if tick == 58 {
            // The fire is lit and the lute is there, which the end will not show.
            let is_lit = |seat: &Seat| seat.guest.get::<Flames>(HEARTH).is_some_and(Flames::lit);
            let has_lute = |seat: &Seat| seat.guest.attributes(LUTE).eq(host.attributes(LUTE));
            if !seats.iter().all(|seat| is_lit(seat) && has_lute(seat)) {
                return Err("a client lacks the fire or the lute".into());
            }
        }
    }

    let truth = seen_by_host(&host).ok_or("the server lacks a value")?;
    for Seat {
        id,
        guest,
        stage: own,
        missed,
        ..
    } in &seats
    {
        let seen = seen_by_guest(guest);
        if seen.as_ref() != Some(&truth) || own.0 != stage.0[*missed..] {
            return Err(format!(
                "client {id} differs: {seen:?} and {:?}, not {truth:?}",
                own.0
            )
            .into());
        }
    }
    if (stage.0.len(), truth.chat.len()) != (7, 3) {
        return Err("the replay repeated or lost an effect or a line".into());
    }
    println!("\nchat: {:?}\nbook: {} bytes", truth.chat, truth.book.len());
    println!("The server sent {sent} bytes, and both clients agree with it.");
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
