//! The task that reads one link: as a stream, or by long polls where streams do not get through.

use std::time::{Duration, Instant, SystemTime};

use hermes_plugin::http::{Chunk, Request, Response};
use hermes_plugin::state::MEMORY;
use hermes_plugin::{Result, inject, log, tasks};

use super::courier::{ChatLeft, Courier};
use super::inbox::{self, Inbox};
use super::links::{Link, LinkId};
use super::{server, trusted_issuers};
use crate::protocol::backoff::Backoff;
use crate::protocol::signal::{Frame, Refusal, Signal};
use crate::protocol::sse::Parser;

const TASK: &str = "listen";

/// Servers send a keep-alive every 15 seconds.
const LONGEST_SILENCE: Duration = Duration::from_secs(90);
/// A stream that lasts this long has worked.
const HEALTHY: Duration = Duration::from_secs(10);
const POLL_WAIT: Duration = Duration::from_secs(25);
const SHORTEST_EMPTY_POLL: Duration = Duration::from_secs(1);
/// How long polls stand in before a stream is tried again.
const POLLING_SPELL: Duration = Duration::from_secs(600);
/// Each poll hands out again what is unacknowledged, and the tenth time kills it. So polls wait for the chat.
const LONGEST_POLL_DELAY: Duration = Duration::from_secs(600);
/// How many chunks that have arrived already are read before a turn starts, so that a backlog shares one.
const READ_AHEAD: usize = 100;

/// Listens on a link that is new.
pub fn restart(link: &Link) -> Result<()> {
    let id = link.id();
    tasks::cancel(TASK, &id.0);
    MEMORY.delete(&running_key(&id))?;
    resume(link)
}

/// Listens on a link, unless this process does so already or there is nothing left to do.
pub fn resume(link: &Link) -> Result<()> {
    let id = link.id();
    // Spawning a run that is under way would have it run once more, and take back a stream that it had lost.
    if is_running(&id)? || (link.ended && inbox::count(&id)? == 0) {
        return Ok(());
    }
    // The newest reader of a stream displaces the one before, so another process's chats are left alone.
    if inject::reachable(&link.chat)
        && MEMORY.insert(&running_key(&id), &SystemTime::now())?
        && let Err(error) = tasks::spawn(TASK, &id.0)
    {
        MEMORY.delete(&running_key(&id))?;
        return Err(error.into());
    }
    Ok(())
}

pub fn is_running(id: &LinkId) -> Result<bool> {
    Ok(MEMORY.get::<SystemTime>(&running_key(id))?.is_some())
}

pub fn run(id: &LinkId) -> Result<()> {
    let own_mark = MEMORY.get::<SystemTime>(&running_key(id))?;
    if let Some(link) = id.load()? {
        let courier = Courier::new(Inbox::open(id)?);
        match (Listener { link, courier, backoff: Backoff::NETWORK, hurried: false }).listen() {
            Err(error) if error.is::<ChatLeft>() => {}
            outcome => outcome?,
        }
    }
    // A run that has just been cancelled can still get here, after its successor has been marked.
    MEMORY.update(&running_key(id), |mark| Ok(mark.take_if(|since| Some(*since) == own_mark))).map(drop)
}

fn running_key(id: &LinkId) -> String {
    format!("listening/{id}")
}

struct Listener {
    link: Link,
    courier: Courier,
    backoff: Backoff,
    /// Whether it has reconnected without a pause since a connection last worked.
    hurried: bool,
}

impl Listener {
    fn listen(mut self) -> Result<()> {
        let mut stream_again = Instant::now();
        while !self.link.ended {
            if !trusted_issuers()?.contains(&self.link.issuer) {
                log::warning(format_args!("stopped listening to {}: it is not in `issuers`", self.link.issuer));
                return Ok(());
            }
            let signal = if Instant::now() < stream_again { self.poll(POLL_WAIT)? } else { self.stream()? };
            match signal {
                Signal::Reconnect if !self.hurried => self.hurried = true,
                Signal::Reconnect => self.courier.rest(&self.link, self.backoff.pause())?,
                Signal::Retry(at_least) => self.courier.rest(&self.link, self.backoff.pause().max(at_least))?,
                Signal::FallBack => stream_again = Instant::now() + POLLING_SPELL,
                Signal::Gone => self.link.change(|link| link.ended = true)?,
                // The new listener takes over what is held.
                Signal::Replaced => return Ok(()),
                Signal::Outdated => {
                    log::warning(format_args!("{} wants a newer version of this plugin", self.link.issuer));
                    break;
                }
            }
        }
        // A subscription for one message ends as soon as that is sent, and its turn is still to come.
        self.courier.drain(&self.link, Duration::MAX)
    }

    fn stream(&mut self) -> Result<Signal> {
        let is_stream = |kind: &str| kind.to_ascii_lowercase().starts_with("text/event-stream");
        Ok(match send(server::stream(&self.link)) {
            Some(Ok(response)) if response.header("content-type").is_some_and(is_stream) => {
                let opened = Instant::now();
                let signal = self.read(response)?;
                if opened.elapsed() >= HEALTHY {
                    self.worked();
                }
                signal
            }
            Some(Ok(_) | Err(Refusal { status: 400 | 405 | 406 | 415, .. })) => Signal::FallBack,
            // A proxy may be refusing streams. A poll tells whether the link itself is at fault.
            Some(Err(Refusal { status: 401 | 403 | 404, .. })) => match self.poll(Duration::ZERO)? {
                last @ (Signal::Gone | Signal::Replaced | Signal::Outdated) => last,
                _ => Signal::FallBack,
            },
            Some(Err(refusal)) => refusal.signal(),
            None => Signal::FAILED,
        })
    }

    fn read(&mut self, mut response: Response) -> Result<Signal> {
        let mut parser = Parser::default();
        let mut heard = Instant::now();
        let mut read_ahead = 0;
        loop {
            let patience = if read_ahead > 0 {
                read_ahead -= 1;
                Duration::ZERO
            } else {
                read_ahead = READ_AHEAD;
                self.courier.attend(&self.link)?.min(LONGEST_SILENCE.saturating_sub(heard.elapsed()))
            };
            match response.chunk(patience) {
                Ok(Chunk::Data(bytes)) => {
                    heard = Instant::now();
                    for event in parser.feed(&bytes) {
                        let Some(frame) = Frame::parse(&event.name, &event.data, &self.link.issuer) else { continue };
                        if let Some(signal) = self.take(frame)? {
                            return Ok(signal);
                        }
                    }
                }
                Ok(Chunk::Quiet) if heard.elapsed() < LONGEST_SILENCE => read_ahead = 0,
                Ok(Chunk::End) => return Ok(Signal::Reconnect),
                Ok(Chunk::Quiet) | Err(_) => return Ok(Signal::FAILED),
            }
        }
    }

    fn poll(&mut self, wait: Duration) -> Result<Signal> {
        let asked = Instant::now();
        let answer = match send(server::poll(&self.link, wait)) {
            Some(Ok(response)) => response.text().unwrap_or_default(),
            Some(Err(refusal)) => return Ok(refusal.signal()),
            None => return Ok(Signal::FAILED),
        };
        let Some(frames) = Frame::all_in(&answer, &self.link.issuer) else { return Ok(Signal::FAILED) };
        for frame in frames {
            self.take(frame)?;
        }
        let empty = self.courier.inbox.waiting() == 0;
        self.courier.drain(&self.link, LONGEST_POLL_DELAY)?;
        if empty {
            self.courier.rest(&self.link, SHORTEST_EMPTY_POLL.saturating_sub(asked.elapsed()))?;
        }
        self.worked();
        Ok(Signal::Reconnect)
    }

    /// Gives a signal if the frame ends its stream.
    fn take(&mut self, frame: Frame) -> Result<Option<Signal>> {
        match frame {
            Frame::Delivery(delivery) => {
                if self.courier.inbox.accept(delivery)? {
                    self.worked();
                }
                Ok(None)
            }
            Frame::Rotate(url) => self.link.change(|link| link.url = url).map(|()| Some(Signal::Reconnect)),
            Frame::Closed(signal) => Ok(Some(signal)),
        }
    }

    fn worked(&mut self) {
        (self.backoff, self.hurried) = (Backoff::NETWORK, false);
    }
}

fn send(request: Request) -> Option<Result<Response, Refusal>> {
    request.send().inspect_err(|error| log::debug(format_args!("will try again: {error}"))).ok().map(server::accepted)
}
