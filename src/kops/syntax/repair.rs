//! The `kops` operations that mend etcd-manager's volumes and its backup store.

use crate::syntax::Template;

/// The parser lets each kind have only its own arguments. Empty text is no value.
#[derive(Debug)]
pub struct Repair {
    pub kind: RepairKind,
    pub cluster: Option<Template>,
    pub backup: Option<Template>,
    pub version: Option<Template>,
    pub uid: Option<Template>,
    pub from: Option<Template>,
    pub hold: Option<Template>,
    pub only_ailing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RepairKind {
    FindUid,
    CheckBackup,
    RestoreBackup,
    WithdrawRestore,
    RestartManagers,
    RenewCertificates,
    SetStateVersion,
    PutLegacyDataBack,
    SetManagerDataAside,
    WaitRecovered,
}

impl RepairKind {
    pub const ALL: [Self; 10] = [
        Self::FindUid,
        Self::CheckBackup,
        Self::RestoreBackup,
        Self::WithdrawRestore,
        Self::RestartManagers,
        Self::RenewCertificates,
        Self::SetStateVersion,
        Self::PutLegacyDataBack,
        Self::SetManagerDataAside,
        Self::WaitRecovered,
    ];

    /// Its name, and its arguments.
    pub fn spelling(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::FindUid => ("find-uid", &[]),
            Self::CheckBackup => ("check-backup", &["cluster", "backup", "uid"]),
            Self::RestoreBackup => ("restore-backup", &["cluster", "backup", "version", "uid"]),
            Self::WithdrawRestore => ("withdraw-restore", &["cluster"]),
            Self::RestartManagers => ("restart-managers", &["cluster", "only"]),
            Self::RenewCertificates => ("renew-certificates", &["cluster"]),
            Self::SetStateVersion => ("set-state-version", &["cluster"]),
            Self::PutLegacyDataBack => ("put-legacy-data-back", &["from"]),
            Self::SetManagerDataAside => ("set-manager-data-aside", &[]),
            Self::WaitRecovered => ("wait-recovered", &["cluster", "for", "uid"]),
        }
    }

    pub fn name(self) -> &'static str {
        self.spelling().0
    }
}
