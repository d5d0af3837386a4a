//! One member's calls, each with a deadline. A client is never shared between members: with
//! several endpoints, an answer would describe whichever one happened to be asked.

use std::sync::Arc;
use std::time::Duration;

use etcd_client::{AlarmAction, AlarmType, GetOptions};
use tokio::sync::Mutex;

use super::dial::{Dialer, Http};
use super::status::Versions;
use super::tls::Credentials;
use crate::cluster::Member;
use crate::model::{Api, KeyHash, MemberId, Minor, Version};
use crate::ports::{Auth, Connection, EtcdError, Rejection};

/// This is for a call that goes through raft. A write that is in flight at a leader change may never be
/// answered, so waiting longer gains nothing.
pub(super) const CALL_TIMEOUT: Duration = Duration::from_secs(8);
/// This is for a call that reads the whole database.
pub(super) const SCAN_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct EtcdClient {
    /// It is `None` for a v2 member, so that no gRPC can reach one.
    grpc: Option<etcd_client::Client>,
    /// It leads to the port that serves HTTP.
    pub(super) dialer: Arc<Dialer>,
    /// The connection on which `/version` is asked for.
    pub(super) http: Arc<Mutex<Option<Http>>>,
    /// Those for the v2 API.
    pub(super) idle: Arc<Mutex<Vec<Http>>>,
}

/// A gRPC call's future is large, so it is kept out of the futures of all its callers.
pub(super) fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, etcd_client::Error>>,
) -> impl Future<Output = Result<T, EtcdError>> {
    let call = Box::pin(call);
    async move {
        Ok(crate::prompt::timeout(limit, call)
            .await
            .ok_or(EtcdError::TimedOut)??)
    }
}

impl EtcdClient {
    /// The caller sets the deadline.
    pub async fn connect(
        connection: Arc<dyn Connection>,
        member: &Member,
        credentials: Option<Arc<Credentials>>,
    ) -> Result<Self, EtcdError> {
        let dialer = Dialer {
            connection,
            endpoint: member.endpoint.clone(),
            credentials,
        };
        let mut http = None;
        let greeting = dialer.get(&mut http, "/version");
        let grpc = match member.api {
            Api::V2 => greeting.await.map(|_| None)?,
            // gRPC would report a rejected certificate as a mere closed connection.
            Api::V3 => match tokio::join!(dialer.grpc(member.user.as_deref()), greeting) {
                (_, Err(error @ EtcdError::Access(_))) => return Err(error),
                (_, Ok(versions)) if Versions::are_of_etcd2(&versions) => {
                    let advice = "it runs etcd 2, which has no v3 API; set `api: v2`";
                    return Err(EtcdError::Access(advice.to_owned()));
                }
                (grpc, _) => Some(grpc?),
            },
        };
        Ok(Self {
            grpc,
            dialer: Arc::new(dialer),
            http: Arc::new(http.into()),
            idle: Arc::default(),
        })
    }

    pub async fn served_certificate(&self) -> Result<Option<String>, EtcdError> {
        tokio::time::timeout(CALL_TIMEOUT, self.dialer.served_certificate())
            .await
            .or(Err(EtcdError::TimedOut))?
    }

    pub fn api(&self) -> Api {
        self.grpc.as_ref().map_or(Api::V2, |_| Api::V3)
    }

    /// `wanted` is what v2 would lack.
    pub(super) fn grpc(&self, wanted: &'static str) -> Result<etcd_client::Client, EtcdError> {
        self.grpc.clone().ok_or(EtcdError::NotInV2(wanted))
    }

    pub fn is_connected(&self) -> bool {
        // HTTP would dial again by itself, and so miss that another etcd has taken over the port.
        self.dialer.connection.is_open() && self.api() == Api::V3 || self.is_same_process()
    }

    /// This needs no call: a process that ends closes its connections.
    pub fn is_same_process(&self) -> bool {
        let is_open = match self.http.try_lock() {
            Ok(http) => http.as_ref().is_some_and(|http| !http.is_closed()),
            Err(_) => true,
        };
        is_open && self.dialer.connection.is_open()
    }

    pub async fn revision(&self) -> Result<i64, EtcdError> {
        if self.api() == Api::V2 {
            return self.v2_index(CALL_TIMEOUT).await;
        }
        let response = within(
            CALL_TIMEOUT,
            self.grpc("revisions")?
                .get("health", Some(GetOptions::new().with_count_only())),
        )
        .await?;
        Ok(response.header().map_or(0, |header| header.revision()))
    }

    pub async fn count_keys(&self, revision: i64) -> Result<u64, EtcdError> {
        self.count_under("", revision).await
    }

    pub(super) async fn count_under(&self, prefix: &str, revision: i64) -> Result<u64, EtcdError> {
        let options = GetOptions::new().with_count_only().with_revision(revision);
        let options = match prefix {
            "" => options.with_all_keys(),
            _ => options.with_prefix(),
        };
        let response = within(
            SCAN_TIMEOUT,
            self.grpc("revisions")?.get(prefix, Some(options)),
        )
        .await?;
        Ok(response.count().try_into().unwrap_or(0))
    }

    pub(super) async fn value(&self, key: &str) -> Result<Option<Vec<u8>>, EtcdError> {
        let Some(mut grpc) = self.grpc.clone() else {
            return self.v2_value(key, CALL_TIMEOUT).await;
        };
        let response = within(CALL_TIMEOUT, grpc.get(key, None)).await?;
        Ok(response.kvs().first().map(|entry| entry.value().to_vec()))
    }

    pub async fn hash(&self, revision: i64) -> Result<(KeyHash, i64), EtcdError> {
        let response = within(SCAN_TIMEOUT, self.grpc("hashes")?.hash_kv(revision)).await?;
        let hash = KeyHash {
            value: response.hash(),
            compacted: response.compact_version(),
        };
        Ok((
            hash,
            response.header().map_or(0, |header| header.revision()),
        ))
    }

    pub async fn raised_alarms(&self) -> Result<Vec<(MemberId, AlarmType)>, EtcdError> {
        let response = within(
            CALL_TIMEOUT,
            self.grpc("alarms")?
                .alarm(AlarmAction::Get, AlarmType::None, None),
        )
        .await?;
        Ok(response
            .alarms()
            .iter()
            .map(|alarm| (MemberId(alarm.member_id()), alarm.alarm()))
            .collect())
    }

    /// It is never asked by AuthStatus. A read shows it only to a certificate whose user lacks the right
    /// to read; a login without a name shows it to all, and fails before it reaches raft.
    pub async fn auth(&self) -> Result<Auth, EtcdError> {
        let mut grpc = self.grpc("v3 authentication")?;
        let release = within(CALL_TIMEOUT, grpc.status()).await?.version().parse();
        // Before 3.2 that login fails either way, and a certificate is no user.
        if release.is_ok_and(|release: Version| release.minor() < Minor(3, 2)) {
            return match self.revision().await {
                Err(error) if error.is_unauthorised() => Ok(Auth::Enabled),
                read => read.map(|_| Auth::Disabled),
            };
        }
        let mut auth = grpc.auth_client();
        match within(
            CALL_TIMEOUT,
            auth.authenticate(String::new(), String::new()),
        )
        .await
        {
            Err(error) if error.is(Rejection::AuthIsOff) => Ok(Auth::Disabled),
            Err(error) if error.is(Rejection::LoginFailed) => Ok(Auth::Enabled),
            Err(error) => Err(error),
            Ok(_) => Ok(Auth::Enabled),
        }
    }
}
