//! A host's WebSockets. Each packet of the session is one binary message.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::ErrorKind;
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use memory_rewind::Participant;
use memory_rewind::session::Host;
use memory_web::game::{Pad, Rules};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

/// After so much silence a connection is closed. It is longer than the session's own time-out.
const SILENCE: Duration = Duration::from_secs(15);
/// How many messages of one guest are read in a frame, so that none can hold up the others.
const MESSAGES: usize = 256;

type Socket = WebSocket<TcpStream>;

pub struct Sockets {
    arrivals: Receiver<Socket>,
    /// With the time at which each was last heard.
    open: BTreeMap<Participant, (Socket, Instant)>,
    next: Participant,
}

impl Sockets {
    /// The guests are numbered from `first`.
    pub fn new(listener: TcpListener, first: Participant) -> Self {
        let (sender, arrivals) = channel();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let sender = sender.clone();
                // A handshake that stalls must not keep the next guest waiting.
                thread::spawn(move || greet(stream).is_ok_and(|it| sender.send(it).is_ok()));
            }
        });
        Self {
            arrivals,
            open: BTreeMap::new(),
            next: first,
        }
    }

    /// Sends the host's packets, and gives it those that have arrived.
    pub fn carry(&mut self, host: &mut Host<Rules, Pad>) {
        for socket in self.arrivals.try_iter() {
            self.open.insert(self.next, (socket, Instant::now()));
            self.next += 1;
        }
        for (guest, packet) in host.packets() {
            if let Some((socket, _)) = self.open.get_mut(&guest)
                && is_broken(socket.write(Message::binary(packet.bytes)))
            {
                self.open.remove(&guest);
                host.disconnected(guest);
            }
        }
        self.open.retain(|guest, (socket, heard)| {
            let read = (0..MESSAGES).try_for_each(|_| {
                if let Message::Binary(packet) = socket.read()? {
                    host.receive(*guest, &packet);
                    *heard = Instant::now();
                }
                Ok(())
            });
            let is_gone = is_broken(socket.flush()) || is_broken(read) || heard.elapsed() > SILENCE;
            if is_gone {
                host.disconnected(*guest);
            }
            !is_gone
        });
    }
}

fn greet(stream: TcpStream) -> Result<Socket, Box<dyn Error>> {
    // Otherwise TCP holds small packets back, for up to a round trip.
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(SILENCE))?;
    let config = WebSocketConfig::default()
        .max_message_size(Some(2048))
        .max_frame_size(Some(2048))
        .max_write_buffer_size(4 << 20);
    let socket = tungstenite::accept_with_config(stream, Some(config))?;
    socket.get_ref().set_nonblocking(true)?;
    Ok(socket)
}

/// A socket that would block keeps what it was given, and sends it later.
fn is_broken(result: tungstenite::Result<()>) -> bool {
    match result {
        Err(tungstenite::Error::Io(error)) => error.kind() != ErrorKind::WouldBlock,
        other => other.is_err(),
    }
}
