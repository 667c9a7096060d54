//! Opening a connection: to checked addresses only, and within the time that its request allows.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use hermes_wasm_policy::address::Reach;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::{Semaphore, watch};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tower_service::Service;

use super::sender::Timeouts;

/// The system's resolver blocks, so each look-up holds a thread.
static LOOKUPS: Semaphore = Semaphore::const_new(16);

/// A host name has no address.
#[derive(Debug, thiserror::Error)]
#[error("the host name has no address")]
pub(super) struct LookupFailed;

/// Resolves once for each connection. The connector dials what this returns, and nothing else.
pub(super) struct CheckedResolver(pub Reach);

impl Resolve for CheckedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = self.0;
        Box::pin(async move {
            let turn = LOOKUPS.acquire().await?;
            let answer = spawn_blocking(move || {
                let _turn = turn;
                (name.as_str(), 0).to_socket_addrs()
            });
            let plan = reach.plan(answer.await?.map_err(|_| LookupFailed)?.map(|address| address.ip()))?;
            Ok(Box::new(plan.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

/// What a request shares with the connection that is opened for it.
#[derive(Clone)]
struct Attempt {
    timeouts: Timeouts,
    is_connecting: watch::Sender<bool>,
}

tokio::task_local! {
    // reqwest has a connect timeout for each client, and `wasi:http` one for each request.
    static ATTEMPT: Attempt;
}

/// Awaits a request, or gives `None` once its response is overdue. That clock stands while it connects, so a request
/// that was never sent always ends in an error of the connection's own.
pub(super) async fn within<T>(timeouts: Timeouts, request: impl Future<Output = T>) -> Option<T> {
    let (is_connecting, mut changes) = watch::channel(false);
    let mut request = pin!(ATTEMPT.scope(Attempt { timeouts, is_connecting }, request));
    loop {
        let is_connecting = *changes.borrow_and_update();
        tokio::select! {
            biased;
            outcome = &mut request => return Some(outcome),
            Ok(()) = changes.changed() => {}
            () = sleep(timeouts.first_byte), if !is_connecting => return None,
        }
    }
}

/// Wraps reqwest's connector, which is first called from the task of the request that needs it.
#[derive(Clone)]
pub(super) struct TimedConnect<S>(pub S);

impl<S, Target> Service<Target> for TimedConnect<S>
where
    S: Service<Target, Error: From<io::Error>, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<S::Response, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, target: Target) -> Self::Future {
        let (attempt, connecting) = (ATTEMPT.try_get(), self.0.call(target));
        Box::pin(async move {
            let attempt = attempt.map_err(io::Error::other)?;
            attempt.is_connecting.send_replace(true);
            let outcome = timeout(attempt.timeouts.connect, connecting).await;
            attempt.is_connecting.send_replace(false);
            outcome.map_err(io::Error::from)?
        })
    }
}
