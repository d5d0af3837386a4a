//! Steady writes to every member, and the proof that none was lost.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use etcd_client::{Client, GetOptions};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::endpoint::{Endpoint, EndpointError};

/// A write in flight at a change of leader can go unanswered, so a good client gives up early.
const WRITE_LIMIT: Duration = Duration::from_millis(500);
const RETRY_PAUSE: Duration = Duration::from_millis(50);
const READ_LIMIT: Duration = Duration::from_secs(10);
/// How long a member may take to serve reads, before the writes and after them.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
const KEYS_PER_PAGE: i64 = 10_000;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WriteReport {
    pub acknowledged: usize,
    /// Acknowledged writes that some member of their cluster does not have.
    pub lost: usize,
    /// The longest time in which a cluster acknowledged no write through any member.
    pub longest_pause: Duration,
}

/// One writer for each member. Dropping this stops them.
pub(crate) struct Writers {
    endpoints: Vec<Endpoint>,
    prefix: String,
    began: Instant,
    stop: CancellationToken,
    tasks: JoinSet<Vec<Acknowledged>>,
}

struct Acknowledged {
    cluster: String,
    key: String,
    at: Instant,
}

impl Writers {
    /// Each writer rests for `pace` after each acknowledged write.
    pub async fn start_on(endpoints: Vec<Endpoint>, pace: Duration) -> Result<Self, EndpointError> {
        let prefix = format!("/rollwright-lab/writes/{:08x}/", fastrand::u32(..));
        for endpoint in &endpoints {
            stored_keys(endpoint, &prefix).await?;
        }
        let stop = CancellationToken::new();
        let mut tasks = JoinSet::new();
        for (index, endpoint) in endpoints.iter().enumerate() {
            let prefix = format!("{prefix}{index}/");
            tasks.spawn(write_steadily(endpoint.clone(), prefix, pace, stop.clone()));
        }
        Ok(Self {
            endpoints,
            prefix,
            began: Instant::now(),
            stop,
            tasks,
        })
    }

    /// Stops writing and looks for every acknowledged write on every member.
    pub async fn report(self) -> Result<WriteReport, EndpointError> {
        self.stop.cancel();
        let ended = Instant::now();
        let writes: Vec<_> = self.tasks.join_all().await.into_iter().flatten().collect();
        let mut lost = HashSet::new();
        let mut longest_pause = Duration::ZERO;
        for endpoint in &self.endpoints {
            let stored = stored_keys(endpoint, &self.prefix).await?;
            // The two ends count, or writes that stopped for good would show no pause.
            let mut moments = vec![self.began, ended];
            for write in writes
                .iter()
                .filter(|write| write.cluster == endpoint.cluster)
            {
                moments.push(write.at);
                if !stored.contains(write.key.as_bytes()) {
                    lost.insert(&write.key);
                }
            }
            moments.sort();
            let pauses = moments
                .array_windows()
                .map(|[earlier, later]| *later - *earlier);
            longest_pause = pauses.fold(longest_pause, Duration::max);
        }
        Ok(WriteReport {
            acknowledged: writes.len(),
            lost: lost.len(),
            longest_pause,
        })
    }
}

async fn write_steadily(
    endpoint: Endpoint,
    prefix: String,
    pace: Duration,
    stop: CancellationToken,
) -> Vec<Acknowledged> {
    let mut writes = Vec::new();
    while !stop.is_cancelled() {
        // After a failure the connection may be the culprit, so each retry gets a new one.
        if let Ok(mut client) = endpoint.client().await {
            while !stop.is_cancelled() {
                let key = format!("{prefix}{:08}", writes.len());
                let Ok(Ok(_)) = timeout(WRITE_LIMIT, client.put(key.as_str(), "x", None)).await
                else {
                    break;
                };
                writes.push(Acknowledged {
                    cluster: endpoint.cluster.clone(),
                    key,
                    at: Instant::now(),
                });
                sleep(pace).await;
            }
        }
        sleep(RETRY_PAUSE).await;
    }
    writes
}

async fn stored_keys(endpoint: &Endpoint, prefix: &str) -> Result<HashSet<Vec<u8>>, EndpointError> {
    let deadline = Instant::now() + WRITE_TIMEOUT;
    loop {
        let prefix = prefix.to_owned();
        match endpoint
            .call(READ_LIMIT, |client| read_keys(client, prefix))
            .await
        {
            Err(_) if Instant::now() < deadline => sleep(RETRY_PAUSE).await,
            outcome => return outcome,
        }
    }
}

/// A linearizable read waits for the member to catch up, then answers from its own store.
async fn read_keys(
    mut client: Client,
    prefix: String,
) -> Result<HashSet<Vec<u8>>, etcd_client::Error> {
    let mut from = prefix.into_bytes();
    let end = [from.as_slice(), &[u8::MAX]].concat();
    let options = GetOptions::new()
        .with_range(end)
        .with_keys_only()
        .with_limit(KEYS_PER_PAGE);
    let mut keys = HashSet::new();
    loop {
        let page = client.get(from, Some(options.clone())).await?;
        keys.extend(page.kvs().iter().map(|pair| pair.key().to_vec()));
        match page.kvs().last() {
            Some(last) if page.more() => from = [last.key(), &[0]].concat(),
            _ => return Ok(keys),
        }
    }
}
