//! The passwords of sudo and of etcd. They stay in memory, and a wrong one is not tried again.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};

use crate::model::Masker;

pub static SUDO: Password = Password::new(PASSWORD_VARIABLES[0], Duration::MAX);
/// A member without quorum never answers a login, and must not make the others look silent. etcd locks no account.
pub static ETCD: Password = Password::new(PASSWORD_VARIABLES[1], Duration::from_millis(500));

/// No program that rollwright starts inherits these.
pub const PASSWORD_VARIABLES: [&str; 2] = ["ROLLWRIGHT_SUDO_PASSWORD", "ROLLWRIGHT_ETCD_PASSWORD"];

static MASKERS: Mutex<Vec<Masker>> = Mutex::new(Vec::new());

/// Has `masker` hide the passwords, also one that is typed later.
pub fn mask_passwords(masker: &Masker) {
    let mut maskers = locked(&MASKERS);
    maskers.push(masker.clone());
    for secret in [&SUDO, &ETCD].into_iter().filter_map(Password::known) {
        masker.add(secret.expose_secret());
    }
}

pub struct Password {
    pub variable: &'static str,
    /// How long a try waits for the verdict on another.
    longest_wait: Duration,
    state: Mutex<State>,
    /// It is held for a question, and for a try while the password has not been accepted anywhere.
    one_at_a_time: tokio::sync::Mutex<()>,
}

struct State {
    typed: Option<SecretString>,
    was_asked: bool,
    was_accepted: bool,
    refused_by: BTreeSet<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum NoPassword {
    #[error("it needs a password, and {0} is not set")]
    Missing(&'static str),
    #[error("the password has a line break; correct {0}")]
    Unusable(&'static str),
    #[error("the password was refused at {0}, and is not tried again")]
    Refused(String),
}

/// One try of a password. It is dropped without a verdict if the link is lost.
pub struct Try<'p> {
    pub secret: SecretString,
    password: &'p Password,
    place: String,
    _alone: Option<tokio::sync::MutexGuard<'p, ()>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Password {
    const fn new(variable: &'static str, longest_wait: Duration) -> Self {
        Self {
            variable,
            longest_wait,
            state: Mutex::new(State {
                typed: None,
                was_asked: false,
                was_accepted: false,
                refused_by: BTreeSet::new(),
            }),
            one_at_a_time: tokio::sync::Mutex::const_new(()),
        }
    }

    pub fn known(&self) -> Option<SecretString> {
        let typed = locked(&self.state).typed.clone();
        typed.or_else(|| {
            let given = std::env::var(self.variable).ok()?;
            // A value that comes from a file often ends with a line break.
            let given = given.trim_end_matches(['\r', '\n']);
            (!given.is_empty()).then(|| given.into())
        })
    }

    /// Asks at most once, and only if the environment does not have the password.
    pub async fn ask(&self, question: String) {
        let _alone = self.one_at_a_time.lock().await;
        if self.known().is_some() || locked(&self.state).was_asked {
            return;
        }
        let Some(_turn) = super::take_turn().await else {
            return;
        };
        locked(&self.state).was_asked = true;
        let typed = tokio::task::spawn_blocking(|| rpassword::prompt_password(question)).await;
        if let Ok(Ok(typed)) = typed
            && !typed.is_empty()
        {
            let maskers = locked(&MASKERS);
            maskers.iter().for_each(|it| it.add(&typed));
            locked(&self.state).typed = Some(typed.into());
        }
    }

    /// Hosts often share one account, which a few wrong passwords lock. So only one `place` gets the
    /// password until it has been accepted, and a refusal there holds for all of them.
    pub async fn try_at(&self, place: &str) -> Result<Try<'_>, NoPassword> {
        let alone = tokio::time::timeout(self.longest_wait, self.one_at_a_time.lock())
            .await
            .ok();
        let secret = self.known().ok_or(NoPassword::Missing(self.variable))?;
        let state = locked(&self.state);
        if secret.expose_secret().contains(['\r', '\n']) {
            return Err(NoPassword::Unusable(self.variable));
        } else if let Some(refuser) = state
            .refused_by
            .get(place)
            .or(state.refused_by.first().filter(|_| !state.was_accepted))
        {
            return Err(NoPassword::Refused(refuser.clone()));
        }
        Ok(Try {
            secret,
            password: self,
            place: place.to_owned(),
            _alone: alone.filter(|_| !state.was_accepted),
        })
    }
}

impl Try<'_> {
    pub fn accepted(self) {
        locked(&self.password.state).was_accepted = true;
    }

    pub fn refused(self) -> NoPassword {
        let mut state = locked(&self.password.state);
        // After a second refusal, it is likely to have been changed everywhere.
        state.was_accepted &= state.refused_by.is_empty();
        state.refused_by.insert(self.place.clone());
        NoPassword::Refused(self.place.clone())
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn typed() -> Password {
        let password = Password::new("UNSET", Duration::MAX);
        locked(&password.state).typed = Some("secret".into());
        password
    }

    #[tokio::test]
    async fn an_unproven_password_goes_to_one_host_whose_refusal_holds_for_all() {
        let password = typed();
        let first = password.try_at("a").await.unwrap();
        assert!(password.try_at("b").now_or_never().is_none());
        first.refused();
        assert!(matches!(
            password.try_at("b").await,
            Err(NoPassword::Refused(place)) if place == "a"
        ));
    }

    #[tokio::test(start_paused = true)]
    async fn a_member_that_never_answers_holds_up_no_other() {
        let password = Password {
            longest_wait: ETCD.longest_wait,
            ..typed()
        };
        let _unanswered = password.try_at("a").await.unwrap();
        assert!(password.try_at("b").await.is_ok());
    }

    #[tokio::test]
    async fn one_host_with_another_password_does_not_shut_out_the_rest_but_two_do() {
        let password = typed();
        password.try_at("a").await.unwrap().accepted();
        password.try_at("b").await.unwrap().refused();
        assert!(password.try_at("b").await.is_err());
        password.try_at("c").await.unwrap().refused();
        assert!(password.try_at("d").await.is_err());
    }
}
