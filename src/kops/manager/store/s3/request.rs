//! One request to S3: signed, sent to the bucket's region, and repeated if the failure may pass.

use std::io::{self, Read};
use std::sync::PoisonError;
use std::time::Duration;

use jiff::Timestamp;
use rusty_s3::{Bucket, Method, UrlStyle, signing};
use ureq::{Body, http};

use super::Client;
use crate::kops::manager::store::files::{LONGEST_CALL, Size};
use crate::model::MASK;

const ATTEMPTS: u32 = 3;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// It is in seconds. It allows for the same skew of clocks as S3 does elsewhere.
const SIGNATURE_LIFE: u64 = 15 * 60;

pub(super) struct Request<'a> {
    method: Method,
    /// It is from the store's root. Without one, the request is about the bucket.
    key: Option<&'a str>,
    pub query: Vec<(&'a str, &'a str)>,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: &'a [u8],
    pub size: Size,
}

#[derive(Debug, Default, thiserror::Error)]
#[error("{text}")]
pub(super) struct Failure {
    /// It is zero where no answer came.
    pub status: u16,
    /// S3's own name for it, like `NoSuchKey`.
    pub code: String,
    /// Whether an earlier attempt may have been carried out.
    pub repeated: bool,
    passing: bool,
    /// This is where the server says that the bucket is.
    region: Option<String>,
    text: String,
}

impl<'a> Request<'a> {
    pub fn new(method: Method, key: Option<&'a str>) -> Self {
        Self {
            method,
            key,
            query: Vec::new(),
            headers: Vec::new(),
            body: &[],
            size: Size::Small,
        }
    }
}

impl Failure {
    fn saying(text: &str) -> Self {
        let text = text.to_owned();
        Self {
            text,
            ..Self::default()
        }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        Self::other(failure)
    }
}

impl Client {
    pub(super) fn send(&self, request: &Request) -> Result<Body, Failure> {
        let known_region = || {
            self.location
                .region
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let (mut attempt, mut repeated) = (1, false);
        loop {
            let region = known_region().clone();
            let mut failure = match self.send_once(request, &region) {
                Ok(body) => return Ok(body),
                Err(failure) => Failure {
                    repeated,
                    ..failure
                },
            };
            if failure.status == 301 && failure.region.is_none() {
                let asked = self.send_once(&Request::new(Method::Head, None), &region);
                failure.region = asked.err().and_then(|answer| answer.region);
            }
            match failure.region.take().filter(|told| *told != region) {
                _ if attempt == ATTEMPTS => return Err(failure),
                Some(told) => *known_region() = told,
                None if failure.passing => {
                    repeated |= failure.status != 409;
                    std::thread::sleep(Duration::from_millis(200) * attempt);
                }
                None => return Err(failure),
            }
            attempt += 1;
        }
    }

    fn send_once(&self, request: &Request, region: &str) -> Result<Body, Failure> {
        let (bucket, keys) = (self.bucket(region)?, &self.credentials);
        let url = match request.key {
            Some(key) => bucket.object_url(&format!("{}{key}", self.location.prefix)),
            None => bucket.base_url().clone(),
        };
        let host = url.authority().to_owned();
        let (mut query, mut headers) = (request.query.clone(), request.headers.clone());
        query.sort_unstable();
        headers.sort_unstable();
        let url = signing::sign(
            &Timestamp::now(),
            request.method,
            url,
            keys.key(),
            keys.secret(),
            keys.token(),
            region,
            SIGNATURE_LIFE,
            query.iter().copied(),
            headers.iter().copied(),
        );
        let mut message = http::Request::builder().method(request.method.to_str());
        for (name, value) in headers {
            message = message.header(name, value);
        }
        let message = message.uri(url.as_str());
        let sent = match request.method {
            Method::Put => self.exchange(message.body(request.body), request.size),
            _ => self.exchange(message.body(()), request.size),
        };
        match sent {
            Ok(answer) if answer.status().is_success() => Ok(answer.into_body()),
            Ok(answer) => Err(self.refusal(answer)),
            Err(error) => Err(Failure {
                passing: true,
                ..Failure::saying(&self.without_secrets(&format!("no answer from {host}: {error}")))
            }),
        }
    }

    fn exchange(
        &self,
        message: http::Result<http::Request<impl ureq::AsSendBody>>,
        size: Size,
    ) -> Result<http::Response<Body>, ureq::Error> {
        let limit = match size {
            Size::Small => REQUEST_TIMEOUT,
            Size::Large => LONGEST_CALL,
        };
        let message = self.agent.configure_request(message?);
        self.agent.run(message.timeout_global(Some(limit)).build())
    }

    pub(super) fn bucket(&self, region: &str) -> Result<Bucket, Failure> {
        if !is_region(region) {
            return Err(Failure::saying(
                "AWS_REGION, S3_REGION or the AWS profile's `region` is not a region's name",
            ));
        }
        let name = &self.location.bucket;
        let (endpoint, style) = match &self.location.settings.endpoint {
            Some(endpoint) => (endpoint.clone(), UrlStyle::Path),
            None => {
                let china = if region.starts_with("cn-") { ".cn" } else { "" };
                // Amazon's certificate covers only one label before its own name.
                let style = match name.contains(|c| matches!(c, '.' | '_' | 'A'..='Z')) {
                    true => UrlStyle::Path,
                    false => UrlStyle::VirtualHost,
                };
                (format!("https://s3.{region}.amazonaws.com{china}"), style)
            }
        };
        let bucket = |endpoint| Bucket::new(endpoint, style, name.clone(), region.to_owned()).ok();
        let refuse =
            || Failure::saying("S3_ENDPOINT or AWS_ENDPOINT_URL is not an http(s) address");
        endpoint.parse().ok().and_then(bucket).ok_or_else(refuse)
    }

    fn refusal(&self, answer: http::Response<Body>) -> Failure {
        let status = answer.status().as_u16();
        let header = answer.headers().get("x-amz-bucket-region");
        let region = header.and_then(|value| value.to_str().ok().map(str::to_owned));
        let mut xml = Vec::new();
        // The status alone must do if the explanation breaks off.
        let _ = answer
            .into_body()
            .into_reader()
            .take(64 << 10)
            .read_to_end(&mut xml);
        let xml = String::from_utf8_lossy(&xml);
        let element = |name: &str| {
            let (_, rest) = xml.split_once(&format!("<{name}>"))?;
            Some(rest.split_once('<')?.0.to_owned())
        };
        let code = element("Code").unwrap_or_default();
        let advice = match (status, code.as_str()) {
            (_, "NoSuchBucket") => "; check the bucket's name and the endpoint",
            (_, "ExpiredToken") => "; renew the credentials",
            (401 | 403, _) => "; check the credentials, their rights and this machine's clock",
            _ => "",
        };
        let message = element("Message").unwrap_or_default();
        let said = format!("{status} {code} {}", message.trim_end_matches('.'));
        Failure {
            status,
            repeated: false,
            passing: matches!(status, 408 | 409 | 429 | 500 | 502..=504),
            region: region
                .or_else(|| element("Region"))
                .filter(|it| is_region(it)),
            text: format!("S3 answered {}{advice}", self.without_secrets(said.trim())),
            code,
        }
    }

    /// A signed address is itself a key, and some servers quote what they were sent.
    fn without_secrets(&self, text: &str) -> String {
        let keys = &self.credentials;
        let secrets = [keys.secret()].into_iter().chain(keys.token());
        let text = secrets.fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
        let words =
            text.split(' ')
                .map(|word| match word.contains("X-Amz-") && word.contains('=') {
                    true => MASK,
                    false => word,
                });
        words.collect::<Vec<_>>().join(" ")
    }
}

/// It becomes part of a host's name.
fn is_region(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    !text.is_empty() && text.chars().all(plain)
}
