//! Members that are systemd units.

use std::sync::Arc;

use async_trait::async_trait;

use super::configuration::{Configuration, ServiceDefinition, Unit};
use super::operations::Arguments;
use super::{ServiceManager, archive, scripts};
use crate::cluster::SystemdSettings;
use crate::hosts::Link;
use crate::model::{MemberOp, Permission, Version, quote};
use crate::ports::{Connection, SshError};

pub struct Systemd(pub SystemdSettings);

#[async_trait(?Send)]
impl ServiceManager for Systemd {
    fn functions(&self) -> String {
        scripts::UNIT.to_owned()
    }

    fn describe(&self, op: MemberOp) -> &'static str {
        match op {
            MemberOp::Stage => "fetch and verify the release, and keep the present binary of",
            MemberOp::Install => "swap the binary and rewrite the removed flags of",
            MemberOp::Stop => "systemctl stop",
            MemberOp::Retire => "systemctl stop and disable",
            MemberOp::Configure => "change the settings of",
            MemberOp::Revert => "put back the previous settings of",
            MemberOp::Start => "systemctl start",
            MemberOp::Join => "move the data aside, set the member list, and start",
            MemberOp::Restore => "restore the snapshot, with the data moved aside, for",
        }
    }

    async fn definition(
        &self,
        host: &dyn Connection,
        service: &str,
    ) -> Result<Option<Arc<dyn ServiceDefinition>>, SshError> {
        let shown = host.ask(Unit::probe(service)).await?.checked()?.text(0);
        Ok(Unit::new(&shown).map(|unit| Arc::new(unit) as Arc<dyn ServiceDefinition>))
    }

    async fn supply(
        &self,
        permit: &dyn Permission,
        link: &Link,
        release: &Version,
        next: Configuration,
        variables: &mut Arguments,
    ) -> Result<Configuration, String> {
        variables.extend(
            archive::supply(permit, &self.0, link, &next.startup()?.program, release).await?,
        );
        Ok(next)
    }

    fn log_tail(&self, service: &str, lines: usize) -> String {
        format!(
            "journalctl --quiet --no-pager --output=cat --lines={lines} --unit={}",
            quote(service)
        )
    }

    fn log_since(&self, service: &str, cursor: &str) -> String {
        format!(
            "set -- {} {}\n{}",
            quote(service),
            quote(cursor),
            scripts::JOURNAL_SINCE
        )
    }
}
