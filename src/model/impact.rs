//! What a step does to the members. The guard, `plan` and the offers of recoveries all judge this.

use super::ids::{EtcdName, HostName, MemberId};
use super::{Minor, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It only looks, asks or waits.
    None,
    /// It fetches or saves files that no member is using.
    Prepares,
    /// It runs a command or writes a file, and its author has declared no harm to the members.
    Command,
    /// It changes the cluster, and every member stays up.
    Adjusts,
    AddsVoter,
    Installs,
    Starts,
    /// The members stop, and stay down until a later step starts them.
    Stops,
    /// The members go down, and may come back by themselves.
    Restarts,
    /// One member at a time serves nothing while it is defragmented.
    Defragments,
    Removes,
    /// The member's data is set aside, and it starts as a new member.
    Rejoins,
    /// The members' data is set aside, and other data takes its place.
    Restores,
}

impl Effect {
    pub fn stops_members(self) -> bool {
        matches!(self, Self::Stops | Self::Restarts)
    }

    pub fn replaces_data(self) -> bool {
        matches!(self, Self::Rejoins | Self::Restores)
    }

    /// Whether it takes a member out of service.
    pub fn is_disruptive(self) -> bool {
        self.stops_members() || matches!(self, Self::Defragments | Self::Removes)
    }
}

#[derive(Clone, Debug)]
pub struct Impact {
    pub effect: Effect,
    pub hosts: Vec<HostName>,
    pub clusters: Vec<EtcdName>,
    /// The hosts of the turn or the `disrupts` block around it. A command in there may restart any
    /// of their members without saying so.
    pub turn: Option<Vec<HostName>>,
    /// The member that is removed, if the member list has it.
    pub member: Option<MemberId>,
    /// The series that the members will run afterwards, if this step may raise the cluster version.
    pub goal: Option<Minor>,
    /// The release that is to be installed over the members' present data.
    pub release: Option<Version>,
    /// The step is part of a downgrade.
    pub goes_back: bool,
}

/// Every call that changes a host, a member or a store asks for this. A step can get only
/// `actions::Permit`, which the folders that make those calls may not import by name. The run holds
/// no connection that a step could reach, so a step has no way around those calls.
pub trait Permission: Sync {}
