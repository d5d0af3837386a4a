//! The variables that say where S3 is and who we are, read as kops and the AWS tools read them.

use std::net::IpAddr;

use rusty_s3::Credentials;
use ureq::Agent;
use ureq::tls::{PemItem, RootCerts, parse_pem};

use super::credentials::{AwsProgram, Source};

pub struct Settings {
    /// This is set for a server other than Amazon's.
    pub endpoint: Option<String>,
    /// A first guess. The server's own answer replaces it.
    pub region: String,
    pub credentials: Source,
    pub acl: Option<String>,
    ca_bundle: Option<String>,
}

impl Settings {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let get = |name: &str| variable(name).filter(|value| !value.trim().is_empty());
        let first = |names: &[&str]| names.iter().find_map(|name| get(name));
        // kops reads the other S3_ variables only together with this one.
        let custom = get("S3_ENDPOINT");
        let keys = |family: &str| {
            let names = ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY"].map(|it| format!("{family}_{it}"));
            let token = get("AWS_SESSION_TOKEN").filter(|_| family == "AWS");
            Some(match (get(&names[0]), get(&names[1]), token) {
                (Some(id), Some(secret), None) => Source::Given(Credentials::new(id, secret)),
                (Some(id), Some(secret), Some(token)) => {
                    Source::Given(Credentials::new_with_token(id, secret, token))
                }
                (None, None, _) => return None,
                _ => Source::Incomplete(format!("only one of {} is set", names.join(" and "))),
            })
        };
        let given = custom.as_ref().and_then(|_| keys("S3"));
        let metadata = get("ROLLWRIGHT_AWS_METADATA").as_deref() == Some("1");
        let region = custom.as_ref().and_then(|_| get("S3_REGION"));
        let region = region.or_else(|| first(&["AWS_REGION", "AWS_DEFAULT_REGION"]));
        let region = region.or_else(|| super::profile::region(get));
        let endpoint = custom.or_else(|| first(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]));
        Self {
            endpoint: endpoint.map(|url| match url.contains("://") {
                true => url,
                false => format!("https://{url}"),
            }),
            region: region.unwrap_or_else(|| "us-east-1".to_owned()),
            credentials: (given.or_else(|| keys("AWS")))
                .unwrap_or_else(|| Source::Program(AwsProgram::new(metadata))),
            acl: get("KOPS_STATE_S3_ACL").map(|acl| acl.trim().to_owned()),
            ca_bundle: get("AWS_CA_BUNDLE"),
        }
    }

    pub async fn agent(&self) -> Result<Agent, String> {
        Ok(
            crate::web::client(self.roots().await?, self.is_on_loopback())
                .build()
                .into(),
        )
    }

    async fn roots(&self) -> Result<RootCerts, String> {
        let Some(path) = &self.ca_bundle else {
            return Ok(RootCerts::PlatformVerifier);
        };
        let pem = tokio::fs::read(path).await;
        let pem = pem.map_err(|error| format!("cannot read AWS_CA_BUNDLE, {path}: {error}"))?;
        let certificate = |item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        };
        let roots: Vec<_> = parse_pem(&pem).filter_map(certificate).collect();
        match roots.is_empty() {
            true => Err(format!("AWS_CA_BUNDLE, {path}, holds no certificate")),
            false => Ok(RootCerts::new_with_certs(&roots)),
        }
    }

    fn is_on_loopback(&self) -> bool {
        let uri = self.endpoint.as_ref().and_then(|url| url.parse().ok());
        let host = uri.as_ref().and_then(ureq::http::Uri::host);
        host.is_some_and(|host| {
            let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
            host == "localhost" || address.is_ok_and(|address| address.is_loopback())
        })
    }
}
