"""Facts about CPython's instructions, which `dis` and so `inspect` need in order to load. Creole's are others."""

from _opcode_metadata import HAVE_ARGUMENT, opmap

_NAMES = {number: name for name, number in opmap.items()}
_OPERATORS = "ADD + AND & FLOOR_DIVIDE // LSHIFT << MATRIX_MULTIPLY @ MULTIPLY * REMAINDER % OR | POWER ** RSHIFT >>"
ENABLE_SPECIALIZATION = ENABLE_SPECIALIZATION_FT = False


def _test(*parts: str) -> object:
    return lambda opcode: any(part in _NAMES.get(opcode, "") for part in parts)


has_const = _test("LOAD_CONST")
has_name = _test("_NAME", "_ATTR", "_GLOBAL", "IMPORT_FROM")
has_jump = _test("JUMP", "FOR_ITER", "SEND")
has_free = _test("_DEREF", "MAKE_CELL")
has_local = _test("_FAST", "LOAD_CLOSURE")
has_exc = _test("SETUP_FINALLY", "SETUP_CLEANUP", "SETUP_WITH")


def has_arg(opcode: int) -> bool:
    return opcode > HAVE_ARGUMENT


def get_nb_ops() -> list[tuple[str, str]]:
    words = f"{_OPERATORS} SUBTRACT - TRUE_DIVIDE / XOR ^".split()
    pairs = list(zip(words[::2], words[1::2]))
    in_place = [(f"NB_INPLACE_{name}", f"{sign}=") for name, sign in pairs]
    return [(f"NB_{name}", sign) for name, sign in pairs] + in_place + [("NB_SUBSCR", "[]")]


def get_special_method_names() -> list[str]:
    return ["__enter__", "__exit__", "__aenter__", "__aexit__"]


get_intrinsic1_descs = get_intrinsic2_descs = list


def stack_effect(*arguments: object, **keywords: object) -> int:
    raise NotImplementedError("Creole does not run CPython's instructions")


get_executor = stack_effect
