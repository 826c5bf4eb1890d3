//! Random games with lag, rollbacks, lost packets and reconnects, judged by a plain reading of the
//! server's masks.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use memory_sync::{
    Attribute, Change, Entity, Error, Held, Memory, Scene, Sender, SyncOptions, Tick,
};

use super::table::*;

const CLIENTS: u64 = 3;

/// What a client is to see, by entity and field. Each entity that it sees has the field "".
type Sight = BTreeMap<(Option<Entity>, &'static str), Vec<u64>>;

fn places(scene: &Scene) -> impl Iterator<Item = Option<Entity>> + use<> {
    scene.entities().map(Some).chain([None])
}

fn mark(scene: &Scene, at: Option<Entity>) -> Vec<u64> {
    match scene.attribute(at, "mark") {
        Some(Attribute::Integer(mark)) => vec![*mark as u64],
        _ => Vec::new(),
    }
}

fn allowed(server: &Dealer, client: u64) -> Sight {
    let (mut sight, has) = (Sight::new(), |mask: Mask| mask & (1 << client) != 0);
    for at in places(server) {
        match server.get::<Cloak>(at) {
            Some(cloak) if has(cloak.seen_by) => _ = sight.insert((at, "color"), vec![cloak.color]),
            Some(_) if at.is_some() => continue,
            _ => {}
        }
        sight.insert((at, ""), mark(server, at));
        if let Some(hand) = server.get::<Hand>(at) {
            let fields = [
                ("name", ALL, vec![hand.name]),
                ("card", hand.open_to, vec![hand.card]),
                ("gold", hand.open_to, vec![hand.gold]),
                ("diary", hand.lent_to, vec![hand.diary]),
                ("notes", hand.lent_to, hand.notes.clone()),
            ];
            let open = fields.into_iter().filter(|(_, mask, _)| has(*mask));
            sight.extend(open.map(|(field, _, values)| ((at, field), values)));
        }
    }
    sight
}

/// It leaves out the fields that have their defaults, which no token is.
fn shown(client: &Player) -> Sight {
    let mut sight = Sight::new();
    for at in places(client) {
        sight.insert((at, ""), mark(client, at));
        if let Some(cloak) = client.get::<CloakView>(at) {
            sight.insert((at, "color"), vec![cloak.color]);
        }
        if let Some(hand) = client.get::<HandView>(at) {
            let fields = [
                ("name", vec![hand.name]),
                ("card", vec![hand.card]),
                ("gold", vec![hand.gold]),
                ("diary", vec![hand.diary.unwrap_or(0)]),
                ("notes", hand.notes.clone()),
            ];
            let set = fields
                .into_iter()
                .filter(|(_, values)| values.iter().any(|v| *v != 0));
            sight.extend(set.map(|(field, values)| ((at, field), values)));
        }
    }
    sight
}

struct Seat {
    client: Player,
    down: VecDeque<Vec<u8>>,
    up: VecDeque<Vec<u8>>,
    /// The tokens that its next packets may have.
    may_get: BTreeSet<u64>,
    /// Throttled values that it was allowed before. A resend may still have one.
    old_gold: BTreeSet<u64>,
    /// The calls that were not hidden from it when they were made.
    calls: Vec<(Vec<Entity>, u64)>,
    must_get: BTreeSet<u64>,
    /// The entities that were hidden from it when they were despawned, since the last flush.
    gone: BTreeSet<Entity>,
    /// The entities that were hidden from it when it was last sent anything.
    unseen: Vec<Entity>,
}

impl Seat {
    fn new(client: Player) -> Self {
        Self {
            client,
            down: VecDeque::new(),
            up: VecDeque::new(),
            may_get: BTreeSet::new(),
            old_gold: BTreeSet::new(),
            calls: Vec::new(),
            must_get: BTreeSet::new(),
            gone: BTreeSet::new(),
            unseen: Vec::new(),
        }
    }

    /// Takes note of a moment at which the server decides what to send.
    fn allow(&mut self, server: &Dealer, id: u64) {
        for ((_, field), values) in allowed(server, id) {
            let set = if field == "gold" {
                &mut self.old_gold
            } else {
                &mut self.may_get
            };
            set.extend(values);
        }
        for (entities, token) in self.calls.drain(..) {
            if !entities.iter().any(|entity| is_hidden(server, id, *entity)) {
                self.must_get.insert(token);
            }
        }
        self.gone.clear();
        let entities = places(server).flatten();
        self.unseen = entities.filter(|at| is_hidden(server, id, *at)).collect();
    }

    fn inspect(&mut self, packets: Vec<Vec<u8>>) {
        let got = BTreeSet::from_iter(packets.iter().flat_map(|packet| tokens_in(packet)));
        assert!(got.is_superset(&self.must_get), "a call was withheld");
        for token in got {
            let sets = [&self.may_get, &self.old_gold, &self.must_get];
            assert!(
                sets.iter().any(|set| set.contains(&token)),
                "{token:x} leaked"
            );
        }
        (self.may_get, self.must_get) = Default::default();
        self.down.extend(packets);
    }
}

fn is_hidden(server: &Dealer, client: u64, entity: Entity) -> bool {
    server.contains(entity) && !allowed(server, client).contains_key(&(Some(entity), ""))
}

struct Game {
    random: Rng,
    server: Dealer,
    seats: BTreeMap<u64, Seat>,
    /// The server as each tick ended.
    history: Vec<Held>,
    tokens: u64,
    refusals: usize,
}

impl Game {
    fn token(&mut self) -> u64 {
        self.tokens += 1;
        token(self.tokens)
    }

    fn entities(&mut self) -> Vec<Entity> {
        (0..self.random.u8(..3))
            .map(|_| Entity(self.random.u32(..4)))
            .collect()
    }

    fn place(&mut self) -> Option<Entity> {
        self.random.u32(..5).checked_sub(1).map(Entity)
    }

    fn join(&mut self, id: u64) {
        self.server.leave(id);
        let old = self.seats.remove(&id).map(|seat| seat.client);
        let client = old.unwrap_or_else(|| Player::new(SyncOptions::default()).unwrap());
        self.seats.insert(id, Seat::new(client));
        self.allow();
        let packets = self.server.join(id).unwrap();
        self.seats.get_mut(&id).unwrap().inspect(packets);
    }

    fn allow(&mut self) {
        for (id, seat) in &mut self.seats {
            seat.allow(&self.server, *id);
        }
    }

    fn note_calls(&mut self) {
        let mut pings = Pings::new();
        self.server.run_calls(&mut pings);
        for (from, entities, token) in pings {
            for (&id, seat) in &mut self.seats {
                let hides = |at: &Entity| {
                    seat.gone.contains(at)
                        || is_hidden(&self.server, id, *at)
                        || (seat.unseen.contains(at) && !self.server.contains(*at))
                };
                if !entities.iter().any(hides) {
                    seat.calls.push((entities.clone(), token));
                }
            }
            if let Sender::Client(id) = from {
                let sight = allowed(&self.server, id);
                assert!(
                    entities
                        .iter()
                        .all(|at| sight.contains_key(&(Some(*at), "")))
                );
            }
        }
    }

    fn begin(&mut self, tick: Tick) {
        let report = self.server.begin_frame(tick);
        let hidden = report
            .errors
            .iter()
            .filter(|error| matches!(error.cause(), Error::Hidden { .. }));
        self.refusals += hidden.count();
        for change in report.changes {
            if let Change::Field {
                entity,
                field,
                sender: Sender::Client(id),
                ..
            } = change
            {
                assert!(
                    allowed(&self.server, id).contains_key(&(entity, field)),
                    "{change:?}"
                );
            }
        }
        self.note_calls();
    }

    fn act_on_server(&mut self) {
        let (at, value, mask) = (self.place(), self.token(), self.random.u8(..));
        match self.random.u8(..16) {
            0 => Cloak {
                color: value,
                seen_by: mask,
            }
            .attach(&mut self.server, at)
            .unwrap(),
            1 | 2 => {
                let [card, gold, diary, note] = [(); 4].map(|()| self.token());
                let (open_to, lent_to, notes) = (mask, mask >> 3, vec![note]);
                let hand = Hand {
                    name: value,
                    card,
                    gold,
                    diary,
                    notes,
                    open_to,
                    lent_to,
                };
                hand.attach(&mut self.server, at).unwrap();
            }
            3 if mask % 2 == 0 => _ = self.server.detach::<Cloak>(at),
            3 => _ = self.server.detach::<Hand>(at),
            4 => {
                let Some(entity) = at else { return };
                for (id, seat) in &mut self.seats {
                    seat.gone
                        .extend(is_hidden(&self.server, *id, entity).then_some(entity));
                }
                self.server.despawn(entity);
            }
            5 => _ = self.server.set_attribute(at, "mark", value as i64),
            6 => {
                let entities = self.entities();
                ping::call(&mut self.server, entities, value).unwrap();
                self.note_calls();
            }
            7 | 8 => {
                if let Ok(mut cloak) = self.server.edit::<Cloak>(at) {
                    cloak.set_seen_by(mask).and(cloak.set_color(value)).unwrap();
                }
            }
            which => {
                let Ok(mut hand) = self.server.edit::<Hand>(at) else {
                    return;
                };
                match which {
                    9 => hand.set_open_to(mask),
                    10 => hand.set_lent_to(mask),
                    11 => hand.set_card(value),
                    12 => hand.set_diary(value),
                    13 => hand.push_notes(value),
                    _ => hand.set_gold(value),
                }
                .unwrap();
            }
        }
    }

    fn act_on_client(&mut self, id: u64) {
        let (at, value, entities) = (self.place(), self.token(), self.entities());
        let Some(Seat { client, .. }) = self.seats.get_mut(&id) else {
            return;
        };
        let which = self.random.u8(..12);
        if which == 0 {
            return ping::request(client, entities, value).unwrap();
        }
        let Ok(mut hand) = client.edit::<HandView>(at) else {
            return;
        };
        match which {
            1 => hand.set_name(value).unwrap(),
            2 => hand.set_card(value).unwrap(),
            3 => hand.set_diary(value).unwrap(),
            4 => hand.push_notes(value).unwrap(),
            _ => hand.fetch_diary(),
        }
    }

    fn frame(&mut self, is_busy: bool) {
        let tick = self.history.len();
        let mut first = tick;
        if is_busy && tick > 5 && self.random.u8(..6) == 0 {
            first -= self.random.usize(1..5);
            self.history.truncate(first);
            self.server.take(&self.history[first - 1]).unwrap();
        }
        for tick in first..=tick {
            self.begin(tick as Tick);
            for _ in 0..if is_busy { self.random.u8(..5) } else { 0 } {
                self.act_on_server();
            }
            self.history.push(self.server.hold().unwrap());
        }
        if is_busy && self.random.u8(..12) == 0 {
            let id = self.random.u64(..CLIENTS);
            self.join(id);
        }
        self.allow();
        let packets = self.server.flush();
        for (&id, seat) in &mut self.seats {
            let own = packets.iter().filter(|(to, _)| *to == id);
            seat.inspect(own.map(|(_, packet)| packet.clone()).collect());
            let mut arriving = |len| {
                if is_busy {
                    self.random.usize(..=len)
                } else {
                    len
                }
            };
            let (down, up) = (arriving(seat.down.len()), arriving(seat.up.len()));
            for packet in seat.down.drain(..down) {
                seat.client.receive(&packet).unwrap();
            }
            for packet in seat.up.drain(..up) {
                self.server.receive(id, &packet).unwrap();
            }
            // A damaged packet makes the client ask for the whole scene.
            let is_damaged = is_busy && self.random.u8(..40) == 0;
            if is_damaged {
                seat.client.receive(&[]).unwrap();
            }
            let errors = seat.client.begin_frame(tick as Tick).errors;
            let errors =
                Vec::from_iter(errors.iter().filter(|e| !matches!(e, Error::Unanswered(_))));
            assert_eq!(errors.len(), usize::from(is_damaged), "{errors:?}");
            seat.client.run_calls(&mut Pings::new());
        }
        for id in (0..CLIENTS).filter(|_| is_busy) {
            self.act_on_client(id);
        }
        for seat in self.seats.values_mut() {
            seat.up.extend(seat.client.flush());
        }
    }

    fn assert_each_sees_its_share(&mut self) {
        (0..8).for_each(|_| self.frame(false));
        for Seat { client, .. } in self.seats.values_mut() {
            for at in places(client) {
                _ = client
                    .edit::<HandView>(at)
                    .map(|mut hand| hand.fetch_diary());
            }
        }
        (0..4).for_each(|_| self.frame(false));
        for (id, seat) in &self.seats {
            assert_eq!(shown(&seat.client), allowed(&self.server, *id));
        }
    }
}

#[test]
fn each_client_gets_all_that_it_may_see_and_nothing_else() {
    let mut refusals = 0;
    for seed in 0..100 {
        println!("seed {seed}");
        let mut game = Game {
            random: Rng::with_seed(seed),
            server: Dealer::new(SyncOptions::default()).unwrap(),
            seats: BTreeMap::new(),
            history: Vec::new(),
            tokens: 0,
            refusals: 0,
        };
        game.join(0);
        for _ in 0..4 {
            (0..40).for_each(|_| game.frame(true));
            game.assert_each_sees_its_share();
        }
        refusals += game.refusals;
    }
    assert!(refusals > 1000, "{refusals}");
}
