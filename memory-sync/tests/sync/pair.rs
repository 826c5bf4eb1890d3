//! A server and one client of any schema, for tests that bring their own structs.

use memory_sync::{
    Client, Error, OnClient, OnServer, Participant, Schema, Server, SyncOptions, Tick,
};

pub const ME: Participant = 1;

pub struct Pair<S, C> {
    pub server: Server<S>,
    pub client: Client<C>,
    /// The last tick that began.
    pub tick: Tick,
    pub errors: Vec<Error>,
}

impl<S: Schema<OnServer>, C: Schema<OnClient>> Pair<S, C> {
    /// The client has joined the scene that `fill` makes.
    pub fn new(settings: &str, fill: impl FnOnce(&mut Server<S>)) -> Self {
        let settings = SyncOptions::from_json(settings).unwrap();
        let mut pair = Self {
            server: Server::new(settings.clone()).unwrap(),
            client: Client::new(settings).unwrap(),
            tick: 0,
            errors: Vec::new(),
        };
        fill(&mut pair.server);
        for packet in pair.server.join(ME).unwrap() {
            pair.client.receive(&packet).unwrap();
        }
        pair.frames(3);
        pair
    }

    /// Ends this tick and begins the next, so many times. Counts the client's packets.
    pub fn frames(&mut self, count: usize) -> usize {
        let mut sent = 0;
        for _ in 0..count {
            for (_, packet) in self.server.flush() {
                self.client.receive(&packet).unwrap();
            }
            for packet in self.client.flush() {
                self.server.receive(ME, &packet).unwrap();
                sent += 1;
            }
            self.tick += 1;
            self.errors
                .extend(self.server.begin_frame(self.tick).errors);
            self.errors
                .extend(self.client.begin_frame(self.tick).errors);
        }
        sent
    }
}
