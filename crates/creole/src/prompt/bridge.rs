//! Keeps PHP's globals and Python's `__main__` alike.
//!
//! Each language keeps its own names, so all that it can do with them still works, and changes are exchanged after each
//! input. A function that the other language calls must not wait for that. So while PHP's code may use a variable, it is
//! *lent*: Python's inputs read PHP's cell first, and write both.

use crate::Language;
use creole_bytecode::{Link, SitePlan, Unit};
use creole_heap::{Cell, Dict, HashMap, Str, Tag, Value};
use creole_php_compiler::Import;
use creole_php_runtime::names::{self, CLASSES, CONSTANTS, FUNCTIONS};
use creole_php_runtime::{PHP, class, convert, session};
use creole_python_compiler::GLOBALS;
use creole_python_runtime::{PYTHON, builtins, protocol, reference};
use creole_vm::{Cx, Function, Result, Space, Type};
use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;

/// For each name that Python's inputs read, a cell that leads to PHP's variable while that is lent.
#[derive(Default)]
struct Loans(RefCell<HashMap<Str, Cell>>);

static LENT: Space =
    Space { name: "prompt.lent", language: &PHP, cell: |cx, _, name| loan(cx, name), load: None, bind: None };

/// Its names are never bound, so every write comes to `bind`.
static BOTH: Space = Space {
    name: "prompt.both",
    language: &PYTHON,
    cell: |_, _, _| Cell::new(Value::UNSET),
    load: None,
    bind: Some(|cx, unit, name, value| {
        if !loan(cx, name).raw(cx).is_unset() {
            PHP.admit(cx, &PYTHON, value.clone()).map(|value| names::global(cx, name).set(cx, value))?;
        }
        unit.globals.set(cx, name, value);
        Ok(())
    }),
};

fn loan(cx: &mut Cx, name: &Str) -> Cell {
    cx.state::<Loans>().0.borrow_mut().entry(name.clone()).or_insert_with(|| Cell::new(Value::UNSET)).clone()
}

fn set_loan(cx: &mut Cx, name: &Str, is_lent: bool) {
    let target = if is_lent { Value::cell(Tag::Var, names::global(cx, name)) } else { Value::UNSET };
    *loan(cx, name).raw_mut(cx) = target;
}

pub fn lend(cx: &mut Cx, is_lent: impl Fn(&str) -> bool) {
    let known: Vec<_> = cx.state::<Loans>().0.borrow().keys().cloned().collect();
    known.iter().for_each(|name| set_loan(cx, name, is_lent(&name.lossy())));
}

/// Whether a name is a variable of the user's, and not of a language's own.
fn is_shared(name: &str) -> bool {
    const OWN: [&str; 12] = [
        "this", "GLOBALS", "argv", "argc", "_GET", "_POST", "_COOKIE", "_FILES", "_REQUEST", "_SERVER", "_ENV",
        "_SESSION",
    ];
    !name.starts_with("__") && !OWN.contains(&name)
}

/// Has a Python input heed loans: its functions for every name, and its top level for those that PHP's functions use.
pub fn relink(cx: &mut Cx, unit: &mut Unit, php_globals: &HashSet<String>) {
    #[derive(Default)]
    struct HasSpaces(OnceCell<()>);
    cx.state::<HasSpaces>().0.get_or_init(|| [&LENT, &BOTH].into_iter().for_each(|space| cx.add_space(space)));
    for proto in unit.functions.iter_mut().filter(|proto| proto.language == PYTHON.name) {
        let is_top_level = proto.flags.top_level;
        for site in &mut proto.sites {
            let SitePlan::Global(links) = site else { continue };
            let Some(name) = links.first().filter(|first| first.space == GLOBALS).map(|first| first.name.clone())
            else {
                continue;
            };
            let is_lent = php_globals.contains(&name);
            if is_shared(&name) && (is_lent || !is_top_level) {
                set_loan(cx, &name.as_str().into(), is_lent);
                // Only a write has a single link; a read goes on to the builtins.
                *links = match &links[..] {
                    [_] => [Link::new(BOTH.name, name)].into(),
                    all => std::iter::once(Link::new(LENT.name, name)).chain(all.iter().cloned()).collect(),
                };
            }
        }
    }
}

fn is_same(first: &Value, second: &Value) -> bool {
    (first.is_unset() && second.is_unset())
        || first.is(second)
        || first.as_str().is_some_and(|text| second.as_str() == Some(text))
}

pub struct Bridge {
    main: Dict,
    /// What each variable held after the last exchange, in Python's form.
    agreed: HashMap<Str, Value>,
    /// PHP's functions, classes and constants that stand among Python's names, and are no variables.
    given: HashMap<Str, Value>,
    /// The cells of PHP's functions and classes that Python's definitions fill.
    filled: HashMap<Str, Cell>,
    declarations_seen: usize,
}

impl Bridge {
    pub fn new(main: Dict) -> Self {
        let (agreed, given, filled) = Default::default();
        Self { main, agreed, given, filled, declarations_seen: 0 }
    }

    fn give(&mut self, cx: &mut Cx, name: Str, value: Value) -> Result<()> {
        if !self.agreed.contains_key(&name) {
            let value = PYTHON.admit(cx, &PHP, value)?;
            self.main.set(cx, &name, value.clone());
            self.given.insert(name, value);
        }
        Ok(())
    }

    pub fn share_import(&mut self, cx: &mut Cx, import: &Import) -> Result<()> {
        let name = Str::from(import.full_name.as_str());
        let found = match import.space {
            FUNCTIONS => names::find_function(cx, &name)?,
            CLASSES => names::find_class(cx, &name)?.map(|class| class.value().clone()),
            _ => names::declared(cx, CONSTANTS, &name),
        };
        found.map_or(Ok(()), |value| self.give(cx, import.alias.as_str().into(), value))
    }

    /// Gives Python what PHP has declared in the root namespace or in the open one. A library hides no builtin.
    fn share_declarations(&mut self, cx: &mut Cx, namespace: Option<&str>) -> Result<()> {
        while let Some((space, full)) = session(cx).declared.get(self.declarations_seen).cloned() {
            self.declarations_seen += 1;
            let spelled = full.lossy();
            let (prefix, name) =
                spelled.rsplit_once('\\').map_or((None, &*spelled), |(prefix, name)| (Some(prefix), name));
            let Some(value) = names::declared(cx, space, &full).filter(|_| prefix.is_none() || prefix == namespace)
            else {
                continue;
            };
            let class = Type::from_value(&value).and_then(Type::meta::<class::Class>).map(|class| class.unit);
            let unit = class.or_else(|| value.payload::<Function>()?.code.linked);
            if unit.is_some_and(|unit| unit.unit.path == super::php::PATH) || builtins::get(cx, name).is_null() {
                self.give(cx, name.into(), value)?;
            }
        }
        Ok(())
    }

    /// Lets PHP call a Python function, or name a Python class, unless it has one of that name itself.
    fn share_definition(&mut self, cx: &mut Cx, name: &Str, value: &Value) {
        self.filled.remove(name).inspect(|cell| cell.set(cx, Value::UNSET));
        if convert::foreign(value).is_some() && protocol::is_callable(cx, value) {
            let cell = names::cell(cx, if Type::from_value(value).is_some() { CLASSES } else { FUNCTIONS }, name);
            if cell.get(cx).is_unset() {
                cell.set(cx, value.clone());
                self.filled.insert(name.clone(), cell);
            }
        }
    }

    fn exchange_variable(&mut self, cx: &mut Cx, name: Str, latest: Language) -> Result<()> {
        let (variable, agreed) = (names::global(cx, &name), self.agreed.remove(&name).unwrap_or_default());
        let is_given = |value: &&Value| self.given.get(&name).is_some_and(|given| given.is(value));
        let in_python = self.main.get(cx, &name).filter(|value| !is_given(value)).cloned().unwrap_or_default();
        let mut value = reference::read(cx, &variable)?;
        let has_php_changed = !is_same(&value, &agreed);
        if !is_same(&in_python, &agreed) && (latest == Language::Python || !has_php_changed) {
            self.share_definition(cx, &name, &in_python);
            match PHP.admit(cx, &PYTHON, in_python)? {
                unset if unset.is_unset() => *variable.raw_mut(cx) = unset,
                admitted => variable.set(cx, admitted),
            }
            value = reference::read(cx, &variable)?;
        } else if !has_php_changed {
            value = in_python;
        } else if value.is_unset() {
            self.main.remove(cx, &name);
        }
        if !value.is_unset() {
            self.main.set(cx, &name, value.clone());
            self.agreed.insert(name, value);
        }
        Ok(())
    }

    /// Where both languages have changed a variable, that of the latest input wins.
    pub fn exchange(&mut self, cx: &mut Cx, latest: Language, namespace: Option<&str>) -> Result<()> {
        let (php, python) = (cx.state::<creole_php_runtime::State>().globals.clone(), self.main.clone());
        let set = php.iter(cx).chain(python.iter(cx)).filter(|(_, value)| !value.resolve(cx).is_unset());
        let named = set.filter_map(|(name, _)| name.as_str()).chain(self.agreed.keys());
        let mut seen = creole_heap::HashSet::default();
        let all: Vec<_> = named.filter(|name| is_shared(&name.lossy()) && seen.insert(*name)).cloned().collect();
        all.into_iter().try_for_each(|name| self.exchange_variable(cx, name, latest))?;
        self.share_declarations(cx, namespace)?;
        // What the other language alone still held ends now.
        cx.serve()
    }
}
