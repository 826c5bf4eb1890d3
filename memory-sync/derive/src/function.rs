//! Generates the type that stands for a function in a schema, and its `call`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, ItemFn, Pat, Result, ReturnType, Type};

use crate::input;
use crate::tokens::{root, text_of};

pub fn expand(mut function: ItemFn) -> Result<TokenStream> {
    let signature = &mut function.sig;
    let ident = signature.ident.clone();
    let refuse = |message: &str| Error::new(ident.span(), message);
    if !signature.generics.params.is_empty()
        || signature.asyncness.is_some()
        || !matches!(signature.output, ReturnType::Default)
    {
        return Err(refuse(
            "a synchronized function cannot be generic or async, or return a value",
        ));
    }
    let mut parameters = signature
        .inputs
        .iter_mut()
        .map(|parameter| match parameter {
            FnArg::Typed(typed) => Ok(typed),
            FnArg::Receiver(_) => Err(refuse(
                "a method cannot be synchronized: make it a free function",
            )),
        });
    let context = match parameters.next().transpose()?.map(|first| &*first.ty) {
        Some(Type::Reference(context)) if context.mutability.is_some() => context.elem.clone(),
        _ => {
            return Err(refuse(
                "the first parameter must be `&mut` a context, which each side passes to `run_calls`",
            ));
        }
    };

    let (mut names, mut types, mut identity) = (Vec::new(), Vec::new(), Vec::new());
    for (place, parameter) in parameters.enumerate() {
        let parameter = parameter?;
        if matches!(*parameter.ty, Type::Reference(_)) {
            return Err(Error::new_spanned(
                &parameter.ty,
                "an argument travels in a packet: take it by value",
            ));
        }
        let approximate = input::options(&parameter.attrs, |option, meta| match option {
            "approximate" => Ok(()),
            _ => Err(meta.error("expected `approximate`")),
        })?;
        parameter.attrs.retain(|attr| !attr.path().is_ident("sync"));
        let name = match &*parameter.pat {
            Pat::Ident(pattern) if pattern.ident != ident => pattern.ident.clone(),
            _ => format_ident!("argument_{place}"),
        };
        if !approximate {
            identity.push(syn::Index::from(place));
        }
        names.push(name);
        types.push(parameter.ty.clone());
    }

    let (root, vis, name) = (root(), &function.vis, ident.unraw().to_string());
    let text = text_of(&quote!((#(#types),*)));
    let doc = format!("Stands for the function `{name}` in a schema.");
    let [server, context_name, arguments] = ["server", "context", "arguments"]
        .map(|name| syn::Ident::new(name, proc_macro2::Span::mixed_site()));
    Ok(quote! {
        #function

        #[doc = #doc]
        #[allow(non_camel_case_types)]
        #vis enum #ident {}

        #[allow(dead_code, clippy::too_many_arguments)]
        impl #ident {
            /// Queues a call on the server and on every client; each side's `run_calls` runs it.
            /// If this tick made the same call before it was replayed, nothing happens.
            pub fn call<Schema>(
                #server: &mut #root::Server<Schema>,
                #(#names: #types),*
            ) -> ::core::result::Result<(), #root::Error> {
                let #arguments = (#(#names,)*);
                #root::__private::call(#server, #name, &(#(&#arguments.#identity,)*), &#arguments)
            }
        }

        impl<Side> #root::Schema<Side> for #ident {
            fn __declare(declared: &mut #root::__private::Declared) {
                declared.add_function(#root::__private::Function::new::<#context, (#(#types,)*)>(
                    #name,
                    #text,
                    |#context_name, (#(#names,)*)| #ident(#context_name, #(#names),*),
                ));
            }
        }
    })
}
