//! Writes the implementation. It only lists the fields; the core's `state/derived/` does the work.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::Index;
use syn::spanned::Spanned;

use crate::input::{Field, Struct};
use crate::root::root;

/// Rapier's types that implement serde's traits, but lose state through them.
const INEXACT: [&str; 10] = [
    "BroadPhaseBvh",
    "ColliderSet",
    "DefaultBroadPhase",
    "ImpulseJointSet",
    "IslandManager",
    "MultibodyJointSet",
    "NarrowPhase",
    "PhysicsWorld",
    "RigidBodySet",
    "SoftBodySet",
];

pub fn expand(input: &Struct) -> TokenStream {
    let Struct { name, fields, .. } = input;
    let root = (input.root.as_ref()).map_or_else(root, ToTokens::to_token_stream);
    let (parameters, arguments, bounds) = input.generics.split_for_impl();

    let types = fields.iter().map(|field| &field.ty);
    let ways = fields.iter().map(way);
    let names = Vec::from_iter(fields.iter().map(|field| &field.name));
    let places = Vec::from_iter((0..fields.len()).map(Index::from));
    let read = quote!(&[#(&(&__ways.#places, &self.#names)),*]);
    let some = quote!(::core::option::Option::Some);
    let write = quote!(&mut [#(&mut (&__ways.#places, #some(&mut self.#names))),*]);
    let shared = fields.iter().filter(|field| !field.is_local);
    let ids = shared.map(|field| &field.id);
    let guards = input.kept_back.iter().map(|field| {
        let span = Span::call_site().located_at(field.span());
        quote_spanned!(span=> __core::derived::Probe::<Self>::NEW.serde().keeps_back::<Self>();)
    });
    let (held, result) = (quote!(__core::Held), quote!(::core::result::Result));

    quote! {
        const _: () = {
            use #root as __core;
            #[allow(unused_imports)]
            use __core::derived::{NotAMemory as _, NotSerialized as _};

            #[automatically_derived]
            impl #parameters #name #arguments #bounds {
                #[allow(clippy::type_complexity, clippy::unused_unit)]
                fn __memory_ways() -> (#(__core::derived::Way<#types>,)*) {
                    #(#guards)*
                    (#(#ways,)*)
                }
            }

            #[automatically_derived]
            impl #parameters __core::Memory for #name #arguments #bounds {
                fn hold(&self) -> #result<#held, __core::Error> {
                    let __ways = Self::__memory_ways();
                    __core::derived::hold(#read)
                }

                fn take(&mut self, __held: &#held) -> #result<(), __core::Error> {
                    __core::Memory::stage(self, __held).map(__core::Staged::commit)
                }

                fn stage<'__take>(
                    &'__take mut self,
                    __held: &'__take #held,
                ) -> #result<__core::Staged<'__take>, __core::Error> {
                    let __ways = Self::__memory_ways();
                    __core::derived::stage(__held, #write)
                }

                fn diff(&self, __left: &#held, __right: &#held) -> #result<__core::Diff, __core::Error> {
                    let __ways = Self::__memory_ways();
                    __core::derived::diff(#read, __left, __right)
                }

                fn motion_of(&self, __held: &#held) -> #result<::core::primitive::u128, __core::Error> {
                    let __ways = Self::__memory_ways();
                    __core::derived::motion_of(#read, __held)
                }

                fn narrow(&mut self, __focus: &__core::Focus, __ticks: ::core::ops::Range<__core::Tick>) {
                    let __ways = Self::__memory_ways();
                    #((__ways.#places.narrow)(&mut self.#names, __focus, __ticks.start..__ticks.end);)*
                }

                fn __is_flat_as(&self, __flat: &mut &[::core::primitive::u8]) -> ::core::primitive::bool {
                    let __ways = Self::__memory_ways();
                    __core::derived::is_flat_as(#read, __flat)
                }

                fn __stage_flat(
                    &mut self,
                    __flat: &mut &[::core::primitive::u8],
                ) -> #result<__core::Staged<'_>, __core::Error> {
                    let __ways = Self::__memory_ways();
                    __core::derived::stage_flat(__flat, #write)
                }
            }

            #[automatically_derived]
            impl #parameters __core::derived::Derived for #name #arguments #bounds {
                const IDS: &'static [&'static ::core::primitive::str] = &[#(#ids),*];
            }
        };
    }
}

/// The expression that finds how a field is held. If there is no way, it fails at the field's type.
fn way(field: &Field) -> TokenStream {
    let Field {
        ty, id, is_local, ..
    } = field;
    let span = Span::call_site().located_at(ty.span());
    let name = quote!(__core::derived::Name { id: #id, is_local: #is_local });
    let sort = quote!(__core::derived::Probe::<#ty>::NEW.sort());
    let sort = match is_inexact(ty.to_token_stream()) {
        true => quote_spanned!(span=> #sort.of_rapier::<#ty>()),
        false => sort,
    };
    match &field.kind {
        Some(kind) => {
            let kind = format!("value<{}>", kind.value());
            quote_spanned!(span=> #sort.way_with_kind::<#ty>(#name, #kind))
        }
        None => quote_spanned!(span=> #sort.way::<#ty>(#name)),
    }
}

fn is_inexact(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => INEXACT.iter().any(|name| word == name),
        TokenTree::Group(group) => is_inexact(group.stream()),
        _ => false,
    })
}
