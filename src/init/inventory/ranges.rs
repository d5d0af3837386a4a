//! Ansible's host patterns, such as `cp-[01:03]` and `db-[a:c]`.

/// No pattern of an inventory gives more hosts than this.
pub const MOST_HOSTS: usize = 10_000;

pub fn expand(pattern: &str) -> Result<Vec<String>, String> {
    let (mut hosts, mut rest) = (vec![String::new()], pattern);
    while let Some((before, inside, after)) = first_range(rest) {
        let values = values(inside).ok_or(format!(
            "`[{inside}]` in `{pattern}` is not a range such as [01:03] or [a:c]"
        ))?;
        if hosts.len().saturating_mul(values.len()) > MOST_HOSTS {
            return Err(format!("`{pattern}` gives more than {MOST_HOSTS} hosts"));
        }
        let longer = hosts
            .iter()
            .flat_map(|host| values.iter().map(move |it| format!("{host}{before}{it}")));
        (hosts, rest) = (longer.collect(), after);
    }
    Ok(hosts.into_iter().map(|it| it + rest).collect())
}

/// An IPv6 address has brackets too, and is no range.
fn first_range(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('[')?;
    let (inside, after) = rest.split_once(']')?;
    inside
        .parse::<std::net::Ipv6Addr>()
        .is_err()
        .then_some((before, inside, after))
}

fn values(range: &str) -> Option<Vec<String>> {
    let (first, last, step) = match Vec::from_iter(range.split(':'))[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse().ok().filter(|it| *it > 0)?),
        _ => return None,
    };
    let letter = |text: &str| text.parse::<char>().ok().filter(char::is_ascii_alphabetic);
    let values: Vec<String> = match (letter(first), letter(last)) {
        (Some(first), Some(last)) => (first..=last)
            .filter(char::is_ascii_alphabetic)
            .step_by(step)
            .map(String::from)
            .collect(),
        _ => {
            // A leading zero fixes the width, and a range without a start begins at zero.
            let width = if first.starts_with('0') {
                first.len()
            } else {
                0
            };
            let (first, last) = (
                if first.is_empty() {
                    0
                } else {
                    first.parse::<u32>().ok()?
                },
                last.parse().ok()?,
            );
            let numbers = (first..=last).step_by(step).take(MOST_HOSTS + 1);
            numbers
                .map(|it| format!("{it:0>width$}", width = width.min(64)))
                .collect()
        }
    };
    Some(values).filter(|it| !it.is_empty())
}
