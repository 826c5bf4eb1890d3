//! Finds import circles among the files of a crate.
//!
//! A path counts for the file that defines its item, through any re-exports. Modules under
//! `#[cfg(test)]` and the bodies of macros are not read.

#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// The segments of a path, such as `["super", "page", "Page"]`.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// What each name that it imports stands for.
    imports: BTreeMap<String, Segments>,
    /// Every path that it spells.
    paths: Vec<Segments>,
}

impl Module {
    fn import(&mut self, mut path: Segments, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree);
            }
            UseTree::Group(group) => {
                return (group.items.iter()).for_each(|tree| self.import(path.clone(), tree));
            }
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(one) => (&one.ident, &one.ident),
            UseTree::Rename(one) => (&one.ident, &one.rename),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        let name = match name == "self" {
            true => path.last().cloned().unwrap_or_default(),
            false => name.to_string(),
        };
        self.imports.insert(name, path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter().map(|one| one.ident.to_string());
        if segments.len() > 1 {
            self.paths.push(segments.collect());
        }
        visit::visit_path(self, path);
    }

    // `pub(in crate::x)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// The file that `#[path = ".."]` gives a module.
fn given_path(module: &syn::ItemMod) -> Option<String> {
    let mut attributes = module.attrs.iter();
    let attribute = attributes.find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(path),
            ..
        }) => Some(path.value()),
        _ => None,
    }
}

/// The modules of a crate, by their paths from its root.
struct Crate<'a> {
    modules: BTreeMap<Segments, Module>,
    read: &'a dyn Fn(&Path) -> Option<String>,
}

impl Crate<'_> {
    /// Adds the module in `file`, if there is such a file. Its children are in `folder`.
    fn add_file(&mut self, path: Segments, file: &Path, folder: &Path) -> Option<()> {
        let parsed = syn::parse_file(&(self.read)(file)?).expect("valid Rust");
        self.add(path, file, folder, &parsed.items);
        Some(())
    }

    fn add(&mut self, path: Segments, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module {
            file: file.into(),
            ..Module::default()
        };
        for item in items {
            let Item::Mod(child) = item else {
                module.visit_item(item);
                continue;
            };
            let is_test = |attribute: &syn::Attribute| {
                let condition = attribute.parse_args::<syn::Ident>();
                attribute.path().is_ident("cfg") && condition.is_ok_and(|word| word == "test")
            };
            if child.attrs.iter().any(is_test) {
                continue;
            }
            let name = child.ident.to_string();
            let (folder, path) = (folder.join(&name), [&path[..], &[name]].concat());
            let places = match given_path(child).map(|given| file.with_file_name(given)) {
                Some(given) => vec![(given.with_file_name(""), given)],
                None => vec![
                    (folder.clone(), folder.with_extension("rs")),
                    (folder.clone(), folder.join("mod.rs")),
                ],
            };
            match &child.content {
                Some((_, items)) => self.add(path, file, &folder, items),
                None => places
                    .iter()
                    .find_map(|(folder, file)| self.add_file(path.clone(), file, folder))
                    .unwrap_or_else(|| panic!("no file for the module {}", path.join("::"))),
            }
        }
        self.modules.insert(path, module);
    }

    /// The module that `path` names or that defines its item, as seen from the module `at`, and
    /// whether it names that module itself. `None` for a path that leads out of the crate.
    fn resolve(&self, at: &[String], path: &[String]) -> Option<(Segments, bool)> {
        let mut at = at.to_vec();
        for (number, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            let import = self.modules[&at].imports.get(segment);
            // In `use diff::diff`, the first is the module and the second the function.
            let is_child = self.modules.contains_key(&child)
                && (number + 1 < path.len() || import.is_none_or(|to| to[0] != *segment));
            match (segment.as_str(), import) {
                ("crate", _) => at.clear(),
                ("self", _) => {}
                ("super", _) => drop(at.pop()),
                _ if is_child => at = child,
                (_, Some(to)) if to[0] == *segment && !self.modules.contains_key(&child) => {
                    return None;
                }
                (_, Some(to)) => match self.resolve(&at, to)? {
                    (module, true) => at = module,
                    item => return Some(item),
                },
                (_, None) => return (number > 0).then_some((at, false)),
            }
        }
        Some((at, true))
    }
}

/// Each group of files that import one another, in the crate whose root is the file `root`.
/// `read` gives the text of a file, if there is one.
pub fn circles(root: &Path, read: &dyn Fn(&Path) -> Option<String>) -> BTreeSet<BTreeSet<PathBuf>> {
    let modules = BTreeMap::new();
    let mut all = Crate { modules, read };
    let folder = root.parent().expect("a file");
    all.add_file(Vec::new(), root, folder).expect("the root");

    let mut imports: BTreeMap<&Path, BTreeSet<&Path>> = BTreeMap::new();
    for (at, module) in &all.modules {
        let targets = module.paths.iter().filter_map(|path| all.resolve(at, path));
        let files = targets.map(|(target, _)| &*all.modules[&target].file);
        imports.entry(&module.file).or_default().extend(files);
    }
    let reached_from = |start| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
        while let Some(file) = next.pop() {
            if reached.insert(file) {
                next.extend(&imports[file]);
            }
        }
        (start, reached)
    };
    let reach: BTreeMap<&Path, _> = imports.keys().copied().map(reached_from).collect();
    let groups = reach.iter().map(|(file, reached)| {
        let leading_back = reached.iter().filter(|other| reach[*other].contains(file));
        BTreeSet::from_iter(leading_back.map(PathBuf::from))
    });
    groups.filter(|group| group.len() > 1).collect()
}
