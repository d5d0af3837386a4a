//! The API servers on a host, and the certificates that they and the members use.

use super::{Hosts, MemberHandle};
use crate::etcd::Settings;
use crate::model::HostName;
use crate::ports::{CertificateFile, CertificateQuery, SshError};

/// A program that reads certificates: a member or an API server.
pub struct Program {
    pub settings: Settings,
    /// This is where the host shows its process's `/`, if it runs.
    pub root: Option<String>,
}

impl Hosts<'_> {
    /// One under kubeadm comes twice: as it runs, and as its manifest has it.
    pub async fn api_servers(self, host: &HostName) -> Result<Vec<Program>, SshError> {
        let found = self.connection(host).await?.api_servers().await?;
        let each = found.into_iter().map(|it| Program {
            settings: Settings::new(it.arguments.iter().map(String::as_str), []),
            root: it.root,
        });
        Ok(each.collect())
    }

    pub async fn certificates(
        self,
        host: &HostName,
        queries: &[CertificateQuery],
    ) -> Result<Vec<CertificateFile>, SshError> {
        self.connection(host).await?.certificates(queries).await
    }

    pub async fn has_file(self, host: &HostName, path: &str) -> Result<bool, SshError> {
        Ok(self
            .connection(host)
            .await?
            .file_size(path)
            .await?
            .is_some())
    }

    pub async fn written_since_start(
        self,
        host: &HostName,
        root: &str,
        files: &[String],
    ) -> Result<Vec<String>, SshError> {
        self.connection(host)
            .await?
            .written_since_start(root, files)
            .await
    }

    pub async fn time(self, host: &HostName) -> Result<jiff::Timestamp, SshError> {
        Ok(self.connection(host).await?.time().await?.shown)
    }
}

impl MemberHandle {
    /// Each setting that names a certificate or a key, with the path of that file on the host.
    pub async fn tls_files(&self) -> Result<Vec<(String, String)>, String> {
        if let Some(configuration) = self.configuration().await {
            let startup = configuration?.startup()?;
            let each = startup
                .settings
                .tls_files()
                .map(|it| match startup.on_host(&it.value) {
                    Some(path) => Ok((it.name.to_owned(), path)),
                    None => Err(format!("its `{}` is not on the host", it.name)),
                });
            return each.collect();
        }
        let (launch, mut files) = (self.launch().await?, Vec::new());
        for setting in launch.settings.tls_files() {
            if !setting.value.starts_with('/') || !self.has_file(&setting.value).await {
                return Err(format!(
                    "its `{}` is not on the host under the path that it was started with",
                    setting.name
                ));
            }
            files.push((setting.name.to_owned(), setting.value));
        }
        Ok(files)
    }
}
