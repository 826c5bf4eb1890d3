//! Puts together a batch that takes several packets, so that it is applied whole or not at all.

use super::mirror::{ServerMirror, Signal};
use crate::settings::within;
use crate::wire::{BatchPart, FramedItems, Packet, write_blob};
use crate::{Error, Scene};

const GAP: Error = Error::Malformed("another packet of a tick is missing or out of order");

#[derive(Default)]
pub(super) struct Assembly {
    open: Option<OpenBatch>,
}

/// A batch whose last packet has not come.
struct OpenBatch {
    latest: BatchPart,
    kind: BatchKind,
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
    /// A batch of several packets that is lost leaves the mirror not ready. Later ticks would
    /// otherwise show on top of a scene that lacks it.
    pub fn add(
        &mut self,
        bytes: &[u8],
        mirror: &mut ServerMirror,
        scene: &mut Scene,
        errors: &mut Vec<Error>,
    ) -> Vec<Signal> {
        let mut open = self.open.take();
        let mut is_split = open.is_some();
        let applied = Packet::read(bytes).and_then(|packet| {
            is_split |= !packet.part.is_whole();
            // A first synchronization makes up for whatever it cuts short.
            if packet.part.is_first && open.take().is_some() && packet.greeting.is_none() {
                mirror.ready = false;
                errors.push(GAP);
            }
            self.extend(open, packet, mirror, scene)
        });
        applied.unwrap_or_else(|error| {
            mirror.ready &= !is_split;
            errors.push(error);
            Vec::new()
        })
    }

    fn extend(
        &mut self,
        open: Option<OpenBatch>,
        packet: Packet<'_>,
        mirror: &mut ServerMirror,
        scene: &mut Scene,
    ) -> Result<Vec<Signal>, Error> {
        let (part, layout, changed) = (packet.part, &*scene.layout, &mut scene.changed);
        let mut kind = match open {
            Some(open) if part.follows(open.latest) => open.kind,
            _ if !part.is_first => return Err(GAP),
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
                let limit = layout.settings.max_queued_bytes;
                within("max_queued_bytes", limit, waiting.len())?;
                if part.is_last {
                    signals = mirror.apply(layout, None, FramedItems(waiting), changed)?;
                }
            }
        }
        self.open = (!part.is_last).then_some(OpenBatch { latest: part, kind });
        Ok(signals)
    }
}
