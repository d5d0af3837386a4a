//! Shell functions for the hosts, and the way to give them their variables.

use super::Startup;
use crate::model::quote;

pub const COMMON: &str = include_str!("common.sh");
/// Which functions a unit gets depends on `$engine`, which is known only once its files have been read.
pub const UNIT: &str = concat!(
    include_str!("unit.sh"),
    include_str!("packages.sh"),
    "if [ \"${engine:-}\" ]; then\n",
    include_str!("container.sh"),
    "else\n",
    include_str!("links.sh"),
    include_str!("binary.sh"),
    "fi\n",
);

pub const FIND: &str = include_str!("find.sh");
pub const PROCESSES: &str = include_str!("processes.sh");
pub const PROGRAM: &str = include_str!("program.sh");

pub fn variables<'a>(pairs: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    let each = pairs.into_iter();
    each.map(|(name, value)| format!("{name}={}\n", quote(value.as_ref())))
        .collect()
}

/// The variables that tell the functions what a member runs. None is left to the login's environment.
pub fn describing(startup: &Startup) -> String {
    let container = startup.container.as_ref();
    let data_dir = startup.data_dir().unwrap_or_default();
    let wal_dir = startup.value("wal-dir");
    let directories = [startup.own_data_dir()].into_iter().chain(wal_dir);
    let calls = directories.map(|inside| {
        let on_host = startup.on_host(&inside).unwrap_or_default();
        format!("\"$1\" {} {}\n", quote(&inside), quote(&on_host))
    });
    let variables = variables([
        ("program", &*startup.program),
        ("data_on_host", &data_dir),
        ("engine", container.map_or("", |it| &it.engine)),
        ("container", container.map_or("", |it| &it.name)),
        (
            "binary",
            container
                .and_then(|it| it.binary.as_deref())
                .unwrap_or_default(),
        ),
    ]);
    format!(
        "{variables}on_data_directories() {{\n{}}}\n",
        String::from_iter(calls)
    )
}
