//! `creole lsp`.

use crate::command::Refusal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Changes nothing; editors pass it
    #[arg(long)]
    stdio: bool,
}

pub fn perform(_: Arguments) -> Result<i32, Refusal> {
    let cache = crate::settings()?.cache_folder.and_then(|folder| std::path::absolute(folder).ok());
    // Without a cache, nothing can be written, and definitions in the library have no address.
    let library = cache.unwrap_or_else(|| "/dev/null".into()).join("library");
    let was_shut_down = creole_lsp::serve(std::io::stdin(), std::io::stdout(), library);
    was_shut_down.map(|orderly| i32::from(!orderly)).map_err(|error| Refusal(format!("creole: {error}"), 1))
}
