//! The top-level modules import one way only, in the order that `docs/architecture.md` gives. Within the
//! largest of them, the files import one way too.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// The modules, as the first column of the manual's table lists them.
fn documented_order() -> Vec<String> {
    let rows = include_str!("../docs/architecture.md")
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    rows.map(|(name, _)| name.to_owned())
        .filter(|name| name.chars().all(|c| c.is_ascii_lowercase()))
        .collect()
}

/// The code of a module, without its comments.
fn code_of(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_of(&entry.unwrap().path())).collect();
    }
    let is_rust = path.extension().is_some_and(|extension| extension == "rs");
    let text = if is_rust { fs::read_to_string(path).unwrap() } else { String::new() };
    text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// The first name of every path that starts at `root`, inside braces too.
fn imports_of(code: &str, root: &str) -> BTreeSet<String> {
    let first_name = |path: &str| {
        path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect::<String>()
    };
    let mut names = BTreeSet::new();
    for path in code.split(root).skip(1) {
        names.insert(first_name(path));
        let mut depth = 0;
        for (index, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth == 0 {
                break;
            } else if depth == 1 && matches!(character, '{' | ',') {
                names.insert(first_name(&path[index + 1..]));
            }
        }
    }
    names.remove("");
    names
}

#[test]
fn each_module_imports_only_those_before_it() {
    let (source, order) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), documented_order());
    let paths = fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for path in paths.filter(|path| !path.ends_with("lib.rs")) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let place = order
            .iter()
            .position(|listed| listed == name)
            .unwrap_or_else(|| panic!("the manual does not list `{name}`"));
        for import in imports_of(&code_of(&path), "crate::") {
            assert!(
                order[..=place].contains(&import),
                "`{name}` imports `{import}`, which is not a module before it"
            );
        }
        checked += 1;
    }
    assert_eq!(checked, order.len(), "the manual lists a module that does not exist");
}

#[test]
fn the_files_of_a_module_import_one_way() {
    ["draw", "engine", "inspect/panel", "lamps", "meter", "sky"].into_iter().for_each(assert_no_circle);
}

fn assert_no_circle(module: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module);
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let (name, code) = (path.file_stem().unwrap().to_str().unwrap().to_owned(), code_of(&path));
        // In a file's tests, `super` is the file itself.
        let code = code.split("#[cfg(test)]").next().unwrap().to_owned();
        files.extend((!code.is_empty()).then(|| (name, if path.is_dir() { String::new() } else { code })));
    }
    // A name that `mod.rs` takes from a file counts as that file.
    let root = files.remove("mod").unwrap();
    let file_of = |name: &String| {
        let exports = |file: &&String| imports_of(&root, &format!("use {file}::")).contains(name);
        files.keys().find(|file| *file == name || exports(file)).cloned()
    };
    let imports = |code: &str| {
        let names = &imports_of(code, "super::") | &imports_of(code, "panel::");
        BTreeSet::from_iter(names.iter().filter_map(|name| {
            assert!(file_of(name).is_some() || module != "inspect/panel", "`{name}` comes from `mod.rs`");
            file_of(name)
        }))
    };
    let mut unplaced = BTreeMap::from_iter(files.iter().map(|(name, code)| (name.clone(), imports(code))));
    assert!(unplaced.values().any(|imports| !imports.is_empty()), "no import was found");
    let mut placed = BTreeSet::new();
    while let Some((name, _)) = unplaced.iter().find(|(_, imports)| imports.is_subset(&placed)) {
        let name = name.clone();
        unplaced.remove(&name);
        placed.insert(name);
    }
    assert!(unplaced.is_empty(), "in `{module}`, these import from a circle: {unplaced:#?}");
}

#[test]
fn imports_are_found_inside_braces() {
    let code = "use crate::{a::{B, c}, d::E,\n};\nfn f() { crate::g::h(i, j); }";
    assert_eq!(imports_of(code, "crate::"), ["a", "d", "g"].map(String::from).into());
}
