//! Which entry of etcd's member list is a host's, when its member may not be there to say.

use crate::model::{Binding, ClusterView, HostName, MemberId, RosterEntry};

/// It is `None` in any doubt: removing the wrong entry would cost a healthy member.
pub fn entry_of<'v>(
    view: &'v ClusterView,
    host: &HostName,
    last_id: Option<MemberId>,
) -> Option<&'v RosterEntry> {
    let roster = view.roster()?;
    let others = || view.answers().filter(|(other, _)| *other != host);
    let unclaimed = roster
        .iter()
        .filter(|entry| others().all(|(_, status)| status.id != entry.id));
    let unclaimed: Vec<_> = unclaimed.collect();
    let with_id = |id| unclaimed.iter().find(|entry| entry.id == id).copied();
    let own = view.member(host)?.status();
    // One that answers from another cluster, as after a restore of it alone, has no id in this one.
    if let Some(own) = own.filter(|own| Some(own.cluster_id) == view.cluster_id()) {
        return with_id(own.id);
    }
    let named = || named_after(view, host);
    let by_elimination = || match unclaimed[..] {
        [only] if roster.len() == view.members.len() => Some(only),
        _ => None,
    };
    match last_id {
        Some(id) => with_id(id).or_else(named),
        None => named().or_else(by_elimination),
    }
}

/// It finds it by its name, its id in hex, or one of its peer URLs.
pub fn entry_named<'v>(roster: &'v [RosterEntry], name: &str) -> Option<&'v RosterEntry> {
    roster.iter().find(|entry| {
        entry.name == name
            || entry.id.to_string() == name
            || entry.peer_urls.iter().any(|url| url == name)
    })
}

/// The entries for which no host answers.
pub fn unclaimed(view: &ClusterView) -> impl Iterator<Item = &RosterEntry> {
    let entries = view.roster().into_iter().flatten();
    entries.filter(|entry| view.answers().all(|(_, status)| status.id != entry.id))
}

/// The entry that a change of membership on `host` is about. This is stricter than [`entry_of`]: a
/// member that does not answer must bear its host's name.
pub fn entry_to_change<'v>(view: &'v ClusterView, host: &HostName) -> Option<&'v RosterEntry> {
    match view.member(host)?.status() {
        Some(status) => view.roster()?.iter().find(|entry| entry.id == status.id),
        None => named_after(view, host),
    }
}

/// A member that does not answer cannot tell its id, so it is looked for among the entries that
/// nobody answers for.
pub fn is_listed(view: &ClusterView, host: &HostName) -> Option<bool> {
    let roster = view.roster()?;
    // Without quorum the list may be out of date.
    let absent = view.serving_voters().next().map(|_| false);
    if let Some(status) = view.member(host)?.status() {
        let is_there = roster.iter().any(|entry| entry.id == status.id);
        return is_there.then_some(true).or(absent);
    }
    let unclaimed = unclaimed(view).count();
    let silent = view.members.len() - view.answers().count();
    if unclaimed == 0 {
        absent
    } else {
        let has_its_name = named_after(view, host).is_some();
        (has_its_name || unclaimed == silent).then_some(true)
    }
}

/// Whether a quorum shows that the member on `host` is off the list. Each entry that is left must
/// then be another host's, or `host` must have had another id.
pub fn is_removed(view: &ClusterView, host: &HostName, binding: &Binding) -> bool {
    let Some(roster) = view
        .roster()
        .filter(|_| view.serving_voters().next().is_some())
    else {
        return false;
    };
    let answered = view.member(host).and_then(|it| Some(it.status()?.id));
    let id = answered.or(binding.member(host).id);
    let is_anothers = |entry: &RosterEntry| {
        let mut others = view
            .members
            .iter()
            .map(|it| &it.host)
            .filter(|it| *it != host);
        others.any(|it| entry.name == it.as_str() || binding.member(it).id == Some(entry.id))
    };
    let may_be_its_own = |entry: &RosterEntry| {
        !is_anothers(entry)
            && (id.is_none() || entry.name.is_empty() || entry.name == host.as_str())
    };
    roster.iter().all(|it| Some(it.id) != id) && !unclaimed(view).any(may_be_its_own)
}

/// The entry for which no host answers, and that has the name of `host`.
fn named_after<'v>(view: &'v ClusterView, host: &HostName) -> Option<&'v RosterEntry> {
    unclaimed(view).find(|entry| entry.name == host.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::{cluster, host, status_of};

    /// The members bear other names than their hosts.
    fn renamed(words: &str) -> ClusterView {
        let mut view = cluster(words);
        for entry in status_of(&mut view, 0).roster.iter_mut().flatten() {
            entry.name = format!("m{}", entry.id.0);
        }
        status_of(&mut view, 0).raft_index += 1;
        view
    }

    fn id(view: &ClusterView, index: usize, last: Option<u64>) -> Option<u64> {
        entry_of(view, &host(index), last.map(MemberId)).map(|entry| entry.id.0)
    }

    #[test]
    fn a_silent_member_is_known_by_its_last_id_its_name_or_as_the_only_one_left() {
        assert_eq!(id(&cluster("L h d d h"), 2, None), Some(3));
        assert_eq!(id(&renamed("L h d d h"), 2, Some(3)), Some(3));
        assert_eq!(id(&renamed("L h d"), 2, None), Some(3));
    }

    #[test]
    fn it_is_never_guessed() {
        assert_eq!(id(&renamed("L h d d h"), 2, None), None);
        assert_eq!(id(&renamed("L h d"), 2, Some(9)), None);
        let mut copied = cluster("L h h");
        status_of(&mut copied, 2).id = MemberId(2);
        assert_eq!((id(&copied, 1, None), id(&copied, 2, None)), (None, None));
    }
}
