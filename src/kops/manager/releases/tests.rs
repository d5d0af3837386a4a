use super::*;
use crate::model::Provider::{Legacy, Manager};
use crate::model::text::joined;
use crate::model::{Minor, Version};

fn v(text: &str) -> Version {
    text.parse().unwrap()
}

fn tagged(tag: &str) -> Image {
    Image::new(&format!("kopeio/etcd-manager:{tag}"))
}

fn of(kops: &str) -> Image {
    Image::of_kops(&v(kops)).unwrap()
}

#[test]
fn finds_the_tag_and_its_date() {
    for (reference, tag, date) in [
        ("kopeio/etcd-manager:1.0.20181001", "1.0.20181001", 20181001),
        ("mirror:5000/m:v3.0.20211117", "v3.0.20211117", 20211117),
        ("m:v3.0.20211117@sha256:ab", "v3.0.20211117", 20211117),
        ("mirror:5000/m@sha256:ab", "sha256:ab", 0),
        ("mirror:5000/m", "latest", 0),
        ("m:3.0.20190801-ours", "3.0.20190801-ours", 0),
        ("m:3.0.20191341", "3.0.20191341", 0),
    ] {
        let image = Image::new(reference);
        assert_eq!((image.tag(), image.date().unwrap_or(0)), (tag, date));
    }
}

#[test]
fn knows_nothing_of_an_image_without_a_date() {
    let image = tagged("ours");
    assert_eq!(image.ships("3.2.24"), None);
    assert_eq!(image.shipped(), None);
    assert_eq!(image.adopts_as("3.2.24"), None);
    assert_eq!(image.in_place(&v("3.2.18"), &v("3.2.24")), None);
    assert_eq!(image.renews_certificates(), None);
    assert_eq!(image.adopts_https_peers(), None);
}

#[test]
fn knows_the_image_of_released_kops_only() {
    assert_eq!(of("1.12.3").to_string(), "kopeio/etcd-manager:3.0.20190801");
    assert_eq!(of("1.14.1").tag(), "3.0.20190930");
    assert_eq!(of("1.22.1").tag(), "3.0.20211007");
    assert_eq!(of("1.21.4"), of("1.22.2"));
    for unknown in [
        "1.10.1",
        "1.21.3",
        "1.22",
        "1.22.0-beta.1",
        "1.36.3",
        "2.12.3",
    ] {
        assert_eq!(Image::of_kops(&v(unknown)), None, "{unknown}");
    }
}

#[test]
fn lists_what_is_bundled() {
    let shipped = |kops| joined(of(kops).shipped().unwrap(), " ");
    assert_eq!(shipped("1.11.1"), "2.2.1 3.1.12 3.2.18 3.2.24");
    assert_eq!(shipped("1.12.1"), "2.2.1 3.1.12 3.2.18 3.2.24 3.3.10");
    assert!(shipped("1.21.2").ends_with("3.3.13 3.3.17 3.4.3 3.4.13"));
    assert!(shipped("1.22.0").starts_with("3.1.12"));
    assert!(shipped("1.22.2").ends_with("3.4.13 3.5.0"));
    assert!(shipped("1.22.3").ends_with("3.4.13 3.5.1"));
    assert!(shipped("1.22.6").ends_with("3.4.13 3.5.0 3.5.1 3.5.3 3.5.4"));
    for (etcd, ships) in [("3.2.18", true), ("v3.2.18", true), ("3.2.18-0", false)] {
        assert_eq!(of("1.12.3").ships(etcd), Some(ships), "{etcd}");
    }
    assert_eq!(of("1.22.2").ships("3.5"), Some(false));
    // Built while 3.5.0 was being added.
    assert_eq!(tagged("3.0.20210707").ships("3.5.0"), None);
    assert_eq!(tagged("3.0.20210707").ships("3.4.13"), Some(true));
    assert_eq!(tagged("v3.0.20230630").ships("3.4.13"), None);
}

#[test]
fn from_1_27_kops_decides_what_is_shipped() {
    let bare = Image::new(&of("1.36.2").to_string());
    assert_eq!(bare.ships("3.6.12"), None);
    assert_eq!(of("1.36.2").shipped().unwrap().len(), 32 + 13);
    assert_eq!(of("1.36.2").ships("3.4.13"), Some(false));
    assert_eq!(of("1.35.2").ships("3.4.13"), Some(true));
    assert_eq!(of("1.35.2").ships("3.5.16"), Some(false));
    assert_eq!(of("1.34.1").ships("3.5.23"), Some(false));
    assert_eq!(of("1.34.2").ships("3.5.23"), Some(true));
    assert_eq!(
        bare.clone().under(&v("1.32.4")).ships("3.6.12"),
        Some(false)
    );
    assert_eq!(bare.under(&v("1.26.6")).ships("3.5.7"), None);
    assert_eq!(of("1.26.6").under(&v("1.37.0")).ships("3.5.7"), None);

    let runs = |kops, etcd| etcd_that_runs(&v(kops), of(kops).mounted(), &v(etcd));
    assert_eq!(runs("1.27.3", "3.5.4"), Some(v("3.5.4")));
    assert_eq!(runs("1.28.0", "3.5.4"), Some(v("3.5.9")));
    assert_eq!(runs("1.36.2", "3.5.16"), Some(v("3.5.31")));
    assert_eq!(runs("1.36.2", "3.4.13"), None);
}

#[test]
fn every_kops_ships_its_own_defaults() {
    let mut checked = 0;
    for (minor, patch) in (11..=36).flat_map(|minor| (0..8).map(move |patch| (minor, patch))) {
        let kops = v(&format!("1.{minor}.{patch}"));
        let Some(image) = Image::of_kops(&kops) else {
            continue;
        };
        assert!(image.shipped().is_some(), "{kops}");
        for etcd in (9..=minor).filter_map(|k8s| default_etcd(&kops, Minor(1, k8s), Manager)) {
            assert_eq!(image.ships(&etcd.to_string()), Some(true), "{kops} {etcd}");
            checked += 1;
        }
    }
    assert!(checked > 500);
}

#[test]
fn maps_a_legacy_tag_as_adoption_does() {
    for (manager, legacy, written) in [
        ("3.0.20190516", "3.1.11", "3.1.11"),
        ("3.0.20190516", "3.2.18-0", "3.2.18-0"),
        ("3.0.20190801", "2.2.5", "2.2.1"),
        ("3.0.20190801", "3.3.15", "3.3.13"),
        ("3.0.20190801", "3.4.3", "3.4.3"),
        ("3.0.20210430", "3.0.17", "3.1.12"),
        ("3.0.20210430", "3.1.11", "3.1.12"),
        ("3.0.20210430", "3.2.18-0", "3.2.18"),
        ("3.0.20210430", "3.2.26", "3.2.24"),
        ("3.0.20210430", "v3.2.24", "3.2.24"),
        ("3.0.20210430", "3.3.3", "3.3.10"),
        ("3.0.20210430", "3.3.15", "3.3.17"),
        ("3.0.20210430", "2.3.7", "2.3.7"),
        ("3.0.20210430", "latest", "latest"),
        ("3.0.20211007", "2.2.5", "2.2.5"),
        ("v3.0.20220417", "3.5.0", "3.5.3"),
    ] {
        let adopted = tagged(manager).adopts_as(legacy);
        assert_eq!(adopted.as_deref(), Some(written), "{manager} {legacy}");
    }
    assert_eq!(of("1.12.3").adopts_as("3.2.24@sha256:ab"), None);
    assert_eq!(of("1.36.2").adopts_as("3.5.0"), None);
}

#[test]
fn tells_an_upgrade_in_place_from_a_restore() {
    for (kops, from, to, in_place) in [
        ("1.11.0", "3.2.18", "3.2.24", false),
        ("1.11.1", "3.1.12", "3.2.24", true),
        ("1.12.1", "3.0.17", "3.1.12", false),
        ("1.12.3", "3.0.17", "3.1.12", true),
        ("1.12.3", "2.2.1", "3.2.24", false),
        ("1.12.3", "3.1.12", "3.3.10", false),
        ("1.16.1", "3.3.10", "3.4.3", false),
        ("1.17.0", "3.3.10", "3.4.3", true),
        ("1.22.1", "3.4.3", "3.4.13", true),
        ("1.22.1", "3.4.13", "3.5.0", false),
        ("1.22.1", "3.5.0", "3.5.1", false),
        ("1.22.2", "3.4.13", "3.5.0", true),
        ("1.22.2", "3.5.0", "3.4.13", false),
        ("1.36.2", "3.5.31", "3.6.12", true),
    ] {
        let answer = of(kops).in_place(&v(from), &v(to));
        assert_eq!(answer, Some(in_place), "{kops}: {from} to {to}");
    }
}

#[test]
fn knows_who_renews_and_who_adopts() {
    let renews = |kops| of(kops).renews_certificates().unwrap();
    assert!(["1.15.3", "1.16.2", "1.17.0"].into_iter().all(renews));
    assert!(!["1.12.3", "1.15.2", "1.16.1"].into_iter().any(renews));
    assert_eq!(tagged("3.0.20200428").renews_certificates(), Some(true));
    assert_eq!(of("1.11.1").adopts_https_peers(), Some(false));
    assert_eq!(of("1.12.0").adopts_https_peers(), Some(true));
    assert_eq!(of("1.36.2").adopts_https_peers(), Some(false));
    assert_eq!(of("1.12.2").adopts_registry_port(), Some(false));
    assert_eq!(of("1.12.3").adopts_registry_port(), Some(true));
}

#[test]
fn defaults_follow_the_kubernetes_version() {
    for (kops, kubernetes, provider, etcd) in [
        ("1.12.3", 10, Manager, "2.2.1"),
        ("1.12.3", 11, Legacy, "2.2.1"),
        ("1.12.3", 11, Manager, "3.2.24"),
        ("1.12.3", 12, Legacy, "2.2.1"),
        ("1.14.1", 13, Legacy, "3.2.24"),
        ("1.14.1", 14, Manager, "3.3.10"),
        ("1.22.2", 17, Legacy, "3.4.3"),
        ("1.22.2", 18, Legacy, ""),
        ("1.22.2", 21, Manager, "3.4.13"),
        ("1.22.2", 22, Manager, "3.5.0"),
        ("1.22.6", 22, Manager, "3.5.3"),
        ("1.22.2", 23, Manager, ""),
        ("1.36.2", 30, Manager, ""),
        ("1.36.2", 33, Manager, "3.5.31"),
        ("1.36.2", 34, Manager, "3.6.12"),
        ("1.36.9", 36, Manager, "3.6"),
        ("1.37.0", 37, Manager, "3.7"),
        ("1.38.0", 38, Manager, ""),
    ] {
        let found = default_etcd(&v(kops), Minor(1, kubernetes), provider);
        assert_eq!(joined(found, ""), etcd, "{kops} on 1.{kubernetes}");
    }
    assert_eq!(default_provider(Minor(1, 11)), Legacy);
    assert_eq!(default_provider(Minor(1, 12)), Manager);
    assert!(forces_tls(Minor(1, 12), Manager, &v("3.2.24")));
    assert!(!forces_tls(Minor(1, 11), Manager, &v("3.2.24")));
    assert!(!forces_tls(Minor(1, 12), Manager, &v("2.2.1")));
    assert!(!forces_tls(Minor(1, 12), Legacy, &v("3.2.24")));
    assert_eq!(oldest_kubernetes(&v("1.22.2")), Some(Minor(1, 17)));
    assert_eq!(oldest_kubernetes(&v("1.35.0")), Some(Minor(1, 29)));
    assert_eq!(oldest_kubernetes(&v("1.12.3")), None);
}
