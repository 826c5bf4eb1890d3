//! The traits that generated code implements.

use std::any::TypeId;

use crate::Participant;
use crate::editor::Editor;
use crate::schema::{Declared, DeclaredStruct, Field, Function, sight_rule};

/// The side of a struct marked `#[sync(server)]`.
#[derive(Debug)]
pub enum OnServer {}

/// The side of a struct marked `#[sync(client)]`.
#[derive(Debug)]
pub enum OnClient {}

/// A struct whose fields a [`Server`](crate::Server) or a [`Client`](crate::Client) keeps in
/// step. Implement it with [`derive(Synced)`](macro@crate::Synced).
#[diagnostic::on_unimplemented(note = "add `#[derive(Synced)]` to `{Self}`")]
pub trait Synced: Default + Send + Sync + 'static {
    /// Its name in schemas, options and errors.
    const NAME: &'static str;

    /// [`OnServer`] or [`OnClient`].
    type Side;

    /// The generated type that has its setters, such as `TorchMut` for `Torch`.
    type Mut<'a>;

    #[doc(hidden)]
    const ON_SERVER: bool;

    /// The name of each synchronized field, and whether it is a list and lazy.
    #[doc(hidden)]
    const MARKS: &'static [(&'static str, bool, bool)];

    /// In order of name.
    #[doc(hidden)]
    fn __fields() -> Vec<Field>;

    #[doc(hidden)]
    fn __wrap(editor: Editor<'_, Self>) -> Self::Mut<'_>;
}

/// All the structs and functions of one side: a [`Synced`] struct, a
/// [`function`](macro@crate::function), or a tuple of up to 16 schemas, in any order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in the schema of this side",
    note = "a server lists structs marked `#[sync(server)]` and a client those marked \
            `#[sync(client)]`; both list functions marked `#[memory_sync::function]`"
)]
pub trait Schema<Side>: 'static {
    #[doc(hidden)]
    fn __declare(declared: &mut Declared);
}

macro_rules! tuples {
    () => {
        impl<Side> Schema<Side> for () {
            fn __declare(_: &mut Declared) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<Side, $first: Schema<Side>, $($rest: Schema<Side>),*> Schema<Side>
            for ($first, $($rest),*)
        {
            fn __declare(declared: &mut Declared) {
                $first::__declare(declared);
                $($rest::__declare(declared);)*
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L M N O P);

#[doc(hidden)]
impl Declared {
    pub(crate) fn of<Side, S: Schema<Side>>() -> Self {
        let mut declared = Self::default();
        S::__declare(&mut declared);
        declared
    }

    pub fn add_struct<T: Synced>(
        &mut self,
        entity_visible: Option<fn(&T, Participant) -> bool>,
        skipped: &'static [&'static str],
    ) {
        self.structs.push(DeclaredStruct {
            name: T::NAME,
            type_id: TypeId::of::<T>(),
            new: || Box::new(T::default()),
            fields: T::__fields(),
            skipped,
            entity_visible: entity_visible.map(sight_rule),
        });
    }

    pub fn add_function(&mut self, function: Function) {
        self.functions.push(function);
    }
}
