//! The kind of match, from the command line. No other file knows it.

use std::fs::File;
use std::net::SocketAddr;
use std::path::PathBuf;

use bevy::prelude::*;
use bevy_ggrs::ggrs::{DesyncDetection, UdpNonBlockingSocket};
use bevy_ggrs::prelude::*;
use clap::{ArgGroup, ArgMatches, arg, value_parser};
use memory_bevy::dim2::*;
use memory_bevy::memory_rewind::renet::{Client, Server};
use memory_bevy::memory_rewind::replay::{RecordOptions, Replay};
use memory_bevy::memory_rewind::session::SessionOptions;

use crate::game::Pad;

pub type Config = GgrsConfig<Pad>;

/// How many play at this keyboard.
#[derive(Resource)]
pub struct Seats(pub usize);

fn arguments() -> ArgMatches {
    let (address, file) = (|| value_parser!(SocketAddr), || value_parser!(PathBuf));
    clap::Command::new("football")
        .arg(
            arg!(--player <N> "Play as 0 or 1, against --peer")
                .value_parser(value_parser!(u8).range(0..2))
                .requires_all(["port", "peer"]),
        )
        .arg(
            arg!(--port <PORT> "The UDP port of this copy")
                .value_parser(value_parser!(u16))
                .requires("player"),
        )
        .arg(
            arg!(--peer <ADDRESS> "That of the other, as IP:PORT")
                .value_parser(address())
                .requires("player"),
        )
        .arg(arg!(--host <ADDRESS> "Host a match at IP:PORT").value_parser(address()))
        .arg(arg!(--join <ADDRESS> "Join that match").value_parser(address()))
        .arg(
            arg!(--number <N> "The guest's own number, which decides its team")
                .value_parser(value_parser!(u64).range(1..))
                .default_value("1"),
        )
        .arg(arg!(--record <FILE> "Record the match to a new file").value_parser(file()))
        .arg(arg!(--replay <FILE> "Play such a file").value_parser(file()))
        .group(ArgGroup::new("kind").args(["player", "host", "join", "replay"]))
        .get_matches()
}

pub fn choose_match(app: &mut App) -> Result {
    let (arguments, options) = (arguments(), SessionOptions::new("football 1"));
    let address = |name| arguments.get_one::<SocketAddr>(name).copied();
    let path = |name| arguments.get_one::<PathBuf>(name);
    let in_file = |path: &PathBuf, error| format!("{}: {error}", path.display());

    app.insert_resource(Seats(if arguments.contains_id("kind") { 1 } else { 2 }));
    if let (Some(&player), Some(&port), Some(peer)) = (
        arguments.get_one::<u8>("player"),
        arguments.get_one("port"),
        address("peer"),
    ) {
        let session = SessionBuilder::<Config>::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .add_player(PlayerType::Local, player.into())?
            .add_player(PlayerType::Remote(peer), (1 - player).into())?
            .start_p2p_session(UdpNonBlockingSocket::bind_to_port(port)?)?;
        app.insert_resource(Session::P2P(session));
    } else if let Some(address) = address("host") {
        app.insert_resource(Match::<Pad>::host(options, Server::unsecured(address)?));
    } else if let (Some(host), Some(&number)) = (address("join"), arguments.get_one("number")) {
        app.insert_resource(Match::<Pad>::guest(
            options,
            Client::unsecured(host, number)?,
        ));
    } else if let Some(path) = path("replay") {
        let file = File::open(path).map_err(|error| in_file(path, error))?;
        app.insert_resource(Match::<Pad>::replay(Replay::open(file, &default())?));
    } else {
        app.insert_resource(Match::<Pad>::alone());
    }

    if let Some(path) = path("record") {
        let file = File::create_new(path).map_err(|error| in_file(path, error))?;
        app.insert_resource(Recording::<Pad>::new(
            file,
            RecordOptions::default().interval(300),
        )?);
    }
    Ok(())
}
