//! Where a member listens, as its own host sees that.

use std::fmt;

use hyper::Uri;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Endpoint {
    Tcp {
        address: String,
        port: u16,
    },
    /// It has the socket's absolute path.
    Unix(String),
}

impl Endpoint {
    pub fn tcp(address: impl Into<String>, port: u16) -> Self {
        let address = address.into();
        Self::Tcp { address, port }
    }

    /// It also returns whether the URL asks for TLS.
    pub fn parse(url: &str) -> Option<(bool, Self)> {
        match url.split_once("://")? {
            (scheme @ ("unix" | "unixs"), path) => {
                let is_usable = path.starts_with('/') && !path.contains(char::is_control);
                is_usable.then(|| (scheme == "unixs", Self::Unix(path.to_owned())))
            }
            _ => split_url(url).map(|(secure, address, port)| (secure, Self::tcp(address, port))),
        }
    }

    pub fn url(&self, has_tls: bool) -> String {
        let scheme = match self {
            Self::Tcp { .. } => "http",
            Self::Unix(_) => "unix",
        };
        format!("{scheme}{}://{self}", if has_tls { "s" } else { "" })
    }

    /// This is the name that the server's certificate is expected to have.
    pub fn host(&self) -> &str {
        match self {
            Self::Tcp { address, .. } => address,
            Self::Unix(_) => "localhost",
        }
    }

    pub fn port(&self) -> Option<u16> {
        match self {
            Self::Tcp { port, .. } => Some(*port),
            Self::Unix(_) => None,
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { address, port } if address.contains(':') => write!(f, "[{address}]:{port}"),
            Self::Tcp { address, port } => write!(f, "{address}:{port}"),
            Self::Unix(path) => f.write_str(path),
        }
    }
}

/// Whether it is https, its host and its port.
pub fn split_url(url: &str) -> Option<(bool, String, u16)> {
    let uri: Uri = url.parse().ok()?;
    let secure = match uri.scheme_str()? {
        "https" => true,
        "http" => false,
        _ => return None,
    };
    let address = uri.host()?.trim_matches(['[', ']']).to_owned();
    (uri.path() == "/" && !address.is_empty()).then_some((secure, address, uri.port_u16()?))
}

/// The way to a listener on `address` from its own host.
pub fn dialable(address: String) -> String {
    match address.as_str() {
        "0.0.0.0" | "::" | "localhost" => "127.0.0.1".to_owned(),
        _ => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_reads_back_as_it_was_written() {
        for url in [
            "http://10.0.0.1:2379",
            "https://[::1]:2379",
            "unix:///run/etcd/a b.sock",
            "unixs:///s",
        ] {
            let (has_tls, endpoint) = Endpoint::parse(url).unwrap();
            assert_eq!(endpoint.url(has_tls), url);
        }
        for url in [
            "unix://relative:2379",
            "http://a",
            "/run/etcd.sock",
            "unix:///a\nb",
        ] {
            assert_eq!(Endpoint::parse(url), None, "{url}");
        }
    }
}
