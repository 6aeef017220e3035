"""The classes of syntax trees."""

import _syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PyCF_ONLY_AST = 0x400
PyCF_TYPE_COMMENTS = 0x1000
PyCF_ALLOW_TOP_LEVEL_AWAIT = 0x2000
PyCF_OPTIMIZED_AST = 0x8000 | PyCF_ONLY_AST

# A heading names a base, with "@" if its nodes have a location. Each line under it is a class and its fields.
_GRAMMAR = """
mod:
  Module body:stmt* type_ignores:type_ignore*; Interactive body:stmt*; Expression body:expr
  FunctionType argtypes:expr* returns:expr
stmt@:
  FunctionDef {definition}; AsyncFunctionDef {definition}
  ClassDef name:str bases:expr* keywords:keyword* body:stmt* decorator_list:expr* type_params:type_param*
  Return value:expr?; Delete targets:expr*; Assign targets:expr* value:expr type_comment:str?
  TypeAlias name:expr type_params:type_param* value:expr; AugAssign target:expr op:operator value:expr
  AnnAssign target:expr annotation:expr value:expr? simple:int; For {loop}; AsyncFor {loop}
  While test:expr body:stmt* orelse:stmt*; If test:expr body:stmt* orelse:stmt*
  With items:withitem* body:stmt* type_comment:str?; AsyncWith items:withitem* body:stmt* type_comment:str?
  Match subject:expr cases:match_case*; Raise exc:expr? cause:expr?; Try {attempt}; TryStar {attempt}
  Assert test:expr msg:expr?; Import names:alias*; ImportFrom module:str? names:alias* level:int?
  Global names:str*; Nonlocal names:str*; Expr value:expr; Pass; Break; Continue
expr@:
  BoolOp op:boolop values:expr*; NamedExpr target:expr value:expr; BinOp left:expr op:operator right:expr
  UnaryOp op:unaryop operand:expr; Lambda args:arguments body:expr; IfExp test:expr body:expr orelse:expr
  Dict keys:expr* values:expr*; Set elts:expr*; ListComp {each}; SetComp {each}; GeneratorExp {each}
  DictComp key:expr value:expr generators:comprehension*; Await value:expr; Yield value:expr?; YieldFrom value:expr
  Compare left:expr ops:cmpop* comparators:expr*; Call func:expr args:expr* keywords:keyword*
  FormattedValue value:expr conversion:int format_spec:expr?; JoinedStr values:expr*; TemplateStr values:expr*
  Interpolation value:expr str:object conversion:int format_spec:expr?; Constant value:object kind:str?
  Attribute value:expr attr:str ctx:expr_context; Subscript value:expr slice:expr ctx:expr_context
  Starred value:expr ctx:expr_context; Name id:str ctx:expr_context; List elts:expr* ctx:expr_context
  Tuple elts:expr* ctx:expr_context; Slice lower:expr? upper:expr? step:expr?
expr_context:
  Load; Store; Del
boolop:
  And; Or
operator:
  Add; Sub; Mult; MatMult; Div; Mod; Pow; LShift; RShift; BitOr; BitXor; BitAnd; FloorDiv
unaryop:
  Invert; Not; UAdd; USub
cmpop:
  Eq; NotEq; Lt; LtE; Gt; GtE; Is; IsNot; In; NotIn
excepthandler@:
  ExceptHandler type:expr? name:str? body:stmt*
pattern@:
  MatchValue value:expr; MatchSingleton value:object; MatchSequence patterns:pattern*; MatchStar name:str?
  MatchMapping keys:expr* patterns:pattern* rest:str?; MatchAs pattern:pattern? name:str?; MatchOr patterns:pattern*
  MatchClass cls:expr patterns:pattern* kwd_attrs:str* kwd_patterns:pattern*
type_ignore:
  TypeIgnore lineno:int tag:str
type_param@:
  TypeVar name:str bound:expr? default_value:expr?; ParamSpec name:str default_value:expr?
  TypeVarTuple name:str default_value:expr?
AST:
  comprehension target:expr iter:expr ifs:expr* is_async:int; withitem context_expr:expr optional_vars:expr?
  arguments posonlyargs:arg* args:arg* vararg:arg? kwonlyargs:arg* kw_defaults:expr* kwarg:arg? defaults:expr*
  arg@ arg:str annotation:expr? type_comment:str?; keyword@ arg:str? value:expr; alias@ name:str asname:str?
  match_case pattern:pattern guard:expr? body:stmt*
""".format(
    definition="name:str args:arguments body:stmt* decorator_list:expr* returns:expr? type_comment:str?"
    " type_params:type_param*",
    loop="target:expr iter:expr body:stmt* orelse:stmt* type_comment:str?",
    attempt="body:stmt* handlers:excepthandler* orelse:stmt* finalbody:stmt*",
    each="elt:expr generators:comprehension*",
)
_LOCATION = ("lineno", "col_offset", "end_lineno", "end_col_offset")
_Alias: Any = type(list[int])


def _deprecated(node: AST, problem: str) -> None:
    import warnings

    warnings.warn(f"{type(node).__name__}.__init__ {problem}", DeprecationWarning, 3)


def _shown(value: Any, depth: int) -> str:
    if isinstance(value, AST):
        fields = (f"{name}={_shown(getattr(value, name), depth - 1)}" for name in value._fields)
        return f"{type(value).__name__}({', '.join(fields) if depth else '...'})"
    if isinstance(value, list):
        items = [_shown(item, depth) for item in value[:1] + value[1:][-1:]]
        return f"[{(', ..., ' if len(value) > 2 else ', ').join(items)}]"
    return repr(value)


class AST:
    __module__ = "ast"
    _fields: Any = ()
    _attributes: Any = ()
    __match_args__ = ()

    def __init__(self, /, *values: Any, **named: Any) -> None:
        cls = type(self)
        fields = cls._fields
        if len(values) > len(fields):
            most = f"{len(fields)} positional argument{'s' * (len(fields) != 1)}"
            raise TypeError(f"{cls.__name__} constructor takes at most {most}")
        given = dict(zip(fields, values))
        for name in named:
            if name in given:
                raise TypeError(f"{cls.__name__} got multiple values for argument {name!r}")
            if name not in fields and name not in cls._attributes:
                _deprecated(
                    self,
                    f"got an unexpected keyword argument {name!r}. Support for arbitrary keyword"
                    " arguments is deprecated and will be removed in Python 3.15.",
                )
        given.update(named)
        for name, kind in getattr(cls, "_field_types", {}).items():
            if name in given or name not in fields:
                continue
            if isinstance(kind, _Alias):
                given[name] = []
            elif kind is _classes["expr_context"]:
                given[name] = _classes["Load"]._only
            elif isinstance(kind, type):
                _deprecated(
                    self, f"missing 1 required positional argument: {name!r}. This will become an error in Python 3.15."
                )
        for name, value in given.items():
            setattr(self, name, value)

    def __reduce__(self) -> tuple:
        return type(self), tuple(None for name in self._fields if name in vars(self)), vars(self)

    def __replace__(self, /, **changes: Any) -> AST:
        names = (*self._fields, *self._attributes)
        for name in changes.keys() - names:
            raise TypeError(f"{type(self).__name__}.__replace__ got an unexpected keyword argument {name!r}.")
        return type(self)(**{name: vars(self)[name] for name in names if name in vars(self)} | changes)

    def __repr__(self) -> str:
        return _shown(self, 3)


_classes: dict[str, Any] = {"AST": AST}


def _declare(words: list[str], base: Any) -> type:
    name, fields = words[0].rstrip("@"), dict(word.split(":") for word in words[1:])
    members: dict[str, Any] = {
        "__module__": "ast",
        "_fields": tuple(fields),
        "__match_args__": tuple(fields),
        "_field_types": fields,
    }
    members.update((field, None) for field, kind in fields.items() if kind.endswith("?"))
    if words[0].endswith("@"):
        members.update(_attributes=_LOCATION, end_lineno=None, end_col_offset=None)
    cls: Any = type(name, (base,), members | {"__static_attributes__": (*fields, *_LOCATION)})
    _classes[name] = cls
    if not fields and not cls._attributes and base is not AST:
        cls._only = object.__new__(cls)
    return cls


def _declare_all() -> None:
    for line in _GRAMMAR.strip().splitlines():
        if line.endswith(":"):
            base = AST if line == "AST:" else _declare([line[:-1]], AST)
        else:
            for entry in line.split(";"):
                _declare(entry.split(), base)
    known = _classes | {"str": str, "int": int, "object": object}
    for cls in list(_classes.values())[1:]:
        for field, spelling in cls._field_types.items():
            kind = known[spelling.rstrip("*?")]
            cls._field_types[field] = (
                _Alias(list, kind) if spelling[-1] == "*" else kind | None if spelling[-1] == "?" else kind
            )
        cls.__annotations__ = cls._field_types
    globals().update(_classes)


_declare_all()


def _parse(text: bytes, path: str, mode: str, flags: int) -> AST:
    return _syntax.parse(_classes, text, path, mode)


def _compile(tree: AST, path: str, mode: str, flags: int, optimisation: int) -> Any:
    wanted = {"exec": "Module", "eval": "Expression", "single": "Interactive"}[mode]
    if not isinstance(tree, AST):
        raise TypeError("compile() arg 1 must be a string, bytes or AST object")
    if not isinstance(tree, _classes[wanted]):
        raise TypeError(f"expected {wanted} node, got {type(tree).__name__}")
    return _syntax.compile(_classes, tree, path, mode, flags, optimisation)
