//! Football over a seesaw. Run with A and D, and jump with W. G shows the colliders.
//!
//! With no arguments two play at one keyboard, the second with the arrow keys. `--help` lists the
//! other kinds of match. In a replay, the arrow keys seek and the space bar pauses.

mod game;
mod looks;
mod start;

use bevy::prelude::*;
use bevy_ggrs::prelude::*;
use memory_bevy::dim2::*;

use game::Pad;
use start::{Config, Seats};

fn main() -> Result<AppExit> {
    let mut app = App::new();
    start::choose_match(&mut app)?;
    let matches = MatchPlugin::<Pad>::default().with_ggrs::<Config>();
    app.add_plugins((DefaultPlugins, GgrsPlugin::<Config>::default(), matches))
        .add_plugins((PhysicsPlugin::default(), game::plugin, looks::plugin))
        .add_systems(PreUpdate, read_keys.in_set(PhysicsSystems::Input))
        .add_systems(Update, (watch_peers, watch_match));
    Ok(app.run())
}

fn read_keys(
    mut controls: ResMut<Controls<Pad>>,
    keys: Res<ButtonInput<KeyCode>>,
    seats: Res<Seats>,
) {
    use KeyCode::*;

    let layouts = [[KeyA, KeyD, KeyW], [ArrowLeft, ArrowRight, ArrowUp]];
    for (seat, [left, right, up]) in layouts.into_iter().take(seats.0).enumerate() {
        let run = i8::from(keys.pressed(right)) - i8::from(keys.pressed(left));
        let jumps = keys.just_pressed(up);
        controls.set(seat, Pad { run, jumps });
    }
}

fn watch_peers(session: Option<ResMut<Session<Config>>>) {
    if let Some(Session::P2P(session)) = session.map(ResMut::into_inner) {
        session.events().for_each(|event| info!("{event:?}"));
    }
}

fn watch_match(mut own: If<ResMut<Match<Pad>>>, keys: Res<ButtonInput<KeyCode>>) {
    if let Some(host) = own.as_host() {
        host.events().for_each(|event| info!("{event:?}"));
    }
    if let Some(replay) = own.as_replay() {
        for key in keys.get_just_pressed() {
            match key {
                KeyCode::ArrowLeft => replay.seek(replay.frame().saturating_sub(300)),
                KeyCode::ArrowRight => replay.seek(replay.frame() + 300),
                KeyCode::Space => replay.set_speed(1.0 - replay.speed()),
                _ => {}
            }
        }
    }
}
