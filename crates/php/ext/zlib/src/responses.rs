//! Compressing a response for a client that asks.

use creole_heap::{Str, Value};
use creole_php_runtime::local;
use creole_php_support::{FALSE, OrFalse, call_named, text};
use creole_vm::{Cx, Result, builtins};

const CLEAN: i64 = 2;
const FINAL: i64 = 8;
const SYNC_FLUSH: i64 = 2;
const FINISH: i64 = 4;
/// Each name in HTTP, with its `ZLIB_ENCODING_*`.
const CODINGS: [(&str, i64); 2] = [("gzip", 31), ("deflate", 15)];

/// The coding and the context, once the headers have announced them.
#[derive(Default)]
struct Compression(Option<(&'static str, Value)>);

#[builtins]
impl Functions {
    fn ob_gzhandler(cx: &mut Cx, data: Str, flags: i64) -> Result<Value> {
        let Some((_, context)) = local::<Compression>(cx).0.clone() else {
            let accepted = creole_php_http::variable(cx, "HTTP_ACCEPT_ENCODING").unwrap_or_default();
            let coding = CODINGS.into_iter().find(|(name, _)| text::find(&accepted, name.as_bytes()).is_some());
            let Some((name, encoding)) = coding.filter(|_| creole_php_http::sent_at(cx).is_none()) else {
                return Ok(FALSE);
            };
            if flags & CLEAN != 0 {
                return Ok(Str::empty().into());
            }
            creole_php_http::add_header(cx, format!("Content-Encoding: {name}").as_bytes(), true, None)?;
            creole_php_http::add_header(cx, b"Vary: Accept-Encoding", false, None)?;
            local::<Compression>(cx).0 = Some((name, call_named(cx, "deflate_init", &[encoding.into()])?));
            return Self::ob_gzhandler(cx, data, flags);
        };
        match (flags & CLEAN != 0, flags & FINAL != 0) {
            (true, _) => Ok(Str::empty().into()),
            (_, is_last) => {
                call_named(cx, "deflate_add", &[context, data.into(), if is_last { FINISH } else { SYNC_FLUSH }.into()])
            }
        }
    }

    fn zlib_get_coding_type(cx: &mut Cx) -> Value {
        local::<Compression>(cx).0.as_ref().map(|&(name, _)| name).or_false()
    }
}
