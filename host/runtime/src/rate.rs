//! Counts within a period of time.

use std::time::{Duration, Instant};

pub(crate) const MINUTE: Duration = Duration::from_secs(60);

/// A sum that starts again each `period`.
pub(crate) struct Window<T> {
    period: Duration,
    start: Instant,
    sum: T,
}

impl<T: Default> Window<T> {
    pub(crate) fn new(period: Duration) -> Self {
        Self { period, start: Instant::now(), sum: T::default() }
    }

    /// The sum of the period that is running.
    pub(crate) fn sum(&mut self) -> &mut T {
        if self.start.elapsed() >= self.period {
            *self = Self::new(self.period);
        }
        &mut self.sum
    }
}
