//! Every link in the manual leads to a file, and to a heading that it has.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// A page's lines outside its blocks of code.
fn prose_of(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// As GitHub makes them.
fn anchors_of(page: &Path) -> Vec<String> {
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    let anchor = |title: &str| String::from_iter(title.trim().to_lowercase().chars().filter(is_kept));
    let text = prose_of(page);
    let titles = text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#'));
    titles.map(|title| anchor(title).replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_somewhere_and_every_picture_is_shown() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files_in = |folder| fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let pages = files_in("").chain(files_in("docs")).filter(|path| path.extension() == Some("md".as_ref()));
    let mut reached: Vec<PathBuf> = Vec::new();
    for page in pages {
        for link in prose_of(&page).split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0)) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            if file.starts_with("https://") {
                continue;
            }
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let exists =
                target.exists() && (anchor.is_empty() || anchors_of(&target).contains(&anchor.into()));
            assert!(exists, "{} links to {link}, which does not exist", page.display());
            reached.push(target.canonicalize().unwrap());
        }
    }
    for picture in files_in("docs/images") {
        assert!(reached.contains(&picture.canonicalize().unwrap()), "no page shows {}", picture.display());
    }
}
