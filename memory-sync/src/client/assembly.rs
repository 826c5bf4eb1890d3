//! Checks that the server's packets come once each and in order, and puts together a batch that
//! takes several, so that it is applied whole or not at all.

use super::mirror::{ServerMirror, Signal};
use crate::options::within;
use crate::wire::{BatchPart, FramedItems, Packet, write_blob};
use crate::{Error, Scene};

#[derive(Default)]
pub(super) struct Assembly {
    /// The place of the newest packet.
    latest: Option<BatchPart>,
    /// The batch whose last packet has not come.
    open: Option<BatchKind>,
}

enum BatchKind {
    /// Its records wait here, those of each packet after their length. So the mirror stays at the
    /// tick before, which a frame may have to show in the meantime.
    Tick(Vec<u8>),
    /// It may be of any size, so its records go straight to a mirror that is not ready.
    FirstSynchronization,
}

impl Assembly {
    /// Takes in the server's next packet, and returns the signals of what it could then apply.
    ///
    /// A packet that is lost, or a batch of several, leaves the mirror not ready. Later ticks would
    /// otherwise show on top of a scene that lacks it.
    pub fn add(
        &mut self,
        bytes: &[u8],
        mirror: &mut ServerMirror,
        scene: &mut Scene,
        errors: &mut Vec<Error>,
    ) -> Vec<Signal> {
        let applied = Packet::read(bytes).and_then(|packet| {
            let part = packet.part;
            let missed = match self.latest {
                // A first synchronization makes up for whatever came before it.
                _ if packet.greeting.is_some() => Some(0),
                latest => latest.and_then(|latest| part.missed_since(latest)),
            };
            // One that comes twice would add its items and calls twice.
            let missed = missed.ok_or(Error::OutOfSequence)?;
            self.latest = Some(part);
            let mut open = self.open.take();
            if missed > 0 || part.is_first && open.is_some() && packet.greeting.is_none() {
                (mirror.ready, open) = (false, None);
                errors.extend(part.is_first.then_some(Error::OutOfSequence));
            }
            let applied = self.extend(open, packet, mirror, scene);
            mirror.ready &= applied.is_ok() || part.is_whole();
            applied
        });
        applied.unwrap_or_else(|error| {
            errors.push(error);
            Vec::new()
        })
    }

    fn extend(
        &mut self,
        open: Option<BatchKind>,
        packet: Packet<'_>,
        mirror: &mut ServerMirror,
        scene: &mut Scene,
    ) -> Result<Vec<Signal>, Error> {
        let (part, layout, changed) = (packet.part, &*scene.layout, &mut scene.changed);
        let mut kind = match open {
            Some(kind) if !part.is_first => kind,
            _ if !part.is_first => return Err(Error::OutOfSequence),
            _ if packet.greeting.is_some() => BatchKind::FirstSynchronization,
            _ if part.is_last => return mirror.apply(layout, None, [packet.records], changed),
            _ => BatchKind::Tick(Vec::new()),
        };
        let mut signals = Vec::new();
        match &mut kind {
            BatchKind::FirstSynchronization => {
                signals = mirror.apply(layout, packet.greeting, [packet.records], changed)?;
                mirror.ready = part.is_last;
            }
            BatchKind::Tick(waiting) => {
                write_blob(waiting, packet.records);
                let limit = layout.options.max_queued_bytes;
                within("max_queued_bytes", limit, waiting.len())?;
                if part.is_last {
                    signals = mirror.apply(layout, None, FramedItems(waiting), changed)?;
                }
            }
        }
        self.open = (!part.is_last).then_some(kind);
        Ok(signals)
    }
}
