//! Offers `wasi:http` to guests.

use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi_http::p2::bindings::LinkOptions;
use wasmtime_wasi_http::p2::bindings::http::outgoing_handler::Host;
use wasmtime_wasi_http::p2::bindings::http::types::{self, OutgoingRequest};
use wasmtime_wasi_http::{RequestOptions, WasiHttp, WasiHttpView};

type Arguments = (Resource<OutgoingRequest>, Option<Resource<RequestOptions>>);

/// wasmtime-wasi-http 48's own `handle` takes over a request's options and never frees them, so an instance would run
/// out of handles after some thousand requests. This one frees them.
pub(crate) fn add_to_linker<T: WasiHttpView + 'static>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    types::add_to_linker::<T, WasiHttp>(linker, &LinkOptions::default().into(), T::http)?;
    // The linker gives this to a guest that imports any 0.2 version.
    let mut handler = linker.instance("wasi:http/outgoing-handler@0.2.0")?;
    handler.func_wrap("handle", |mut store: StoreContextMut<'_, T>, (request, options): Arguments| {
        let mut http = store.data_mut().http();
        let outcome = http.handle(request, options.as_ref().map(|owned| Resource::new_borrow(owned.rep())));
        options.map(|owned| http.table.delete(owned)).transpose()?;
        Ok((match outcome {
            Ok(response) => Ok(response),
            Err(error) => Err(error.downcast()?),
        },))
    })
}
