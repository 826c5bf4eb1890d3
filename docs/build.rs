//! Makes the README the front page of this crate, and each other page a module. The pages are
//! written for a git host, so their links are turned into links between rustdoc's files.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};

/// Their snippets need another package, which tests them.
const TESTED_ELSEWHERE: [&str; 2] = ["bevy", "tutorial"];

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    if !Path::new("../CHANGELOG.md").exists() {
        // `cargo package --workspace` builds this folder by itself, though it is never published.
        fs::write(out.join("README.md"), "The manual is built in a checkout.")?;
        return Ok(fs::write(out.join("pages.rs"), "")?);
    }
    let mut pages = vec![PathBuf::from("../CHANGELOG.md")];
    for entry in fs::read_dir(".")? {
        pages.extend(Some(entry?.path()).filter(|path| path.extension() == Some("md".as_ref())));
    }
    for watched in [".", "../README.md", "../CHANGELOG.md"] {
        println!("cargo::rerun-if-changed={watched}");
    }
    let readme = relink(Path::new("../README.md"), "..")?;
    fs::write(out.join("README.md"), readme)?;

    let mut modules = String::new();
    for page in pages {
        let name = module(&page);
        if TESTED_ELSEWHERE.contains(&&*name) {
            modules += "#[cfg(not(doctest))]\n";
        }
        let text = relink(&page, "../..")?;
        writeln!(modules, "#[doc = {text:?}]\npub mod {name} {{}}")?;
    }
    Ok(fs::write(out.join("pages.rs"), modules)?)
}

fn module(page: &Path) -> String {
    let name = page.file_stem().unwrap_or_default().to_string_lossy();
    name.to_lowercase().replace('-', "_")
}

/// The text of `page`, for a file from which `root` leads to rustdoc's top folder.
fn relink(page: &Path, root: &str) -> Result<String, Box<dyn Error>> {
    let text = fs::read_to_string(page)?;
    // Bevy is another workspace, whose documentation is in another folder.
    let items = Regex::new(r"https://docs\.rs/[\w-]+/latest/(memory_[^b])")?;
    let text = items.replace_all(&text, format!("{root}/$1"));
    let files = Regex::new(r"\]\(([\w./-]+\.(md|png|svg))")?;
    let text = files.replace_all(&text, |found: &Captures| {
        let file = page.with_file_name(&found[1]);
        let bytes = fs::read(&file).unwrap_or_else(|_| panic!("{page:?} links to no {file:?}"));
        // rustdoc copies no pictures.
        match (&found[2], &*module(&file)) {
            ("md", "readme") => format!("]({root}/manual/index.html"),
            ("md", name) => format!("]({root}/manual/{name}/index.html"),
            ("svg", _) => format!(
                "](data:image/svg+xml;base64,{}",
                BASE64_STANDARD.encode(bytes)
            ),
            _ => format!("](data:image/png;base64,{}", BASE64_STANDARD.encode(bytes)),
        }
    });
    Ok(text.into_owned())
}
