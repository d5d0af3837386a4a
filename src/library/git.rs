//! Takes one commit's files from a repository, with the user's own git and its credentials.

use std::path::Path;
use std::time::Duration;

use crate::model::text::one_line;
use crate::process;

const GIT_TIMEOUT: Duration = Duration::from_secs(300);
/// The files must be the same on every machine, and no hook may run.
const SETTINGS: [&str; 5] = [
    "core.autocrlf=false",
    "core.eol=lf",
    "core.hooksPath=/dev/null",
    "core.attributesFile=/dev/null",
    "protocol.ext.allow=never",
];

/// Fills `scratch/files`, and gives the commit. `wanted` is a branch, a tag or a commit.
pub async fn fetch(url: &str, wanted: &str, scratch: &Path) -> Result<String, String> {
    let (repository, files) = (scratch.join("git"), scratch.join("files"));
    let git = async |arguments: &[&str]| {
        // A hook that calls us has these set for its own repository.
        let mut words = "env -u GIT_INDEX_FILE -u GIT_WORK_TREE GIT_TERMINAL_PROMPT=0 git"
            .split(' ')
            .collect::<Vec<_>>();
        let place = format!("--git-dir={}", repository.display());
        words.extend(
            SETTINGS
                .iter()
                .flat_map(|it| ["-c", it])
                .chain([&*place])
                .chain(arguments.iter().copied()),
        );
        let words: Vec<_> = words.into_iter().map(str::to_owned).collect();
        match process::capture(&words, GIT_TIMEOUT).await {
            Ok(answer) if answer.code == Some(0) => Ok(answer.stdout.trim().to_owned()),
            Ok(answer) => Err(one_line(answer.stderr.trim())),
            Err(error) => Err(format!("git: {error}")),
        }
    };
    std::fs::create_dir(&files).map_err(|error| error.to_string())?;
    git(&["init", "--quiet", "--bare"]).await?;
    let revision = match git(&["fetch", "--quiet", "--depth=1", "--", url, wanted]).await {
        Ok(_) => "FETCH_HEAD",
        // Not every server gives out a commit by its id.
        Err(_) if wanted.chars().all(|c| c.is_ascii_hexdigit()) => {
            git(&["fetch", "--quiet", "--", url, "+refs/*:refs/all/*"]).await?;
            wanted
        }
        Err(why) => return Err(why),
    };
    let commit = git(&["rev-parse", "--verify", &format!("{revision}^{{commit}}")]).await?;
    git(&[
        &format!("--work-tree={}", files.display()),
        "checkout",
        "--quiet",
        "--force",
        &commit,
    ])
    .await?;
    Ok(commit)
}
