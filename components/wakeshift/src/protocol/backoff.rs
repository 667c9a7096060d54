//! Pauses between tries.

use std::time::Duration;

/// Pauses that double.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    last: Duration,
}

impl Backoff {
    /// For requests to a server.
    pub const NETWORK: Self = Self::new(Duration::from_secs(1), Duration::from_secs(30));
    /// For asking the host whether a chat has become free.
    pub const CHAT: Self = Self::new(Duration::from_millis(25), Duration::from_secs(1));

    const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, last: Duration::ZERO }
    }

    /// The next pause.
    pub fn pause(&mut self) -> Duration {
        self.last = (self.last * 2).clamp(self.first, self.longest);
        self.last
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn network_pauses_double_up_to_thirty_seconds() {
        let mut backoff = super::Backoff::NETWORK;
        assert_eq!([(); 7].map(|()| backoff.pause().as_secs()), [1, 2, 4, 8, 16, 30, 30]);
    }
}
