use memory_rewind::Error;
use memory_rewind::session::Guest;

use crate::damage::damage;
use crate::race::{Change, Race, Rules};
use crate::rig::Frames::*;
use crate::rig::{Rig, Thumb, options, weather};

#[test]
fn no_damage_to_inputs_or_parcels_crashes_a_side_or_harms_another_guest() {
    let (mut endings, mut presses) = (0, 0);
    for seed in 0..4 {
        let mut rig = Rig::playing(weather(40, 30, 0.05), seed, &[Timed(60.0)]);
        let (mut rng, mut thumb) = (fastrand::Rng::with_seed(seed), Thumb::new(seed, 0.1));
        let new = || Guest::new(Race::default(), Rules::default(), options()).unwrap();
        let mut guests = [rig.guests.remove(0), new()];
        for frame in 0..1200 {
            guests[0].set_input(thumb.next()).unwrap();
            _ = guests[1].set_input(Thumb::new(frame, 0.3).next());
            if frame % 300 == 0 {
                rig.host.change(Change::Road(vec![7; 5000])).unwrap();
            }
            guests[0].advance().unwrap();
            if let Err(error) = guests[1].advance() {
                assert!(matches!(error, Error::Ended(_)), "{error}");
                (guests[1], endings) = (new(), endings + 1);
            }
            let mut on_its_way = |guest, mut bytes| {
                if guest == 1 && rng.u8(..30) == 0 {
                    damage(&mut bytes, &mut rng);
                }
                bytes
            };
            for (from, guest) in (0..).zip(&mut guests) {
                for packet in guest.packets() {
                    rig.host.receive(from, &on_its_way(from, packet.bytes));
                }
            }
            rig.host.advance().unwrap();
            for (to, packet) in rig.host.packets() {
                guests[to as usize].receive(&on_its_way(to, packet.bytes));
            }
        }
        let [honest, _] = guests;
        rig.guests.push(honest);
        rig.host.dismiss(1);
        rig.host.events().for_each(drop);
        rig.assert_exact();
        assert_eq!(rig.presses(0), thumb.presses);
        presses += rig.presses(1).len();
    }
    assert!(endings > 25 && presses > 25, "{endings} {presses}");
}
