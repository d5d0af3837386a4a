//! Turns the errors of the gRPC client into ours.

use std::error::Error;

use crate::model::text::one_line;
use crate::ports::EtcdError;

impl From<etcd_client::Error> for EtcdError {
    fn from(error: etcd_client::Error) -> Self {
        match error {
            etcd_client::Error::GRpcStatus(status) => match status.source() {
                _ if status.code() == tonic::Code::Unimplemented => Self::Unimplemented,
                // A login that has failed on the way has an error of ours.
                Some(transport) => causes(transport)
                    .find_map(|it| it.downcast_ref::<Self>().cloned())
                    .unwrap_or_else(|| Self::Closed(root_cause(transport))),
                // The maintenance calls of some releases pass the errors of authentication on as they are.
                None if status.message().contains("etcdserver:")
                    || status.message().starts_with("auth: ") =>
                {
                    Self::rejected(one_line(
                        status.message().trim_start_matches("etcdserver: "),
                    ))
                }
                None => Self::Closed(one_line(status.message())),
            },
            other => Self::Closed(root_cause(&other)),
        }
    }
}

pub(super) fn causes<'e>(
    error: &'e (dyn Error + 'static),
) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| {
        match error.downcast_ref::<std::io::Error>() {
            // An I/O error's `source` skips the error that it wraps.
            Some(io) => io.get_ref().map(|inner| inner as &(dyn Error + 'static)),
            None => (*error).source(),
        }
    })
}

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    one_line(&causes(error).last().unwrap_or(error).to_string())
}
