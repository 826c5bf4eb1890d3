//! A client's requests for calls: sent once and in order, and never taken back.

use std::collections::VecDeque;

use crate::data::CallLog;
use crate::scene::TakeOutcome;
use crate::schema::{Call, MAX_OPEN_REQUESTS, PreparedCall};
use crate::settings::within;
use crate::wire::Record;
use crate::writes::Outbox;
use crate::{ClientId, Error, Scene, Settings, Tick};

#[derive(Default)]
pub(super) struct Requests {
    log: CallLog,
    unsent: VecDeque<Call>,
    /// The numbers of the packets that the server may not have dealt with.
    open: VecDeque<u64>,
}

impl Requests {
    pub fn taken(&mut self, taken: TakeOutcome) {
        self.log.taken(taken.stamp);
    }

    /// Comes before the scene moves to `tick`.
    pub fn begin(&mut self, scene: &Scene, tick: Tick) {
        // The game has started over.
        if Some(tick) < scene.stamp.tick {
            self.log = CallLog::default();
        }
        self.log.undo();
        let span = scene.layout.settings.history_ticks;
        self.log.forget_before(tick.saturating_sub(span));
    }

    /// Queues a request, unless an abandoned timeline already has.
    pub fn add(&mut self, scene: &mut Scene, prepared: PreparedCall) -> Result<(), Error> {
        let PreparedCall { call, identity } = prepared;
        let settings = &scene.layout.settings;
        // The server passes it on with the sender, which has the same length for every client.
        let signed = scene.layout.functions[call.0].signed(ClientId(0), &call.1);
        settings.fit_value(signed.len())?;
        if !self.log.claim(scene.stamp, call.0, identity) {
            let waiting = self.unsent.len() + 1;
            within("max_queued_calls", settings.max_queued_calls, waiting)?;
            self.log.add(scene.stamp, call.0, identity);
            self.unsent.push_back(call);
        }
        scene.stamp.advance();
        Ok(())
    }

    pub fn flush(&mut self, out: &mut Outbox, settings: &Settings) {
        self.open.retain(|number| !out.is_answered(*number));
        while self.open.len() < MAX_OPEN_REQUESTS
            && let Some((id, arguments)) = self
                .unsent
                .pop_front_if(|(_, arguments)| out.has_room(arguments.len(), settings))
        {
            self.open.push_back(out.send(Record::Call(id, &arguments)));
        }
    }

    /// Gives up what the old connection left unanswered.
    pub fn reconnect(&mut self) {
        self.open.clear();
    }
}
