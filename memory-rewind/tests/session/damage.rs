use fastrand::Rng;

/// Sets a byte, puts a huge number in its place, or cuts the packet there.
pub fn damage(packet: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..packet.len());
    let huge = |last: &[u8]| [&[0xff; 8], last].concat();
    match rng.u8(..6) {
        0 => packet.truncate(at),
        1 => drop(packet.splice(at..=at, huge(&[0x3f]))),
        2 => drop(packet.splice(at..=at, huge(&[0xff, 1]))),
        3 => packet[at] = packet[at].wrapping_add(1),
        _ => packet[at] = rng.u8(..),
    }
}
