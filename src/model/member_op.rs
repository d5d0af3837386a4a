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
}

impl MemberOp {
    /// What the runbook gives under `with`, and the cluster file's command sees as variables.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Stage | Self::Install => &["version"],
            Self::Stop | Self::Start => &[],
            Self::Join => &["members", "token"],
            Self::Restore => &["snapshot", "members", "token", "bump"],
        }
    }

    /// It comes with those that are for the step itself.
    pub fn keys(self) -> Vec<&'static str> {
        let rehearse = matches!(self, Self::Join | Self::Restore).then_some("rehearse");
        self.arguments().iter().copied().chain(rehearse).collect()
    }

    pub fn starts_member(self) -> bool {
        matches!(self, Self::Start | Self::Join)
    }
}
