use bumpers::*;
use memory_rewind::link::{Network, Weather};
use memory_rewind::session::{Guest, Host};
use std::time::Duration;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut host = Host::new(Game::level(), Rules::default(), options())?;
    let mut guest = Guest::new(Game::level(), Rules::default(), options())?;
    guest.timeline_mut().rules_mut().boost = 0.001; // The bug.

    let mut weather = Weather::CLEAR;
    (weather.lag, weather.loss) = (Duration::from_millis(50), 0.05);
    let (mut network, frame) = (Network::new(weather, 1), Duration::from_millis(16));
    for _ in 0..600 {
        network.carry(&mut host, [&mut guest], frame);
        host.update(frame)?;
        for change in host.events().filter_map(change_for) {
            host.change(change)?;
        }
        if guest.is_playing() {
            let (stick, dashes) = ([1, 0], false);
            guest.set_input(Pad { stick, dashes })?;
        }
        guest.update(frame)?;
        if let Some(repair) = guest.repairs().next() {
            let report = repair.report.ok_or("a desync, too old to explain")?;
            println!("{report}");
            return Ok(std::fs::write("bumpers.desync", report.to_bytes()?)?);
        }
    }
    println!("no desync");
    Ok(())
}
