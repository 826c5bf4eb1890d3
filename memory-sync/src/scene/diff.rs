//! Names the entities and fields in which two held scenes differ.

use memory_core::adapter::side_by_side;
use memory_core::{Diff, Difference, Held};

use super::state::Scene;
use crate::data::Cell;
use crate::node::EntityNode;
use crate::schema::Layout;

impl Scene {
    pub(crate) fn diff(&self, left: &Held, right: &Held) -> Result<Diff, memory_core::Error> {
        Diff::of(left, right, &|_, left, right| {
            let (left, right) = (self.open(left)?, self.open(right)?);
            let mut all = Vec::new();
            let sides =
                [&left, &right].map(|scene| scene.nodes.iter().map(|(key, node)| (key, node)));
            for (key, nodes) in side_by_side(sides) {
                let subject = key.to_string();
                match nodes {
                    [Some(left), Some(right)] => {
                        compare(&self.layout, &subject, left, right, &mut all)?
                    }
                    [left, _] => all.push(Difference::one_sided(&subject, "", left.is_some())),
                }
            }
            let [left, right] = [left.stamp, right.stamp];
            all.extend(Diff::of_values("tick", &left.tick, &right.tick)?);
            all.extend(Diff::of_values(
                "calls and writes in the tick",
                &left.made,
                &right.made,
            )?);
            Ok(Some(all.into_iter().collect()))
        })
    }
}

fn compare(
    layout: &Layout,
    subject: &str,
    left: &EntityNode,
    right: &EntityNode,
    all: &mut Vec<Difference>,
) -> Result<(), memory_core::Error> {
    for (owner, described) in layout.structs.iter().enumerate() {
        let (left, right) = match (left.get(owner), right.get(owner)) {
            (Some(left), Some(right)) => (&left.cells, &right.cells),
            (None, None) => continue,
            (left, _) => {
                all.push(Difference::one_sided(
                    subject,
                    described.name,
                    left.is_some(),
                ));
                continue;
            }
        };
        for (id, cells) in described.fields.iter().zip(left.iter().zip(right)) {
            let field = &layout.fields[*id];
            match cells {
                (left, right) if left == right => {}
                (Cell::Unfetched, _) => {
                    all.push(Difference::one_sided(subject, &field.path, false))
                }
                (_, Cell::Unfetched) => all.push(Difference::one_sided(subject, &field.path, true)),
                (left, right) => {
                    for mut difference in field.diff(subject, left, right)? {
                        let dot = if difference.field.starts_with(char::is_alphabetic) {
                            "."
                        } else {
                            ""
                        };
                        difference.field = format!("{}{dot}{}", field.path, difference.field);
                        all.push(difference);
                    }
                }
            }
        }
    }
    let attributes = side_by_side([&left.attributes, &right.attributes]);
    for (name, values) in attributes.filter(|(_, [left, right])| left != right) {
        let [left, right] = values.map(|value| match value {
            Some(value) => format!("{value:?}"),
            None => "absent".into(),
        });
        all.push(Difference::new(
            subject,
            &format!("attribute {name}"),
            left,
            right,
        ));
    }
    Ok(())
}
