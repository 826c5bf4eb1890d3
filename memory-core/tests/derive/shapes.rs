//! The structs that the derive accepts.

use std::rc::Rc;

use memory_core::{Error, Held, Memory, Row, Rows, Value};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::game::{Walker, held};

fn kinds(memory: &impl Memory) -> Vec<String> {
    let row = |(id, row): (&str, &Held)| format!("{id} {}", row.kind());
    held(memory).rows().map(row).collect()
}

#[test]
fn the_bounds_of_a_generic_struct_decide_what_a_field_is() {
    #[derive(Default, Memory)]
    struct Generic<W: Memory, T, S, const N: usize = 1>
    where
        T: Serialize + DeserializeOwned + 'static,
    {
        world: W,
        items: Vec<T>,
        #[memory(skip)]
        _any: Option<[S; N]>,
    }
    type Ours = Generic<Walker, u8, std::time::Duration>;
    let mut ours = Ours::default();
    ours.items.push(4);
    assert_eq!(kinds(&ours), ["items value<Vec<u8>>", "world walker"]);
    assert_eq!(Ours::build(&held(&ours)).unwrap().items, [4]);
}

#[test]
fn a_struct_may_borrow_its_memories_and_need_not_be_a_row() {
    #[derive(Memory)]
    struct Borrowing<'a> {
        walker: &'a mut Walker,
        boxed: Box<dyn Memory + 'a>,
        #[memory(skip)]
        _not_send: Rc<()>,
    }
    let (mut walker, mut score) = (Walker::default(), Value::new(0u8));
    let mut both = Borrowing {
        walker: &mut walker,
        boxed: Box::new(&mut score),
        _not_send: Rc::new(()),
    };
    assert_eq!(kinds(&both), ["boxed value<u8>", "walker walker"]);
    let tick = held(&both);
    both.walker.at = 5;
    both.take(&tick).unwrap();
    assert_eq!(both.walker.at, 0);
}

#[test]
fn a_struct_without_a_default_can_be_made_a_row_by_hand() {
    #[derive(Memory)]
    struct Manual {
        n: u8,
    }
    impl Row for Manual {
        fn kind() -> String {
            Rows::kind()
        }

        fn build(held: &Held) -> Result<Self, Error> {
            let mut new = Self { n: 0 };
            new.take(held).map(|()| new)
        }
    }
    let (mut rows, mut empty) = (Rows::new(), Rows::new());
    rows.insert("a", Manual { n: 3 });
    empty.take(&held(&rows)).unwrap();
    assert_eq!(empty.get::<Manual>("a").unwrap().n, 3);
}

#[test]
fn a_type_that_is_both_counts_as_a_memory_whatever_its_name() {
    #[derive(Default, Memory, Serialize, Deserialize)]
    struct PhysicsWorld {
        r#type: u8,
    }
    #[derive(Default, Memory)]
    struct Outer {
        both: PhysicsWorld,
    }
    assert_eq!(kinds(&Outer::default()), ["both rows"]);
    assert_eq!(kinds(&PhysicsWorld::default()), ["type value<u8>"]);
}

#[test]
fn a_struct_with_no_rows_is_an_empty_table() {
    #[derive(Memory)]
    struct Unit;
    assert_eq!(held(&Unit).digest(), held(&Rows::new()).digest());
    Unit.take(&held(&Rows::new())).unwrap();
}

#[test]
fn the_generated_code_needs_no_name_of_the_game_s() {
    #[allow(dead_code, non_camel_case_types)]
    mod hostile {
        pub mod engine {
            pub use ::memory_core as inner;
        }
        struct Result;
        struct Option;
        struct Some;
        struct String;
        struct u128;

        macro_rules! declare {
            ($name:ident, $field:ident: $ty:ty) => {
                #[derive(Default, ::memory_core::Memory)]
                #[memory(crate = self::engine::inner)]
                pub struct $name {
                    $field: $ty,
                    take: u8,
                }
            };
        }
        declare!(Bare, hold: u16);

        #[derive(Default, ::memory_core::Memory)]
        #[memory(crate = "engine::inner")]
        pub struct Quoted {
            bare: Bare,
        }

        impl Quoted {
            fn stage(&self) {}
            fn take(&self) {}
        }
    }
    let expected = ["hold value<u16>", "take value<u8>"];
    assert_eq!(kinds(&hostile::Bare::default()), expected);
    assert_eq!(kinds(&hostile::Quoted::default()), ["bare rows"]);
}
