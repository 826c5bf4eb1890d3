//! Generates the getters, the handle with the setters, and the description of the fields.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::counterpart;
use crate::input::{Counterpart, ParsedField, ParsedStruct};
use crate::tokens::{root, text_of};

pub fn expand(input: &ParsedStruct) -> TokenStream {
    let ParsedStruct {
        ident,
        vis,
        name,
        on_server,
        entity_visible,
        fields,
    } = input;
    let root = root();
    let (side, service) = match on_server {
        true => (quote!(#root::OnServer), quote!(#root::Server)),
        false => (quote!(#root::OnClient), quote!(#root::Client)),
    };
    let handle = format_ident!("{}Mut", ident.unraw());
    let handle_doc = format!(
        "The setters of a [`{ident}`] that is attached. It dereferences to it, for the getters."
    );
    let idents: Vec<_> = fields.iter().map(|field| &field.ident).collect();
    let held = || fields.iter().filter(|field| !field.marks.skip);
    let synced = || fields.iter().filter(|field| field.marks.synced);

    let getters = fields.iter().map(getter);
    let advice = fields.iter().map(advice);
    let setters = held()
        .enumerate()
        .map(|(slot, field)| setters(&root, slot, field));
    let skipped = fields.iter().filter(|field| field.marks.skip).map(skipped);
    let descriptions = held().map(|field| description(&root, field));
    let checks = synced().map(|field| counterpart::check(&root, input, field));
    let marks = synced().map(|field| {
        let (name, list, lazy) = (&field.name, field.marks.list, field.marks.lazy);
        quote!((#name, #list, #lazy))
    });
    let entity_visible = match entity_visible {
        Some(rule) => quote!(::core::option::Option::Some(#rule)),
        None => quote!(::core::option::Option::None),
    };
    let skipped_names = fields.iter().filter(|field| field.marks.skip);
    let skipped_names = skipped_names.map(|field| &field.name);

    quote! {
        #[allow(dead_code)]
        impl #ident {
            /// Attaches this value to an entity, or with `None` to no entity, and hands it to the
            /// service. From then on only its setters change it.
            pub fn attach<Schema>(
                self,
                service: &mut #service<Schema>,
                entity: impl ::core::convert::Into<::core::option::Option<#root::Entity>>,
            ) -> ::core::result::Result<(), #root::Error> {
                service.attach(entity, self)
            }

            #(#getters)*
        }

        #[doc = #handle_doc]
        #[allow(dead_code)]
        #vis struct #handle<'a> {
            __editor: #root::__private::Editor<'a, #ident>,
            // They hide the struct's own fields, so that an assignment meets this advice.
            #(
                #[doc(hidden)]
                #[deprecated(note = #advice)]
                pub #idents: #root::__private::UseItsSetter,
            )*
        }

        #[allow(dead_code)]
        impl #handle<'_> {
            #(#setters)*
            #(#skipped)*
        }

        impl ::core::ops::Deref for #handle<'_> {
            type Target = #ident;

            fn deref(&self) -> &#ident {
                self.__editor.get()
            }
        }

        impl #root::Synced for #ident {
            const NAME: &'static str = #name;
            const ON_SERVER: bool = #on_server;
            const MARKS: &'static [(&'static str, bool, bool)] = &[#(#marks),*];
            type Side = #side;
            type Mut<'a> = #handle<'a>;

            #[allow(clippy::redundant_closure)]
            fn __fields() -> ::std::vec::Vec<#root::__private::Field> {
                ::std::vec![#(#descriptions),*]
            }

            #[allow(deprecated)]
            fn __wrap(__editor: #root::__private::Editor<'_, Self>) -> #handle<'_> {
                #handle { __editor, #(#idents: #root::__private::UseItsSetter),* }
            }
        }

        impl #root::Schema<#side> for #ident {
            fn __declare(declared: &mut #root::__private::Declared) {
                declared.add_struct::<Self>(#entity_visible, &[#(#skipped_names),*]);
            }
        }

        #(#checks)*
    }
}

fn getter(field: &ParsedField) -> TokenStream {
    let ParsedField {
        ident,
        name,
        ty,
        value,
        ..
    } = field;
    if field.optional {
        let doc = format!("The value of `{name}`, once it has been fetched.");
        return quote! {
            #[doc = #doc]
            pub fn #ident(&self) -> ::core::option::Option<&#value> {
                self.#ident.as_ref()
            }
        };
    }
    let doc = format!("The value of `{name}`.");
    let (output, borrow) = if is_primitive(ty) {
        (quote!(#ty), None)
    } else {
        (quote!(&#ty), Some(quote!(&)))
    };
    quote! {
        #[doc = #doc]
        pub fn #ident(&self) -> #output {
            #borrow self.#ident
        }
    }
}

/// Getters return these by value.
fn is_primitive(ty: &syn::Type) -> bool {
    let names = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
    let text = text_of(ty);
    names.split(' ').any(|name| name == text)
}

fn advice(field: &ParsedField) -> String {
    let name = &field.name;
    let how = match (field.marks.skip, field.marks.list) {
        (true, _) => format!("`{name}_mut()`"),
        (_, true) => format!("`push_{name}(item)` or `set_{name}(items)`"),
        _ => format!("`set_{name}(value)`"),
    };
    format!("write `{name}` with {how}, and read it with `{name}()`")
}

fn setters(root: &TokenStream, slot: usize, field: &ParsedField) -> TokenStream {
    let ParsedField { name, value, .. } = field;
    let result = quote!(::core::result::Result<(), #root::Error>);
    let queued = if field.marks.synced {
        ", and queues it for the other side"
    } else {
        ""
    };
    let fails = "It fails, and changes nothing, for a value that is too large or would not come back from its bytes.";
    let (set, doc) = (
        format_ident!("set_{name}"),
        format!("Stores `{name}`{queued}. {fails}"),
    );
    let method = if field.marks.list {
        quote!(set_list)
    } else {
        quote!(set)
    };
    let mut all = quote! {
        #[doc = #doc]
        pub fn #set(&mut self, value: #value) -> #result {
            self.__editor.#method(#slot, &value)
        }
    };
    if let Some(item) = &field.item {
        let (push, doc) = (
            format_ident!("push_{name}"),
            format!("Adds an item to `{name}`{queued}. {fails}"),
        );
        all.extend(quote! {
            #[doc = #doc]
            pub fn #push(&mut self, item: #item) -> #result {
                self.__editor.push(#slot, &item)
            }
        });
    }
    if field.optional {
        let fetch = format_ident!("fetch_{name}");
        let doc = format!("Asks the server for `{name}`, and from then on for its changes.");
        all.extend(quote! {
            #[doc = #doc]
            pub fn #fetch(&mut self) {
                self.__editor.fetch(#slot)
            }
        });
    }
    all
}

fn skipped(field: &ParsedField) -> TokenStream {
    let ParsedField {
        ident, name, ty, ..
    } = field;
    let (method, doc) = (
        format_ident!("{name}_mut"),
        format!("`{name}`, which is neither sent nor held."),
    );
    quote! {
        #[doc = #doc]
        pub fn #method(&mut self) -> &mut #ty {
            &mut self.__editor.skipped().#ident
        }
    }
}

fn description(root: &TokenStream, field: &ParsedField) -> TokenStream {
    let ParsedField {
        ident,
        name,
        value,
        marks,
        ..
    } = field;
    let (some, none) = (
        quote!(::core::option::Option::Some),
        quote!(::core::option::Option::None),
    );
    let text = text_of(value);
    let get = match field.optional {
        true => quote!(|this| this.#ident.as_ref()),
        false => quote!(|this| #some(&this.#ident)),
    };
    let put = match (marks.list, field.optional) {
        (true, true) => quote!(|this| this.#ident.get_or_insert_default()),
        (true, false) => quote!(|this| &mut this.#ident),
        (false, true) => quote!(|this, value| this.#ident = #some(value)),
        (false, false) => quote!(|this, value| this.#ident = value),
    };
    let (kind, unit) = field
        .item
        .as_ref()
        .map_or((quote!(value), value), |item| (quote!(list), item));
    let mut all = quote!(#root::__private::Field::#kind::<Self, #unit>(#name, #text, #get, #put));
    if marks.synced {
        let counterpart = match &marks.counterpart {
            Some(Counterpart::Type(ty)) => quote!(#some(<#ty as #root::Synced>::NAME)),
            Some(Counterpart::Name(name)) => quote!(#some(#name)),
            None => none.clone(),
        };
        let (lazy, writable, throttle) = (marks.lazy, marks.writable, marks.throttle);
        all.extend(quote!(.synced(#counterpart, #lazy, #writable, #throttle)));
    }
    if field.optional {
        all.extend(quote!(.unfetch::<Self>(|this| this.#ident = #none)));
    }
    if let Some(check) = &marks.check {
        let check = coercing(check, quote!(this, client, value));
        all.extend(quote!(.check::<Self, #unit>(#check)));
    }
    if let Some(rule) = &marks.visible {
        all.extend(quote!(.visible::<Self>(#rule)));
    }
    if let Some(send) = &marks.send_first {
        let send = coercing(send, quote!(value));
        all.extend(quote!(.send_first::<#value, _>(#send)));
    }
    if let Some(receive) = &marks.receive_first {
        all.extend(quote!(.receive_first::<#value, _>(#receive)));
    }
    all
}

/// Lets a named function take `&str` for a `String`, or a slice for a `Vec`.
fn coercing(function: &syn::Expr, arguments: TokenStream) -> TokenStream {
    match function {
        syn::Expr::Path(path) => quote_spanned!(path.span()=> |#arguments| #path(#arguments)),
        closure => quote!(#closure),
    }
}
