//! The region of the AWS profile that is in use.

use std::path::PathBuf;

/// `variable` reads the environment. The credentials file wins, as it does for the AWS tools.
pub fn region(variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let profile = variable("AWS_PROFILE").or_else(|| variable("AWS_DEFAULT_PROFILE"));
    let profile = profile.as_deref().unwrap_or("default");
    let read = |name, usual: &str| {
        let path = variable(name).unwrap_or(format!("~/.aws/{usual}"));
        let path = match path.strip_prefix("~/") {
            Some(rest) => PathBuf::from(variable("HOME")?).join(rest),
            None => path.into(),
        };
        let bytes = std::fs::read(path).ok()?;
        Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    };
    let in_config = |words: &[&str]| {
        words == ["profile", profile] || words == [profile] && profile == "default"
    };
    (read("AWS_SHARED_CREDENTIALS_FILE", "credentials")
        .and_then(|text| region_in(&text, |words| words == [profile])))
    .or_else(|| region_in(&read("AWS_CONFIG_FILE", "config")?, in_config))
}

/// `is_wanted` gets the words of a section's heading.
fn region_in(text: &str, is_wanted: impl Fn(&[&str]) -> bool) -> Option<String> {
    let (mut is_inside, mut region, mut outermost) = (false, None, usize::MAX);
    for line in text.lines() {
        let content = line.split(['#', ';']).next().unwrap_or_default().trim();
        if let Some(heading) = content
            .strip_prefix('[')
            .and_then(|it| it.strip_suffix(']'))
        {
            is_inside = is_wanted(&Vec::from_iter(
                heading.split_whitespace().map(|it| it.trim_matches('"')),
            ));
            outermost = usize::MAX;
        } else if let Some((key, value)) = content.split_once('=').filter(|_| is_inside) {
            // A line that is indented further belongs to one service alone.
            let indent = line.len() - line.trim_start().len();
            outermost = outermost.min(indent);
            if indent == outermost && key.trim().eq_ignore_ascii_case("region") {
                region = Some(value.trim().to_owned());
            }
        }
    }
    region.filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::super::Settings;

    #[test]
    fn the_profiles_region_is_the_first_guess_unless_a_variable_names_one() {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join(".aws")).unwrap();
        let config = "\u{feff}[default]\r\nregion=eu-west-1\r\n[ profile  gov ] # ours\r\nregion = us-gov-west-1 ; east too\r\ndynamodb =\r\n  region = nested\r\n[sso-session gov]\r\nregion = other\r\n[profile bare]\r\n";
        std::fs::write(home.path().join(".aws/config"), config).unwrap();
        std::fs::write(
            home.path().join(".aws/credentials"),
            "[china]\nregion = cn-north-1\n",
        )
        .unwrap();
        let region = |variables: &[(&str, &str)]| {
            let home = [("HOME", home.path().to_str().unwrap())];
            let variable = |name: &str| {
                Some(
                    variables
                        .iter()
                        .chain(&home)
                        .find(|it| it.0 == name)?
                        .1
                        .to_owned(),
                )
            };
            Settings::read(variable).region
        };
        assert_eq!(region(&[]), "eu-west-1");
        assert_eq!(region(&[("AWS_PROFILE", "gov")]), "us-gov-west-1");
        assert_eq!(region(&[("AWS_PROFILE", "china")]), "cn-north-1");
        assert_eq!(region(&[("AWS_PROFILE", "bare")]), "us-east-1");
        assert_eq!(
            region(&[("AWS_PROFILE", "gov"), ("AWS_REGION", "eu-north-1")]),
            "eu-north-1"
        );
    }
}
