//! The native host of the browser game, with a bot to play against. It also serves the page.

mod sockets;

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use clap::{ArgMatches, Command, arg, value_parser};
use memory_rewind::Participant;
use memory_rewind::replay::{RecordOptions, Recorder};
use memory_rewind::session::Host;
use memory_web::bot::Bot;
use memory_web::game::{Change, Game, Rules, options, seat};
use sockets::Sockets;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const BOT: Participant = 1;

fn main() -> ExitCode {
    let port =
        |arg: clap::Arg, default| arg.value_parser(value_parser!(u16)).default_value(default);
    let path = |arg: clap::Arg| arg.value_parser(value_parser!(PathBuf));
    let command = Command::new("web-host")
        .about("Hosts the browser game, on this machine alone")
        .args([
            path(arg!(--page <FILE> "The page to serve")),
            port(
                arg!(--port <PORT> "The page's port; 0 picks a free one"),
                "8000",
            ),
            port(arg!(--"game-port" <PORT> "The WebSocket's port"), "8001"),
            path(arg!(--record <FILE> "Writes a replay to a file that does not exist yet")),
        ]);
    if let Err(error) = run(&command.get_matches()) {
        eprintln!("web-host: {error}");
    }
    ExitCode::FAILURE
}

fn listen(arguments: &ArgMatches, option: &str) -> Outcome<TcpListener> {
    let port: u16 = *arguments.get_one(option).expect("it has a default");
    let refuse = |error| format!("cannot listen on port {port}: {error}; try --{option} 0");
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(refuse)?)
}

fn serve(page: String, listener: TcpListener) -> Outcome {
    let server = tiny_http::Server::from_listener(listener, None)?;
    let html: tiny_http::Header =
        ("Content-Type: text/html; charset=utf-8".parse()).expect("a header");
    thread::spawn(move || {
        for request in server.incoming_requests() {
            let response = tiny_http::Response::from_data(&*page).with_header(html.clone());
            // A visitor who has gone needs no answer.
            _ = request.respond(response);
        }
    });
    Ok(())
}

fn run(arguments: &ArgMatches) -> Outcome {
    let named = |path: &PathBuf, error| format!("{}: {error}", path.display());
    let listener = listen(arguments, "game-port")?;
    let address = format!("ws://{}", listener.local_addr()?);
    println!("Hosting at {address}");
    if let Some(path) = arguments.get_one::<PathBuf>("page") {
        let page = fs::read_to_string(path).map_err(|error| named(path, error))?;
        let listener = listen(arguments, "port")?;
        println!("Open http://{}", listener.local_addr()?);
        serve(page.replacen("ws://127.0.0.1:8001", &address, 1), listener)?;
    }
    let mut recorder = None;
    if let Some(path) = arguments.get_one::<PathBuf>("record") {
        let file = File::create_new(path).map_err(|error| named(path, error))?;
        recorder = Some(Recorder::new(file, RecordOptions::default())?);
    }

    let mut host = Host::new(Game::default(), Rules::default(), options())?;
    let (mut sockets, mut bot) = (Sockets::new(listener, BOT + 1), Bot::default());
    host.change(Change::Spawn(BOT))?;
    let mut last = Instant::now();
    loop {
        thread::sleep(Duration::from_millis(2));
        let elapsed = last.elapsed();
        last += elapsed;
        sockets.carry(&mut host);
        if let Some(recorder) = &mut recorder {
            host.timeline_mut().record(recorder)?;
        }
        let pad = bot.pad(host.timeline().world(), BOT, elapsed);
        host.set_input(BOT, pad)?;
        host.update(elapsed)?;
        host.timeline_mut().rules_mut().rollbacks.clear();
        for event in host.events() {
            println!("{event:?}");
            seat(&mut host, &event)?;
        }
    }
}
