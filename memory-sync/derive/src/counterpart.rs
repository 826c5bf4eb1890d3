//! Has the compiler compare a field with its counterpart.
//!
//! A macro sees one struct only. So each synchronized field is published as a trait
//! implementation, and each check has traits of its own, whose only job is to carry a message.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::input::{Counterpart, ParsedField, ParsedStruct};
use crate::tokens::text_of;

pub fn check(root: &TokenStream, input: &ParsedStruct, field: &ParsedField) -> TokenStream {
    let (
        ParsedStruct {
            ident: owner,
            on_server,
            ..
        },
        ParsedField { name, value, .. },
    ) = (input, field);
    // FNV-1a, since a const parameter cannot be a text.
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    let published = quote!(impl #root::__private::HasField<#hash, #value> for #owner {});
    let Some(Counterpart::Type(other)) = &field.marks.counterpart else {
        return published;
    };

    let (other_text, value_text) = (
        text_of(other),
        text_of(value).replace('{', "{{").replace('}', "}}"),
    );
    let (side, other_side) = if *on_server {
        ("server", "client")
    } else {
        ("client", "server")
    };
    let missing = format!("the counterpart `{other_text}` has no synchronized field `{name}`");
    let add = format!(
        "add `#[sync] {name}: {value_text}` to `{other_text}`, or name another counterpart"
    );
    let differs = format!(
        "`{name}` is `{value_text}` here, but `{{Self}}` in the counterpart `{other_text}`"
    );
    let align = format!("give `{name}` the same type on both sides");
    let same_side = format!(
        "the counterpart of `{name}` is on the {side} too: name a struct marked `#[sync({other_side})]`"
    );
    let unlike = format!(
        "`{name}` is marked otherwise in `{other_text}`: give it `list` and `lazy` on both sides or on neither"
    );
    let (list, lazy) = (field.marks.list, field.marks.lazy);

    let span = field.ident.span();
    let other = respan(quote!(#other), span);
    let checks = quote_spanned! {span=>
        #[allow(dead_code)]
        fn compare() {
            let found = field_of::<#other, _>();
            same_type(found);
        }
        ::core::assert!(<#other as #root::Synced>::ON_SERVER != #on_server, #same_side);
        ::core::assert!(
            #root::__private::marked_alike(<#other as #root::Synced>::MARKS, #name, #list, #lazy),
            #unlike
        );
    };
    quote! {
        #published

        const _: () = {
            #[diagnostic::on_unimplemented(message = #missing, label = #add)]
            trait HasTheField<Value> {}
            #[diagnostic::do_not_recommend]
            impl<Other: #root::__private::HasField<#hash, Found>, Found> HasTheField<Found> for Other {}

            #[diagnostic::on_unimplemented(message = #differs, label = #align)]
            trait HasTheType {}
            #[diagnostic::do_not_recommend]
            impl HasTheType for #value {}

            fn field_of<Other: HasTheField<Found>, Found>() -> ::core::marker::PhantomData<Found> {
                ::core::marker::PhantomData
            }
            fn same_type<Found: HasTheType>(_: ::core::marker::PhantomData<Found>) {}
            #checks
        };
    }
}

/// Makes errors about `tokens` point at `span`.
fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|mut token| {
        token.set_span(token.span().located_at(span));
        token
    });
    moved.collect()
}
