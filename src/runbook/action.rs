//! The kinds of step, each with its name and its effect.

use std::fmt;

use super::effect::{of_etcd, of_member};
use super::platform::PlatformStep;
use super::step::{Condition, EtcdStep, MemberStep, Rolling, Step, Upload, Use};
use crate::model::Effect;
use crate::syntax::Template;

#[derive(Debug)]
pub enum Action {
    Ssh(Template),
    Local(Template),
    Etcd(EtcdStep),
    Member(MemberStep),
    Platform(Box<dyn PlatformStep>),
    Upload(Upload),
    Assert {
        that: Condition,
        message: Option<Template>,
    },
    Wait {
        until: Option<Condition>,
        hold: Option<Template>,
    },
    Confirm(Template),
    Checkpoint(String),
    Block(Vec<Step>),
    Rolling(Box<Rolling>),
    Use(Use),
}

/// The action as the runbook spells it, without its details.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ssh(_) => write!(f, "ssh"),
            Self::Local(_) => write!(f, "local"),
            Self::Etcd(etcd) => write!(f, "etcd: {}", <&str>::from(&etcd.op)),
            Self::Member(member) if member.is_rehearsal => {
                write!(f, "member: {}, rehearsed", member.op)
            }
            Self::Member(member) => write!(f, "member: {}", member.op),
            Self::Platform(step) => write!(f, "{}: {}", step.key(), step.operation()),
            Self::Upload(_) => write!(f, "upload"),
            Self::Assert { .. } => write!(f, "assert"),
            Self::Wait { .. } => write!(f, "wait"),
            Self::Confirm(_) => write!(f, "confirm"),
            Self::Checkpoint(name) => write!(f, "checkpoint: {name}"),
            Self::Block(_) => write!(f, "steps"),
            Self::Rolling(_) => write!(f, "rolling"),
            Self::Use(used) => write!(f, "use: {}", used.runbook.name),
        }
    }
}

impl Action {
    pub(super) fn effect(&self) -> Effect {
        match self {
            Self::Ssh(_) | Self::Local(_) | Self::Upload(_) => Effect::Command,
            Self::Etcd(step) => of_etcd(&step.op),
            Self::Member(step) if step.is_rehearsal => Effect::Prepares,
            Self::Member(step) => of_member(step.op),
            Self::Platform(step) => step.effect(),
            Self::Rolling(_) => Effect::Restarts,
            Self::Assert { .. }
            | Self::Wait { .. }
            | Self::Confirm(_)
            | Self::Checkpoint(_)
            | Self::Block(_)
            | Self::Use(_) => Effect::None,
        }
    }
}
