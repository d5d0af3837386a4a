//! Knocks at a member's peer URL, from another member's host.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore};

use crate::ports::{Connection, PeerUrl, SshError};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

/// Whether anything answers there, as the host of `connection` sees it. It fails with [`SshError::Remote`] if the host cannot try that.
pub async fn answers(url: &PeerUrl, connection: &dyn Connection) -> Result<bool, SshError> {
    let mut stream = connection.tunnel(&url.endpoint()).await?;
    let exchange = async {
        stream.write_all(&greeting(url)?).await.ok()?;
        stream.read_u8().await.ok()
    };
    let answer = crate::prompt::timeout(ANSWER_TIMEOUT, exchange)
        .await
        .flatten();
    match connection
        .tunnel_failure(&url.endpoint())
        .filter(|_| answer.is_none())
    {
        Some(why) => Err(SshError::Remote(why.to_string())),
        None => Ok(answer.is_some()),
    }
}

/// We have no peer certificate, and etcd would log a rejected one as a fault. So a handshake
/// is only begun, which it logs as a connection that has ended.
fn greeting(url: &PeerUrl) -> Option<Vec<u8>> {
    if !url.has_tls {
        return Some(b"GET /version HTTP/1.0\r\n\r\n".to_vec());
    }
    let config = ClientConfig::builder_with_provider(super::tls::provider())
        .with_safe_default_protocol_versions()
        .ok()?
        .with_root_certificates(RootCertStore::empty())
        .with_no_client_auth();
    let name = ServerName::try_from(url.host.clone()).ok()?;
    let mut hello = Vec::new();
    ClientConnection::new(Arc::new(config), name)
        .ok()?
        .write_tls(&mut hello)
        .ok()?;
    Some(hello)
}
