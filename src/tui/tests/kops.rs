//! The screen under kops: three masters with long names, and three etcd clusters.

use std::time::Duration;

use serde_json::json;

use super::fixture::{Story, path};
use super::{SMALL, after};
use crate::engine::Planned;
use crate::journal::Progress;
use crate::model::{Health, HostName, OnHost, Provider, QueuedRestore, Sample, Setup, StateFile};

const MASTER: &str = "control-plane-eu-central-1";

/// `adjust` is given the etcd cluster and the host's letter.
fn see(story: &mut Story, clusters: [&str; 3], adjust: impl Fn(&str, &str, &mut Setup)) {
    story.members_with(clusters, |sample: &mut Sample| {
        let mut setup = Setup {
            instance: format!("i-0123456789abcdef{}", sample.host),
            on_host: Some(OnHost {
                provider: Provider::Manager,
                image: "k8s.gcr.io/etcdadm/etcd-manager:3.0.20210430".to_owned(),
                running: "3.4.13".to_owned(),
                state: Some(StateFile::Present),
                state_version: "3.4.13".to_owned(),
                quarantined: false,
            }),
            wanted: "3.4.13".to_owned(),
            wanted_by_store: true,
            ..Setup::default()
        };
        adjust(sample.etcd.as_str(), sample.host.as_str(), &mut setup);
        sample.host = HostName::new(format!("{MASTER}{}", sample.host));
        if sample.health == Health::Unreachable && setup.on_host.is_some() {
            (sample.health, sample.problem) = (Health::Silent, None);
        }
        sample.kops = Some(setup);
    });
}

fn under_kops(mut story: Story) -> Story {
    story.screen.scene.show_managers();
    story
}

/// One new manager has begun a restore onto a release that its peers lack.
pub fn stuck() -> Story {
    let mut story = under_kops(Story::unread());
    see(
        &mut story,
        ["d ? ?", "d ? ?", "h L h"],
        |etcd, host, setup| {
            setup.wanted = "3.5.0".to_owned();
            let on_host = setup.on_host.as_mut().unwrap();
            if host == "a" {
                on_host.image =
                    "k8s.gcr.io/etcdadm/etcd-manager:v3.0.20211117@sha256:00".to_owned();
            }
            match (etcd, host) {
                ("cilium", _) => return,
                ("main", "a") => {
                    (on_host.state, on_host.running) = (Some(StateFile::Empty), String::new())
                }
                (_, "a") => {
                    (on_host.state_version, on_host.running) =
                        ("3.2.18-0".to_owned(), String::new())
                }
                _ => on_host.quarantined = true,
            }
            setup.restore = Some(QueuedRestore {
                backup: "2027-01-09T02:45:00Z-000001".to_owned(),
                version: "3.5.0".to_owned(),
            });
        },
    );
    story
}

fn at_the_update() -> Story {
    let mut story = under_kops(Story::begun());
    let planned = |step: &str, action: &str| Planned {
        step: path(step),
        action: action.to_owned(),
        point_of_no_return: (step == "apply").then(|| "this arms etcd 3.5.0".to_owned()),
        ..Planned::default()
    };
    let plan = [
        planned("apply", "kops: update"),
        planned("together", "kops: roll-control-plane"),
        planned("migrated", "kops: wait-etcd"),
    ];
    story.screen.scene.plan(&plan, None);
    see(&mut story, ["h h L"; 3], |_, _, _| {});
    story.begin("apply", &[]);
    story
}

fn accept(story: &mut Story) -> &mut Story {
    story.event(json!({
        "event": "accepted", "kind": "point_of_no_return", "subject": "3.5 main events cilium",
        "what": "this arms etcd 3.5.0", "operator": "ada@desk", "through": "terminal",
    }))
}

pub fn rolling() -> Story {
    let mut story = at_the_update();
    accept(&mut story).finish("apply").begin("together", &[]);
    let stage = |id, title| json!({"event": "step_started", "step": format!("together/{id}"), "hosts": [], "title": title});
    story
        .event(stage(
            "terminate-1",
            format!("End i-0123456789abcdefb of {MASTER}b"),
        ))
        .finish("together/terminate-1");
    see(&mut story, ["h ? L"; 3], |_, host, setup| {
        setup.wanted = "3.5.0".to_owned();
        match (host, &mut setup.on_host) {
            ("b", on_host) => {
                (*on_host, setup.replacing, setup.instance) = (None, true, String::new())
            }
            ("c", Some(it)) => {
                (it.provider, it.state) = (Provider::Legacy, Some(StateFile::Absent));
                it.image.clear();
            }
            _ => {}
        }
    });
    story.event(stage(
        "arrive-1",
        format!("{MASTER}b is there, with its manifests"),
    ));
    let waiting = Progress::Waiting {
        step: &path("together"),
        what: &format!("{MASTER}b: its instance group has no running instance"),
        left: Duration::from_secs(1100),
    };
    story.screen.scene.progress(waiting, story.now);
    story
}

#[test]
fn the_page_of_members_has_the_rest() {
    insta::assert_snapshot!("members", after(stuck(), "1\r").text(SMALL));
}

#[test]
fn a_replay_shows_the_setups_of_its_moment() {
    let mut replay = after(rolling().into_replay(), ">");
    assert!(replay.text(SMALL).contains("being replaced"));
    replay.press("[");
    let text = replay.text(SMALL);
    assert!(
        text.contains("● 3.4.13  3.4.13  3.4.13") && !text.contains("replaced"),
        "{text}"
    );
}

#[test]
fn the_way_back_closes_with_the_update_while_every_member_is_old() {
    let mut story = at_the_update();
    let text = story.text(SMALL);
    assert!(
        text.contains("way back: open") && text.contains("point of no return"),
        "{text}"
    );
    assert!(accept(&mut story).text(SMALL).contains("way back: closing"));
    assert!(
        story
            .finish("apply")
            .text(SMALL)
            .contains("way back: restore, loses writes")
    );
}

#[test]
fn a_setup_that_has_aged_is_not_shown() {
    let mut story = stuck();
    story.now += Duration::from_secs(30);
    let text = story.text(SMALL);
    assert!(
        text.contains("? stale   ?       ?") && !text.contains("3.5.0"),
        "{text}"
    );
}

#[test]
fn what_a_host_says_stays_text() {
    let mut story = under_kops(Story::unread());
    see(&mut story, ["h h L"; 3], |_, _, setup| {
        let on_host = setup.on_host.as_mut().unwrap();
        (on_host.image, on_host.state_version) =
            ("m:\x1b[2Jtag".to_owned(), "3\x1b]0;x\x07.1\r".to_owned());
    });
    let text = story.text(SMALL);
    assert!(
        text.contains("Manager tag") && text.contains(" 3.1 ≠"),
        "{text}"
    );
}
