use std::thread::sleep;
use std::time::{Duration, Instant};

/// A try with less time than this would only time out.
const SHORTEST_TRY: Duration = Duration::from_secs(1);

/// One limit of time for several steps, so that a call can answer before the host stops it.
#[derive(Clone, Copy, Debug)]
pub struct Deadline(Instant);

impl Deadline {
    /// The deadline that is `time` from now.
    pub fn after(time: Duration) -> Self {
        Self(Instant::now() + time)
    }

    /// The time that is left, or zero.
    pub fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    /// Yields at once, and again after each of `pauses`, for as long as that leaves a second for the try.
    pub fn tries(self, pauses: impl IntoIterator<Item = Duration>) -> impl Iterator<Item = ()> {
        let pauses = [Duration::ZERO].into_iter().chain(pauses);
        pauses.take_while(move |pause| self.left().saturating_sub(*pause) > SHORTEST_TRY).map(sleep)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn tries_end_with_the_pauses_or_before_one_that_would_pass_the_deadline() {
        assert_eq!(Deadline::after(HOUR).tries([Duration::ZERO; 2]).count(), 3);
        assert_eq!(Deadline::after(HOUR).tries([Duration::ZERO, HOUR, Duration::ZERO]).count(), 2);
    }

    #[test]
    fn a_deadline_that_has_passed_leaves_no_time_and_no_try() {
        let passed = Deadline::after(Duration::ZERO);
        assert_eq!((passed.left(), passed.tries([Duration::ZERO]).count()), (Duration::ZERO, 0));
    }
}
