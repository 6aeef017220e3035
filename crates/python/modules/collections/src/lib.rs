//! Python's native modules for collections, and for the functions and references that go with them.

mod abstract_base;
mod cache;
mod default_dict;
mod deque;
mod functools;
mod itertools;

mod getters;
mod operator;
mod ordered;
mod ordered_dict;
mod partial;

mod tuple_getter;
mod types;
mod weakref;

use creole_python_runtime::ModuleDef;

static COLLECTIONS: ModuleDef = ModuleDef {
    functions: &[default_dict::Functions::BUILTINS],
    types: &[
        &deque::DEQUE,
        &deque::ITERATOR,
        &default_dict::DEFAULT_DICT,
        &ordered_dict::ORDERED_DICT,
        &tuple_getter::TUPLE_GETTER,
    ],
    finish: Some(ordered_dict::register_views),
    ..ModuleDef::new("_collections")
};

pub static MODULES: &[&ModuleDef] = &[
    &COLLECTIONS,
    &functools::MODULE,
    &itertools::MODULE,
    &abstract_base::MODULE,
    &operator::MODULE,
    &ordered::BISECT,
    &ordered::HEAP,
    &types::MODULE,
    &weakref::MODULE,
];
