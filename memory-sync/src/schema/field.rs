//! One field of a struct, with its type erased. Generated code builds these.

use std::any::Any;

use memory_core::{Diff, codec};
use serde::{Serialize, de::DeserializeOwned};

use super::access::{
    FieldAccess, ListAccess, Object, SightRule, ValueAccess, cast, cast_mut, sight_rule,
};
use super::shape::shape_of;
use crate::data::{Cell, encode};
use crate::options::within;
use crate::{Error, Participant, SyncOptions};

/// The outer result is serde's verdict, and the inner one the game's.
type HookResult<T> = Result<Result<T, String>, memory_core::Error>;
type ConvertHook = Box<dyn Fn(&[u8]) -> HookResult<Vec<u8>> + Send + Sync>;
type UnfetchHook = Box<dyn Fn(&mut Object) + Send + Sync>;
type CheckHook = Box<dyn Fn(&Object, Participant, &[u8]) -> HookResult<()> + Send + Sync>;

/// A half of the first synchronization that the game supplies.
pub(crate) struct FirstSyncHalf {
    /// The shape of what travels.
    pub shape: Option<u64>,
    convert: ConvertHook,
}

#[doc(hidden)]
pub struct Field {
    pub(crate) name: &'static str,
    /// `Struct.field`. Like `owner` and `slot`, it is filled in by the layout.
    pub(crate) path: String,
    pub(crate) owner: usize,
    pub(crate) slot: usize,
    pub(crate) type_text: &'static str,
    pub(crate) shape: Option<u64>,
    pub(crate) synced: bool,
    pub(crate) counterpart: Option<&'static str>,
    pub(crate) list: bool,
    pub(crate) lazy: bool,
    pub(crate) writable: bool,
    pub(crate) throttle: u64,
    pub(crate) send_first: Option<FirstSyncHalf>,
    pub(crate) receive_first: Option<FirstSyncHalf>,
    pub(crate) visible: Option<SightRule>,
    check: Option<CheckHook>,
    /// Empties the field. Only a client's lazy fields can be empty.
    unfetch: Option<UnfetchHook>,
    access: Box<dyn FieldAccess>,
}

#[doc(hidden)]
impl Field {
    pub fn value<S: Any, T: Serialize + DeserializeOwned + 'static>(
        name: &'static str,
        type_text: &'static str,
        get: fn(&S) -> Option<&T>,
        put: fn(&mut S, T),
    ) -> Self {
        Self::new(
            name,
            type_text,
            shape_of::<T>(),
            Box::new(ValueAccess { get, put }),
        )
    }

    pub fn list<S: Any, T: Serialize + DeserializeOwned + 'static>(
        name: &'static str,
        type_text: &'static str,
        get: fn(&S) -> Option<&Vec<T>>,
        get_mut: fn(&mut S) -> &mut Vec<T>,
    ) -> Self {
        let access = Box::new(ListAccess { get, get_mut });
        Self {
            list: true,
            ..Self::new(name, type_text, shape_of::<Vec<T>>(), access)
        }
    }

    fn new(
        name: &'static str,
        type_text: &'static str,
        shape: Option<u64>,
        access: Box<dyn FieldAccess>,
    ) -> Self {
        Self {
            name,
            path: String::new(),
            owner: 0,
            slot: 0,
            type_text,
            shape,
            synced: false,
            counterpart: None,
            list: false,
            lazy: false,
            writable: false,
            throttle: 0,
            send_first: None,
            receive_first: None,
            visible: None,
            check: None,
            unfetch: None,
            access,
        }
    }

    pub fn synced(
        self,
        counterpart: Option<&'static str>,
        lazy: bool,
        writable: bool,
        throttle: u64,
    ) -> Self {
        Self {
            synced: true,
            counterpart,
            lazy,
            writable,
            throttle,
            ..self
        }
    }

    pub fn unfetch<S: Any>(mut self, unfetch: fn(&mut S)) -> Self {
        self.unfetch = Some(Box::new(move |object| unfetch(cast_mut(object))));
        self
    }

    pub fn visible<S: Any>(mut self, rule: fn(&S, Participant) -> bool) -> Self {
        self.visible = Some(sight_rule(rule));
        self
    }

    pub fn check<S: Any, T: DeserializeOwned>(
        mut self,
        check: impl Fn(&S, Participant, &T) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.check = Some(Box::new(move |object, client, bytes| {
            Ok(check(cast(object), client, &codec::decode(bytes)?))
        }));
        self
    }

    pub fn send_first<T: DeserializeOwned, W: Serialize + DeserializeOwned>(
        mut self,
        send: impl Fn(&T) -> W + Send + Sync + 'static,
    ) -> Self {
        self.send_first = Some(FirstSyncHalf {
            shape: shape_of::<W>(),
            convert: Box::new(move |bytes| encode(&send(&codec::decode(bytes)?)).map(Ok)),
        });
        self
    }

    pub fn receive_first<T: Serialize + DeserializeOwned, W: DeserializeOwned>(
        mut self,
        receive: impl Fn(W) -> Result<T, String> + Send + Sync + 'static,
    ) -> Self {
        self.receive_first = Some(FirstSyncHalf {
            shape: shape_of::<W>(),
            convert: Box::new(move |bytes| match receive(codec::decode(bytes)?) {
                Ok(value) => encode(&value).map(Ok),
                Err(reason) => Ok(Err(reason)),
            }),
        });
        self
    }

    /// The field's value in `object`.
    pub(crate) fn load(&self, object: &Object) -> Result<Cell, Error> {
        self.access
            .load(object)
            .map_err(|error| self.wrong_type(error))
    }

    /// Puts `cell` in `object`, which already has the first `keep` items if it is a list. If that
    /// fails, `object` is as it was.
    pub(crate) fn store(&self, object: &mut Object, cell: &Cell, keep: usize) -> Result<(), Error> {
        if let (Cell::Unfetched, Some(unfetch)) = (cell, &self.unfetch) {
            unfetch(object);
            return Ok(());
        }
        let stored = self.access.store(Some(object), cell, keep);
        stored.map_err(|error| self.wrong_type(error))
    }

    /// Fails unless [`store`](Self::store) would succeed and `cell` is within the limits.
    pub(crate) fn validate(
        &self,
        cell: &Cell,
        keep: usize,
        options: &SyncOptions,
    ) -> Result<(), Error> {
        if matches!(cell, Cell::Unfetched) && self.unfetch.is_some() {
            return Ok(());
        }
        self.fit(cell, keep, options)?;
        let decoded = self.access.store(None, cell, keep);
        decoded.map_err(|error| self.wrong_type(error))
    }

    pub(crate) fn fit(&self, cell: &Cell, keep: usize, options: &SyncOptions) -> Result<(), Error> {
        match cell.as_list() {
            _ if !self.synced => Ok(()),
            None => options.fit_value(cell.bytes().map_or(0, <[u8]>::len)),
            Some(list) => {
                within("max_list_bytes", options.max_list_bytes, list.size())?;
                list.items(keep)
                    .try_for_each(|item| options.fit_value(item.len()))
            }
        }
    }

    /// Asks the game whether `client` may write this value, or add this item.
    pub(crate) fn allow(
        &self,
        object: &Object,
        client: Participant,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let check = self.check.as_ref();
        check.map_or(Ok(()), |check| self.judge(check(object, client, bytes)))
    }

    /// What the game's own sending half makes of `cell`, if the field has one.
    pub(crate) fn to_first(
        &self,
        cell: &Cell,
        options: &SyncOptions,
    ) -> Result<Option<Vec<u8>>, Error> {
        let Some(half) = &self.send_first else {
            return Ok(None);
        };
        let bytes = self.judge((half.convert)(&cell.whole()))?;
        options.fit_value(bytes.len()).map(|()| Some(bytes))
    }

    /// The receiving half, for what the other side's `send_first` made.
    pub(crate) fn read_first(&self, bytes: &[u8]) -> Result<Cell, Error> {
        let cell = match &self.receive_first {
            Some(half) => self.access.cut(&self.judge((half.convert)(bytes))?),
            None => self.access.cut(bytes),
        };
        cell.map_err(|error| self.wrong_type(error))
    }

    pub(crate) fn diff(
        &self,
        subject: &str,
        left: &Cell,
        right: &Cell,
    ) -> Result<Diff, memory_core::Error> {
        self.access.diff(subject, &left.whole(), &right.whole())
    }

    pub(crate) fn wrong_type(&self, error: impl std::fmt::Display) -> Error {
        Error::wrong_type(
            &self.path,
            format_args!("it is a `{}`; {error}", self.type_text),
        )
    }

    fn judge<T>(&self, result: HookResult<T>) -> Result<T, Error> {
        let result = result.map_err(|error| self.wrong_type(error))?;
        result.map_err(|reason| Error::Rejected {
            field: self.path.clone(),
            reason,
        })
    }
}
