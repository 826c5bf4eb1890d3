//! A client's requests for calls: sent once and in order, and never taken back.

use std::collections::VecDeque;

use crate::data::{CallLog, Recall};
use crate::options::within;
use crate::schema::{Call, MAX_OPEN_REQUESTS};
use crate::wire::Record;
use crate::writes::Outbox;
use crate::{Error, Scene, SyncOptions};

#[derive(Default)]
pub(super) struct Requests {
    unsent: VecDeque<Call>,
    /// The numbers of the packets that the server may not have dealt with.
    open: VecDeque<u64>,
    pub log: CallLog,
}

impl Requests {
    pub fn add(&mut self, scene: &mut Scene, call: Call, recall: &mut Recall) -> Result<(), Error> {
        let identity = xxhash_rust::xxh3::xxh3_128(&call.1);
        // It may be a new one, made outside the game's step, so the caller has to know.
        if self.log.claim(scene.now(), call.0, identity) {
            scene.stamp.advance();
            return Err(Error::AlreadyRequested(scene.layout.functions[call.0].name));
        }
        let (options, waiting) = (&scene.layout.options, self.unsent.len() + 1);
        // The server passes it on with the sender, which has the same length for every client.
        let signed = scene.layout.functions[call.0].signed(0, &call.1);
        options.fit_value(signed.len())?;
        within("max_queued_calls", options.max_queued_calls, waiting)?;
        self.log.add(scene.now(), call.0, identity, recall);
        scene.stamp.advance();
        self.unsent.push_back(call);
        Ok(())
    }

    pub fn flush(&mut self, out: &mut Outbox, options: &SyncOptions) {
        self.open.retain(|number| !out.is_answered(*number));
        while self.open.len() < MAX_OPEN_REQUESTS
            && let Some((id, arguments)) = self
                .unsent
                .pop_front_if(|(_, arguments)| out.has_room(arguments.len(), options))
        {
            self.open.push_back(out.send(Record::Call(id, &arguments)));
        }
    }

    /// Gives up those that were meant for the server's game before.
    pub fn drop_unsent(&mut self) {
        self.unsent.clear();
    }
}
