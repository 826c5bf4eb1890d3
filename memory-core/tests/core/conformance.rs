//! The suite must pass a lawful memory, and blame the right law for each flaw.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memory_core::adapter::Live;
use memory_core::conformance::{self, Law, Scenario};
use memory_core::{Error, Held, Memory, Rows, Tick, Value};

use crate::samples;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    HoldNudges,
    TakeRounds,
    TakeKeepsSpeed,
    CountsTakes,
    ResetsBeforeDecoding,
    TakesAnyKind,
    HeldSharesSpeed,
    /// Lawful within one process.
    SpeedStaysBehind,
}

struct Cart {
    flaw: Flaw,
    place: Cell<u64>,
    speed: Arc<Speed>,
    takes: u64,
}

struct Speed(AtomicU64);

impl Live for Speed {}

fn speed(speed: u64) -> Arc<Speed> {
    Arc::new(Speed(speed.into()))
}

impl Memory for Cart {
    fn hold(&self) -> Result<Held, Error> {
        if self.flaw == Flaw::HoldNudges {
            self.place.set(self.place.get() + 1);
        }
        let own = self.speed.0.load(Relaxed);
        let (in_image, beside): (_, Option<Arc<dyn Live>>) = match self.flaw {
            Flaw::HeldSharesSpeed => (0, Some(self.speed.clone())),
            Flaw::SpeedStaysBehind => (0, Some(speed(own))),
            _ => (own, None),
        };
        let held = Held::encode("cart", &(self.place.get(), in_image, self.takes))?;
        Ok(Held::from_sections("cart", held.sections().into(), beside))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        if self.flaw == Flaw::TakesAnyKind && held.kind() != "cart" {
            return Ok(());
        }
        held.expect_kind("cart")?;
        if self.flaw == Flaw::ResetsBeforeDecoding {
            self.place.set(0);
        }
        let (place, in_image, _): (u64, u64, u64) = held.decode("cart")?;
        self.place
            .set(place | u64::from(self.flaw == Flaw::TakeRounds));
        if self.flaw != Flaw::TakeKeepsSpeed {
            let beside = held.live::<Speed>().map(|speed| speed.0.load(Relaxed));
            self.speed = speed(beside.unwrap_or(in_image));
        }
        self.takes += u64::from(self.flaw == Flaw::CountsTakes);
        Ok(())
    }
}

impl Flaw {
    fn cart(self, start: u64) -> Cart {
        Cart {
            flaw: self,
            place: start.into(),
            speed: speed(start),
            takes: 0,
        }
    }
}

impl Scenario for Flaw {
    type Memory = Cart;
    type Seen = u64;

    fn start(&self) -> Cart {
        self.cart(2)
    }
    fn empty(&self) -> Cart {
        self.cart(0)
    }
    fn unrelated(&self) -> Cart {
        self.cart(900)
    }
    fn step(&self, cart: &mut Cart, tick: Tick) -> u64 {
        *cart.place.get_mut() += cart.speed.0.fetch_add(tick + 1, Relaxed);
        cart.place.get()
    }
    fn mispredict(&self, cart: &mut Cart, tick: Tick) {
        self.step(cart, tick + 50);
    }
}

#[test]
fn a_lawful_memory_passes() {
    assert_eq!(conformance::check(&Flaw::None), Ok(()));
    assert_eq!(conformance::check_portable(&Flaw::None), Ok(()));
}

#[test]
fn each_law_catches_its_own_flaw() {
    let flaws = [
        (Flaw::HoldNudges, Law::HoldingChangesNothing),
        (Flaw::TakeRounds, Law::TakingIsExact),
        (Flaw::TakeKeepsSpeed, Law::PastDoesNotMatter),
        (Flaw::CountsTakes, Law::SameBytesAfterTake),
        (Flaw::ResetsBeforeDecoding, Law::FailureLosesNothing),
        (Flaw::TakesAnyKind, Law::FailureLosesNothing),
        (Flaw::HeldSharesSpeed, Law::HeldNeverChanges),
    ];
    for (flaw, law) in flaws {
        let violation = conformance::check(&flaw).unwrap_err();
        assert_eq!(violation.law, law, "{flaw:?}: {violation}");
        assert!(
            violation
                .to_string()
                .starts_with(&format!("law {}", law as u8))
        );
    }
}

#[test]
fn state_that_bytes_lose_fails_only_the_portable_check() {
    assert_eq!(conformance::check(&Flaw::SpeedStaysBehind), Ok(()));
    let violation = conformance::check_portable(&Flaw::SpeedStaysBehind).unwrap_err();
    assert_eq!(violation.law, Law::TakingIsExact);
}

struct Tables;

fn registered(mut rows: Rows) -> Rows {
    rows.register::<samples::Toy>().register::<Value<String>>();
    rows.register::<Value<Vec<u32>>>();
    rows
}

impl Scenario for Tables {
    type Memory = Rows;
    type Seen = (String, Vec<u32>);

    fn start(&self) -> Rows {
        registered(samples::table(1))
    }
    fn empty(&self) -> Rows {
        registered(Rows::new())
    }
    fn unrelated(&self) -> Rows {
        registered(samples::table(5))
    }
    fn step(&self, rows: &mut Rows, tick: Tick) -> Self::Seen {
        let (inner, id) = (
            rows.get_mut::<Rows>("inner").unwrap(),
            (tick % 5).to_string(),
        );
        if !inner.remove(&id) {
            inner.insert(id, Value::new(tick.to_string()));
        }
        let ids = inner.ids().collect();
        let scores = rows.value_mut::<Vec<u32>>("scores").unwrap();
        scores.push(tick as u32);
        (ids, scores.clone())
    }
    fn mispredict(&self, rows: &mut Rows, tick: Tick) {
        rows.insert("inner", Value::new(tick));
        rows.remove("scores");
    }
}

#[test]
fn nested_tables_of_values_obey_the_laws() {
    assert_eq!(conformance::check(&Tables), Ok(()));
    assert_eq!(conformance::check_portable(&Tables), Ok(()));
}
