//! Generates the type that stands for a function in a schema, and its `call` and `request`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, FnArg, ItemFn, Pat, Result, ReturnType, Type};

use crate::input;
use crate::tokens::{root, text_of};

/// What `#[function(..)]` says.
#[derive(Default)]
struct FunctionMarks {
    requestable: bool,
    check: Option<Expr>,
}

impl FunctionMarks {
    fn parse(options: TokenStream) -> Result<Self> {
        let mut marks = Self::default();
        input::options(&[syn::parse_quote!(#[sync(#options)])], |option, meta| {
            match option {
                "requestable" => marks.requestable = true,
                "check" => marks.check = Some(meta.value()?.parse()?),
                _ => return Err(meta.error("expected `requestable` or `check`")),
            }
            Ok(())
        })?;
        match &marks.check {
            Some(check) if !marks.requestable => Err(Error::new_spanned(
                check,
                "only a client's request is checked: add `requestable`, or remove `check`",
            )),
            _ => Ok(marks),
        }
    }
}

pub fn expand(options: TokenStream, mut function: ItemFn) -> Result<TokenStream> {
    let marks = FunctionMarks::parse(options)?;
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
    let mut has_sender = false;
    for (place, parameter) in parameters.enumerate() {
        let parameter = parameter?;
        if matches!(*parameter.ty, Type::Reference(_)) {
            return Err(Error::new_spanned(
                &parameter.ty,
                "an argument travels in a packet: take it by value",
            ));
        }
        let marked = input::options(&parameter.attrs, |option, meta| {
            match option {
                "approximate" => {}
                "sender" if place == 0 => has_sender = true,
                "sender" => return Err(meta.error("the sender comes first, after the context")),
                _ => return Err(meta.error("expected `approximate` or `sender`")),
            }
            Ok(())
        })?;
        parameter.attrs.retain(|attr| !attr.path().is_ident("sync"));
        let name = match &*parameter.pat {
            Pat::Ident(pattern) if pattern.ident != ident => pattern.ident.clone(),
            _ => format_ident!("argument_{place}"),
        };
        if !marked {
            identity.push(syn::Index::from(place));
        }
        names.push(name);
        types.push(parameter.ty.clone());
    }

    let (root, vis, name) = (root(), &function.vis, ident.unraw().to_string());
    let text = text_of(&quote!((#(#types),*)));
    let doc = format!("Stands for the function `{name}` in a schema.");
    let [server, client, scene, context_name, arguments] =
        ["server", "client", "scene", "context", "arguments"]
            .map(|name| syn::Ident::new(name, proc_macro2::Span::mixed_site()));

    // The game gives all the arguments but the sender.
    let first = usize::from(has_sender);
    let (given, given_types) = (&names[first..], &types[first..]);
    let sender = has_sender.then(|| quote!(#root::Sender::Server,));
    let request = marks.requestable.then(|| {
        quote! {
            /// Asks the server for a call. If it agrees, the call runs there and on every client,
            /// this one too. If this tick made the same request before it was replayed, it fails
            /// with `AlreadyRequested`, and the first one stands.
            pub fn request<Schema>(
                #client: &mut #root::Client<Schema>,
                #(#given: #given_types),*
            ) -> ::core::result::Result<(), #root::Error> {
                let #arguments = (#(#given,)*);
                #root::__private::request(#client, #name, &#arguments)
            }
        }
    });
    let requestable = marks.requestable.then(|| quote!(.requestable(#has_sender)));
    let check = marks.check.map(|check| {
        let places = (first..names.len()).map(syn::Index::from);
        let lent = quote!(#scene, #client, #(&#arguments.#places),*);
        let body = match &check {
            // A named function may take `&str` for a `String`, or a slice for a `Vec`.
            Expr::Path(path) => quote_spanned!(path.span()=> #path(#lent)),
            closure => quote! {
                ::core::convert::identity::<
                    fn(&#root::Scene, #root::Participant, #(&#given_types),*) -> _
                >(#closure)(#lent)
            },
        };
        quote!(.check::<#root::Scene, (#(#types,)*)>(|#scene, #client, #arguments| #body))
    });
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
                #(#given: #given_types),*
            ) -> ::core::result::Result<(), #root::Error> {
                let #arguments = (#sender #(#given,)*);
                #root::__private::call(#server, #name, &(#(&#arguments.#identity,)*), &#arguments)
            }

            #request
        }

        impl<Side> #root::Schema<Side> for #ident {
            fn __declare(declared: &mut #root::__private::Declared) {
                declared.add_function(#root::__private::Function::new::<#context, (#(#types,)*)>(
                    #name,
                    #text,
                    |#context_name, (#(#names,)*)| #ident(#context_name, #(#names),*),
                ) #requestable #check);
            }
        }
    })
}
