//! Announces an outage that cannot be avoided, and refuses a roll that would walk into one.

use crate::kops::platform::change::Way;
use crate::kops::platform::{Rolled, Transition};
use crate::model::Verdict;
use crate::preflight::Tally;

pub fn judge(transition: &Transition, tally: &mut Tally) {
    match transition.way() {
        Way::Rolling => {}
        Way::Restore(reason) => {
            let evidence =
                format!("{reason}: the API is away meanwhile, and leases and revisions start anew");
            tally.add(
                Verdict::Warn,
                "etcd",
                evidence,
                "accept it with --allow-outage",
            );
        }
        Way::Together(reason)
            if transition.rolled == Rolled::OneByOne && transition.masters() > 1 =>
        {
            let evidence = format!("they cannot go one at a time: {reason}");
            tally.add(
                Verdict::Block,
                "the masters",
                evidence,
                "use kops-1.11-to-1.12 or kops-legacy-to-manager, which replace them together",
            );
        }
        Way::Together(reason) => {
            let evidence = format!(
                "they are replaced together, since {reason}. The API is away until all are back, and validation flaps at first"
            );
            tally.add(
                Verdict::Warn,
                "the masters",
                evidence,
                "accept it with --allow-outage",
            );
            let name = transition.spec.name().unwrap_or("CLUSTER");
            let fix = format!(
                "until all nodes are Ready again, deny the IAM role masters.{name} \
                 elasticloadbalancing:DeregisterInstancesFromLoadBalancer and DeregisterTargets"
            );
            tally.add(
                Verdict::Warn,
                "load balancers",
                "nodes may be marked NotReady meanwhile, and pulled from those of Services",
                fix,
            );
        }
    }
}
