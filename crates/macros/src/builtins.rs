use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Error, FnArg, Ident, ImplItem, ImplItemFn, ItemImpl, LitStr, Pat, PatType, Result, Type};

pub fn expand(mut block: ItemImpl) -> Result<TokenStream> {
    let owner = block.self_ty.clone();
    let mut entries = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            entries.extend(table_entries(&owner, function)?);
        }
    }
    Ok(quote! {
        pub struct #owner;

        // Guest signatures decide the names and the number of parameters.
        #[allow(non_snake_case, clippy::too_many_arguments)]
        #block

        impl #owner {
            pub const BUILTINS: &'static [::creole_vm::Builtin] = &[#(#entries),*];
        }
    })
}

fn take_attributes(attributes: &mut Vec<Attribute>, name: &str) -> Vec<Attribute> {
    attributes.extract_if(.., |attribute| attribute.path().is_ident(name)).collect()
}

fn guest_name(name: &Ident) -> String {
    let name = name.unraw().to_string();
    if name.starts_with("__") || name.ends_with("__") {
        name
    } else {
        name.strip_suffix('_').unwrap_or(name.trim_start_matches('_')).to_owned()
    }
}

enum Role {
    Context,
    Rest,
    Keywords,
    Single { named: bool, default: Option<TokenStream> },
}

fn spelling(parameter: &PatType) -> String {
    parameter.ty.to_token_stream().to_string().replace(' ', "")
}

fn role(parameter: &mut PatType) -> Result<Role> {
    let named = !take_attributes(&mut parameter.attrs, "named").is_empty();
    let default = take_attributes(&mut parameter.attrs, "default").first().map(Attribute::parse_args).transpose()?;
    Ok(match spelling(parameter).as_str() {
        "&mutCx" | "&Cx" => Role::Context,
        "&[Value]" => Role::Rest,
        "Keywords" => Role::Keywords,
        _ => Role::Single { named, default },
    })
}

/// One entry for each of the function's names. Arguments arrive in the order of the `Signature`: single
/// parameters, then the keywords, then the rest.
fn table_entries(owner: &Type, function: &mut ImplItemFn) -> Result<Vec<TokenStream>> {
    let mut parameters = Vec::new();
    for input in &mut function.sig.inputs {
        let FnArg::Typed(parameter) = input else { return Err(Error::new_spanned(input, "name the receiver `this`")) };
        parameters.push((role(parameter)?, parameter.clone()));
    }
    let singles = parameters.iter().filter(|(role, _)| matches!(role, Role::Single { .. })).count();
    let keywords = parameters.iter().any(|(role, _)| matches!(role, Role::Keywords));
    let rest = parameters.iter().any(|(role, _)| matches!(role, Role::Rest));
    let rest_start = singles + usize::from(keywords);

    let (mut described, mut conversions, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    let mut exact_conversions = Vec::new();
    for (role, PatType { pat, ty, .. }) in &parameters {
        arguments.push(match role {
            Role::Context => quote!(cx),
            Role::Rest => quote!(&arguments[#rest_start..]),
            Role::Keywords => quote!(::creole_vm::Keywords::from_slot(&arguments[#singles])),
            Role::Single { named, default } => {
                let index = described.len();
                let name = if let Pat::Ident(pattern) = &**pat { guest_name(&pattern.ident) } else { String::new() };
                let (local, from_arg) = (format_ident!("argument{index}"), quote!(<#ty as ::creole_vm::FromArg>));
                let converted = quote!(#from_arg::from_arg(cx, &arguments[#index], #index)?);
                conversions.push(match default {
                    Some(default) => quote! {
                        let #local: #ty = if arguments[#index].is_unset() { #default } else { #converted };
                    },
                    None => quote!(let #local = #converted;),
                });
                let missing = default.clone().unwrap_or_else(|| quote!(#from_arg::exactly(::creole_vm::MISSING)?));
                exact_conversions.push(quote! {
                let #local: #ty = match arguments.get(#index) {
                Some(given) => #from_arg::exactly(given)?,
                None => #missing,
                };
                });
                let optional = if default.is_some() { quote!(true) } else { quote!(#from_arg::OPTIONAL) };
                described.push(quote!(::creole_vm::BuiltinParameter {
                    name: #name, optional: #optional, named_only: #named, by_reference: #from_arg::BY_REFERENCE,
                    nullable: #from_arg::OPTIONAL,
                }));
                quote!(#local)
            }
        });
    }

    let rust_name = function.sig.ident.clone();
    let names = take_attributes(&mut function.attrs, "name");
    let mut names = names.iter().map(|name| Ok(name.parse_args::<LitStr>()?.value())).collect::<Result<Vec<_>>>()?;
    if names.is_empty() {
        names.push(guest_name(&rust_name));
    }
    let intrinsic = match take_attributes(&mut function.attrs, "intrinsic").first() {
        Some(attribute) => attribute.parse_args::<Ident>().map(|kind| quote!(Some(::creole_vm::Intrinsic::#kind)))?,
        None => quote!(None),
    };
    let rest_by_reference = !take_attributes(&mut function.attrs, "rest_by_reference").is_empty();
    let is_single = |role: &Role| matches!(role, Role::Single { named: false, .. });
    let reads_only = |(role, parameter): &(Role, PatType)| is_single(role) || spelling(parameter) == "&Cx";
    let quick = match take_attributes(&mut function.attrs, "quick").first() {
        Some(attribute) => Some(attribute.parse_args::<TokenStream>()?),
        None => parameters.iter().all(reads_only).then(|| {
            quote!(|cx, arguments| {
            let _ = &cx;
            arguments.get(#singles).is_none().then_some(())?;
            #(#exact_conversions)*
            ::creole_vm::IntoOutcome::into_outcome(#owner::#rust_name(#(#arguments),*)).ok()
            })
        }),
    };
    let quick = quick.map_or(quote!(None), |work| {
        quote!(Some({
        extern "C" fn quick(cx: &mut ::creole_vm::Cx, arguments: ::creole_vm::Lent<'_>) -> ::creole_vm::Answer {
        arguments.answer(cx, #work)
        }
        quick
        }))
    });
    let entry = |name| {
        quote!(::creole_vm::Builtin {
            name: #name,
            parameters: &[#(#described),*],
            takes_rest: #rest,
            rest_by_reference: #rest_by_reference,
            takes_keywords: #keywords,
            intrinsic: #intrinsic,
            quick: #quick,
            run: |cx, arguments| {
                let _ = (&cx, arguments);
                #(#conversions)*
                ::creole_vm::IntoOutcome::into_outcome(#owner::#rust_name(#(#arguments),*))
            },
        })
    };
    Ok(names.iter().map(entry).collect())
}
