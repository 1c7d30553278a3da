//! Reading speed on one thread: kcheck's YAML reader against serde_yaml.
//!
//!     cargo run --release --example read -- [--only kcheck|serde_yaml] FILE…

#[allow(
    dead_code,
    unused_imports,
    reason = "the benchmark calls only the reader's entry points"
)]
#[path = "../src/yaml/mod.rs"]
mod yaml;

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use serde::Deserialize;

// The binary's allocator, for both readers alike.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Builds and keeps the tree of every document, then drops them. Returns how many there were.
type Reader = fn(&str) -> Result<usize, Box<dyn Error>>;

const READERS: [(&str, Reader); 2] = [
    ("kcheck", read_with_kcheck),
    ("serde_yaml", read_with_serde_yaml),
];

#[derive(Parser)]
struct Arguments {
    /// YAML files to read.
    #[arg(default_value = "fixtures/upstream/operator.yaml")]
    files: Vec<PathBuf>,
    /// Run one reader, so that the process's peak memory is that reader's.
    #[arg(long, value_parser = READERS.map(|(name, _)| name))]
    only: Option<String>,
    /// Report the median of this many passes.
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u16).range(1..))]
    passes: u16,
    /// `cargo bench` passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn read_with_kcheck(text: &str) -> Result<usize, Box<dyn Error>> {
    let chunks: Vec<yaml::Parsed> = yaml::split(text)
        .into_iter()
        .map(|chunk| yaml::parse(text, chunk))
        .collect();
    if let Some(problem) = chunks.iter().flat_map(|chunk| &chunk.problems).next() {
        return Err(problem.message.as_str().into());
    }
    Ok(black_box(&chunks)
        .iter()
        .map(|chunk| chunk.trees.len())
        .sum())
}

fn read_with_serde_yaml(text: &str) -> Result<usize, Box<dyn Error>> {
    let documents = serde_yaml::Deserializer::from_str(text).map(serde_yaml::Value::deserialize);
    Ok(black_box(documents.collect::<Result<Vec<_>, _>>()?).len())
}

/// The median time of a pass over all texts, and the number of documents in them.
fn measure(
    reader: Reader,
    texts: &[String],
    passes: u16,
) -> Result<(Duration, usize), Box<dyn Error>> {
    let (mut times, mut documents) = (Vec::new(), 0);
    for _ in 0..passes {
        let start = Instant::now();
        documents = texts
            .iter()
            .map(|text| reader(black_box(text)))
            .sum::<Result<_, _>>()?;
        times.push(start.elapsed());
    }
    times.sort_unstable();
    Ok((times[times.len() / 2], documents))
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    let read = |path: &PathBuf| {
        std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))
    };
    let texts = arguments
        .files
        .iter()
        .map(read)
        .collect::<Result<Vec<_>, _>>()?;
    let megabytes = texts.iter().map(String::len).sum::<usize>() as f64 / 1e6;
    let mut speeds = Vec::new();
    for (name, reader) in READERS {
        if arguments.only.as_ref().is_none_or(|only| only == name) {
            let (time, documents) = measure(reader, &texts, arguments.passes)?;
            let speed = megabytes / time.as_secs_f64();
            println!("{name:<10} {speed:8.1} MB/s  {documents} documents");
            speeds.push(speed);
        }
    }
    if let [ours, theirs] = speeds[..] {
        println!("{:<10} {:8.1}", "ratio", ours / theirs);
    }
    Ok(())
}
