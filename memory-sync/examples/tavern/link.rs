//! The transport: TCP on loopback, with a length before each packet.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(5);

pub struct Link {
    stream: TcpStream,
    max_packet_bytes: usize,
}

impl Link {
    /// The server's end and the client's end of a new connection.
    pub fn pair(listener: &TcpListener, max_packet_bytes: usize) -> io::Result<[Self; 2]> {
        let client = TcpStream::connect_timeout(&listener.local_addr()?, PATIENCE)?;
        let (server, from) = listener.accept()?;
        if from != client.local_addr()? {
            return Err(io::Error::other("another program connected first"));
        }
        for stream in [&server, &client] {
            stream.set_nodelay(true)?;
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.set_write_timeout(Some(PATIENCE))?;
        }
        Ok([server, client].map(|stream| Self {
            stream,
            max_packet_bytes,
        }))
    }

    /// Sends one frame's packets. An empty one ends them, which lets all sides share a thread.
    pub fn send(&mut self, packets: &[Vec<u8>]) -> io::Result<()> {
        for packet in packets.iter().chain([&Vec::new()]) {
            self.stream
                .write_all(&(packet.len() as u32).to_le_bytes())?;
            self.stream.write_all(packet)?;
        }
        Ok(())
    }

    /// The next packet of this frame.
    pub fn next_packet(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut len = [0; 4];
        self.stream.read_exact(&mut len)?;
        let len = u32::from_le_bytes(len) as usize;
        if len > self.max_packet_bytes {
            return Err(io::Error::other("a packet is too large"));
        }
        let mut packet = vec![0; len];
        self.stream.read_exact(&mut packet)?;
        Ok((len > 0).then_some(packet))
    }
}
