//! etcd-manager, which runs etcd under kops: its files, its backup store and its releases.

mod manifest;
mod pod;
mod releases;
mod state;
mod store;

pub use manifest::{ApiServer, Manifest};
pub use releases::{
    Assets, Image, Restores, default_etcd, default_provider, etcd_that_runs, forces_tls,
    is_untabled, mounts_etcdutl, oldest_kubernetes,
};
pub use state::{State, with_version};
pub use store::{Backup, ClusterSpec, Command, Store, StoreError, UidScanner};

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let _ = (Manifest::parse(&text), ApiServer::parse(&text));
    let _ = (State::decode(bytes), with_version(bytes, "3.5.16"));
    let mut scanner = UidScanner::new();
    bytes.chunks(7).for_each(|chunk| scanner.feed(chunk));
    scanner.finish();
    store::fuzz(bytes);
}
#[cfg(test)]
fn fixture(path: &str) -> Vec<u8> {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    std::fs::read(fixtures.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}
