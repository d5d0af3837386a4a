//! Whether data still descends from a checkpoint's, once ids, revisions and hashes are all new.

use crate::model::KeyCount;

/// Fewer keys than this may all go in the ordinary course of things.
const MEANINGFUL: u64 = 10;

/// The proof, or else the objection.
pub fn by_uid(then: &str, now: Option<&str>) -> Result<String, String> {
    match now {
        Some(now) if now == then => Ok("the UID of kube-system".to_owned()),
        now => Err(format!(
            "kube-system had the UID {then}, and has {}",
            now.unwrap_or("none")
        )),
    }
}

/// The proof, if there were enough keys to tell by. The error is the objection.
pub fn by_keys(then: KeyCount, now: KeyCount) -> Result<Option<String>, String> {
    let lasting = |count: KeyCount| count.all.saturating_sub(count.events);
    let (had, has) = (lasting(then), lasting(now));
    if had >= MEANINGFUL && has < had.div_ceil(2) {
        return Err(format!("it had {had} keys beside events, and has {has}"));
    }
    let (had, has) = (then.all, now.all);
    if had >= MEANINGFUL && has <= had / 10 {
        return Err(format!(
            "it had {had} keys, and has {has}; {} were events, which usually expire after an hour",
            then.events
        ));
    }
    Ok((had >= MEANINGFUL).then(|| format!("its {has} keys ({had} then)")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn churn_and_expiry_pass_and_an_emptied_cluster_does_not() {
        let judge = |then: (u64, u64), now: (u64, u64)| {
            let [then, now] = [then, now].map(|(all, events)| KeyCount { all, events });
            by_keys(then, now).ok().map(|proof| proof.is_some())
        };
        let (proved, unchecked, lost) = (Some(true), Some(false), None);
        assert_eq!(judge((1000, 0), (500, 0)), proved);
        assert_eq!(judge((1000, 0), (499, 0)), lost);
        assert_eq!(judge((1000, 0), (2000, 1800)), lost);
        assert_eq!(judge((1001, 1000), (150, 149)), proved);
        assert_eq!(judge((1001, 1000), (20, 19)), lost);
        assert_eq!(judge((10, 10), (1, 0)), lost);
        assert_eq!(judge((9, 0), (0, 0)), unchecked);
    }
}
