//! `cargo bench --bench compare [-- FILTER...]`: every scene, beside the bincode and clone baselines.
//!
//! A filter is a scene (`sleepy`), a dimension (`3d`) or both (`3d/sleepy`).

#![forbid(unsafe_code)]

use std::error::Error;
use std::io::IsTerminal;
use std::path::Path;
use std::process::{Command, ExitCode};

use memory_benches::{chart, d2, d3, report};

fn run() -> Result<(), Box<dyn Error>> {
    let filters: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let scenes = d3::measure::scenes();
    let all = ["3d", "2d"]
        .into_iter()
        .flat_map(|dim| scenes.iter().map(move |scene| (dim, &**scene)));
    let picks = |filter: &String, (dim, scene): (&str, &str)| {
        [dim, scene, &format!("{dim}/{scene}")].contains(&&**filter)
    };
    if let Some(unknown) = filters
        .iter()
        .find(|filter| !all.clone().any(|one| picks(filter, one)))
    {
        return Err(format!(
            "`{unknown}` is not 2d, 3d, a scene or both, as in 3d/sleepy. The scenes: {}",
            scenes.join(", ")
        )
        .into());
    }
    let chosen: Vec<_> = all
        .filter(|one| filters.is_empty() || filters.iter().any(|filter| picks(filter, *one)))
        .collect();

    let mut figures = Vec::new();
    for (index, (dim, scene)) in chosen.iter().enumerate() {
        eprintln!("[{}/{}] {dim}/{scene}", index + 1, chosen.len());
        let progress = |frames| {
            if std::io::stderr().is_terminal() {
                eprint!("frame {frames}\r");
            }
        };
        let times = if *dim == "2d" {
            d2::measure::times
        } else {
            d3::measure::times
        };
        let mut row = times(scene, &progress);
        let heap = Command::new(env!("CARGO_BIN_EXE_heap"))
            .arg(&row.name)
            .output()?;
        if !heap.status.success() {
            return Err(String::from_utf8_lossy(&heap.stderr).into());
        }
        row.heap = bincode::deserialize(&heap.stdout)?;
        figures.push(row);
    }

    print!("\n{}", report::tables(&figures));
    if let Some(chart) = chart::svg(&figures) {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compare.svg");
        std::fs::create_dir_all(env!("CARGO_TARGET_TMPDIR"))?;
        std::fs::write(&path, chart)?;
        eprintln!("The chart is in {}", path.display());
    }
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
