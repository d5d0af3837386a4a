//! Logs in with a user's password whenever etcd asks for that, and repeats the call that it refused.
//!
//! The client crate would log in as it connects. That needs a quorum, and a member without one must
//! still be asked for its status.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use hyper::body::Bytes;
use hyper::header::{HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Request, Response};
use secrecy::{ExposeSecret, SecretString};
use tonic::body::Body;
use tonic::transport::Channel;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use crate::cluster::Endpoint;
use crate::model::quote;
use crate::model::text::one_line;
use crate::ports::{EtcdError, Rejection};
use crate::prompt::{self, NoPassword};

/// A token may expire, or a change of users may void it, between the login and the call.
const MOST_LOGINS: usize = 2;

/// A user's name, and the client port by which etcd clusters on the same hosts differ.
type Account = (String, Option<u16>);

/// A learner takes no login, but it does take the token that another member has given.
static NEWEST_TOKENS: Mutex<BTreeMap<Account, HeaderValue>> = Mutex::new(BTreeMap::new());

/// The shell function `logged_in`, which runs etcdctl as `user`. It holds the password.
pub fn etcdctl_function(user: Option<&str>) -> SecretString {
    let login = user.zip(prompt::ETCD.known());
    let login = login.map_or_else(String::new, |(user, password)| {
        format!("{user}:{}", password.expose_secret())
    });
    format!("login={}\n{}", quote(&login), include_str!("etcdctl.sh")).into()
}

struct Login {
    account: Account,
    place: String,
    channel: Channel,
    /// It lasts only as long as the connection. A restored cluster would never answer a token of the old one.
    token: Mutex<Option<HeaderValue>>,
    renewing: tokio::sync::Mutex<()>,
}

pub(super) fn logging_in(
    channel: Channel,
    user: &str,
    endpoint: &Endpoint,
) -> etcd_client::Channel {
    let login = Arc::new(Login {
        account: (user.to_owned(), endpoint.port()),
        place: endpoint.to_string(),
        channel,
        token: Mutex::default(),
        renewing: tokio::sync::Mutex::default(),
    });
    let service = tower::service_fn(move |request| login.clone().call(request));
    etcd_client::Channel::Custom(BoxCloneSyncService::new(service))
}

impl Login {
    fn token(&self) -> Option<HeaderValue> {
        self.token
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// etcd has done nothing for a call that it refuses in this way, so a change is safe to repeat too.
    async fn call(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        let mut logins = 0;
        loop {
            let token = self.token();
            let (response, error) = self.send(head.clone(), body.clone(), token.clone()).await?;
            // Without a token, etcd takes the name in the client certificate for the user.
            let needs_login = error.is_some_and(|it| {
                it.is(Rejection::StaleToken) || it.is_unauthorised() && token.is_none()
            });
            if !needs_login || logins == MOST_LOGINS {
                return Ok(response);
            }
            self.renew(token).await?;
            logins += 1;
        }
    }

    /// It also returns the error, if that came in place of the first message.
    async fn send(
        &self,
        head: Parts,
        body: Bytes,
        token: Option<HeaderValue>,
    ) -> Result<(Response<Body>, Option<EtcdError>), BoxError> {
        let mut request = Request::from_parts(head, Body::new(Full::new(body)));
        request
            .headers_mut()
            .extend(token.map(|it| (hyper::header::HeaderName::from_static("token"), it)));
        let (head, mut body) = self.channel.clone().oneshot(request).await?.into_parts();
        // With TLS, etcd sends the headers first and the error after them.
        let first = body.frame().await.transpose()?;
        let trailers = first.as_ref().and_then(|it| it.trailers_ref());
        let error = error_in(trailers.unwrap_or(&head.headers));
        let frames = stream::iter(first.map(Ok)).chain(BodyStream::new(body));
        Ok((
            Response::from_parts(head, Body::new(StreamBody::new(frames))),
            error,
        ))
    }

    /// Calls that are refused at the same time share one login.
    async fn renew(&self, refused: Option<HeaderValue>) -> Result<(), EtcdError> {
        let _alone = self.renewing.lock().await;
        if self.token() != refused {
            return Ok(());
        }
        let newest = || NEWEST_TOKENS.lock().unwrap_or_else(PoisonError::into_inner);
        let token = match self.authenticate().await {
            Err(error) if error.is(Rejection::IsALearner) => {
                newest().get(&self.account).cloned().ok_or(error)?
            }
            token => {
                let token = token?;
                newest().insert(self.account.clone(), token.clone());
                token
            }
        };
        *self.token.lock().unwrap_or_else(PoisonError::into_inner) = Some(token);
        Ok(())
    }

    async fn authenticate(&self) -> Result<HeaderValue, EtcdError> {
        let (user, _) = &self.account;
        let unusable = |why: NoPassword| {
            EtcdError::Access(format!(
                "the etcd user {} cannot log in: {why}; check `user` in the cluster file, and put its password into {} or type it on a terminal",
                one_line(user),
                prompt::ETCD.variable
            ))
        };
        let password = prompt::ETCD.try_at(&self.place).await.map_err(unusable)?;
        let client = etcd_client::Client::from_channel(
            etcd_client::Channel::Tonic(self.channel.clone()),
            None,
        )
        .await?;
        let mut auth = client.auth_client();
        let login = auth.authenticate(user.clone(), password.secret.expose_secret().to_owned());
        match super::client::within(super::client::CALL_TIMEOUT, login).await {
            Err(error) if error.is(Rejection::LoginFailed) => Err(unusable(password.refused())),
            Err(error) => Err(error),
            Ok(response) => {
                password.accepted();
                let token = HeaderValue::from_str(response.token());
                let mut token =
                    token.map_err(|_| EtcdError::rejected("its token is unreadable"))?;
                token.set_sensitive(true);
                Ok(token)
            }
        }
    }
}

fn error_in(headers: &HeaderMap) -> Option<EtcdError> {
    let status =
        tonic::Status::from_header_map(headers).filter(|it| it.code() != tonic::Code::Ok)?;
    Some(etcd_client::Error::GRpcStatus(status).into())
}
