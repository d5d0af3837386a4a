//! A stand-in for the hosts' shell. It knows the commands of the simulated cluster file and of the
//! runbooks that are simulated, by their words.

use super::data::Data;
use super::host::Bootstrap;
use super::promises::{Act, Origin};
use super::world::{ETCD_NAMES, HostId, Seat, World};
use crate::etcd::trial::IMPOSSIBLE;
use crate::model::{Script, Version};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Member(usize, Service),
    Reboot,
    RenewCertificate {
        days: i64,
    },
    KeepCertificate,
    PutCertificateBack,
    FindTools,
    TrialRestore {
        file: String,
        revision: i64,
    },
    CopyData {
        etcd: usize,
        to: String,
    },
    Replay(String),
    RequestCertificate,
    SignCertificate,
    /// It has the suffix of the copies, and a verb, a path and a text for each file.
    Place(String, Vec<String>),
    Remove(String),
    /// It prints its argument, and changes nothing.
    Echo(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Service {
    Stage,
    Stop,
    Start,
    Install(Version),
    Configure(String),
    Revert,
    Join {
        members: String,
        token: String,
    },
    Restore {
        file: String,
        members: String,
        token: String,
        bump: i64,
    },
}

/// The exit status and the output.
pub type Ended = (i32, String);

/// The script without the braces and the exports that [`Script::program`] puts around it.
pub fn text_of(script: &Script) -> String {
    let program = script.program();
    let mut text = program
        .trim_start_matches("{ :;")
        .trim_end_matches("} </dev/null\n")
        .trim();
    while let Some((_, rest)) = text
        .strip_prefix("export ")
        .and_then(|it| it.split_once("';"))
    {
        text = rest.trim();
    }
    text.to_owned()
}

impl Command {
    pub fn parse(text: &str) -> Option<Self> {
        // The arguments of the engine's own scripts may have several lines.
        let arguments = text.split_once("\n# shellcheck").map(|(it, _)| it);
        let words = shlex::split(text.lines().next()?).or_else(|| shlex::split(arguments?))?;
        Some(match Vec::from_iter(words.iter().map(String::as_str))[..] {
            ["service", etcd, ref rest @ ..] => Self::Member(
                ETCD_NAMES.iter().position(|it| *it == etcd)?,
                Service::parse(rest)?,
            ),
            ["set", "--", "find", ..] => Self::FindTools,
            ["set", "--", "try", _, file, revision, _] => Self::TrialRestore {
                file: file.to_owned(),
                revision: revision.parse().ok()?,
            },
            ["set", "--", "copy", from, to] => Self::CopyData {
                etcd: from.contains("/events").into(),
                to: to.to_owned(),
            },
            ["set", "--", "replay", copy, ..] => Self::Replay(copy.to_owned()),
            ["set", "--", "request", ..] => Self::RequestCertificate,
            ["set", "--", "sign", ..] => Self::SignCertificate,
            ["set", "--", "place", suffix, ..] => {
                Self::Place(suffix.to_owned(), words[4..].to_vec())
            }
            ["rm", "-f", file] => Self::Remove(file.to_owned()),
            ["echo", word] => Self::Echo(word.to_owned()),
            // The scenario files ask the lab for a reboot with `touch asked`.
            ["sh", "-c", "reboot" | "touch asked; sleep 300"] => Self::Reboot,
            ["sh", "-c", command] => {
                let (_, rest) = command.split_once(" -days ")?;
                Self::RenewCertificate {
                    days: rest.split(' ').next()?.parse().ok()?,
                }
            }
            ["set", "-e"] if text.contains("/new-") => Self::RenewCertificate { days: 365 },
            ["cd", ..] if text.contains("mkdir -p before-") => Self::KeepCertificate,
            ["cd", ..] if text.contains("mkdir -p rejected-") => Self::PutCertificateBack,
            _ => return None,
        })
    }
}

impl Service {
    fn parse(words: &[&str]) -> Option<Self> {
        Some(match *words {
            ["stage", _] => Self::Stage,
            ["stop"] => Self::Stop,
            ["start"] => Self::Start,
            ["configure", set] => Self::Configure(set.to_owned()),
            ["revert"] => Self::Revert,
            ["install", release] => Self::Install(release.parse().ok()?),
            ["join", members, token] => Self::Join {
                members: members.to_owned(),
                token: token.to_owned(),
            },
            ["restore", file, members, token, bump] => Self::Restore {
                file: file.to_owned(),
                members: members.to_owned(),
                token: token.to_owned(),
                bump: bump.parse().ok()?,
            },
            _ => return None,
        })
    }
}

impl World {
    pub fn execute(&mut self, host: HostId, command: &Command, origin: &Origin) -> Ended {
        match command {
            Command::Member(etcd, service) => {
                return self
                    .manage(host.seat(*etcd), service, origin)
                    .map_or_else(|why| (1, format!("{why}\n")), |()| (0, String::new()));
            }
            Command::Reboot => {
                self.judge(origin, host, &Act::Reboot);
                self.reboot(host);
            }
            Command::RenewCertificate { days } => {
                self.judge(origin, host, &Act::Adjust);
                self.renew_certificate(host, *days);
            }
            Command::KeepCertificate => {
                self.host_mut(host).kept_certificate = Some(self.host(host).certificate)
            }
            Command::PutCertificateBack => {
                self.judge(origin, host, &Act::Adjust);
                let host = self.host_mut(host);
                host.certificate = host.kept_certificate.unwrap_or(host.certificate);
            }
            Command::FindTools if self.host(host).disk_is_full => {
                return (IMPOSSIBLE, "there is no room\n".to_owned());
            }
            Command::FindTools => {}
            Command::TrialRestore { file, revision } => {
                return self.try_restore(self.host(host).files.get(file), *revision);
            }
            Command::CopyData { etcd, to } => {
                let data = self
                    .data(host.seat(*etcd))
                    .filter(|_| !self.host(host).disk_is_full)
                    .cloned();
                let Some(data) = data else {
                    return (1, "it cannot be copied\n".to_owned());
                };
                self.host_mut(host).copies.insert(to.clone(), data);
            }
            Command::Replay(copy) => {
                let Some(data) = self.host_mut(host).copies.remove(copy) else {
                    return (1, "there is no copy\n".to_owned());
                };
                let snapshot = super::bolt::snapshot(&data);
                let (database, checksum) = snapshot.split_at(snapshot.len() - 32);
                self.host_mut(host)
                    .files
                    .insert(format!("{copy}.db"), database.to_vec());
                self.snapshots.insert(checksum.to_vec(), data);
            }
            Command::RequestCertificate => return (0, "request\n".to_owned()),
            Command::SignCertificate => return (0, super::pki::NEW.issued.clone()),
            Command::Place(suffix, words) => return self.place(host, suffix, words, origin),
            Command::Remove(file) => drop(self.host_mut(host).files.remove(file)),
            Command::Echo(word) => return (0, format!("{word}\n")),
        }
        (0, String::new())
    }

    /// The data in a snapshot file, unless that is damaged.
    pub fn unpack(&self, file: &[u8]) -> Option<&Data> {
        let (_, checksum) = file.split_last_chunk::<32>()?;
        self.snapshots
            .get(&checksum[..])
            .filter(|it| super::bolt::snapshot(it) == file)
    }

    pub fn try_restore(&self, file: Option<&Vec<u8>>, revision: i64) -> Ended {
        let data = file.and_then(|it| self.unpack(it));
        // A compaction may have overtaken the snapshot's revision.
        match data.and_then(|it| it.keys_at(revision).ok()) {
            Some(keys) => (0, format!("keys {}\n", keys.len())),
            None => (1, "the snapshot cannot be restored\n".to_owned()),
        }
    }

    fn manage(
        &mut self,
        seat: Seat,
        service: &Service,
        origin: &Origin,
    ) -> Result<(), &'static str> {
        let (host, etcd) = (seat.host, seat.etcd);
        match service {
            Service::Join { .. } | Service::Restore { .. } if self.process(seat).is_some() => {
                return Err("etcd is running");
            }
            Service::Stage => {}
            Service::Configure(set) => {
                self.judge(origin, host, &Act::Adjust);
                let service = self.service_mut(seat);
                service
                    .previous_settings
                    .get_or_insert(service.settings.clone());
                service.settings = set.split(',').map(str::to_owned).collect();
                if let Some(quota) = set
                    .strip_prefix("quota-backend-bytes=")
                    .and_then(|it| it.parse().ok())
                {
                    service.quota = quota;
                }
            }
            Service::Revert => {
                self.judge(origin, host, &Act::Adjust);
                let service = self.service_mut(seat);
                service.settings = service
                    .previous_settings
                    .clone()
                    .unwrap_or(service.settings.clone());
            }
            Service::Stop => {
                // The worst moment for a write is just before a stop.
                self.write(seat.cluster());
                self.judge(origin, host, &Act::Stop { etcd });
                self.stop(seat);
            }
            Service::Start => {
                self.judge(origin, host, &Act::Start { etcd });
                self.start(seat);
            }
            Service::Install(release) => {
                self.judge(
                    origin,
                    host,
                    &Act::Install {
                        etcd,
                        series: release.minor(),
                    },
                );
                self.service_mut(seat).installed = release.clone();
            }
            Service::Join { members, token } => {
                self.judge(origin, host, &Act::Join { etcd });
                self.replace_data(
                    seat,
                    None,
                    Bootstrap {
                        members: members.clone(),
                        token: token.clone(),
                        joins: true,
                    },
                );
                self.start(seat);
            }
            Service::Restore {
                file,
                members,
                token,
                bump,
            } => {
                let snapshot = self
                    .host(host)
                    .files
                    .get(file)
                    .and_then(|it| self.unpack(it));
                let snapshot = snapshot.ok_or("the snapshot cannot be restored")?;
                let data = Data::founding(host.name(), members, token, |all| {
                    snapshot.state.restored(*bump, all)
                });
                let data = Data {
                    has_wrong_value: snapshot.has_wrong_value,
                    ..data.ok_or("the member is not in --initial-cluster")?
                };
                self.judge(
                    origin,
                    host,
                    &Act::Restore {
                        etcd,
                        head: data.state.head,
                        revision: data.state.revision,
                    },
                );
                let data = Some(data).filter(|_| !self.host(host).restores_nothing);
                self.replace_data(
                    seat,
                    data,
                    Bootstrap {
                        members: members.clone(),
                        token: token.clone(),
                        joins: false,
                    },
                );
            }
        }
        Ok(())
    }

    pub fn replace_data(&mut self, seat: Seat, data: Option<Data>, bootstrap: Bootstrap) {
        let service = self.service_mut(seat);
        (service.data, service.bootstrap, service.kept_database) = (data, bootstrap, None);
    }
}
