//! One player's machine: a GGRS session, the bridge that answers it, and a recorder.

use std::time::Duration;

use memory_rewind::ggrs::{self, DesyncDetection, P2PSession, PlayerType, SessionState};
use memory_rewind::replay::{RecordOptions, Recorder};
use memory_rewind::{EffectStatus, GgrsBridge, Held, Tick};

use crate::Result;
use crate::game::{Duel, Input, Ouch};
use crate::wire::Wire;

#[derive(Debug)]
pub struct Config;

impl ggrs::Config for Config {
    type Input = Input;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Held;
    type Address = usize;
}

pub struct Peer {
    player: usize,
    session: P2PSession<Config>,
    pub bridge: GgrsBridge<Config, Ouch>,
    pub duel: Duel,
    pub recorder: Recorder<Vec<Option<Input>>, Vec<u8>>,
    /// The effects that have become final.
    pub hits: Vec<(Tick, Ouch)>,
    /// What to send to the other peer, once GGRS has noticed a desync.
    pub evidence: Option<Vec<u8>>,
    /// The tick that begins with the first fighter's place off by one ulp.
    pub fault: Option<Tick>,
}

impl Peer {
    pub fn new(player: usize, wire: &Wire) -> Result<Self> {
        let bridge = GgrsBridge::default();
        let session = ggrs::SessionBuilder::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(Duration::from_secs(600))
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(1 - player), 1 - player)?
            .start_p2p_session(bridge.socket(wire.socket(player)))?;
        Ok(Self {
            player,
            session,
            bridge,
            duel: Duel::new(player),
            recorder: Recorder::new(Vec::new(), RecordOptions::default().interval(300))?,
            hits: Vec::new(),
            evidence: None,
            fault: None,
        })
    }

    /// One frame of the game's loop. `controller` gives this player's input for a tick.
    pub fn frame(&mut self, controller: impl FnOnce(Tick) -> Input) -> Result<()> {
        self.bridge.record(&mut self.recorder)?;
        self.session.poll_remote_clients();
        for event in self.session.events() {
            if let Some(frames) = self.bridge.evidence(&event) {
                println!("peer {}: GGRS says {event:?}", self.player);
                self.evidence = Some(frames.to_bytes()?);
            }
        }
        if self.session.current_state() != SessionState::Running {
            return Ok(());
        }

        let input = controller(self.session.current_frame().try_into()?);
        self.session.add_local_input(self.player, input)?;
        let (session, duel) = (&mut self.session, &mut self.duel);
        (self.bridge).advance(session, duel, |duel, inputs, step| {
            duel.advance(inputs, step);
            if self.fault == Some(step.tick() + 1) {
                nudge(duel);
            }
        })?;

        let finals = (self.bridge.effects()).filter(|effect| effect.status == EffectStatus::Final);
        self.hits.extend(finals.map(|hit| (hit.tick, hit.value)));
        Ok(())
    }
}

fn nudge(duel: &mut Duel) {
    let body = duel.physics.body_mut(duel.fighters[0].body);
    let body = body.expect("fighters stay");
    let place = body.translation();
    body.set_translation(place.with_x(place.x.next_up()), false);
}
