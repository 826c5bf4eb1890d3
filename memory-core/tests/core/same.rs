//! Ticks of one digest that are not sure to be one state.

use std::sync::Arc;

use memory_core::adapter::{Content, Live, Page, Section, Shared};
use memory_core::{Error, Held};

struct Beside(Option<u8>);

impl Live for Beside {
    fn pack(&self) -> Result<Vec<u8>, Error> {
        let byte = self.0.ok_or(Error::Other("not portable".into()))?;
        Ok(vec![byte])
    }
}

#[test]
fn what_lies_beside_the_image_must_be_known_to_be_equal() {
    let tick = |byte| Held::from_sections("toy", vec![], Some(Arc::new(Beside(byte))));
    assert!(Held::is_same_state(&tick(Some(1)), &tick(Some(1))));
    assert!(!Held::is_same_state(&tick(Some(1)), &tick(Some(2))));
    assert!(!Held::is_same_state(&tick(None), &tick(None)));
}

struct CustomShape;

impl Content for CustomShape {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        Err(Error::Other("custom".into()))
    }
}

#[test]
fn a_shape_without_bytes_may_differ() {
    let tick = || {
        let page = Page::with_shared(vec![], [Shared::new(CustomShape)]);
        Held::from_sections("toy", vec![Section::new("shapes", vec![page])], None)
    };
    assert_eq!(tick().digest(), tick().digest());
    assert!(!Held::is_same_state(&tick(), &tick()));
}
