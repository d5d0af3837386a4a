//! seaweedfs, a real S3-compatible server, on loopback for the length of one test.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use tempfile::TempDir;

use super::settings;
use crate::kops::manager::Store;

pub const SECRET: &str = "not-a-real-secret";
const PORTS: [&str; 8] = [
    "s3.port",
    "s3.port.grpc",
    "master.port",
    "master.port.grpc",
    "volume.port",
    "volume.port.grpc",
    "filer.port",
    "filer.port.grpc",
];

pub struct Server {
    process: Child,
    endpoint: String,
    directory: TempDir,
}

impl Server {
    /// It is `None` unless `scripts/fetch-s3-server` has run. The bucket `state` exists.
    pub async fn start() -> Option<Self> {
        let cache = etcetera::choose_base_strategy().ok()?.cache_dir();
        let weed = Some(cache.join("rollwright/seaweedfs/weed")).filter(|weed| weed.is_file())?;
        let mut log = String::new();
        // Another test may take one of the ports before the server does, which then exits.
        for _ in 0..3 {
            let mut server = Self::spawn(&weed);
            if server.becomes_ready().await {
                return Some(server);
            }
            log = fs::read_to_string(server.directory.path().join("log")).unwrap();
        }
        panic!("seaweedfs did not start:\n{log}");
    }

    pub fn store(&self, url: &str, secret: &str) -> Store {
        let variables = [
            ("S3_ENDPOINT", self.endpoint.as_str()),
            ("S3_ACCESS_KEY_ID", "tester"),
            ("S3_SECRET_ACCESS_KEY", secret),
        ];
        Store::open_with(url, settings(&variables)).unwrap()
    }

    fn spawn(weed: &Path) -> Self {
        let directory = TempDir::new().unwrap();
        let identities = serde_json::json!({"identities": [{
            "name": "tester",
            "credentials": [{"accessKey": "tester", "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }]});
        fs::write(directory.path().join("s3.json"), identities.to_string()).unwrap();
        let listeners = PORTS.map(|_| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|listener| listener.local_addr().unwrap().port());
        let flags = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
            -master.peers=none -master.volumeSizeLimitMB=16 -volume.max=20 -volume.minFreeSpace=1MiB \
            -filer -filer.localSocket=filer.sock \
            -s3 -s3.config=s3.json -s3.localSocket=s3.sock -s3.port.iceberg=0";
        let process = Command::new(weed)
            .args(flags.split_whitespace())
            .args(
                PORTS
                    .iter()
                    .zip(ports)
                    .map(|(flag, port)| format!("-{flag}={port}")),
            )
            .current_dir(&directory)
            .env_clear()
            .envs(["HOME", "TMPDIR"].map(|name| (name, directory.path())))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(directory.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        Self {
            process,
            endpoint: format!("http://127.0.0.1:{}", ports[0]),
            directory,
        }
    }

    async fn becomes_ready(&mut self) -> bool {
        let (endpoint, keys) = (
            self.endpoint.parse().unwrap(),
            Credentials::new("tester", SECRET),
        );
        let bucket = Bucket::new(endpoint, UrlStyle::Path, "state", "us-east-1").unwrap();
        let create = bucket.create_bucket(&keys).sign(Duration::from_secs(600));
        let config = ureq::Agent::config_builder().proxy(None);
        let agent = config
            .timeout_global(Some(Duration::from_secs(10)))
            .build()
            .new_agent();
        let (probe, start) = (self.store("s3://state/probe", SECRET), Instant::now());
        while self.process.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 120 {
            let answered = matches!(
                agent.put(create.as_str()).send_empty(),
                Ok(_) | Err(ureq::Error::StatusCode(409))
            );
            if answered && probe.write_note("ready", b"yes").await.is_ok() {
                return true;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        false
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
