//! What a platform can be asked to do to a member.

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumIter,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum MemberOp {
    /// Fetch a release ahead of time.
    Stage,
    Stop,
    Install,
    Start,
    /// Start as a new member of a running cluster.
    Join,
    /// Build the data directory from a snapshot.
    Restore,
    /// Stop for good, after which the run no longer looks for a member on that host.
    Retire,
    /// Set and unset settings in the files that the member starts from.
    Configure,
    /// Put those files back as they were before the run.
    Revert,
}

impl MemberOp {
    /// What the runbook gives under `with`, and the cluster file's command sees as variables.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Stage | Self::Install => &["version"],
            Self::Stop | Self::Start | Self::Retire => &[],
            Self::Configure => &["set", "unset", "token"],
            Self::Revert => &["token"],
            Self::Join => &["members", "token"],
            Self::Restore => &["snapshot", "members", "token", "bump"],
        }
    }

    /// It comes with those that are for the step itself.
    pub fn keys(self) -> Vec<&'static str> {
        let rehearse =
            matches!(self, Self::Join | Self::Restore | Self::Configure).then_some("rehearse");
        self.arguments().iter().copied().chain(rehearse).collect()
    }

    /// Whether it can give a member to a host that has none.
    pub fn makes_member(self) -> bool {
        matches!(self, Self::Join | Self::Restore)
    }

    /// Whether its arguments may be left out. They are then empty, and `token` is the run's id.
    pub fn has_defaults(self) -> bool {
        matches!(self, Self::Configure | Self::Revert)
    }

    pub fn starts_member(self) -> bool {
        matches!(self, Self::Start | Self::Join)
    }
}
