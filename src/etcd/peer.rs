//! Knocks at a member's peer URL, from another member's host.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore};

use crate::ssh::{Connection, SshError};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

pub struct PeerUrl {
    pub host: String,
    pub port: u16,
    has_tls: bool,
}

impl PeerUrl {
    /// `None` for a Unix socket, and for what is no URL.
    pub fn parse(url: &str) -> Option<Self> {
        let url: hyper::Uri = url.parse().ok()?;
        let scheme = url
            .scheme_str()
            .filter(|it| ["http", "https"].contains(it))?;
        Some(Self {
            host: url.host()?.trim_matches(['[', ']']).to_owned(),
            port: url.port_u16()?,
            has_tls: scheme == "https",
        })
    }

    /// Whether anything answers there, as the host of `connection` sees it.
    pub async fn answers(&self, connection: &Connection) -> Result<bool, SshError> {
        let mut stream = connection.tunnel(&self.host, self.port).await?;
        let exchange = async {
            stream.write_all(&self.greeting()?).await.ok()?;
            stream.read_u8().await.ok()
        };
        let answer = tokio::time::timeout(ANSWER_TIMEOUT, exchange).await;
        Ok(matches!(answer, Ok(Some(_))))
    }

    /// We have no peer certificate, and etcd would log a rejected one as a fault. So a handshake
    /// is only begun, which it logs as a connection that has ended.
    fn greeting(&self) -> Option<Vec<u8>> {
        if !self.has_tls {
            return Some(b"GET /version HTTP/1.0\r\n\r\n".to_vec());
        }
        let config = ClientConfig::builder_with_provider(super::tls::provider())
            .with_safe_default_protocol_versions()
            .ok()?
            .with_root_certificates(RootCertStore::empty())
            .with_no_client_auth();
        let name = ServerName::try_from(self.host.clone()).ok()?;
        let mut hello = Vec::new();
        ClientConnection::new(Arc::new(config), name)
            .ok()?
            .write_tls(&mut hello)
            .ok()?;
        Some(hello)
    }
}
