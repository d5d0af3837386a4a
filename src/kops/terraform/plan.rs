//! Reads a plan as Terraform prints it, in the form of 0.11 and in that of later releases.

use sha2::{Digest, Sha256};

use crate::model::text::list;

#[derive(Default)]
pub struct Plan {
    /// Of the lines that describe its actions.
    digest: Sha256,
    is_listing: bool,
    destroyed: Vec<String>,
    /// As in `1 to add, 0 to change, 2 to destroy`.
    pub counts: Option<String>,
}

impl Plan {
    const ID_PREFIX: &str = "plan-";

    pub fn read(&mut self, line: &str) {
        if let Some(counts) = line.strip_prefix("Plan: ") {
            self.counts = Some(counts.trim_end_matches('.').to_owned());
            self.is_listing = false;
        } else if self.is_listing {
            self.digest.update(line);
            self.destroyed.extend(destroyed_by(line.trim()));
        } else {
            self.is_listing = line.ends_with("will perform the following actions:");
        }
    }

    /// The same for plans with the same actions, so that an acceptance covers no other.
    pub fn id(&self) -> String {
        let digest = self.digest.clone().finalize();
        format!("{}{}", Self::ID_PREFIX, hex::encode(&digest[..4]))
    }

    pub fn is_id(name: &str) -> bool {
        name.starts_with(Self::ID_PREFIX)
    }

    /// Why it must not be applied, whoever accepts it.
    pub fn objection(&self) -> Option<String> {
        let is_volume = |it: &&String| it.split('.').any(|part| part == "aws_ebs_volume");
        let volumes = list(self.destroyed.iter().filter(is_volume));
        let mut counts = self.counts.iter().flat_map(|it| it.split(", "));
        let announced = counts.find_map(|it| it.strip_suffix(" to destroy")?.parse::<usize>().ok());
        if !volumes.is_empty() {
            Some(format!(
                "Terraform would destroy {volumes}, and etcd's data with it\n  next: if kops has only renamed them, as 1.19 does, use `terraform state mv`"
            ))
        } else if announced.is_some_and(|count| count > self.destroyed.len()) {
            Some("what Terraform would destroy cannot be read from its plan\n  next: check that it spares etcd's volumes, and apply it yourself".to_owned())
        } else {
            None
        }
    }
}

fn destroyed_by(line: &str) -> Option<String> {
    let (mark, rest) = line.split_once(' ')?;
    let address = rest.split(' ').next()?;
    let destroys = match mark {
        "#" => ["will be destroyed", "be replaced"]
            .iter()
            .any(|it| rest.contains(it)),
        // From 0.12 these marks also precede attributes and the word `resource`.
        "-" | "-/+" | "+/-" => address.contains('.') && !rest.contains(['=', '"']),
        _ => false,
    };
    destroys.then(|| address.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(actions: &str, destroyed: usize) -> Plan {
        let text = format!(
            "Refreshing state...\nTerraform will perform the following actions:\n\n{actions}\n\nPlan: 1 to add, 0 to change, {destroyed} to destroy."
        );
        let mut plan = Plan::default();
        text.lines().for_each(|line| plan.read(line));
        plan
    }

    #[test]
    fn a_plan_that_destroys_a_volume_or_cannot_be_read_is_refused() {
        for actions in [
            "  # aws_ebs_volume.a-etcd-main will be destroyed\n  - resource \"aws_ebs_volume\" \"a-etcd-main\" {",
            "  # module.kops.aws_ebs_volume.a-etcd-main must be replaced",
            "  # aws_ebs_volume.a-etcd-main is tainted, so must be replaced",
            "  - aws_ebs_volume.a-etcd-main",
            "-/+ aws_ebs_volume.a-etcd-main (new resource required)",
        ] {
            let objection = plan(actions, 1).objection().unwrap();
            assert!(
                objection.contains("aws_ebs_volume.a-etcd-main"),
                "{actions}"
            );
        }
        let harmless = "  # aws_ebs_volume.a will be updated in-place\n      - \"k8s.io/role\" = \"1\"\n  # aws_launch_configuration.b must be replaced";
        assert_eq!(plan(harmless, 1).objection(), None);
        assert!(
            plan(harmless, 2)
                .objection()
                .unwrap()
                .contains("cannot be read")
        );
    }

    #[test]
    fn other_actions_have_another_id() {
        let id = |image: &str| plan(&format!("  ~ image_id = \"{image}\""), 0).id();
        assert_eq!(id("a"), id("a"));
        assert_ne!(id("a"), id("b"));
    }
}
