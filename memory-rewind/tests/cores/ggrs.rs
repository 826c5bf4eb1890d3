//! Real GGRS sessions whose packets stay in the process, and a game for them to play.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use memory_rewind::ggrs::*;
use memory_rewind::replay::Recorder;
use memory_rewind::*;

use crate::recording::{read, recorder};
use crate::toy::*;

#[derive(Debug)]
pub struct Session;

impl Config for Session {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    type State = Held;
    type Address = usize;
}

pub type Builder = SessionBuilder<Session>;
pub type Lines = Vec<(Tick, u32)>;

/// What a player who has disconnected writes.
pub const GONE: u32 = 99;

#[derive(Default)]
pub struct Air {
    /// Packets on their way, each with its sender and receiver.
    packets: Vec<(usize, usize, Message)>,
    /// The senders and receivers between which packets are lost.
    pub cut: Vec<(usize, usize)>,
}

pub type SharedAir = Arc<Mutex<Air>>;

pub struct Socket(pub usize, pub SharedAir);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let mut air = self.1.lock().unwrap();
        if !air.cut.contains(&(self.0, *to)) {
            air.packets.push((self.0, *to, message.clone()));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let mut air = self.1.lock().unwrap();
        let own = air.packets.extract_if(.., |(_, to, _)| *to == self.0);
        own.map(|(from, _, message)| (from, message)).collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub is_sparse: bool,
    pub window: usize,
    pub delay: usize,
}

pub const PLAIN: Mode = Mode {
    is_sparse: false,
    window: 8,
    delay: 0,
};
pub const SPARSE: Mode = Mode {
    is_sparse: true,
    ..PLAIN
};
pub const LOCKSTEP: Mode = Mode { window: 0, ..PLAIN };
pub const MODES: [Mode; 6] = [
    PLAIN,
    SPARSE,
    LOCKSTEP,
    Mode { delay: 2, ..PLAIN },
    Mode { delay: 2, ..SPARSE },
    Mode {
        delay: 2,
        ..LOCKSTEP
    },
];

pub fn input(player: usize, frame: Tick) -> u8 {
    fastrand::Rng::with_seed(frame * 4 + player as u64).u8(..3)
}

/// What the frames before `end` write when every input is on time. Each of `stays` is the frame
/// from which that player is gone.
pub fn on_time(end: Tick, delay: usize, stays: &[Tick]) -> Lines {
    let line = |frame: Tick, player: usize| match frame.checked_sub(delay as Tick) {
        _ if frame >= stays[player] => (frame, GONE),
        Some(pressed) => (frame, input(player, pressed).into()),
        None => (frame, 0),
    };
    let all = (0..end).flat_map(|frame| (0..stays.len()).map(move |player| line(frame, player)));
    all.filter(|(_, value)| *value != 0).collect()
}

pub const BOTH: &[Tick] = &[Tick::MAX; 2];

pub fn advance(world: &mut Diary, inputs: &[Option<u8>], step: &mut Step<u32>) {
    let values = inputs.iter().map(|input| input.map_or(GONE, u32::from));
    for value in values.filter(|value| *value != 0) {
        world.lines.push((step.tick(), value));
        step.emit(value);
    }
}

type RunFrame<'a> = &'a mut dyn FnMut(&mut Diary, &[Option<u8>], &mut Step<u32>);

/// One machine, without its session.
pub struct Side {
    pub bridge: GgrsBridge<Session, u32>,
    pub world: Diary,
    pub recorder: Recorder<Vec<Option<u8>>, Vec<u8>>,
    /// The frame that writes a line too many.
    pub fault: Option<Tick>,
    /// The frame whose next replay panics.
    pub trap: Option<Tick>,
    replays: u64,
}

impl Side {
    pub fn new(options: GgrsOptions) -> Self {
        Self {
            bridge: GgrsBridge::new(options),
            world: Diary::default(),
            recorder: recorder(),
            fault: None,
            trap: None,
            replays: 0,
        }
    }

    /// Lets `call` run frames, none of which may be final.
    fn run(
        &mut self,
        call: impl FnOnce(&mut GgrsBridge<Session, u32>, &mut Diary, RunFrame<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.bridge.record(&mut self.recorder).unwrap();
        let final_before = self.bridge.final_before();
        let mut step = |world: &mut Diary, inputs: &[Option<u8>], step: &mut Step<u32>| {
            let tick = step.tick();
            assert!(tick >= final_before, "final frame {tick} runs again");
            advance(world, inputs, step);
            (world.lines).extend((self.fault == Some(tick)).then_some((tick, 7)));
            if (self.trap.take_if(|at| step.is_replay() && tick >= *at)).is_some() {
                std::panic::resume_unwind(Box::new("the game's own panic"));
            }
            self.replays += u64::from(step.is_replay());
        };
        call(&mut self.bridge, &mut self.world, &mut step)
    }

    pub fn answer(
        &mut self,
        session: &impl GgrsSession<Session>,
        requests: Vec<GgrsRequest<Session>>,
    ) -> Result<(), Error> {
        self.run(|bridge, world, step| bridge.answer(session, requests, world, step))
    }

    /// Checks that the replay and the final effects agree, and returns its end and its lines.
    pub fn finish(mut self) -> (Tick, Lines) {
        let replay = read(self.bridge.finish_recording(self.recorder));
        let (end, final_before) = (replay.end().unwrap(), self.bridge.final_before());
        assert!(replay.ticks().eq(0..end) && end >= final_before);
        assert_eq!(self.bridge.counts().replayed, self.replays);
        let mut world = Diary::default();
        (replay.verify(&mut world, playback::of_ggrs(advance))).unwrap();
        let finals = (self.bridge.effects()).filter(|one| one.status == EffectStatus::Final);
        let lines = world.lines.iter().filter(|(tick, _)| *tick < final_before);
        assert!(finals.map(|one| (one.tick, one.value)).eq(lines.copied()));
        (end, world.lines.to_vec())
    }
}

pub struct Peer {
    pub own: usize,
    pub session: P2PSession<Session>,
    pub side: Side,
}

impl Peer {
    pub fn press(&mut self) {
        let input = input(self.own, self.session.current_frame() as Tick);
        self.session.add_local_input(self.own, input).unwrap();
    }

    pub fn requests(&mut self) -> Vec<GgrsRequest<Session>> {
        self.press();
        self.session.advance_frame().unwrap()
    }

    /// A frame with the session's `advance_frame` and the bridge's `answer`.
    pub fn answer(&mut self) -> Result<(), Error> {
        let requests = self.requests();
        self.side.answer(&self.session, requests)
    }

    /// A frame with the bridge's `advance`.
    pub fn advance(&mut self) -> Result<(), Error> {
        self.press();
        (self.side).run(|bridge, world, step| bridge.advance(&mut self.session, world, step))
    }

    pub fn disconnect(&mut self, player: usize) -> Result<(), Error> {
        self.side.bridge.disconnect(&mut self.session, player)
    }
}

/// Peers that have yet to synchronize.
pub fn strangers<const N: usize>(
    air: &SharedAir,
    mode: Mode,
    set_up: impl Fn(usize, Builder) -> (Builder, GgrsOptions),
) -> [Peer; N] {
    std::array::from_fn(|own| {
        let mut builder = (Builder::new().with_num_players(N).unwrap())
            .with_sparse_saving_mode(mode.is_sparse)
            .with_max_prediction_window(mode.window)
            .with_input_delay(mode.delay)
            .with_disconnect_timeout(Duration::from_secs(600));
        for player in 0..N {
            let kind = match player == own {
                true => PlayerType::Local,
                false => PlayerType::Remote(player),
            };
            builder = builder.add_player(kind, player).unwrap();
        }
        let (builder, options) = set_up(own, builder);
        let side = Side::new(options);
        let socket = side.bridge.socket(Socket(own, air.clone()));
        let session = builder.start_p2p_session(socket).unwrap();
        Peer { own, session, side }
    })
}

pub fn synchronized<const N: usize>(mut peers: [Peer; N]) -> [Peer; N] {
    (0..10 * N).for_each(|turn| peers[turn % N].session.poll_remote_clients());
    peers
}

pub fn peers<const N: usize>(air: &SharedAir, mode: Mode) -> [Peer; N] {
    let as_it_is = |_, builder| (builder, GgrsOptions::default());
    synchronized(strangers(air, mode, as_it_is))
}

/// Two peers, of which the first has a spectator.
pub fn watched(mode: Mode) -> ([Peer; 2], SpectatorSession<Session>) {
    let air = SharedAir::default();
    let mut peers = strangers(&air, mode, |own, builder| {
        let builder = match own {
            0 => builder.add_player(PlayerType::Spectator(2), 2).unwrap(),
            _ => builder,
        };
        (builder, GgrsOptions::default())
    });
    let builder = Builder::new().with_disconnect_timeout(Duration::from_secs(600));
    let builder = builder.with_max_frames_behind(2).unwrap();
    let builder = builder.with_catchup_speed(3).unwrap();
    let mut spectator = builder.start_spectator_session(0, Socket(2, air));
    for _ in 0..10 {
        peers = synchronized(peers);
        spectator.poll_remote_clients();
    }
    (peers, spectator)
}

/// Runs all the frames that have come.
pub fn watch(session: &mut SpectatorSession<Session>, side: &mut Side) {
    while let Ok(requests) = session.advance_frame() {
        side.answer(session, requests).unwrap();
    }
}

/// The peers take turns of three frames, so the one ahead must guess.
pub fn take_turns(peers: &mut [Peer], turns: usize, frame: fn(&mut Peer) -> Result<(), Error>) {
    for turn in 0..turns * peers.len() * 3 {
        frame(&mut peers[turn / 3 % peers.len()]).unwrap();
    }
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let is_named = matches!(&result, Err(Error::Ggrs(message)) if message.contains(words));
    assert!(is_named, "{result:?}");
}
