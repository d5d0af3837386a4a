//! An answer that is slow to get, shared by everyone who asks at about the same time.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::kops::commands::KopsError;

/// A failure is not repeated at once, nor remembered for long.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

pub struct Recent<T> {
    kept: Mutex<Kept<T>>,
    asking: tokio::sync::Mutex<()>,
}

struct Kept<T> {
    /// With when it was asked for, and when it came.
    answer: Option<(Result<T, KopsError>, Instant, Instant)>,
    /// Whatever was asked for before this is out of date.
    changed: Instant,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self {
            kept: Mutex::new(Kept {
                answer: None,
                changed: Instant::now(),
            }),
            asking: tokio::sync::Mutex::default(),
        }
    }
}

impl<T: Clone> Recent<T> {
    fn kept(&self) -> MutexGuard<'_, Kept<T>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An answer is kept at least as long as it took, which spares a cloud API that is throttling.
    pub async fn get(
        &self,
        age: Duration,
        ask: impl Future<Output = Result<T, KopsError>>,
    ) -> Result<T, KopsError> {
        let _one_at_a_time = self.asking.lock().await;
        let usable = {
            let kept = self.kept();
            kept.answer.clone().filter(|(answer, asked, came)| {
                let age = if answer.is_ok() {
                    age
                } else {
                    PAUSE_AFTER_FAILURE
                };
                *asked >= kept.changed && came.elapsed() < age.max(*came - *asked)
            })
        };
        if let Some((answer, ..)) = usable {
            return answer;
        }
        let (asked, answer) = (Instant::now(), ask.await);
        self.kept().answer = Some((answer.clone(), asked, Instant::now()));
        answer
    }

    /// It may be of any age.
    pub fn last<R>(&self, read: impl FnOnce(&T) -> R) -> Option<R> {
        self.kept().answer.as_ref()?.0.as_ref().ok().map(read)
    }

    /// It counts from our last change, or else from our start.
    pub fn unchanged_for(&self) -> Duration {
        self.kept().changed.elapsed()
    }

    pub fn forget(&self) {
        self.kept().changed = Instant::now();
    }
}
