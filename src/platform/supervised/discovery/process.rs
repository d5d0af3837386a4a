//! The etcd processes of a host. They show how a member really runs, whatever has started it.

use std::path::Path;

use crate::etcd::Settings;
use crate::platform::supervised::{Running, Startup, scripts};
use crate::ports::{Connection, Reply, SshError};

const PARTS: usize = 9;

pub struct Process {
    /// Its directory in `/proc`.
    directory: String,
    /// The first word of its command line.
    command: String,
    /// The unit whose control group it is in. That may be sshd's, or a container engine's.
    pub unit: Option<String>,
    pub startup: Startup,
    pub data_dir: Option<String>,
    /// The file that its standard error goes to.
    pub output: Option<String>,
}

impl Process {
    pub fn running(&self) -> Running<'_> {
        Running {
            process: &self.directory,
            program: &self.command,
            settings: &self.startup.settings,
        }
    }

    /// `first` is the index of its first part.
    fn in_reply(reply: &Reply, first: usize) -> Self {
        let [
            directory,
            data_dir,
            program,
            working_dir,
            output,
            unit,
            command,
            variables,
            mounts,
        ]: [String; PARTS] = std::array::from_fn(|index| reply.text(first + index));
        let given = |text: String| Some(text).filter(|it| !it.is_empty());
        let mut words = command.lines();
        let command = words.next().unwrap_or_default().to_owned();
        let settings = match program
            .rsplit('/')
            .next()
            .is_some_and(|it| it.starts_with("k3s"))
        {
            // k3s has flags of its own, and gives the etcd inside it this file.
            true => Settings::new([&*format!("--config-file={data_dir}/config")], []),
            false => Settings::new(words, variables.lines()),
        };
        let mut startup = Startup {
            program,
            settings,
            places: places(&mounts, &reply.text(0)),
            container: None,
            wrapper: None,
        };
        let working_dir = startup.on_host(&working_dir);
        startup
            .places
            .extend(working_dir.map(|it| (String::new(), it)));
        Self {
            data_dir: given(data_dir).map_or_else(|| startup.data_dir(), |it| startup.on_host(&it)),
            directory,
            command,
            unit: given(unit),
            startup,
            output: given(output),
        }
    }

    async fn with_its_file(mut self, host: &dyn Connection) -> Result<Self, String> {
        let Some(path) = self.startup.settings.config_file() else {
            return Ok(self);
        };
        let base = if path.starts_with('/') { "root" } else { "cwd" };
        let unusable = format!(
            "{} runs with the configuration file {path}, which cannot be read",
            self.command
        );
        let bytes = host
            .read_file(&format!("{}/{base}/{path}", self.directory), 1 << 20)
            .await;
        let text = bytes.map(|it| String::from_utf8_lossy(&it).into_owned());
        let settings = text
            .ok()
            .and_then(|it| self.startup.settings.clone().with_file(&it));
        self.startup.settings = settings.ok_or(unusable)?;
        Ok(self)
    }
}

/// Each process, or why its settings are not known.
pub async fn on(host: &dyn Connection) -> Result<Vec<Result<Process, String>>, SshError> {
    let reply = host.ask(scripts::PROCESSES.to_owned()).await?;
    let mut processes = Vec::new();
    for first in (1..reply.parts.len()).step_by(PARTS) {
        processes.push(Process::in_reply(&reply, first).with_its_file(host).await);
    }
    Ok(processes)
}

/// A line of `mountinfo`: the directory `root` of `device` is seen at `point`.
struct Mount<'t> {
    device: &'t str,
    root: String,
    point: String,
}

fn mounts(mountinfo: &str) -> Vec<Mount<'_>> {
    let each = mountinfo.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(2);
        let device = fields.next()?;
        let mut path = || Some(fields.next()?.replace("\\040", " "));
        Some(Mount {
            device,
            root: path()?,
            point: path()?,
        })
    });
    each.collect()
}

/// Where the host has each of a process's mounts. The same path wins over any other way to it.
fn places(of_process: &str, of_host: &str) -> Vec<(String, String)> {
    let of_host = mounts(of_host);
    let each = mounts(of_process).into_iter().filter_map(|own| {
        let ways = of_host
            .iter()
            .filter(|it| it.device == own.device)
            .filter_map(|it| {
                let below = Path::new(&own.root).strip_prefix(&it.root).ok()?;
                let path =
                    std::path::PathBuf::from_iter(Path::new(&it.point).join(below).components());
                Some(path.display().to_string())
            });
        let on_host = ways.min_by_key(|it| (*it != own.point, it.len()))?;
        Some((own.point, on_host))
    });
    // In a chroot that is no mount point, `mountinfo` has no line for `/`.
    let mut places = indexmap::IndexMap::from([("/".to_owned(), "/".to_owned())]);
    places.extend(each);
    places.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_containers_mounts_lead_to_the_hosts_paths() {
        let host = "1 0 8:1 / / rw\n2 1 8:2 / /srv rw\n3 1 8:2 /pki /p rw\n4 1 0:50 / /var/lib/docker/x/merged rw";
        let process = "9 0 0:50 / / rw\n10 9 8:2 /etcd\\040a /data rw\n11 9 8:2 /pki /srv/pki ro\n12 9 0:60 / /dev rw\nbroken";
        let expected = [
            ("/", "/var/lib/docker/x/merged"),
            ("/data", "/srv/etcd a"),
            ("/srv/pki", "/srv/pki"),
        ];
        assert_eq!(
            places(process, host),
            expected.map(|(a, b)| (a.to_owned(), b.to_owned()))
        );
    }
}
