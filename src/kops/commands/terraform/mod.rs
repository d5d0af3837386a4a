//! Terraform's and OpenTofu's part in applying a change. They take the same arguments.

mod harm;
mod plan;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::Duration;

pub use harm::Harm;
pub use plan::Plan;

use crate::cluster::Terraform;
use crate::model::Script;
use crate::process;

/// The file that kops renders.
pub const RENDERED: &str = "kubernetes.tf";
/// What `plan` exits with if there is something to apply.
pub const HAS_CHANGES: i32 = 2;

pub fn init(terraform: &Terraform) -> Script {
    script(terraform, &["init"], &[])
}

/// With no `targets`, of everything.
pub fn plan(terraform: &Terraform, file: &Path, targets: &[String]) -> Script {
    let targets = targets.iter().map(|address| format!("-target={address}"));
    let more: Vec<_> = targets
        .chain([format!("-out={}", file.display())])
        .collect();
    script(terraform, &["plan", "-detailed-exitcode"], &more)
}

/// The plan in `file` as JSON. That holds secrets in the clear, so it is neither shown nor kept.
pub async fn json(terraform: &Terraform, file: &Path) -> Option<String> {
    let script = in_directory(terraform, &["show", "-json"], &[file.display().to_string()]);
    let words = ["sh".to_owned(), "-c".to_owned(), script.program()];
    let answer = process::capture(&words, Duration::from_secs(10 * 60))
        .await
        .ok()?;
    (answer.code == Some(0)).then_some(answer.stdout)
}

/// It goes on if we are killed: a broken pipe would end it with its state locked and half written.
pub fn apply(terraform: &Terraform, file: &Path) -> Script {
    let shown = script(terraform, &["apply"], &[file.display().to_string()]).shown;
    let text = format!(
        "exec 4>&1; exit \"$({{ {{ ({shown}) 2>&1 3>&-; echo $? >&3; }} | {{ cat >&4; cat >/dev/null; }}; }} 3>&1)\""
    );
    Script::new(text, shown)
}

fn script(terraform: &Terraform, command: &[&str], more: &[String]) -> Script {
    in_directory(
        terraform,
        &[command, &["-input=false", "-no-color"]].concat(),
        more,
    )
}

/// `-chdir` is newer than the Terraform that kops 1.11 renders for.
fn in_directory(terraform: &Terraform, command: &[&str], more: &[String]) -> Script {
    let program = terraform.program.display().to_string();
    let words = [&[program.as_str()], command].concat();
    let words: Vec<_> = words
        .into_iter()
        .map(str::to_owned)
        .chain(more.to_vec())
        .collect();
    let enter = Script::of_words(&["cd".to_owned(), terraform.dir.display().to_string()]);
    let text = format!("{} && {}", enter.shown, Script::of_words(&words).shown);
    Script::new(text.clone(), text)
}

/// What has to be applied for the control plane alone to change: its groups, and the state store's
/// files other than the configuration of `others`, the remaining groups.
pub fn control_plane_targets(rendered: &str, others: &[String]) -> Vec<String> {
    let resource = |line: &str| {
        let mut quoted = line.strip_prefix("resource \"")?.split('"');
        let (kind, name) = (quoted.next()?, quoted.nth(1)?);
        let configures =
            |group: &String| name.strip_prefix("nodeupconfig-") == Some(&group.replace('.', "-"));
        let wanted = match kind {
            "aws_autoscaling_group" | "aws_launch_template" => {
                name.contains("-masters-") || name.contains("-apiservers-")
            }
            "aws_s3_object" | "aws_s3_bucket_object" => !others.iter().any(configures),
            "aws_iam_role_policy" => {
                name.starts_with("masters-") || name.starts_with("apiservers-")
            }
            _ => false,
        };
        wanted.then(|| format!("{kind}.{name}"))
    };
    rendered.lines().filter_map(resource).collect()
}
