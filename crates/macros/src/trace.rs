use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, Result};

fn arm(path: TokenStream, fields: &Fields) -> TokenStream {
    let members = fields.members();
    let bindings: Vec<_> = (0..fields.len()).map(|index| format_ident!("field{index}")).collect();
    quote!(#path { #(#members: #bindings),* } => { #(::creole_heap::Trace::trace(#bindings, _tracer);)* })
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let arms = match &input.data {
        Data::Struct(data) => vec![arm(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| (&variant.ident, &variant.fields));
            variants.map(|(name, fields)| arm(quote!(Self::#name), fields)).collect()
        }
        Data::Union(_) => return Err(Error::new_spanned(input, "a union cannot be traced")),
    };
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        // SAFETY: each field is traced once.
        unsafe impl #generics ::creole_heap::Trace for #name #arguments #bounds {
            fn trace(&self, _tracer: &mut ::creole_heap::Tracer<'_>) {
                match self { #(#arms)* }
            }
        }
    })
}
