//! What the page shows of a host or a guest. `page/game.d.ts` describes the same JSON.

use std::collections::BTreeMap;
use std::time::Duration;

use memory_rapier2d::{Focus, Near};
use memory_rewind::session::{Guest, SessionOptions, Status};
use memory_rewind::{Error, Moment, Participant, Tick, Timeline};
use serde::Serialize;
use web_time::Instant;

use crate::bot::Bot;
use crate::game::{BALL, Game, Pad, Rules};

/// One frame of one side.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sight {
    status: String,
    own: Option<Participant>,
    bodies: Vec<Body>,
    score: [u32; 2],
    /// How many ticks of what is drawn are guesses.
    predicted: u64,
    rollbacks: Vec<u64>,
    milliseconds: f64,
    /// The last tick that agrees with the host, and a report for each that did not.
    agreed: Option<Tick>,
    desyncs: Vec<String>,
    pub digest: Option<(Tick, String)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    player: Option<Participant>,
    is_fixed: bool,
    is_left_out: bool,
    /// A radius, or half of each side.
    size: Vec<f32>,
    pose: ([f32; 2], f32),
    /// Where the host's last word has it.
    past: Option<([f32; 2], f32)>,
}

impl Sight {
    pub fn of(timeline: &mut Timeline<Rules, Pad>, moment: Moment, cost: Duration) -> Self {
        timeline.rules_mut().poses.show(moment);
        let rollbacks = std::mem::take(&mut timeline.rules_mut().rollbacks);
        let (Game { world, score, .. }, poses) = (timeline.world(), &timeline.rules().poses);
        let bodies = world.bodies.iter().filter_map(|(handle, body)| {
            let shape = world.colliders[body.colliders()[0]].shape();
            Some(Body {
                player: (body.user_data.checked_sub(BALL + 1)).map(|own| own as Participant),
                is_fixed: !body.is_dynamic(),
                is_left_out: world.is_left_out(handle),
                size: match shape.as_ball() {
                    Some(ball) => vec![ball.radius],
                    None => shape.as_cuboid()?.half_extents.to_array().into(),
                },
                pose: poses.pose(&body.user_data)?,
                past: poses.past_pose(&body.user_data),
            })
        });
        Self {
            bodies: bodies.collect(),
            score: *score,
            predicted: moment.now().0.saturating_sub(moment.past().0),
            rollbacks,
            milliseconds: cost.as_secs_f64() * 1e3,
            ..Self::default()
        }
    }

    pub fn json(all: &[Self]) -> String {
        serde_json::to_string(all).expect("JSON can spell each field")
    }
}

/// The digests of some recent final ticks.
#[derive(Default)]
pub struct Digests(pub BTreeMap<Tick, u128>);

impl Digests {
    pub fn note(&mut self, timeline: &Timeline<Rules, Pad>, tick: Option<Tick>) {
        self.0
            .extend(tick.and_then(|tick| Some((tick, timeline.digest(tick)?))));
        if self.0.len() > 600 {
            self.0.pop_first();
        }
    }

    pub fn spell(&self, tick: Tick) -> Option<(Tick, String)> {
        Some((tick, format!("{:08x}", *self.0.get(&tick)? as u32)))
    }
}

/// A guest, which a bot plays until the visitor steers.
pub struct Player {
    pub guest: Guest<Rules, Pad>,
    pub digests: Digests,
    pub has_focus: bool,
    pad: Option<Pad>,
    bot: Bot,
}

impl Player {
    pub fn new(options: SessionOptions) -> Result<Self, Error> {
        Ok(Self {
            guest: Guest::new(Game::default(), Rules::default(), options)?,
            digests: Digests::default(),
            has_focus: false,
            pad: None,
            bot: Bot::default(),
        })
    }

    pub fn steer(&mut self, stick: [i8; 2], dashes: bool) {
        let dashes = dashes || self.pad.is_some_and(|pad| pad.dashes);
        self.pad = Some(Pad { stick, dashes });
    }

    pub fn make_fault(&mut self) {
        let timeline = self.guest.timeline_mut();
        timeline.rules_mut().fault = Some(timeline.furthest() + 1);
    }

    pub fn update(&mut self, elapsed: Duration) -> Result<Sight, Error> {
        let guest = &mut self.guest;
        if let Some(own) = guest.participant().filter(|_| guest.is_playing()) {
            let game = guest.timeline().world();
            let pad = (self.pad).unwrap_or_else(|| self.bot.pad(game, own, elapsed));
            let body = game.players.get(&own).filter(|_| self.has_focus);
            let focus = body.map(|body| Focus::new().with(Near::Body(*body)));
            guest.set_focus(focus);
            match guest.set_input(pad) {
                // The host has been silent for so long that this press would mean nothing.
                Err(Error::Presses { .. }) => {}
                set => set?,
            }
        }
        self.pad.iter_mut().for_each(|pad| pad.dashes = false);

        let start = Instant::now();
        guest.update(elapsed)?;
        let (cost, moment) = (start.elapsed(), guest.moment());

        self.digests.note(guest.timeline(), guest.agreed());
        let reports = guest.repairs().map(|repair| {
            let first = (repair.report.iter()).find_map(|it| it.diff.differences().first());
            let cause = first.map_or(String::new(), |first| format!(": {first}"));
            format!("Tick {} differed{cause}", repair.tick)
        });
        Ok(Sight {
            status: match guest.status() {
                Status::Playing => "",
                Status::Connecting => "Connecting",
                Status::Loading { .. } => "Loading",
                _ => "Catching up",
            }
            .to_owned(),
            own: guest.participant(),
            agreed: guest.agreed(),
            desyncs: reports.collect(),
            digest: guest.agreed().and_then(|tick| self.digests.spell(tick)),
            ..Sight::of(guest.timeline_mut(), moment, cost)
        })
    }
}

/// A time that comes from the page.
pub fn duration(milliseconds: f64) -> Duration {
    Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default()
}

/// An error that the page can show.
pub fn text(error: impl ToString) -> String {
    error.to_string()
}
