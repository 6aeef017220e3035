//! Query strings.

use crate::url;
use creole_heap::{Array, KeyRef, Kind, Str, Value};
use creole_php_runtime::{Level, arrays, class, convert, member, resource, throw, warn};
use creole_php_support::{assign, ini, resolved, type_error};
use creole_vm::{Cx, Reference, Result, builtins};

/// The keys in `name[a][]`. An empty one appends.
pub fn keys_in(name: &[u8]) -> Vec<Str> {
    let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
    let name = &name[name.iter().take_while(|&&byte| byte == b' ').count()..];
    let open = memchr::memchr(b'[', name).filter(|&open| open == 0 || name[open..].contains(&b']'));
    let (base, mut rest) = name.split_at(open.unwrap_or(name.len()));
    let mut keys =
        vec![base.iter().map(|&byte| if b" .[".contains(&byte) { b'_' } else { byte }).collect::<Vec<_>>().into()];
    while let Some(close) = memchr::memchr(b']', rest).filter(|_| rest[0] == b'[') {
        keys.push(if &rest[1..close] == b" " { Str::empty() } else { rest[1..close].into() });
        rest = &rest[close + 1..];
    }
    keys
}

fn store(mut array: &mut Array, keys: &[Str], value: Value) -> Option<()> {
    let (last, path) = keys.split_last()?;
    let key_in = |array: &Array, key: &Str| {
        if key.is_empty() { array.next_key().map(creole_heap::Key::Int) } else { Some(key.clone().into()) }
    };
    for key in path {
        let place = array.entry(&key_in(array, key)?);
        if place.as_array().is_none() {
            *place = Array::new().into();
        }
        array = place.as_array_mut()?;
    }
    key_in(array, last).map(|key| array.insert(&key, value))
}

/// Variables with names such as `a[b][]`, gathered within the limits of the settings.
pub struct Variables {
    pub all: Array,
    pub most: i64,
    count: i64,
    deepest: i64,
}

impl Variables {
    pub fn new(cx: &mut Cx) -> Self {
        let (most, deepest) = (ini::number(cx, "max_input_vars"), ini::number(cx, "max_input_nesting_level"));
        Self { all: Array::new(), most, count: 0, deepest }
    }

    /// Counts one more variable, and says whether that is allowed.
    pub fn admit(&mut self) -> bool {
        self.count += 1;
        self.count <= self.most
    }

    pub fn store(&mut self, keys: &[Str], value: Value) {
        if keys.len() as i64 - 1 > self.deepest {
            self.all.remove(&keys[0]);
        } else if !keys[0].is_empty() {
            store(&mut self.all, keys, value);
        }
    }

    /// Adds those of a query string, and says whether there was room for all.
    pub fn add_encoded(&mut self, query: &[u8], separators: &[u8]) -> bool {
        query.split(|byte| separators.contains(byte)).filter(|pair| !pair.is_empty()).all(|pair| {
            let mut sides = pair.splitn(2, |&byte| byte == b'=').map(url::decode);
            let mut add = |it: &mut Self| {
                it.store(&keys_in(&sides.next().unwrap_or_default()), sides.next().unwrap_or_default().into())
            };
            self.admit().then(|| add(self)).is_some()
        })
    }

    pub fn complaint(&self) -> String {
        format!("Input variables exceeded {}. To increase the limit change max_input_vars in php.ini.", self.most)
    }
}

pub fn parse(cx: &mut Cx, query: &[u8]) -> Result<Array> {
    let (separators, mut variables) = (ini::text(cx, "arg_separator.input"), Variables::new(cx));
    if !variables.add_encoded(query.split(|&byte| byte == 0).next().unwrap_or_default(), &separators) {
        warn(cx, Level::Warning, variables.complaint())?;
    }
    Ok(variables.all)
}

struct Builder {
    pairs: Vec<Vec<u8>>,
    numeric_prefix: Str,
    is_raw: bool,
    open: Vec<u64>,
}

impl Builder {
    fn add_all(&mut self, cx: &mut Cx, container: &Value, outer: Option<&[u8]>) -> Result<()> {
        cx.check_depth()?;
        if self.open.contains(&container.bits()) {
            return Ok(());
        }
        let (mut entries, scope) = (arrays::as_array(cx, container)?.unwrap_or_default(), class::current_scope(cx));
        let properties = container.as_object().map(|object| member::properties(cx, object)).unwrap_or_default();
        properties.into_iter().filter(|it| it.is_visible(scope)).for_each(|it| entries.insert(&it.name, it.value));
        self.open.push(container.bits());
        for (key, value) in entries.iter() {
            let own = url::encode(&convert::to_string(cx, &key.into())?, self.is_raw);
            let name = match (outer, key) {
                (Some(outer), _) => [outer, b"%5B", &own, b"%5D"].concat(),
                (None, KeyRef::Int(_)) => [&self.numeric_prefix[..], &own].concat(),
                (None, _) => own.to_vec(),
            };
            self.add(cx, &name, &resolved(cx, value))?;
        }
        self.open.pop();
        Ok(())
    }

    fn add(&mut self, cx: &mut Cx, name: &[u8], value: &Value) -> Result<()> {
        let text = match value.kind() {
            _ if value.is_null() || resource::of(value).is_some() => return Ok(()),
            Kind::Bool(truth) => Str::from_int(truth.into()),
            Kind::Object(case) if crate::dump::enum_case(cx, case).is_some() => match case.slots(cx).get(1).cloned() {
                Some(backing) => convert::to_string(cx, &backing)?,
                None => throw!(
                    cx,
                    "ValueError",
                    "Unbacked enum {} cannot be converted to a string",
                    convert::type_name(value)
                ),
            },
            _ if value.as_object().is_some() || arrays::is_array(value) => return self.add_all(cx, value, Some(name)),
            _ => convert::to_string(cx, value)?,
        };
        self.pairs.push([name, &url::encode(&text, self.is_raw)].join(&b'='));
        Ok(())
    }
}

#[builtins]
impl Functions {
    fn parse_str(cx: &mut Cx, string: Str, result: Reference) -> Result<()> {
        parse(cx, &string).map(|all| assign(cx, Some(&result), all))
    }

    fn http_build_query(
        cx: &mut Cx,
        data: &Value,
        #[default(Str::empty())] numeric_prefix: Str,
        arg_separator: Option<Str>,
        #[default(1)] encoding_type: i64,
    ) -> Result<Str> {
        if !arrays::is_array(data) && data.as_object().is_none() {
            return Err(type_error(cx, 0, "array", data));
        }
        let mut builder = Builder { pairs: Vec::new(), numeric_prefix, is_raw: encoding_type == 2, open: Vec::new() };
        builder.add_all(cx, data, None)?;
        Ok(builder.pairs.join(&arg_separator.unwrap_or_else(|| ini::text(cx, "arg_separator.output"))[..]).into())
    }
}
