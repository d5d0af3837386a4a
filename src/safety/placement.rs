//! Which name and peer URL the member on each host has, or would have.

use indexmap::IndexMap;

use crate::model::{HostName, MemberId, RosterEntry};

/// A member as `--initial-cluster` has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peer {
    pub name: String,
    pub url: String,
}

/// What is known of one host.
#[derive(Clone, Debug)]
pub struct Place {
    pub host: HostName,
    /// A host that has had no member has no entry on the list, whatever is left over there.
    pub has_member: bool,
    pub id: Option<MemberId>,
    /// This is from the files that its member starts from.
    pub configured: Option<Peer>,
    /// Its name, its addresses and its variables, each under a key that all hosts share.
    pub words: IndexMap<String, String>,
}

/// The hosts whose entry is certain. The surer proofs go first, and no entry is given out twice.
pub fn known(places: &[Place], entries: &[RosterEntry]) -> IndexMap<HostName, Peer> {
    let proofs: [fn(&Place, &RosterEntry) -> bool; 4] = [
        |place, entry| place.id == Some(entry.id),
        |place, entry| (place.configured.iter()).any(|it| entry.peer_urls.contains(&it.url)),
        |place, entry| entry.name == place.host.as_str(),
        |place, entry| {
            let mut hosts = entry.peer_urls.iter().filter_map(|url| host_in(url));
            hosts.any(|host| place.words.values().any(|word| word == host))
        },
    ];
    let mut open = Vec::from_iter(places.iter().filter(|it| it.has_member));
    let mut left = Vec::from_iter(entries.iter().filter(|it| !it.peer_urls.is_empty()));
    let mut found = IndexMap::new();
    for proof in proofs {
        for place in open.clone() {
            let fitting = Vec::from_iter(left.iter().copied().filter(|it| proof(place, it)));
            let claimants = |entry| open.iter().filter(|it| proof(it, entry)).count();
            if let [entry] = fitting[..]
                && claimants(entry) == 1
            {
                found.insert(place.host.clone(), peer(place, entry));
                open.retain(|it| it.host != place.host);
                left.retain(|it| it.peer_urls != entry.peer_urls);
            }
        }
    }
    if let ([place], [entry]) = (&open[..], &left[..]) {
        found.insert(place.host.clone(), peer(place, entry));
    }
    found
}

fn peer(place: &Place, entry: &RosterEntry) -> Peer {
    let name = Some(entry.name.clone()).filter(|it| !it.is_empty());
    let name = name.or_else(|| Some(place.configured.as_ref()?.name.clone()));
    Peer {
        name: name.unwrap_or_else(|| place.host.to_string()),
        url: entry.peer_urls.first().cloned().unwrap_or_default(),
    }
}

fn host_in(url: &str) -> Option<&str> {
    let (host, _port) = url.split_once("://")?.1.rsplit_once(':')?;
    Some(host.trim_matches(['[', ']']))
}

/// What each example would be on `to`, if all of them agree on that.
pub fn carried_over(examples: &[(&Place, &str)], to: &Place) -> Option<String> {
    let mut each = examples.iter().map(|(from, text)| {
        let pairs = from.words.iter();
        let pairs = pairs.filter_map(|(key, word)| Some((&**word, &**to.words.get(key)?)));
        replaced(text, &Vec::from_iter(pairs))
    });
    let first = each.next()?;
    each.all(|it| it == first).then_some(first)
}

/// Replaces whole words only, so that `10.0.0.1` is not found in `10.0.0.11`. The longest goes first.
pub fn replaced(text: &str, pairs: &[(&str, &str)]) -> String {
    let (mut done, mut rest, mut is_at_edge) = (String::new(), text, true);
    while let Some(next) = rest.chars().next() {
        let ends_a_word = |after: &str| !after.starts_with(char::is_alphanumeric);
        let fitting = pairs.iter().filter(|(old, _)| {
            is_at_edge && !old.is_empty() && rest.strip_prefix(old).is_some_and(ends_a_word)
        });
        let one = &rest[..next.len_utf8()];
        let (old, new) = (fitting.max_by_key(|(old, _)| old.len()).copied()).unwrap_or((one, one));
        done += new;
        (rest, is_at_edge) = (&rest[old.len()..], !old.ends_with(char::is_alphanumeric));
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(host: &str, address: &str, id: Option<u64>) -> Place {
        let words = [("name", host), ("address", address)];
        Place {
            host: HostName::new(host),
            has_member: true,
            id: id.map(MemberId),
            configured: None,
            words: words
                .map(|(key, it)| (key.to_owned(), it.to_owned()))
                .into(),
        }
    }

    fn entry(id: u64, name: &str, url: &str) -> RosterEntry {
        RosterEntry {
            id: MemberId(id),
            name: name.to_owned(),
            peer_urls: vec![url.to_owned()],
            learner: false,
        }
    }

    #[test]
    fn an_id_outweighs_a_name_and_two_unknown_hosts_get_no_entry() {
        let entries = [
            entry(1, "b", "http://x:1"),
            entry(2, "m2", "http://y:1"),
            entry(3, "m3", "http://z:1"),
        ];
        let mut places = [
            place("a", "-", Some(1)),
            place("b", "-", None),
            place("c", "-", None),
        ];
        let names = |places: &[Place]| {
            Vec::from_iter(
                known(places, &entries)
                    .iter()
                    .map(|(on, it)| format!("{on}={}", it.name)),
            )
        };
        assert_eq!(names(&places), ["a=b"]);
        places[2] = place("c", "y", None);
        assert_eq!(names(&places), ["a=b", "c=m2", "b=m3"]);
        places[1].has_member = false;
        assert_eq!(names(&places), ["a=b", "c=m2"]);
    }

    #[test]
    fn a_url_is_carried_over_only_where_all_examples_agree() {
        let [a, b, d] = [("a", "10.0.0.1"), ("b", "10.0.0.11"), ("d", "10.0.0.4")]
            .map(|(host, address)| place(host, address, None));
        let on_d = |of_a, of_b| carried_over(&[(&a, of_a), (&b, of_b)], &d);
        assert_eq!(
            on_d("http://10.0.0.1:1", "http://10.0.0.11:1").unwrap(),
            "http://10.0.0.4:1"
        );
        assert_eq!(
            on_d("/data/a/peer-a.pem", "/data/b/peer-b.pem").unwrap(),
            "/data/d/peer-d.pem"
        );
        assert_eq!(on_d("http://10.0.0.1:1", "http://10.0.0.11:2"), None);
        assert_eq!(on_d("http://10.9.0.1:1", "http://10.9.0.2:1"), None);
    }
}
