//! Oxigraph's parser as a command: `count FILE`, `count-parallel FILE`, or
//! `convert FILE`, which prints N-Quads.

use oxrdfio::{RdfFormat, RdfParser, RdfSerializer};
use std::error::Error;
use std::fs::File;
use std::io::{stdout, BufWriter, Write};
use std::thread;

fn count<T, E>(mut quads: impl Iterator<Item = Result<T, E>>) -> Result<u64, E> {
    quads.try_fold(0, |n, quad| quad.map(|_| n + 1))
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let (job, path) = (args[1].as_str(), &args[2]);
    let extension = path.rsplit('.').next().unwrap_or_default();
    let parser = RdfParser::from_format(RdfFormat::from_extension(extension).ok_or("unknown format")?);
    match job {
        "count" => println!("{}", count(parser.for_reader(File::open(path)?))?),
        "count-parallel" => {
            let parts = parser.split_file_for_parallel_parsing(path, thread::available_parallelism()?.get())?;
            let threads: Vec<_> = parts.into_iter().map(|part| thread::spawn(|| count(part))).collect();
            let mut total = 0;
            for thread in threads {
                total += thread.join().map_err(|_| "a thread panicked")??;
            }
            println!("{total}");
        }
        _ => {
            let out = BufWriter::with_capacity(1 << 18, File::from(std::os::fd::AsFd::as_fd(&stdout()).try_clone_to_owned()?));
            let mut serializer = RdfSerializer::from_format(RdfFormat::NQuads).for_writer(out);
            for quad in parser.for_reader(File::open(path)?) {
                serializer.serialize_quad(&quad?)?;
            }
            serializer.finish()?.flush()?;
        }
    }
    Ok(())
}
