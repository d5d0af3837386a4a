//! Holds the lock in the backup store too, on a platform whose hosts may all be replaced at once.

use super::{Halt, Run};
use crate::model::StepPath;
use crate::platform::kops::anchor::{Anchor, AnchorError};

impl Run {
    fn anchor(&self) -> Option<Result<Anchor<'_>, AnchorError>> {
        Some(self.platform.deployment()?.anchor(self.lock.owner()))
    }

    /// Before the hosts are locked.
    pub async fn look_at_anchor(&self) -> Result<(), Halt> {
        match self.anchor().filter(|_| !self.lock.takes_over()) {
            Some(Ok(anchor)) => match anchor.look().await {
                Err(held @ AnchorError::Held { .. }) => Err(Halt::Refused(held.to_string())),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// After that, since only the hosts can tell that a run is too alive to be taken over.
    pub async fn take_anchor(&self) -> Result<(), Halt> {
        let Some(anchor) = self.anchor() else {
            return Ok(());
        };
        let taken = async { anchor?.take(self.lock.takes_over()).await }.await;
        self.anchored.set(taken.is_ok());
        match taken {
            Ok(()) => Ok(()),
            Err(AnchorError::Unusable(why)) => self.note(
                &StepPath::default(),
                format!("the lock is held on the hosts alone, and lapses while all are being replaced: {why}"),
            ),
            Err(held) => Err(Halt::Refused(held.to_string())),
        }
    }

    /// True if the store vouches for the lock.
    pub async fn confirm_anchor(&self) -> Result<bool, Halt> {
        match self.anchor().filter(|_| self.anchored.get()) {
            Some(Ok(anchor)) => match anchor.confirm().await {
                Err(held @ AnchorError::Held { .. }) => Err(Halt::Refused(held.to_string())),
                confirmed => Ok(confirmed.is_ok()),
            },
            _ => Ok(false),
        }
    }

    /// False if it is still there.
    pub async fn free_anchor(&self) -> bool {
        match self.anchor().filter(|_| self.anchored.get()) {
            Some(Ok(anchor)) => anchor.free().await.is_ok(),
            _ => true,
        }
    }
}
