//! Which member has the newest data, in a cluster without quorum.

use crate::model::{ClusterId, DataDirectory, HostName, LogPosition};

/// A member whose disk is not blank.
#[derive(Clone, Debug)]
pub struct Survivor {
    pub host: HostName,
    pub log: Option<LogPosition>,
    pub directory: DataDirectory,
}

impl Survivor {
    /// Its log may take it further.
    pub fn revision(&self) -> i64 {
        self.directory.database.as_ref().map_or(0, |it| it.revision)
    }
}

/// The one that Raft would elect. Members that have lost their data found an empty cluster with
/// the same ids and in a later term, so one with writes goes before any without.
pub fn newest(all: &[Survivor], cluster: Option<ClusterId>) -> Option<&Survivor> {
    let is_ours = |it: &&Survivor| {
        it.directory
            .ids
            .zip(cluster)
            .is_none_or(|(ids, ours)| ids.0 == ours)
    };
    let ours = all.iter().filter(is_ours).rev();
    ours.max_by_key(|it| (it.directory.has_writes(), it.log, it.revision()))
}

/// One whose database alone is further than `revision`, and so has writes that the chosen one lacks.
pub fn ahead_of(all: &[Survivor], revision: i64) -> Option<&Survivor> {
    all.iter().find(|it| it.revision() > revision)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Database, MemberId};

    fn survivor(host: &str, cluster: u64, (term, index): (u64, u64), revision: i64) -> Survivor {
        let database = Database {
            last_write: revision,
            revision,
            ..Database::default()
        };
        Survivor {
            host: HostName::new(host),
            log: Some(LogPosition { term, index }),
            directory: DataDirectory {
                ids: Some((ClusterId(cluster), MemberId(1))),
                database: Some(database),
                ..DataDirectory::default()
            },
        }
    }

    #[test]
    fn the_log_decides_and_not_the_database_nor_an_empty_or_foreign_member() {
        let all = [
            survivor("applied", 1, (3, 90), 80),
            survivor("longer", 1, (3, 95), 70),
            survivor("deposed", 1, (2, 99), 60),
            survivor("emptied", 1, (9, 100), 1),
            survivor("foreign", 2, (9, 200), 190),
        ];
        assert_eq!(
            newest(&all, Some(ClusterId(1))).unwrap().host.as_str(),
            "longer"
        );
        assert_eq!(ahead_of(&all, 85).unwrap().host.as_str(), "foreign");
        assert!(ahead_of(&all[..4], 85).is_none());
    }
}
