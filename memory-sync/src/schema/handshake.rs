//! Each side describes its schema to the other, and both pair the fields the same way.

use memory_core::codec;
use serde::{Deserialize, Serialize};

use super::field::Field;
use super::function::Function;
use crate::error::printable;
use crate::ids::FieldId;
use crate::wire::{PROTOCOL, expect_protocol};
use crate::{Error, SyncOptions};

/// With different ones, a side could set a value that the other refuses however often it is sent.
const LIMITS: [&str; 2] = ["max_packet_bytes", "max_list_bytes"];

#[derive(Serialize, Deserialize)]
pub(crate) struct SchemaDescription {
    protocol: u8,
    fields: Vec<DescribedField>,
    functions: Vec<DescribedFunction>,
    /// The options of [`LIMITS`].
    limits: [u32; 2],
}

#[derive(Serialize, Deserialize)]
struct DescribedField {
    owner: String,
    name: String,
    counterpart: Option<String>,
    type_text: String,
    shape: Option<u64>,
    list: bool,
    lazy: bool,
    send_first: Option<u64>,
    receive_first: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct DescribedFunction {
    name: String,
    type_text: String,
    shape: Option<u64>,
}

impl SchemaDescription {
    pub fn of(
        struct_names: &[&str],
        fields: &[Field],
        functions: &[Function],
        options: &SyncOptions,
    ) -> Self {
        let fields = fields.iter().filter(|field| field.synced);
        let fields = fields.map(|field| DescribedField {
            owner: struct_names[field.owner].into(),
            name: field.name.into(),
            counterpart: field.counterpart.map(Into::into),
            type_text: field.type_text.into(),
            shape: field.shape,
            list: field.list,
            lazy: field.lazy,
            send_first: field.send_first.as_ref().and_then(|half| half.shape),
            receive_first: field.receive_first.as_ref().and_then(|half| half.shape),
        });
        let functions = functions.iter().map(|function| DescribedFunction {
            name: function.name.into(),
            type_text: function.type_text.into(),
            shape: function.shape,
        });
        Self {
            protocol: PROTOCOL,
            fields: fields.collect(),
            functions: functions.collect(),
            limits: [options.max_packet_bytes, options.max_list_bytes].map(|limit| limit as u32),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        codec::encode(self).expect("numbers and texts always encode")
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        expect_protocol(bytes)?;
        codec::decode(bytes).map_err(|_| Error::Malformed("the schema is unreadable"))
    }

    /// For each field of the server, the id of the client's.
    pub fn pair(server: &Self, client: &Self) -> Result<Vec<FieldId>, Error> {
        if let Some(at) = (0..LIMITS.len()).find(|at| server.limits[*at] != client.limits[*at]) {
            let [server, client] = [server, client].map(|side| side.limits[at]);
            let detail = format!("the option is {server} on the server and {client} on the client");
            return Err(Error::mismatch(LIMITS[at], &detail));
        }
        let mut pairs = Vec::new();
        for field in &server.fields {
            let id = field.partner_among(&client.fields, "server", "client")?;
            field.compare(&client.fields[id])?;
            pairs.push(id);
        }
        for field in &client.fields {
            field.partner_among(&server.fields, "client", "server")?;
        }
        let mut clients = client.functions.iter();
        for own in &server.functions {
            match clients.next() {
                Some(other) if other.name < own.name => return Err(only(&other.name, "client")),
                Some(other) if other.name == own.name && other.shape == own.shape => {}
                Some(other) if other.name == own.name => {
                    return Err(Error::mismatch(
                        &own.name,
                        &types(&own.type_text, &other.type_text),
                    ));
                }
                _ => return Err(only(&own.name, "server")),
            }
        }
        clients
            .next()
            .map_or(Ok(pairs), |other| Err(only(&other.name, "client")))
    }
}

impl DescribedField {
    fn path(&self) -> String {
        format!("{}.{}", self.owner, self.name)
    }

    fn pairs_with(&self, other: &Self) -> bool {
        self.name == other.name
            && match (&self.counterpart, &other.counterpart) {
                (None, None) => self.owner == other.owner,
                (own, theirs) => {
                    own.as_ref().is_none_or(|name| *name == other.owner)
                        && theirs.as_ref().is_none_or(|name| *name == self.owner)
                }
            }
    }

    fn partner_among(
        &self,
        others: &[Self],
        side: &str,
        other_side: &str,
    ) -> Result<FieldId, Error> {
        let mut found = (0..others.len()).filter(|id| self.pairs_with(&others[*id]));
        match (found.next(), found.next()) {
            (Some(id), None) => Ok(id),
            (None, _) => Err(only(&self.path(), side)),
            (Some(a), Some(b)) => {
                let [a, b] = [a, b].map(|id| printable(&others[id].path()));
                let detail = format!("it pairs with both `{a}` and `{b}` on the {other_side}");
                Err(Error::mismatch(&self.path(), &detail))
            }
        }
    }

    /// `self` is the server's.
    fn compare(&self, client: &Self) -> Result<(), Error> {
        let halves_fit = |from: &Self, to: &Self| match (from.send_first, to.receive_first) {
            (None, receive) => receive.is_none(),
            (send, receive) => send == receive.or(to.shape),
        };
        let detail = if self.shape != client.shape {
            types(&self.type_text, &client.type_text)
        } else if self.list != client.list {
            "only one side marks it as a `list`".into()
        } else if self.lazy != client.lazy {
            "only one side marks it as `lazy`".into()
        } else if !halves_fit(self, client) {
            "the server's `send_first` does not make what the client's `receive_first` reads".into()
        } else if !halves_fit(client, self) {
            "the client's `send_first` does not make what the server's `receive_first` reads".into()
        } else {
            return Ok(());
        };
        Err(Error::mismatch(&self.path(), &detail))
    }
}

fn types(server: &str, client: &str) -> String {
    let [server, client] = [server, client].map(printable);
    if server == client {
        return format!("`{server}` has other fields or variants on the server than on the client");
    }
    format!("it is `{server}` on the server and `{client}` on the client")
}

fn only(name: &str, side: &str) -> Error {
    Error::mismatch(name, &format!("only the {side} has it"))
}
