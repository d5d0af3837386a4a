//! How a running member was started: its flags, its variables and its configuration file.

use std::time::Duration;

use tokio::time::Instant;

use super::{Probed, Prober, in_time};
use crate::cluster::Member;
use crate::etcd::Settings;
use crate::model::text::one_line;
use crate::observe::MemberHandle;
use crate::platform::supervised::Running;
use crate::ports::SeenPath;

pub(super) const NO_DATA_DIR: &str = "the cluster file names no `data_dir`";
pub(super) const PROBE_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Launch {
    /// The first word of its command line.
    pub program: String,
    pub settings: Settings,
    /// This is where the host shows the member's `/` and its working directory. In a container, they are
    /// not the host's own.
    root: String,
    working_dir: String,
}

impl MemberHandle {
    pub async fn launch(&self) -> Probed<Launch> {
        let prober = Prober::open(self, Instant::now() + PROBE_TIMEOUT).await;
        read(
            &prober,
            self,
            &in_time(prober.deadline, self.located()).await?,
        )
        .await
    }

    /// Its directory in `/proc`. This is no more work than the presence probe, whose shell it shares.
    pub async fn process(&self) -> Option<String> {
        let (member, connection) = (
            self.located().await.ok()?,
            self.link.connection().await.ok()?,
        );
        let process = connection.process(self.process_query(&member)).await.ok()?;
        Some(process.root.strip_suffix("/root")?.to_owned())
    }

    /// The host's way to it.
    pub async fn data_dir(&self) -> Probed<String> {
        match in_time(Instant::now() + PROBE_TIMEOUT, self.located())
            .await?
            .data_dir
        {
            Some(data_dir) => Ok(data_dir),
            None => Ok(self
                .launch()
                .await
                .map_err(|why| format!("{NO_DATA_DIR}, and {why}"))?
                .data_dir()),
        }
    }
}

impl Launch {
    pub fn running(&self) -> Running<'_> {
        Running {
            process: self.root.strip_suffix("/root").unwrap_or_default(),
            program: &self.program,
            settings: &self.settings,
        }
    }

    /// The running binary, even if it is in a container or has been replaced on disk.
    pub fn executable(&self) -> Probed<String> {
        let process = self.root.strip_suffix("/root");
        Ok(format!(
            "{}/exe",
            process.ok_or("its process is not known")?
        ))
    }

    pub(super) fn data_dir(&self) -> String {
        let setting = |name| self.settings.get(name).map(|setting| setting.value);
        let by_default = || format!("{}.etcd", setting("name").unwrap_or("default".to_owned()));
        self.locate(&setting("data-dir").unwrap_or_else(by_default))
    }

    pub fn wal_dir(&self) -> Option<String> {
        Some(self.locate(&self.settings.get("wal-dir")?.value))
    }

    pub(super) fn seen(&self, path: &str) -> SeenPath {
        SeenPath {
            named: path.to_owned(),
            on_host: self.locate(path),
        }
    }

    /// The host's way to a file that the member's settings name.
    pub fn locate(&self, path: &str) -> String {
        if path.starts_with('/') {
            format!("{}{path}", self.root)
        } else {
            format!("{}/{path}", self.working_dir)
        }
    }
}

pub(super) async fn read(
    prober: &Prober,
    handle: &MemberHandle,
    member: &Member,
) -> Probed<Launch> {
    let process = prober
        .ask(|host| host.process(handle.process_query(member)))
        .await?;
    let [arguments, environment] =
        [&process.arguments, &process.environment].map(|it| it.iter().map(String::as_str));
    let mut launch = Launch {
        program: process.program.clone(),
        settings: Settings::new(arguments, environment),
        root: process.root,
        working_dir: process.working_dir,
    };
    if let Some(path) = launch.settings.config_file() {
        let unusable = format!("its configuration file {}", one_line(path));
        let file = launch.locate(path);
        let bytes = prober.ask(|host| host.read_file(&file, 1 << 20)).await;
        let bytes = bytes.or(Err(format!("{unusable} cannot be read")))?;
        let text = String::from_utf8_lossy(&bytes);
        // The parser's complaint would quote the file, which may hold secrets.
        let settings = launch.settings.with_file(&text);
        launch.settings = settings.ok_or(format!("{unusable} cannot be parsed"))?;
    }
    Ok(launch)
}
