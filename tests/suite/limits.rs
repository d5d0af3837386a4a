//! The limits of docs/runbooks.md, each against a file that is made to exhaust something. How fast
//! they are refused is measured by `scripts/benchmark limits`.

use crate::support::{Operator, excesses};

#[test]
fn each_excess_is_refused_by_name_before_any_host_is_touched() {
    let operator = Operator::new();
    for excess in excesses() {
        excess
            .command(&operator)
            .output()
            .expect_exit(2)
            .expect_text(excess.refusal);
    }
}
