use bumpers::*;
use crossterm::event::{self, KeyCode};
use crossterm::{cursor::MoveTo, execute, style::Print, terminal};
use memory_rewind::{renet::Client, session::Guest};
use std::time::{Duration, Instant};

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn draw(guest: &mut Guest<Rules, Pad>) -> Outcome {
    let moment = guest.moment();
    guest.timeline_mut().rules_mut().poses.show(moment);

    let (game, rules) = (guest.timeline().world(), guest.timeline().rules());
    let mut rows = [['.'; 48]; 12];
    let mut put = |[x, y]: [f32; 2], mark| {
        rows[((6.0 - y) as usize).min(11)][((24.0 + 2.0 * x) as usize).min(47)] = mark;
    };
    put(game.coin.to_array(), '$');
    for id in game.players.keys() {
        if let Some((position, _angle)) = rules.poses.pose(id) {
            let is_me = guest.participant() == Some(*id);
            put(position, if is_me { '@' } else { 'o' });
        }
    }
    let yard = rows.map(String::from_iter).join("\r\n");
    let scores = Vec::from_iter(game.players.values().map(|player| player.score));
    let screen = format!("{yard}\r\n{:?} {scores:?}", guest.status());
    let clear = terminal::Clear(terminal::ClearType::FromCursorDown);
    execute!(std::io::stdout(), MoveTo(0, 0), Print(screen), clear)?;
    Ok(())
}

fn play(guest: &mut Guest<Rules, Pad>, client: &mut Client) -> Outcome {
    let (mut last, mut stick) = (Instant::now(), [0, 0]);
    loop {
        let mut dashes = false;
        while event::poll(Duration::ZERO)? {
            match event::read()?.as_key_press_event().map(|key| key.code) {
                Some(KeyCode::Left) => stick = [-1, 0],
                Some(KeyCode::Right) => stick = [1, 0],
                Some(KeyCode::Down) => stick = [0, -1],
                Some(KeyCode::Up) => stick = [0, 1],
                Some(KeyCode::Char(' ')) => dashes = true,
                Some(KeyCode::Char('q')) => return Ok(()),
                _ => {}
            }
        }
        if guest.is_playing() {
            guest.set_input(Pad { stick, dashes })?;
        }
        client.update(guest, next_frame(&mut last))?;
        draw(guest)?;
    }
}

fn main() -> Outcome {
    let address = std::env::args().nth(1).ok_or("usage: play ADDRESS")?;
    let mut guest = Guest::new(Game::level(), Rules::default(), options())?;
    let mut client = Client::unsecured(address, std::process::id().into())?;
    terminal::enable_raw_mode()?;
    execute!(std::io::stdout(), terminal::EnterAlternateScreen)?;
    let outcome = play(&mut guest, &mut client);
    execute!(std::io::stdout(), terminal::LeaveAlternateScreen)?;
    terminal::disable_raw_mode()?;
    client.leave(&mut guest);
    outcome
}
