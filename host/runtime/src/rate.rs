//! Counts within a period of time.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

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

    /// What is left of the period.
    pub(crate) fn rest(&self) -> Duration {
        self.period.saturating_sub(self.start.elapsed())
    }

    /// The sum of the period that is running.
    pub(crate) fn sum(&mut self) -> &mut T {
        if self.start.elapsed() >= self.period {
            *self = Self::new(self.period);
        }
        &mut self.sum
    }
}

/// Admits so many things in each period.
pub(crate) struct Limiter {
    most: u32,
    count: Mutex<Window<u32>>,
}

/// Where something falls within its period.
#[derive(PartialEq, Eq)]
pub(crate) enum Admission {
    Within,
    FirstPast,
    Past,
}

impl Limiter {
    pub(crate) fn new(most: u32, period: Duration) -> Self {
        Self { most, count: Mutex::new(Window::new(period)) }
    }

    pub(crate) fn count(&self) -> Admission {
        let mut window = self.count.lock();
        let count = window.sum();
        *count = count.saturating_add(1);
        match count.saturating_sub(self.most) {
            0 => Admission::Within,
            1 => Admission::FirstPast,
            _ => Admission::Past,
        }
    }

    pub(crate) async fn wait_for_room(&self) {
        while self.count() != Admission::Within {
            let rest = self.count.lock().rest();
            tokio::time::sleep(rest).await;
        }
    }
}
